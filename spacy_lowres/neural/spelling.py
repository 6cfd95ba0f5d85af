"""Number words, affixes and characters for embedding. 0 stands for anything unknown."""

from collections import Counter
from collections.abc import Iterable
from itertools import repeat

import numpy as np

from ..tagging.features import shape
from ..words import Words

AFFIX_LENGTH = 5
# A longer word keeps its two ends, which is where its morphology shows.
MAX_CHARACTERS = 24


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


def count_words(words: Words) -> dict[str, int]:
    return dict(Counter(form.lower() for form in words.forms))


class Vocabulary:
    def __init__(self, keys: Iterable[str]) -> None:
        self._numbers = {key: i for i, key in enumerate(dict.fromkeys(filter(None, keys)), 1)}

    def __len__(self) -> int:
        return len(self._numbers) + 1

    def keys(self) -> list[str]:
        return list(self._numbers)

    def numbers(self, keys: Iterable[str]) -> list[int]:
        return list(map(self._numbers.get, keys, repeat(0)))

    def number(self, keys: Iterable[str]) -> np.ndarray:
        return np.array(self.numbers(keys), dtype=np.int64)
