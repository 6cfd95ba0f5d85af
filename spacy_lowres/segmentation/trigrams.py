"""How a corpus's words are spelled: a character trigram model that compiled loops can read.

It scores every stretch of a text as it grows by a character. The lemmatizer's letter model is
apart from it, since that scores a few whole candidates and can leave out the word itself.
"""

from collections.abc import Sequence

import numpy as np

from ..core.compiled import inlined
from ..core.hashing import find, mix, text_keys
from ..core.storage import State
from .characters import encode_folded

# An n-gram is one integer, with 21 bits for each character and the last one lowest.
_BITS = 21
ONE_CHARACTER = (1 << _BITS) - 1
_TWO_CHARACTERS = (1 << 2 * _BITS) - 1
# This stands twice before a word and once after it.
EDGE = 1
START = EDGE << _BITS | EDGE
_UNSEEN_LOG_PROBABILITY = -5.0


def fit_trigrams(words: Sequence[str]) -> State:
    """Fit a character trigram model with the smoothing of Witten and Bell (1991).

    Each word counts once, since new words are like the rare ones. The result has the log
    probability of each n-gram that was seen, and the log weight with which each context backs off.
    """
    edge = chr(EDGE)
    codes, _ = encode_folded([2 * edge + word for word in words] + [edge])
    trigrams = codes[:-2] << 2 * _BITS | codes[1:-1] << _BITS | codes[2:]
    trigrams = trigrams[trigrams & _TWO_CHARACTERS != START]
    probabilities = np.full(len(trigrams), np.exp(_UNSEEN_LOG_PROBABILITY))
    entries, values = [], []
    for order in (1, 2, 3):
        grams = trigrams & (1 << order * _BITS) - 1
        grams, first, rows, counts = np.unique(
            grams, return_index=True, return_inverse=True, return_counts=True
        )
        contexts, context_of, varieties = np.unique(
            grams >> _BITS, return_inverse=True, return_counts=True
        )
        totals = np.bincount(context_of, counts) + varieties
        smoothed = (counts + varieties[context_of] * probabilities[first]) / totals[context_of]
        probabilities = smoothed[rows]
        entries += [grams, ~contexts]
        values += [smoothed, varieties / totals]
    packed = np.concatenate(entries)
    return {
        "grams": text_keys(packed, np.arange(len(packed) + 1)),
        "log_probabilities": np.log(np.concatenate(values)).astype(np.float16),
    }


@inlined
def next_history(history: int, code: int) -> int:
    """The last two characters of a word, once `code` is added. An empty word has `START`."""
    return (history << _BITS | code) & _TWO_CHARACTERS


@inlined
def log_probability(grams: np.ndarray, values: np.ndarray, history: int, code: int) -> float:
    """The log probability that a word goes on with `code`, or ends if that is `EDGE`."""
    total = 0.0
    for length in (2, 1, 0):
        context = history & (1 << length * _BITS) - 1
        row = find(grams, mix(0, context << _BITS | code))
        if row >= 0:
            return total + values[row]
        total += values[find(grams, mix(0, ~context))]
    return total + _UNSEEN_LOG_PROBABILITY
