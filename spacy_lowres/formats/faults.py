"""Find all of a file's faults in one reading."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ..errors import CorpusError, Fault
from ..limits import MAX_SENTENCE_LINES, MAX_SENTENCE_WORDS, MAX_WORD_CHARACTERS
from ..words import BLANK, NO_HEAD
from .sentence import Sentence


class Faulty(NamedTuple):
    """block: what the reader could not make a sentence of, such as its numbered lines."""

    faults: list[Fault]
    block: Any


# What a reader yields: a sentence, or the faults in the place of one.
Parsed = Sentence | Faulty

_Source = TypeVar("_Source")
_Result = TypeVar("_Result")
_TOO_LONG = f"the sentence is over the limit of {MAX_SENTENCE_WORDS:,} words"


class LineError(Exception):
    """A sentence's faults, as lines and causes. `parse_each` adds the file's name."""

    def __init__(self, line: int, cause: str) -> None:
        self.faults = [(line, cause)]


def parse_each(
    path: Path,
    blocks: Iterable[_Source],
    parse: Callable[[_Source], Sentence],
    id_of: Callable[[_Source], str] = lambda block: BLANK,
) -> Iterator[Parsed]:
    """`id_of` finds the id of a sentence that cannot be parsed, for its faults to give."""
    name = str(path)
    for block in blocks:
        try:
            _check_words(sentence := parse(block))
        except LineError as error:
            where = in_sentence(id_of(block))
            yield Faulty([Fault(name, line, cause + where) for line, cause in error.faults], block)
        else:
            sentence.path = name
            yield sentence


def in_sentence(sentence_id: str) -> str:
    """What a fault's cause ends in. Editors find a sentence by its id, not by its line."""
    return f" (sentence {sentence_id})" if sentence_id else BLANK


def _check_words(sentence: Sentence) -> None:
    if len(sentence) > MAX_SENTENCE_WORDS:
        raise LineError(sentence.lines[0], _TOO_LONG)
    if spaces := [i for i, form in enumerate(sentence.forms) if form.isspace()]:
        raise LineError(sentence.lines[spaces[0]], "the word is only a space")
    if len(longest := max(sentence.forms, key=len)) > MAX_WORD_CHARACTERS:
        line = sentence.lines[sentence.forms.index(longest)]
        raise LineError(line, f"the word is over the limit of {MAX_WORD_CHARACTERS:,} characters")


def add_line(path: Path, block: list[tuple[int, _Source]], line: tuple[int, _Source]) -> None:
    """Gather a sentence's lines, but stop before one that never ends fills the memory."""
    block.append(line)
    if len(block) > MAX_SENTENCE_LINES:
        raise CorpusError([Fault(str(path), block[0][0], _TOO_LONG)])


def parse_lines(
    parse: Callable[[int, _Source], _Result], lines: Iterable[tuple[int, _Source]]
) -> list[_Result]:
    """Parse each line, and raise the faults of all as one."""
    results, errors = [], []
    for number, line in lines:
        try:
            results.append(parse(number, line))
        except LineError as error:
            errors.append(error)
    if errors:
        errors[0].faults = [fault for error in errors for fault in error.faults]
        raise errors[0]
    return results


def _parse_head(number: int, cell: str, *, n_words: int) -> int:
    if cell in ("_", ""):
        return NO_HEAD
    if not (cell.isascii() and cell.isdigit() and len(cell) < 10 and int(cell) <= n_words):
        raise LineError(number, f"the head must be _ or 0 to {n_words}, found {cell!r}")
    return int(cell)


def parse_heads(cells: Sequence[str], numbers: Sequence[int]) -> list[int]:
    """A sentence's heads. There may be several roots or unknown heads, but no cycle."""
    heads = parse_lines(partial(_parse_head, n_words=len(cells)), zip(numbers, cells, strict=True))
    visited_from = [0] * (len(heads) + 1)
    for start in range(1, len(heads) + 1):
        path, word = [], start
        while word > 0 and not visited_from[word]:
            visited_from[word] = start
            path.append(word)
            word = heads[word - 1]
        if word > 0 and visited_from[word] == start:
            cycle = " -> ".join(map(str, [*path[path.index(word) :], word]))
            raise LineError(numbers[word - 1], f"the heads form a cycle: {cycle}")
    return heads
