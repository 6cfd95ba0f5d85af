"""What the sentence splitter sees of the gap before each word."""

import numpy as np

from ..core.compiled import compiled, inlined
from ..core.hashing import mix
from .characters import TERMINAL
from .word_table import END1, END2, END3, END4, END5, FORM, ROLE, START2, START4, WordTable

_N_TEMPLATES = 31
# The indices of three templates: the class of the word after the gap, and the form and the last
# character of the word before it.
CLASS_AFTER, FORM_BEFORE, LAST_BEFORE = 3, 10, 11


@inlined
def _bucket(count: int) -> int:
    return min(int(np.sqrt(count)), 6)


@compiled
def gap_keys(table: WordTable, classes: np.ndarray) -> np.ndarray:
    """Return the feature keys (N, templates) of the gap before each word, given its CLASS (N,)."""
    types, type_ids, offsets, spaced, roles, after_terminal, is_open = table
    keys = np.empty((len(type_ids), _N_TEMPLATES), dtype=np.int64)
    for text in range(len(offsets) - 1):
        start, end = offsets[text], offsets[text + 1]
        last_terminal, next_terminal = start - 1, start - 1
        for i in range(start, end):
            b2, class_b2 = (type_ids[i - 2], classes[i - 2]) if i - 2 >= start else (-1, 0)
            b1, before = (type_ids[i - 1], classes[i - 1]) if i - 1 >= start else (-1, 0)
            a1, after = type_ids[i], roles[i] if roles[i] else classes[i]
            a2, class_a2 = (type_ids[i + 1], classes[i + 1]) if i + 1 < end else (-1, 0)
            while next_terminal < end and (
                next_terminal < i or not roles[next_terminal] & TERMINAL
            ):
                next_terminal += 1
            is_spaced = 1 if i == start or spaced[i - 1] else 0
            ended = int(after_terminal[i])
            mark = types[b1, FORM] if types[b1, ROLE] else 0
            values = (
                0,
                ended,
                is_spaced,
                mix(ended, after),
                mix(mix(ended, int(is_open[i])), before),
                mix(mix(before, after), is_spaced),
                mix(mix(class_b2, before), after),
                mix(mix(mark, after), class_a2),
                mix(mark, _bucket(i - last_terminal)),
                mix(mark, _bucket(next_terminal - i)),
                types[b1, FORM],
                types[b1, END1],
                types[b1, END2],
                types[b1, END3],
                types[b1, END4],
                types[b1, END5],
                types[b1, START4],
                mix(mark, types[b2, FORM]),
                mix(mark, types[b2, END1]),
                mix(mark, types[b2, END2]),
                mix(mark, types[b2, END3]),
                types[a1, FORM],
                types[a1, END1],
                types[a1, END2],
                types[a1, END3],
                types[a1, START2],
                types[a1, START4],
                mix(mark, types[a1, FORM]),
                types[a2, FORM],
                types[a2, END2],
                mix(types[b1, END2], types[a1, FORM]),
            )
            for template in range(_N_TEMPLATES):
                keys[i, template] = mix(mix(0, template), values[template])
            if roles[i] & TERMINAL:
                last_terminal = i
    return keys
