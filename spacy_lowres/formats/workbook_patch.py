"""Change cells in a workbook's XML. Saving it through openpyxl would drop charts, formulas'
results and whatever else that library does not know.
"""

import io
import re
import uuid
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from string import digits
from typing import IO, Any

from ..errors import LowresError
from .xml_files import check_xml_text, parse_xml, xml_bytes

# A row's cells, as they were and as they are to be.
_Change = tuple[Sequence[str], Sequence[str]]
_EXCEL_CHARACTERS = 32_767
_CALCULATION_ORDER = "calcChain.xml"
_REAL_FORMULA = re.compile(r'[(!"$]|\b[A-Z]{1,2}[0-9]+\b')


def typed_word(formula: str) -> str | None:
    """What was typed, if a formula that has no result is just a word such as =CZR or -ACC."""
    if _REAL_FORMULA.search(formula):
        return None
    return formula[1:] if formula.startswith(("=-", "=+")) else formula


def check_cell(text: str) -> str:
    if len(text) > _EXCEL_CHARACTERS:
        raise LowresError(f"A workbook's cell holds only {_EXCEL_CHARACTERS:,} characters.")
    return check_xml_text(text)


def patch_workbook(
    content: bytes,
    part: str,
    rows: Mapping[int, _Change],
    columns: Mapping[str, int],
    path: Path,
) -> None:
    """Save `content` at `path`, with `rows` changed in the sheet that is its `part`."""
    with (
        zipfile.ZipFile(io.BytesIO(content)) as source,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target,
    ):
        with source.open(part) as file:
            pieces, has_fewer = _patch_sheet(file, rows, columns)
        for name in source.namelist():
            if name == part:
                with target.open(name, "w") as file:
                    file.writelines(pieces)
            # Excel rebuilds its list of formulas, but finds fault with one that is out of date.
            elif has_fewer and name in ("[Content_Types].xml", "xl/_rels/workbook.xml.rels"):
                index = parse_xml(source.read(name), name)
                index[:] = [e for e in index if _CALCULATION_ORDER not in "".join(e.values())]
                target.writestr(name, xml_bytes(index))
            elif not (has_fewer and name.endswith(_CALCULATION_ORDER)):
                target.writestr(name, source.read(name))


def _numbered(
    elements: Iterator[Any], number_of: Callable[[str], int]
) -> Iterator[tuple[int, Any]]:
    """A row or cell that does not state its place follows the one before it."""
    number = 0
    for element in elements:
        number = number_of(place) if (place := element.get("r")) else number + 1
        yield number, element


def _patch_sheet(
    file: IO[bytes], rows: Mapping[int, _Change], columns: Mapping[str, int]
) -> tuple[list[bytes], bool]:
    """The new XML, and whether it has fewer formulas. Only a row at a time is held as a tree."""
    from lxml import etree
    from openpyxl.utils import get_column_letter, range_boundaries

    parser = etree.iterparse(file, tag="{*}row", resolve_entities="internal")
    pieces, has_fewer = [], False
    for number, row in _numbered((row for _, row in parser), int):
        if number in rows:
            has_fewer |= _patch_row(row, number, rows[number], columns)
        piece = etree.tostring(row, encoding="utf-8", with_tail=False)
        for prefix, uri in row.getparent().nsmap.items():  # The sheet has declared these.
            piece = piece.replace(
                f' xmlns{":" + prefix if prefix else ""}="{uri}"'.encode(), b"", 1
            )
        pieces.append(piece)
        row.clear()
    sheet = parser.root
    for dimension in sheet.iterchildren("{*}dimension"):
        _, _, width, height = range_boundaries(dimension.get("ref", "A1"))
        width = max(width or 1, max(columns.values()) + 1)
        dimension.set("ref", f"A1:{get_column_letter(width)}{max(height or 1, *rows)}")
    sheet.find("{*}sheetData")[:] = [place := etree.Comment(uuid.uuid4().hex)]
    before, _, after = xml_bytes(sheet).partition(etree.tostring(place))
    return [before, *pieces, after], has_fewer


def _patch_row(row: Any, number: int, change: _Change, columns: Mapping[str, int]) -> bool:
    """Whether a formula has gone."""
    from openpyxl.utils import column_index_from_string, get_column_letter

    namespace, (old, new) = row.tag.removesuffix("row"), change
    has_formulas = next(row.iter(namespace + "f"), None) is not None
    if list(old) == list(new) and not has_formulas:
        return False
    elements = row.iterchildren(namespace + "c")
    cells = dict(_numbered(elements, lambda place: column_index_from_string(place.rstrip(digits))))
    has_fewer = False
    for column in sorted(column for column in columns.values() if column < len(new)):
        cell, text = cells.get(column + 1), new[column]
        formula = cell.findtext(namespace + "f") if has_formulas and cell is not None else None
        is_mistyped = formula and typed_word("=" + formula) == text
        if text == "".join(old[column : column + 1]) and not is_mistyped:
            continue
        if cell is None:
            cell = row.makeelement(namespace + "c", r=f"{get_column_letter(column + 1)}{number}")
            if (word := cells.get(columns["word"] + 1)) is not None and word.get("s"):
                cell.set("s", word.get("s"))
            row.insert(sum(other <= column for other in cells), cell)
            row.attrib.pop("spans", None)
            cells[column + 1] = cell
        _set_text(cell, text, namespace)
        has_fewer |= formula is not None
    return has_fewer


def _set_text(cell: Any, text: str, namespace: str) -> None:
    from lxml.etree import SubElement

    if len(cell) and any(formula.get("ref") for formula in cell.iter(namespace + "f")):
        raise LowresError(
            f"The cell {cell.get('r')} holds a formula that other cells share, so it cannot be "
            "replaced. Paste the column as values first."
        )
    del cell[:]
    cell.set("t", "inlineStr")
    SubElement(SubElement(cell, namespace + "is"), namespace + "t").text = check_cell(text)
