"""The words, word parts and characters that get embeddings, and their numbers."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import repeat

import numpy as np

from ..core.hashing import build_table, code_points, find_all
from ..core.storage import State
from ..core.words import Words
from ..tagging.feature_names import FeatureNames
from .respelling import respell
from .stems import Stems, describe_stems
from .word_parts import word_parts

# A longer word keeps its two ends, which is where its morphology shows.
MAX_CHARACTERS = 24
# Each embedding slows every update, so a long raw text adds only so many words and affixes.
_MAX_OTHER_KEYS = 15_000
_ONE_PLACE = np.zeros(1, dtype=np.int64)


def clip_form(form: str) -> str:
    half = MAX_CHARACTERS // 2
    return form if len(form) <= MAX_CHARACTERS else form[:half] + form[-half:]


def describe_spelling(words: Words, others: Sequence[Words], earlier: State) -> State:
    """Choose the words, with their counts, and the characters that get embeddings.

    They are all those of the corpus and the `earlier` spec, and the commonest of the other texts.
    """
    table = earlier.get("respelling", {})
    own = respell(words.forms.tolist(), table)
    other = respell([form for text in others for form in text.forms], table)
    counts, other_counts = Counter(map(str.lower, own)), Counter(map(str.lower, other))
    forms = [*counts, *earlier.get("words", ()), *_frequent_keys(other_counts)]
    counts += other_counts
    counts |= Counter(earlier.get("words"))
    alphabet = {letter for text in (words, *others) for form in text.types for letter in form}
    return {
        "respelling": table,
        "words": {form: counts[form] for form in forms},
        "alphabet": "".join(sorted(alphabet.union(earlier.get("alphabet", "")))),
    }


def describe_parts(
    words: Words, tags: np.ndarray, others: Sequence[Words], earlier: State
) -> State:
    """Choose the word parts that get embeddings, and learn stems from the coarse `tags` (N,)."""
    table = earlier.get("respelling", {})
    state = describe_stems(map(str.lower, respell(words.forms.tolist(), table)), tags)
    if not any(tags):
        state = earlier.get("stems", state)
    stems = Stems(state)

    def count(texts: Sequence[Words]) -> Counter[str]:
        counts: Counter[str] = Counter()
        for text in texts:
            bundles = word_parts(respell(text.types, table), stems).bundles()
            counts.update(part for i in text.type_ids.tolist() for part in bundles[i][1:])
        return counts

    parts = [*count([words]), *earlier.get("parts", ()), *_frequent_keys(count(others))]
    return {"stems": state, "parts": Vocabulary(parts).rows[1:]}


def _frequent_keys(counts: Counter[str]) -> list[str]:
    return [key for key, count in counts.most_common(_MAX_OTHER_KEYS) if count > 1]


class Vocabulary:
    """Numbers distinct keys from 1. The number 0 stands for any unknown key."""

    def __init__(self, keys: Iterable[str]) -> None:
        self._numbers = {key: i for i, key in enumerate(dict.fromkeys(filter(None, keys)), 1)}

    def __len__(self) -> int:
        return len(self._numbers) + 1

    @property
    def rows(self) -> list[str]:
        """The key of each number, with a blank for 0."""
        return ["", *self._numbers]

    def number(self, keys: Iterable[str]) -> np.ndarray:
        return np.fromiter(map(self._numbers.get, keys, repeat(0)), np.int64)

    @cached_property
    def _table(self) -> np.ndarray:
        return build_table(FeatureNames.of([self._numbers]).keys(_ONE_PLACE))

    @cached_property
    def _code_table(self) -> np.ndarray:
        return build_table(code_points("".join(self._numbers)))

    def number_characters(self, text: str) -> np.ndarray:
        """Number the characters of a text, if every key is a single character."""
        return find_all(self._code_table, code_points(text)) + 1

    def number_names(self, names: FeatureNames) -> np.ndarray:
        """Number the features, without making a string of each."""
        return find_all(self._table, names.keys(_ONE_PLACE)) + 1
