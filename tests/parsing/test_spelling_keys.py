import pytest

from spacy_lowres.core.hashing import hash_strings
from spacy_lowres.core.words import Words
from spacy_lowres.parsing.spelling_keys import spelling_keys

FORMS = ["a", "", "Ab", "İSTANBUL", "eightchr", "sixteen-letters!", "ΟΔΟΣ", "తెలుగు", "𐌰𐌱\0é", "a"]


@pytest.mark.parametrize("forms", [FORMS, []])
def test_they_are_the_keys_of_the_strings_that_saved_models_learned(forms):
    lower = [form.lower() for form in forms]
    expected = [hash_strings([form, form[:4], form[-2:], form[-3:]]).tolist() for form in lower]
    assert spelling_keys(Words.from_sentences([[form] for form in forms])).tolist() == expected
