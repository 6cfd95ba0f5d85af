"""Find all of a file's faults in one reading."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from ..core.errors import CorpusError, Fault, LowresError
from ..core.limits import MAX_SENTENCE_LINES, MAX_SENTENCE_WORDS, MAX_WORD_CHARACTERS
from ..core.words import BLANK, NO_HEAD
from .sentence import Sentence


class Faulty(NamedTuple):
    """What a reader yields in place of a sentence that it cannot read.

    block: the reader's input for that sentence, such as its numbered lines.
    sentence: the sentence as read, if its only fault is that its heads do not form a tree.
    """

    faults: list[Fault]
    block: Any
    sentence: Sentence | None = None


Parsed = Sentence | Faulty

_Source = TypeVar("_Source")
_Result = TypeVar("_Result")
_TOO_LONG = f"the sentence is over the limit of {MAX_SENTENCE_WORDS:,} words"
# The head of a word that a parser left unattached, and marked with -1.
_UNATTACHED = NO_HEAD - 1


class LineError(Exception):
    """A sentence's faults, each a line number and a cause. `parse_each` adds the file's name."""

    def __init__(self, line: int, cause: str) -> None:
        self.faults = [(line, cause)]


def parse_each(
    path: Path,
    blocks: Iterable[_Source],
    parse: Callable[[_Source], Sentence],
    id_of: Callable[[_Source], str] = lambda block: BLANK,
) -> Iterator[Parsed]:
    """Parse and check each block. `id_of` finds a faulty block's sentence id for the message."""
    name = str(path)
    for block in blocks:
        readable = None
        try:
            _check_words(sentence := parse(block))
            sentence.path, readable = name, sentence
            _check_tree(sentence)
        except LineError as error:
            where = in_sentence(id_of(block))
            faults = [Fault(name, line, cause + where) for line, cause in error.faults]
            yield Faulty(faults, block, readable)
        else:
            yield sentence


def in_sentence(sentence_id: str) -> str:
    """The ending of a fault's message that names the sentence, which people find by its id."""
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
    """Add a line to a sentence's block, but refuse a block so long that it would fill memory."""
    block.append(line)
    if len(block) > MAX_SENTENCE_LINES:
        raise CorpusError([Fault(str(path), block[0][0], _TOO_LONG)])


def parse_lines(
    parse: Callable[[int, _Source], _Result], lines: Iterable[tuple[int, _Source]]
) -> list[_Result]:
    """Parse each line, and raise the faults of all the lines as one `LineError`."""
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


def parse_entries(
    source: str, lines: Iterable[tuple[int, str]], parse: Callable[[str], _Result]
) -> list[_Result]:
    """Parse each line of a lexicon or the like. Each `LowresError` becomes a fault of `source`."""
    results, faults = [], []
    for number, text in lines:
        try:
            results.append(parse(text))
        except LowresError as error:
            faults.append(Fault(source, number, str(error)))
    if faults:
        raise CorpusError(faults)
    return results


def _parse_head(number: int, cell: str, *, n_words: int) -> int:
    if cell in ("_", ""):
        return NO_HEAD
    if cell == "-1":
        return _UNATTACHED
    if not (cell.isascii() and cell.isdigit() and len(cell) < 10):
        raise _bad_head(number, cell, n_words)
    return int(cell)


def _check_head(number: int, head: int, *, n_words: int) -> None:
    if not NO_HEAD <= head <= n_words:
        raise _bad_head(number, "-1" if head == _UNATTACHED else str(head), n_words)


def _bad_head(number: int, cell: str, n_words: int) -> LineError:
    return LineError(number, f"the head must be _ or 0 to {n_words}, found {cell!r}")


def parse_heads(cells: Sequence[str], numbers: Sequence[int]) -> list[int]:
    """A sentence's heads as numbers. `parse_each` checks that they can be a tree."""
    return parse_lines(partial(_parse_head, n_words=len(cells)), zip(numbers, cells, strict=True))


def _check_tree(sentence: Sentence) -> None:
    """Refuse cycles and heads outside the sentence. Several roots and unknown heads are fine."""
    heads, numbers = sentence.heads, sentence.lines
    if min(heads) < NO_HEAD or max(heads) > len(heads):
        parse_lines(partial(_check_head, n_words=len(heads)), zip(numbers, heads, strict=True))
    if max(heads) <= 0:
        return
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
