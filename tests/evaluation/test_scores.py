import pytest
from udtools import udeval

from spacy_lowres import evaluate, read, write
from spacy_lowres.evaluation.scores import score_sentences
from spacy_lowres.formats.sentence import Sentence


def test_scores_equal_the_official_scorers(nlp, sample, tmp_path):
    gold, system = sample / "test.conllu", tmp_path / "system.conllu"
    lines = [line.split("\t") for line in gold.read_text(encoding="utf-8").split("\n")]
    blanked = [[*row[:2], *"_" * 7, row[9]] if len(row) == 10 else row for row in lines]
    system.write_text("\n".join(map("\t".join, blanked)), encoding="utf-8")
    write(nlp.pipe(read(system, nlp.vocab)), system)

    official = udeval.evaluate(*(udeval.load_conllu_file(str(path)) for path in (gold, system)))
    ours = evaluate(nlp, gold)

    for name, metric in {"pos_acc": "UPOS", "dep_uas": "UAS", "dep_las": "LAS"}.items():
        assert 0.5 < ours[name] < 1
        assert ours[name] == pytest.approx(official[metric].f1)
    assert ours["unknown_acc"] < ours["fine_acc"] < ours["known_acc"]


def test_blank_gold_is_not_scored_and_subtypes_are_ignored():
    forms = ["a", "b", "c"]
    gold = Sentence(forms, [2, 0, -1], {"upos": ["X", "", "X"], "deprel": ["obl:a", "root", ""]})
    system = Sentence(forms, [2, 0, 1], {"upos": ["X", "X", "Y"], "deprel": ["obl:b", "dep", "x"]})
    expected = {"pos_acc": 0.5, "fine_acc": 0.5, "dep_uas": 1.0, "dep_las": 0.5}
    assert score_sentences([gold], [system]) == expected
