from collections import Counter

import pytest

from spacy_lowres.core.words import strings
from spacy_lowres.tagging.coarse import coarse_by_table, induce_table
from spacy_lowres.tagging.tagset import Tags, Tagset

TABLE = {"Vt": "V", "N": "N", "ANT.DIR": "INFL", "3": "INFL", "CZR": "PART"}


def tags(*rows):
    return Tags(*map(strings, zip(*rows, strict=True)))


@pytest.mark.parametrize(
    ("tag", "coarse"),
    [
        ("Vt-ANT.DIR-3=CZR", "V"),
        ("3-N", "N"),
        ("ANT.DIR=CZR", "PART"),
        ("-ANT.DIR-3", "INFL"),
        ("3-ODD", "XXXX"),
        ("-", "XXXX"),
    ],
)
def test_the_papers_rule(tag, coarse):
    assert coarse_by_table(tag, TABLE) == coarse


def test_induced_table_finds_stems_on_either_side_of_affixes():
    counts = Counter(
        {"S": 90, "POSS-S": 40, "S-PL": 20, "POSS-S-PL": 9, "V": 12, "PAST-V": 60, "PAST-V-PL": 8}
        | {"PAST-POSS-V": 30, "ADJ": 30, "ADJ-PL": 4, "-PL": 1, "-": 5}
    )
    table = induce_table(counts)
    coarse = [coarse_by_table(tag, table) for tag in counts]
    assert coarse == ["S"] * 4 + ["V"] * 4 + ["ADJ", "ADJ", "INFL", "-"]


def test_fine_tag_is_upos_with_feats_in_any_order():
    tagset = Tagset.from_corpus(
        tags(
            ("NOUN", "n", "A=1|B=2"),
            ("NOUN", "n", "A=1|B=2"),
            ("NOUN", "", "B=2|A=1"),
            ("X", "f", "_"),
        )
    )
    assert tagset.labels == ["NOUN|A=1|B=2", "X"]
    assert tagset.xpos == ["f", "n"]


def test_an_xpos_narrows_a_blank_upos_and_never_a_given_one():
    tagset = Tagset.from_corpus(tags(("N", "nn", ""), ("V", "vb", ""), ("X", "vb", "")))
    known = tags(("", "nn", ""), ("", "vb", ""), ("", "new", ""), ("V", "nn", ""))
    assert tagset.fine_options(known).masks().tolist() == [
        [1, 0, 0],
        [0, 1, 1],
        [1, 1, 1],
        [0, 1, 0],
    ]


def test_known_cells_narrow_the_options():
    tagset = Tagset.from_corpus(tags(("N", "", "A=1"), ("N", "", "A=2"), ("V", "", "A=1")))
    known = tags(("", "", ""), ("N", "", ""), ("", "", "A=1"), ("N", "", "A=2"), ("NEW", "", ""))
    options = tagset.fine_options(known)
    assert options.masks().astype(int).tolist() == [
        [1, 1, 1],
        [1, 1, 0],
        [1, 0, 1],
        [0, 1, 0],
        [1, 1, 1],
    ]
    assert options.labels().tolist() == [-1, -1, -1, 1, -1]
