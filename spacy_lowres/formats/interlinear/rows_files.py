"""Open a CSV, TSV or xlsx file that has a sentence a row, and save it with some cells changed."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from ...core.errors import LowresError, check_choice
from ...core.progress import logger
from ...core.read_options import ReadOptions
from ...core.words import BLANK
from ..original_files import read_document
from ..roles import named_roles
from ..sheets.headers import header_key
from ..sheets.layout import LayoutError, find_header, naming_file
from ..sheets.rows import Cells, Row, put_cell
from ..sheets.spreadsheet_text import protect, quote, unprotect, unquote
from ..sheets.workbook import DAMAGE_ERRORS, write_rows
from ..sheets.workbook_cells import CellReader
from ..sheets.workbook_package import Package
from ..sheets.workbook_patch import Changes, patch_workbook
from ..text_files import BYTE_ORDER_MARK, first_lines, read_pieces, text_style, write_text
from .rows_columns import ROLES, Header, find_columns, holds_sentences

# A CLDF example table, and any other sheet with a sentence a row. They are read alike, but only
# the first may be given back as it is when CLDF is asked for.
CLDF, SENTENCE_ROWS = ROW_FORMATS = "cldf", "rows"
CLDF_REQUIRED = ("ID", "Language_ID", "Primary_Text")

_SUFFIXES = (".csv", ".tsv", ".xlsx")
_ROWS_SAMPLED = 200
_LINE_BREAK = re.compile("\r\n|[\r\n]")


class Sheet(NamedTuple):
    """A sheet's rows, or its first ones.

    saved: a workbook's `part`, or a text file's `separator`, `encoding` and so on.
    others: the names of a workbook's other filled sheets.
    """

    rows: list[Row]
    header: Header
    saved: dict[str, Any]
    others: tuple[str, ...] = ()

    @property
    def headers(self) -> Cells:
        return () if self.header.row is None else self.rows[self.header.row][1]

    @property
    def format(self) -> str:
        is_plain = self.saved.get("separator") == "," and self.header.row == 0
        return CLDF if is_plain and set(CLDF_REQUIRED) <= set(self.headers) else SENTENCE_ROWS

    def holds_sentences(self) -> bool:
        return holds_sentences([cells for _, cells in self.rows], self.header)


def sniffed_format(path: Path, reading: ReadOptions) -> str | None:
    """Which of `ROW_FORMATS` a file has, if any. Its faults are left for a reader to report."""
    if path.suffix.lower() not in (*_SUFFIXES, ".txt") or not path.is_file():
        return None
    with suppress(LowresError):
        named = named_roles(reading.get("columns"), ROLES)
        if "text" in named:
            return SENTENCE_ROWS
        if "word" in named:
            return None
        samples = _samples(path, reading)
        sheets = _sheets_in(samples, reading)
        # A workbook with a word a row may list its sentences on another sheet.
        of_sentences = {name for name, sheet in sheets.items() if sheet.holds_sentences()}
        others = (rows for name, (rows, _) in samples.items() if name not in of_sentences)
        if of_sentences and all(find_header([c for _, c in rows]) is None for rows in others):
            return sheets[min(of_sentences)].format
    return None


def open_sheet(path: Path, reading: ReadOptions, *, is_whole: bool = True) -> Sheet:
    """The sheet that holds the sentences, with all its rows or else only the first ones."""
    samples = _samples(path, reading)
    sheets = _sheets_in(samples, reading)
    if not sheets:
        with naming_file(path):  # This raises the cause.
            rows = next((rows for rows, _ in samples.values()), [])
            find_columns([cells for _, cells in rows], reading.get("columns"))
    name, *likely = [name for name, sheet in sheets.items() if sheet.holds_sentences()] or sheets
    if likely:
        raise LowresError(
            f"{path}: the sheets {', '.join(map(repr, [name, *likely]))} may each hold the corpus. "
            "Choose one with --sheet, or paste them into one."
        )
    if not is_whole:
        return sheets[name]
    saved = sheets[name].saved
    if "part" not in saved:
        text = "".join(read_pieces(path, reading.get("encoding")))
        return sheets[name]._replace(rows=list(_rows(text, saved["separator"])))
    with _workbook(path) as package:
        reader = CellReader(package)
        filled = (n for n, sheet in package.sheets.items() if next(reader.rows(sheet.part), None))
        others = tuple(other for other in filled if other != name)
        if others and not reading.get("sheet"):
            listed = ", ".join(map(repr, others))
            logger.warning("%s: reading the sheet %r, not %s. See --sheet.", path, name, listed)
        return sheets[name]._replace(rows=list(reader.rows(saved["part"])), others=others)


_Sample = tuple[list[Row], dict[str, Any]]


def _sheets_in(samples: Mapping[str, _Sample], reading: ReadOptions) -> dict[str, Sheet]:
    sheets = {}
    for name, (rows, saved) in samples.items():
        with suppress(LayoutError):
            header = find_columns([cells for _, cells in rows], reading.get("columns"))
            sheets[name] = Sheet(rows, header, saved)
    return sheets


def _samples(path: Path, reading: ReadOptions) -> dict[str, _Sample]:
    """The first rows of each sheet that may hold the corpus, and how it is saved."""
    with path.open("rb") as file:
        is_workbook = file.read(4) == b"PK\3\4" or path.suffix.lower() == ".xlsx"
    if not is_workbook:
        text = "\n".join(first_lines(path, reading.get("encoding")))
        separator = _separator(path, text, reading)
        saved = {"separator": separator, **text_style(path, reading.get("encoding"))}
        return {path.name: (list(islice(_rows(text, separator), _ROWS_SAMPLED)), saved)}
    with _workbook(path) as package:
        names = [name for name, sheet in package.sheets.items() if sheet.is_visible]
        if chosen := reading.get("sheet"):
            check_choice("sheet", chosen, package.sheets)
            names = [chosen]
        reader, parts = CellReader(package), {name: package.sheets[name].part for name in names}
        samples = {name: list(islice(reader.rows(parts[name]), _ROWS_SAMPLED)) for name in names}
        return {name: (rows, {"part": parts[name]}) for name, rows in samples.items() if rows}


@contextmanager
def _workbook(path: Path) -> Iterator[Package]:
    content = read_document(path)
    try:
        yield Package(content, str(path))
    except LowresError:
        raise
    except DAMAGE_ERRORS as error:
        raise LowresError(f"{path} is not an xlsx workbook, or is damaged ({error}).") from error


def _separator(path: Path, text: str, reading: ReadOptions) -> str:
    """The one that shows most of the header. Counting would not do, since cells hold all three."""
    if given := reading.get("separator"):
        if len(given := given.replace("\\t", "\t")) != 1 or given in '"\r\n':
            raise LowresError(f"--separator must be one character, such as ';', not {given!r}.")
        return given

    def fit(separator: str) -> tuple[int, int]:
        rows = [cells for _, cells in islice(_rows(text, separator), _ROWS_SAMPLED)]
        try:
            columns, at = find_columns(rows, reading.get("columns"))
        except LayoutError:
            return 0, 0
        if at is None:
            return 0, sum(len(row) > max(columns.values()) for row in rows)
        return len(columns), sum(map(bool, map(header_key, rows[at])))

    return "\t" if path.suffix.lower() in (".tsv", ".txt") else max(",;\t", key=fit)


def _typed_rows(text: str, separator: str) -> Iterator[tuple[int, list[str], str]]:
    """Each row's line, its cells with their quotation marks, and its line break.

    The csv module does not say how a cell was quoted, which is needed to leave it as it was.
    """
    ends = re.escape(separator) + "\r\n"
    cell = re.compile(f'( *"(?:[^"]++|"")*+" *(?![^{ends}])|[^{ends}]*)(\r\n|[{ends}]|\\Z)')
    number, cells = 1, []
    for match in cell.finditer(text):
        cells.append(match[1])
        if match[2] != separator:
            yield number, cells, match[2]
            number, cells = number + 1 + len(_LINE_BREAK.findall(" ".join(cells))), []


def _rows(text: str, separator: str) -> Iterator[Row]:
    for number, cells, _ in _typed_rows(text, separator):
        yield number, list(map(_untyped, cells))


def _untyped(cell: str) -> str:
    cell = cell.removeprefix(BYTE_ORDER_MARK).strip(" ")
    return BLANK if cell == '""' else unprotect(unquote(cell))


def _typed(cell: str, separator: str) -> str:
    cell = protect(cell)
    return quote(cell) if any(mark in cell for mark in f'"\r\n{separator}') else cell


def can_keep_layout(source: Path, output: Path) -> bool:
    """Whether the output's name does not ask for another kind of file than the source."""
    return output.suffix.lower() not in set(_SUFFIXES) - {source.suffix.lower()}


def save_patched(
    content: bytes,
    saved: Mapping[str, Any],
    changes: Changes,
    columns: Mapping[str, int],
    added: Iterable[int],
    path: Path,
) -> None:
    """Save a sheet with `changes`. `added` lists the new ones among its `columns`."""
    added = list(added)
    if not changes:
        path.write_bytes(content)
    elif "part" in saved:
        # New cells take their style from the column of the words.
        styled = {"word": columns.get("text", columns.get("morphemes", 0)), **columns}
        patch_workbook(Package(content, path.name), saved["part"], changes, styled, added, path)
    else:
        text = content.decode(saved["encoding"]).removeprefix(BYTE_ORDER_MARK)
        lines = _patched_lines(text, saved["separator"], changes, max(added, default=-1) + 1)
        # Each line keeps its own break, and so does each cell of several lines.
        style = {"encoding": saved["encoding"], "has_bom": saved["has_bom"], "newline": ""}
        write_text(path, lines, style)  # type: ignore[arg-type]


def _patched_lines(text: str, separator: str, changes: Changes, width: int) -> Iterator[str]:
    first = min(changes)
    for number, cells, line_break in _typed_rows(text, separator):
        if number >= first and cells != [BLANK]:  # A CSV file's rows are as wide as its header.
            cells += [BLANK] * (width - len(cells))
        for column, cell in changes.get(number, {}).items():
            put_cell(cells, column, _typed(cell, separator))
        yield separator.join(cells) + line_break


def save_new(rows: Iterable[Cells], path: Path, width: int) -> None:
    """Save a CSV file as CLDF wants it, unless the name asks for TSV or a workbook."""
    if path.suffix.lower() == ".xlsx":
        write_rows(rows, path, "examples", n_text_columns=width)
        return
    separator = "\t" if path.suffix.lower() == ".tsv" else ","
    write_text(path, (separator.join(_typed(c, separator) for c in row) + "\n" for row in rows))
