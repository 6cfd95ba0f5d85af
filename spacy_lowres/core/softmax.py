"""From scores to probabilities."""

import numpy as np

from .compiled import compiled, inlined

# The score of an option that is ruled out. It is finite, so that sums and gradients stay finite.
IMPOSSIBLE = -1e4


def softmax(scores: np.ndarray) -> np.ndarray:
    """Turn each row of (N, L) into probabilities in place, and return them."""
    scores -= np.maximum.reduce(scores, 1, keepdims=True)
    np.exp(scores, out=scores)
    scores *= 1 / np.einsum("nl->n", scores)[:, None]  # Quicker than `sum` on short rows.
    return scores


@inlined
def normalize(scores: np.ndarray) -> None:
    """Turn scores into log-probabilities, in place."""
    top, total = scores[0], 0.0
    for score in scores:
        top = max(top, score)
    for score in scores:
        total += np.exp(score - top)
    log_total = top + np.log(total)
    for i in range(len(scores)):
        scores[i] -= log_total


@compiled
def normalize_runs(scores: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Apply `normalize` in place to each stretch of `scores` (N,) between two offsets."""
    for run in range(len(offsets) - 1):
        normalize(scores[offsets[run] : offsets[run + 1]])
    return scores


def log_mask(allowed: np.ndarray) -> np.ndarray:
    """Return log-probabilities that rule out all but the allowed options."""
    return np.where(allowed, np.float32(0), np.float32(-np.inf))
