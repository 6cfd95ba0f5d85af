"""Stream rows into a new workbook. openpyxl makes only its frame, since its cells are slow."""

import io
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

from ...core.errors import LowresError
from ...core.limits import MAX_SHEET_ROWS
from .rows import column_letter
from .workbook_cells import escape_text
from .workbook_package import Package
from .workbook_patch import with_rows

_TEXT_FORMAT = "@"
# Gives the number of a text cell's style from its row (from 1), its column (from 0) and its text.
StyleOf = Callable[[int, int, str], int]


def text_style(page: Any, **attributes: Any) -> int:
    """Add a style for text to the page's workbook, and return its number."""
    from openpyxl.cell import Cell

    cell = Cell(page)
    for name, value in (attributes | {"number_format": _TEXT_FORMAT}).items():
        setattr(cell, name, value)
    return cell.style_id


def format_as_text(page: Any, n_columns: int) -> None:
    """Format whole columns as text, so that a correction typed as -ACC or 1/2 stays text."""
    for column in range(n_columns):
        page.column_dimensions[column_letter(column)].number_format = _TEXT_FORMAT


def save_with_rows(book: Any, path: Path, rows: Mapping[str, Iterable[bytes]]) -> None:
    """Save an openpyxl workbook that has no cells, with the XML of each sheet's `rows`."""
    from lxml.etree import LxmlError, SubElement

    try:
        book.save(empty := io.BytesIO())
        package = Package(empty.getvalue(), path.name)
        sheets = {name: package.xml(package.sheets[name].part) for name in rows}
    except LxmlError as error:  # openpyxl goes by way of a temporary file, which may be cut short.
        raise OSError(f"Cannot write the workbook ({error}). Is the disk full?") from error
    parts = {}
    for name, sheet in sheets.items():
        sheet.remove(sheet.find("{*}dimension"))  # It is optional, and not known until the end.
        # Otherwise Excel flags each id, and offers to make a number of the word `007`.
        namespace = sheet.tag.removesuffix("worksheet")
        ignored = {"sqref": f"A1:XFD{MAX_SHEET_ROWS}", "numberStoredAsText": "1"}
        errors = SubElement(sheet, namespace + "ignoredErrors")
        SubElement(errors, namespace + "ignoredError", ignored)
        parts[package.sheets[name].part] = with_rows(sheet, rows[name])
    package.save(path, parts)


def rows_xml(rows: Iterable[Iterable[object]], style_of: StyleOf) -> Iterator[bytes]:
    """Each row's XML, in which every string is text, even `=CZR`."""

    @lru_cache(1 << 16)
    def string(text: str) -> str:
        space = "" if text == text.strip() else ' xml:space="preserve"'
        return f't="inlineStr"><is><t{space}>{escape(escape_text(text))}</t></is>'

    for number, row in enumerate(rows, 1):
        if number > MAX_SHEET_ROWS:
            raise LowresError(f"A sheet holds only {MAX_SHEET_ROWS:,} rows. Write CSV or CoNLL-U.")
        cells = [
            f'<c r="{column_letter(i)}{number}" s="{style_of(number, i, cell)}" {string(cell)}</c>'
            if isinstance(cell, str)
            else f'<c r="{column_letter(i)}{number}"><v>{cell}</v></c>'
            for i, cell in enumerate(row)
            if cell not in ("", None)
        ]
        yield f'<row r="{number}">{"".join(cells)}</row>'.encode()
