"""Feature strings as stretches of one text, so that looking them up builds no string."""

from collections.abc import Iterable, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np

from ..core.compiled import compiled
from ..core.hashing import encode, extend, mix
from ..core.memo import shared_string
from ..core.words import offsets_of


class FeatureNames(NamedTuple):
    """Feature strings, grouped in bundles: one bundle for each word and offset, for instance.

    codes: the code points of a text.
    bounds: (features, 4) each feature is `text[a:b] + text[c:d]`.
    starts: (bundles + 1,) where each bundle starts in `bounds`.
    """

    codes: np.ndarray
    bounds: np.ndarray
    starts: np.ndarray

    @classmethod
    def of(cls, bundles: Sequence[Iterable[str]]) -> "FeatureNames":
        lists = list(map(list, bundles))
        codes, offsets = encode(list(chain.from_iterable(lists)))
        bounds = np.zeros((len(offsets) - 1, 4), dtype=np.int64)
        bounds[:, 0], bounds[:, 1] = offsets[:-1], offsets[1:]
        return cls(codes, bounds, offsets_of(list(map(len, lists))))

    def bundles(self) -> list[list[str]]:
        text = "".join(map(chr, self.codes.tolist()))
        return [
            [shared_string(text[a:b] + text[c:d]) for a, b, c, d in self.bounds[start:end].tolist()]
            for start, end in pairwise(self.starts.tolist())
        ]

    def keys(self, places: np.ndarray) -> np.ndarray:
        """Hash each feature with its bundle's place. The bundles cycle through `places`."""
        return _keys(self.codes, self.bounds, self.starts, places)


@compiled
def _keys(
    codes: np.ndarray, bounds: np.ndarray, starts: np.ndarray, places: np.ndarray
) -> np.ndarray:
    keys = np.empty(len(bounds), dtype=np.int64)
    for bundle in range(len(starts) - 1):
        place = mix(0, places[bundle % len(places)])
        for i in range(starts[bundle], starts[bundle + 1]):
            key = extend(place, codes, bounds[i, 0], bounds[i, 1])
            keys[i] = extend(key, codes, bounds[i, 2], bounds[i, 3])
    return keys
