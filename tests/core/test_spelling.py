"""The ways in which one word can be typed."""

import pytest

from spacy_lowres.core.spelling import LOOK_ALIKES, plain_punctuation, spelling_key, visible


@pytest.mark.parametrize(
    "ways",
    [
        ["menjual", "men\u00adju\u00adal", "\ufeffMenjual\u200e", "MEN\u2060JUAL"],
        ["d'l", "d\u2019l", "D\u02bcL", "d`l"],
        ["ışık", "Işık", "IŞIK", "IS\u0327IK"],
        ["insan", "İnsan", "I\u0307NSAN"],
        ["straße", "STRASSE"],
        ["λογος", "ΛΟΓΟΣ"],
        ["می\u200cروم", "میروم", "میـروم"],
        ["anak-anak", "anak\u2011anak"],
    ],
)
def test_ways_of_typing_a_word_share_a_key(ways):
    assert len(set(map(spelling_key, ways))) == 1


def test_accents_tell_words_apart():
    assert spelling_key("año") != spelling_key("ano")


def test_joiners_are_spelling_and_other_invisible_characters_are_not():
    assert visible("\u200fمی\u200cروم\u200b") == "می\u200cروم"
    assert visible("e\u00ad\u0301") == "é"


def test_plain_punctuation_keeps_offsets():
    assert plain_punctuation("\u201cd\u2019l\u201d") == '"d\'l"'
    assert len(plain_punctuation("".join(LOOK_ALIKES))) == len(LOOK_ALIKES)
