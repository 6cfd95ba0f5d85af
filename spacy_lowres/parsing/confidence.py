"""Calibrated probabilities that the ensemble's heads and labels are right."""

from typing import NamedTuple

import numpy as np

from ..core.calibration import Calibration, Updates
from ..core.softmax import normalize_runs
from ..core.words import Words

# The standard deviation of the prior on the logarithm of the sharpness.
_PRIOR_DEVIATION = 0.25
# About how often a label that suits a wrong head is right all the same.
_LABEL_WITHOUT_HEAD = 0.6
# What a sentence's tags, and what its heads, add to the log-odds when all of them are given.
_WORTH_OF_GIVEN = {"head": (0.17, 0.6), "deprel": (0.3, 0.43)}


class Choices(NamedTuple):
    """The scores of each word's options, in runs, and the option that was chosen.

    chosen, gold: (N,) indices within the runs. `gold` is -1 where unknown.
    """

    scores: np.ndarray
    offsets: np.ndarray
    chosen: np.ndarray
    gold: np.ndarray | None = None

    @classmethod
    def of_heads(
        cls, words: Words, scores: np.ndarray, chosen: np.ndarray, gold: np.ndarray | None = None
    ) -> "Choices":
        """Describe the choice of heads, from arc scores laid out by `words.arc_offsets`."""
        scores = scores.astype(np.float32)
        scores[words.own_arcs] = -np.inf
        return cls(scores, words.arc_offsets, chosen, gold)

    @classmethod
    def of_labels(cls, scores: np.ndarray) -> "Choices":
        """Choose the best label of each word, from scores (N, R)."""
        offsets = np.arange(0, scores.size + 1, scores.shape[1])
        return cls(scores.ravel(), offsets, scores.argmax(1))

    def softmax_at(self, places: np.ndarray, sharpness: float) -> np.ndarray:
        log_probs = normalize_runs(np.float32(sharpness) * self.scores, self.offsets)
        return np.exp(log_probs[self.offsets[:-1] + places])


class Scale(NamedTuple):
    """Turns scores into probabilities: a softmax of `sharpness` × scores, then a calibration."""

    sharpness: float = 1.0
    calibration: Calibration = Calibration()

    def __call__(self, choices: Choices, discount: np.ndarray | float = 1.0) -> np.ndarray:
        """Return the probability (N,) that each choice is right."""
        return self.calibration(discount * choices.softmax_at(choices.chosen, self.sharpness))

    def towards(self, other: "Scale", share: float) -> "Scale":
        """Move the calibration that share of the way to another's. The sharpness stays."""
        return self._replace(calibration=self.calibration.towards(other.calibration, share))

    def fitted(self, choices: Choices, discount: np.ndarray | float = 1.0) -> "Scale":
        """Fit a new scale to the gold choices, with this one as the prior."""
        from scipy.optimize import minimize_scalar

        gold = choices.gold
        assert gold is not None

        def loss(change: float) -> float:
            probs = choices.softmax_at(gold.clip(0), self.sharpness * np.exp(change))
            penalty = (change / _PRIOR_DEVIATION) ** 2 / 2
            return -np.log(probs[gold >= 0] + 1e-4, dtype=float).sum() + penalty

        sharpness = self.sharpness * float(np.exp(minimize_scalar(loss, bounds=(-3, 4)).x))
        probs = discount * choices.softmax_at(choices.chosen, sharpness)
        calibration = self.calibration.fitted(probs[gold >= 0], (choices.chosen == gold)[gold >= 0])
        return Scale(sharpness, calibration)


class Confidence(NamedTuple):
    heads: Scale = Scale()
    labels: Scale = Scale()

    @classmethod
    def usual(cls, total_trust: float, *, has_reviser: bool = False) -> "Confidence":
        """Return the scales that usually suit small corpora, which tuning starts from."""
        # A reviser mostly repeats its draft. Averaging several members' label scores flattens them.
        heads = (0.25 if has_reviser else 0.42) / total_trust**0.6
        labels = 0.8 * min(total_trust, 3) ** 0.8
        return cls(Scale(heads, Calibration(0.95, 0)), Scale(labels, Calibration(1.05, 0.2)))

    @classmethod
    def updated(cls, updates: Updates) -> "Confidence":
        """Return the scales that usually suit a network alone, once it has had those updates."""
        heads, labels = np.exp(np.multiply([-0.34, -0.155], updates.log_passes)) * [2.3, 1.35]
        usual = cls.usual(1)
        return cls(
            usual.heads._replace(sharpness=float(heads)),
            usual.labels._replace(sharpness=float(labels)),
        )

    def lowered(self, log_odds: float) -> "Confidence":
        heads, labels = (
            own._replace(calibration=Calibration(own.calibration[0], own.calibration[1] - log_odds))
            for own in self
        )
        return Confidence(heads, labels)

    def of_labels(self, labels: Choices, head_probs: np.ndarray) -> np.ndarray:
        return self.labels(labels, _label_discount(head_probs))

    def fitted(self, heads: Choices, labels: Choices) -> "Confidence":
        for_heads = self.heads.fitted(heads)
        for_labels = self.labels.fitted(labels, _label_discount(for_heads(heads)))
        return Confidence(for_heads, for_labels)


def allow_for_given(
    layer: str, probs: np.ndarray, words: Words, has_tag: np.ndarray, has_head: np.ndarray
) -> np.ndarray:
    """Raise probabilities by the shares of each sentence's tags and heads that were given.

    Given cells make the parser right more often, but its scores hardly show it. All are (N,).
    """
    per_tag, per_head = _WORTH_OF_GIVEN[layer]
    worth = per_tag * words.count(has_tag) + per_head * words.count(has_head)
    odds_ratio = np.exp(worth[words.sentence_ids] / words.lengths[words.sentence_ids])
    return probs * odds_ratio / (1 + probs * (odds_ratio - 1))


def _label_discount(head_probs: np.ndarray) -> np.ndarray:
    """Return the chance that a label which suits the chosen head is right, given the head's."""
    return _LABEL_WITHOUT_HEAD + (1 - _LABEL_WITHOUT_HEAD) * head_probs
