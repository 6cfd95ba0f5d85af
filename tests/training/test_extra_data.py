"""Raw text, a donor corpus, an earlier model and the device."""

import textwrap

import numpy as np
import pytest
import spacy
import torch
from spacy.cli.train import train as spacy_train
from spacy.tokens import Doc
from spacy.vocab import Vocab

import spacy_lowres
from spacy_lowres import LowresError, evaluate, read
from spacy_lowres.documents.batch import Batch
from spacy_lowres.documents.donor import punctuated_like
from spacy_lowres.documents.raw_corpus import create_raw_reader
from spacy_lowres.parsing.confidence import Confidence
from spacy_lowres.parsing.ensemble import Ensemble
from spacy_lowres.parsing.transition_member import TransitionMember

SCHEDULE = "components.lowres_encoder.schedule"
INSTANT = {f"{SCHEDULE}.min_steps": 4, f"{SCHEDULE}.max_steps": 4}


@pytest.fixture(scope="module")
def texts(sample):
    return [doc.text for doc in read(sample / "train.conllu")]


@pytest.fixture(scope="module")
def raw(texts, tmp_path_factory):
    path = tmp_path_factory.mktemp("raw") / "raw.txt"
    path.write_text("\n".join(texts), encoding="utf-8")
    return path


def few(sample, n):
    return list(read(sample / "test.conllu"))[:n]


def encoder_of(nlp):
    return nlp.get_pipe("lowres_encoder").own_encoder


def test_raw_text_is_split_alike_in_lines_paragraphs_and_wrapped(nlp, texts, tmp_path):
    paragraphs = [" ".join(texts[i : i + 4]) for i in range(0, 40, 4)]
    indented = [f"  {text}" for text in texts[:40]]
    layouts = [texts[:40], indented, paragraphs, textwrap.wrap(" ".join(paragraphs), 70)]
    for lines in layouts:
        (tmp_path / "raw.txt").write_text("\n".join(lines), encoding="utf-8")
        sentences = [e.reference for e in create_raw_reader(tmp_path / "raw.txt")(nlp)]
        assert [doc[0].text for doc in sentences] == [nlp(text)[0].text for text in texts[:40]]


def test_only_so_much_raw_text_is_read(nlp, tmp_path):
    (tmp_path / "raw.txt").write_text("Ibu membeli ikan.\n\n" * 1000, encoding="utf-8")
    assert len(list(create_raw_reader(tmp_path / "raw.txt", max_words=50)(nlp))) in range(10, 14)


def test_spacy_train_learns_from_raw_text_and_tunes_on_gold_alone(
    sample, raw, brief, tmp_path, monkeypatch
):
    tuned, tune = set(), Ensemble.tune

    def record(self, trees, trust, **settings):
        tuned.update(tuple(trees.words.forms[span]) for span in trees.words.spans())
        return tune(self, trees, trust, **settings)

    monkeypatch.setattr(Ensemble, "tune", record)
    overrides = brief | {
        "paths.train": str(sample / "test.conllu"),
        "extras.raw": str(raw),
        f"{SCHEDULE}.self_training_rounds": 1,
    }
    spacy_train(sample.parent / "configs" / "fast.cfg", tmp_path, overrides=overrides)
    nlp = spacy.load(tmp_path / "model-best")
    gold = {tuple(token.text for token in doc) for doc in read(sample / "test.conllu")}
    assert set() < tuned < gold
    assert set(encoder_of(nlp).spec["words"]) - {w.lower() for words in gold for w in words}
    assert evaluate(nlp, sample / "train.conllu")["dep_uas"] > 0.4


@pytest.mark.parametrize("teacher", ["ensemble", "own"])
def test_members_self_train_in_rounds(sample, raw, monkeypatch, teacher):
    seen, fit = [], TransitionMember.fit

    def record(self, treebank, *, seed):
        seen.append(treebank)
        fit(self, treebank, seed=seed)

    monkeypatch.setattr(TransitionMember, "fit", record)
    block = "components.ensemble_parser.self_training"
    overrides = {f"{block}.teacher": teacher, f"{block}.rounds": 2, f"{block}.batch_sentences": 15}
    spacy_lowres.train(few(sample, 10), "green2012", raw=raw, overrides=overrides)
    assert [treebank.words.n_sentences for treebank in seen] == [8] * 7 + [23] * 7 + [38] * 7
    n_versions = len({tuple(treebank.heads) for treebank in seen[-7:]})
    assert (n_versions == 1) == (teacher == "ensemble")


def test_a_donor_helps_and_its_own_labels_are_never_predicted(sample, brief, tmp_path):
    donor = list(read(sample / "train.conllu"))
    for token in (token for doc in donor for token in doc if token.pos_ == "ADJ"):
        token.pos_, token.dep_ = "INTJ", "only-the-donors"
    spacy_lowres.write(donor, tmp_path / "donor.conllu")
    alone, helped = (
        spacy_lowres.train(few(sample, 3), "fast", donor=paths, overrides=brief)
        for paths in ([], [tmp_path / "donor.conllu"])
    )
    for name in ("fine_tagger", "ensemble_parser"):
        assert helped.get_pipe(name).labels == alone.get_pipe(name).labels
    before, after = (evaluate(nlp, sample / "test.conllu")["dep_uas"] for nlp in (alone, helped))
    assert after > before + 0.05


def test_a_donor_with_another_tagset_pretrains_the_papers_tagger(sample, tmp_path):
    lines = ["".join(f"{t.text}\tx{t.pos_}\n" for t in doc) for doc in few(sample, 20)]
    (tmp_path / "donor.tsv").write_text("\n".join(lines), encoding="utf-8")
    overrides = {f"components.{size}_tagger.schedule.epochs": 3 for size in ("coarse", "fine")}
    nlp = spacy_lowres.train(
        few(sample, 3), "steimel2020", donor=tmp_path / "donor.tsv", overrides=overrides
    )
    assert not any(label.startswith("x") for label in nlp.get_pipe("fine_tagger").labels)
    encoder = nlp.get_pipe("fine_tagger").listener.own_encoder
    assert len(encoder.spec["words"]) > len({t.lower_ for doc in few(sample, 3) for t in doc})


def test_retraining_keeps_the_network_and_adds_words_and_labels(nlp, model_folder, sample):
    corpus = [*read(sample / "train.conllu"), *few(sample, 1)]
    corpus[-1][1].pos_, corpus[-1][0].dep_ = "SYM", "brand-new"
    still = {f"{SCHEDULE}.learn_rate": 0.0}
    retrained = spacy_lowres.train(corpus, init_from=model_folder, overrides=still)
    assert "brand-new" in retrained.get_pipe("ensemble_parser").labels
    assert set(retrained.get_pipe("fine_tagger").labels) > set(nlp.get_pipe("fine_tagger").labels)
    assert len(encoder_of(retrained).spec["words"]) > len(encoder_of(nlp).spec["words"])
    text = corpus[0].text
    assert retrained(text).tensor == pytest.approx(nlp(text).tensor, abs=1e-5)
    before, after = (evaluate(each, sample / "test.conllu")["dep_las"] for each in (nlp, retrained))
    assert after > before - 0.03


def test_retraining_learns_a_layer_that_the_first_corpus_lacked(conllu, tmp_path, caplog):
    tagged = conllu("tags.conllu", *(f"a{i}/NOUN b/VERB" for i in range(6)))
    parsed = conllu("trees.conllu", *(f"a{i}/NOUN/2/nsubj b/VERB/0/root" for i in range(6)))
    spacy_lowres.train(tagged, "fast", overrides=INSTANT).to_disk(tmp_path / "model")
    nlp = spacy_lowres.train(parsed, init_from=tmp_path / "model")
    assert nlp.pipe_names == ["lowres_senter", "lowres_encoder", "fine_tagger", "ensemble_parser"]
    ensemble = nlp.get_pipe("ensemble_parser").ensemble
    assert ensemble.names == ["biaffine"]
    # The network has seen every sentence, so none is left to calibrate on.
    assert ensemble.confidence == Confidence.usual(1)
    assert "will be lost" not in caplog.text


def test_retraining_keeps_the_language_the_coarse_map_and_the_lexicon(tmp_path):
    files = {
        "old": "a/N-SG b/V",
        "new": "a/N-SG b/V\nc/N-PL b/V",
        "map": "N Noun\nV Verb\nSG INFL\nPL INFL",
        "lexicon": "a\troot\tN-SG",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text + "\n", encoding="utf-8")
    given = {"lang": "qqq", "coarse_map": tmp_path / "map", "lexicon": tmp_path / "lexicon"}
    nlp = spacy_lowres.train(tmp_path / "old", "fast", overrides=INSTANT, format="tagged", **given)
    for _ in range(2):
        nlp.to_disk(tmp_path / "model")
        nlp = spacy_lowres.train(tmp_path / "new", init_from=tmp_path / "model", format="tagged")
    tagger = nlp.get_pipe("fine_tagger")
    assert tagger.tagset.coarse == ["Noun", "Noun", "Verb"]
    assert encoder_of(nlp).lexicon["a"].root == "root"
    assert nlp.meta["lang"] == "qqq"


def test_retraining_on_the_new_part_alone_is_warned_of(model_folder, sample, caplog):
    spacy_lowres.train(few(sample, 2), init_from=model_folder, overrides=INSTANT)
    assert "will be lost" in caplog.text


def test_a_faulty_donor_sentence_can_be_skipped_and_no_path_is_saved(run, conllu, sample, tmp_path):
    corpus = conllu("corpus.conllu", "a/NOUN/2/nsubj b/VERB/0/root")
    donor = conllu("private.conllu", "c/NOUN/2/nsubj d/VERB/0/root", "e/NOUN/9/nsubj")
    first, second = tmp_path / "private", tmp_path / "second"
    spacy_lowres.train(corpus, "fast", overrides=INSTANT).to_disk(first)
    extras = "--donor", donor, "--raw", donor, "--init-from", first
    assert run("train", corpus, "-o", second, *extras).exit_code == 1
    assert run("train", corpus, "-o", second, *extras, "--skip-invalid").exit_code == 0
    for name in ("config.cfg", "meta.json"):
        assert "private" not in (second / name).read_text(encoding="utf-8")


def test_the_network_and_the_members_can_both_self_train(sample, raw, monkeypatch):
    parsed, annotate = [], Ensemble.annotate
    monkeypatch.setattr(
        Ensemble, "annotate", lambda *given, like: parsed.append(1) or annotate(*given, like=like)
    )
    block = {"@misc": "spacy_lowres.SelfTraining.v1", "rounds": 2}
    overrides = INSTANT | {"components.ensemble_parser.self_training": block}
    spacy_lowres.train(few(sample, 3), raw=raw, overrides=overrides)
    assert len(parsed) == 2


@pytest.mark.parametrize(
    ("preset", "extra", "overrides"),
    [
        ("avinesh2007", "raw", {}),
        ("green2012", "raw", {}),  # Only its parser self-trains, and there are no trees.
        (
            "fast",
            "raw",
            {f"{SCHEDULE}.self_training_rounds": 0, f"{SCHEDULE}.language_model_epochs": 0},
        ),
        ("green2012", "donor", {}),
        ("avinesh2007", "encoder", {}),
    ],
)
def test_what_a_config_cannot_learn_from_is_refused(conllu, preset, extra, overrides):
    corpus = conllu("tags.conllu", "a/NOUN b/VERB")
    with pytest.raises(LowresError, match="Nothing that this config trains"):
        spacy_lowres.train(corpus, preset, overrides=overrides, **{extra: corpus})


def test_starting_from_a_model_is_said_to_be_of_no_use_to_a_crf(conllu, crf_config, saved, caplog):
    spacy_lowres.train(conllu("a.conllu", "a/X"), config=crf_config, init_from=saved / "neural")
    assert "learns everything anew" in caplog.text


def test_starting_from_a_network_of_other_sizes_is_refused(model_folder, sample):
    with pytest.raises(LowresError, match="same preset"):
        spacy_lowres.train(sample / "test.conllu", "fast", init_from=model_folder)


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"raw": "missing.txt"}, "missing.txt does not exist"),
        ({"init_from": "missing"}, "neither a model"),
        ({"device": "cuda:99"}, "no GPU"),
        ({"device": "tpu"}, "Unknown device"),
    ],
)
def test_bad_extras_are_refused(sample, setting, message):
    with pytest.raises(LowresError, match=message):
        spacy_lowres.train(sample / "test.conllu", **setting)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")
def test_a_model_trained_on_a_gpu_runs_on_the_cpu(sample, raw, brief):
    nlp = spacy_lowres.train(sample / "train.conllu", device="cuda", raw=raw, overrides=brief)
    assert all(weights.is_cpu for weights in encoder_of(nlp).parameters())
    assert evaluate(nlp, sample / "test.conllu")["dep_las"] > 0.7


def test_a_donor_loses_its_punctuation_only_beside_a_corpus_with_none(sample):
    donor = Batch(few(sample, 5))
    assert punctuated_like(donor, donor) is donor
    bare = punctuated_like(Batch([Doc(Vocab(), words=["no", "marks"])]), donor)
    kept = donor.read("upos") != "PUNCT"
    assert bare.words.forms.tolist() == donor.words.forms[kept].tolist() != []
    assert len(bare.words) < len(donor.words)

    def head_forms(batch):
        return batch.words.forms[batch.words.starts + batch.heads() - 1][batch.heads() > 0].tolist()

    assert head_forms(bare) == np.array(head_forms(donor))[kept[donor.heads() > 0]].tolist()


def test_retraining_keeps_the_tokenizers_special_cases(conllu, tmp_path):
    corpus = conllu("tags.conllu", "a/NOUN b/VERB", "c/NOUN")
    nlp = spacy_lowres.train(corpus, "fast", overrides=INSTANT)
    nlp.tokenizer.add_special_case("Prof.", [{"ORTH": "Prof."}])
    nlp.to_disk(tmp_path / "model")
    assert spacy_lowres.train(corpus, init_from=tmp_path / "model")("Prof. a")[0].text == "Prof."
