"""Look along a sentence, for many words at once."""

import numpy as np

from ..core.words import Words


def neighbours(
    words: Words, values: np.ndarray, offset: int, edge: int | str, rows: np.ndarray | None = None
) -> np.ndarray:
    """For each word, or those in `rows`, the value `offset` places on; `edge` past its sentence."""
    rows = np.arange(len(words)) if rows is None else rows
    places = words.positions[rows] + offset
    inside = (places >= 0) & (places < words.lengths[words.sentence_ids[rows]])
    return np.where(inside, values.take(rows + offset, mode="clip"), edge)
