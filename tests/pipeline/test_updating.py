"""spaCy's contract for training: `update`, labels, optimizers, sourcing and freezing."""

import pickle
import shutil
from itertools import islice

import numpy as np
import pytest
import spacy
from spacy.cli import app
from spacy.cli.init_config import fill_config
from spacy.cli.train import train as spacy_train
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import fix_random_seed, minibatch
from thinc.api import Adam, get_current_ops
from typer.testing import CliRunner

from spacy_lowres import LowresError, evaluate, read, to_conllu, train
from spacy_lowres.documents.corpus import as_examples
from spacy_lowres.neural.schedule import Schedule

NETWORKS = ["lowres_encoder", "coarse_tagger", "fine_tagger", "ensemble_parser"]
TEXT = "Petani itu menjual berasnya di pasar."
SCHEDULE = "components.lowres_encoder.schedule"
INSTANT = {f"{SCHEDULE}.min_steps": 4, f"{SCHEDULE}.max_steps": 4}


@pytest.fixture(scope="module")
def small_model(sample, brief, tmp_path_factory):
    """The default preset on 15 sentences."""
    folder = tmp_path_factory.mktemp("small") / "model"
    train(islice(read(sample / "train.conllu"), 15), overrides=brief).to_disk(folder)
    return folder


@pytest.fixture
def small(small_model):
    fix_random_seed(0)
    return spacy.load(small_model)


def examples_of(nlp, path, n=None):
    return list(islice(as_examples(read(path, nlp.vocab), nlp.vocab), n))


def example(nlp, text, **gold):
    return Example.from_dict(Doc(nlp.vocab, words=text.split()), gold)


def saved_bytes(nlp):
    return {name: pipe.to_bytes() for name, pipe in [*nlp.pipeline, ("tokenizer", nlp.tokenizer)]}


def changed(nlp, before):
    return [name for name, data in saved_bytes(nlp).items() if data != before.get(name, data)]


def analyses(nlp, sample):
    """The analysis of the test file's text, and its mean probability of tags and labels."""
    docs = list(nlp.pipe(doc.text for doc in read(sample / "test.conllu")))
    probs = [(t._.lowres_tag_prob, t._.lowres_dep_prob) for doc in docs for t in doc]
    return to_conllu(docs), np.mean(probs, 0)


def teach(nlp, examples, n_updates=40, learn_rate=0.005):
    optimizer = nlp.resume_training(sgd=Adam(learn_rate))
    for _ in range(n_updates):
        nlp.update(examples, sgd=optimizer)


def test_only_components_with_a_network_are_trainable(nlp, saved):
    assert [name for name, pipe in nlp.pipeline if pipe.is_trainable] == NETWORKS
    assert all(isinstance(nlp.get_pipe(name), TrainablePipe) for name in NETWORKS)
    papers = spacy.load(saved / "papers")
    assert [name for name, pipe in papers.pipeline if pipe.is_trainable] == ["coarse_tagger"]


def test_updates_learn_new_words_and_tags_and_are_saved(small, sample, tmp_path):
    before, labels = evaluate(small, sample / "test.conllu"), small.pipe_labels
    examples, optimizer, history = examples_of(small, sample / "train.conllu"), Adam(0.003), []
    for _ in range(4):
        history.append({})
        for batch in minibatch(examples, 16):
            small.update(batch, sgd=optimizer, drop=0.1, losses=history[-1])
    assert list(history[0]) == NETWORKS
    assert all(history[-1][name] < history[0][name] for name in NETWORKS)
    after = evaluate(small, sample / "test.conllu")
    assert after["dep_las"] > before["dep_las"] + 0.08
    assert after["fine_acc"] > before["fine_acc"] + 0.04
    assert set(small.pipe_labels["fine_tagger"]) > set(labels["fine_tagger"])
    assert examples[-1].reference[1].lower_ in small.get_pipe(NETWORKS[0]).own_encoder.spec["words"]
    small.to_disk(tmp_path)
    for copy in (spacy.load(tmp_path), pickle.loads(pickle.dumps(small))):
        assert to_conllu(copy(TEXT)) == to_conllu(small(TEXT))
        assert [t._.lowres_dep_prob for t in copy(TEXT)] == [
            t._.lowres_dep_prob for t in small(TEXT)
        ]
        data = saved_bytes(copy)
        copy.update(examples[:4])
        assert changed(copy, data) == NETWORKS


def test_a_correction_overrules_the_parts_that_cannot_learn_it(small, sample):
    (gold,) = examples_of(small, sample / "train.conllu", 1)
    doc = gold.reference
    word = next(token for token in doc if token.pos_ == "NOUN" and token.dep_ != "ROOT")
    word.pos_, word.tag_, word.dep_ = "ADV", "ADV", "advmod"
    word.set_morph("_")
    teach(small, [gold], 60)
    found = small(gold.predicted.copy())[word.i]
    assert (found.pos_, found.dep_) == ("ADV", "advmod")


def test_update_teaches_labels_that_are_new(small):
    gold = {
        "pos": ["INTJ", "VERB"],
        "morphs": ["Polite=Form", "Mood=Imp"],
        "heads": [1, 1],
        "deps": ["cheer", "ROOT"],
    }
    teach(small, [example(small, "aduh tidur", **gold)])
    word = small("aduh tidur")[0]
    assert (word.pos_, str(word.morph), word.dep_) == ("INTJ", "Polite=Form", "cheer")
    with pytest.warns(UserWarning, match="without XPOS"):
        small.update([example(small, "aduh tidur", tags=["UH", "VB"])])


def test_xpos_tags_are_labels_that_can_be_added_and_learned(tmp_path, brief):
    lines = "1\ta\t_\tNOUN\tNN\t_\t_\t_\t_\t_\n2\tb\t_\tVERB\tVB\t_\t_\t_\t_\t_\n\n"
    (tmp_path / "tags.conllu").write_text(lines * 3, "utf-8")
    nlp = train(tmp_path / "tags.conllu", overrides=brief)
    assert nlp.get_pipe("fine_tagger").add_label("NNS") == 1
    assert nlp.pipe_labels["fine_tagger"] == ["NOUN", "VERB", "NN", "NNS", "VB"]
    teach(nlp, [example(nlp, "c d", pos=["NOUN", "VERB"], tags=["NNS", "VBD"])])
    assert [token.tag_ for token in nlp("c d")] == ["NNS", "VBD"]


def test_update_teaches_a_new_composite_tag_and_chunk(tmp_path, brief):
    (tmp_path / "old.tsv").write_text("kitab\tN\tB-NP\nkeldy\tV-3\tB-VP\n\n" * 3, "utf-8")
    (tmp_path / "new.tsv").write_text("tez\tADV\tB-AP\nkeldim\tV-1\tB-VP\n", "utf-8")
    nlp = train(tmp_path / "old.tsv", overrides=brief)
    teach(nlp, examples_of(nlp, tmp_path / "new.tsv"), 80)
    nlp = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    doc = nlp("tez keldim")
    assert [(t.tag_, t._.lowres_coarse) for t in doc] == [("ADV", "ADV"), ("V-1", "V")]
    assert [span.label_ for span in doc.spans["chunks"]] == ["AP", "VP"]


@pytest.mark.parametrize(
    ("name", "label"),
    [("coarse_tagger", "INTJ"), ("fine_tagger", "NOUN|Case=Voc"), ("ensemble_parser", "cheer")],
)
def test_an_added_label_is_kept_and_changes_no_prediction(small, sample, name, label):
    before, pipe = analyses(small, sample), small.get_pipe(name)
    assert [pipe.add_label(label), pipe.add_label(label)] == [1, 0]
    copy = spacy.util.load_model_from_config(small.config).from_bytes(small.to_bytes())
    assert label in copy.get_pipe(name).labels
    cells, probability = analyses(copy, sample)
    assert label not in cells.replace("\tNOUN\t_\t", "\tNOUN|")
    assert np.mean(list(map(str.__eq__, cells.split("\n"), before[0].split("\n")))) > 0.99
    assert probability == pytest.approx(before[1], abs=0.01)
    with pytest.raises(ValueError, match="must be a string"):
        pipe.add_label(1)


def test_a_label_added_before_the_fit_is_kept(sample):
    nlp = spacy.blank("xx")
    schedule = {"@misc": "spacy_lowres.Schedule.v1", "min_steps": 1, "max_steps": 1}
    nlp.add_pipe("ensemble_parser", config={"schedule": schedule}).add_label("cheer")
    examples = examples_of(nlp, sample / "test.conllu", 5)
    with pytest.raises(LowresError, match="First fit it"):
        nlp.update(examples)
    nlp.initialize(lambda: examples)
    assert "cheer" in nlp.pipe_labels["ensemble_parser"]
    before = saved_bytes(nlp)
    nlp.update(examples)
    assert changed(nlp, before) == ["ensemble_parser"]


def test_examples_change_only_the_components_that_they_have_gold_for(small, sample):
    optimizer = small.resume_training()
    small.update(examples_of(small, sample / "test.conllu", 4), sgd=optimizer)
    before = saved_bytes(small)
    entities = [example(small, "Ibu di Bogor", entities=["O", "O", "U-LOC"]), example(small, "")]
    assert small.update(entities, sgd=optimizer) == dict.fromkeys(NETWORKS, 0)
    assert changed(small, before) == []
    small.update([example(small, "Ibu tidur", pos=["NOUN", "VERB"])], sgd=optimizer)
    assert changed(small, before) == NETWORKS[:3]


@pytest.mark.parametrize("frozen", NETWORKS)
def test_an_excluded_component_stays_as_it_was(small, sample, frozen):
    before = saved_bytes(small)
    small.update(examples_of(small, sample / "test.conllu", 8), exclude=[frozen])
    assert changed(small, before) == [name for name in NETWORKS if name != frozen]


def test_gradients_wait_for_the_optimizer_and_outlive_growth(small, sample):
    before, (first, second) = small(TEXT).tensor, examples_of(small, sample / "test.conllu", 3)[1:]
    old = small.get_pipe("lowres_encoder").own_encoder.spec["words"]
    small.update([first], sgd=False)
    small.update([second], sgd=False, annotates=small.pipe_names)
    assert (small(TEXT).tensor == before).all()
    (encoder := small.get_pipe("lowres_encoder")).finish_update(Adam(0.01))
    network = encoder.own_encoder
    new = {f"={t.lower_}" for t in first.reference if t.lower_ not in old} - {
        f"={t.lower_}" for t in second.reference
    }
    assert network.embedding.rows[network.vocabulary.number(new)].any()
    assert (small(TEXT).tensor != before).any()


def test_spacys_dropout_raises_the_loss(small, sample):
    examples = examples_of(small, sample / "train.conllu", 15)
    low, high = (small.update(examples, sgd=False, drop=drop) for drop in (0.0, 0.8))
    assert all(high[name] > 1.3 * low[name] for name in NETWORKS)


def test_an_optimizers_averages_are_used_and_put_back(small, sample):
    optimizer = Adam(0.01, use_averages=True)
    for batch in minibatch(examples_of(small, sample / "test.conllu", 12), 4):
        small.update(batch, sgd=optimizer)
    before = saved_bytes(small)
    with small.use_params(optimizer.averages):
        assert changed(small, before) == NETWORKS
    assert changed(small, before) == []


@pytest.mark.parametrize("name", NETWORKS)
def test_a_components_model_backpropagates(small, name):
    model, docs = (
        small.get_pipe(name).model,
        [small.make_doc("Ibu  membeli ikan"), Doc(small.vocab)],
    )
    before, data = model.predict(docs), model.to_bytes()
    assert [len(scores) for scores in before] == [4, 0]
    gradients = [np.zeros_like(scores) for scores in before]
    gradients[0][0, 0] = 1
    for _ in range(3):
        model.begin_update(docs)[1](gradients)
        model.finish_update(Adam(0.001))
    assert model.predict(docs)[0][0, 0] < before[0][0, 0]
    assert (model.from_bytes(data).predict(docs)[0] == before[0]).all()


@pytest.mark.parametrize("name", ["neural", "papers"])
def test_the_first_format_can_be_updated(saved, sample, name):
    fix_random_seed(0)
    nlp = spacy.load(saved / name)
    examples = examples_of(nlp, sample / "train.conllu", 40)
    first = nlp.update(examples)
    teach(nlp, examples, 15)
    last = nlp.update(examples)
    assert set(first) == {name for name, pipe in nlp.pipeline if pipe.is_trainable}
    assert sum(last.values()) < sum(first.values())
    copy = spacy.util.load_model_from_config(nlp.config).from_bytes(nlp.to_bytes())
    assert to_conllu(copy(TEXT)) == to_conllu(nlp(TEXT))


def test_only_a_persons_rules_outlive_the_network_that_they_corrected(sample, brief):
    pipeline = {"nlp.pipeline": ["lowres_encoder", "fine_tagger", "tbl_corrector"]}
    config = spacy.util.load_config(sample.parent / "configs" / "fast.cfg", overrides=pipeline)
    config["components"]["tbl_corrector"] = {"factory": "tbl_corrector", "min_gain": 1}
    config["components"]["lowres_encoder"]["schedule"] |= {"min_steps": 20, "max_steps": 20}
    nlp = spacy.util.load_model_from_config(config, auto_fill=True)
    nlp.initialize(lambda: examples_of(nlp, sample / "test.conllu"))
    corrector, texts = (
        nlp.get_pipe("tbl_corrector"),
        [d.text for d in read(sample / "train.conllu")],
    )

    def n_corrected():
        both = zip(nlp.pipe(texts), nlp.pipe(texts, disable=["tbl_corrector"]), strict=True)
        return sum(a.pos != b.pos for docs in both for a, b in zip(*docs, strict=True))

    assert n_corrected()
    teach(nlp, examples_of(nlp, sample / "train.conllu"), 5, learn_rate=1e-9)
    assert not n_corrected()
    corrector.set_rules("PUNCT -> ADP if word=.\n")
    assert n_corrected()


def test_initializing_on_tags_alone_leaves_the_parser_working(conllu, sample, tmp_path):
    nlp = train(sample / "test.conllu", "fast", overrides=INSTANT)
    words = {"words": ["Ibu", "membeli", "ikan"], "sent_starts": [True, False, False]}

    def tree(nlp):
        return [(t.head.i, t.dep_, t._.lowres_head_prob) for t in nlp(Doc(nlp.vocab, **words))]

    before = tree(nlp)
    nlp.initialize(lambda: examples_of(nlp, conllu("tags.conllu", "a/NOUN b/VERB", "c/ADJ")))
    nlp.to_disk(tmp_path / "model")
    nlp = spacy.load(tmp_path / "model")
    assert tree(nlp) == before
    assert set(nlp.pipe_labels["fine_tagger"]) == {"ADJ", "NOUN", "VERB"}
    nlp.initialize(lambda: examples_of(nlp, sample / "test.conllu"))
    assert nlp.get_pipe("lowres_encoder").listening_components == ["fine_tagger", "ensemble_parser"]


def test_finetuning_takes_any_model_and_keeps_the_best(saved, sample, tmp_path):
    model = shutil.copytree(saved / "neural", tmp_path / "old")
    overrides = {
        "paths.model": str(model),
        "paths.train": str(sample / "train.conllu"),
        "paths.dev": str(sample / "test.conllu"),
        "training.max_steps": 100,
        "training.optimizer.learn_rate": 0.01,
        "training.frozen_components": ["crf_chunker"],
    }
    spacy_train(sample.parent / "configs" / "finetune.cfg", tmp_path, overrides=overrides)
    old = spacy.load(model)
    shutil.rmtree(model)
    nlp = spacy.load(tmp_path / "model-best")
    assert nlp.pipe_names == old.pipe_names
    assert changed(nlp, saved_bytes(old)) == ["lowres_encoder", "fine_tagger", "ensemble_parser"]
    scores = evaluate(nlp, sample / "test.conllu")
    assert nlp.meta["performance"]["dep_las"] == pytest.approx(scores["dep_las"])
    assert scores["dep_las"] > evaluate(old, sample / "test.conllu")["dep_las"]


def test_sourced_components_learn_unless_they_are_frozen(small, small_model, sample, tmp_path):
    config = spacy.util.load_config(sample.parent / "configs" / "accurate.cfg")
    config["nlp"]["pipeline"] = small.pipe_names
    config["components"] = {name: {"source": str(small_model)} for name in small.pipe_names}
    config["training"] |= {"frozen_components": ["fine_tagger"], "accumulate_gradient": 2}
    config["training"]["optimizer"]["learn_rate"] = 0.001
    config.to_disk(tmp_path / "sourced.cfg")
    spacy_train(
        tmp_path / "sourced.cfg", tmp_path, overrides={"paths.train": str(sample / "test.conllu")}
    )
    moved = set(changed(spacy.load(tmp_path / "model-last"), saved_bytes(small))) - {"tokenizer"}
    assert moved == set(NETWORKS) - {"fine_tagger"}


def test_spacy_debug_model_runs(sample, tmp_path):
    settings = [f"--{name}={value}" for name, value in INSTANT.items()]
    config, corpus = tmp_path / "filled.cfg", sample / "test.conllu"
    fill_config(config, sample.parent / "configs" / "fast.cfg", silent=True)
    command = ["debug", "model", str(config), "ensemble_parser", "-P3", f"--paths.train={corpus}"]
    result = CliRunner().invoke(app, [*command, *settings], catch_exceptions=False)
    assert "model looks good" in result.output


def test_thincs_gpu_is_refused(small, sample, monkeypatch):
    examples = examples_of(small, sample / "test.conllu", 2)
    before = saved_bytes(small)
    monkeypatch.setattr(get_current_ops(), "device_type", "gpu")
    for call in (lambda: small.update(examples), lambda: small.initialize(lambda: examples)):
        with pytest.raises(LowresError, match="--gpu-id"):
            call()
    assert set(changed(small, before)) <= {"tokenizer"}


def test_spacy_sees_the_encoder_and_the_scores(nlp, model_folder):
    assert not any(nlp.analyze_pipes()["problems"].values())
    problems = spacy.load(model_folder, exclude=["lowres_encoder"]).analyze_pipes()["problems"]
    assert problems["fine_tagger"] == ["doc.tensor"]
    assert 0.3 < spacy.load(model_folder).meta["performance"]["dep_las"] < 1


@pytest.mark.parametrize("way", ["train", "saved", "spacy train"])
def test_a_presets_model_learns_on_its_own_optimizer(sample, tmp_path, way):
    corpus = sample / "test.conllu"
    if way == "spacy train":
        overrides = INSTANT | {"paths.train": str(corpus)}
        spacy_train(sample.parent / "configs" / "fast.cfg", tmp_path, overrides=overrides)
    else:
        (nlp := train(corpus, "fast", overrides=INSTANT)).to_disk(tmp_path / "model-best")
    nlp = nlp if way == "train" else spacy.load(tmp_path / "model-best")
    before = nlp(TEXT).tensor
    nlp.update(examples_of(nlp, corpus, 4), sgd=nlp.resume_training())
    assert (nlp(TEXT).tensor != before).any()


def test_only_new_gold_that_was_learned_outweighs_the_fit(small, sample):
    fitted, new = (
        examples_of(small, sample / "train.conllu", 3),
        examples_of(small, sample / "test.conllu", 1),
    )
    tagger, parser = small.get_pipe("fine_tagger"), small.get_pipe("ensemble_parser")
    small.update([*fitted, example(small, "Ibu di Bogor", entities=["O", "O", "U-LOC"])])
    with pytest.warns(UserWarning, match="learning rate is 0"):
        teach(small, new, 3, learn_rate=0.0)
    assert tagger.updates.fitted_share == parser.updates.fitted_share == 1
    fitted[0].reference[0].pos_ = "X"
    small.update(fitted, sgd=Adam(0.001))
    assert tagger.updates.fitted_share < parser.updates.fitted_share == 1
    teach(small, new, 12)
    n_fitted = sum(map(len, examples_of(small, sample / "train.conllu", 15)))
    assert parser.updates.fitted_share == pytest.approx(n_fitted / (n_fitted + len(new[0])))


def test_an_update_overrules_the_crfs_limits_on_numbers(tmp_path, brief):
    text = "".join(f"{i}\tQC\nkitab\tN\n\n" for i in range(8))
    (tmp_path / "tags.tsv").write_text(text, "utf-8")
    nlp = train(tmp_path / "tags.tsv", overrides=brief, columns="word=1,tag=2")
    teach(nlp, [example(nlp, "9 kitab", tags=["N", "N"])], 150)
    assert nlp("9 kitab")[0].tag_ == "N"


def test_other_tags_do_not_become_upos_where_xpos_repeats_it(tmp_path, brief):
    (tmp_path / "tags.tsv").write_text("a\tNOUN\nb\tVERB\n\n" * 3, "utf-8")
    nlp = train(tmp_path / "tags.tsv", overrides=brief)
    with pytest.warns(UserWarning, match="without XPOS"):
        nlp.update([example(nlp, "c d", tags=["NN", "ADV"])])
    assert nlp.pipe_labels["coarse_tagger"] == ["ADV", "NOUN", "VERB"]


def test_the_roots_label_is_not_added_for_other_words(small):
    assert small.get_pipe("ensemble_parser").add_label("root") == 0


def test_a_listener_is_initialized_on_its_own_examples(small, conllu):
    first = examples_of(small, conllu("a.conllu", "a/NOUN b/VERB"))
    second = examples_of(small, conllu("b.conllu", "a/ADJ b/ADV"))
    (tagger := small.get_pipe("fine_tagger")).listener.schedule = Schedule(min_steps=1, max_steps=1)
    small.get_pipe("lowres_encoder").initialize(lambda: first, nlp=small)
    tagger.initialize(lambda: second, nlp=small)
    assert tagger.labels == ("ADJ", "ADV")


def test_an_encoder_with_no_listener_to_train_stays_as_it_is(small, sample):
    before = saved_bytes(small)
    with small.select_pipes(enable="lowres_encoder"):
        small.initialize(lambda: examples_of(small, sample / "test.conllu"))
    assert changed(small, before) == []


def test_relations_without_heads_and_negative_tags_teach_nothing(tmp_path, brief):
    lines = "1\ta\t_\tNOUN\tNN\t_\t2\tnsubj\t_\t_\n2\tb\t_\tVERB\tVB\t_\t0\troot\t_\t_\n\n"
    (tmp_path / "trees.conllu").write_text(lines * 3, "utf-8")
    nlp = train(tmp_path / "trees.conllu", overrides=brief)
    before = saved_bytes(nlp)
    nlp.update([example(nlp, "a b", deps=["obl", "punct"]), example(nlp, "a b", tags=["!VB", ""])])
    assert changed(nlp, before) == []


def test_features_alone_are_learned(small):
    losses = small.update([example(small, "Ibu membeli", morphs=["Number=Sing", "Voice=Act"])])
    assert losses["fine_tagger"] > 0 == losses["ensemble_parser"]


def test_a_dropout_of_everything_is_refused(small):
    with pytest.raises(LowresError, match="dropout"):
        small.update([example(small, "Ibu", pos=["NOUN"])], drop=1.0)
