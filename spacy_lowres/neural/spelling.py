"""Number words, affixes and characters for embedding. 0 stands for anything unknown."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import repeat

import numpy as np

from ..compiled import compiled
from ..parsing.hashing import build_table, encode, find_all
from ..storage import State
from ..tagging.feature_names import Names
from ..tagging.features import shape
from ..words import Words
from .respelling import respell

AFFIX_LENGTH = 5
_N_PARTS = 2 + 2 * AFFIX_LENGTH
# Marks a whole word among its parts.
WHOLE = "="
# A longer word keeps its two ends, which is where its morphology shows.
MAX_CHARACTERS = 24
# Each embedding slows every update, so a long raw text adds only so many words and affixes.
_MAX_OTHER_KEYS = 15_000
_ONE_PLACE = np.zeros(1, dtype=np.int64)


def word_parts(forms: Sequence[str]) -> Names:
    """Each form in lowercase, its shape, prefixes and suffixes. Those too long for it are blank."""
    codes, offsets = encode([WHOLE + "#<>", *map(str.lower, forms), *map(shape, forms)])
    return Names(codes, *_part_bounds(offsets, len(forms)))


@compiled
def _part_bounds(offsets: np.ndarray, n_forms: int) -> tuple[np.ndarray, np.ndarray]:
    bounds = np.zeros((n_forms * _N_PARTS, 4), dtype=np.int64)
    starts = np.zeros(n_forms + 1, dtype=np.int64)

    def put(row: int, sign: int, start: int, end: int) -> None:
        bounds[row, 0], bounds[row, 1], bounds[row, 2], bounds[row, 3] = sign, sign + 1, start, end

    for form in range(n_forms):
        row, start, end = starts[form], offsets[1 + form], offsets[2 + form]
        put(row, 0, start, end)
        put(row + 1, 1, offsets[1 + n_forms + form], offsets[2 + n_forms + form])
        for size in range(1, min(end - start, AFFIX_LENGTH) + 1):
            put(row + 2 * size, 2, start, start + size)
            put(row + 2 * size + 1, 3, end - size, end)
        starts[form + 1] = row + _N_PARTS
    return bounds, starts


def _affixes(forms: Sequence[str]) -> list[str]:
    return [part for parts in word_parts(forms).bundles() for part in parts[1:]]


def characters(form: str) -> str:
    half = MAX_CHARACTERS // 2
    return form if len(form) <= MAX_CHARACTERS else form[:half] + form[-half:]


def describe_spelling(words: Words, others: Sequence[Words], earlier: State) -> State:
    """The words with their counts, the affixes and the characters that get embeddings.

    Those are all of the corpus's and of an `earlier` description, and the commonest of the others'.
    """
    table = earlier.get("respelling", {})
    own = respell(words.forms.tolist(), table)
    other = respell([form for text in others for form in text.forms], table)
    counts, other_counts = Counter(map(str.lower, own)), Counter(map(str.lower, other))
    keys, other_affixes = _affixes(own), Counter(_affixes(other))
    forms = [*counts, *earlier.get("words", ()), *_commonest(other_counts)]
    counts += other_counts
    counts |= Counter(earlier.get("words"))
    alphabet = {letter for text in (words, *others) for form in text.types for letter in form}
    return {
        "respelling": table,
        "words": {form: counts[form] for form in forms},
        "affixes": Vocabulary(
            [*keys, *earlier.get("affixes", ()), *_commonest(other_affixes)]
        ).rows[1:],
        "alphabet": "".join(sorted(alphabet.union(earlier.get("alphabet", "")))),
    }


def _commonest(counts: Counter[str]) -> list[str]:
    return [key for key, count in counts.most_common(_MAX_OTHER_KEYS) if count > 1]


class Vocabulary:
    def __init__(self, keys: Iterable[str]) -> None:
        self._numbers = {key: i for i, key in enumerate(dict.fromkeys(filter(None, keys)), 1)}

    def __len__(self) -> int:
        return len(self._numbers) + 1

    @property
    def rows(self) -> list[str]:
        """The key of each number, from the blank for 0."""
        return ["", *self._numbers]

    def number(self, keys: Iterable[str]) -> np.ndarray:
        return np.fromiter(map(self._numbers.get, keys, repeat(0)), np.int64)

    @cached_property
    def _table(self) -> np.ndarray:
        return build_table(Names.of([self._numbers]).keys(_ONE_PLACE))

    def number_names(self, names: Names) -> np.ndarray:
        """As `number`, without making a string of each."""
        return find_all(self._table, names.keys(_ONE_PLACE)) + 1
