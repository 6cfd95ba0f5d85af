"""The text formats, each read into and written from `Sentence`, and how to tell them apart."""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..errors import LowresError
from ..read_options import ReadOptions
from .columns import read_columns, write_columns
from .conll import read_conll, write_conllu, write_conllx
from .lines import read_lines
from .sentence import Sentence
from .text import RUNNING_TEXT, is_running_text


class TextFormat(NamedTuple):
    read: Callable[[Path, str], Iterator[Sentence]]
    write: Callable[[Iterable[Sentence], Path], None]


TEXT_FORMATS = {
    "conllu": TextFormat(partial(read_conll, format="conllu"), write_conllu),
    "conllx": TextFormat(partial(read_conll, format="conllx"), write_conllx),
    "columns": TextFormat(read_columns, write_columns),
}
DOCBIN = "docbin"
FORMATS = (*TEXT_FORMATS, DOCBIN)

# The formats that people save under each extension, the likeliest first.
EXTENSIONS = {
    ".conllu": ("conllu",),
    ".conllx": ("conllx",),
    ".conll": ("conllx", "conllu", "columns"),
    ".tsv": ("columns", "conllu", "conllx"),
    ".txt": ("columns", "conllu", "conllx"),
    ".spacy": (DOCBIN,),
}
_NEVER_RAW = (".conll", ".tsv")
_LINES_SNIFFED = 200


def input_format(path: Path, reading: ReadOptions, *, may_be_raw: bool = False) -> str:
    """The format asked for, or that the extension names, or that the first lines show."""
    if format := reading.get("format"):
        return format
    encoding = reading.get("encoding") or "utf-8"
    candidates = EXTENSIONS.get(path.suffix.lower(), ())
    if len(candidates) == 1:
        return candidates[0]
    lines = [text for _, text in islice(read_lines(path, encoding), _LINES_SNIFFED) if text.strip()]
    rows = [text.split("\t") for text in lines if not text.startswith("#")]
    if not any(len(row) >= 6 and row[0].isdigit() for row in rows):
        is_raw = may_be_raw and path.suffix.lower() not in _NEVER_RAW and is_running_text(lines)
        return RUNNING_TEXT if is_raw else "columns"
    is_plain = len(rows) == len(lines) and all(row[0].isdigit() for row in rows)
    return "conllx" if is_plain or all(len(row) < 10 for row in rows) else "conllu"


def output_format(path: Path, source_format: str, source_suffix: str) -> str:
    """The format that the extension names. Under the source's extension, its format is kept."""
    candidates = EXTENSIONS.get(path.suffix.lower())
    if candidates is None:
        raise LowresError(
            f"Cannot tell the output format from the name {path.name!r}. End it with one of "
            f"{', '.join(EXTENSIONS)}, or give --output-format ({', '.join(FORMATS)})."
        )
    is_like_source = source_suffix.lower() == path.suffix.lower() and source_format in candidates
    return source_format if is_like_source else candidates[0]
