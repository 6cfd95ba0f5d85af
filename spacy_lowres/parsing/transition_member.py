"""MaltParser's greedy parsers, embedded: no Java is needed."""

import numpy as np

from ..core.compiled import compiled
from ..core.errors import check_choice
from ..core.linear import LinearModel, score_classes
from ..core.storage import State, check_setting
from ..core.words import NO_HEAD
from .member import Member, Proposal, Sentences, Treebank
from .oracles import gold_array, oracle
from .transition_features import N_NODES, compile_templates, extract
from .transitions import (
    BUFFER,
    HEAD,
    LABEL,
    N_MOVES,
    NONE,
    REDUCE,
    RIGHT_ARC,
    SHIFT,
    SYSTEMS,
    apply,
    is_final,
    legal_moves,
    start,
)

# The system's number, its templates, the words' form keys and tag keys, and the sentences' offsets.
_Inputs = tuple[int, np.ndarray, np.ndarray, np.ndarray, np.ndarray]


class TransitionMember(Member):
    """One of MaltParser's seven systems, with its default features and its linear SVM.

    system: `nivreeager`, `nivrestandard`, `stackproj`, `stackeager`, `stacklazy`, `planar` or
        `2planar`.
    cost: the SVM's C.

    It learns from complete trees only, and abstains if there are none.
    """

    def __init__(self, system: str, cost: float = 0.1) -> None:
        check_choice("transition system", system, SYSTEMS)
        self.system, self.cost = system, cost
        self._setup = SYSTEMS.index(system), compile_templates(system)

    def _inputs(self, sentences: Sentences) -> _Inputs:
        return *self._setup, sentences.form_keys, sentences.tag_keys, sentences.words.offsets

    def fit(self, treebank: Treebank, *, seed: int) -> None:
        treebank = treebank.complete()
        inputs = self._inputs(treebank.sentences)
        keys, classes = _follow_oracle(inputs, treebank.heads, treebank.labels)
        self._classifier = LinearModel.fit_multiclass(keys, classes, cost=self.cost, seed=seed)
        self._root_label = treebank.root_label

    def parse(self, sentences: Sentences) -> Proposal:
        classifier = self._classifier
        if not len(classifier.classes):
            return Proposal(np.full(len(sentences.words), NO_HEAD))
        arrays = classifier.table, classifier.weights, classifier.classes
        return Proposal(*_parse(self._inputs(sentences), *arrays, self._root_label))

    def state(self) -> State:
        return {
            "system": self.system,
            "classifier": self._classifier.state(),
            "root_label": self._root_label,
        }

    def load_state(self, state: State) -> None:
        check_setting("transition systems", state["system"], self.system)
        self._classifier = LinearModel(state["classifier"])
        self._root_label = state["root_label"]


@compiled
def _follow_oracle(
    inputs: _Inputs, heads: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each oracle step's keys (steps, templates) and class, label × N_MOVES + move."""
    system, templates, forms, tags, offsets = inputs
    keys = np.empty((2 * len(forms) + 1, len(templates)), dtype=np.int64)
    classes = np.empty(len(keys), dtype=np.int64)
    nodes = np.empty(N_NODES, dtype=np.int64)
    step = 0
    for sentence in range(len(offsets) - 1):
        first, end = offsets[sentence], offsets[sentence + 1]
        state, gold = start(end - first), gold_array(heads[first:end], labels[first:end])
        while not is_final(state, system):
            if step == len(keys):
                keys, classes = np.concatenate((keys, keys)), np.concatenate((classes, classes))
            extract(state, system, templates, forms[first:], tags[first:], nodes, keys[step])
            move, label = oracle(state, gold, system)
            classes[step] = label * N_MOVES + move
            step += 1
            is_stuck = move == SHIFT and state[BUFFER, -1] == 0
            apply(state, system, REDUCE if is_stuck else move, label)
    return keys[:step], classes[:step]


@compiled
def _parse(
    inputs: _Inputs, table: np.ndarray, weights: np.ndarray, classes: np.ndarray, root_label: int
) -> tuple[np.ndarray, np.ndarray]:
    """Return heads and labels (N,). Words left unattached become roots, as in MaltParser."""
    system, templates, forms, tags, offsets = inputs
    heads = np.zeros(len(forms), dtype=np.int64)
    labels = np.full(len(forms), root_label)
    nodes = np.empty(N_NODES, dtype=np.int64)
    keys = np.empty(len(templates), dtype=np.int64)
    scores = np.empty(weights.shape[1], dtype=np.float32)
    moves = classes % N_MOVES
    for sentence in range(len(offsets) - 1):
        first, end = offsets[sentence], offsets[sentence + 1]
        state = start(end - first)
        sentence_forms, sentence_tags = forms[first:end], tags[first:end]
        while not is_final(state, system):
            legal = legal_moves(state, system)
            move, label = (SHIFT if legal & 1 << SHIFT else RIGHT_ARC), root_label
            if legal != 1 << SHIFT:
                extract(state, system, templates, sentence_forms, sentence_tags, nodes, keys)
                score_classes(table, weights, keys, scores)
                best = -np.inf
                for i in range(len(classes)):
                    if scores[i] > best and legal >> moves[i] & 1:
                        best, move, label = scores[i], moves[i], classes[i] // N_MOVES
            apply(state, system, move, label)
        for word in range(end - first):
            if state[HEAD, word + 1] != NONE:
                heads[first + word] = state[HEAD, word + 1]
                labels[first + word] = state[LABEL, word + 1]
    return heads, labels
