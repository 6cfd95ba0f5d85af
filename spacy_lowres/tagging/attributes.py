"""Turn a feature set's strings into the sparse matrix that a CRF multiplies by its weights."""

from collections.abc import Iterable
from itertools import chain, repeat
from typing import NamedTuple

import numpy as np

from ..memo import Memo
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
        self._described = Memo(self._describe)

    def __len__(self) -> int:
        return sum(map(len, self.tables))

    def learn(self, words: Words, extra: list[list[str]] | None) -> Attributes:
        """Number every feature of these words, and return their attributes."""
        count = len(self)

        def add(table: dict[str, int], bundles: Iterable[list[str]]) -> None:
            nonlocal count
            for name in chain.from_iterable(bundles):
                if name not in table:
                    table[name], count = count, count + 1

        for table, offset in zip(self.tables, self.features.offsets, strict=False):
            add(table, [_EDGE, *(self.features.describe(form, offset) for form in words.types)])
        for bundles in self._per_word(words, extra):
            add(self.tables[-1], bundles)
        self._described.clear()
        return self.look_up(words, extra)

    def _describe(self, form: str | None) -> list[list[int]]:
        """The bundle that a form, or None for the edge, gives at each offset."""
        describe = self.features.describe
        return [
            _numbers(table, _EDGE if form is None else describe(form, offset))
            for table, offset in zip(self.tables, self.features.offsets, strict=False)
        ]

    def _per_word(self, words: Words, extra: list[list[str]] | None) -> list[list[list[str]]]:
        forms = words.forms.tolist()
        combined = [b for span in words.spans() for b in self.features.combine(forms[span]) or ()]
        return [bundles for bundles in (combined, extra) if bundles]

    def look_up(self, words: Words, extra: list[list[str]] | None) -> Attributes:
        """`extra` holds further features of each word, such as its coarse tag."""
        bundles = [bundle for form in (None, *words.types) for bundle in self._described[form]]
        offsets, rows = np.array(self.features.offsets), np.arange(len(words))[:, None]
        places = words.positions[:, None] + offsets
        inside = (places >= 0) & (places < words.lengths[words.sentence_ids, None])
        neighbours = (words.type_ids.take(rows + offsets, mode="clip") + 1) * inside
        columns = [neighbours * len(offsets) + np.arange(len(offsets))]
        for own in self._per_word(words, extra):
            columns.append(len(bundles) + rows)
            bundles += [_numbers(self.tables[-1], names) for names in own]
        ids = np.fromiter(chain.from_iterable(bundles), dtype=np.int64)
        return Attributes(ids, offsets_of(list(map(len, bundles))), np.hstack(columns))


def _numbers(table: dict[str, int], names: list[str]) -> list[int]:
    return list(map(table.get, names, repeat(-1)))
