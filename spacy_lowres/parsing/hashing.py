"""Features as 64-bit keys, so that compiled loops never touch a string."""

from collections.abc import Iterable

import numpy as np
from scipy.sparse import csr_array
from spacy.strings import hash_string  # type: ignore[attr-defined]

from ..compiled import compiled


def hash_strings(values: Iterable[str]) -> np.ndarray:
    """int64 keys that are the same in every process and on every machine."""
    return np.array([hash_string(value) for value in values], dtype=np.uint64).view(np.int64)


def one_hot(keys: np.ndarray) -> tuple[np.ndarray, csr_array]:
    """The distinct keys, and `keys` (examples, templates) as a matrix with a column for each."""
    known, columns = np.unique(keys.ravel(), return_inverse=True)
    rows = np.arange(len(keys) + 1, dtype=np.int32) * keys.shape[1]
    shape = len(keys), len(known)
    return known, csr_array((np.ones(keys.size), columns.astype(np.int32), rows), shape)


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
