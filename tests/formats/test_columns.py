import pytest

from spacy_lowres import CorpusError, read, write

COLUMNS = "# unit = line\nNew York\tNpr\tB-NP\n#\tSYM\tO\n_\t_\t_\n\nNA\tVt-3=CZR\tB-VP\n\n"


def saved(tmp_path, text):
    path = tmp_path / "corpus.tsv"
    path.write_bytes(text.encode("utf-8"))
    return path


def test_comes_back_unchanged(tmp_path):
    docs = list(read(saved(tmp_path, COLUMNS)))
    assert [(t.text, t.tag_) for t in docs[0]] == [("New York", "Npr"), ("#", "SYM"), ("_", "")]
    write(docs, tmp_path / "out.tsv")
    assert (tmp_path / "out.tsv").read_text(encoding="utf-8") == COLUMNS


def test_spaces_may_separate_the_columns(tmp_path):
    (doc,) = read(saved(tmp_path, "# unit = line\r\n# SYM\r\nbab   N \r\n"))
    assert [(token.text, token.tag_) for token in doc] == [("#", "SYM"), ("bab", "N")]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("a\tN\nb N\n", "space where other lines have a tab"),
        ("a\tN\n1\tb\tN\n", "column 3 must be a chunk"),
        ("a\tN\n\tN\n", "empty"),
        ("a\tN\n2\tDia tidur di kamar.\n", "several words"),
    ],
)
def test_faults_name_the_line(tmp_path, text, cause):
    with pytest.raises(CorpusError, match=f"line 2: .*{cause}"):
        list(read(saved(tmp_path, text)))


def test_a_treebank_without_xpos_gives_its_upos(sample, tmp_path):
    write(read(sample / "test.conllu"), tmp_path / "out.tsv")
    tags = [token.tag_ for doc in read(tmp_path / "out.tsv") for token in doc]
    assert tags == [token.pos_ for doc in read(sample / "test.conllu") for token in doc]


def test_ud_tags_in_a_column_work_with_a_ud_model(nlp, tmp_path):
    source = saved(tmp_path, "Ibu\tPROPN\nmembeli\t_\nikan\tNOUN\n\n")
    write(nlp.pipe(read(source, nlp.vocab)), source)
    assert source.read_text(encoding="utf-8") == "Ibu\tPROPN\nmembeli\tVERB\nikan\tNOUN\n\n"


def test_each_source_keeps_its_tags_in_one_output(sample, tmp_path):
    docs = [*read(saved(tmp_path, "a\tN\n")), *read(sample / "test.conllu")]
    write(docs, tmp_path / "out.tsv")
    assert all(token.tag_ for doc in read(tmp_path / "out.tsv") for token in doc)
