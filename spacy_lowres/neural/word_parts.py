"""The strings whose embeddings add up to a word's."""

from collections.abc import Sequence

import numpy as np

from ..core.compiled import compiled
from ..core.hashing import encode
from ..tagging.feature_names import FeatureNames
from ..tagging.features import shape
from .stems import Stems

AFFIX_LENGTH = 5
# Marks the whole word among its parts.
WHOLE = "="
_SIGNS = WHOLE + "#<>+0123456"
_WHOLE, _SHAPE, _PREFIX, _SUFFIX, _REST, _DIGITS = range(6)
_MAX_DIGIT = int(_SIGNS[-1])
_N_PARTS = 6 + 2 * AFFIX_LENGTH


def word_parts(forms: Sequence[str], stems: Stems) -> FeatureNames:
    """List each form's parts, with a blank for each that it lacks.

    They are the form in lowercase, its shape, what follows its stem, its prefixes and suffixes, and
    the stem's tag joined to each of: the stem's length, the rest, and the rest's last two letters.
    """
    tags = [f"~{tag} " for tag in stems.tags]
    codes, offsets = encode([_SIGNS, *map(str.lower, forms), *map(shape, forms), *tags])
    found = stems.find(codes, offsets[1 : len(forms) + 2])
    return FeatureNames(codes, *_bounds(offsets, found))


@compiled
def _bounds(offsets: np.ndarray, stems: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Locate each part as two stretches of the encoded text, as `FeatureNames` does."""
    n_forms = len(stems)
    bounds = np.zeros((n_forms * _N_PARTS, 4), dtype=np.int64)
    starts = np.zeros(n_forms + 1, dtype=np.int64)

    def put(row: int, first: int, last: int, start: int, end: int) -> None:
        bounds[row, 0], bounds[row, 1], bounds[row, 2], bounds[row, 3] = first, last, start, end

    for form in range(n_forms):
        row, start, end = starts[form], offsets[1 + form], offsets[2 + form]
        put(row, _WHOLE, _WHOLE + 1, start, end)
        put(row + 1, _SHAPE, _SHAPE + 1, offsets[1 + n_forms + form], offsets[2 + n_forms + form])
        stem, tag = stems[form, 0], 1 + 2 * n_forms + stems[form, 1]
        digit = _DIGITS + min(stem, _MAX_DIGIT)
        put(row + 2, offsets[tag], offsets[tag + 1], digit, digit + 1)
        if stem:
            put(row + 3, _REST, _REST + 1, start + stem, end)
            put(row + 4, offsets[tag], offsets[tag + 1], start + stem, end)
            # Omit the tag's space, so that this part differs from the last for a two-letter suffix.
            put(row + 5, offsets[tag], offsets[tag + 1] - 1, max(start + stem, end - 2), end)
        for size in range(1, min(end - start, AFFIX_LENGTH) + 1):
            put(row + 4 + 2 * size, _PREFIX, _PREFIX + 1, start, start + size)
            put(row + 5 + 2 * size, _SUFFIX, _SUFFIX + 1, end - size, end)
        starts[form + 1] = row + _N_PARTS
    return bounds, starts
