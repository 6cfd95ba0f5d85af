"""MaltParser's greedy parsers, embedded: no Java is needed."""

from functools import partial

import numpy as np

from ..core.compiled import compiled
from ..core.errors import LowresError, check_choice
from ..core.intrinsics import BLOCK
from ..core.linear import FEW, LinearModel, score_classes
from ..core.storage import State, check_setting
from ..core.words import NO_HEAD, Words
from .member import Member, Proposal, Sentences, Treebank
from .oracles import gold_array, oracle
from .spelling_keys import ENDING, LONG_ENDING, LOWERCASE, spelling_keys
from .transition_features import FEATURE_SETS, SCRATCH_SIZE, Templates, compile_templates, extract
from .transitions import (
    BUFFER,
    HEAD,
    LABEL,
    N_MOVES,
    N_ROWS,
    NONE,
    REDUCE,
    RIGHT_ARC,
    SHIFT,
    SYSTEMS,
    apply,
    is_final,
    legal_moves,
    restart,
    start,
)

# The system's number, its templates, the words' cells, and the sentences' offsets.
_Inputs = tuple[int, Templates, np.ndarray, np.ndarray]
# With the other moves, this many pairs of a label and a direction fill two blocks of classes.
_MAX_LABELLED_ARCS = 2 * BLOCK - N_MOVES


class TransitionMember(Member):
    """One of MaltParser's seven systems, with its default features and its linear SVM.

    system: `nivreeager`, `nivrestandard`, `stackproj`, `stackeager`, `stacklazy`, `planar` or
        `2planar`.
    cost: the SVM's C.
    features: `maltparser`, or `endings`, in which words' last letters stand in for morphology.
    backward: whether to read each sentence from its last word to its first.
    trust: the weight of its vote before tuning.
    propose_labels: whether it votes on labels as well as heads. If not, it still learns the
        common labels, since that makes its heads more useful.

    The defaults are MaltParser's. It learns from complete trees only, and abstains if there are
    none.
    """

    def __init__(
        self,
        system: str,
        cost: float = 0.1,
        features: str = "maltparser",
        backward: bool = False,
        trust: float = Member.trust,
        propose_labels: bool = True,
    ) -> None:
        check_choice("transition system", system, SYSTEMS)
        check_choice("feature set", features, FEATURE_SETS)
        if not trust > 0:
            raise LowresError(f"A member's trust must be above 0, not {trust}.")
        self.system, self.cost, self.features, self.backward = system, cost, features, backward
        self.trust, self.propose_labels = trust, propose_labels
        self._setup = SYSTEMS.index(system), compile_templates(system, features)

    def _inputs(self, sentences: Sentences) -> _Inputs:
        cells = np.zeros((len(sentences.words), 4), dtype=np.int64)
        cells[:, 0] = sentences.tag_keys
        if self.features == "endings":
            spelling = spelling_keys(sentences.words)
            for column, part in enumerate((LOWERCASE, ENDING, LONG_ENDING), 1):
                cells[:, column] = spelling[:, part]
        else:
            cells[:, 1] = sentences.form_keys
        if self.backward:
            cells = cells.take(_backward_rows(sentences.words), 0)
        return *self._setup, cells, sentences.words.offsets

    def _turned(
        self, words: Words, heads: np.ndarray, labels: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Convert trees from the text's order to the order of reading, or back."""
        if not self.backward:
            return heads, labels
        rows = _backward_rows(words)
        heads = np.where(heads > 0, words.lengths[words.sentence_ids] + 1 - heads, heads)
        return heads[rows], labels[rows]

    def fit(self, treebank: Treebank, *, seed: int) -> None:
        treebank = treebank.complete()
        labels = treebank.labels if self.propose_labels else _merge_rare_labels(treebank)
        trees = self._turned(treebank.words, treebank.heads, labels)
        keys, classes = _follow_oracle(self._inputs(treebank.sentences), *trees)
        self._classifier = LinearModel.fit_multiclass(keys, classes, cost=self.cost, seed=seed)
        self._root_label = treebank.root_label

    def parse(self, sentences: Sentences) -> Proposal:
        classifier = self._classifier
        if not len(classifier.classes):
            return Proposal(np.full(len(sentences.words), NO_HEAD))
        arrays = classifier.table, classifier.weights, classifier.classes
        trees = _parse(self._inputs(sentences), *arrays, self._root_label)
        heads, labels = self._turned(sentences.words, *trees)
        return Proposal(heads, labels if self.propose_labels else None)

    def state(self) -> State:
        return {
            "system": self.system,
            "features": self.features,
            "backward": self.backward,
            "classifier": self._classifier.state(),
            "root_label": self._root_label,
        }

    def load_state(self, state: State) -> None:
        check_setting("transition systems", state["system"], self.system)
        # Models from before these settings existed do not record them.
        check_setting("transition features", state.get("features", "maltparser"), self.features)
        check_setting("reading directions", state.get("backward", False), self.backward)
        self._classifier = LinearModel(state["classifier"])
        self._root_label = state["root_label"]


# The settings that help most beside the network, which is the better labeller.
_beside_network = partial(
    TransitionMember, cost=0.05, features="endings", trust=1.2, propose_labels=False
)
VARIANTS = {
    f"{direction}:{system}": partial(_beside_network, system, backward=direction == "backward")
    for direction in ("forward", "backward")
    for system in SYSTEMS
}


def _merge_rare_labels(treebank: Treebank) -> np.ndarray:
    """Return the labels (N,), with one new label for all but the commonest labelled arcs."""
    arcs = 2 * treebank.labels + (treebank.heads > treebank.words.positions)
    commonest = np.argsort(-np.bincount(arcs), kind="stable")[:_MAX_LABELLED_ARCS]
    return np.where(np.isin(arcs, commonest), treebank.labels, len(treebank.label_names))


def _backward_rows(words: Words) -> np.ndarray:
    """Return the rows (N,) with each sentence's words reversed."""
    return words.offsets[1:][words.sentence_ids] - 1 - words.positions


@compiled
def _follow_oracle(
    inputs: _Inputs, heads: np.ndarray, labels: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each oracle step's keys (steps, templates) and class, label × N_MOVES + move."""
    system, templates, cells, offsets = inputs
    keys = np.empty((2 * len(cells) + 1, len(templates.seeds)), dtype=np.int64)
    classes = np.empty(len(keys), dtype=np.int64)
    values = np.empty(SCRATCH_SIZE, dtype=np.int64)
    step = 0
    for sentence in range(len(offsets) - 1):
        first, end = offsets[sentence], offsets[sentence + 1]
        state, gold = start(end - first), gold_array(heads[first:end], labels[first:end])
        while not is_final(state, system):
            if step == len(keys):
                keys, classes = np.concatenate((keys, keys)), np.concatenate((classes, classes))
            extract(state, system, templates, cells[first:end], values, keys[step])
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
    """Return heads and labels (N,). Words left unattached become roots, as in MaltParser.

    A few sentences advance side by side, each in a lane, since the classifier is quicker when it
    scores several states at once.
    """
    system, templates, cells, offsets = inputs
    heads = np.zeros(len(cells), dtype=np.int64)
    labels = np.full(len(cells), root_label)
    longest = 0
    for sentence in range(len(offsets) - 1):
        longest = max(longest, offsets[sentence + 1] - offsets[sentence])
    states = np.empty((FEW, N_ROWS, longest + 3), dtype=np.int64)
    firsts, ends = np.zeros(FEW, dtype=np.int64), np.zeros(FEW, dtype=np.int64)
    for lane in range(FEW):
        restart(states[lane], 0)
    values, waiting = np.empty(SCRATCH_SIZE, dtype=np.int64), np.empty(FEW, dtype=np.int64)
    keys = np.empty((FEW, len(templates.seeds)), dtype=np.int64)
    scores = np.empty((FEW, weights.shape[1]), dtype=np.float32)
    moves = classes % N_MOVES
    sentence = 0
    while True:
        n_waiting = 0
        for lane in range(FEW):
            state = states[lane]
            while True:  # Go on until the lane needs the classifier, or has nothing left to do.
                if is_final(state, system):
                    for word in range(firsts[lane], ends[lane]):
                        if state[HEAD, word - firsts[lane] + 1] != NONE:
                            heads[word] = state[HEAD, word - firsts[lane] + 1]
                            labels[word] = state[LABEL, word - firsts[lane] + 1]
                    firsts[lane] = ends[lane]
                    if sentence == len(offsets) - 1:
                        break
                    firsts[lane], ends[lane] = offsets[sentence], offsets[sentence + 1]
                    restart(state, ends[lane] - firsts[lane])
                    sentence += 1
                elif legal_moves(state, system) == 1 << SHIFT:
                    apply(state, system, SHIFT, root_label)
                else:
                    own_cells = cells[firsts[lane] : ends[lane]]
                    extract(state, system, templates, own_cells, values, keys[n_waiting])
                    waiting[n_waiting] = lane
                    n_waiting += 1
                    break
        if not n_waiting:
            return heads, labels
        score_classes(table, weights, keys[:n_waiting], scores)
        for i in range(n_waiting):
            state = states[waiting[i]]
            legal = legal_moves(state, system)
            best, move, label = -np.inf, (SHIFT if legal & 1 << SHIFT else RIGHT_ARC), root_label
            for column in range(len(classes)):
                if scores[i, column] > best and legal >> moves[column] & 1:
                    best, move, label = scores[i, column], moves[column], classes[column] // N_MOVES
            apply(state, system, move, label)
