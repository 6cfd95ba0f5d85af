import weakref

import spacy

from spacy_lowres.documents.batch import Batch


def test_a_batch_can_be_made_while_the_latest_layout_is_being_freed():
    """A weak reference's callback is where Python lets another thread in."""
    nlp = spacy.blank("xx")
    first, second = nlp("one two"), nlp("three")
    seen = []
    weakref.finalize(Batch([first]).words, lambda: seen.append(Batch([first]).words.types))
    assert Batch([second]).words.types == ["three"]
    assert seen == [["one", "two"]]
    assert Batch([second]).words.types == ["three"]
