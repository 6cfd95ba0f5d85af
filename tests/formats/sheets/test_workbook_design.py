"""A new workbook is laid out for correcting, and reads as if it were not."""

import openpyxl
import pytest

from spacy_lowres import annotate, convert, read, suggest, train, write
from spacy_lowres.annotation.sheet_hints import model_labels
from spacy_lowres.core.loading import load_model
from spacy_lowres.formats.sheets.workbook_design import LABELS_SHEET

GLOSSED = (
    "\\ref {}\n\\tx evler geldi\n\\mb ev-ler gel-di\n\\ge house-PL come-PST\n\\ft They came.\n\n"
)


@pytest.fixture(scope="module")
def model(request):
    return load_model(request.config.rootpath / "tests" / "saved" / "papers")


def columns(path):
    return {column[0].value: column[1:] for column in openpyxl.load_workbook(path).active.columns}


def dropdowns(path):
    book = openpyxl.load_workbook(path)
    offered = {}
    for rule in book.active.data_validations.dataValidation:
        assert not rule.showErrorMessage
        [cells] = rule.sqref.ranges
        labels = book[LABELS_SHEET][rule.formula1.split("!")[1].replace("$", "")]
        offered[book.active.cell(1, cells.min_col).value] = [cell.value for [cell] in labels]
    return offered


def test_the_layout(saved, tmp_path):
    convert(saved("a.sfm", GLOSSED.format(1) + GLOSSED.format(2)), output := tmp_path / "a.xlsx")
    [page] = openpyxl.load_workbook(output)
    assert (page.freeze_panes, page.max_row) == ("A2", 5)
    [lines] = page.conditional_formatting
    assert lines.rules[0].dxf.border.top.style == "thin"
    found = columns(output)
    assert list(found)[-4:] == ["morphemes", "gloss", "translation", "source digest"]
    assert found["translation"][0].alignment.wrap_text
    assert page.column_dimensions["H"].width < page.column_dimensions["G"].width
    assert {own.number_format for own in page.column_dimensions.values()} == {"@"}


def test_rows_beyond_those_measured_are_written(sample, tmp_path, tagged):
    convert(sample / "train.conllu", output := tmp_path / "a.xlsx")
    assert openpyxl.load_workbook(output).active.max_row > 1000
    assert tagged(output) == tagged(sample / "train.conllu")


def test_the_sheets_own_tags_are_offered_as_text_and_never_read(saved, tmp_path, tagged, caplog):
    source = saved("a.csv", 'word,tag\nev,=CZR\ngel,"a,b"\nde,\n')
    convert(source, output := tmp_path / "a.xlsx")
    assert dropdowns(output) == {"tag": ["=CZR", "a,b"]}
    labels = openpyxl.load_workbook(output)[LABELS_SHEET]
    assert (labels.sheet_state, labels["A1"].data_type) == ("hidden", "s")
    assert tagged(output) == tagged(source)
    convert(output, tmp_path / "a.conllu")
    assert LABELS_SHEET not in caplog.text


def test_the_models_labels_are_offered_and_survive_a_second_run(model, conllu, tmp_path):
    annotate(model, conllu("a.conllu", "Ibu/PART tidur"), first := tmp_path / "first.xlsx")
    annotate(model, first, second := tmp_path / "second.xlsx", replace_annotations=True)
    known = model_labels(model)
    assert "root" in known["deprel"]
    expected = {"upos": sorted({*known["upos"], "PART"}), "deprel": known["deprel"]}
    assert dropdowns(first) == dropdowns(second) == expected


@pytest.mark.parametrize("name", ["pool.conllu", "pool.csv"])
def test_just_the_doubtful_predictions_are_shaded(model, conllu, tmp_path, name):
    text = "Karena/NOUN malam itu sangat dingin , zzz qqq memakai selimut tebal"
    convert(conllu("a.conllu", text), source := tmp_path / name)
    annotate(model, source, tmp_path / "all.xlsx")
    write(suggest(model, source, mark=False), tmp_path / "picks.xlsx")
    [doc] = model.pipe(read(source, model.vocab))
    are_doubtful = [token._.lowres_head_prob < 0.8 for token in doc]
    assert any(are_doubtful)
    for found in map(columns, (tmp_path / "all.xlsx", tmp_path / "picks.xlsx")):
        assert [bool(cell.fill.fill_type) for cell in found["head"]] == are_doubtful
        assert not found["upos"][0].fill.fill_type
        assert any(cell.fill.fill_type for cell in found["upos"])
        assert "misc" not in found


def test_a_model_that_only_glosses_gets_no_tag_column(saved, tmp_path):
    glosser = train(saved("a.sfm", "".join(map(GLOSSED.format, range(9)))), preset="fast")
    source = saved("new.sfm", "\\ref 1\n\\tx evler zzzdi\n")
    annotate(glosser, source, tmp_path / "all.xlsx")
    write(suggest(glosser, source, mark=False), tmp_path / "picks.xlsx")
    for found in map(columns, (tmp_path / "all.xlsx", tmp_path / "picks.xlsx")):
        assert list(found) == ["sentence", "id", "word", "morphemes", "gloss", "source digest"]
        assert found["gloss"][1].fill.fill_type
