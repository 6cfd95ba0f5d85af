"""Keys for the beginnings and endings of words, which stand in for their morphology."""

from weakref import WeakKeyDictionary

import numpy as np

from ..core.compiled import compiled, inlined
from ..core.words import Words

LOWERCASE, STEM, ENDING, LONG_ENDING = range(4)
_MULTIPLIER = -4132994306676758123
# Several members ask for the keys of the same words.
_known: WeakKeyDictionary[Words, np.ndarray] = WeakKeyDictionary()


def spelling_keys(words: Words) -> np.ndarray:
    """Return keys (N, 4): each word in lowercase, its first four letters, last two and last three.

    They are the keys that `hash_strings` gives, without the cost of making a string for each.
    """
    if words not in _known:
        lower = list(map(str.lower, words.types))
        text = np.frombuffer("".join(lower).encode(), dtype=np.uint8)
        lengths = np.fromiter(map(len, lower), np.int64, len(lower))
        _known[words] = _hash_parts(text, lengths).take(words.type_ids, 0)
    return _known[words]


@compiled
def _hash_parts(text: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Hash the parts of the words that fill the UTF-8 `text`, given their lengths in letters."""
    starts = np.empty(len(text) + 1, dtype=np.int64)
    n_letters = 0
    for i in range(len(text)):
        starts[n_letters] = i
        n_letters += text[i] & 0xC0 != 0x80
    starts[n_letters] = len(text)
    keys = np.empty((len(lengths), 4), dtype=np.int64)
    end = 0
    for word in range(len(lengths)):
        first, end = end, end + lengths[word]
        keys[word, LOWERCASE] = _murmur(text, starts[first], starts[end])
        keys[word, STEM] = _murmur(text, starts[first], starts[min(first + 4, end)])
        keys[word, ENDING] = _murmur(text, starts[max(first, end - 2)], starts[end])
        keys[word, LONG_ENDING] = _murmur(text, starts[max(first, end - 3)], starts[end])
    return keys


@inlined
def _murmur(text: np.ndarray, start: int, end: int) -> int:
    """Return Appleby's MurmurHash64A of `text[start:end]` with seed 1, as spaCy does."""
    key = 1 ^ ((end - start) * _MULTIPLIER)
    for first in range(start, end, 8):
        block = 0
        for i in range(first, min(first + 8, end)):
            block |= text[i] << 8 * (i - first)
        if first + 8 <= end:
            block = _fold(block * _MULTIPLIER) * _MULTIPLIER
        key = (key ^ block) * _MULTIPLIER
    return _fold(_fold(key) * _MULTIPLIER)


@inlined
def _fold(key: int) -> int:
    return key ^ ((key >> 47) & 0x1FFFF)
