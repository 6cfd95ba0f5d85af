"""Excel workbooks, as sheets."""

import datetime
import io
import re
import warnings
import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

from ..errors import LowresError, check_choice
from ..limits import MAX_DOCUMENT_BYTES, MAX_SHEET_COLUMNS
from ..read_options import ReadOptions
from .faults import Parsed
from .losses import Losses
from .originals import original_of, read_document, stamp
from .roles import named_roles
from .sentence import Sentence
from .sheet import ROWS_SAMPLED, Row, Unreadable, read_sheet
from .sheet_layout import ROLES, find_header
from .sheet_rows import Sheet
from .survey import surveying
from .workbook_patch import check_cell, patch_workbook, typed_word

_EXCEL_ROWS = 1_048_576
_TEXT_FORMAT = "@"
# What openpyxl lets out of a damaged file. XML parsers' errors are SyntaxErrors.
_DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, SyntaxError, RuntimeError),
    *(LookupError, ValueError, TypeError, AttributeError),
)


def read_workbook(path: Path, reading: ReadOptions) -> Iterator[Parsed]:
    content = read_document(path)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # Of features that it cannot save.
            part, rows = _read_rows(path, content, reading)
    except LowresError:
        raise
    except _DAMAGE as error:
        raise LowresError(f"{path} is not an xlsx workbook, or is damaged ({error}).") from error
    parsed = read_sheet(path, lambda: iter(rows), reading.get("columns"), "xlsx")
    return iter(stamp(parsed, content, part=part))


def _read_rows(path: Path, content: bytes, reading: ReadOptions) -> tuple[str, list[Row]]:
    """The sheet's name in the archive, and its rows as text."""
    import openpyxl

    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_DOCUMENT_BYTES:
            raise LowresError(
                f"{path} unpacks to over the limit of {MAX_DOCUMENT_BYTES // 10**6} MB."
            )

    @cache
    def workbook(*, results: bool) -> Any:
        book = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=results)
        for sheet in book.worksheets:
            sheet.reset_dimensions()  # Some programs state them wrongly.
        return book

    def rows(name: str) -> Iterator[Row]:
        results = None  # Formulas' results take a second reading, which most sheets do not need.
        for number, cells in enumerate(islice(workbook(results=False)[name].rows, _EXCEL_ROWS), 1):
            shown = cells = cells[:MAX_SHEET_COLUMNS]
            if "f" in [cell.data_type for cell in cells]:
                results = results or enumerate(workbook(results=True)[name].rows, 1)
                shown = next(row for at, row in results if at == number)
            texts = list(map(_text, cells, shown))
            while texts and not texts[-1]:
                texts.pop()
            yield number, texts

    sheets = {sheet.title: sheet for sheet in workbook(results=False).worksheets}
    if name := reading.get("sheet"):
        check_choice("sheet", name, sheets)
    else:
        visible = (name for name, sheet in sheets.items() if sheet.sheet_state == "visible")
        samples = {name: [row for _, row in islice(rows(name), ROWS_SAMPLED)] for name in visible}
        name = _choose_sheet(path, samples, reading.get("columns"))
    filled = [row for row, above in _with_row_above(rows(name)) if row[1] or above]
    width = max((len(cells) for _, cells in filled), default=0)
    for _, cells in filled[:ROWS_SAMPLED]:  # A header is as wide as its sheet.
        cells += [""] * (width - len(cells))
    return sheets[name]._worksheet_path, filled


def _with_row_above(rows: Iterable[Row]) -> Iterator[tuple[Row, bool]]:
    is_filled = False
    for row in rows:
        yield row, is_filled
        is_filled = bool(row[1])


def _choose_sheet(path: Path, samples: dict[str, list[list[str]]], option: str | None) -> str:
    names = list(named_roles(option, ROLES).values())
    filled = [name for name, rows in samples.items() if any(rows)]
    headed = [name for name in filled if find_header(samples[name], names) is not None]
    if len(likely := headed or filled) > 1:
        raise LowresError(
            f"{path}: the sheets {', '.join(map(repr, likely))} may each hold the corpus. Choose "
            "one with --sheet."
        )
    return (likely or list(samples))[0]


def _unreadable(text: str, cause: str) -> Unreadable:
    cell = Unreadable(text)
    cell.cause = cause
    return cell


def _text(cell: Any, shown: Any) -> str:
    value = shown.value
    if cell.data_type == "s" and value:
        return value
    if cell.data_type == "f" and value in (None, "#NAME?") and shown.data_type != "str":
        formula = str(getattr(cell.value, "text", cell.value))
        cause = "is a formula with no result. Open the workbook and save it again"
        return typed_word(formula) or _unreadable(formula, cause)
    if value is None:
        return ""
    if shown.data_type == "e" and cell.data_type == "f":
        return _unreadable(value, f"is a formula that gives {value}")
    if isinstance(value, str):
        return value
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, datetime.date | datetime.time | datetime.timedelta):
        cause = f"has become a date or time, {value}. Format the column as text and type it again"
        return _unreadable(str(value), cause)
    return _number_text(value, shown.number_format)


def _number_text(value: float, number_format: str) -> str:
    """As the sheet shows it, in the formats that typing a number leaves: 007, 1.50 and 5%."""
    if not (match := re.fullmatch(r"(0+)(?:\.(0+))?(%?)", number_format)):
        return f"{value:.15g}"
    scaled = value * 100 if match[3] else value
    whole, point, decimals = f"{scaled:.{len(match[2] or '')}f}".partition(".")
    return whole.zfill(len(match[1])) + point + decimals + match[3]


def write_workbook(sentences: Iterable[Sentence], path: Path, losses: Losses) -> None:
    with surveying(sentences, losses) as survey:
        sheet = Sheet(survey)
        content = original_of(survey, "xlsx")
        if content is None or survey.first is None or sheet.source is None:
            _write_new(sheet, path)
            return
        rows = {
            line: pair
            for sentence in survey
            for pair, line in zip(sheet.word_rows(sentence), sentence.lines, strict=True)
        }
        if header_line := sheet.source["header_line"]:
            rows[header_line] = sheet.source["top"][-1], sheet.top()[-1]
        part = survey.first.source["original"]["part"]
        patch_workbook(content, part, rows, sheet.columns, path)


def _write_new(sheet: Sheet, path: Path) -> None:
    write_rows(sheet.rows(), path, "corpus", n_text_columns=max(sheet.columns.values()) + 1)


def write_rows(
    rows: Iterable[Iterable[object]], path: Path, name: str, *, n_text_columns: int = 0
) -> None:
    """A new workbook of one sheet, in which every string is text, even `=CZR`."""
    import openpyxl
    from lxml.etree import SerialisationError
    from openpyxl.cell import WriteOnlyCell
    from openpyxl.utils import get_column_letter

    book = openpyxl.Workbook(write_only=True)
    page = book.create_sheet(name)
    # So that a correction such as -ACC or 1/2 stays text as well.
    for column in range(n_text_columns):
        page.column_dimensions[get_column_letter(column + 1)].number_format = _TEXT_FORMAT

    def text_cell(text: str) -> Any:
        if not text:
            return None
        cell = WriteOnlyCell(page, check_cell(text))
        cell.data_type, cell.number_format = "s", _TEXT_FORMAT
        return cell

    try:
        for number, row in enumerate(rows, 1):
            if number > _EXCEL_ROWS:
                raise LowresError(f"A sheet holds only {_EXCEL_ROWS:,} rows. Write CSV or CoNLL-U.")
            page.append([text_cell(cell) if isinstance(cell, str) else cell for cell in row])
        book.save(packed := io.BytesIO())
    except BaseException as error:
        with suppress(Exception):
            book.save(io.BytesIO())  # Only this removes openpyxl's temporary file.
        if isinstance(error, SerialisationError):
            raise OSError(f"Cannot write the workbook ({error}). Is the disk full?") from error
        raise
    path.write_bytes(packed.getbuffer())
