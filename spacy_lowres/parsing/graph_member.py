"""Graph parsers on hashed features: a log-linear choice of each word's head."""

import numpy as np

from ..core.compiled import compiled, inlined
from ..core.intrinsics import prefetch
from ..core.linear import LinearModel
from ..core.softmax import IMPOSSIBLE, normalize
from ..core.storage import State, check_arrays
from .arc_features import MAX_KEYS, N_TEMPLATES, arc_keys, describe_words
from .member import Member, Proposal, Sentences, Treebank
from .spanning_tree import best_trees
from .tree_features import N_TREE_KEYS, NO_DRAFT, describe_draft, tree_keys

_TABLE_SIZE = 2**21
# Turns the label SVM's margins into rough logits.
_LABEL_SHARPNESS = 1.4
# A reviser does not score an arc whose log-probability in the draft is below this.
_WORTH_REVISING = -6.0


class GraphMember(Member):
    """Scores every possible arc, so its errors are unlike a transition parser's.

    epochs, learn_rate: the settings of AdaGrad, which trains the arcs' weights.
    """

    trust = 1.0

    def __init__(self, epochs: int = 3, learn_rate: float = 0.1) -> None:
        self.epochs, self.learn_rate = epochs, learn_rate

    def fit(self, treebank: Treebank, *, seed: int) -> None:
        words, heads = treebank.words, treebank.heads
        views = describe_words(treebank.sentences)
        draft = describe_draft(heads, words.starts) if self.revises else NO_DRAFT
        random = np.random.default_rng(seed)
        weights = np.zeros(_TABLE_SIZE, dtype=np.float32)
        squares = np.full(_TABLE_SIZE, 0.1, dtype=np.float32)
        corpus = views, draft, words.starts, words.arc_offsets, heads
        for _ in range(self.epochs):
            rows = random.permutation(np.flatnonzero(heads >= 0))
            _train_epoch(*corpus, rows, self.learn_rate, weights, squares)
        labelled = (heads >= 0) & (treebank.labels >= 0)
        keys = _label_keys(views, words.starts, heads.clip(0))[labelled]
        labeller = LinearModel.fit_multiclass(keys, treebank.labels[labelled], cost=0.03, seed=seed)
        # Round the weights as saving does, so that a reloaded model gives the same output.
        self._weights = weights.astype(np.float16).astype(np.float32)
        self._labeller, self._n_labels = labeller, len(treebank.label_names)

    def parse(self, sentences: Sentences) -> Proposal:
        words = sentences.words
        views = describe_words(sentences)
        draft, wanted = NO_DRAFT, np.ones(words.arc_offsets[-1], dtype=bool)
        if self.revises and sentences.draft:
            heads, _, log_probs, _ = sentences.draft
            draft = describe_draft(heads, words.starts)
            if log_probs is not None:
                wanted = log_probs > _WORTH_REVISING
                wanted[words.arc_offsets[:-1] + np.maximum(heads, 0)] = True
        arcs = _score_arcs(views, draft, words.starts, words.arc_offsets, wanted, self._weights)

        def score_labels(heads: np.ndarray) -> np.ndarray:
            margins = np.full((len(words), self._n_labels), -2, dtype=np.float32)
            keys = _label_keys(views, words.starts, heads)
            margins[:, self._labeller.classes] = self._labeller.scores(keys)
            return _LABEL_SHARPNESS * margins

        return Proposal(best_trees(words, arcs), arcs=arcs, score_labels=score_labels)

    def state(self) -> State:
        weights, labeller = self._weights.astype(np.float16), self._labeller.state()
        return {"weights": weights, "labeller": labeller, "n_labels": self._n_labels}

    def load_state(self, state: State) -> None:
        check_arrays(state["weights"].shape == (_TABLE_SIZE,))
        self._n_labels = state["n_labels"]
        self._weights = state["weights"].astype(np.float32)
        self._labeller = LinearModel(state["labeller"])


class ReviserMember(GraphMember):
    """Rescores the likely arcs of another member, with features of the rest of that member's tree.

    It is trained with the gold tree as the draft, which works as well as a predicted one.
    """

    trust = 1.5
    revises = True


@inlined
def _score_word(
    views: np.ndarray,
    draft: np.ndarray,
    first: int,
    length: int,
    word: int,
    heads: np.ndarray,
    weights: np.ndarray,
    keys: np.ndarray,
    counts: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Fill `scores` with the log-probabilities of a word's candidate `heads`, and note the keys."""
    for i, head in enumerate(heads):
        count = arc_keys(views, first, word, head, keys[i])
        if len(draft):
            tree_keys(views, draft, first, length, word, head, keys[i, count:])
            count += N_TREE_KEYS
        counts[i] = count
        for j in range(count):
            prefetch(weights, keys[i, j] & (_TABLE_SIZE - 1))
    for i in range(len(heads)):
        total = np.float32(0)
        for j in range(counts[i]):
            total += weights[keys[i, j] & (_TABLE_SIZE - 1)]
        scores[i] = total
    normalize(scores)


@compiled
def _score_arcs(
    views: np.ndarray,
    draft: np.ndarray,
    starts: np.ndarray,
    arc_offsets: np.ndarray,
    wanted: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    arcs = np.full(arc_offsets[-1], IMPOSSIBLE, dtype=np.float32)
    keys, counts, heads, scores = _scratch(arc_offsets)
    for word, first in enumerate(starts):
        offset, length = arc_offsets[word], arc_offsets[word + 1] - arc_offsets[word] - 1
        n = 0
        for head in range(length + 1):
            heads[n] = head
            n += wanted[offset + head] & (head != word - first + 1)
        scores[0] = 0  # A lone candidate is certain, whatever its features.
        if n > 1:
            _score_word(
                views, draft, first, length, word, heads[:n], weights, keys, counts, scores[:n]
            )
        for i in range(n):
            arcs[offset + heads[i]] = scores[i]
    return arcs


@inlined
def _scratch(arc_offsets: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return room for the keys, key counts, heads and scores of any one word's candidates."""
    size = (arc_offsets[1:] - arc_offsets[:-1]).max()
    keys = np.empty((size, MAX_KEYS + N_TREE_KEYS), dtype=np.int64)
    return keys, np.empty(size, np.int64), np.empty(size, np.int64), np.empty(size, np.float32)


@compiled
def _train_epoch(
    views: np.ndarray,
    draft: np.ndarray,
    starts: np.ndarray,
    arc_offsets: np.ndarray,
    heads: np.ndarray,
    rows: np.ndarray,
    learn_rate: float,
    weights: np.ndarray,
    squares: np.ndarray,
) -> None:
    """Take one AdaGrad step for each word in `rows`."""
    keys, counts, candidates, scores = _scratch(arc_offsets)
    for word in rows:
        first, n = starts[word], arc_offsets[word + 1] - arc_offsets[word] - 1
        for i in range(n):
            candidates[i] = i + (i > word - first)
        _score_word(views, draft, first, n, word, candidates[:n], weights, keys, counts, scores[:n])
        for i in range(n):
            error = (candidates[i] == heads[word]) - np.exp(scores[i])
            if abs(error) > 1e-3:
                for j in range(counts[i]):
                    slot = keys[i, j] & (_TABLE_SIZE - 1)
                    squares[slot] += error * error
                    weights[slot] += learn_rate * error / np.sqrt(squares[slot])


@compiled
def _label_keys(views: np.ndarray, starts: np.ndarray, heads: np.ndarray) -> np.ndarray:
    keys = np.empty((len(heads), MAX_KEYS), dtype=np.int64)
    for word, first in enumerate(starts):
        arc_keys(views, first, word, heads[word], keys[word])
    return keys[:, :N_TEMPLATES]
