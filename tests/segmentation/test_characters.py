import sys
import unicodedata

from spacy_lowres.segmentation.characters import canonical, describe, unit_offsets


def n_units(text):
    return len(unit_offsets(describe(text))) - 1


def test_normalisation_never_changes_the_number_of_units():
    characters = map(chr, range(sys.maxunicode + 1))
    changing = [c for c in characters if not unicodedata.is_normalized("NFD", c)]
    assert len(changing) > 13_000
    for template in ("a{}b ", " {} ", "{0}{0}"):
        text = "".join(map(template.format, changing))
        forms = text, unicodedata.normalize("NFD", text), canonical(text)
        assert len(set(map(n_units, forms))) == 1


def test_canonical_whitespace_keeps_only_paragraph_breaks():
    assert canonical("a \t b\r\nc\xa0d\r\n \r\ne\u2029f") == "a b c d\ne\nf"
