"""Read a workbook's cells as text, and escape text for them.

openpyxl cannot do this for us: it reads the escape `_x000D_` and those seven letters alike.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from itertools import islice
from string import digits
from typing import Any

from ...core.errors import LowresError
from ...core.limits import MAX_SHEET_COLUMNS, MAX_SHEET_ROWS
from .cells import UnreadableCell
from .rows import Row
from .workbook_package import ElementStream, Package

_EXCEL_CHARACTERS = 32_767
_REAL_FORMULA = re.compile(r'[(!"$]|\b[A-Z]{1,2}[0-9]+\b')
_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_NOT_IN_XML = "\0-\x08\x0b-\x1f\ufffe\uffff"
_NEEDS_ESCAPE = re.compile(f"[{_NOT_IN_XML}]|_(?=x[0-9A-Fa-f]{{4}}[_{_NOT_IN_XML}])")


def escape_text(text: str) -> str:
    """Escape characters that XML cannot hold as in `_x000D_`, and a `_` that looks like that."""
    if len(text) > _EXCEL_CHARACTERS:
        raise LowresError(f"A workbook's cell holds only {_EXCEL_CHARACTERS:,} characters.")
    return _NEEDS_ESCAPE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _unescape_text(text: str) -> str:
    if "_x" not in text:
        return text
    code_units = _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
    return code_units.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


@cache
def _column_number(letters: str) -> int:
    from openpyxl.utils import column_index_from_string

    return column_index_from_string(letters)


def _numbered(
    elements: Iterable[Any], number_of: Callable[[str], int]
) -> Iterator[tuple[int, Any]]:
    """Number rows or cells. One that does not state its place follows the one before it."""
    number = 0
    for element in elements:
        number = number_of(place) if (place := element.get("r")) else number + 1
        yield number, element


def numbered_rows(rows: ElementStream) -> Iterator[tuple[int, Any]]:
    return _numbered(rows, int)


def numbered_cells(row: Any) -> Iterator[tuple[int, Any]]:
    """Each cell with its column, counted from 1."""
    return _numbered(row.iterchildren("{*}c"), lambda place: _column_number(place.rstrip(digits)))


def _lacks_result(cell: Any) -> bool:
    return (cell.findtext("{*}v") or "") in ("", "#NAME?") and cell.get("t") != "str"


def typed_word(cell: Any) -> str | None:
    """The word that was typed, if Excel mistook one such as `=CZR` for a formula."""
    formula = cell.findtext("{*}f")
    if not formula or not _lacks_result(cell) or _REAL_FORMULA.search(formula):
        return None
    return formula if formula.startswith(("-", "+")) else "=" + formula


def _unreadable(text: str, cause: str) -> UnreadableCell:
    cell = UnreadableCell(text)
    cell.cause = cause
    return cell


def _string_text(string: Any) -> str:
    """The text of all its runs, without the pronunciation guides that Japanese Excel adds."""
    if len(string) == 1 and not len(plain := string[0]):
        return _unescape_text(plain.text or "")
    runs = [*string.iterfind("{*}t"), *string.iterfind("{*}r/{*}t")]
    return "".join(_unescape_text(run.text or "") for run in runs)


class CellReader:
    """A workbook's cells as the text that they show."""

    def __init__(self, package: Package) -> None:
        from openpyxl.styles.numbers import BUILTIN_FORMATS
        from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

        self._package = package
        self._strings = [
            _string_text(string)
            for part in package.related(package.workbook, "sharedStrings").values()
            for string in ElementStream(package, part, "si")
        ]
        self._number_formats: dict[str, str] = {}
        for styles in map(package.xml, package.related(package.workbook, "styles").values()):
            codes = BUILTIN_FORMATS | {
                int(own.get("numFmtId")): own.get("formatCode")
                for own in styles.iterfind("{*}numFmts/{*}numFmt")
            }
            for number, style in enumerate(styles.iterfind("{*}cellXfs/{*}xf")):
                self._number_formats[str(number)] = codes.get(int(style.get("numFmtId", 0)), "")
        settings = package.xml(package.workbook).iterfind("{*}workbookPr")
        is_1904 = any(each.get("date1904") in ("1", "true") for each in settings)
        self._epoch = MAC_EPOCH if is_1904 else WINDOWS_EPOCH

    def rows(self, part: str) -> Iterator[Row]:
        """The filled rows, and one empty row for each stretch of empty ones between them."""
        known: dict[str, str] = {}  # Tags and words recur, and need be held only once.
        previous = 0
        rows = numbered_rows(ElementStream(self._package, part, "row"))
        for number, row in islice(rows, MAX_SHEET_ROWS):
            texts: list[str] = []
            for column, cell in numbered_cells(row):
                if len(cell) and column <= MAX_SHEET_COLUMNS and (text := self._text(cell)):
                    if column != len(texts) + 1:
                        texts += [""] * (column - 1 - len(texts))
                    own = text if isinstance(text, UnreadableCell) else known.setdefault(text, text)
                    texts[column - 1 : column] = [own]
            if texts:
                if 0 < previous < number - 1:
                    yield previous + 1, []
                yield (previous := number), texts

    def _text(self, cell: Any) -> str:
        kind, first = cell.get("t", "n"), cell[0]
        if kind == "inlineStr":
            string = first if len(cell) == 1 else cell.find("{*}is")
            return "" if string is None else _string_text(string)
        value = first.text or ""
        if len(cell) > 1 or not first.tag.endswith("v"):
            value = cell.findtext("{*}v") or ""
            if (formula := cell.findtext("{*}f")) is not None:
                if _lacks_result(cell):
                    cause = "is a formula with no result. Open the workbook and save it again"
                    return typed_word(cell) or _unreadable("=" + formula, cause)
                if kind == "e":
                    return _unreadable(value, f"is a formula that gives {value}")
        if not value or kind in ("str", "e"):
            return _unescape_text(value)
        if kind == "s":
            return self._strings[int(value)]
        if kind == "b":
            return "TRUE" if value in ("1", "true") else "FALSE"
        if kind == "d":
            return _date_text(value)
        return self._number_text(float(value), self._number_formats.get(cell.get("s", "0"), ""))

    def _number_text(self, value: float, number_format: str) -> str:
        """A number as the sheet shows it, in the formats that typing 007, 1.50 or 5% sets."""
        if _is_date_format(number_format):
            from openpyxl.utils.datetime import from_excel

            try:
                return _date_text(str(from_excel(value, self._epoch)))
            except (OverflowError, ValueError):
                return _date_text(f"{value:.15g}")
        if not (match := re.fullmatch(r"(0+)(?:\.(0+))?(%?)", number_format)):
            return f"{value:.15g}"
        scaled = value * 100 if match[3] else value
        whole, point, decimals = f"{scaled:.{len(match[2] or '')}f}".partition(".")
        return whole.zfill(len(match[1])) + point + decimals + match[3]


@cache
def _is_date_format(number_format: str) -> bool:
    from openpyxl.styles.numbers import is_date_format

    return is_date_format(number_format)


def _date_text(date: str) -> UnreadableCell:
    cause = f"has become a date or time, {date}. Format the column as text and type it again"
    return _unreadable(date, cause)
