import os

import pytest
import spacy
import torch
from spacy.cli.train import train as spacy_train
from spacy.tokens import Doc

import spacy_lowres
from spacy_lowres import LowresError, evaluate, read
from spacy_lowres.core.presets import preset_names
from spacy_lowres.documents.corpus import as_examples
from spacy_lowres.parsing.malt_java import JAR_VARIABLE

PRESETS = ["accurate", "fast", "steimel2020", "green2012", "avinesh2007"]


def steps(n, *components):
    limits = ("min_steps", "max_steps")
    return {f"components.{name}.schedule.{limit}": n for name in components for limit in limits}


def shortened(preset):
    if preset == "steimel2020":
        return steps(30, "coarse_tagger", "fine_tagger")
    return steps(60, "lowres_encoder") if preset in ("accurate", "fast") else {}


def test_the_seed_decides_the_model_and_the_hosts_state_is_untouched(sample):
    def weights(seed):
        nlp = spacy_lowres.train(
            sample / "test.conllu", seed=seed, overrides=steps(10, "lowres_encoder")
        )
        return [pipe.to_bytes() for _, pipe in nlp.pipeline]

    state, threads = torch.get_rng_state(), torch.get_num_threads()
    assert weights(1) == weights(1) != weights(2)
    assert torch.equal(state, torch.get_rng_state())
    assert threads == torch.get_num_threads()


@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_works_with_spacy_train(sample, tmp_path, preset):
    overrides = {"paths.train": str(sample / "train.conllu"), **shortened(preset)}
    if preset == "accurate":
        spacy_lowres.write(read(sample / "test.conllu"), tmp_path / "dev.spacy")
        overrides["paths.dev"] = str(tmp_path / "dev.spacy")
    spacy_train(sample.parent / "configs" / f"{preset}.cfg", tmp_path, overrides=overrides)
    nlp = spacy.load(tmp_path / "model-best")
    scores = evaluate(nlp, sample / "test.conllu")
    assert scores["pos_acc"] > 0.5
    direct = spacy_lowres.train(sample / "train.conllu", preset, overrides=shortened(preset))
    for name, pipe in direct.pipeline:
        assert nlp.get_pipe(name).to_bytes() == pipe.to_bytes(), name
    if preset == "accurate":
        assert nlp.meta["performance"]["dep_las"] == pytest.approx(scores["dep_las"])


def test_a_streamed_corpus_is_refused(sample):
    with pytest.raises(LowresError, match="max_epochs"):
        spacy_lowres.train(sample / "test.conllu", overrides={"training.max_epochs": -1})


def test_layers_that_the_corpus_lacks_are_skipped_and_named(tmp_path, caplog):
    (tmp_path / "tags.tsv").write_text("a\tN\nb\tV\n", encoding="utf-8")
    nlp = spacy_lowres.train(tmp_path / "tags.tsv", overrides=steps(40, "lowres_encoder"))
    assert "ensemble_parser" not in nlp.pipe_names
    assert "Skipping ensemble_parser: the corpus has no heads" in caplog.text
    assert [token.tag_ for token in nlp("a b")] == ["N", "V"]


@pytest.mark.parametrize(
    "annotation",
    [
        {"heads": [1, 1], "deps": ["nsubj", "ROOT"]},
        {"heads": [1, 1], "deps": ["dep", "ROOT"], "pos": ["X", "X"]},
        {"heads": [1, None], "deps": ["nsubj", None], "tags": ["N", ""]},
    ],
)
def test_one_sentence_trains_from_a_plain_doc(annotation):
    doc = Doc(spacy.blank("xx").vocab, words=["a", "b"], **annotation)
    nlp = spacy_lowres.train([doc], overrides=steps(40, "lowres_encoder"))
    assert [(t.head.i, t.dep_) for t in nlp("a b")] == [(1, annotation["deps"][0]), (1, "ROOT")]


def test_a_corpus_with_no_annotation_is_refused(tmp_path):
    (tmp_path / "words.tsv").write_text("a\t_\nb\t_\n", encoding="utf-8")
    with pytest.raises(LowresError, match="nothing to learn"):
        spacy_lowres.train(tmp_path / "words.tsv")


def test_a_stock_tok2vec_may_not_reach_across_our_encoder(sample):
    nlp = spacy.blank("xx")
    for name in ("tok2vec", "lowres_encoder", "fine_tagger"):
        nlp.add_pipe(name)
    listener = {"@architectures": "spacy.Tok2VecListener.v1", "width": 96}
    nlp.add_pipe(
        "tagger", config={"model": {"@architectures": "spacy.Tagger.v2", "tok2vec": listener}}
    )
    with pytest.raises(LowresError, match="stands between 'tok2vec'"):
        nlp.initialize(lambda: as_examples(read(sample / "test.conllu", nlp.vocab), nlp.vocab))


# Sentences of `form/tag/head/label`.
LEAST = {
    "one word": ["a/N/0/root"],
    "one sentence": ["a/N/2/x b/V/0/root"],
    "one tag and label": ["a/N/2/x b/N/0/x"] * 6,
    "no trees": ["a/N/_/_ b/V/_/_"] * 6,
    "no tags": ["a/_/2/x b/_/0/root"] * 6,
}


@pytest.mark.parametrize("case", LEAST)
@pytest.mark.parametrize("preset", preset_names())
def test_the_least_corpus_trains_or_says_why_not(preset, case, conllu, tmp_path):
    overrides = dict.fromkeys(shortened(preset), 5)
    if preset == "malt":
        if not os.environ.get(JAR_VARIABLE):
            pytest.skip("needs MaltParser")
        overrides = {"components.ensemble_parser.members": ["malt:nivreeager", "graph"]}
    corpus = conllu("corpus.conllu", *LEAST[case])
    has_parser = preset not in ("steimel2020", "avinesh2007")
    if case == "no tags" and not has_parser:
        with pytest.raises(LowresError, match="No component of this config learns anything"):
            spacy_lowres.train(corpus, preset, overrides=overrides)
        return
    spacy_lowres.train(corpus, preset, overrides=overrides).to_disk(tmp_path / "model")
    doc = spacy.load(tmp_path / "model")("a b new")
    assert {token._.lowres_coarse for token in doc} <= ({""} if case == "no tags" else {"N", "V"})
    assert doc.has_annotation("DEP", require_complete=True) == (has_parser and case != "no trees")
