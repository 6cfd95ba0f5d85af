"""Text files as numbered lines and as blocks between blank lines."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import groupby
from pathlib import Path

from ..errors import CorpusError, Fault, LowresError
from .sentence import Sentence

Line = tuple[int, str]

_UNDECODED = re.compile("[\0\udc80-\udcff]")
_SEPARATOR = re.compile("[\t\n\r]")


class LineError(Exception):
    """A fault on one line. `parse_blocks` adds the file's name."""

    def __init__(self, line: int, cause: str) -> None:
        self.line, self.cause = line, cause


def read_lines(path: Path, encoding: str) -> Iterator[Line]:
    number = 1
    try:
        with path.open(encoding=encoding, errors="surrogateescape") as file:
            for number, text in enumerate(file, 1):
                if _UNDECODED.search(text):
                    raise UnicodeError
                # Joined files carry byte order marks in the middle as well.
                yield number, text.removeprefix("\ufeff").rstrip("\n")
    except UnicodeError:
        cause = (
            f"this is not {encoding} text. Name the file's encoding with --encoding "
            "(such as utf-16 or cp1252), or save it as UTF-8"
        )
        raise CorpusError([Fault(str(path), number, cause)]) from None


def blocks(lines: Iterable[Line]) -> Iterator[list[Line]]:
    for is_blank, block in groupby(lines, key=lambda line: not line[1].strip()):
        if not is_blank:
            yield list(block)


def parse_blocks(
    path: Path, blocks: Iterable[list[Line]], parse: Callable[[list[Line]], Sentence]
) -> Iterator[Sentence]:
    """Parse each block. After a fault, read on only to report the other sentences' faults."""
    faults = []
    for block in blocks:
        try:
            sentence = parse(block)
        except LineError as error:
            faults.append(Fault(str(path), error.line, error.cause))
        else:
            sentence.path = str(path)
            if not faults:
                yield sentence
    if faults:
        raise CorpusError(faults)


def join_cells(cells: list[str]) -> str:
    """One tab-separated line, with `_` for blanks."""
    if _SEPARATOR.search("".join(cells)):
        raise LowresError(f"Cannot write {cells}: a cell holds a tab or a line break.")
    return "\t".join([cell or "_" for cell in cells])


def write_blocks(path: Path, blocks: Iterable[list[str]]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        for block in blocks:
            file.write("\n".join(block) + "\n\n")
