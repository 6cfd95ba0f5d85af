import numpy as np
import pytest
import spacy
from spacy.tokens import Doc

from spacy_lowres import read, write
from spacy_lowres.core.words import strings
from spacy_lowres.documents.batch import Batch, Column
from spacy_lowres.documents.user_data import GIVEN

SOURCE = """\
# sent_id = a
1	New	_	n	_	cat-n	2	nmod	_	Gloss=new
2	York	_	n	_	cat-n	3	k1	_	_
3	ramai	_	v	_	cat-v	0	main	_	Gloss=busy
4-5	kotanya	_	_	_	_	_	_	_	_
4	kota	_	n	_	cat-n	3	k2	_	_
5	nya	_	pn	_	cat-pn	4	r6	_	_

"""


@pytest.fixture
def doc(tmp_path):
    (tmp_path / "source.conllu").write_text(SOURCE, encoding="utf-8")
    return next(read(tmp_path / "source.conllu"))


def written(doc, tmp_path):
    write([doc], tmp_path / "out.conllu")
    return (tmp_path / "out.conllu").read_text(encoding="utf-8").strip().split("\n")


def test_a_merge_keeps_the_other_words_cells_and_the_comments(doc, tmp_path):
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    assert written(doc, tmp_path) == [
        "# sent_id = a",
        "1\tNew York\t_\t_\t_\t_\t2\tk1\t_\t_",
        "2\tramai\t_\tv\t_\tcat-v\t0\tmain\t_\tGloss=busy",
        "3-4\tkotanya\t_\t_\t_\t_\t_\t_\t_\t_",
        "3\tkota\t_\tn\t_\tcat-n\t2\tk2\t_\t_",
        "4\tnya\t_\tpn\t_\tcat-pn\t3\tr6\t_\t_",
    ]


def test_a_merge_and_a_split_that_keep_the_length_are_noticed(doc, tmp_path):
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[3:])
        retokenizer.split(doc[0], ["N", "ew"], heads=[(doc[0], 1), doc[1]])
    rows = [line.split("\t") for line in written(doc, tmp_path)[1:]]
    assert [row[1] for row in rows] == ["N", "ew", "York", "ramai", "kotanya"]
    assert [row[9] for row in rows] == ["SpaceAfter=No", "_", "_", "Gloss=busy", "_"]


def test_a_span_keeps_its_cells(doc):
    part = doc[2:].as_doc(copy_user_data=True)
    assert [token._.lowres_coarse for token in part] == ["v", "n", "pn"]


@pytest.mark.filterwarnings(r"error:\[W102\]")
def test_joined_docs_keep_their_cells(doc, nlp, tmp_path):
    joined = Doc.from_docs([Doc(doc.vocab, words=["a"]), doc, doc])
    assert [token._.lowres_coarse for token in joined] == ["", *["n", "n", "v", "n", "pn"] * 2]
    assert written(Doc.from_docs([doc, doc]), tmp_path)[-1].split("\t")[1:8] == [
        *("nya", "_", "pn", "_", "cat-pn", "4", "r6")
    ]
    docs = list(nlp.pipe(["Ibu tidur.", "Pak Budi membeli ikan"]))
    probs = [token._.lowres_head_prob for doc in docs for token in doc]
    assert [token._.lowres_head_prob for token in Doc.from_docs(docs)] == probs


def test_an_edit_between_components_is_seen(nlp):
    doc = nlp.make_doc("Ibu membeli ikan")
    assert Batch([doc]).words is Batch([doc]).words
    doc[2]._.lowres_form = "beras"
    assert Batch([doc]).words.forms.tolist() == ["Ibu", "membeli", "beras"]
    doc[1].is_sent_start = True
    assert Batch([doc]).words.lengths.tolist() == [1, 2]


def test_predictions_never_pass_for_certain(nlp):
    doc = nlp("Pak Budi membeli ikan")
    before = [(token._.lowres_tag_prob, token._.lowres_head_prob) for token in doc]
    assert Doc.from_docs([doc], exclude=["user_data"])[2]._.lowres_tag_prob is None
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    assert [(token._.lowres_tag_prob, token._.lowres_head_prob) for token in doc[1:]] == before[2:]


@pytest.mark.filterwarnings(r"error:\[W102\]")
@pytest.mark.parametrize("step", [1, -1])
def test_a_joined_doc_is_no_longer_its_files_sentence(doc, tmp_path, step):
    joined = Doc.from_docs([doc, Doc(doc.vocab, words=["a"])][::step])
    assert "# sent_id = a" not in written(joined, tmp_path)


PROBABILITIES = ("lowres_tag_prob", "lowres_head_prob", "lowres_dep_prob")
COLUMNS = ("upos", "feats", "lemma", "head", "deprel")


def predicted(doc):
    """A name whose root is its second word, with probabilities that tell the words apart."""
    doc = Doc(doc.vocab, words=["Pak", "Budi", "tidurlah"])
    values = {
        "upos": ["NOUN", "PROPN", "VERB"],
        "feats": ["_", "Number=Sing", "Mood=Imp"],
        "lemma": ["pak", "budi", "tidur"],
        "head": [2, 3, 0],
        "deprel": ["nmod", "nsubj", "root"],
    }
    columns = {
        name: Column(np.array(cells, int if name == "head" else object), np.array([0.6, 0.7, 0.8]))
        for name, cells in values.items()
    }
    Batch([doc]).write(columns, overwrite=False)
    return doc


def probabilities(doc, i):
    return [Batch([doc]).column(name).probs[i] for name in COLUMNS]


def test_a_merged_token_has_the_probabilities_of_the_cells_that_it_took(doc):
    doc = predicted(doc)
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    assert [doc[0]._.get(name) for name in PROBABILITIES] == [0.7, 0.7, 0.7]
    assert probabilities(doc, 0) == [0.7, 0.7, 0.6, 0.7, 0.7]
    assert [Batch([doc]).read(name)[0] for name in COLUMNS] == [
        *("PROPN", "Number=Sing", "pak budi", 1, "nsubj")
    ]


def test_what_a_merge_sets_is_given(doc):
    doc = predicted(doc)
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2], attrs={"POS": "X", "LEMMA": "Budi"})
    assert probabilities(doc, 0) == [GIVEN, 0.7, GIVEN, 0.7, 0.7]


def test_a_split_token_leaves_its_probabilities_to_its_first_piece(doc):
    doc = predicted(doc)
    with doc.retokenize() as retokenizer:
        retokenizer.split(doc[1], ["Bu", "di"], heads=[doc[2], (doc[1], 0)])
    assert probabilities(doc, 1) == [0.7] * 5
    assert probabilities(doc, 2) == [0, 0, 0.7, GIVEN, 0]


def chunk_labels(doc):
    labels, probs = Batch([doc]).column("chunk")
    return labels.tolist(), (probs != GIVEN).all()


def test_chunks_stay_on_their_text_and_stay_predicted(saved):
    nlp = spacy.load(saved / "neural")
    doc = nlp.make_doc("Petani itu menjual beras")
    labels = strings(["B-NP", "I-NP", "O", "B-NP"])
    Batch([doc]).write({"chunk": Column(labels, np.full(4, 0.8))}, overwrite=True)
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    assert [chunk.text for chunk in doc.noun_chunks] == ["Petani itu", "beras"]
    assert chunk_labels(doc) == (["B-NP", "O", "B-NP"], True)
    with doc.retokenize() as retokenizer:
        retokenizer.split(doc[0], ["Pe", "tani itu"], heads=[(doc[0], 0)] * 2)
    assert chunk_labels(doc) == (["B-NP", "I-NP", "O", "B-NP"], True)
    assert [span.text for span in doc.spans["chunks"]] == ["Petani itu", "beras"]
