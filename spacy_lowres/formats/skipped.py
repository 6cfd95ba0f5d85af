"""Keep the records that `--skip-invalid` skips, so that they are written back unchanged.

The sentences beside them carry them. Workbooks and XML are patched in place, and need none of this.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from ..core.errors import CorpusError
from .faults import Faulty, Parsed
from .sentence import Sentence

BEFORE, AFTER = "skipped_before", "skipped_after"


def carrying_skipped(results: Iterable[Parsed]) -> Iterator[Parsed]:
    """Pass the results on, attaching each faulty record to the next sentence, or the last."""
    previous: Sentence | None = None
    waiting: list[Faulty] = []
    for parsed in results:
        if isinstance(parsed, Faulty):
            waiting.append(parsed)
            yield parsed
            continue
        if previous:
            yield previous
        previous, waiting = _carry(parsed, BEFORE, waiting), []
    if previous:
        yield _carry(previous, AFTER, waiting)
    elif waiting:
        # Every record was skipped, so no sentence can carry them. The caller adds their faults.
        raise CorpusError([])


def _carry(sentence: Sentence, side: str, records: list[Faulty]) -> Sentence:
    if records and "original" not in sentence.source:
        blocks = [[content for _, content in record.block] for record in records]
        sentence.source = sentence.source | {side: blocks}
    return sentence


def skipped(sentence: Sentence, side: str, *formats: str) -> list[list[Any]]:
    """The lines or rows of the faulty records on one side of a sentence of these formats."""
    return list(map(list, sentence.source.get(side, ()))) if sentence.format in formats else []


def among_skipped(sentence: Sentence, lines: list[str], *formats: str) -> list[list[str]]:
    """A sentence's lines, between the faulty records that it carries."""
    return [*skipped(sentence, BEFORE, *formats), lines, *skipped(sentence, AFTER, *formats)]


def blocks_with_skipped(
    sentences: Iterable[Sentence], lines_of: Callable[[Sentence, int], list[str]], *formats: str
) -> Iterator[list[str]]:
    """All the blocks of a text file. `lines_of` gets each sentence and its number from 1."""
    for number, sentence in enumerate(sentences, 1):
        yield from among_skipped(sentence, lines_of(sentence, number), *formats)
