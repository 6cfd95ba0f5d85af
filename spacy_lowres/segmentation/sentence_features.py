"""What the sentence splitter sees of the gap before each word."""

import numpy as np

from ..compiled import compiled, inlined
from ..parsing.hashing import mix
from ..words import Words, offsets_of
from .characters import (
    CLOSING,
    FLAGS,
    FOLDED,
    OPENING,
    PUNCTUATION,
    SHAPE,
    TERMINAL,
    describe,
)

# The columns that describe a word type. CLASS is the shape of a word or the role of a mark.
_FORM, _CLASS, _ROLE, _END1, _END2, _END3, _END4, _END5, _START2, _START4 = range(10)
_N_TEMPLATES = 31
# How many words a bracket or a quotation may stay open.
_MAX_OPEN = 40


def gap_keys(words: Words, spaced: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The features (N, templates) of the gap before each word, and (N,) whether punctuation that
    usually ends a sentence stands before it.

    words: texts, in the place of sentences.
    spaced: (N,) whether whitespace follows each word.
    """
    offsets = offsets_of([len(form) for form in words.types])
    types = _describe_types(describe("".join(words.types)), offsets)
    return _gap_keys(types, words.type_ids, words.offsets, spaced)


@compiled
def _describe_types(characters: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """(types + 1, columns). The last row stands for the edge of a text."""
    types = np.zeros((len(offsets), 10), dtype=np.int64)
    for t in range(len(offsets) - 1):
        start, end = offsets[t], offsets[t + 1]
        key, flags = 0, PUNCTUATION
        for length in range(1, end - start + 1):
            key = mix(key, characters[end - length, FOLDED])
            flags &= characters[end - length, FLAGS]
            for column in range(_END1 + length - 1, _END5 + 1):
                types[t, column] = key
        types[t, _FORM] = key
        key = 0
        for length in range(1, min(end - start, 4) + 1):
            types[t, _START4] = key = mix(key, characters[start + length - 1, FOLDED])
            if length <= 2:
                types[t, _START2] = key
        last = characters[end - 1, FLAGS]
        if flags:
            types[t, _ROLE] = types[t, _CLASS] = last & (PUNCTUATION | TERMINAL | OPENING | CLOSING)
        else:
            types[t, _CLASS] = mix(characters[start, SHAPE], characters[end - 1, SHAPE])
    return types


@inlined
def _bucket(count: int) -> int:
    return min(int(np.sqrt(count)), 6)


@compiled
def _gap_keys(
    types: np.ndarray, type_ids: np.ndarray, offsets: np.ndarray, spaced: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    keys = np.empty((len(type_ids), _N_TEMPLATES), dtype=np.int64)
    after_terminal = np.zeros(len(type_ids), dtype=np.bool_)
    for text in range(len(offsets) - 1):
        start, end = offsets[text], offsets[text + 1]
        last_terminal, next_terminal, open_until, has_ended = start - 1, start - 1, -1, False
        for i in range(start, end):
            b2 = type_ids[i - 2] if i - 2 >= start else -1
            b1 = type_ids[i - 1] if i - 1 >= start else -1
            a1 = type_ids[i]
            a2 = type_ids[i + 1] if i + 1 < end else -1
            while next_terminal < end and (
                next_terminal < i or not types[type_ids[next_terminal], _ROLE] & TERMINAL
            ):
                next_terminal += 1
            is_spaced = 1 if i == start or spaced[i - 1] else 0
            role = types[a1, _ROLE]
            if role & OPENING and role & CLOSING:  # Spacing, or else order, tells which it is.
                closes = i <= open_until if is_spaced == spaced[i] else not is_spaced
                role &= ~OPENING if closes else ~CLOSING
            after_terminal[i] = has_ended and not role & (TERMINAL | CLOSING)

            ended, is_open = int(after_terminal[i]), int(i <= open_until)
            before, after = types[b1, _CLASS], role if role else types[a1, _CLASS]
            mark = types[b1, _FORM] if types[b1, _ROLE] else 0
            values = (
                0,
                ended,
                is_spaced,
                mix(ended, after),
                mix(mix(ended, is_open), before),
                mix(mix(before, after), is_spaced),
                mix(mix(types[b2, _CLASS], before), after),
                mix(mix(mark, after), types[a2, _CLASS]),
                mix(mark, _bucket(i - last_terminal)),
                mix(mark, _bucket(next_terminal - i)),
                types[b1, _FORM],
                types[b1, _END1],
                types[b1, _END2],
                types[b1, _END3],
                types[b1, _END4],
                types[b1, _END5],
                types[b1, _START4],
                mix(mark, types[b2, _FORM]),
                mix(mark, types[b2, _END1]),
                mix(mark, types[b2, _END2]),
                mix(mark, types[b2, _END3]),
                types[a1, _FORM],
                types[a1, _END1],
                types[a1, _END2],
                types[a1, _END3],
                types[a1, _START2],
                types[a1, _START4],
                mix(mark, types[a1, _FORM]),
                types[a2, _FORM],
                types[a2, _END2],
                mix(types[b1, _END2], types[a1, _FORM]),
            )
            for template in range(_N_TEMPLATES):
                keys[i, template] = mix(mix(0, template), values[template])

            has_ended = role & TERMINAL != 0 or (has_ended and role & CLOSING != 0)
            if role & TERMINAL:
                last_terminal = i
            if role & (OPENING | CLOSING):
                open_until = i + _MAX_OPEN if role & OPENING else -1
    return keys, after_terminal
