import gc
import json
import weakref
from copy import deepcopy

import pytest
from spacy.matcher import Matcher
from spacy.tokens import Doc, Token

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


@pytest.mark.parametrize("name", GETTERS[1:4])
def test_a_matcher_compares_probabilities_across_whitespace(nlp, name):
    doc = nlp(" Ibu  membeli \u200e ikan.\n\nAyah tidur.")
    matcher = Matcher(nlp.vocab)
    matcher.add("doubtful", [[{"_": {name: {"<": 1.0}}}]])
    found = [span.text for span in matcher(doc, as_spans=True)]
    assert found == ["Ibu", "membeli", "ikan", ".", "Ayah", "tidur", "."]


@pytest.mark.filterwarnings("error")
def test_json_has_a_value_for_each_token_and_can_be_read_back(nlp):
    doc = nlp("Ibu membeli \u200e ikan.")
    doc[0]._.lowres_form = "Ibunda"
    data = json.loads(json.dumps(doc.to_json(underscore=list(GETTERS))))
    assert [list(row) for row in zip(*map(data["_"].get, GETTERS), strict=True)] == values(doc)
    again = nlp(Doc(nlp.vocab).from_json(data))
    assert again._.lowres_form == doc._.lowres_form
    assert again._.lowres_form[0] == "Ibunda"
    assert len(Doc.from_docs([again, again])) == 2 * len(doc)


def test_json_takes_other_extensions_beside_our_user_data(doc):
    Token.set_extension("checked", default=False)
    try:
        doc[1]._.checked = True
        data = doc.to_json(underscore=["checked"])
    finally:
        Token.remove_extension("checked")
    assert data["underscore_token"] == {"checked": [{"start": 4, "value": True}]}
