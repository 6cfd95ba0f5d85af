"""Number words, affixes and characters for embedding. 0 stands for anything unknown."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import repeat

import numpy as np

from ..storage import State
from ..tagging.features import shape
from ..words import Words

AFFIX_LENGTH = 5
# A longer word keeps its two ends, which is where its morphology shows.
MAX_CHARACTERS = 24
# Each embedding slows every update, so a long raw text adds only so many words and affixes.
_MAX_OTHER_KEYS = 15_000


def affixes(form: str) -> list[str]:
    """The shape, prefixes and suffixes. Those that a word is too short for are blank."""
    lower = form.lower()
    keys = ["#" + shape(form)]
    for n in range(1, AFFIX_LENGTH + 1):
        keys += ("<" + lower[:n], ">" + lower[-n:]) if n <= len(lower) else ("", "")
    return keys


def characters(form: str) -> str:
    half = MAX_CHARACTERS // 2
    return form if len(form) <= MAX_CHARACTERS else form[:half] + form[-half:]


def describe_spelling(words: Words, others: Sequence[Words], earlier: State) -> State:
    """The words with their counts, the affixes and the characters that get embeddings.

    Those are all of the corpus's and of an `earlier` description, and the commonest of the others'.
    """
    counts = Counter(form.lower() for form in words.forms)
    other_counts = Counter(form.lower() for text in others for form in text.forms)
    other_affixes = Counter(key for text in others for form in text.forms for key in affixes(form))
    keys = [key for form in words.types for key in affixes(form)]
    forms = [*counts, *earlier.get("words", ()), *_commonest(other_counts)]
    counts += other_counts
    counts |= Counter(earlier.get("words"))
    alphabet = {letter for text in (words, *others) for form in text.types for letter in form}
    return {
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

    def numbers(self, keys: Iterable[str]) -> list[int]:
        return list(map(self._numbers.get, keys, repeat(0)))

    def number(self, keys: Iterable[str]) -> np.ndarray:
        return np.array(self.numbers(keys), dtype=np.int64)
