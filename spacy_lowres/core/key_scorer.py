"""Logistic regression over features given as keys: for yes-or-no questions, and for ranking."""

import warnings
from typing import Any

import numpy as np

from .compiled import compiled, inlined
from .hashing import build_table, find_each, one_hot
from .storage import State, check_arrays

# Smaller weights change no decision that matters, and most weights are smaller.
_MIN_WEIGHT = 0.005


class KeyScorer:
    """A weight for each known key. An example scores the sum of its keys' weights, a log-odds.

    table: from a key to its index in `weights`, which end in a 0 for the unknown ones.
    """

    def __init__(self, state: State | None = None) -> None:
        self._state = state or {"keys": np.empty(0, np.int64), "weights": np.empty(0, np.float16)}
        check_arrays(self._state["keys"].shape == self._state["weights"].shape)
        self.table = build_table(self._state["keys"])
        self.weights = np.append(self._state["weights"], 0).astype(np.float32)

    @classmethod
    def fit(cls, keys: np.ndarray, labels: np.ndarray, *, cost: float) -> "KeyScorer":
        """Learn boolean `labels` (examples,) from `keys` (examples, templates)."""
        known, examples = one_hot(keys)
        return cls._fit(known, _scale_rows(examples, np.where(labels, 1.0, -1.0)), cost)

    @classmethod
    def fit_ranking(
        cls, keys: np.ndarray, better: np.ndarray, worse: np.ndarray, *, cost: float
    ) -> "KeyScorer":
        """Learn to score each row `better[i]` of `keys` above the row `worse[i]`."""
        known, examples = one_hot(keys)
        return cls._fit(known, examples[better] - examples[worse], cost)

    @classmethod
    def _fit(cls, known: np.ndarray, positives: Any, cost: float) -> "KeyScorer":
        from sklearn.exceptions import ConvergenceWarning  # Slow to import; only training needs it.
        from sklearn.linear_model import LogisticRegression

        if not positives.shape[0]:
            return cls()
        if positives.shape[0] == 1:
            positives, cost = positives[[0, 0]], cost / 2
        # With no intercept, negating an example and its label changes nothing. That supplies
        # the two classes that scikit-learn insists on.
        signs = np.resize([1.0, -1.0], positives.shape[0])
        model = LogisticRegression(
            C=cost, fit_intercept=False, solver="liblinear", dual=True, tol=0.1, random_state=0
        )
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)
            weights = model.fit(_scale_rows(positives, signs), signs).coef_[0]
        used = np.abs(weights) > _MIN_WEIGHT
        return cls({"keys": known[used], "weights": weights[used].astype(np.float16)})

    def state(self) -> State:
        return self._state

    def scores(self, keys: np.ndarray) -> np.ndarray:
        """(examples,)"""
        return _score_all(self.table, self.weights, keys.copy())


def _scale_rows(sparse: Any, factors: np.ndarray) -> Any:
    return sparse.multiply(factors[:, None]).tocsr()


@inlined
def score(table: np.ndarray, weights: np.ndarray, keys: np.ndarray) -> float:
    """`keys` are replaced by their indices."""
    find_each(table, keys)
    total = 0.0
    for index in keys:
        total += weights[index]
    return total


@compiled
def _score_all(table: np.ndarray, weights: np.ndarray, keys: np.ndarray) -> np.ndarray:
    scores = np.empty(len(keys))
    for i in range(len(keys)):
        scores[i] = score(table, weights, keys[i])
    return scores
