"""List a form's plausible lemmas with their features, for training and for prediction alike."""

from typing import NamedTuple

import numpy as np

from ..core.compiled import compiled, inlined, uncounted
from ..core.hashing import extend
from .lemma_edits import LEMMA, MAX_CANDIDATES, Tables, find_candidates
from .lemma_features import N_NUMBERS, N_TEMPLATES, Spellings, fill_keys, fill_numbers
from .lemma_letters import new_spelling

# A candidate whose numbers trail the best one's by this much is dropped before its keys are made.
_BEAM = 2.5


class Candidates(NamedTuple):
    """Room for one form's candidates, with `MAX_CANDIDATES` rows."""

    edits: np.ndarray  # (rows, 5) as `find_candidates` writes them
    keys: np.ndarray  # (rows, N_TEMPLATES)
    numbers: np.ndarray  # (rows, N_NUMBERS)
    scores: np.ndarray  # (rows,)


@compiled
def make_room(offsets: np.ndarray, tables: Tables) -> tuple[Spellings, Candidates]:
    """Make what `describe_candidates` writes to, for the forms that have these offsets."""
    size = 2 * _longest(tables.addition_offsets) + _longest(offsets)
    return (new_spelling(size), new_spelling(size)), Candidates(
        np.empty((MAX_CANDIDATES, 5), np.int64),
        np.empty((MAX_CANDIDATES, N_TEMPLATES), np.int64),
        np.empty((MAX_CANDIDATES, N_NUMBERS)),
        np.empty(MAX_CANDIDATES),
    )


@inlined
def _longest(offsets: np.ndarray) -> int:
    longest = 0
    for i in range(len(offsets) - 1):
        longest = max(longest, offsets[i + 1] - offsets[i])
    return longest


@uncounted
def describe_candidates(
    form: np.ndarray,
    context: np.ndarray,
    tables: Tables,
    spellings: Spellings,
    weights: np.ndarray,
    out: Candidates,
) -> int:
    """Write a form's candidates and their features into `out`, and return their number.

    `out.scores` gets what the numbers score with these `weights`. The form itself is never dropped.
    """
    edits, keys, numbers, scores = out
    count, top = find_candidates(form, tables, edits), -np.inf
    fill_numbers(numbers, form, edits[:count], tables, spellings)
    for i in range(count):
        scores[i] = 0
        for j in range(N_NUMBERS):
            scores[i] += weights[j] * numbers[i, j]
        top = max(top, scores[i])
    n_kept, unchanged = 0, extend(0, form, 0, len(form))
    for i in range(count):
        if scores[i] > top - _BEAM or edits[i, LEMMA] == unchanged:
            copy_row(edits[i], edits[n_kept])
            copy_row(numbers[i], numbers[n_kept])
            scores[n_kept] = scores[i]
            fill_keys(keys[n_kept], form, context, edits[i], tables)
            n_kept += 1
    return n_kept


@inlined
def copy_row(source: np.ndarray, target: np.ndarray) -> None:
    """As `target[:] = source`, which is slow to compile."""
    for i in range(len(source)):
        target[i] = source[i]
