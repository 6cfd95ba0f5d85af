"""CSV and TSV files, as sheets."""

import csv
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from ...core.errors import CorpusError, Fault, LowresError
from ...core.read_options import ReadOptions
from ..faults import Parsed
from ..losses import Losses
from ..sentence import Sentence
from ..spooled_corpus import spool_corpus
from ..text_files import PLAIN, first_lines, read_lines, text_style, write_text
from .layout import find_header
from .reader import read_sheet
from .rows import Row
from .spreadsheet_text import is_quoted, protect, quote, unprotect
from .writer import output_sheet

# Excel's way to name the separator, on the first line.
_SEPARATOR_LINE = re.compile("sep=(.) *", re.IGNORECASE)
_QUOTED = re.compile('"[^"]*"')


def sample_rows(lines: Sequence[str], separator: str) -> list[list[str]]:
    """Split lines at every separator, ignoring quoting, which is enough to detect a layout."""
    return [[cell.strip('" ') for cell in line.split(separator)] for line in lines]


def _find_separator(path: Path, lines: Sequence[str]) -> str:
    bare = [_QUOTED.sub("", line) for line in lines]
    counts = {mark: sum(mark in line for line in bare) for mark in "\t,;"}
    if not (most := max(counts.values())):
        return ","
    likely = [mark for mark, count in counts.items() if count > most / 2]
    for mark in likely:
        rows = sample_rows(lines, mark)
        if (header := find_header(rows)) is not None and len(rows[header]) > 1:
            return mark
    likeliest = [mark for mark, count in counts.items() if count == most]
    if likeliest == [",", ";"]:
        raise LowresError(f"{path}: commas or semicolons may separate the cells. Give --separator.")
    return likeliest[0]


def read_delimited(path: Path, reading: ReadOptions, *, format: str) -> Iterator[Parsed]:
    encoding = reading.get("encoding")
    lines = first_lines(path, encoding)
    declared = _SEPARATOR_LINE.fullmatch(lines[0])
    separator = reading.get("separator") or (declared[1] if declared else None)
    separator = separator or ("\t" if format == "tsv" else _find_separator(path, lines))
    if len(separator := separator.replace("\\t", "\t")) != 1 or separator in '"\r\n':
        raise LowresError(f"--separator must be one character, such as ';', not {separator!r}.")
    rows = partial(_read_rows, path, encoding, separator, skipped=bool(declared))
    saved = {
        "style": text_style(path, encoding),
        "separator": separator,
        "is_declared": bool(declared),
    }
    for parsed in read_sheet(path, rows, reading.get("columns"), format):
        if isinstance(parsed, Sentence):
            parsed.source["saved"] = saved
        yield parsed


def _read_rows(path: Path, encoding: str | None, separator: str, *, skipped: int) -> Iterator[Row]:
    lines = read_lines(path, encoding)
    for number, text in lines:
        if number <= skipped:
            continue
        if '"' not in text:
            cells = text.split(separator)
        else:  # A quoted cell may go on over the next lines.
            texts = chain([_quote_bare_marks(text, separator)], (more for _, more in lines))
            reader = csv.reader(
                (line.rstrip(" ") + "\n" for line in texts),
                delimiter=separator,
                skipinitialspace=True,
                strict=True,
            )
            try:
                cells = next(reader)
            except csv.Error as error:
                cause = f'a quotation mark is left open, or is not doubled as in """" ({error})'
                raise CorpusError([Fault(str(path), number, cause)]) from None
        yield number, list(map(unprotect, cells)) if "'" in text or '"' in text else cells


def _quote_bare_marks(text: str, separator: str) -> str:
    """Quote each cell that has a stray `"`, as files typed by hand have for that word."""
    cells = text.split(separator)
    if separator == "\t":  # No cell holds a tab, so only the last can go on.
        are_bare = [cell[:1] == '"' and not is_quoted(cell.strip()) for cell in cells]
        are_bare[-1] = cells[-1].strip() == '"'
        are_bare = [bare and cell != '""' for bare, cell in zip(are_bare, cells, strict=True)]
    elif text.count('"') == 1:
        are_bare = [cell.strip() == '"' for cell in cells]
    else:
        return text
    return separator.join(quote(c) if bare else c for bare, c in zip(are_bare, cells, strict=True))


def write_delimited(
    sentences: Iterable[Sentence], path: Path, losses: Losses, *, format: str
) -> None:
    with spool_corpus(sentences, losses) as corpus:
        saved: dict[str, Any] = {
            "style": PLAIN | {"has_bom": True},  # Excel needs the mark to recognise UTF-8.
            "separator": "\t" if format == "tsv" else ",",
            "is_declared": False,
        }
        if corpus.first and corpus.first.format == format:
            saved = corpus.first.source["saved"]
        declaration = [f"sep={saved['separator']}\n"] * saved["is_declared"]
        lines = _lines(output_sheet(corpus).rows(), saved["separator"])
        write_text(path, chain(declaration, lines), saved["style"])


def _lines(rows: Iterable[list[str]], separator: str) -> Iterator[str]:
    needs_quotes = re.compile(f'["\\r\\n{re.escape(separator)}]').search
    for row in rows:
        cells = [quote(cell) if needs_quotes(cell) else cell for cell in map(protect, row)]
        yield separator.join(cells) + "\n"
