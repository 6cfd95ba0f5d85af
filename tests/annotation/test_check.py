from collections import Counter

import pytest

from spacy_lowres import check
from spacy_lowres.annotation.typos import find_typos


def test_every_fault_of_every_file_is_listed(run, conllu, tmp_path):
    conllu("corpus/a.conllu", "a/N/2 b/V/1", "a/N/2/root b/V/0/root", "c/N/9")
    other = conllu("corpus/b.conllu", "d/N")
    other.write_text("1\td\t_\tN\t_\tCase=A|Case=B\t_\t_\t_\t_\n\n1\te\n", encoding="utf-8")
    result = check(tmp_path / "corpus")
    expected = [(1, "cycle"), (4, "its head is 2"), (7, "'9'"), (1, "Case twice"), (3, "columns")]
    for fault, (line, cause) in zip(result.faults, expected, strict=True):
        assert (fault.line, cause in fault.cause) == (line, True)
    assert result.sentences == 2
    shown = run("check", tmp_path / "corpus")
    assert shown.exit_code == 1
    assert all(str(fault) in shown.output for fault in result.faults)


def test_what_trains_but_looks_wrong_is_a_warning(run, conllu):
    corpus = conllu("a.conllu", "a/N/0/root", "a/V/0/root", "b/N/0/root ./P/0/punct", "c/N/0/nsubj")
    found = [(warning.line, warning.cause) for warning in check(corpus).warnings]
    assert found == [
        (3, f"'a' has the upos V, but N in the same sentence at {corpus}, line 1"),
        (6, "'.' is a root, and so is word 1"),
        (8, "'c' has the head 0, but the label nsubj"),
    ]
    assert run("check", corpus).exit_code == 0


def test_the_sample_is_described_and_sound(sample):
    result = check(sample)
    assert (result.sentences, result.words, result.longest_sentence) == (150, 1515, 22)
    assert list(result.layers) == ["lemma", "upos", "feats", "head", "deprel"]
    assert result.layers["head"].sentences == 150
    assert not result.faults + result.warnings + result.typos


def test_rare_tags_come_with_their_places(run, tmp_path):
    corpus = tmp_path / "a.tsv"
    corpus.write_text("a\tN-ACC\nb\tN-ACC\nc\t_\n\nd\tN+ACC\ne\tVt\n", encoding="utf-8")
    result = check(corpus)
    assert (result.layers["xpos"].words, result.layers["xpos"].sentences) == (4, 1)
    assert [(label.text, label.line) for label in result.seen_once] == [("N+ACC", 5), ("Vt", 6)]
    assert "line 5: xpos N+ACC (1×) looks like N-ACC (2×)" in run("check", corpus).output


@pytest.mark.parametrize(
    ("rare", "usual", "is_typo"),
    [
        ("N+ACC", "N-ACC", True),
        ("noun", "NOUN", True),
        ("NUON", "NOUN", True),
        ("NOUNN", "NOUN", True),
        ("NACC", "N-ACC", True),
        ("Case=Axc", "Case=Acc", True),
        ("Vi", "Vt", False),
        ("V-1SG", "V-3SG", False),
        ("N-ABL", "N-ACC", False),
        ("VERB", "ERBS", False),
    ],
)
def test_typos(rare, usual, is_typo):
    assert list(find_typos(Counter({rare: 1, usual: 9}))) == [(rare, usual)] * is_typo


def test_a_part_that_other_tags_have_is_no_typo():
    assert not list(find_typos(Counter({"N-ABL": 1, "N-ALL": 9, "PN-ABL": 1})))


def test_swapped_columns_are_a_fault(tmp_path):
    (tmp_path / "a.tsv").write_text("".join(f"N\tw{i}\n" for i in range(300)), encoding="utf-8")
    [fault] = check(tmp_path / "a.tsv").faults
    assert "--columns tag,word" in fault.cause
    [fault] = check(fault.path, columns="word,tag").faults
    assert "too many to be tags" in fault.cause


def test_what_is_not_read_is_listed(cases):
    assert check(cases / "work/speaker.csv").unread == ['the column "speaker"']
