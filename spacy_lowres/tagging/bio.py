"""Chunks as BIO labels: `B-NP` begins a chunk, `I-NP` continues it, and `O` is outside any.

A bare `B` or `I` marks a chunk that has no type.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..core.words import BLANK, Words

BOUNDARIES = BEGIN, INSIDE, OUTSIDE = "B", "I", "O"
LABEL = re.compile("O|[BI](-.+)?")


class Chunk(NamedTuple):
    """The words from `start` up to `end`."""

    start: int
    end: int
    type: str


def label(boundary: str, chunk_type: str) -> str:
    return f"{boundary}-{chunk_type}" if chunk_type else boundary


def continues(previous: str, current: str) -> bool:
    return current[:1] == INSIDE and previous[:1] in (BEGIN, INSIDE) and previous[1:] == current[1:]


def find_chunks(words: Words, labels: np.ndarray) -> list[Chunk]:
    """Read the chunks off the labels. As in CoNLL 2000, a stray `I` begins a chunk."""
    starts: list[int] = []
    ends: list[int] = []
    previous = BLANK
    for i, (current, position) in enumerate(zip(labels, words.positions.tolist(), strict=True)):
        if position and continues(previous, current):
            ends[-1] += 1
        elif current not in (BLANK, OUTSIDE):
            starts.append(i)
            ends.append(i + 1)
        previous = current
    return [Chunk(start, end, labels[start][2:]) for start, end in zip(starts, ends, strict=True)]


def to_iob2(words: Words, labels: np.ndarray) -> np.ndarray:
    """Put `B` on every chunk's first word, except after a blank, where an `I` may be right."""
    labels = labels.copy()
    for start, _, chunk_type in find_chunks(words, labels):
        if not words.positions[start] or labels[start - 1] != BLANK:
            labels[start] = label(BEGIN, chunk_type)
    return labels


def legal_transitions(labels: Sequence[str]) -> np.ndarray:
    """(L, L) whether each label may follow each other one, as [from, to]."""
    return np.array([[b[0] != INSIDE or continues(a, b) for b in labels] for a in labels])
