"""Tell a file's format from its name and its first lines."""

import re
from collections.abc import Sequence
from pathlib import Path

from ..errors import LowresError
from ..read_options import ReadOptions
from .delimited import sample_rows
from .lines import first_lines
from .sheet_layout import find_header, is_more_than_columns
from .ssf import SENTENCE_START
from .tagged import is_tagged_text
from .text import RUNNING_TEXT, is_running_text
from .toolbox import is_toolbox

DOCBIN = "docbin"
# The formats that people save under each extension, the likeliest first.
EXTENSIONS = {
    ".conllu": ("conllu",),
    ".conllx": ("conllx",),
    ".conll": ("conllx", "conllu", "columns"),
    ".tsv": ("columns", "tsv"),
    ".txt": ("columns", "tagged", "toolbox", "ssf"),
    ".csv": ("csv",),
    ".xlsx": ("xlsx",),
    ".ssf": ("ssf",),
    ".sfm": ("toolbox",),
    ".tbt": ("toolbox",),
    ".flextext": ("flextext",),
    ".xml": ("tei", "flextext", "ssf"),
    ".tei": ("tei",),
    ".spacy": (DOCBIN,),
}
_TOLD_BY_CONTENT = (".conll", ".tsv", ".txt", ".xml")
_NEVER_RAW = (".conll", ".tsv")
_OTHER_SHEETS = (".xls", ".xlsb", ".ods", ".numbers")
_LINES_SNIFFED = 200
_BYTES_SNIFFED = 1 << 16
_MARKUP = {
    "flextext": rb"<interlinear-text\b",
    "tei": rb"<(\w+:)?(TEI|teiCorpus)\b",
    "ssf": rb"(?i)<Sentence\b[^>]*>\s*[0-9]+\s",
}
_CSV_ROW = re.compile(r'(?>"[^"]*"|[^\s,;]*)(?:[,;](?>"[^"]*"|[^\s,;]*))+')


def is_corpus_file(path: Path) -> bool:
    """Of a folder's files. Excel keeps a lock file beside an open workbook."""
    if path.suffix.lower() not in EXTENSIONS or not path.is_file() or path.name.startswith("~$"):
        return False
    return path.suffix.lower() != ".xml" or _markup_format(path) is not None


def _markup_format(path: Path) -> str | None:
    """From the bytes, since XML names its own encoding. Zeros are the rest of UTF-16."""
    with path.open("rb") as file:
        start = file.read(_BYTES_SNIFFED).replace(b"\0", b"")
    if not re.match(rb"[\s\x80-\xff]*<", start):
        return None
    return next((name for name, mark in _MARKUP.items() if re.search(mark, start)), None)


def check_rereadable(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise LowresError(f"{path} is a device or a pipe. Save it as an ordinary file first.")


def input_format(path: Path, reading: ReadOptions, *, may_be_raw: bool = False) -> str:
    """The format asked for, or that the extension names, or that the first lines show."""
    suffix = path.suffix.lower()
    if format := reading.get("format"):
        return format
    if suffix in EXTENSIONS and suffix not in _TOLD_BY_CONTENT:
        return EXTENSIONS[suffix][0]
    if suffix in _OTHER_SHEETS:
        raise LowresError(f"{path} is not a kind of sheet that we read. Save it as .xlsx or .csv.")
    check_rereadable(path)
    if format := _markup_format(path):
        return format
    if suffix == ".xml":
        return "tei"
    lines = first_lines(path, reading.get("encoding"))
    filled = [text for text in lines if text.strip()][:_LINES_SNIFFED]
    if any(map(SENTENCE_START.match, filled)):
        return "ssf"
    if is_toolbox(filled):
        return "toolbox"
    has_tabs = 2 * sum("\t" in text.strip() for text in filled) > len(filled)
    if not has_tabs and is_tagged_text(filled, reading.get("separator")):
        return "tagged"
    if format := _sheet_format(lines, suffix, reading):
        return format
    if format := _conll_format(filled):
        return format
    if is_more_than_columns(sample_rows(lines, "\t")):
        return "tsv"
    is_raw = may_be_raw and suffix not in _NEVER_RAW and is_running_text(filled)
    return RUNNING_TEXT if is_raw else "columns"


def _sheet_format(lines: Sequence[str], suffix: str, reading: ReadOptions) -> str | None:
    filled = [line.strip() for line in lines if line.strip()]
    has_tabs = 2 * sum("\t" in line for line in lines) > len(filled)
    header = find_header(sample_rows(lines, "\t"))
    if header is not None and (has_tabs or suffix == ".tsv" or "\t" in lines[header].strip()):
        return "tsv"
    if has_tabs:
        return "tsv" if reading.get("columns") and not _conll_format(filled) else None
    rows = [line for line in filled if _CSV_ROW.fullmatch(line) and line[-1] not in ",;"]
    for separator in ",;":
        cells = sample_rows(lines, separator)
        header = find_header(cells)
        is_split = 2 * sum(separator in line for line in filled) > len(filled)
        if is_split and header is not None and " " not in "".join(cells[header]):
            return "csv"
    # Some scripts have no spaces, so a line of their text looks much the same.
    is_prose = is_running_text([re.sub("[,;]", " ", row.replace('"', "")) for row in rows])
    return "csv" if len(rows) > max(len(filled) / 2, 1) and not is_prose else None


def _conll_format(lines: Sequence[str]) -> str | None:
    rows = [text.split("\t") for text in lines if not text.startswith("#")]
    if not any(len(row) >= 6 and row[0].isdigit() for row in rows):
        return None
    is_plain = len(rows) == len(lines) and all(row[0].isdigit() for row in rows)
    return "conllx" if is_plain or all(len(row) < 10 for row in rows) else "conllu"


def output_format(path: Path, source_format: str, source_suffix: str) -> str:
    """The format that the extension names. The source's is kept if it goes by that extension."""
    suffix = path.suffix.lower()
    candidates = EXTENSIONS.get(suffix, ())
    is_open = suffix in _TOLD_BY_CONTENT or not candidates
    if source_format and is_open and suffix == source_suffix.lower():
        return source_format
    if not candidates:
        raise LowresError(
            f"Cannot tell the output format from the name {path.name!r}. End it with one of "
            f"{', '.join(EXTENSIONS)}, or give --output-format."
        )
    if suffix == ".tsv" and source_format in ("csv", "xlsx"):
        return "tsv"
    return source_format if source_format in candidates and suffix != ".conll" else candidates[0]
