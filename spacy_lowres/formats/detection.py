"""Tell a file's format from its name and its first lines."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from ..core.errors import LowresError
from ..core.read_options import ReadOptions
from .columns.markers import markers_in, without_markers
from .columns.ssf import SENTENCE_START
from .columns.tagged import is_tagged_text
from .interlinear.toolbox_reader import is_toolbox
from .raw_text import RUNNING_TEXT, has_column_of_sentences, is_running_text
from .sheets.delimited import sample_rows
from .sheets.layout import find_header, is_more_than_columns
from .text_files import first_lines, read_lines

DOCBIN = "docbin"
# The formats that people save under each extension, the likeliest first.
EXTENSIONS = {
    ".conllu": ("conllu",),
    ".conllup": ("conllup",),
    ".cupt": ("conllup",),
    ".conllx": ("conllx",),
    ".conll": ("conllx", "conllu", "columns"),
    ".tsv": ("columns", "tsv"),
    ".txt": ("columns", "tagged", "vertical", "toolbox", "ssf"),
    ".csv": ("csv",),
    ".xlsx": ("xlsx",),
    ".vert": ("vertical",),
    ".vrt": ("vertical",),
    ".pos": ("tagged", "columns", "vertical", "ssf"),
    ".ssf": ("ssf",),
    ".sfm": ("toolbox",),
    ".tbt": ("toolbox",),
    ".flextext": ("flextext",),
    ".xml": ("tei", "flextext", "ssf"),
    ".tei": ("tei",),
    ".spacy": (DOCBIN,),
}
_TOLD_BY_CONTENT = (".conll", ".tsv", ".txt", ".pos", ".xml")
_NEVER_RAW = (".conll", ".tsv")
_OTHER_SHEETS = (".xls", ".xlsb", ".ods", ".numbers")
_LINES_SNIFFED = 200
_BYTES_SNIFFED = 1 << 16
_MARKUP = {
    "flextext": rb"<interlinear-text\b",
    "tei": rb"<(\w+:)?(TEI|teiCorpus)\b",
    "ssf": rb"(?i)<Sentence\b[^>]*>\s*[0-9]+\s",
}
# Other files that are mostly markup, by how they start.
_OTHER_MARKUP = {
    "an ELAN file": rb"<ANNOTATION_DOCUMENT\b",
    "a web page": rb"(?i)<(!DOCTYPE html|html\b)",
    "an RTF document": rb"\A\{\\rtf",
    "a Praat TextGrid": rb'\A[\x80-\xff]*File type = "ooTextFile',
    "a PDF": rb"\A%PDF-",
}
_SSF_LINE = re.compile(r"\s*(?:[0-9]+(?:\.[0-9]+)*\s|\)\))")
_CLOSING_TAG = re.compile(r"</[A-Za-z][\w:.-]*>|<[A-Za-z][\w:.-]* +[\w:]+=[\"']")
_CSV_ROW = re.compile(r'(?>"[^"]*"|[^\s,;]*)(?:[,;](?>"[^"]*"|[^\s,;]*))+')


def why_unread(path: Path) -> str | None:
    """Why one of a folder's files is passed over, or None if it is read."""
    suffix = path.suffix.lower()
    if suffix in _OTHER_SHEETS:
        return "we do not read this kind of sheet. Save it as .xlsx or .csv"
    if suffix not in EXTENSIONS:
        return "its extension is not that of a format that we read"
    if suffix == ".xml" and _markup_format(path) is None:
        return "it is neither TEI, FieldWorks nor SSF"
    return None


def _first_bytes(path: Path) -> bytes:
    """Markup is told from bytes, since XML names its own encoding. Zeros are the rest of UTF-16."""
    with path.open("rb") as file:
        return file.read(_BYTES_SNIFFED).replace(b"\0", b"")


def _markup_format(path: Path) -> str | None:
    if not re.match(rb"[\s\x80-\xff]*<", start := _first_bytes(path)):
        return None
    return next((name for name, mark in _MARKUP.items() if re.search(mark, start)), None)


def _markup_error(path: Path, kind: str) -> LowresError:
    return LowresError(
        f"{path} is {kind}, which we do not read. Export its words as plain text, or in one of the "
        "formats that we do."
    )


def check_rereadable(path: Path) -> None:
    if path.exists() and not path.is_file():
        raise LowresError(f"{path} is a device or a pipe. Save it as an ordinary file first.")


def input_format(path: Path, reading: ReadOptions, *, may_be_raw: bool = False) -> str:
    """The format asked for, or that the extension names, or that the first lines show."""
    format = reading.get("format") or _found_format(path, reading, may_be_raw=may_be_raw)
    if format not in ("columns", "tsv"):
        return format
    check_rereadable(path)
    lines = (text for _, text in read_lines(path, reading.get("encoding")) if text.strip())
    # A sheet has columns that a vertical file has not, so no line further down makes it one.
    return "vertical" if _has_markers(islice(lines, 2) if format == "tsv" else lines) else format


def _has_markers(lines: Iterable[str]) -> bool:
    """Whether any line is markup alone, which would be taken for a word in columns or a sheet."""
    return any(
        marker.is_structure
        for text in lines
        for marker in markers_in(text)
        if not without_markers(text).strip()
    )


def _found_format(path: Path, reading: ReadOptions, *, may_be_raw: bool) -> str:
    suffix = path.suffix.lower()
    if suffix in EXTENSIONS and suffix not in _TOLD_BY_CONTENT:
        return EXTENSIONS[suffix][0]
    if suffix in _OTHER_SHEETS:
        raise LowresError(f"{path} is not a kind of sheet that we read. Save it as .xlsx or .csv.")
    check_rereadable(path)
    if format := _markup_format(path):
        return format
    start = _first_bytes(path)
    if kind := next((kind for kind, mark in _OTHER_MARKUP.items() if re.search(mark, start)), None):
        raise _markup_error(path, kind)
    if suffix == ".xml":
        return "tei"
    marked = first_lines(path, reading.get("encoding"))
    lines = [bare for text in marked if (bare := without_markers(text)).strip() or bare == text]
    filled = [text for text in lines if text.strip()][:_LINES_SNIFFED]
    has_addresses = 2 * sum(map(bool, map(_SSF_LINE.match, filled))) >= len(filled)
    if has_addresses and any(map(SENTENCE_START.match, marked)):
        return "ssf"
    if is_toolbox(filled):
        return "toolbox"
    has_tabs = 2 * sum("\t" in text.strip() for text in filled) > len(filled)
    if not has_tabs and is_tagged_text(filled, reading.get("separator")):
        return "tagged"
    if not has_tabs and 4 * sum(map(bool, map(_CLOSING_TAG.search, filled))) > len(filled):
        raise _markup_error(path, "a kind of XML")
    if has_tabs and find_header(sample_rows(lines, "\t")) is None and not reading.get("columns"):
        _refuse_sentences(path, filled)
    if format := _sheet_format(lines, suffix, reading):
        return format
    if format := _conll_format(filled):
        return format
    if is_more_than_columns(sample_rows(lines, "\t")):
        return "tsv"
    is_raw = may_be_raw and suffix not in _NEVER_RAW and is_running_text(filled)
    if is_raw and _has_markers(marked):
        raise _markup_error(path, "text with markup such as <p> or <s>")
    return RUNNING_TEXT if is_raw else "columns"


def _refuse_sentences(path: Path, lines: Sequence[str]) -> None:
    if has_column_of_sentences(lines):
        raise LowresError(
            f"{path} has a sentence a line beside other columns, as in {lines[0]!r}. Save the "
            "sentences alone, and give --format lines."
        )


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
    if any(text.startswith("# global.columns") for text in lines):
        return "conllup"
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
