"""A word's likely stem and tag, from the other words of the corpus that begin as it does."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from ..core.compiled import compiled
from ..core.hashing import build_table, encode, find, mix, text_keys
from ..core.storage import State, are_indices, check_arrays
from ..core.words import BLANK, distinct, indices_of

_MIN_STEM, _MAX_STEM = 2, 24
# This ends the key of a whole word, to tell it from a prefix. No word contains it.
_END = "\n"
_END_CODE = ord(_END)


def describe_stems(forms: Iterable[str], tags: Iterable[str]) -> State:
    """Learn the table for `Stems` from lowercase words and their coarse tags, which may be blank.

    A prefix has the tag of most forms that share it. A form of the corpus gets its stem from the
    other forms alone, or the network would trust stems more than it can for a new word.
    """
    pairs = sorted({pair for pair in zip(forms, tags, strict=True) if pair[1] != BLANK})
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    own: dict[str, Counter[str]] = defaultdict(Counter)
    for form, tag in pairs:
        own[form][tag] = 1
        for stem in _prefixes(form):
            counts[stem][tag] += 1
    entries = {stem: (len(stem), seen.most_common(1)[0][0]) for stem, seen in counts.items()}
    for form, its_own in own.items():
        others = ((len(stem), counts[stem] - its_own) for stem in _prefixes(form))
        found = ((size, seen.most_common(1)[0][0]) for size, seen in others if seen)
        entries[form + _END] = next(found, (0, BLANK))
    names = [BLANK, *distinct(tag for _, tag in pairs)]
    return {
        "tags": names,
        "keys": text_keys(*encode(list(entries))),
        "stem_sizes": np.array([size for size, _ in entries.values()], dtype=np.int32),
        "stem_tags": indices_of((tag for _, tag in entries.values()), names).astype(np.int32),
    }


def _prefixes(form: str) -> list[str]:
    """List the prefixes that could be the form's stem, longest first."""
    return [form[:size] for size in range(min(len(form), _MAX_STEM), _MIN_STEM - 1, -1)]


class Stems:
    def __init__(self, state: State) -> None:
        self.tags: Sequence[str] = state["tags"]
        sizes, tags = state["stem_sizes"], state["stem_tags"]
        check_arrays(
            sizes.shape == tags.shape == state["keys"].shape,
            are_indices(sizes, _MAX_STEM + 1),
            are_indices(tags, len(self.tags)),
        )
        self._tables = build_table(state["keys"]), sizes, tags

    def find(self, codes: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Return each form's stem length and the index of its tag (forms, 2), or zeros for none."""
        return _find_stems(codes, offsets, *self._tables)


@compiled
def _find_stems(
    codes: np.ndarray, offsets: np.ndarray, table: np.ndarray, sizes: np.ndarray, tags: np.ndarray
) -> np.ndarray:
    stems = np.zeros((len(offsets) - 1, 2), dtype=np.int64)
    for form in range(len(stems)):
        key, length = 0, offsets[form + 1] - offsets[form]
        for i in range(length + 1):
            code = codes[offsets[form] + i] if i < length else _END_CODE
            key = mix(key, code)
            entry = find(table, key)
            if entry >= 0:
                stems[form, 0], stems[form, 1] = min(sizes[entry], length), tags[entry]
    return stems
