"""Read and write text files, minding their encoding, byte order mark and line breaks."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import TypedDict

import webencodings

from ..core.errors import CorpusError, Fault, LowresError
from ..core.limits import MAX_LINE_CHARACTERS

Line = tuple[int, str]
BYTE_ORDER_MARK = "\ufeff"

_PIECE_BYTES = 1 << 16
_UNDECODED = re.compile("[\0\udc80-\udcff]")
_SEPARATOR = re.compile("[\t\n\r]")


class TextStyle(TypedDict):
    """How a file was saved."""

    encoding: str
    has_bom: bool
    newline: str


PLAIN = TextStyle(encoding="utf-8", has_bom=False, newline="\n")


def _decode(pieces: Iterable[bytes], name: str | None) -> tuple[Iterator[str], str, bool]:
    """The decoded pieces, the encoding used, and whether a byte order mark chose it."""
    try:
        "a".encode(name := name or "utf-8")  # Python also has codecs that are not for text.
    except LookupError:
        raise LowresError(f"Unknown encoding {name!r}.") from None
    named = webencodings.Encoding(name, codecs.lookup(name))
    texts, used = webencodings.iter_decode(pieces, named, "surrogateescape")
    return texts, used.codec_info.name, used is not named


def read_pieces(path: Path, encoding: str | None) -> Iterator[str]:
    """The text in pieces of bounded length, with `\\n` for every kind of line break."""
    newlines, number = io.IncrementalNewlineDecoder(None, translate=True), 1
    try:
        with path.open("rb") as file:
            for text in _decode(iter(partial(file.read, _PIECE_BYTES), b""), encoding)[0]:
                text = newlines.decode(text)
                if undecoded := _UNDECODED.search(text):
                    number += text.count("\n", 0, undecoded.start())
                    raise UnicodeError
                number += text.count("\n")
                yield text
        yield newlines.decode("", final=True)
    except UnicodeError:
        cause = (
            f"this is not {encoding or 'UTF-8'} text. Name the file's encoding with --encoding "
            "(such as cp1252 or utf-16-le), or save it as UTF-8"
        )
        raise CorpusError([Fault(str(path), number, cause)]) from None


def read_lines(path: Path, encoding: str | None) -> Iterator[Line]:
    number, pending = 1, ""
    for piece in read_pieces(path, encoding):
        text = pending + piece
        if len(pending) + len(piece.partition("\n")[0]) > MAX_LINE_CHARACTERS:
            cause = f"the line is over the limit of {MAX_LINE_CHARACTERS:,} characters"
            raise CorpusError([Fault(str(path), number, cause)])
        *lines, pending = text.split("\n")
        if BYTE_ORDER_MARK in text:  # Concatenated files have them in the middle too.
            lines = [line.removeprefix(BYTE_ORDER_MARK) for line in lines]
        yield from enumerate(lines, number)
        number += len(lines)
    if pending:
        yield number, pending.removeprefix(BYTE_ORDER_MARK)


def first_lines(path: Path, encoding: str | None) -> list[str]:
    """A sample from the start of a file, large enough to detect its format and layout."""
    text = ""
    for piece in read_pieces(path, encoding):
        if len(text := text + piece) > _PIECE_BYTES // 4:
            return (text.rpartition("\n")[0] or text).split("\n")
    return text.split("\n")


def text_style(path: Path, encoding: str | None) -> TextStyle:
    with path.open("rb") as file:
        texts, used, has_bom = _decode(iter(partial(file.read, _PIECE_BYTES), b""), encoding)
        newline = "\r\n" if "\r\n" in next(texts, "") else "\n"
    return TextStyle(encoding=used, has_bom=has_bom, newline=newline)


def join_cells(cells: list[str]) -> str:
    """One tab-separated line, with `_` for blanks."""
    if _SEPARATOR.search("".join(cells)):
        raise LowresError(f"Cannot write {cells}: a cell holds a tab or a line break.")
    return "\t".join([cell or "_" for cell in cells])


def write_text(path: Path, texts: Iterable[str], style: TextStyle = PLAIN) -> None:
    with path.open("w", encoding=style["encoding"], newline=style["newline"]) as file:
        file.write(BYTE_ORDER_MARK * style["has_bom"])
        try:
            file.writelines(texts)
        except UnicodeEncodeError as error:
            raise LowresError(
                f"{error.object[error.start : error.end]!r} cannot be written in "
                f"{style['encoding']}, the source's encoding. Save the source as UTF-8 first."
            ) from None


def write_blocks(path: Path, blocks: Iterable[list[str]]) -> None:
    write_text(path, map(block_text, blocks))


def block_text(lines: Iterable[str]) -> str:
    return "\n".join(lines) + "\n\n"
