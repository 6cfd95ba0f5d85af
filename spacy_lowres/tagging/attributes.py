"""Turn a feature set's strings into the sparse matrix that a CRF multiplies by its weights."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.compiled import compiled
from ..core.hashing import build_table, find_all
from ..core.words import Words
from .feature_names import FeatureNames
from .features import FeatureSet

# What a word sees at an offset that lies outside its sentence.
_EDGE = ["<edge>"]
# Each word's features from outside the feature set, such as its coarse tag.
Extra = list[list[str]] | None


class Attributes(NamedTuple):
    """The attributes (numbered features) of N words. Each has K bundles, which words may share.

    ids: the attribute numbers of all bundles, end to end; -1 for an unknown attribute.
    starts: (bundles + 1,) where each bundle starts in `ids`.
    bundles: (N, K) the bundles of each word.
    """

    ids: np.ndarray
    starts: np.ndarray
    bundles: np.ndarray

    def of_words(self) -> list[list[str]]:
        """Each word's attributes, as the strings that CRFsuite takes."""
        names = [str(i) for i in self.ids.tolist()]
        starts = self.starts.tolist()
        return [
            [name for bundle in row for name in names[starts[bundle] : starts[bundle + 1]]]
            for row in self.bundles.tolist()
        ]


class AttributeIndex:
    """Numbers the feature strings, in one table for each offset and one for the rest."""

    def __init__(self, features: FeatureSet, tables: list[dict[str, int]] | None = None) -> None:
        self.features = features
        self.tables = tables or [{} for _ in range(len(features.offsets) + 1)]
        self._places = np.arange(len(self.tables))

    def __len__(self) -> int:
        return sum(map(len, self.tables))

    def learn(self, words: Words, extra: Extra) -> Attributes:
        """Number every feature of these words, and return their attributes."""
        count = len(self)

        def add(table: dict[str, int], bundles: Sequence[list[str]]) -> None:
            nonlocal count
            for bundle in bundles:
                for name in bundle:
                    if name not in table:
                        table[name], count = count, count + 1

        for names in (self._edge(), *self.features.describe_all(words.types)):
            bundles = names.bundles()
            for place, table in enumerate(self.tables[:-1]):
                add(table, bundles[place :: len(self.tables) - 1])
        for bundles in self._per_word(words, extra):
            add(self.tables[-1], bundles)
        vars(self).pop("_hashed", None)
        return self.look_up(words, extra)

    def _edge(self) -> FeatureNames:
        return FeatureNames.of([_EDGE] * len(self.features.offsets))

    @cached_property
    def _hashed(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The features' hash table, their numbers (-1 last, for unknown ones), and edge keys."""
        table = build_table(FeatureNames.of(self.tables).keys(self._places))
        numbers = np.array([*(number for each in self.tables for number in each.values()), -1])
        return table, numbers, self._edge().keys(self._places[:-1])

    def _per_word(self, words: Words, extra: Extra) -> list[list[list[str]]]:
        """Return the groups of features that depend on more than a word's type."""
        forms = words.forms.tolist()
        combined = [b for span in words.spans() for b in self.features.combine(forms[span]) or ()]
        return [bundles for bundles in (combined, extra) if bundles]

    def look_up(self, words: Words, extra: Extra) -> Attributes:
        """Return the attributes of these words. A feature that was never learned becomes -1."""
        table, numbers, edge = self._hashed
        offsets = np.array(self.features.offsets)
        # Bundle 0 is empty, and the edge's follow it.
        keys, sizes, columns = [edge], [np.array([0, 0] + [1] * len(edge))], []
        n_bundles = 1 + len(edge)

        def add(names: FeatureNames, places: np.ndarray, bundles: np.ndarray) -> None:
            nonlocal n_bundles
            keys.append(names.keys(places))
            sizes.append(names.starts[1:] - names.starts[:-1])
            columns.append(bundles)
            n_bundles += len(sizes[-1])

        for names in self.features.describe_all(words.types):
            around = _around(words.type_ids, words.offsets, offsets, n_bundles, not columns)
            add(names, self._places[:-1], around)
        for own in self._per_word(words, extra):
            add(FeatureNames.of(own), self._places[-1:], n_bundles + np.arange(len(words))[:, None])
        ids = numbers[find_all(table, np.concatenate(keys))]
        return Attributes(ids, np.concatenate(sizes).cumsum(), np.concatenate(columns, 1))


@compiled
def _around(
    type_ids: np.ndarray, sentences: np.ndarray, offsets: np.ndarray, first: int, sees_edge: bool
) -> np.ndarray:
    """Return the bundles (N, offsets) of each word's neighbours. Type 0's start at `first`."""
    bundles = np.empty((len(type_ids), len(offsets)), dtype=np.int64)
    for sentence in range(len(sentences) - 1):
        start, end = sentences[sentence], sentences[sentence + 1]
        for word in range(start, end):
            for place, offset in enumerate(offsets):
                if start <= word + offset < end:
                    bundles[word, place] = first + type_ids[word + offset] * len(offsets) + place
                else:
                    bundles[word, place] = (1 + place) * sees_edge
    return bundles
