"""Faulty records that go back into their file as they came, carried by the sentences beside them.

Workbooks and XML need none of this, since they are written by patching their source.
"""

from collections.abc import Iterable, Iterator
from typing import Any

from ..core.errors import CorpusError
from .faults import Faulty, Parsed
from .sentence import Sentence

BEFORE, AFTER = "skipped_before", "skipped_after"


def carrying_skipped(results: Iterable[Parsed]) -> Iterator[Parsed]:
    """The same results. A faulty record goes with the next sentence, or else with the last."""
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
    elif waiting:  # An empty output would lose them. The caller has their faults to report.
        raise CorpusError([])


def _carry(sentence: Sentence, side: str, records: list[Faulty]) -> Sentence:
    if records and "original" not in sentence.source:
        blocks = [[content for _, content in record.block] for record in records]
        sentence.source = sentence.source | {side: blocks}
    return sentence


def skipped(sentence: Sentence, side: str, *formats: str) -> list[list[Any]]:
    """The lines or rows of each faulty record on one side of a sentence of those formats."""
    return list(map(list, sentence.source.get(side, ()))) if sentence.format in formats else []


def among_skipped(sentence: Sentence, lines: list[str], *formats: str) -> list[list[str]]:
    """A sentence's lines, between the faulty records that it carries."""
    return [*skipped(sentence, BEFORE, *formats), lines, *skipped(sentence, AFTER, *formats)]
