import subprocess
import sys

import pytest

from spacy_lowres import LowresError, read, write

TEXT = """\
# sent_id = s
# text = Ana vio del mar, Eva no
# text_en = Ana saw
1	Ana	Ana	PROPN	_	_	2	nsubj	2:nsubj	_
2	vio	ver	VERB	_	_	0	root	0:root	_
3-4	del	_	_	_	_	_	_	_	_
3	de	de	ADP	_	_	5	case	5:case	_
4	el	el	DET	_	_	5	det	5:det	_
5	mar	mar	NOUN	_	_	2	obl	2:obl	SpaceAfter=No
6	,	,	PUNCT	_	_	7	punct	7.1:punct	_
7	Eva	Eva	PROPN	_	_	2	conj	7.1:nsubj	Note=x
7.1	vio	ver	VERB	_	_	_	_	2:conj	_
8	no	no	ADV	_	_	7	orphan	7.1:advmod	_

"""


@pytest.fixture
def path(tmp_path):
    (tmp_path / "a.conllu").write_text(TEXT, encoding="utf-8")
    return tmp_path / "a.conllu"


def saved(session, path, *columns):
    """Those columns of each line but the comments, once the first sentence is accepted."""
    session.accept(session.corpus.entries[0])
    rows = [line.split("\t") for line in path.read_text("utf-8").split("\n") if "\t" in line]
    return [" ".join(row[i] for i in columns) for row in rows]


def test_splitting_a_word_renumbers_all_that_follows(opened, path):
    session = opened(path)
    session.split_word(session.corpus.entries[0], 0, "A na", False)
    assert saved(session, path, 0, 1, 6, 8, 9) == [
        *("1 A _ _ SpaceAfter=No", "2 na 3 3:nsubj _", "3 vio 0 0:root _", "4-5 del _ _ _"),
        *("4 de 6 6:case _", "5 el 6 6:det _", "6 mar 3 3:obl SpaceAfter=No", "7 , 8 8.1:punct _"),
        *("8 Eva 3 8.1:nsubj Note=x", "8.1 vio _ 3:conj _", "9 no 8 8.1:advmod _"),
    ]


@pytest.mark.parametrize(("word", "parts"), [(4, "mar x"), (0, "Ana a"), (2, "d e"), (6, "Eva e")])
def test_joining_the_words_of_a_token_undoes_their_split(opened, path, word, parts):
    session = opened(path)
    session.split_word(session.corpus.entries[0], word, parts, True)
    assert session.corpus.entries[0].draft.sentence.text() == "Ana vio del mar, Eva no"
    session.join_words(session.corpus.entries[0], word)
    session.accept(session.corpus.entries[0])
    assert path.read_text("utf-8") == TEXT


@pytest.mark.parametrize("word", [0, 2, 4, 5, 6])
def test_joined_words_leave_a_valid_tree(opened, path, word):
    session = opened(path)
    session.join_words(session.corpus.entries[0], word)
    joined = session.corpus.entries[0].draft
    assert len(joined.sentence) == 7
    assert ("upos", word) in joined.guesses
    session.accept(session.corpus.entries[0])
    validator = [sys.executable, "-m", "udtools.cli", "--lang", "ud", "--level", "2", path]
    result = subprocess.run(validator, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr


def test_sentences_are_split_and_joined(opened, path):
    session = opened(path)
    session.split_sentence(session.corpus.entries[0], 6)
    assert path.read_text("utf-8").split("\n\n")[1].split("\n") == [
        *("# sent_id = s-2", "# text = Eva no"),
        "1	Eva	Eva	PROPN	_	_	_	_	1.1:nsubj	Note=x",
        "1.1	vio	ver	VERB	_	_	_	_	_	_",
        "2	no	no	ADV	_	_	1	orphan	1.1:advmod	_",
    ]
    session.set_cell(session.corpus.entries[1], "head", 0, "0", False)
    session.join_sentences(session.corpus.entries[0])
    assert path.read_text("utf-8").startswith(TEXT[: TEXT.index("6\t,")])
    assert saved(session, path, 0, 6)[-4:] == ["6 _", "7 _", "7.1 _", "8 7"]


@pytest.mark.parametrize(
    ("action", "arguments", "message"),
    [
        ("split_word", (0, "An o", False), "must spell"),
        ("split_word", (0, "Ana", False), "Put a space"),
        ("join_words", (1,), "multiword token"),
        ("join_words", (7,), "last word"),
        ("split_sentence", (3,), "inside a multiword"),
        ("split_sentence", (0,), "already"),
        ("join_sentences", (), "last sentence"),
    ],
)
def test_what_would_spoil_the_text_is_refused(opened, path, action, arguments, message):
    session = opened(path)
    with pytest.raises(LowresError, match=message):
        getattr(session, action)(session.corpus.entries[0], *arguments)


@pytest.mark.parametrize(("name", "format"), [("a", "columns"), ("b", "tagged"), ("c", "conllx")])
def test_other_plain_formats_can_be_restructured(opened, treebank, tmp_path, name, format):
    write(read(treebank), path := tmp_path / name, format=format)
    session = opened(path, format=format)
    session.split_word(session.corpus.entries[0], 1, "mem beli", False)
    session.join_sentences(session.corpus.entries[0])
    session.join_words(session.corpus.entries[0], 4)
    session.split_sentence(session.corpus.entries[0], 1)
    assert [doc.text for doc in read(path, format=format)] == ["Ibu", "mem beli ikan Ayahtidur"]


def test_a_patched_format_cannot_be(opened, treebank, tmp_path):
    write(read(treebank), tmp_path / "a.xlsx")
    session = opened(tmp_path / "a.xlsx")
    with pytest.raises(LowresError, match="cannot be split or joined"):
        session.join_words(session.corpus.entries[0], 0)


def test_deps_follows_a_corrected_arc_that_it_repeats(opened, path):
    path.write_text(TEXT.replace("2:obl", "2:obl:de"), encoding="utf-8")
    session = opened(path)
    for layer, word, value in [("head", 4, "1"), ("deprel", 0, "obj"), ("head", 6, "5")]:
        session.set_cell(session.corpus.entries[0], layer, word, value, False)
    assert saved(session, path, 8) == [
        *("2:obj", "0:root", "_", "5:case", "5:det", "1:obl:de"),
        *("7.1:punct", "7.1:nsubj", "2:conj", "7.1:advmod"),
    ]


def test_deps_follows_an_arc_corrected_after_an_unsaved_split(opened, path):
    path.write_text(TEXT, encoding="utf-8")
    session = opened(path)
    session.split_word(session.corpus.entries[0], 4, "ma r", False)
    session.set_cell(session.corpus.entries[0], "deprel", 0, "obj", False)
    assert saved(session, path, 8)[0] == "2:obj"
