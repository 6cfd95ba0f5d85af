import pytest

from spacy_lowres import CorpusError, LowresError, read, write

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


TAGGED = [(f"kata{letter}", tag) for letter in "abcdefghijkl" for tag in ("N-ACC", "VT")]


@pytest.mark.parametrize("separator", ["\t", " "])
@pytest.mark.parametrize("rows", [TAGGED, [("Ibu", "NOUN"), ("tidur", "VERB")]])
def test_tags_before_words_need_saying(tmp_path, separator, rows):
    path = saved(tmp_path, "".join(f"{tag}{separator}{word}\n" for word, tag in rows))
    with pytest.raises(LowresError, match="--columns tag,word"):
        list(read(path))
    (doc,) = read(path, columns="tag,word")
    assert [(token.text, token.tag_) for token in doc] == rows


def test_tags_before_words_need_saying_in_a_sheet(tmp_path):
    (tmp_path / "a.csv").write_text("".join(f"{t},{w}\n" for w, t in TAGGED), encoding="utf-8")
    with pytest.raises(LowresError, match="--columns tag,word"):
        list(read(tmp_path / "a.csv"))


@pytest.mark.parametrize(
    "top", ["Ottoman corpus\n", "Ottoman corpus\n\n", "Corpus\n\n", "```tsv\n", "word tag\n"]
)
def test_a_title_is_not_taken_for_a_word(tmp_path, top):
    path = tmp_path / "corpus.txt"
    path.write_text(top + "".join(f"{word} {tag}\n" for word, tag in TAGGED), encoding="utf-8")
    with pytest.raises(LowresError, match=f"{top.strip()}' may be a title"):
        list(read(path))
    assert next(read(path, columns="word,tag"))[0].text == top.split()[0]


def test_columns_that_spaces_cannot_have_are_refused(tmp_path):
    with pytest.raises(LowresError, match="can only give the order"):
        list(read(saved(tmp_path, "Ibu ibu O\n"), columns="word,lemma,tag"))
