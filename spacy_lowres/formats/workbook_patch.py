"""Change cells in a workbook's XML. Saving it through openpyxl would drop charts, formulas'
results and whatever else that library does not know.
"""

import io
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import LowresError
from .xml_files import check_xml_text, parse_xml, xml_bytes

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
    rows: Mapping[int, tuple[Sequence[str], Sequence[str]]],
    columns: Mapping[str, int],
    path: Path,
) -> None:
    """rows: the old and the new cells, by row number."""
    with (
        zipfile.ZipFile(io.BytesIO(content)) as source,
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as target,
    ):
        sheet = parse_xml(source.read(part), part)
        n_formulas = sum(1 for _ in sheet.iter("{*}f"))
        _patch_sheet(sheet, rows, columns)
        # Excel rebuilds its list of formulas, but finds fault with one that is out of date.
        has_fewer = sum(1 for _ in sheet.iter("{*}f")) < n_formulas
        for name in source.namelist():
            if name == part:
                target.writestr(name, xml_bytes(sheet))
            elif has_fewer and name in ("[Content_Types].xml", "xl/_rels/workbook.xml.rels"):
                index = parse_xml(source.read(name), name)
                index[:] = [e for e in index if _CALCULATION_ORDER not in "".join(e.values())]
                target.writestr(name, xml_bytes(index))
            elif not (has_fewer and name.endswith(_CALCULATION_ORDER)):
                target.writestr(name, source.read(name))


def _numbered(elements: Iterator[Any], number_of: Any) -> Iterator[tuple[int, Any]]:
    """A row or cell that does not state its place follows the one before it."""
    number = 0
    for element in elements:
        number = number_of(place) if (place := element.get("r")) else number + 1
        yield number, element


def _patch_sheet(
    sheet: Any, rows: Mapping[int, tuple[Sequence[str], Sequence[str]]], columns: Mapping[str, int]
) -> None:
    from openpyxl.utils import column_index_from_string, get_column_letter, range_boundaries

    def column_of(place: str) -> int:
        return column_index_from_string(place.rstrip("0123456789"))

    namespace = sheet.tag.removesuffix("worksheet")
    for number, row in _numbered(sheet.iter(namespace + "row"), int):
        if number not in rows:
            continue
        old, new = rows[number]
        cells = dict(_numbered(row.iterchildren(namespace + "c"), column_of))
        for column in sorted(column for column in columns.values() if column < len(new)):
            cell, text = cells.get(column + 1), new[column]
            formula = None if cell is None else cell.findtext(namespace + "f")
            is_mistyped = formula and typed_word("=" + formula) == text
            if text == "".join(old[column : column + 1]) and not is_mistyped:
                continue
            if cell is None:
                cell = row.makeelement(
                    namespace + "c", r=f"{get_column_letter(column + 1)}{number}"
                )
                if (word := cells.get(columns["word"] + 1)) is not None and word.get("s"):
                    cell.set("s", word.get("s"))
                row.insert(sum(other <= column for other in cells), cell)
                row.attrib.pop("spans", None)
                cells[column + 1] = cell
            _set_text(cell, text, namespace)
    for dimension in sheet.iterchildren(namespace + "dimension"):
        _, _, width, height = range_boundaries(dimension.get("ref", "A1"))
        width = max(width or 1, max(columns.values()) + 1)
        dimension.set("ref", f"A1:{get_column_letter(width)}{max(height or 1, *rows)}")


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
