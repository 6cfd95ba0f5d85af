"""Sheets as people edit them: inserted rows, typos, pasted headers and notes."""

import pytest

from spacy_lowres import CorpusError, convert
from spacy_lowres.formats.registry import read_sentences


@pytest.fixture
def sentences(saved):
    return lambda text: list(read_sentences(saved("a.csv", text), {}))


@pytest.fixture
def words(sentences):
    return lambda text: [" ".join(each.forms) for each in sentences(text)]


@pytest.mark.parametrize(
    ("last", "row"),
    [
        ("tag", "2.5,nya,N,"),
        ("tag", "2.1,nya,N,"),
        ("deps", "2.5,nya,,"),
        ("deps", "2.1,nya,,obj"),
    ],
)
def test_an_inserted_word_is_not_taken_for_an_empty_node(words, last, row):
    with pytest.raises(CorpusError, match=r"line 4: the id 2\.. is no word number"):
        words(f"sent,id,word,{last},deprel\n1,1,Ibu,,\n1,2,beras,,\n1,{row}\n1,3,lagi,,\n")


def test_empty_nodes_without_deps_come_back_from_a_sheet(saved, tmp_path):
    lines = [[id, "a", "_", "X", *"_" * 6] for id in ("1", "1.1", "1.2", "2")]
    convert(saved("a.conllu", "\n".join(map("\t".join, lines))), tmp_path / "a.csv")
    [sentence] = read_sentences(tmp_path / "a.csv", {})
    assert [node[0] for node in sentence.empty_nodes] == ["1.1", "1.2"]


@pytest.mark.parametrize("header", ["text", "Story", "file name", "title", "document"])
@pytest.mark.parametrize("fills_down", [True, False])
def test_a_new_text_starts_a_sentence(saved, filled, caplog, header, fills_down):
    frog, dog = ("The frog", "A dog") if fills_down else ("", "")
    rows = f"The frog,1,Ibu,N\n{frog},1,tidur,V\nA dog,1,Ayah,N\n{dog},1,pergi,V\n{dog},2,Adik,N\n"
    path = saved("a.csv", text := f"{header},sentence,word,tag\n{rows}")
    found = [(each.value("document"), len(each)) for each in read_sentences(path, {})]
    assert found == [("The frog", 2), ("A dog", 2), ("", 1)]
    assert filled(path).read_text("utf-8") == text
    assert "sorted" not in caplog.text


@pytest.mark.parametrize(
    "cells", ["Ibu tidur,,Ayah pergi,", "Mum sleeps,Mum sleeps,Dad goes,Dad goes", "w,x,y,z"]
)
def test_a_text_column_of_sentences_or_words_names_no_texts(sentences, cells):
    rows = zip(["1,Ibu", "1,tidur", "2,Ayah", "2,pergi"], cells.split(","), strict=True)
    found = sentences("sent,word,text\n" + "\n".join(map(",".join, rows)))
    assert [(each.has("document"), len(each)) for each in found] == [(False, 2)] * 2


def test_sorted_texts_may_share_their_sentence_ids(words):
    rows = [f"{text},{s},{i},{text}{s}{i}" for i in (3, 1, 2) for s in (1, 2) for text in "ab"]
    expected = [" ".join(f"{text}{s}{i}" for i in (1, 2, 3)) for text in "ab" for s in (1, 2)]
    assert words("story,sent,id,word\n" + "\n".join(rows)) == expected


def test_a_pasted_header_may_use_other_names(words):
    text = "sentence,word,tag\n1,Ibu,N\n1,form,POS\nSent ID,Form,POS\n1,Adik,N\n"
    assert words(text) == ["Ibu form", "Adik"]


@pytest.mark.parametrize("header", ["Sentence,Form,Lemma", "Sent,Form,Kind", "Sent,Speaker,Word"])
def test_a_pasted_header_with_other_roles_is_refused(words, header):
    with pytest.raises(CorpusError, match="line 4: this header differs"):
        words(f"sentence,word,tag\n1,Ibu,N\n1,tidur,V\n{header}\n1,Adik,N\n")


@pytest.mark.parametrize("typo", [1, 3, 22])
@pytest.mark.parametrize(
    ("header", "row"), [("sent,id", 3), ("sent,id", 4), ("sent,id", 5), ("sent,note", 4)]
)
def test_a_mistyped_sentence_id_is_blamed_on_its_row(words, typo, header, row):
    forms = ["Ibu", "tidur", "lagi", "Ayah", "pergi", "juga", "Adik", "makan"]
    rows = [f"{typo if i == row else i // 3 + 1},{i % 3 + 1},{w}" for i, w in enumerate(forms)]
    with pytest.raises(CorpusError, match=f"line {row + 2}: the sentence id is '{typo}'"):
        words(f"{header},word\n" + "\n".join(rows))


@pytest.mark.parametrize("mark", [".", "\u0f0d"])
def test_one_empty_row_ends_only_its_own_sentence(words, mark):
    text = "word,tag\n" + f"a,N\n{mark},P\n" * 3 + "b,N\n,\n" + f"(,P\nc,N\n{mark},P\n"
    assert words(text) == [f"a {mark}"] * 3 + ["b", f"( c {mark}"]


def test_a_final_mark_ends_nothing_where_empty_rows_do(words):
    assert words("word,tag\nDr,N\n.,P\nA,N\n,\nb,N\n,\nc,N\n") == ["Dr . A", "b", "c"]


def test_notes_and_every_line_of_a_comment_are_read(sentences):
    [sentence] = sentences('word,comment\n"# first\nsecond\n# third"\na,ask Ana\nb,_\n')
    assert sentence.comments == ["# first", "# note = second", "# third", "# note = ask Ana"]
    assert sentence.unread == []


@pytest.mark.parametrize("tags", [["N", "V"], ["NOUN", "VERB", "CONJ"]])
def test_a_corpus_with_its_own_upos_comes_back_as_upos(saved, tmp_path, tags):
    lines = [f"{i}\ta\t_\t{tag}" + "\t_" * 6 for i, tag in enumerate(tags, 1)]
    convert(saved("a.conllu", "\n".join(lines)), tmp_path / "a.csv")
    [sentence] = read_sentences(tmp_path / "a.csv", {})
    assert (sentence.cells["upos"], sentence.has("xpos")) == (tags, False)


@pytest.mark.parametrize("row", range(6))
def test_a_mistyped_id_is_found_among_multiword_tokens(words, row):
    ids = ["1-2", "1", "2", "3-4", "3", "4"]
    rows = [f"{7 if i == row else 1},{id},a" for i, id in enumerate(ids)]
    with pytest.raises(CorpusError, match=f"line {row + 2}: the sentence id is '7'"):
        words("sent,id,word\n" + "\n".join(rows) + "\n2,1,a\n2,2,b\n2,3,c\n2,4,d\n")
