"""Turn a model's confidence into the chance that it is right (Platt 1999)."""

import math
from typing import NamedTuple

import numpy as np

# A calibration or a combiner has few weights, so more words would only cost time. All layers share
# the limit, so that they hold out the same sentences.
MAX_HELD_OUT_WORDS = 3000
# Probabilities are capped, so that one error in the gold cannot outweigh all the other words.
_MAX_PROB = 1 - 1e-4
# The prior's standard deviations. They keep a small held-out set from moving the fit far.
_PRIOR_DEVIATIONS = np.array([0.1, 0.1])


class Calibration(NamedTuple):
    """Maps log-odds to `slope * log_odds + shift`, which keeps the order of probabilities."""

    slope: float = 1.0
    shift: float = 0.0

    def __call__(self, probs: np.ndarray) -> np.ndarray:
        return 1 / (1 + math.exp(-self.shift) * _odds_against(probs) ** self.slope)

    def towards(self, other: "Calibration", share: float) -> "Calibration":
        """Return the calibration that lies that share of the way to another."""
        return Calibration(*(a + share * (b - a) for a, b in zip(self, other, strict=True)))

    def fitted(self, probs: np.ndarray, is_right: np.ndarray) -> "Calibration":
        """Fit to held-out predictions (n,), with this calibration as the mean of the prior."""
        from scipy.optimize import minimize

        log_odds, signs = -np.log(_odds_against(probs)), np.where(is_right, 1, -1)

        def loss(line: np.ndarray) -> float:
            margins = signs * (line[0] * log_odds + line[1])
            return (
                np.logaddexp(0, -margins).sum()
                + (((line - self) / _PRIOR_DEVIATIONS) ** 2).sum() / 2
            )

        return Calibration(*minimize(loss, self, bounds=[(0.01, 5), (-5, 5)]).x.tolist())


def _odds_against(probs: np.ndarray) -> np.ndarray:
    return 1 / np.minimum(np.maximum(probs, 1 - _MAX_PROB, dtype=np.float64), _MAX_PROB) - 1


def hold_out(n_known: np.ndarray, share: float, *, seed: int, max_words: float) -> np.ndarray:
    """Choose the sentences to hold out, given how many annotated words each has (S,).

    With one seed, the components that hold sentences out pick the same ones as far as they can.
    """
    order = np.random.default_rng(seed).permutation(len(n_known))
    order = order[n_known[order] > 0]
    order = order[: int(len(order) * share)]
    return np.sort(order[np.cumsum(n_known[order]) <= max_words])


class Updates(NamedTuple):
    """How far updates have taken a network from its fit.

    fitted_share: the fit's share of all the words that it has learned.
    passes: how often, on average, it has been updated with each of the other sentences.
    """

    fitted_share: float = 1.0
    passes: float = 0.0

    @property
    def log_passes(self) -> float:
        """A network grows surer of itself in step with this, within the range that was measured."""
        return math.log(min(max(self.passes, 2), 120))


NO_UPDATES = Updates()
