"""Excel workbooks, as sheets."""

import io
import sys
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from pathlib import Path
from xml.sax.saxutils import escape

from ...core.errors import LowresError, check_choice
from ...core.limits import MAX_SHEET_COLUMNS, MAX_SHEET_ROWS
from ...core.progress import logger
from ...core.read_options import ReadOptions
from ..faults import Parsed
from ..losses import Losses
from ..majority import most
from ..original_files import original_bytes, read_document, record_origin
from ..roles import named_roles
from ..sentence import Sentence
from ..spooled_corpus import spool_corpus
from .headers import ROLES
from .layout import LayoutError, find_columns, find_header
from .reader import ROWS_SAMPLED, read_sheet
from .rows import Cells, Row, cell_at, column_letter
from .workbook_cells import CellReader, escape_text
from .workbook_package import Package
from .workbook_patch import Changes, patch_workbook, with_rows
from .writer import PatchedSheet, output_sheet

_TEXT_FORMAT = "@"
# What a damaged file raises. XML parsers' errors are SyntaxErrors.
_DAMAGE_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, SyntaxError, RuntimeError),
    *(LookupError, ValueError, TypeError, AttributeError),
)


def read_workbook(path: Path, reading: ReadOptions) -> Iterator[Parsed]:
    content = read_document(path)
    try:
        part, rows, others = _read_rows(Package(content, str(path)), reading)
    except LowresError:
        raise
    except _DAMAGE_ERRORS as error:
        raise LowresError(f"{path} is not an xlsx workbook, or is damaged ({error}).") from error
    unread = [f'the sheet "{name}"' for name in others]
    parsed = read_sheet(path, lambda: iter(rows), reading.get("columns"), "xlsx", unread)
    return iter(record_origin(parsed, content, part=part))


def _read_rows(package: Package, reading: ReadOptions) -> tuple[str, list[Row], list[str]]:
    """The sheet's part of the archive, its rows as text, and the other filled sheets' names."""
    reader = CellReader(package)
    samples = {
        name: [cells for _, cells in islice(reader.rows(sheet.part), ROWS_SAMPLED)]
        for name, sheet in package.sheets.items()
    }
    if name := reading.get("sheet"):
        check_choice("sheet", name, samples)
    else:
        name = _choose_sheet(package, samples, reading.get("columns"))
    rows = list(reader.rows(part := package.sheets[name].part))
    width = max((len(cells) for _, cells in rows), default=0)
    for _, cells in rows[:ROWS_SAMPLED]:  # A header is as wide as its sheet.
        cells += [""] * (width - len(cells))
    return part, rows, [other for other, sample in samples.items() if sample and other != name]


def _choose_sheet(
    package: Package, samples: Mapping[str, Sequence[Cells]], option: str | None
) -> str:
    """The one visible sheet that may hold the corpus. A warning names other filled sheets."""
    names = list(named_roles(option, ROLES).values())
    visible = [name for name in samples if package.sheets[name].is_visible]
    filled = [name for name in visible if samples[name]]
    headed = [name for name in filled if find_header(samples[name], names) is not None]
    chosen = (headed or filled or visible)[0]
    likely = [
        name
        for name in filled
        if not headed or name in headed or _continues_corpus(samples[name], samples[chosen], option)
    ]
    if len(likely) > 1:
        raise LowresError(
            f"{package.name}: the sheets {', '.join(map(repr, likely))} may each hold the corpus. "
            "Choose one with --sheet, or paste them into one."
        )
    if others := [name for name, sample in samples.items() if sample and name != chosen]:
        logger.warning(
            "%s: reading the sheet %r, not %s (hidden, or with no header). See --sheet.",
            *(package.name, chosen, ", ".join(map(repr, others))),
        )
    return chosen


def _continues_corpus(rows: Sequence[Cells], corpus: Sequence[Cells], option: str | None) -> bool:
    """Whether rows with no header have the corpus's words or tags, and in the same columns."""
    try:
        columns, start, _ = find_columns(corpus, option)
    except LayoutError:  # Reading the corpus will report it.
        return False
    for role in columns.keys() & {"word", "tag", "upos", "xpos"}:
        known = {cell_at(row, columns[role]) for row in corpus[start:]}
        cells = list(filter(None, (cell_at(row, columns[role]) for row in rows)))
        if len(cells) > 1 and most(cell in known for cell in cells):
            return True
    return False


def write_workbook(sentences: Iterable[Sentence], path: Path, losses: Losses) -> None:
    with spool_corpus(sentences, losses) as corpus:
        sheet = output_sheet(corpus)
        if (width := max(sheet.columns.values()) + 1) > MAX_SHEET_COLUMNS:
            raise LowresError(f"We read only a workbook's first {MAX_SHEET_COLUMNS:,} columns.")
        content = original_bytes(corpus, "xlsx")
        if content is None or corpus.first is None or not isinstance(sheet, PatchedSheet):
            write_rows(sheet.rows(), path, "corpus", n_text_columns=width)
            return
        changes: Changes = {}
        for sentence in corpus:
            rows = sheet.patched_rows(sentence)
            words = (_changed_cells(old, new) for old, new, is_word in rows if is_word)
            changes.update(zip(sentence.lines, words, strict=True))
        if header_line := sheet.layout["header_line"]:
            changes[header_line] = _changed_cells(sheet.layout["top"][-1], sheet.top()[-1])
        package, part = Package(content, corpus.first.path), corpus.first.source["original"]["part"]
        patch_workbook(package, part, changes, sheet.columns, sheet.added.values(), path)


def _changed_cells(old: Cells, new: Cells) -> dict[int, str]:
    padded = [*old, *[""] * (len(new) - len(old))]
    return {column: sys.intern(text) for column, text in enumerate(new) if text != padded[column]}


def write_rows(
    rows: Iterable[Iterable[object]], path: Path, name: str, *, n_text_columns: int = 0
) -> None:
    """A new workbook of one sheet, in which every string is text, even `=CZR`."""
    import openpyxl
    from lxml.etree import LxmlError

    book = openpyxl.Workbook()
    page = book.active
    page.title, page["A1"].number_format = name, _TEXT_FORMAT
    # Format whole columns as text, so that a correction typed as -ACC or 1/2 stays text.
    for column in range(n_text_columns):
        page.column_dimensions[column_letter(column)].number_format = _TEXT_FORMAT
    try:
        book.save(empty := io.BytesIO())
        package = Package(empty.getvalue(), path.name)
        sheet = package.xml(part := package.sheets[name].part)
    except LxmlError as error:  # openpyxl goes by way of a temporary file, which may be cut short.
        raise OSError(f"Cannot write the workbook ({error}). Is the disk full?") from error
    sheet.remove(sheet.find("{*}dimension"))  # It is optional, and not known until the end.
    package.save(path, {part: with_rows(sheet, _rows_xml(rows, page["A1"].style_id))})


def _rows_xml(rows: Iterable[Iterable[object]], text_style: int) -> Iterator[bytes]:
    """Each row's XML. Formatting strings is much faster than making openpyxl's cells."""

    @lru_cache(1 << 16, typed=True)
    def content(value: object) -> str:
        if not isinstance(value, str):
            return f"><v>{value}</v>"
        space = "" if value == value.strip() else ' xml:space="preserve"'
        text = escape(escape_text(value))
        return f' s="{text_style}" t="inlineStr"><is><t{space}>{text}</t></is>'

    for number, row in enumerate(rows, 1):
        if number > MAX_SHEET_ROWS:
            raise LowresError(f"A sheet holds only {MAX_SHEET_ROWS:,} rows. Write CSV or CoNLL-U.")
        cells = [
            f'<c r="{column_letter(column)}{number}"{content(value)}</c>'
            for column, value in enumerate(row)
            if value not in ("", None)
        ]
        yield f'<row r="{number}">{"".join(cells)}</row>'.encode()
