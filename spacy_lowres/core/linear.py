"""Linear SVMs, trained by scikit-learn and kept as arrays."""

import warnings
from typing import Any

import numpy as np

from .compiled import compiled, inlined
from .hashing import build_table, find_each, one_hot
from .storage import State, check_arrays


def fit_svm(
    examples: Any, classes: np.ndarray, *, seed: int, **settings: Any
) -> tuple[np.ndarray, np.ndarray]:
    """The weights (features, K) and biases (K,) of the K distinct classes, in sorted order."""
    from sklearn.exceptions import ConvergenceWarning  # Slow to import, and only training needs it.
    from sklearn.svm import LinearSVC

    n_classes = len(np.unique(classes))
    if n_classes < 2 or not examples.shape[1]:
        return np.zeros((examples.shape[1], n_classes)), np.zeros(n_classes)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        svm = LinearSVC(random_state=seed, **settings).fit(examples, classes)
    weights, biases = svm.coef_.T, svm.intercept_ + np.zeros(len(svm.coef_))
    if n_classes == 2:  # scikit-learn keeps only the second class's lead over the first.
        return weights * [-0.5, 0.5], biases * [-0.5, 0.5]
    return weights, biases


class KeyClassifier:
    """A Crammer-Singer SVM over one-hot features that are given as keys.

    classes: (K,) the class of each column of `weights`.
    table: from a key to its row of `weights` (features, K).
    """

    def __init__(self, state: State) -> None:
        check_arrays(state["weights"].shape == (len(state["keys"]), len(state["classes"])))
        self.classes, self._keys = state["classes"], state["keys"]
        self.table = build_table(state["keys"])
        self.weights = state["weights"].astype(np.float32)

    @classmethod
    def fit(
        cls, keys: np.ndarray, classes: np.ndarray, *, cost: float, seed: int
    ) -> "KeyClassifier":
        """Learn `classes` (examples,) from `keys` (examples, templates)."""
        known, examples = one_hot(keys)
        weights, _ = fit_svm(
            examples,
            classes,
            seed=seed,
            multi_class="crammer_singer",
            C=cost,
            tol=0.1,
            fit_intercept=False,
        )
        weights = weights.astype(np.float16, order="C")
        used = weights.any(1)
        return cls({"classes": np.unique(classes), "keys": known[used], "weights": weights[used]})

    def state(self) -> State:
        weights = self.weights.astype(np.float16)
        return {"classes": self.classes, "keys": self._keys, "weights": weights}

    def scores(self, keys: np.ndarray) -> np.ndarray:
        """(examples, K)"""
        return _score_all(self.table, self.weights, keys.copy())


@inlined
def score_keys(table: np.ndarray, weights: np.ndarray, keys: np.ndarray, out: np.ndarray) -> None:
    """Fill `out` (K,). `keys` are replaced by their rows."""
    find_each(table, keys)
    for column in range(len(out)):
        out[column] = 0
    for row in keys:
        if row >= 0:
            for column in range(len(out)):
                out[column] += weights[row, column]


@compiled
def _score_all(table: np.ndarray, weights: np.ndarray, keys: np.ndarray) -> np.ndarray:
    scores = np.empty((len(keys), weights.shape[1]), dtype=np.float32)
    for i in range(len(keys)):
        score_keys(table, weights, keys[i], scores[i])
    return scores
