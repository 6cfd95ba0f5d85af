import pytest
from spacy.tokens import Doc

from spacy_lowres import read, write
from spacy_lowres.documents.batch import Batch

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
