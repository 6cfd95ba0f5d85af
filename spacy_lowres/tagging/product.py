"""Multiply taggers' distributions: a product of experts (Hinton 2002), whose weights sum to 1.

The taggers may have different labels. The product has the more detailed tagger's, and the other
only shifts probability between the groups of labels that it can tell apart.
"""

from functools import lru_cache
from typing import NamedTuple, Protocol

import numpy as np

from ..core.compiled import compiled
from ..core.words import Words, indices_of
from .crf import Decoded
from .tagset import Tagset

_LEAST_PROBABILITY = np.float32(1e-30)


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
    freshness: 1 as fitted. It falls towards 0 as a network is updated with other sentences.
    """

    tagset: Tagset
    coarse_only: bool
    decode: Decoder
    weight: float
    freshness: float = 1.0

    @property
    def first_layer(self) -> str:
        """The layer that is decoded first. The others follow from it, or are constrained by it."""
        return "coarse" if self.coarse_only else "fine"

    @property
    def has_xpos(self) -> bool:
        return bool(self.tagset.xpos) and not self.coarse_only

    @property
    def detail(self) -> tuple[bool, bool, int]:
        """A key that is greater for an opinion that fills more columns, or knows more labels."""
        tagset = self.tagset
        if self.coarse_only:
            return False, False, len(tagset.coarse_labels)
        return tagset.has_feats, self.has_xpos or tagset.column == "xpos", len(tagset)


def multiply(earlier: Opinion, later: Opinion) -> Opinion:
    """Return the product. It has the `earlier` one's labels, unless the `later` has more detail."""
    lead, other = (later, earlier) if later.detail > earlier.detail else (earlier, later)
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
        probs *= own.take(groups, 1)
        return Decoded(probs.argmax(1), probs)

    return lead._replace(
        decode=decode, weight=weight, freshness=min(lead.freshness, other.freshness)
    )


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
    return indices_of(names, their_names) % (len(their_names) + 1), len(their_names)


@compiled
def _sum_groups(probs: np.ndarray, groups: np.ndarray, n_groups: int) -> np.ndarray:
    sums = np.zeros((len(probs), n_groups + 1), dtype=np.float32)
    for word in range(len(probs)):
        for label in range(len(groups)):
            sums[word, groups[label]] += probs[word, label]
    return sums
