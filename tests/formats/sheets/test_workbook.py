import datetime
import re
import zipfile

import openpyxl
import pytest
from openpyxl.chart import BarChart, Reference
from openpyxl.styles import Font
from openpyxl.worksheet.filters import SortState
from openpyxl.worksheet.table import Table

from spacy_lowres import CorpusError, LowresError, read, write
from spacy_lowres.core import limits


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


def edit_parts(path, edit):
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name).decode() for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in edit(parts).items():
            archive.writestr(name, text)


def part_of(path, name):
    with zipfile.ZipFile(path) as archive:
        return archive.read(name).decode()


def test_a_sheet_that_continues_the_corpus_needs_a_choice(cases, tagged):
    with pytest.raises(LowresError, match=r"'Text 1', 'Text 2'.*--sheet"):
        tagged(cases / "meaning/two-sheets.xlsx")
    assert tagged(cases / "meaning/two-sheets.xlsx", sheet="Text 2") == [
        ["Ayah/N", "pergi/V", "./P"]
    ]


def test_other_filled_sheets_are_named(workbook, tagged, caplog):
    def edit(book):
        book["Old"].sheet_state = "hidden"

    words = [["word", "tag"], ["a", "N"], ["b", "V"]]
    source = workbook(edit, Words=words, Tags=[["N", "noun"], ["V", "verb"]], Old=words, Empty=[])
    assert tagged(source) == [["a/N", "b/V"]]
    assert "not 'Tags', 'Old' (" in caplog.text


def with_tables(*references):
    def edit(book):
        for number, reference in enumerate(references, 1):
            table = Table(displayName=f"Table{number}", ref=reference)
            table.sortState = SortState(ref=reference.replace("1:", "2:"))
            book["Words"].add_table(table)

    return edit


@pytest.mark.parametrize(
    ("beside", "names"),
    [([], ["tag"]), ([None, "aside"], ["tag"]), (["aside"], ["Column", "tag"])],
)
def test_a_table_takes_in_the_new_columns(workbook, filled, tagged, beside, names):
    rows = [["sent", "word"], [1, "a", *beside], [1, "b"]]
    output = filled(workbook(with_tables("A1:B3"), Words=rows))
    sheet = openpyxl.load_workbook(output).active
    table, last = sheet.tables["Table1"], "CD"[len(names) - 1]
    assert table.ref == table.autoFilter.ref == f"A1:{last}3"
    assert table.sortState.ref == f"A2:{last}3"
    assert table.column_names == [cell.value for cell in sheet[f"A1:{last}1"][0]]
    assert table.column_names == ["sent", "word", *names]
    assert [column.id for column in table.tableColumns] == list(range(1, len(names) + 3))
    assert tagged(output) == [["a/NEW", "b/NEW"]]


def test_a_table_is_never_laid_over_another(workbook, filled):
    rows = [["sent", "word", "code", "meaning"], [1, "a", "N", "noun"]]
    with pytest.raises(LowresError, match="'Table1' has no room"):
        filled(workbook(with_tables("A1:B2", "C1:D2"), Words=rows))


def test_an_imported_table_gains_a_column_that_the_import_leaves_alone(workbook, filled):
    source = workbook(with_tables("A1:B2"), Words=[["sent", "word"], [1, "a"]])
    query = {
        "xl/tables/_rels/table1.xml.rels": '<Relationships><Relationship Id="a" '
        'Type="x/queryTable" Target="../query.xml"/></Relationships>',
        "xl/query.xml": '<queryTable><queryTableRefresh nextId="7"><queryTableFields count="2">'
        '<queryTableField id="1"/><queryTableField id="2"/></queryTableFields>'
        "</queryTableRefresh></queryTable>",
    }
    edit_parts(source, lambda parts: parts | query)
    output = filled(source)
    assert 'name="tag" uniqueName="3" queryTableFieldId="7"' in part_of(
        output, "xl/tables/table1.xml"
    )
    written = part_of(output, "xl/query.xml")
    assert 'nextId="8" unboundColumnsRight="1"><queryTableFields count="3">' in written
    assert 'id="7" dataBound="0" tableColumnId="3"' in written


def test_a_filter_takes_in_the_new_columns(workbook, filled):
    def edit(book):
        for sheet in book:
            sheet.auto_filter.ref = "A1:B2"
            sheet.auto_filter.sortState = SortState(ref="A2:B2")

    output = filled(workbook(edit, Notes=[["x", "y"]], Words=[["sent", "word"], [1, "a"]]))
    notes, words = (sheet.auto_filter for sheet in openpyxl.load_workbook(output))
    assert (notes.ref, words.ref, words.sortState.ref) == ("A1:B2", "A1:C2", "A2:C2")
    names = re.findall(r"!([^<]+)</definedName", part_of(output, "xl/workbook.xml"))
    assert names == ["$A$1:$B$2", "$A$1:$C$2"]


def test_escapes_are_decoded_in_shared_and_rich_text(workbook, tagged):
    source = workbook(Words=[])
    strings = [
        "<t>Ibu_x000D_</t>",
        "<t>_x005F_x0041_</t>",
        "<r><t>_x0041_</t></r><r><t>x005F_</t></r><rPh><t>guide</t></rPh>",
    ]
    rows = "".join(f'<row><c t="s"><v>{i}</v></c></row>' for i in range(len(strings)))

    def edit(parts):
        sheet, links = "xl/worksheets/sheet1.xml", "xl/_rels/workbook.xml.rels"
        link = '<Relationship Id="s" Type="x/sharedStrings" Target="s.xml"/></Relationships>'
        return parts | {
            sheet: re.sub("<sheetData.*(?=<pageM)", f"<sheetData>{rows}</sheetData>", parts[sheet]),
            links: parts[links].replace("</Relationships>", link),
            "xl/s.xml": "<sst><si>" + "</si><si>".join(strings) + "</si></sst>",
        }

    edit_parts(source, edit)
    assert tagged(source) == [["Ibu/", "_x0041_/", "Ax005F_/"]]


@pytest.mark.parametrize("tag", ["_x000D_", "_x005F_", "a\x01b", "_x0041\x02", "<&>"])
def test_what_looks_like_an_escape_comes_back(workbook, tagged, filled, tmp_path, tag):
    patched = filled(workbook(Words=[["word", "tag"], ["a"], ["b", "N"]]), tag)
    write(read(patched), tmp_path / "a.csv")
    write(read(tmp_path / "a.csv"), new := tmp_path / "new.xlsx")
    assert tagged(patched) == tagged(new) == [[f"a/{tag}", "b/N"]]


def test_a_sorted_workbook_is_filled_where_its_rows_stand(workbook, filled):
    rows = [["sent", "id", "word", "tag"], [1, 2, "a", "V"], [2, 1, "b"], [1, 1, "c"]]
    sheet = openpyxl.load_workbook(filled(workbook(Words=rows))).active
    assert [row[2:] for row in sheet.values][1:] == [("a", "V"), ("b", "NEW"), ("c", "NEW")]


def test_what_we_write_is_within_the_limit_for_reading(saved, tagged, filled, monkeypatch):
    monkeypatch.setattr(limits, "MAX_DOCUMENT_BYTES", 50_000)
    source = saved("a.tsv", "Ibu\tN\ntidur\t_\n\n" * 500)
    write(read(source), output := source.with_suffix(".xlsx"))
    assert len(part_of(output, "xl/worksheets/sheet1.xml")) > limits.MAX_DOCUMENT_BYTES
    assert tagged(filled(output)) == [["Ibu/N", "tidur/NEW"]] * 500
    with pytest.raises(LowresError, match="over the limit of a workbook's size"):
        write(read(saved("b.tsv", f"{'a' * 30_000}\tN\n\n" * 200)), source.with_name("b.xlsx"))
