"""A sheet holds every layer, and names what it has besides."""

import csv
import random

import pytest

from spacy_lowres import CorpusError, convert, read, write
from spacy_lowres.core.layers import LAYERS
from spacy_lowres.formats.digests import digest_of
from spacy_lowres.formats.registry import read_sentences, write_sentences

RICHER = """\
# newdoc id = story
# newpar
# sent_id = s2
# text = Ibu  nasi
# text_ru = Мама рис
# text_en = Mother, "rice"
1	Ibu	ibu	NOUN	N	_	0	root	0:root	Gloss=a\\pb|MSeg=i-bu|MGloss=F-parent|Own=1
1.1	makan	makan	VERB	V	_	_	_	1:conj	CopyOf=-1
2-3	nasinya	_	_	_	_	_	_	_	SpaceAfter=No
2	nasi	nasi	NOUN	N	_	1	obj	1.1:obj	Chunk=B-NP
3	nya	dia	PRON	P	_	2	nmod	2:nmod	_

# newdoc
# sent_id = s3
# text = ya
1	ya	ya	INTJ	I	_	0	root	0:root	_

"""


def cells(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def layers(path):
    return [{name: each.values(name) for name in LAYERS} for each in read_sentences(path, {})]


@pytest.mark.parametrize("format", ["csv", "tsv", "xlsx"])
def test_a_treebank_comes_back_from_a_sheet_whole(cases, saved, tmp_path, caplog, format):
    text = (cases / "convert/rich.conllu").read_text("utf-8") + RICHER
    convert(saved("a.conllu", text), sheet := tmp_path / f"a.{format}", output_format=format)
    convert(sheet, tmp_path / "b.conllu")
    back = (tmp_path / "b.conllu").read_text("utf-8")
    assert sorted(back.split("\n")) == sorted(text.split("\n"))
    assert [each.text() for each in read_sentences(sheet, {})][:2] == [
        "bukunya hilang.",
        "Ibu nasinya",
    ]
    assert "Left out" not in caplog.text


def test_sorting_a_sheet_of_ours_loses_no_layer(cases, saved, tmp_path):
    convert([cases / "convert/rich.conllu", saved("a.conllu", RICHER)], sheet := tmp_path / "a.csv")
    header, *rows = cells(sheet)
    expected = layers(sheet)
    for column in range(len(header)):
        with sheet.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([header, *sorted(rows, key=lambda row: row[column])])
        found = sorted(layers(sheet), key=lambda each: each["sent_id"])
        assert [each | {"document": []} for each in found] == [
            e | {"document": []} for e in expected
        ]


def test_a_plain_corpus_makes_a_plain_sheet(saved, tmp_path):
    text = (
        "# sent_id = a\n# text = Ibu tidur\n1\tIbu\t_\tNOUN" + "\t_" * 6 + "\n2\ttidur" + "\t_" * 8
    )
    convert(saved("a.conllu", text), tmp_path / "a.csv")
    digest = digest_of(next(read_sentences(tmp_path / "a.conllu", {})))
    assert cells(tmp_path / "a.csv") == [
        ["sentence", "id", "word", "upos", "source digest"],
        ["a", "1", "Ibu", "NOUN", digest],
        ["a", "2", "tidur", "", digest],
    ]


def test_a_range_that_became_a_date_is_a_fault(saved, tagged):
    with pytest.raises(CorpusError, match="line 2: the id has become a date"):
        tagged(saved("a.csv", "sent,id,word\n1,02-Jan,del\n1,1,de\n1,2,el\n"))


def test_morphemes_are_read_and_other_columns_named(cases):
    [sentence] = read_sentences(cases / "convert/morphemes.csv", {})
    assert sentence.cells["misc"] == ["Gloss=dog|MSeg=kolo", "Gloss=run-PST|MSeg=mira-ta"]
    assert sentence.unread == ['the column "notes"']


@pytest.mark.parametrize(
    ("name", "column"), [("convert/glosses", "notes"), ("work/speaker", "speaker")]
)
def test_an_unread_column_is_named_as_left_out(cases, tmp_path, caplog, name, column):
    convert(cases / f"{name}.csv", tmp_path / "a.xlsx")
    assert "Left out" not in caplog.text
    convert(cases / f"{name}.csv", tmp_path / "a.conllu")
    assert f'the column "{column}"' in caplog.text


def test_sheets_of_other_layouts_name_what_joining_loses(cases, tmp_path, caplog):
    convert([cases / "convert/glosses.csv", cases / "work/speaker.csv"], tmp_path / "a.csv")
    assert 'the column "notes", the column "speaker"' in caplog.text


def test_joined_sheets_keep_their_columns_texts_and_distinct_ids(saved, tmp_path):
    sheets = [saved(f"{name}.csv", f"sent,word,note\n1,{name},x\n") for name in "ab"]
    convert(sheets, tmp_path / "out.csv")
    assert cells(tmp_path / "out.csv") == [
        ["sent", "word", "note", "document"],
        ["1", "a", "x", "a"],
        ["b-1", "b", "x", "b"],
    ]


def test_a_morph_column_of_features_is_read(cases):
    [sentence] = read_sentences(cases / "convert/morph-column.tsv", {})
    assert (sentence.cells["feats"], sentence.unread) == (["Number=Plur", "Tense=Pres"], [])


def test_each_morph_cell_is_read_by_itself(saved, filled):
    readings = {
        "Number=Plur|Case=Nom": ("Number=Plur|Case=Nom", ""),
        "case=nom": ("case=nom", ""),
        "mira-ta": ("", "mira-ta"),
        "Mira=Ta": ("", "Mira=Ta"),
        "3SG.PST": ("", ""),
        "": ("_", ""),
    }
    rng = random.Random(0)
    for _ in range(10):
        column = rng.choices(list(readings), k=4)
        path = saved("a.csv", "word,tag,morph\n" + "".join(f"mirata,V,{c}\n" for c in column))
        [sentence] = read_sentences(path, {})
        found = zip(sentence.cells["feats"], sentence.values("morphemes"), strict=True)
        assert list(found) == [readings[cell] for cell in column]
        assert bool(sentence.unread) == ("3SG.PST" in column)
        assert [row[2] for row in cells(filled(path))[1:]] == column


@pytest.mark.parametrize(
    ("cell", "expected"), [("A=B", ["re", "C=D"]), ("mira-ta", ["re", "", "C=D"])]
)
def test_new_features_go_under_morph_only_among_features(saved, tmp_path, cell, expected):
    [sentence] = read_sentences(saved("a.csv", f"word,morph\nmirata,{cell}\nre,\n"), {})
    sentence.cells["feats"][1] = "C=D"
    write_sentences([sentence], tmp_path / "b.csv", "csv")
    assert cells(tmp_path / "b.csv")[2] == expected


def test_a_persons_own_use_of_a_layers_header_is_no_fault(saved, filled):
    text = (
        "sentence,word,tag,deps,comments,comment,morphemes,document\n"
        '1,mirata,V,subject of it,"ask\nagain",x,mira,Story one\n1,,,,,,ta,\n1,re,P,,,,a\tb,\n'
    )
    [sentence] = read_sentences(path := saved("a.csv", text), {})
    assert (sentence.forms, sentence.value("document")) == (["mirata", "re"], "Story one")
    named = {f'the column "{name}"' for name in ("deps", "comment")}
    assert set(sentence.unread) == named | {"the rows that have no word"}
    assert filled(path).read_text("utf-8") == text


def test_twin_tag_columns_are_read_and_kept(saved, tmp_path):
    text = "sentence,word,upos,xpos\n1,Ibu,NOUN,NOUN\n1,tidur,VERB,ADJ\n"
    [doc] = read(saved("a.csv", text))
    assert [(word.pos_, word.tag_) for word in doc] == [("NOUN", "NOUN"), ("VERB", "ADJ")]
    write(doc, tmp_path / "b.csv")
    assert (tmp_path / "b.csv").read_text("utf-8") == text


def test_an_unquoted_comma_is_a_fault(cases, tagged):
    with pytest.raises(CorpusError, match=r"line 3: the word is empty.*quotation marks"):
        tagged(cases / "meaning/comma-row.csv")


@pytest.mark.parametrize("last", ["notes", "translation", "morphemes", "comments"])
@pytest.mark.parametrize("row", ["1,,,PUNCT", "1,,,,"])
def test_no_filled_row_is_passed_over_in_silence(saved, tagged, caplog, last, row):
    path = saved("a.csv", f"sentence,word,tag,{last}\n1,Ibu,N,\n{row}\n1,tidur,V,\n")
    assert tagged(path) == [["Ibu/N", "tidur/V"]]
    assert "line 3: the row is filled but has no word" in caplog.text


def test_rows_above_the_words_belong_to_their_own_sentence(saved):
    text = "sent,word,translation\n1,,No words\n2,,Mother\n2,Ibu,\n# note = x\n3,Ayah,\n"
    assert [each.comments for each in read_sentences(saved("a.csv", text), {})] == [
        ["# sent_id = 2", "# translation = Mother"],
        ["# note = x", "# sent_id = 3"],
    ]


def test_a_last_row_with_no_word_changes_no_sentence(saved, caplog):
    [sentence] = read_sentences(saved("a.csv", "sent,word\n1,Ibu\nTotal,\n"), {})
    assert (sentence.value("sent_id"), "line 3" in caplog.text) == ("1", True)


@pytest.mark.parametrize("header", ["Translation (EN)", "translation\uff08en\uff09", "text_en"])
def test_a_header_gives_the_translations_language(saved, header):
    [sentence] = read_sentences(saved("a.csv", f"word,{header}\nIbu,Mother\n"), {})
    assert sentence.comments == ["# text_en = Mother"]
