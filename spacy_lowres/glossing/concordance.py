"""Where the corpus uses each gloss: beside which words, and in which of its passages.

A text keeps to its own senses and its annotator to their own labels, so a gloss is likelier in a
sentence that resembles the passages that have it (the topic mixture of Iyer and Ostendorf 1999).
"""

from collections.abc import Sequence
from typing import Self

import numpy as np

from ..core.compiled import vectorised
from ..core.hashing import build_table, find_all, hash_strings
from ..core.softmax import softmax
from ..core.storage import BuiltFromState, State, are_indices, check_arrays
from ..core.words import offsets_of
from .alignment import AlignedWord
from .translations import runs

N_NUMBERS = 12
# Added to the key of a spelling, which may be the same string as a gloss.
_SPELLING = 2
# Phrases that occur once could be chained into the sentences that they came from.
_MIN_PHRASE_COUNT = 2
_MAX_PASSAGES = 128
_MIN_PASSAGE_WORDS = 50
# The words of a sentence are not independent evidence of its passage.
_TEMPERATURE = 2.0
# The share of a gloss's uses that is taken to be spread evenly.
_SMOOTHING = 0.2


class Concordance(BuiltFromState):
    """The state has the counts of phrases that recur, and a bag of terms for each passage."""

    def __init__(self, state: State) -> None:
        self._state = state
        n_terms, n_passages = len(state["terms"]), state["n_passages"]
        check_arrays(
            0 < n_passages <= _MAX_PASSAGES,
            all(state[name].dtype == np.int64 for name in ("phrases", "terms")),
            all(state[name].ndim == 1 for name in ("phrases", "terms", "cells")),
            state["phrases"].shape == state["phrase_counts"].shape,
            state["cells"].shape == state["cell_counts"].shape,
            are_indices(state["cells"], n_terms * n_passages),
            all((state[name] > 0).all() for name in ("phrase_counts", "cell_counts")),
        )
        self._phrases, self._terms = build_table(state["phrases"]), build_table(state["terms"])
        self._phrase_counts = np.append(state["phrase_counts"], 0)
        counts = np.zeros((n_terms + 1, n_passages), np.float32)
        counts.flat[state["cells"]] = state["cell_counts"]
        # How many times likelier each key is in each passage than at large. The last is unknown.
        lifts = (counts * n_passages + 1) / (counts.sum(1, keepdims=True) + 1)
        self._lifts = ((1 - _SMOOTHING) * lifts + _SMOOTHING).astype(np.float32)
        # What many passages have is likelier to recur than what one of them has many times.
        spreads = np.stack([counts.sum(1), (counts > 0).sum(1)], axis=1)
        self._spreads = np.log1p(spreads, dtype=np.float32) / 2

    @classmethod
    def fit(cls, sentences: Sequence[Sequence[AlignedWord]]) -> Self:
        """The sentences are in the corpus's order."""
        index: dict[AlignedWord, int] = {}
        tokens = [word for sentence in sentences for word in sentence]
        ids = np.array([index.setdefault(word, len(index)) for word in tokens], np.int64)
        types = list(index)
        glosses = hash_strings(gloss_name(m.form, m.gloss) for word in types for m in word.morphs)
        offsets = offsets_of([len(word.morphs) for word in types])
        analyses = analysis_keys(glosses, offsets)[ids]
        spellings = hash_strings(word.spelling for word in types)[ids]
        left, right = _neighbours(spellings, offsets_of([len(own) for own in sentences]))
        phrases, counts = np.unique(_phrase_keys(analyses, left, right), return_counts=True)
        recurs = counts >= _MIN_PHRASE_COUNT
        n_passages = min(1 + len(ids) // _MIN_PASSAGE_WORDS, _MAX_PASSAGES)
        passages = np.arange(len(ids)) * n_passages // max(len(ids), 1)
        owners, steps = runs(offsets[ids], offsets[ids + 1])
        terms = np.concatenate(
            [spellings + _SPELLING, analyses, analyses + spellings, glosses[steps]]
        )
        known, rows = np.unique(terms, return_inverse=True)
        cells = rows * n_passages + np.concatenate([np.tile(passages, 3), passages[owners]])
        cells, cell_counts = np.unique(cells, return_counts=True)
        return cls(
            {
                "phrases": phrases[recurs],
                "phrase_counts": counts[recurs].astype(np.int32),
                "terms": known,
                "n_passages": n_passages,
                "cells": cells,
                "cell_counts": cell_counts.astype(np.int32),
            }
        )

    def describe(
        self,
        spellings: np.ndarray,
        offsets: np.ndarray,
        word_ids: np.ndarray,
        analyses: np.ndarray,
        stems: np.ndarray,
    ) -> np.ndarray:
        """Return numbers (O, N_NUMBERS) for options, from the keys of their glosses and stems (O,).

        spellings, offsets: the keys of the words (N,), and where the sentences start (S + 1,).
        word_ids: (O,) each option's word.
        """
        left, right = _neighbours(spellings, offsets)
        phrases = _phrase_keys(analyses, left[word_ids], right[word_ids])
        counts = self._phrase_counts[find_all(self._phrases, phrases.ravel())].reshape(3, -1)
        word_rows = find_all(self._terms, spellings + _SPELLING)
        evidence = np.log(self._lifts[word_rows]) / _TEMPERATURE
        totals = np.add.reduceat(evidence, offsets[:-1]).repeat(np.diff(offsets), axis=0)
        passages = softmax(totals - evidence)
        rows = [find_all(self._terms, keys) for keys in (analyses, stems)]
        lifts = [np.log(_mix_passages(self._lifts, own, passages, word_ids)) for own in rows]
        own_spread = self._spreads[find_all(self._terms, analyses + spellings[word_ids]), 1]
        columns = [
            *np.log1p(counts) / 2,
            *lifts,
            passages.max(1)[word_ids],
            *(self._spreads[own] for own in rows),
            own_spread,
            own_spread - self._spreads[word_rows[word_ids], 1],
        ]
        return np.column_stack(columns)


def gloss_name(form: str, gloss: str) -> str:
    """Return what stands for a morpheme's meaning: its gloss, or else its form."""
    return gloss or f"\t{form.lower()}"


def analysis_keys(glosses: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Return a key for each run of glosses' keys."""
    return np.diff(offsets_of(glosses)[offsets]) + 1


def _neighbours(spellings: np.ndarray, offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    padded = np.insert(spellings, offsets, 0)
    places = np.arange(len(spellings)) + np.arange(len(offsets) - 1).repeat(np.diff(offsets))
    return padded[places], padded[places + 2]


def _phrase_keys(analyses: np.ndarray, left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return analyses + np.stack([3 * left + 1, 5 * right + 2, 7 * left + 11 * right + 3])


@vectorised
def _mix_passages(
    lifts: np.ndarray, rows: np.ndarray, passages: np.ndarray, word_ids: np.ndarray
) -> np.ndarray:
    mixed = np.empty(len(rows), np.float32)
    for i in range(len(rows)):
        total, own, weights = np.float32(0), lifts[rows[i]], passages[word_ids[i]]
        for passage in range(len(own)):
            total += own[passage] * weights[passage]
        mixed[i] = total
    return mixed
