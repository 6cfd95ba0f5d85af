import re
from pathlib import Path

import pytest

from spacy_lowres import LowresError, compare_predictions
from spacy_lowres.evaluation.mistakes import Confusion


@pytest.fixture
def edited(tagged, tmp_path):
    def edit(name, old, new, count=-1):
        text = tagged.read_text(encoding="utf-8").replace(old, new, count)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return str(tmp_path / name)

    return edit


def test_the_better_file_wins(tagged, edited):
    worse, better = edited("worse.tsv", "\tV", "\tN", 10), edited("better.tsv", "\tV", "\tN", 1)
    result = compare_predictions(tagged, [worse, better])
    assert result.scores[worse]["fine_acc"] == pytest.approx(50 / 60)
    [lead] = [contrast.lead for contrast in result.contrasts if contrast.score == "fine_acc"]
    assert (lead.wins, lead.losses, lead.pairs, lead.is_significant) == (9, 0, 20, True)
    assert result.mistakes[worse].confusions == [Confusion("V", "N", 10)]


def test_the_lead_is_the_difference_of_the_scores(sample, tmp_path):
    gold, worse = sample / "test.conllu", tmp_path / "worse.conllu"
    text = gold.read_text(encoding="utf-8").replace("\tnsubj", "\tobj")
    worse.write_text(text, encoding="utf-8")
    result = compare_predictions(gold, [worse, gold])
    leads = {contrast.score: contrast.lead.mean for contrast in result.contrasts}
    assert leads["dep_las"] > 0
    assert leads == pytest.approx({key: 1 - own for key, own in result.scores[str(worse)].items()})


def test_a_sentence_left_blank_is_lost(tagged, edited):
    blank = edited("blank.tsv", "the\tD\ncat0\tN\nsleeps\tV", "the\t_\ncat0\t_\nsleeps\t_")
    lead = compare_predictions(tagged, [tagged, blank]).contrasts[0].lead
    assert (lead.losses, lead.mean) == (1, pytest.approx(-1 / 20))


def test_other_sentences_are_refused(tagged, edited):
    for files, message in [
        ([tagged, edited("word.tsv", "cat2\t", "dog\t")], "Sentence 3 .* 'the dog sleeps'"),
        ([tagged, edited("short.tsv", "the\tD\ncat19\tRARE\nsleeps\tV\n", "")], "19 sentences"),
        ([tagged], "two or more"),
        ([tagged, tagged], "two or more"),
    ]:
        with pytest.raises(LowresError, match=message):
            compare_predictions(tagged, files)


def test_confusions_in_a_tagset_that_has_a_few_ud_names(tagged, edited):
    gold = edited("gold.tsv", "\tD", "\tDET")
    worse = edited("worse.tsv", "\tV", "\tN", 3)
    Path(worse).write_text(Path(worse).read_text("utf-8").replace("\tD", "\tDET"), "utf-8")
    result = compare_predictions(gold, [worse, gold])
    assert result.scores[worse]["fine_acc"] == pytest.approx(57 / 60)
    assert result.mistakes[worse].confusions == [Confusion("V", "N", 3)]


def test_features_that_are_not_scored_are_no_confusions(sample, tmp_path):
    gold, bare = sample / "test.conllu", tmp_path / "bare.conllu"
    text = re.sub(r"(?m)^(\d+(?:\t[^\t]*){4}\t)[^\t]*", r"\1_", gold.read_text("utf-8"))
    bare.write_text(text, encoding="utf-8")
    result = compare_predictions(gold, [bare, gold])
    assert result.scores[str(bare)]["fine_acc"] == 1
    assert result.mistakes[str(bare)].confusions == []


def test_a_lead_counts_the_sentences_that_rightly_have_no_features(tmp_path):
    def save(name, number_feats):
        row = "1\t{}\t_\t{}\t_\t{}\t_\t_\t_\t_\n\n"
        numbers = [row.format("dua", "NUM", feats) for feats in number_feats]
        (tmp_path / name).write_text("".join([*numbers, row.format("ya", "X", "_") * 8]), "utf-8")
        return tmp_path / name

    gold = save("gold.conllu", ["NumType=Card"] * 2)
    worse = save("worse.conllu", ["NumType=Card", "NumType=Ord"])
    result = compare_predictions(gold, [gold, worse])
    [lead] = [contrast.lead for contrast in result.contrasts if contrast.score == "morph_acc"]
    assert abs(lead.mean) == pytest.approx(0.1)
