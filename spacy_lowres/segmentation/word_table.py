"""What the sentence splitter knows of each word: its spelling, its capitals and its role."""

from collections.abc import Callable
from itertools import compress
from operator import ne
from typing import NamedTuple

import numpy as np

from ..core.compiled import compiled, inlined
from ..core.hashing import mix
from ..core.spelling import ZERO_WIDTH_SPACE
from ..core.words import Words, offsets_of
from .characters import (
    CLOSING,
    DOT,
    FLAGS,
    FOLDED,
    OPENING,
    PAUSE,
    PUNCTUATION,
    SHAPE,
    TERMINAL,
    describe,
    flags_of,
)
from .ignored_characters import as_seen, has_unseen_space

# The columns that describe a word type. CLASS is the shape of a word or the role of a mark.
FORM, CLASS, ROLE, END1, END2, END3, END4, END5, START2, START4 = range(10)
# CASE is that of a word's first letter, or CAPITALS if it has no small one. IS_DOT and IS_PAUSE are
# for marks. LEANING is whether a quote opened or closed before it was respelled as a straight one.
# The last two are the SHAPE of the first and the last character.
CASE, LENGTH, IS_DOT, IS_PAUSE, LEANING, FIRST_SHAPE, LAST_SHAPE = range(10, 17)
_N_COLUMNS = 17
NO_CASE, SMALL, CAPITALIZED, CAPITALS = range(4)
# How many words a bracket or a quotation may stay open.
_MAX_OPEN = 40


class WordTable(NamedTuple):
    """Describes N words of T types, from one text or several, as arrays.

    types: (T + 1, columns). The last row stands for the edge of a text.
    type_ids, offsets: as in `Words`, with texts in the place of sentences.
    spaced: (N,) whether whitespace follows each word.
    roles: (N,) a mark's flags, with each quote either opening or closing. 0 for a word.
    after_terminal: (N,) whether punctuation that usually ends a sentence stands before the word.
    is_open: (N,) whether a bracket or a quotation is open before the word.
    """

    types: np.ndarray
    type_ids: np.ndarray
    offsets: np.ndarray
    spaced: np.ndarray
    roles: np.ndarray
    after_terminal: np.ndarray
    is_open: np.ndarray

    @classmethod
    def of(cls, words: Words, spaced: np.ndarray, respell: Callable[[str], str]) -> "WordTable":
        forms = list(map(respell, words.types))
        types = _describe_types(describe("".join(forms)), offsets_of(list(map(len, forms))))
        for i in compress(range(len(forms)), map(ne, forms, words.types)):
            if types[i, ROLE]:
                types[i, LEANING] = flags_of(as_seen(words.types[i])[0]) & (OPENING | CLOSING)
        if ZERO_WIDTH_SPACE in "".join(words.types):
            spaced = spaced | np.array(list(map(has_unseen_space, words.types)))[words.type_ids]
        roles = _find_roles(types, words.type_ids, words.offsets, spaced)
        return cls(types, words.type_ids, words.offsets, spaced, *roles)


@compiled
def _describe_types(characters: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    types = np.zeros((len(offsets), _N_COLUMNS), dtype=np.int64)
    for t in range(len(offsets) - 1):
        start, end = offsets[t], offsets[t + 1]
        key, flags = 0, PUNCTUATION
        for length in range(1, end - start + 1):
            key = mix(key, characters[end - length, FOLDED])
            flags &= characters[end - length, FLAGS]
            for column in range(END1 + length - 1, END5 + 1):
                types[t, column] = key
        types[t, FORM], types[t, LENGTH] = key, end - start
        key = 0
        for length in range(1, min(end - start, 4) + 1):
            types[t, START4] = key = mix(key, characters[start + length - 1, FOLDED])
            if length <= 2:
                types[t, START2] = key
        last = characters[end - 1, FLAGS]
        if flags:
            types[t, ROLE] = types[t, CLASS] = last & (PUNCTUATION | TERMINAL | OPENING | CLOSING)
            types[t, IS_DOT], types[t, IS_PAUSE] = last & DOT != 0, last & PAUSE != 0
        else:
            types[t, FIRST_SHAPE] = characters[start, SHAPE]
            types[t, LAST_SHAPE] = characters[end - 1, SHAPE]
            types[t, CLASS] = mix(types[t, FIRST_SHAPE], types[t, LAST_SHAPE])
            types[t, CASE] = _case(characters, start, end)
    return types


@inlined
def _case(characters: np.ndarray, start: int, end: int) -> int:
    case = NO_CASE
    for i in range(start, end):
        if characters[i, SHAPE] == ord("a"):
            return CAPITALIZED if case else SMALL
        if characters[i, SHAPE] == ord("A"):
            case = CAPITALS
    return case


@compiled
def _find_roles(
    types: np.ndarray, type_ids: np.ndarray, offsets: np.ndarray, spaced: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the `roles`, `after_terminal` and `is_open` of a `WordTable`."""
    roles = np.empty(len(type_ids), dtype=np.int64)
    after_terminal = np.empty(len(type_ids), dtype=np.bool_)
    is_open = np.empty(len(type_ids), dtype=np.bool_)
    for text in range(len(offsets) - 1):
        start, end = offsets[text], offsets[text + 1]
        open_until, has_ended = -1, False
        for i in range(start, end):
            role, leaning = types[type_ids[i], ROLE], types[type_ids[i], LEANING]
            is_spaced, is_open[i] = i == start or spaced[i - 1], i <= open_until
            if role & OPENING and role & CLOSING:
                # Spacing tells which it is. Failing that its shape does, and then its order.
                if is_spaced != spaced[i]:
                    closes = not is_spaced
                elif leaning == OPENING:  # German closes with the mark that opens in English.
                    closes = is_open[i] and i + 1 < end and types[type_ids[i + 1], IS_PAUSE] != 0
                else:
                    closes = leaning == CLOSING or is_open[i]
                role &= ~OPENING if closes else ~CLOSING
            roles[i], after_terminal[i] = role, has_ended and not role & (TERMINAL | CLOSING)
            has_ended = role & TERMINAL != 0 or (has_ended and role & CLOSING != 0)
            if role & (OPENING | CLOSING):
                open_until = i + _MAX_OPEN if role & OPENING else -1
    return roles, after_terminal, is_open
