"""Change cells directly in a workbook's XML.

Saving through openpyxl would drop charts, formula results and whatever else it does not know.
"""

import tempfile
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Any

from ...core.errors import LowresError
from ..xml.files import xml_bytes
from .rows import column_letter
from .workbook_cells import CellReader, escape_text, numbered_cells, numbered_rows, typed_word
from .workbook_package import PIECE_BYTES, ElementStream, Package, relations_part
from .workbook_ranges import RangeWidener, add_table_columns, bounds, check_apart

# For each row by its number, the new text of some columns, which are counted from 0.
Changes = dict[int, dict[int, str]]


def patch_workbook(
    package: Package,
    part: str,
    changes: Changes,
    columns: Mapping[str, int],
    added: Collection[int],
    path: Path,
) -> None:
    """Save the workbook at `path`, with `changes` to the sheet that is its `part`.

    columns: the column of each role. `added` lists the new ones among them.
    """
    from lxml import etree

    widener = RangeWidener(set(columns.values()).difference(added), max(added, default=0))
    trees = _widen_tables(package, part, widener, changes)
    place = next(sheet.place for sheet in package.sheets.values() if sheet.part == part)
    if widener.widen_names(workbook := package.xml(package.workbook), place):
        trees[package.workbook] = workbook
    parts: dict[str, Iterable[bytes] | None] = {
        name: [xml_bytes(root)] for name, root in trees.items()
    }
    # The XML before the rows is known only after parsing the whole sheet, so spool them to disk.
    with tempfile.TemporaryFile() as spool:
        rows, lost_formula = ElementStream(package, part, "row"), False
        for number, row in numbered_rows(rows):
            if number in changes:
                lost_formula |= _patch_row(row, number, changes[number], columns)
            piece = etree.tostring(row, encoding="utf-8", with_tail=False)
            for prefix, uri in row.getparent().nsmap.items():  # The sheet has declared these.
                declaration = f' xmlns{":" + prefix if prefix else ""}="{uri}"'
                piece = piece.replace(declaration.encode(), b"", 1)
            spool.write(piece)
        spool.seek(0)
        sheet = rows.finish()
        widener.widen_filters(sheet)
        _widen_dimension(sheet, max(columns.values()) + 1, max(changes))
        parts[part] = with_rows(sheet, iter(lambda: spool.read(PIECE_BYTES), b""))
        package.save(path, parts | (_without_calculation_order(package) if lost_formula else {}))


def with_rows(sheet: Any, rows: Iterable[bytes]) -> Iterator[bytes]:
    """A sheet's XML, with `rows` in the place of its own."""
    from lxml import etree

    sheet.find("{*}sheetData")[:] = [place := etree.Comment(uuid.uuid4().hex)]
    before, _, after = xml_bytes(sheet).partition(etree.tostring(place))
    return chain([before], rows, [after])


def _widen_dimension(sheet: Any, width: int, height: int) -> None:
    from openpyxl.utils import range_boundaries

    for dimension in sheet.iterchildren("{*}dimension"):
        _, _, right, bottom = range_boundaries(dimension.get("ref", "A1"))
        last = column_letter(max(right or 1, width) - 1)
        dimension.set("ref", f"A1:{last}{max(bottom or 1, height)}")


def _widen_tables(
    package: Package, part: str, widener: RangeWidener, changes: Changes
) -> dict[str, Any]:
    """Widen the sheet's tables and return the changed parts. New headers go into `changes`."""
    tables = {name: package.xml(name) for name in package.related(part, "table").values()}
    changed: dict[str, Any] = {}
    for name, table in tables.items():
        columns, rows = bounds(table)
        reference = widener.widened(table.get("ref"))
        if reference == table.get("ref") or not any(row in rows for row in changes):
            continue
        table.set("ref", reference)
        check_apart(table, tables.values(), package)
        widener.widen_filters(table)
        queries = {own: package.xml(own) for own in package.related(name, "queryTable").values()}
        added = range(columns.stop, widener.last + 1)
        header = []
        if has_header := table.get("headerRowCount") != "0":
            header = next((cells for at, cells in CellReader(package).rows(part) if at >= rows[0]))
            header += [""] * (added.stop - len(header))
            for column, text in changes.setdefault(rows[0], {}).items():
                header[column] = text
        names = dict(add_table_columns(table, added, header, next(iter(queries.values()), None)))
        if has_header:
            changes[rows[0]] |= names
        changed |= {name: table} | queries
    return changed


def _without_calculation_order(package: Package) -> dict[str, list[bytes] | None]:
    """Remove the calculation chain. Excel rebuilds a missing one, but rejects a stale one."""
    name = "calcChain.xml"
    parts: dict[str, list[bytes] | None] = {p: None for p in package.parts if p.endswith(name)}
    for part in ("[Content_Types].xml", relations_part(package.workbook)):
        index = package.xml(part)
        index[:] = [entry for entry in index if name not in "".join(entry.values())]
        parts[part] = [xml_bytes(index)]
    return parts


def _patch_row(row: Any, number: int, texts: dict[int, str], columns: Mapping[str, int]) -> bool:
    """Write `texts` into a row's cells, and return whether that replaced a formula."""
    namespace = row.tag.removesuffix("row")
    has_formulas = next(row.iter(namespace + "f"), None) is not None
    if not texts and not has_formulas:
        return False
    cells = {column - 1: cell for column, cell in numbered_cells(row)}
    if has_formulas:  # A word that Excel took for a formula becomes text again.
        typed = {column: typed_word(cells[column]) for column in cells.keys() & columns.values()}
        texts = {column: text for column, text in typed.items() if text} | texts
    lost_formula = False
    for column, text in sorted(texts.items()):
        if (cell := cells.get(column)) is None:
            cell = row.makeelement(namespace + "c", r=f"{column_letter(column)}{number}")
            if (word := cells.get(columns["word"])) is not None and word.get("s"):
                cell.set("s", word.get("s"))
            row.insert(sum(other < column for other in cells), cell)
            row.attrib.pop("spans", None)
            cells[column] = cell
        lost_formula |= has_formulas and cell.find(namespace + "f") is not None
        _set_text(cell, text, namespace)
    return lost_formula


def _set_text(cell: Any, text: str, namespace: str) -> None:
    from lxml.etree import SubElement

    if len(cell) and any(formula.get("ref") for formula in cell.iter(namespace + "f")):
        raise LowresError(
            f"The cell {cell.get('r')} holds a formula that other cells share, so it cannot be "
            "replaced. Paste the column as values first."
        )
    del cell[:]
    cell.set("t", "inlineStr")
    SubElement(SubElement(cell, namespace + "is"), namespace + "t").text = escape_text(text)
