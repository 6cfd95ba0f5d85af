from spacy_lowres.formats.sentence import Sentence
from spacy_lowres.formats.spooled_corpus import spool_sentences


def test_passes_may_overlap():
    with spool_sentences(Sentence([form]) for form in "ab") as sentences:
        pairs = [first.forms + second.forms for first in sentences for second in sentences]
    assert pairs == [["a", "a"], ["a", "b"], ["b", "a"], ["b", "b"]]
