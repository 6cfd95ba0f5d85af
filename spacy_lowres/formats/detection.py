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
from .interlinear.rows_files import ROW_FORMATS, open_sheet, sniffed_format
from .interlinear.toolbox_reader import is_toolbox
from .majority import most
from .raw_text import RUNNING_TEXT, has_column_of_sentences, is_running_text
from .sheets.delimited import sample_rows
from .sheets.layout import find_header, looks_like_sheet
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
    ".csv": ("csv", *ROW_FORMATS),
    ".xlsx": ("xlsx",),
    ".vert": ("vertical",),
    ".vrt": ("vertical",),
    ".pos": ("tagged", "columns", "vertical", "ssf"),
    ".ssf": ("ssf",),
    ".sfm": ("toolbox",),
    ".tbt": ("toolbox",),
    ".flextext": ("flextext",),
    ".eaf": ("elan",),
    ".xml": ("tei", "flextext", "elan", "ssf"),
    ".tei": ("tei",),
    ".spacy": (DOCBIN,),
}
_AMBIGUOUS_EXTENSIONS = (".conll", ".tsv", ".txt", ".pos", ".xml")
_NEVER_RAW = (".conll", ".tsv")
_OTHER_SHEETS = (".xls", ".xlsb", ".ods", ".numbers")
_LINES_SNIFFED = 200
_BYTES_SNIFFED = 1 << 16
_MARKUP = {
    "flextext": rb"<interlinear-text\b",
    "elan": rb"<ANNOTATION_DOCUMENT\b",
    "tei": rb"<(\w+:)?(TEI|teiCorpus)\b",
    "ssf": rb"(?i)<Sentence\b[^>]*>\s*[0-9]+\s",
}
# Kinds of markup that we do not read, and how each is recognised.
_OTHER_MARKUP = {
    "a web page": rb"(?i)<(!DOCTYPE html|html\b)",
    "an RTF document": rb"\A\{\\rtf",
    "a Praat TextGrid": rb'\A[\x80-\xff]*File type = "ooTextFile',
    "a PDF": rb"\A%PDF-",
}
_SSF_LINE = re.compile(r"\s*(?:[0-9]+(?:\.[0-9]+)*\s|\)\))")
_CLOSING_TAG = re.compile(r"</[A-Za-z][\w:.-]*>|<[A-Za-z][\w:.-]* +[\w:]+=[\"']")
_CSV_ROW = re.compile(r'(?>"[^"]*"|[^\s,;]*)(?:[,;](?>"[^"]*"|[^\s,;]*))+')


def why_unread(path: Path) -> str | None:
    """Why a file in an input folder is skipped, or None if it is read."""
    suffix = path.suffix.lower()
    if suffix in _OTHER_SHEETS:
        return "we do not read this kind of sheet. Save it as .xlsx or .csv"
    if suffix not in EXTENSIONS:
        return "its extension is not that of a format that we read"
    if suffix == ".xml" and _markup_format(path) is None:
        return "it is neither TEI, FieldWorks, ELAN nor SSF"
    return None


def _first_bytes(path: Path) -> bytes:
    """XML names its own encoding, so markup is sought in bytes, without UTF-16's zeros."""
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
    """The format that was asked for, or else the one that the extension or content shows."""
    format = reading.get("format") or _detect_format(path, reading, may_be_raw=may_be_raw)
    if format in ROW_FORMATS:  # Either name reads both kinds, and the header tells them apart.
        check_rereadable(path)
        return open_sheet(path, reading, is_whole=False).format
    if format not in ("columns", "tsv"):
        return format
    check_rereadable(path)
    lines = (text for _, text in read_lines(path, reading.get("encoding")) if text.strip())
    # A sheet with markup far down stays a sheet, since a vertical file would lose its columns.
    return "vertical" if _has_markers(islice(lines, 2) if format == "tsv" else lines) else format


def _has_markers(lines: Iterable[str]) -> bool:
    """Whether any line holds only markup, which other readers would take for a word."""
    return any(
        marker.is_structure
        for text in lines
        for marker in markers_in(text)
        if not without_markers(text).strip()
    )


def _detect_format(path: Path, reading: ReadOptions, *, may_be_raw: bool) -> str:
    if format := sniffed_format(path, reading):
        return format
    suffix = path.suffix.lower()
    if suffix in EXTENSIONS and suffix not in _AMBIGUOUS_EXTENSIONS:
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
    has_tabs = most("\t" in text.strip() for text in filled)
    if not has_tabs and is_tagged_text(filled, reading.get("separator")):
        return "tagged"
    if not has_tabs and 4 * sum(map(bool, map(_CLOSING_TAG.search, filled))) > len(filled):
        raise _markup_error(path, "a kind of XML")
    rows = sample_rows(lines, "\t")
    is_unlabelled = has_tabs and find_header(rows) is None and not reading.get("columns")
    if is_unlabelled and has_column_of_sentences(filled):
        raise LowresError(
            f"{path} has a sentence a line beside other columns, as in {filled[0]!r}. Save the "
            "sentences alone, and give --format lines."
        )
    if format := _sheet_format(lines, suffix, reading) or _conll_format(filled):
        return format
    if looks_like_sheet(rows):
        return "tsv"
    is_raw = may_be_raw and suffix not in _NEVER_RAW and is_running_text(filled)
    if is_raw and _has_markers(marked):
        raise _markup_error(path, "text with markup such as <p> or <s>")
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
        is_split = most(separator in line for line in filled)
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
    """The format that the extension names, preferring the source's where that fits it."""
    suffix = path.suffix.lower()
    candidates = EXTENSIONS.get(suffix, ())
    is_open = suffix in _AMBIGUOUS_EXTENSIONS or not candidates or source_format in ROW_FORMATS
    if source_format and is_open and suffix == source_suffix.lower():
        return source_format
    if not candidates:
        raise LowresError(
            f"Cannot tell the output format from the name {path.name!r}. End it with one of "
            f"{', '.join(EXTENSIONS)}, or give --output-format."
        )
    if suffix == ".tsv" and source_format in ("csv", "xlsx", *ROW_FORMATS):
        return "tsv"
    return source_format if source_format in candidates and suffix != ".conll" else candidates[0]
