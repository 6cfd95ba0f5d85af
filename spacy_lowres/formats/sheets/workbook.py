"""Excel workbooks, as sheets."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path

from ...core.errors import LowresError, check_choice
from ...core.limits import MAX_SHEET_COLUMNS
from ...core.memo import shared_string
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
from .rows import Cells, Row, cell_at
from .workbook_cells import CellReader
from .workbook_design import LABELS_SHEET, write_for_correcting
from .workbook_package import Package
from .workbook_patch import Changes, patch_workbook
from .workbook_rows import format_as_text, rows_xml, save_with_rows, text_style
from .writer import PatchedSheet, output_sheet

# What a damaged file raises. XML parsers' errors are SyntaxErrors.
DAMAGE_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, SyntaxError, RuntimeError),
    *(LookupError, ValueError, TypeError, AttributeError),
)


def read_workbook(path: Path, reading: ReadOptions) -> Iterator[Parsed]:
    content = read_document(path)
    try:
        part, rows, others = _read_rows(Package(content, str(path)), reading)
    except LowresError:
        raise
    except DAMAGE_ERRORS as error:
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
        if sheet.is_visible or name != LABELS_SHEET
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
        if max(sheet.columns.values()) >= MAX_SHEET_COLUMNS:
            raise LowresError(f"We read only a workbook's first {MAX_SHEET_COLUMNS:,} columns.")
        content = original_bytes(corpus, "xlsx")
        if content is None or corpus.first is None or not isinstance(sheet, PatchedSheet):
            write_for_correcting(sheet, corpus, path)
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
    return {i: shared_string(str(text)) for i, text in enumerate(new) if text != padded[i]}


def write_rows(
    rows: Iterable[Iterable[object]], path: Path, name: str, *, n_text_columns: int = 0
) -> None:
    """A plain workbook of one sheet, in which every string is text, even `=CZR`."""
    import openpyxl

    book = openpyxl.Workbook()
    book.active.title, style = name, text_style(book.active)
    format_as_text(book.active, n_text_columns)
    save_with_rows(book, path, {name: rows_xml(rows, lambda *_: style)})
