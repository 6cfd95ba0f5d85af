import datetime
import re
import zipfile

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font

from spacy_lowres import CorpusError, LowresError, read, write


@pytest.fixture
def workbook(tmp_path):
    def save(edit=lambda book: None, **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        edit(book)
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return save


def test_only_the_filled_cells_change(workbook, filled):
    def edit(book):
        book["Words"]["B3"].font = Font(bold=True)
        chart = BarChart()
        chart.add_data(Reference(book["Notes"], 1, 1, 1, 1))
        book["Notes"].add_chart(chart)

    rows = [["Field notes"], [], ["Sent", "Word", "Note"], [1, "a", "=1+1"], [2, "b"]]
    source = workbook(edit, Notes=[[3]], Words=rows)
    output = filled(source, "=CZR")
    with zipfile.ZipFile(source) as before, zipfile.ZipFile(output) as after:
        changed = [name for name in before.namelist() if before.read(name) != after.read(name)]
    assert changed == ["xl/worksheets/sheet2.xml"]
    sheet = openpyxl.load_workbook(output)["Words"]
    assert list(sheet.values)[2:] == [
        ("Sent", "Word", "Note", "tag"),
        (1, "a", "=1+1", "=CZR"),
        (2, "b", None, "=CZR"),
    ]
    assert (sheet["D4"].data_type, sheet["C4"].data_type, sheet["D3"].font.b) == ("s", "f", True)


def test_words_that_excel_changed_are_words_again(workbook, tagged, filled):
    def edit(book):
        book["Words"]["A4"].number_format = "000"

    rows = [["=CZR", "=-ACC"], [12, "NUM"], [True, "X"], [7, "NUM"], ["NA", None], [1.5, "NUM"]]
    source = workbook(edit, Words=rows)
    assert tagged(source) == [["=CZR/-ACC", "12/NUM", "TRUE/X", "007/NUM", "NA/", "1.5/NUM"]]
    first = openpyxl.load_workbook(filled(source)).active[1]
    assert [(cell.value, cell.data_type) for cell in first] == [("=CZR", "s"), ("-ACC", "s")]


@pytest.mark.parametrize(
    ("value", "cause"), [(datetime.date(2020, 1, 2), "date"), ("=LOWER(C2)", "formula")]
)
def test_a_lost_word_is_a_fault(workbook, tagged, value, cause):
    with pytest.raises(CorpusError, match=f"line 2: the word .*{cause}"):
        tagged(workbook(Words=[["word", "tag"], [value, "N"]]))


def test_two_likely_sheets_need_a_choice(workbook, tagged):
    source = workbook(A=[["word", "tag"], ["a", "N"]], B=[["word", "tag"], ["b", "V"]])
    with pytest.raises(LowresError, match=r"'A', 'B'.*--sheet"):
        tagged(source)
    assert tagged(source, sheet="B") == [["b/V"]]


def test_a_source_that_has_changed_is_not_patched(workbook, tmp_path):
    docs = list(read(workbook(A=[["a", "N"]])))
    source = workbook(A=[["b", "V"], ["a", "N"]])
    for _ in range(2):
        with pytest.raises(LowresError, match="changed or gone"):
            write(docs, tmp_path / "out.xlsx")
        source.unlink(missing_ok=True)
    assert not (tmp_path / "out.xlsx").exists()


def test_chosen_sentences_make_a_new_workbook_of_text(workbook, tmp_path):
    rows = [["sent", "word", "note"], [1, "a", "x"], [2, "=CZR", "y"]]
    write(list(read(workbook(A=rows, Private=[["secret"]])))[1:], tmp_path / "out.xlsx")
    (sheet,) = openpyxl.load_workbook(tmp_path / "out.xlsx")
    assert list(sheet.values) == [("sent", "word", "note"), ("2", "=CZR", "y")]
    assert (sheet["B2"].data_type, sheet["B2"].number_format) == ("s", "@")


def test_a_workbook_goes_back_through_a_docbin(workbook, tmp_path):
    write(
        read(workbook(A=[["word", "tag"], ["a", "N"]], B=[["x"]])),
        tmp_path / "a.spacy",
        keep_source=True,
    )
    write(read(tmp_path / "a.spacy"), tmp_path / "out.xlsx")
    assert openpyxl.load_workbook(tmp_path / "out.xlsx").sheetnames == ["A", "B"]


def test_a_damaged_workbook_is_named(workbook):
    source = workbook(A=[["a", "N"]])
    source.write_bytes(source.read_bytes()[:-200])
    with pytest.raises(LowresError, match=r"a\.xlsx is not an xlsx workbook"):
        list(read(source))


def test_formulas_give_their_results_and_keep_them(workbook, tagged, filled):
    rows = (
        '<row r="1" spans="1:2" xmlns:x="urn:x" x:height="1"><c r="A1" t="e"><f>CZR</f>'
        '<v>#NAME?</v></c><c r="B1" t="str"><f>UPPER("n")</f><v>N</v></c></row>'
        '<row><c t="inlineStr"><is><t>b</t></is></c></row>'
    )
    source = workbook(Words=[])
    with zipfile.ZipFile(source) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    sheet, types = "xl/worksheets/sheet1.xml", "[Content_Types].xml"
    parts[sheet] = re.sub("<sheetData.*(?=<pageM)", f"<sheetData>{rows}</sheetData>", parts[sheet])
    override = '<Override PartName="/xl/calcChain.xml" ContentType="application/xml"/>'
    parts[types] = parts[types].replace("</Types>", override + "</Types>")
    with zipfile.ZipFile(source, "w") as archive:
        for name, text in (parts | {"xl/calcChain.xml": "<calcChain/>"}).items():
            archive.writestr(name, text)
    output = filled(source)
    assert tagged(output) == [["=CZR/N", "b/NEW"]]
    with zipfile.ZipFile(output) as archive:
        assert archive.read(sheet).count(b"<f>") == 1
        assert "calcChain" not in archive.read(types).decode() + "".join(archive.namelist())
