"""Turn a feature set's strings into the sparse matrix that a CRF multiplies by its weights."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from ..words import Words, offsets_of
from .features import FeatureSet

# What a word sees at an offset that lies outside its sentence.
_EDGE = ["<edge>"]


class Attributes(NamedTuple):
    """The attributes of N words, each the union of K bundles that words may share.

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

    def __len__(self) -> int:
        return sum(map(len, self.tables))

    def learn(self, words: Words, extra: list[list[str]] | None) -> Attributes:
        """Number every feature of these words, and return their attributes."""
        numbers = iter(range(len(self), 2**62))
        growing = [defaultdict(numbers.__next__, table) for table in self.tables]
        attributes = self._collect(
            words, extra, lambda i, names: map(growing[i].__getitem__, names)
        )
        self.tables = [dict(table) for table in growing]
        return attributes

    def look_up(self, words: Words, extra: list[list[str]] | None) -> Attributes:
        """`extra` holds further features of each word, such as its coarse tag."""
        return self._collect(
            words, extra, lambda i, names: [self.tables[i].get(name, -1) for name in names]
        )

    def _collect(
        self,
        words: Words,
        extra: list[list[str]] | None,
        number: Callable[[int, Iterable[str]], Iterable[int]],
    ) -> Attributes:
        ids: list[int] = []
        sizes: list[int] = []

        def add(table: int, bundles: list[list[str]]) -> int:
            first = len(sizes)
            ids.extend(number(table, [name for bundle in bundles for name in bundle]))
            sizes.extend(map(len, bundles))
            return first

        rows = np.arange(len(words))
        lengths = words.lengths[words.sentence_ids]
        columns = []
        for table, offset in enumerate(self.features.offsets):
            first = add(table, [_EDGE, *(self.features.describe(t, offset) for t in words.types)])
            inside = (words.positions + offset >= 0) & (words.positions + offset < lengths)
            neighbours = words.type_ids.take(rows + offset, mode="clip")
            columns.append(first + np.where(inside, neighbours + 1, 0))
        combined = [
            bundle
            for span in words.spans()
            for bundle in self.features.combine(words.forms[span].tolist()) or ()
        ]
        columns += [add(-1, bundles) + rows for bundles in (combined, extra) if bundles]
        return Attributes(np.array(ids, dtype=np.int64), offsets_of(sizes), np.stack(columns, 1))
