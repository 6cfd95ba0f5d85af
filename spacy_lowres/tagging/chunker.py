"""Label chunks from words and their tags with a CRF."""

from collections.abc import Iterable, Sequence

import numpy as np

from ..core.storage import State, check_setting
from ..core.words import BLANK, Words, distinct, indices_of, strings
from .bio import INSIDE, legal_transitions, to_iob2
from .boundary_hmm import BoundaryHMM
from .chunk_features import Templates
from .crf import CRF, Decoded, atomic_parts, folds

_SECTIONS = 8
# This score rules a transition out, but is finite so that given labels can still force it.
_FORBIDDEN = -200.0


class Chunker:
    """A CRF over BIO labels. Two of its templates' columns come from models of their own.

    boundary: `B`, `I` or `O` from an HMM, the first stage of Avinesh and Karthik (2007).
    section: which eighth of the corpus a sentence is in, or for a new one is most like.
        Conventions change between a corpus's sources and annotators, and this keeps them apart.
    """

    def __init__(self, crf: CRF, templates: Templates) -> None:
        self.crf, self.templates = crf, templates
        self.reset([])
        self._hmm: BoundaryHMM | None = None
        self._sections = CRF(iterations=30, c2=1.0) if templates.uses("section") else None

    def reset(self, labels: list[str]) -> None:
        """Set the labels that `fit` is going to learn."""
        self.labels, self._is_fitted = labels, False

    def add_labels(self, labels: Iterable[str]) -> None:
        """Append the labels that are new. A fitted CRF neither favours them nor rules them out."""
        if new := [label for label in distinct(labels) if label not in self.labels]:
            self.labels = [*self.labels, *new]
            if self._is_fitted:
                self.crf.add_labels(len(new))
                self._restrict_moves()

    def fit(
        self, words: Words, taggings: Sequence[np.ndarray], labels: np.ndarray, *, seed: int
    ) -> None:
        """Learn `labels`, (N,) strings, under each of several `taggings` of the words."""
        targets = indices_of(to_iob2(words, labels), self.labels)
        boundaries = strings([*(label[0] for label in self.labels), BLANK])[targets]
        columns = {}
        if self._sections:
            sections = _sections_of(words, targets >= 0)
            parts = atomic_parts([str(i) for i in range(_SECTIONS)])
            self._sections.fit(words, np.where(targets >= 0, sections, -1), parts, seed=seed)
            columns["section"] = strings(map(str, sections))
        extra = []
        for tags in taggings:
            if self.templates.uses("boundary"):
                self._hmm = BoundaryHMM.fit(words, tags, boundaries)
                columns["boundary"] = _jackknife_boundaries(words, tags, boundaries, seed=seed)
            extra += self.templates.features(words, {**columns, "tag": tags})
        repeated, rows = words.select(np.tile(np.arange(words.n_sentences), len(taggings)))
        self.crf.fit(repeated, targets[rows], atomic_parts(self.labels), seed=seed, extra=extra)
        self._restrict_moves()

    def _restrict_moves(self) -> None:
        self._is_fitted = True
        self.crf.forbid(~legal_transitions(self.labels), _FORBIDDEN)
        if self._sections:
            self._sections.forbid(~np.eye(_SECTIONS, dtype=bool), _FORBIDDEN)

    def decode(self, words: Words, tags: np.ndarray, prior: np.ndarray, weight: float) -> Decoded:
        """Decode as `CRF.decode` does, allowing only well-formed chunks."""
        columns = {"tag": tags}
        if self._hmm:
            columns["boundary"] = self._hmm(words, tags)
        if self._sections:
            columns["section"] = strings(map(str, self._sections.tag(words)))
        prior = prior.copy()
        is_inside = np.array([label[0] == INSIDE for label in self.labels])
        prior[np.ix_(words.offsets[:-1], is_inside)] += _FORBIDDEN
        extra = self.templates.features(words, columns)
        return self.crf.decode(words, extra=extra, prior=prior, weight=weight)

    def state(self) -> State:
        return {
            "labels": self.labels,
            "templates": self.templates.texts,
            "crf": self.crf.state(),
            "hmm": self._hmm.state() if self._hmm else None,
            "sections": self._sections.state() if self._sections else None,
        }

    def load_state(self, state: State) -> None:
        check_setting("chunk templates", state["templates"], self.templates.texts)
        self.labels = state["labels"]
        self.crf.load_state(state["crf"])
        self._hmm = BoundaryHMM(state["hmm"]) if state["hmm"] else None
        if self._sections:
            self._sections.load_state(state["sections"])
        self._restrict_moves()


def _sections_of(words: Words, labelled: np.ndarray) -> np.ndarray:
    """Assign each word (N,) to a section of whole sentences, balancing the labelled words."""
    before = (np.cumsum(labelled) - labelled)[words.starts]
    return (before * _SECTIONS // labelled.sum()).clip(max=_SECTIONS - 1)


def _jackknife_boundaries(
    words: Words, tags: np.ndarray, boundaries: np.ndarray, *, seed: int
) -> np.ndarray:
    """Predict boundaries on held-out folds, so that the CRF learns how far to trust the HMM."""
    predicted = boundaries.copy()
    for (seen, seen_rows), (unseen, rows) in folds(words, boundaries != BLANK, seed=seed):
        hmm = BoundaryHMM.fit(seen, tags[seen_rows], boundaries[seen_rows])
        predicted[rows] = hmm(unseen, tags[rows])
    return predicted
