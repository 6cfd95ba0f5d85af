"""Multiply taggers' distributions: a product of experts (Hinton 2002), whose weights sum to 1.

The taggers may have different labels. The product has the more detailed tagger's, and the other
only shifts probability between the groups of labels that it can tell apart.
"""

from functools import lru_cache
from typing import Any, NamedTuple, Protocol

import numpy as np

from ..core.calibration import NO_UPDATES, Updates
from ..core.compiled import compiled
from ..core.softmax import softmax
from ..core.words import Words, indices_of
from .crf import Decoded
from .tagset import Tagset

_LEAST_PROBABILITY = np.float32(1e-30)
# An earlier tagger leaves every label at least this probability, so that it has no veto.
_LEAST_LEFT = np.float32(1e-3)


class Decoder(Protocol):
    def __call__(
        self, layer: str, words: Words, rows: np.ndarray, prior: np.ndarray, power: float = 1.0
    ) -> Decoded:
        """Decode one layer (`coarse`, `fine` or `xpos`) for some words of a batch.

        rows: the words' rows in the batch.
        prior: (words or 1, labels) log-probabilities to add, with -inf for the labels ruled out.
        power: what the model's own log-probabilities are multiplied by first.
        """


class Opinion(NamedTuple):
    """What a tagger, or a product of taggers, makes of a batch.

    weight: its weight in a product.
    updates: those of the network among its taggers that has moved furthest.
    tagger: the component whose labels it has.
    """

    tagset: Tagset
    coarse_only: bool
    decode: Decoder
    weight: float
    updates: Updates = NO_UPDATES
    tagger: Any = None

    @property
    def first_layer(self) -> str:
        """The layer that is decoded first. The others follow from it, or are constrained by it."""
        return "coarse" if self.coarse_only else "fine"

    @property
    def has_xpos(self) -> bool:
        return bool(self.tagset.xpos) and not self.coarse_only

    @property
    def n_labels(self) -> int:
        return len(self.tagset.coarse_labels) if self.coarse_only else len(self.tagset)

    @property
    def detail(self) -> tuple[bool, bool, int]:
        """A key that is greater if it fills more columns, or knows more labels."""
        is_fine = not self.coarse_only
        fills_xpos = self.has_xpos or (is_fine and self.tagset.column == "xpos")
        return is_fine and self.tagset.has_feats, fills_xpos, self.n_labels

    def recording(self, probs: np.ndarray) -> "Opinion":
        """Return the same opinion, which also copies its first layer into `probs` (N, L)."""

        def decode(
            layer: str, words: Words, rows: np.ndarray, prior: np.ndarray, power: float = 1.0
        ) -> Decoded:
            decoded = self.decode(layer, words, rows, prior, power)
            if layer == self.first_layer:
                probs[rows] = decoded.probabilities
            return decoded

        return self._replace(decode=decode)

    def as_left(self, probs: np.ndarray | None = None) -> "Opinion":
        """Return the opinion as a later tagger gets it, given any `probs` that were recorded."""

        def decode(
            layer: str, words: Words, rows: np.ndarray, prior: np.ndarray, power: float = 1.0
        ) -> Decoded:
            if layer == "xpos":
                return self.decode(layer, words, rows, prior, power)
            if probs is None:
                left = self.decode(layer, words, rows, np.zeros_like(prior[:1])).probabilities
            else:
                left = probs[rows]
            scores = np.log(left + _LEAST_LEFT)
            scores *= power
            result = softmax(np.add(scores, prior, out=scores))
            return Decoded(result.argmax(1), result)

        return self._replace(decode=decode)


def multiply(earlier: Opinion, later: Opinion) -> Opinion:
    """Return the product. It has the labels of the one with more detail."""
    # On a tie, an updated tagger knows more of which tags a form may have.
    leads = (later.detail, later.updates != NO_UPDATES) > (earlier.detail, False)
    lead, other = (later, earlier) if leads else (earlier, later)
    weight = lead.weight + other.weight
    share = other.weight / weight if weight else float(other is later)

    def decode(
        layer: str, words: Words, rows: np.ndarray, prior: np.ndarray, power: float = 1.0
    ) -> Decoded:
        _, probs = decoded = lead.decode(layer, words, rows, prior, power)
        if not share or (layer == "xpos" and not other.has_xpos):
            return decoded
        theirs = "xpos" if layer == "xpos" else other.first_layer
        groups, n_groups = _groups(lead.tagset, layer, other.tagset, theirs)
        # The last group has the labels that the other tagger lacks. Their probability stays.
        own = _sum_groups(probs, groups, n_groups) + _LEAST_PROBABILITY
        shared = own[:, :-1]
        total = shared.sum(1, keepdims=True)
        is_open = (shared > _LEAST_PROBABILITY) | (total < 2 * n_groups * _LEAST_PROBABILITY)
        prior = np.where(is_open, (1 - share) * np.log(shared), -np.inf)
        blended = other.decode(theirs, words, rows, prior, share * power).probabilities
        own[:, :-1], own[:, -1] = blended * total / shared, 1
        return Decoded(_scale_groups(probs, groups, own), probs)

    return lead._replace(decode=decode, weight=weight, updates=min(lead.updates, other.updates))


@lru_cache(maxsize=16)
def _groups(ours: Tagset, layer: str, theirs: Tagset, their_layer: str) -> tuple[np.ndarray, int]:
    """Return for each of our labels (L,) the index of theirs that it falls under, and their number.

    A label that falls under none has that number as its index.
    """
    if layer == "xpos":
        names, their_names = ours.xpos, theirs.xpos
    elif their_layer == "coarse":
        names = ours.coarse_labels if layer == "coarse" else ours.coarse
        their_names = theirs.coarse_labels
    elif theirs.has_feats:
        names, their_names = ours.labels, theirs.labels
    else:
        names, their_names = ours.coarse_labels if layer == "coarse" else ours.main, theirs.main
    return (indices_of(names, their_names) % (len(their_names) + 1)).astype(np.uint32), len(
        their_names
    )


@compiled
def _sum_groups(probs: np.ndarray, groups: np.ndarray, n_groups: int) -> np.ndarray:
    """Return the sums (N, n_groups + 1) of `probs` (N, L) over each group of labels."""
    sums = np.zeros((len(probs), n_groups + 1), dtype=np.float32)
    for word in range(len(probs)):
        # A group's labels mostly stand together, and a register sums them faster than memory.
        total, group = np.float32(0), groups[0]
        for label in range(len(groups)):
            if groups[label] != group:
                sums[word, group] += total
                total, group = np.float32(0), groups[label]
            total += probs[word, label]
        sums[word, group] += total
    return sums


@compiled
def _scale_groups(probs: np.ndarray, groups: np.ndarray, factors: np.ndarray) -> np.ndarray:
    """Multiply `probs` (N, L) in place by their groups' factors, and return the best labels."""
    best = np.zeros(len(probs), dtype=np.int64)
    for word in range(len(probs)):
        top = np.float32(-1)
        for label in range(len(groups)):
            probs[word, label] = value = probs[word, label] * factors[word, groups[label]]
            if value > top:
                top, best[word] = value, label
    return best
