"""Letter n-gram models, which say how much a string looks like a lemma or like an ending.

A letter's probability after a history h is `(count(h, letter) + a * p) / (count(h) + a)`, where p
is its probability after a history that is one letter shorter. Several models, each with a number,
share one table of counts.
"""

from typing import NamedTuple

import numpy as np

from ..core.compiled import inlined
from ..core.hashing import find, mix

ORDER = 4
_SMOOTHING = 8.0
_BASE_PROB = 1 / 40
# About what a letter costs. It is added back, so that scores do not just measure length.
_LETTER_COST = 2.7
# Stands before a string's first letter and after its last.
_EDGE = -1


class Spelling(NamedTuple):
    """Room to score strings of up to L letters. What one shares with the last is not scored again.

    letters: (L + 1,) the string to score, which the caller writes.
    scored: (L + 1,) the last string, and `_EDGE` after it.
    totals: (L + 2,) the score of each of its beginnings.
    histories: (L + 2, ORDER + 1) the counts of the last 0, 1, 2... letters of each beginning.
    """

    letters: np.ndarray
    scored: np.ndarray
    totals: np.ndarray
    histories: np.ndarray


@inlined
def new_spelling(size: int) -> Spelling:
    letters, scored = np.empty(size + 1, np.int64), np.empty(size + 1, np.int64)
    return Spelling(letters, scored, np.empty(size + 2), np.empty((size + 2, ORDER + 1)))


@inlined
def count_of(counted: np.ndarray, counts: np.ndarray, key: int) -> int:
    index = find(counted, key)
    return counts[index] if index >= 0 else 0


@inlined
def _empty_key(model: int) -> int:
    """Return the key that counts all of a model's letters. An n-gram extends it, backwards."""
    return mix(_EDGE, model)


@inlined
def add_ngram_keys(keys: np.ndarray, n_keys: int, model: int, letters: np.ndarray) -> int:
    """Write the keys that a model counts for a string after `n_keys` others. Return the total."""
    for i in range(len(letters) + 1):
        key = keys[n_keys] = _empty_key(model)
        n_keys += 1
        for at in range(i, max(i - ORDER, -2), -1):
            key = keys[n_keys] = mix(key, letters[at] if 0 <= at < len(letters) else _EDGE)
            n_keys += 1
    return n_keys


@inlined
def restart(counted: np.ndarray, counts: np.ndarray, model: int, spelling: Spelling) -> None:
    """Forget the last string. This must come first, and after any change to the counts."""
    _, scored, totals, histories = spelling
    scored[0], totals[0] = _EDGE, 0
    histories[0, 0] = count_of(counted, counts, _empty_key(model))
    histories[0, 1] = count_of(counted, counts, mix(_empty_key(model), _EDGE))
    for size in range(2, ORDER):
        histories[0, size] = 0


@inlined
def score_spelling(
    counted: np.ndarray, counts: np.ndarray, model: int, spelling: Spelling, size: int
) -> tuple[float, float]:
    """Score the first `size` of `spelling.letters`, and the string's stopping after them."""
    letters, scored, totals, histories = spelling
    shared = 0
    while shared < size and letters[shared] == scored[shared]:
        shared += 1
    letters[size] = _EDGE
    for i in range(shared, size + 1):
        # The probability is kept as a fraction, which saves divisions.
        key, above, below = _empty_key(model), _BASE_PROB, 1.0
        count = histories[i + 1, 0] = histories[0, 0]
        for back in range(ORDER):
            key = mix(key, letters[i - back] if back <= i else _EDGE)
            # An n-gram is unseen if a shorter part of it is.
            may_be_seen = count > 0 and histories[i, back] > 0
            count = count_of(counted, counts, key) if may_be_seen else 0
            histories[i + 1, back + 1] = count
            above = count * below + _SMOOTHING * above
            below *= histories[i, back] + _SMOOTHING
        scored[i], totals[i + 1] = letters[i], totals[i] + np.log(above / below) + _LETTER_COST
    return totals[size], totals[size + 1] - totals[size]
