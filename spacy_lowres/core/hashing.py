"""Features as 64-bit keys, so that compiled loops never touch a string."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from spacy.strings import hash_string  # type: ignore[attr-defined]

from .compiled import compiled, inlined
from .intrinsics import prefetch
from .words import offsets_of


def hash_strings(values: Iterable[str]) -> np.ndarray:
    """Return int64 keys that are the same in every process and on every machine."""
    return np.fromiter(map(hash_string, values), np.uint64).view(np.int64)


def code_points(text: str) -> np.ndarray:
    return np.frombuffer(text.encode("utf-32-le"), dtype=np.int32).astype(np.int64)


def encode(texts: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Return the texts' code points in one array, and the offsets (texts + 1,) of each text."""
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    return code_points("".join(texts)), offsets_of(lengths)


def one_hot(keys: np.ndarray) -> tuple[np.ndarray, Any]:
    """Return the distinct keys, and `keys` (examples, templates) as a sparse matrix over them."""
    from scipy.sparse import csr_array  # Slow to import, and only training needs it.

    known, columns = np.unique(keys.ravel(), return_inverse=True)
    rows = np.arange(len(keys) + 1, dtype=np.int32) * keys.shape[1]
    shape = len(keys), len(known)
    return known, csr_array((np.ones(keys.size), columns.astype(np.int32), rows), shape)


@compiled
def mix(key: int, value: int) -> int:
    """Combine a key with one more value into a new key. The order of the values matters."""
    mixed = (key * 31 + value + 1) * -7046029254386353131
    return mixed ^ ((mixed >> 32) & 0xFFFFFFFF)


@compiled
def extend(key: int, codes: np.ndarray, start: int, end: int) -> int:
    """Mix each of `codes[start:end]` into a key."""
    for i in range(start, end):
        key = mix(key, codes[i])
    return key


@compiled
def text_keys(codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return a key for each text that `encode` has packed."""
    keys = np.empty(len(offsets) - 1, dtype=np.int64)
    for i in range(len(keys)):
        keys[i] = extend(0, codes, offsets[i], offsets[i + 1])
    return keys


@compiled
def build_table(keys: np.ndarray) -> np.ndarray:
    """Build an open-addressing hash table of (key, index in `keys`) rows, for `find`."""
    size = 2
    while size < 3 * len(keys):
        size *= 2
    table = np.empty((size, 2), dtype=np.int64)
    for slot in range(size):
        table[slot, 0] = table[slot, 1] = -1
    for index, key in enumerate(keys):
        slot = key & (size - 1)
        while table[slot, 1] >= 0:
            slot = (slot + 1) & (size - 1)
        table[slot, 0], table[slot, 1] = key, index
    return table


@inlined
def find(table: np.ndarray, key: int) -> int:
    """Return the index of a key, or -1 if the table lacks it."""
    slot = key & (len(table) - 1)
    # Most searches end within two slots, and so take no branch that could be mispredicted.
    slot = (slot + ((table[slot, 1] >= 0) & (table[slot, 0] != key))) & (len(table) - 1)
    while (table[slot, 1] >= 0) & (table[slot, 0] != key):
        slot = (slot + 1) & (len(table) - 1)
    return table[slot, 1]


@inlined
def prefetch_slot(table: np.ndarray, key: int) -> None:
    """Start to load the slot at which `find` will begin."""
    prefetch(table, 2 * (key & (len(table) - 1)))


@inlined
def find_each(table: np.ndarray, keys: np.ndarray) -> None:
    """Replace keys by their indices in place. In one loop, the waits for memory overlap."""
    for i in range(len(keys)):
        keys[i] = find(table, keys[i])


@compiled
def find_all(table: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Return the index of each of (N,) keys, or -1."""
    indices = np.empty(len(keys), dtype=np.int64)
    for i in range(len(keys)):
        indices[i] = find(table, keys[i])
    return indices
