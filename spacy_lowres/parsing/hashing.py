"""Features as 64-bit keys, so that compiled loops never touch a string."""

from collections.abc import Iterable

import numpy as np
from spacy.strings import hash_string  # type: ignore[attr-defined]

from ..compiled import compiled


def hash_strings(values: Iterable[str]) -> np.ndarray:
    """int64 keys that are the same in every process and on every machine."""
    return np.array([hash_string(value) for value in values], dtype=np.uint64).view(np.int64)


@compiled
def mix(key: int, value: int) -> int:
    """The key of the conjunction of a feature and one more value. Order matters."""
    mixed = (key * 31 + value + 1) * -7046029254386353131
    return mixed ^ ((mixed >> 32) & 0xFFFFFFFF)


@compiled
def build_table(keys: np.ndarray) -> np.ndarray:
    """An open-addressing table of (key, index in `keys`) rows, for `find`."""
    size = 2
    while size < 3 * len(keys):
        size *= 2
    table = np.full((size, 2), -1, dtype=np.int64)
    for index, key in enumerate(keys):
        slot = key & (size - 1)
        while table[slot, 1] >= 0:
            slot = (slot + 1) & (size - 1)
        table[slot, 0], table[slot, 1] = key, index
    return table


@compiled
def find(table: np.ndarray, key: int) -> int:
    """The index of a key, or -1."""
    slot = key & (len(table) - 1)
    while table[slot, 1] >= 0 and table[slot, 0] != key:
        slot = (slot + 1) & (len(table) - 1)
    return table[slot, 1]
