import pytest

from spacy_lowres import Units, cross_validate, evaluate, load_system, read, train
from spacy_lowres.evaluation.mistakes import Confusion
from spacy_lowres.evaluation.resampling import Sampler


def test_a_tag_seen_once_is_the_one_mistake(tagged, crf):
    result = cross_validate(tagged, crf, folds=4)
    assert sorted(result.scores["fine_acc"].values) == pytest.approx([14 / 15, 1, 1, 1])
    assert result.scores["known_acc"].mean == 1
    assert result.scores["unknown_acc"].mean == pytest.approx(19 / 20)
    assert result.mistakes.confusions == [Confusion("RARE", "N", 1)]
    [worst] = result.mistakes.worst
    assert worst.source == f"{tagged}, line 77"
    assert [word.wrong for word in worst.words] == [[], ["tag"], []]
    assert (result.units, result.words, result.curve) == ({"sentence": 20}, 60, [])


def test_a_fold_scores_as_train_and_evaluate_do(sample):
    docs = list(read(sample / "train.conllu"))[:16]
    overrides = {"components.ensemble_parser.labelled": True}
    result = cross_validate(docs, load_system("green2012", overrides=overrides), folds=2)
    fold = Sampler(docs, Units(), seed=0, format=None, encoding="utf-8").folds(2)[0]
    tested = [item.sentence.forms for item in fold.test]
    test = [doc for doc in docs if [token.text for token in doc] in tested]
    nlp = train([doc for doc in docs if doc not in test], "green2012", overrides=overrides)
    assert {key: spread.values[0] for key, spread in result.scores.items()} == evaluate(nlp, test)


def test_the_learning_curve_ends_at_the_scores(sample, crf):
    result = cross_validate(list(read(sample / "train.conllu"))[:48], crf, folds=2, curve=True)
    assert [point.sentences for point in result.curve] == [3, 6, 12, 24]
    assert result.curve[-1].scores == result.scores
    first, last = result.curve[0].scores["fine_acc"].mean, result.scores["fine_acc"].mean
    assert first < last < last + result.gains["fine_acc"] < 1


def test_chunks_are_predicted_and_not_copied(crf_config, tmp_path):
    labels = ["B-VP"] * 7 + ["B-X"]
    sentences = [f"a\tD\tB-NP\nb{i}\tN\tI-NP\nc\tV\t{last}\n" for i, last in enumerate(labels)]
    (tmp_path / "chunks.tsv").write_text("\n".join(sentences), encoding="utf-8")
    overrides = {
        "nlp.pipeline": ["crf_tagger", "crf_chunker"],
        "components.crf_chunker": {"factory": "crf_chunker"},
    }
    system = load_system(config=crf_config, overrides=overrides, gold_tags=True)
    result = cross_validate(tmp_path / "chunks.tsv", system, folds=2)
    assert sorted(result.scores["chunk_f"].values) == pytest.approx([7 / 8, 1])
    assert "fine_acc" not in result.scores
    assert [word.wrong for word in result.mistakes.worst[0].words] == [[], [], ["chunk"]]
