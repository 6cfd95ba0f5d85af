"""Choose among a form's candidate lemmas, with a log-linear model.

A candidate scores the weights of its keys plus `weights @ numbers`, and a softmax runs over the
form's candidates.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ..core.compiled import compiled, uncounted
from ..core.hashing import encode, extend, prefetch_slot
from ..core.linear import LinearModel, score
from ..core.softmax import normalize
from ..core.storage import BuiltFromState, State, check_arrays
from .lemma_candidates import Candidates, copy_row, describe_candidates, make_room
from .lemma_edits import LEMMA, Edits, Examples, PlainEdit, Tables
from .lemma_features import FAMILIARITY, N_NUMBERS
from .lemma_training import fit_weights

# An unsure edit is worse than the form itself. These are the probabilities that an edit needs if
# the corpus has its lemma, and if the corpus lacks it, so that it may be no word at all.
_MIN_PROBS = (0.15, 0.56)
_MIN_WEIGHT = 0.005


class _Model(NamedTuple):
    key_table: np.ndarray
    key_weights: np.ndarray
    number_weights: np.ndarray  # (N_NUMBERS,)
    min_probs: np.ndarray  # (2,) as `_MIN_PROBS`


class LemmaRanker(BuiltFromState):
    """Picks the likeliest lemma among the form itself and the edits that are sure enough."""

    def __init__(self, state: State) -> None:
        self._state, linear = state, LinearModel(state)
        # Format 1 weighs no numbers, and allows any edit.
        weights = np.array(state.get("number_weights", [0] * N_NUMBERS), float)
        min_probs = np.array(state.get("min_probs", [0, 0]), float)
        check_arrays(weights.shape == (N_NUMBERS,), min_probs.shape == (2,))
        self._model = _Model(linear.table, linear.weights, weights, min_probs)

    @classmethod
    def fit(cls, examples: Examples, contexts: np.ndarray, edits: Edits, *, seed: int) -> Self:
        """Learn from E examples, with the keys (E, 3) of each one's tag, fine tag and shape."""
        known, key_weights, weights = fit_weights(examples, contexts, edits.tables, seed=seed)
        used = np.abs(key_weights) > _MIN_WEIGHT
        return cls(
            {
                "keys": known[used],
                "weights": key_weights[used].astype(np.float16),
                "number_weights": weights.tolist(),
                "min_probs": list(_MIN_PROBS),
            }
        )

    def choose(
        self, forms: Sequence[str], contexts: np.ndarray, edits: Edits
    ) -> tuple[list[PlainEdit], list[float]]:
        """Return each form's edit, and the probability of its lemma. `contexts` is as for `fit`."""
        best, probs = _choose(*encode(forms), contexts, edits.tables, self._model)
        added = edits.additions
        starts, ends, *sides = best.T.tolist()
        fronts, backs = (map(added.__getitem__, side) for side in sides)
        return list(zip(starts, ends, fronts, backs, strict=True)), probs.tolist()


@compiled
def _choose(
    codes: np.ndarray,
    offsets: np.ndarray,
    contexts: np.ndarray,
    tables: Tables,
    model: _Model,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each form's best edit (forms, 4), and its lemma's probability (forms,)."""
    best, best_probs = np.empty((len(contexts), LEMMA), np.int64), np.empty(len(contexts))
    spellings, found = make_room(offsets, tables)
    weights = model.number_weights
    for word in range(len(contexts)):
        form = codes[offsets[word] : offsets[word + 1]]
        count = describe_candidates(form, contexts[word], tables, spellings, weights, found)
        unchanged = extend(0, form, 0, len(form))
        top, best_probs[word] = _pick(found, count, unchanged, model)
        copy_row(found.edits[top, :LEMMA], best[word])
    return best, best_probs


@uncounted
def _pick(found: Candidates, count: int, unchanged: int, model: _Model) -> tuple[int, float]:
    """Return the best of the first `count` candidates, and its lemma's probability.

    unchanged: the key of the form. That is always a candidate.
    """
    edits, keys, numbers, probs = found
    for i in range(count):
        for key in keys[i]:  # The waits for memory then overlap.
            prefetch_slot(model.key_table, key)
    for i in range(count):
        probs[i] += score(model.key_table, model.key_weights, keys[i])
    normalize(probs[:count])
    for i in range(count):
        probs[i] = np.exp(probs[i])
    top, top_prob = 0, -1.0
    for i in range(count):
        prob = 0.0
        for j in range(count):  # Several edits may lead to one lemma.
            prob += probs[j] * (edits[j, LEMMA] == edits[i, LEMMA])
        is_sure = prob >= model.min_probs[int(numbers[i, FAMILIARITY] == 0)]
        if prob > top_prob and (is_sure or edits[i, LEMMA] == unchanged):
            top, top_prob = i, prob
    return top, min(top_prob, 1.0)
