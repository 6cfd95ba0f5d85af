"""From an ensemble's scores to the chances that its heads and labels are right."""

from typing import NamedTuple

import numpy as np

from ..calibration import Calibration
from ..softmax import normalized_runs
from ..words import NO_HEAD, Words

# The deviation of the sharpness's prior, on a log scale.
_LEEWAY = 0.25
# About how often a label that suits a wrong head is right all the same.
_LABEL_WITHOUT_HEAD = 0.6


class Confidence(NamedTuple):
    """sharpness: what arc scores are multiplied by before the softmax."""

    sharpness: float = 1.0
    heads: Calibration = Calibration()
    labels: Calibration = Calibration()

    @classmethod
    def usual(cls, total_trust: float) -> "Confidence":
        """What to expect, from experience with small corpora."""
        # Averaging several members' label scores flattens them.
        labels = Calibration(1.15, min(total_trust, 3) - 1.3)
        return cls(0.48 / total_trust**0.6, Calibration(0.9, 0.05), labels)

    def of_heads(self, words: Words, scores: np.ndarray, heads: np.ndarray) -> np.ndarray:
        """(N,) from arc scores laid out by `words.arc_offsets`."""
        return self.heads(_softmax_at(words, self.sharpness * scores, heads))

    def of_labels(self, probs: np.ndarray, head_probs: np.ndarray) -> np.ndarray:
        """(N,) from the probabilities of the labels given the heads, and those of the heads."""
        return self.labels(_either_way(probs, head_probs))

    def fitted(
        self,
        words: Words,
        scores: np.ndarray,
        heads: tuple[np.ndarray, np.ndarray],
        labels: tuple[np.ndarray, np.ndarray],
        label_probs: np.ndarray,
    ) -> "Confidence":
        """With this as the prior. `heads` and `labels` are the predicted and the gold, all (N,)."""
        from scipy.optimize import minimize_scalar

        known = heads[1] != NO_HEAD

        def surprise(change: float) -> float:
            probs = _softmax_at(words, self.sharpness * np.exp(change) * scores, heads[1].clip(0))
            return -np.log(probs[known] + 1e-4, dtype=float).sum() + (change / _LEEWAY) ** 2 / 2

        sharpness = self.sharpness * float(np.exp(minimize_scalar(surprise, bounds=(-3, 4)).x))
        probs = _softmax_at(words, sharpness * scores, heads[0])
        for_heads = self.heads.fitted(probs[known], np.equal(*heads)[known])
        probs, known = _either_way(label_probs, for_heads(probs)), labels[1] >= 0
        for_labels = self.labels.fitted(probs[known], np.equal(*labels)[known])
        return Confidence(sharpness, for_heads, for_labels)


def _either_way(label_probs: np.ndarray, head_probs: np.ndarray) -> np.ndarray:
    return label_probs * (head_probs + (1 - head_probs) * _LABEL_WITHOUT_HEAD)


def _softmax_at(words: Words, scores: np.ndarray, heads: np.ndarray) -> np.ndarray:
    """(N,) the softmax over each word's arcs, at its head."""
    scores = scores.astype(np.float32)
    scores[words.own_arcs] = -np.inf
    return np.exp(normalized_runs(scores, words.arc_offsets)[words.arc_offsets[:-1] + heads])
