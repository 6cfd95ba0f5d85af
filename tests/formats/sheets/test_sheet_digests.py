"""What a sheet carries so that its corrections can be merged back into its source."""

import csv
import shutil
from pathlib import Path

import pytest

from spacy_lowres import annotate, convert, suggest, write
from spacy_lowres.formats.digests import SOURCE_DIGEST, digest_of
from spacy_lowres.formats.registry import read_sentences
from spacy_lowres.formats.sheets.headers import layers_in

TEXTS = "Ibu/NOUN membeli ikan", "Ayah tidur", "Kami makan nasi di pasar"
SHEET = "word,tag,notes\nIbu,NOUN,\nmembeli,,?\n\nAyah,,\ntidur,,\n\nKami,,\nmakan,,\n"


@pytest.fixture(autouse=True)
def folder(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(request.config.rootpath / "tests" / "saved" / "papers", "model")


def sentences(path):
    return list(read_sentences(Path(path), {}))


def carried(path):
    return {each.value("sent_id"): each.source.get(SOURCE_DIGEST) for each in sentences(path)}


def expected(path):
    return {str(n): digest_of(each) for n, each in enumerate(sentences(path), 1)}


@pytest.mark.parametrize("sheet", ["out.csv", "out.tsv", "out.xlsx"])
def test_a_sheet_has_the_digests_from_before_any_prediction(conllu, sheet):
    source, format = conllu("pool.conllu", *TEXTS), sheet[4:]
    convert(source, sheet, output_format=format)
    assert carried(sheet) == expected(source)
    annotate("model", source, sheet, output_format=format, force=True)
    assert carried(sheet) == expected(source) != expected(sheet)
    write(suggest("model", source)[::-1][:2], sheet, format=format)
    assert len(carried(sheet)) == 2
    assert carried(sheet).items() < expected(source).items()


def test_digests_pass_unchanged_into_other_sheets_and_unremarked_into_other_files(conllu, caplog):
    convert(source := conllu("pool.conllu", *TEXTS), "blank.csv")
    annotate("model", "blank.csv", "filled.xlsx")
    write(suggest("model", "blank.csv"), "picks.csv")
    assert carried("filled.xlsx") == carried("picks.csv") == expected(source)
    convert("filled.xlsx", "back.conllu")
    convert("filled.xlsx", "back.spacy")
    assert "digest" not in caplog.text + Path("back.conllu").read_text(encoding="utf-8")


def test_a_docbin_is_a_source_too_and_raw_text_is_not(conllu):
    convert(source := conllu("pool.conllu", *TEXTS), "pool.spacy")
    annotate("model", "pool.spacy", "out.csv")
    assert carried("out.csv") == expected(source)
    Path("story.txt").write_text("Ibu membeli ikan di pasar.", encoding="utf-8")
    annotate("model", "story.txt", "story.csv")
    assert "digest" not in Path("story.csv").read_text(encoding="utf-8")


def test_only_a_selection_from_a_sheet_gains_the_column(saved):
    source = saved("own.csv", SHEET)
    annotate("model", source, "whole.csv")
    assert "digest" not in Path("whole.csv").read_text(encoding="utf-8")
    write(suggest("model", source)[::-1], "picks.csv")
    assert carried("picks.csv") == expected(source)
    assert "?" in Path("picks.csv").read_text(encoding="utf-8")


def test_numbers_that_would_repeat_give_way_to_a_running_count(conllu):
    convert([conllu("one.conllu", *TEXTS[:2]), conllu("two.conllu", TEXTS[2])], "out.csv")
    assert list(carried("out.csv")) == ["1", "2", "3"]


def test_sorting_keeps_the_digests(sample, caplog):
    convert(sample / "test.conllu", "out.csv")
    before = carried("out.csv")
    with Path("out.csv").open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    with Path("out.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *sorted(rows, key=lambda row: row[2])])
    assert carried("out.csv") == before
    assert not caplog.text


@pytest.mark.parametrize(
    ("header", "cells", "layers"),
    [
        ("tag,source digest", "N,d1", {"upos", "xpos"}),
        ("upos,lemma,translation", ",,", {"upos", "lemma", "translation"}),
        ("gloss", "", {"gloss", "morpheme_glosses"}),
        ("word gloss", "", {"gloss"}),
        ("morpheme glosses", "", {"morpheme_glosses"}),
        ("misc", "MSeg=a-b", {"misc", "spacing", "morphemes"}),
        ("morph", "Number=Plur", {"feats"}),
    ],
)
def test_the_layers_that_a_sheet_has_columns_for(saved, header, cells, layers):
    [sentence] = sentences(saved("own.csv", f"word,{header}\nab,{cells}\n"))
    assert layers_in(sentence) == layers
