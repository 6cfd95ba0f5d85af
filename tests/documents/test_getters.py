import gc
import weakref
from copy import deepcopy

import pytest
from spacy.tokens import Doc

from spacy_lowres.documents import cells

GETTERS = ("lowres_coarse", "lowres_tag_prob", "lowres_head_prob", "lowres_dep_prob", "lowres_form")


def values(tokens):
    return [[token._.get(name) for name in GETTERS] for token in tokens]


def merged(doc):
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    return doc


@pytest.fixture
def doc(nlp):
    return nlp("Pak Budi membeli ikan di pasar")


each_history = pytest.mark.parametrize(
    "change",
    [
        pytest.param(lambda doc: doc, id="annotated"),
        pytest.param(lambda doc: Doc(doc.vocab, words=[t.text for t in doc]), id="fresh"),
        pytest.param(merged, id="retokenized"),
        pytest.param(lambda doc: doc[:-2].as_doc(copy_user_data=True), id="start"),
        pytest.param(lambda doc: doc[2:].as_doc(copy_user_data=True), id="end"),
        pytest.param(lambda doc: Doc.from_docs([doc, doc]), id="joined"),
    ],
)


@each_history
def test_reading_leaves_user_data_as_it_was(doc, change):
    doc = change(doc)
    before = deepcopy(doc.user_data)
    values(doc)
    assert doc.user_data == before


@each_history
def test_reading_every_token_realigns_at_most_once(nlp, change, monkeypatch):
    doc, calls, realigned = change(nlp("Ibu membeli ikan. " * 50)), [], cells.realigned
    monkeypatch.setattr(cells, "realigned", lambda doc: calls.append(doc) or realigned(doc))
    for token in doc:
        doc.user_data["mine", token.i] = values([token])  # As setting one's own extension does.
    assert len(calls) <= 1


@each_history
def test_reading_does_not_hide_later_changes(nlp, doc, change):
    was_read, unread = change(doc.copy()), change(doc)
    values(was_read)
    for step in (merged, nlp):
        assert values(step(was_read)) == values(step(unread).copy())
    was_read.user_data.clear()
    assert {token._.lowres_tag_prob for token in was_read} == {None}


def test_reading_does_not_keep_a_doc_alive(doc):
    joined = Doc.from_docs([doc, doc])
    values(joined)
    reference = weakref.ref(joined)
    del joined
    gc.collect()
    assert reference() is None
