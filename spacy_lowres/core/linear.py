"""Linear models, trained by scikit-learn and kept as plain arrays.

Only training imports scikit-learn, which is slow to load.
"""

import warnings
from typing import Any, Self

import numpy as np

from .compiled import compiled, inlined
from .hashing import build_table, find, find_each, one_hot, prefetch_slot
from .intrinsics import BLOCK, prefetch, sum_rows
from .storage import State, check_arrays

# Logistic regression drops smaller weights. They are the majority, and change few decisions.
_MIN_WEIGHT = 0.005
# How many examples `score_classes` should get at a time, for their weights to stay in the cache.
FEW = 6


class LinearModel:
    """A linear model over hashed features: an example scores the sum of its keys' weights.

    Examples are given as keys (examples, templates). A binary or ranking model has one weight for
    each of its F keys, and its scores are log-odds. A multiclass model has K, one for each class.

    table: from a key to its row of `weights`.
    weights: (F + 1,) or (F + 1, K padded to whole blocks). The last row is zero, and unknown keys
        find it at index -1.
    classes: (K,) the class of each column. Only a multiclass model has them.
    """

    def __init__(self, state: State | None = None) -> None:
        state = state or {"keys": np.empty(0, np.int64), "weights": np.empty(0, np.float16)}
        self._keys, weights = state["keys"], state["weights"]
        self.classes: Any = state.get("classes")
        columns = () if self.classes is None else (len(self.classes),)
        check_arrays(weights.shape == (len(self._keys), *columns))
        self.table = build_table(self._keys)
        if self.classes is None:
            self.weights = np.zeros(len(weights) + 1, dtype=np.float32)
        else:
            self.weights = _zero_blocks(len(weights) + 1, len(self.classes))
        self._unpadded = tuple(map(slice, weights.shape))
        self.weights[self._unpadded] = weights

    @classmethod
    def fit_binary(cls, keys: np.ndarray, labels: np.ndarray, *, cost: float) -> Self:
        """Learn boolean `labels` (examples,) by logistic regression."""
        known, examples = one_hot(keys)
        return cls._fit_logistic(known, _scale_rows(examples, np.where(labels, 1.0, -1.0)), cost)

    @classmethod
    def fit_ranking(
        cls, keys: np.ndarray, better: np.ndarray, worse: np.ndarray, *, cost: float
    ) -> Self:
        """Learn to score each row `better[i]` of `keys` above the row `worse[i]`."""
        known, examples = one_hot(keys)
        return cls._fit_logistic(known, examples[better] - examples[worse], cost)

    @classmethod
    def _fit_logistic(cls, known: np.ndarray, positives: Any, cost: float) -> Self:
        """Learn to give a positive score to each row of a sparse matrix over the `known` keys."""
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
        weights = _fit_quietly(model, _scale_rows(positives, signs), signs).coef_[0]
        used = np.abs(weights) > _MIN_WEIGHT
        return cls({"keys": known[used], "weights": weights[used].astype(np.float16)})

    @classmethod
    def fit_multiclass(
        cls, keys: np.ndarray, classes: np.ndarray, *, cost: float, seed: int
    ) -> Self:
        """Learn `classes` (examples,) with a Crammer-Singer SVM."""
        known, examples = one_hot(keys)
        settings = {"multi_class": "crammer_singer", "C": cost, "tol": 0.1, "fit_intercept": False}
        weights = fit_svm(examples, classes, seed=seed, **settings)[0].astype(np.float16)
        used = weights.any(1)
        return cls({"classes": np.unique(classes), "keys": known[used], "weights": weights[used]})

    def state(self) -> State:
        state = {"keys": self._keys, "weights": self.weights[self._unpadded].astype(np.float16)}
        return state if self.classes is None else {"classes": self.classes, **state}

    def scores(self, keys: np.ndarray) -> np.ndarray:
        """Return each example's score (examples,), or its score for each class (examples, K)."""
        dtype = np.float64 if self.classes is None else np.float32
        scores = np.empty((len(keys), *self.weights.shape[1:]), dtype)
        _score_all(self.table, self.weights, keys.copy(), scores)
        return scores if self.classes is None else scores[:, : len(self.classes)]


def _zero_blocks(n_rows: int, n_columns: int) -> np.ndarray:
    """Return a matrix with at least `n_columns`, in which each block is one cache line."""
    width = -(-n_columns // BLOCK) * BLOCK
    room = np.zeros(n_rows * width + BLOCK, dtype=np.float32)
    start = -room.ctypes.data % (BLOCK * room.itemsize) // room.itemsize
    return room[start : start + n_rows * width].reshape(n_rows, width)


def fit_svm(
    examples: Any, classes: np.ndarray, *, seed: int, **settings: Any
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights (features, K) and biases (K,) of the K classes, in sorted order."""
    from sklearn.svm import LinearSVC

    n_classes = len(np.unique(classes))
    if n_classes < 2 or not examples.shape[1]:
        return np.zeros((examples.shape[1], n_classes)), np.zeros(n_classes)
    svm = _fit_quietly(LinearSVC(random_state=seed, **settings), examples, classes)
    weights, biases = svm.coef_.T, svm.intercept_ + np.zeros(len(svm.coef_))
    if n_classes == 2:  # scikit-learn keeps only the second class's lead over the first.
        return weights * [-0.5, 0.5], biases * [-0.5, 0.5]
    return weights, biases


def _fit_quietly(model: Any, examples: Any, labels: np.ndarray) -> Any:
    from sklearn.exceptions import ConvergenceWarning

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.filterwarnings("ignore", "The number of unique classes")
        return model.fit(examples, labels)


def _scale_rows(sparse: Any, factors: np.ndarray) -> Any:
    return sparse.multiply(factors[:, None]).tocsr()


@inlined
def score(table: np.ndarray, weights: np.ndarray, keys: np.ndarray) -> float:
    """Score one example with a binary or ranking model. This overwrites `keys`."""
    find_each(table, keys)
    total = 0.0
    for row in keys:
        total += weights[row]
    return total


@inlined
def score_classes(
    table: np.ndarray, weights: np.ndarray, keys: np.ndarray, out: np.ndarray
) -> None:
    """Score a few examples with a multiclass model. This overwrites their `keys`.

    The rows of `out` are as long as those of `weights`, with the padding. Each pass over the
    examples prefetches what the next will read, so that the waits for memory overlap.
    """
    n_rows, width = weights.shape
    for example in range(len(keys)):
        for i in range(keys.shape[1]):
            prefetch_slot(table, keys[example, i])
    for example in range(len(keys)):
        for i in range(keys.shape[1]):
            row = find(table, keys[example, i])
            keys[example, i] = start = (row + n_rows * (row < 0)) * width
            for column in range(0, width, BLOCK):
                prefetch(weights, start + column)
    for example in range(len(keys)):
        for column in range(0, width, BLOCK):
            sum_rows(weights, keys[example], column, out[example])


@compiled
def _score_all(table: np.ndarray, weights: np.ndarray, keys: np.ndarray, out: np.ndarray) -> None:
    if weights.ndim == 1:  # numba compiles only the branch that fits the arrays.
        for i in range(len(keys)):
            out[i] = score(table, weights, keys[i])
    else:
        for i in range(0, len(keys), FEW):
            score_classes(table, weights, keys[i : i + FEW], out[i : i + FEW])
