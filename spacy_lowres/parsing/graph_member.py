"""A first-order graph parser on hashed features: a log-linear choice of each word's head."""

import numpy as np

from ..compiled import compiled, inlined
from ..softmax import normalize
from ..storage import State, check_arrays
from .arc_features import MAX_KEYS, TEMPLATES, arc_keys, describe_words
from .linear import KeyClassifier
from .member import Member, Proposal, Sentences, Treebank
from .spanning_tree import best_trees

_TABLE_SIZE = 2**20
_N_LABEL_KEYS = len(TEMPLATES)
# Turns the label SVM's margins into rough logits.
_LABEL_SHARPNESS = 2.0
_IMPOSSIBLE = -1e4


class GraphMember(Member):
    """Scores every possible arc, so its errors are unlike a transition parser's.

    epochs, learn_rate: of AdaGrad.
    """

    # More than the network's, whose log-probabilities are far more extreme.
    trust = 2.0

    def __init__(self, epochs: int = 3, learn_rate: float = 0.1) -> None:
        self.epochs, self.learn_rate = epochs, learn_rate

    def fit(self, treebank: Treebank, *, seed: int) -> None:
        words, heads = treebank.words, treebank.heads
        views = describe_words(treebank.sentences)
        random = np.random.default_rng(seed)
        weights = np.zeros(_TABLE_SIZE, dtype=np.float32)
        squares = np.full(_TABLE_SIZE, 0.1, dtype=np.float32)
        lengths = words.lengths[words.sentence_ids]
        for _ in range(self.epochs):
            rows = random.permutation(np.flatnonzero(heads >= 0))
            _train_epoch(
                views, words.starts, lengths, heads, rows, self.learn_rate, weights, squares
            )
        labelled = (heads >= 0) & (treebank.labels >= 0)
        keys = _label_keys(views, words.starts, heads.clip(0))[labelled]
        labeller = KeyClassifier.fit(keys, treebank.labels[labelled], cost=0.03, seed=seed)
        self.load_state(
            {
                "weights": weights.astype(np.float16),
                "labeller": labeller.state(),
                "n_labels": len(treebank.label_names),
            }
        )

    def parse(self, sentences: Sentences) -> Proposal:
        words = sentences.words
        views = describe_words(sentences)
        arcs = _score_arcs(views, words.starts, words.arc_offsets, self._weights)

        def score_labels(heads: np.ndarray) -> np.ndarray:
            margins = np.full((len(words), self._state["n_labels"]), -2, dtype=np.float32)
            keys = _label_keys(views, words.starts, heads)
            margins[:, self._labeller.classes] = self._labeller.scores(keys)
            return _LABEL_SHARPNESS * margins

        return Proposal(best_trees(words, arcs), arcs=arcs, score_labels=score_labels)

    def state(self) -> State:
        return self._state

    def load_state(self, state: State) -> None:
        check_arrays(state["weights"].shape == (_TABLE_SIZE,))
        self._state = state
        self._weights = state["weights"].astype(np.float32)
        self._labeller = KeyClassifier(state["labeller"])


@inlined
def _sum_weights(weights: np.ndarray, keys: np.ndarray, count: int) -> float:
    total = np.float32(0)
    for i in range(count):
        total += weights[keys[i] & (_TABLE_SIZE - 1)]
    return float(total)


@compiled
def _score_arcs(
    views: np.ndarray, starts: np.ndarray, arc_offsets: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    arcs = np.empty(arc_offsets[-1], dtype=np.float32)
    keys = np.empty(MAX_KEYS, dtype=np.int64)
    for word, first in enumerate(starts):
        scores = arcs[arc_offsets[word] : arc_offsets[word + 1]]
        for head in range(len(scores)):
            scores[head] = _sum_weights(weights, keys, arc_keys(views, first, word, head, keys))
        scores[word - first + 1] = _IMPOSSIBLE
        normalize(scores)
    return arcs


@compiled
def _train_epoch(
    views: np.ndarray,
    starts: np.ndarray,
    lengths: np.ndarray,
    heads: np.ndarray,
    rows: np.ndarray,
    learn_rate: float,
    weights: np.ndarray,
    squares: np.ndarray,
) -> None:
    """One AdaGrad step for each of `rows`."""
    keys = np.empty((lengths.max() + 1, MAX_KEYS), dtype=np.int64)
    counts = np.empty(len(keys), dtype=np.int64)
    for word in rows:
        scores = np.zeros(lengths[word] + 1, dtype=np.float32)
        for head in range(len(scores)):
            counts[head] = arc_keys(views, starts[word], word, head, keys[head])
            scores[head] = _sum_weights(weights, keys[head], counts[head])
        scores[word - starts[word] + 1] = _IMPOSSIBLE
        normalize(scores)
        for head in range(len(scores)):
            error = (head == heads[word]) - np.exp(scores[head])
            if abs(error) > 1e-3:
                for i in range(counts[head]):
                    slot = keys[head, i] & (_TABLE_SIZE - 1)
                    squares[slot] += error * error
                    weights[slot] += learn_rate * error / np.sqrt(squares[slot])


@compiled
def _label_keys(views: np.ndarray, starts: np.ndarray, heads: np.ndarray) -> np.ndarray:
    keys = np.empty((len(heads), MAX_KEYS), dtype=np.int64)
    for word, first in enumerate(starts):
        arc_keys(views, first, word, heads[word], keys[word])
    return keys[:, :_N_LABEL_KEYS].copy()
