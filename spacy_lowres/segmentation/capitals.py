"""Recase words for the sentence splitter where a text and the corpus use capitals differently."""

from typing import NamedTuple

import numpy as np

from ..core.compiled import compiled, inlined
from ..core.hashing import mix
from .characters import CLOSING
from .word_table import (
    CAPITALIZED,
    CAPITALS,
    CASE,
    CLASS,
    FIRST_SHAPE,
    LAST_SHAPE,
    LENGTH,
    NO_CASE,
    SMALL,
    WordTable,
)

# Fewer words in capitals in a row are abbreviations or a name.
_MIN_RUN = 4


class CaseConventions(NamedTuple):
    """The corpus's case inside a sentence and at its start, and whether it has several cases."""

    inside: int
    first: int
    has_contrast: bool


@compiled
def recased_classes(
    table: WordTable, conventions: CaseConventions
) -> tuple[np.ndarray, np.ndarray]:
    """Return each word's CLASS as the corpus would case it, and whether its case is informative.

    Both are (N,). Case tells nothing in a passage in capitals, or if sentences start in lowercase.
    """
    types, type_ids, offsets, _, roles, after_terminal, _ = table
    inside, first, has_contrast = conventions
    cases, classes = np.empty_like(type_ids), np.empty_like(type_ids)
    is_informative, is_first = np.empty_like(after_terminal), np.empty_like(after_terminal)
    for text in range(len(offsets) - 1):
        start, end = offsets[text], offsets[text + 1]
        for i in range(start, end):
            cases[i], classes[i] = types[type_ids[i], CASE], types[type_ids[i], CLASS]
            is_first[i] = i == start or after_terminal[i] or (is_first[i - 1] and roles[i - 1] != 0)
        _find_mixed_case(cases, is_informative, start, end)
        votes = 0
        for i in range(start, end):
            # After a closing quote or bracket, the sentence often goes on.
            is_closed = after_terminal[i] and roles[i - 1] & CLOSING != 0
            if is_first[i] and is_informative[i] and cases[i] != NO_CASE and not is_closed:
                votes += -1 if cases[i] == SMALL else 1
        differs = votes < 0 if first == CAPITALIZED else votes > 0
        for i in range(start, end):
            is_recased = not (has_contrast and is_informative[i]) or (differs and is_first[i])
            if is_recased and cases[i] != NO_CASE:
                classes[i] = _class_in(types, type_ids[i], first if is_first[i] else inside)
            is_informative[i] &= votes >= 0
    return classes, is_informative


@inlined
def _find_mixed_case(cases: np.ndarray, is_mixed: np.ndarray, start: int, end: int) -> None:
    """Flag the words of a text that are outside any passage in capitals."""
    run_start, length = start, 0
    for i in range(start, end + 1):
        if i < end and cases[i] in (NO_CASE, CAPITALS):
            length += cases[i] == CAPITALS
            continue
        is_passage = length >= _MIN_RUN or (run_start == start and i == end)
        for word in range(run_start, min(i + 1, end)):
            is_mixed[word] = word == i or not is_passage
        run_start, length = i + 1, 0


@inlined
def _class_in(types: np.ndarray, t: int, case: int) -> int:
    """The CLASS that a word type would have in another case."""
    first, last = types[t, FIRST_SHAPE], types[t, LAST_SHAPE]
    if first in (ord("a"), ord("A")):
        first = ord("a") if case == SMALL else ord("A")
    if last in (ord("a"), ord("A")):
        last = ord("A") if case == CAPITALS else ord("a")
    return mix(first, first if types[t, LENGTH] == 1 else last)
