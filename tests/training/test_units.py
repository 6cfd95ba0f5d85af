from collections import Counter

import pytest

from spacy_lowres import LowresError, read, read_units, select_units, write
from spacy_lowres.training.units import unit_of


@pytest.fixture
def folder(tmp_path):
    sentences = "".join(f"s{i}\tN\n\n" for i in range(6))
    lines = "".join(f"l{i}\tN\n\n" for i in range(9)) + "# unit = phrase\np\tN\n\n" * 4
    (tmp_path / "a.tsv").write_text(sentences, encoding="utf-8")
    (tmp_path / "b.tsv").write_text(lines, encoding="utf-8")
    return tmp_path


@pytest.fixture
def docs(folder):
    return read_units(folder, {folder / "b.tsv": "line"})


def kinds(docs):
    return Counter(map(unit_of, docs))


def test_a_comment_overrules_the_file_and_the_rest_are_sentences(docs):
    assert kinds(docs) == {"sentence": 6, "line": 9, "phrase": 4}


def test_kinds_survive_docbin(docs, tmp_path):
    write(docs, tmp_path / "all.spacy")
    assert kinds(read(tmp_path / "all.spacy")) == kinds(docs)


def test_selection_keeps_the_order(docs):
    assert select_units(docs) == docs
    assert select_units(docs, ["phrase", "sentence"]) == docs[:6] + docs[15:]


def test_balance_and_limit(docs):
    assert kinds(select_units(docs, balance=True)) == {"sentence": 4, "line": 4, "phrase": 4}
    two = ["sentence", "line"]
    assert kinds(select_units(docs, two, balance=True)) == {"sentence": 6, "line": 6}
    assert kinds(select_units(docs, two, balance=True, limit=6)) == {"sentence": 3, "line": 3}
    assert set(select_units(docs, limit=5)) < set(select_units(docs, limit=10))
    assert select_units(docs, limit=5, seed=1) != select_units(docs, limit=5, seed=2)


def test_mistakes_are_refused(docs, folder):
    with pytest.raises(LowresError, match="Choose from: line, phrase, sentence"):
        select_units(docs, ["lines"])
    with pytest.raises(LowresError, match="1 or more"):
        select_units(docs, limit=0)
    with pytest.raises(LowresError, match="not in the corpus"):
        read_units(folder / "a.tsv", {folder / "b.tsv": "line"})
