import pytest

from spacy_lowres.glossing.alignment import align
from spacy_lowres.glossing.spelling import find_letter_marks, split_punctuation
from spacy_lowres.glossing.tiers import read_tiers, write_tiers


@pytest.mark.parametrize(
    "tiers",
    [
        ("mira-ta", "run-PST", "v-tns"),
        ("ka=mira", "1SG=run", ""),
        ("su~sulat", "IPFV~write", ""),
        ("na-s<um>ulat", "PST-<AV>write", "pfx-<ifx>v"),
        ("reli<n>qu-ere", "leave<PRS>-INF", ""),
        ("im~im-ko", "mhm-QUOT", ""),
        ("-", "-", ""),
        ("a--bha-", "CM--top-", ""),
    ],
)
def test_tiers_come_back_as_they_were_read(tiers):
    assert write_tiers(read_tiers(*tiers)) == tiers


def test_both_kinds_of_gap_are_blank():
    assert read_tiers("mira-ta", "_-PST") == read_tiers("mira-ta", "***-PST")
    assert write_tiers(read_tiers("mira-_", "_-PST", "v-_")) == ("mira-_", "***-PST", "v-_")
    assert read_tiers("", "***", "_") == ()
    assert write_tiers(read_tiers("", "", "v-_")) == ("_-_", "***-***", "v-_")


def test_a_tier_with_the_wrong_number_of_parts_is_ignored():
    assert read_tiers("mira-ta", "ran", "v") == read_tiers("mira-ta", "")


def test_punctuation_that_morphemes_have_is_a_letter():
    words = [("ka'.", read_tiers("ka'", "dog")), ('"mi', read_tiers("mi", "you"))]
    assert split_punctuation("\"ta'.", find_letter_marks(words)) == ('"', "ta'", ".")
    assert split_punctuation("?!", "") == ("", "?!", "")


def stretches(*words):
    aligned = align([(spelling, read_tiers(*tiers)) for spelling, *tiers in words])
    return [word.stretches() for word in aligned]


def test_morphemes_need_not_be_pieces_of_the_spelling():
    found = stretches(("debex", "mi-x", ""), ("tox", "to-x", ""), ("sumulat", "s<um>ulat", ""))
    assert found == [["debe", "x"], ["to", "x"], ["um", "sulat"]]


def test_glosses_alone_are_aligned_by_what_their_words_share():
    words = [
        (stem + suffix, "", f"{meaning}-{label}")
        for stem, meaning in [("mira", "run"), ("lo", "see"), ("pesun", "eat")]
        for suffix, label in [("ta", "PST"), ("ki", "FUT"), ("ne", "NEG")]
    ]
    assert stretches(*words)[:4] == [["mira", "ta"], ["mira", "ki"], ["mira", "ne"], ["lo", "ta"]]
