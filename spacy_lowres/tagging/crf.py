"""A linear-chain CRF: CRFsuite trains it, and we store and decode it."""

from collections.abc import Iterator, Sequence
from copy import copy
from math import isqrt
from typing import NamedTuple

import numpy as np

from ..core.errors import check_choice
from ..core.storage import State, are_indices, check_arrays, check_setting
from ..core.words import Words, offsets_of
from . import viterbi
from .attributes import AttributeIndex, Extra
from .crfsuite import train_crfsuite
from .factors import factorize
from .features import FeatureSet, RichFeatures, WithLexicon
from .lexicon import Lexicon

JACKKNIFE_FOLDS = 5
# The most cells of a (words, labels) array to hold at once. Larger ones fall out of the cache.
MAX_CELLS = 400_000
_MIN_FACTOR_LABELS = 32
_UNSEEN = -1e4


class Decoded(NamedTuple):
    """The best label of each word (N,), and the probability of every label (N, L)."""

    labels: np.ndarray
    probabilities: np.ndarray


class CRF:
    """A CRF's settings and, once fitted, its weights.

    features: a `FeatureSet`; `RichFeatures` by default.
    algorithm: `lbfgs`, or `ap` for the averaged perceptron.
    iterations: the most passes over the corpus.
    c1, c2: the L1 and L2 penalties, for `lbfgs`.
    max_cost: the most that words × labels² may be, in millions. A larger tagset is split into
        factors, which are trained apart and decoded together. 0 never splits.
    candidates: how many labels of each word the decoder considers.
    """

    # A label is pruned if it trails the word's best by this much more than transitions can recover.
    beam = 5.0

    def __init__(
        self,
        features: FeatureSet | None = None,
        algorithm: str = "lbfgs",
        iterations: int = 50,
        c1: float = 0.0,
        c2: float = 0.05,
        max_cost: int = 20,
        candidates: int = 16,
    ) -> None:
        check_choice("CRF algorithm", algorithm, ("lbfgs", "ap"))
        self.features = features or RichFeatures()
        self.settings: dict[str, object] = {"algorithm": algorithm, "max_iterations": iterations}
        if algorithm == "lbfgs":
            self.settings |= {"c1": c1, "c2": c2}
        self.max_cost = max_cost
        self.candidates = candidates

    def with_lexicon(self, lexicon: Lexicon | None) -> "CRF":
        """Return a copy to fit or load, with added features from the lexicon if there is one."""
        crf = copy(self)
        if lexicon:
            crf.features = WithLexicon(self.features, lexicon)
        return crf

    def fit(
        self,
        words: Words,
        labels: np.ndarray,
        parts: Sequence[frozenset[str]],
        *,
        seed: int,
        extra: Extra = None,
    ) -> None:
        """Learn `labels` (N,), which index `parts`. Words labelled -1 serve only as context."""
        self._fit(words, labels, self._factorize(labels, parts), seed, extra)

    def _factorize(self, labels: np.ndarray, parts: Sequence[frozenset[str]]) -> np.ndarray:
        """Split the tagset into factors that are small enough to train within `max_cost`."""
        counts = np.bincount(labels[labels >= 0], minlength=len(parts))
        affordable = isqrt(self.max_cost * 10**6 // max(int(counts.sum()), 1))
        max_labels = max(affordable, _MIN_FACTOR_LABELS) if self.max_cost else len(parts)
        return factorize(parts, counts, max_labels)

    def _fit(
        self, words: Words, labels: np.ndarray, factors: np.ndarray, seed: int, extra: Extra
    ) -> None:
        from scipy.linalg import block_diag  # Slow to import, and only training needs it.

        index = AttributeIndex(self.features)
        items = index.learn(words, extra).of_words()
        runs = _labelled_runs(words, labels >= 0)
        sizes = factors.max(0) + 1
        firsts = offsets_of(sizes)[:-1]
        trained = [
            train_crfsuite(
                [items[run] for run in runs],
                [factor[labels[run]].tolist() for run in runs],
                size,
                seed=seed,
                **self.settings,
            )
            for factor, size in zip(factors.T, sizes, strict=True)
        ]
        attributes = np.concatenate([weights.attributes for weights in trained])
        order = np.argsort(attributes, kind="stable")
        weight_labels = [
            weights.labels + first for weights, first in zip(trained, firsts, strict=True)
        ]
        self.load_state(
            {
                "features": self.features.signature(),
                "attributes": index.tables,
                "factors": factors + firsts,
                "seen": np.isin(np.arange(len(factors)), labels),
                "weight_counts": np.bincount(attributes, minlength=len(index)),
                "weight_labels": np.concatenate(weight_labels)[order].astype(np.int32),
                "weights": np.concatenate([weights.values for weights in trained])[order],
                "transitions": block_diag(*(weights.transitions for weights in trained)),
            }
        )

    def state(self) -> State:
        return self._state

    def load_state(self, state: State) -> None:
        check_setting("CRF features", state["features"], self.features.signature())
        _check_state(state)
        self._state = state
        self._index = AttributeIndex(self.features, state["attributes"])
        self._weights = (
            offsets_of(state["weight_counts"]).astype(np.uint32),
            state["weight_labels"].astype(np.uint32),
            state["weights"].astype(np.float32),
            state["factors"].T.astype(np.uint32, order="C"),
        )
        # A label with no weights would score 0, which can beat every real one.
        self._biases = np.where(state["seen"], 0, _UNSEEN).astype(np.float32)
        self.transitions = np.zeros((len(state["factors"]),) * 2, dtype=np.float32)
        for factor in state["factors"].T:
            self.transitions += state["transitions"][factor].take(factor, 1)
        self._spread = float(np.ptp(self.transitions))

    def add_labels(self, n_labels: int) -> None:
        """Append labels that the CRF has no weights for, so that a `prior` can choose them."""
        state, unused = self._state, len(self._state["transitions"])
        factors = np.pad(state["factors"], ((0, n_labels), (0, 0)), constant_values=unused)
        seen = np.pad(state["seen"], (0, n_labels), constant_values=True)
        transitions = np.pad(state["transitions"], (0, 1))
        self.load_state(state | {"factors": factors, "seen": seen, "transitions": transitions})

    def forbid(self, moves: np.ndarray, score: float) -> None:
        """Give a very low score to the transitions flagged in (L, L), until the next load."""
        self.transitions[moves] = score
        self._spread = float(np.ptp(self.transitions))

    def decode(
        self,
        words: Words,
        *,
        extra: Extra = None,
        prior: np.ndarray | None = None,
        weight: float = 1.0,
        temperature: float = 1.0,
    ) -> Decoded:
        """Tag a batch with `weight` × the CRF's score + `prior`, an (N, L) log-probability.

        A `temperature` above 1 flattens the probabilities, and leaves the best labels as they are.
        """
        emissions = np.empty((len(words), len(self._biases)), dtype=np.float32)
        np.add(weight * self._biases, 0 if prior is None else prior, out=emissions)
        attributes = self._index.look_up(words, extra)
        totals = np.empty(len(self._state["transitions"]), dtype=np.float32)
        viterbi.score_attributes(*attributes, *self._weights, totals, float(weight), emissions)
        beam, width = 2 * weight * self._spread + self.beam, min(self.candidates, len(self._biases))
        if temperature != 1:
            emissions /= temperature
            beam, weight = beam / temperature, weight / temperature
        return Decoded(
            *viterbi.decode(emissions, self.transitions, words.offsets, width, beam, weight)
        )

    def tag(self, words: Words, extra: Extra = None) -> np.ndarray:
        """(N,) the best labels, in bounded memory."""
        labels = np.empty(len(words), dtype=np.int64)
        for chunk, rows in words.chunks(MAX_CELLS // len(self.transitions)):
            labels[rows] = self.decode(chunk, extra=_take(extra, rows)).labels
        return labels

    def jackknife(
        self,
        words: Words,
        labels: np.ndarray,
        parts: Sequence[frozenset[str]],
        *,
        seed: int,
        extra: Extra = None,
    ) -> np.ndarray:
        """Return the labels (N,) that each sentence gets from a CRF trained on the other folds.

        A tagger makes almost no errors on its own training data, so whatever learns from its output
        must learn from these (Steimel et al. 2020, section 4.2.3). This CRF is unchanged.
        """
        predicted = labels.clip(0)
        # The same factors as the whole corpus gets, or the folds would make errors of other kinds.
        factors = self._factorize(labels, parts)
        for (seen, seen_rows), (unseen, rows) in folds(words, labels >= 0, seed=seed):
            crf = copy(self)
            crf._fit(seen, labels[seen_rows], factors, seed, _take(extra, seen_rows))
            predicted[rows] = crf.tag(unseen, _take(extra, rows))
        return predicted


def _check_state(state: State) -> None:
    counts, labels, factors = state["weight_counts"], state["weight_labels"], state["factors"]
    numbers = np.fromiter((i for table in state["attributes"] for i in table.values()), np.int64)
    check_arrays(
        are_indices(numbers, len(counts)),
        are_indices(counts, len(labels) + 1),
        labels.shape == state["weights"].shape == (counts.sum(),),
        are_indices(labels, len(state["transitions"])),
        are_indices(factors, len(state["transitions"])),
        state["seen"].shape == (len(factors),),
    )


def folds(
    words: Words, labelled: np.ndarray, *, seed: int
) -> Iterator[tuple[tuple[Words, np.ndarray], tuple[Words, np.ndarray]]]:
    """Yield each fold's training and held-out parts, skipping folds with nothing to train on."""
    # Deal the labelled sentences out first, so that every fold has its share of them.
    order = np.random.default_rng(seed).permutation(words.n_sentences)
    order = order[np.argsort(words.count(labelled)[order] == 0, kind="stable")]
    for fold in range(min(JACKKNIFE_FOLDS, words.n_sentences)):
        held_out = order[fold::JACKKNIFE_FOLDS]
        others, rows = words.select(np.setdiff1d(order, held_out))
        if labelled[rows].any():
            yield (others, rows), words.select(held_out)


def _take(extra: Extra, rows: np.ndarray) -> Extra:
    return extra and [extra[row] for row in rows.tolist()]


def _labelled_runs(words: Words, labelled: np.ndarray) -> list[slice]:
    """Find the stretches of labelled words within sentences, since CRFsuite allows no gaps."""
    follows = np.append(False, labelled[:-1] & labelled[1:] & (words.positions[1:] > 0))
    starts = np.flatnonzero(labelled & ~follows)
    ends = np.flatnonzero(labelled & ~np.append(follows[1:], False)) + 1
    return [slice(start, end) for start, end in zip(starts.tolist(), ends.tolist(), strict=True)]


def atomic_parts(labels: Sequence[str]) -> list[frozenset[str]]:
    """Return the `parts` that `CRF.fit` needs, for labels that have no inner structure."""
    return [frozenset([label]) for label in labels]
