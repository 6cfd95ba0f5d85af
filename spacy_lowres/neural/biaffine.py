"""The biaffine arc and label scorers of Dozat and Manning (2017), with their own BiLSTM."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..core.compiled import compiled, inlined
from ..core.softmax import IMPOSSIBLE
from ..core.storage import State
from ..core.words import Words
from .layers import (
    BiLSTM,
    Dropout,
    Embedding,
    Linear,
    Padding,
    Rows,
    join,
    leaky_relu,
    library,
    like,
    log_softmax_runs,
    pair_products,
    sigmoid,
    take,
    uniform,
)
from .network import Head
from .transformer_input import attention_columns

_MAX_DISTANCE = 20
_LABEL_SMOOTHING = 0.05
# An arc's reach is its distance in coarse classes: the root, or one of six lengths on either side.
_LENGTHS = np.digitize(np.arange(1, _MAX_DISTANCE + 1), [1, 2, 3, 4, 6, 10])
_REACHES = np.concatenate([[0], _LENGTHS[::-1], [0], _LENGTHS + _LENGTHS.max()])
_N_REACHES = int(_REACHES.max()) + 1


class TagEvidence(NamedTuple):
    """Flags (N, P) for which of P parts each word's tag has, and for which that is known."""

    has_part: np.ndarray
    known: np.ndarray

    def take(self, rows: np.ndarray) -> "TagEvidence":
        return TagEvidence(self.has_part[rows], self.known[rows])


class TreeTargets(NamedTuple):
    """The gold heads and label numbers, both (N,) and -1 where unknown, and the gold tags."""

    heads: np.ndarray
    labels: np.ndarray
    tags: TagEvidence

    @property
    def known(self) -> np.ndarray:
        return self.heads >= 0

    def take(self, rows: np.ndarray) -> "TreeTargets":
        return TreeTargets(self.heads[rows], self.labels[rows], self.tags.take(rows))


class BiaffineHead(Head):
    """Scores arcs and labels, from the encoder's vectors and its own soft prediction of the tags.

    It is thus trained on the kind of tags that it meets at run time, and needs no tagger. Known
    tags replace the prediction: at random in training, and wherever they are given at run time.

    Each word also scores how far away, and on which side, its head and its dependents are. A small
    corpus teaches that long before it teaches an LSTM to count.

    Any scores that the encoder gives to arcs are added.

    The root has no vector: an arc from the root uses the dependent's vector on both sides.
    """

    def __init__(
        self, *, hidden_width: int, arc_width: int, label_width: int, dropout: float
    ) -> None:
        super().__init__()
        self.hidden_width, self.arc_width, self.label_width = hidden_width, arc_width, label_width
        self.dropout = Dropout(dropout)

    def build(self, spec: State) -> None:
        self.spec = spec
        width, n_parts, n_labels = self.state_width, len(spec["parts"]), len(spec["labels"])
        inputs = self.hidden_width * 3 // 2
        self.narrow = Linear(width, inputs)
        self.guess_tags = Linear(width, n_parts)
        self.embed_tags = Linear(n_parts, inputs, bias=False)
        nn.init.normal_(self.embed_tags.weight, std=0.3)
        self.context = BiLSTM(inputs, self.hidden_width)
        self.project = Linear(
            inputs + 2 * self.hidden_width, 2 * (self.arc_width + self.label_width)
        )
        self.arc = Linear(self.arc_width, self.arc_width)
        self.reach_up = Linear(self.arc_width, _N_REACHES)
        self.reach_down = Linear(self.arc_width, _N_REACHES)
        nn.init.zeros_(self.arc.weight)
        for weights in (*self.reach_up.parameters(), *self.reach_down.parameters()):
            nn.init.zeros_(weights)
        self.distance = Embedding(len(_REACHES), 1, 0)
        self.label_distance = Embedding(len(_REACHES), n_labels, 0)
        self.label = Linear(3 * self.label_width, n_labels)

    def named_axes(self) -> dict[str, tuple[int, Sequence[str]]]:
        parts, labels = self.spec["parts"], self.spec["labels"]
        return {
            "guess_tags.weight": (0, parts),
            "guess_tags.bias": (0, parts),
            "embed_tags.weight": (1, parts),
            "label_distance.weight": (1, labels),
            "label.weight": (0, labels),
            "label.bias": (0, labels),
        }

    def scores_labels(self, name: str) -> bool:
        return name.startswith("label")

    def forward(self, vectors: Rows, words: Words, tags: TagEvidence) -> tuple[Rows, Rows, Rows]:
        """Return the tag parts' logits (N, P), the arcs' log-probabilities, and label vectors.

        Arcs are laid out by `words.arc_offsets`. The vectors are the input of `score_labels`.
        """
        dropped = self.dropout(vectors[:, : self.state_width])
        tag_logits = self.guess_tags(dropped)
        has_part, known = like(vectors, tags.has_part), like(vectors, tags.known)
        parts = library(vectors).where(known, has_part, sigmoid(tag_logits))
        inputs = self.dropout(self.narrow(dropped) + self.embed_tags(parts))
        both = join(inputs, self.dropout(self.context(inputs, words.offsets)))
        hidden, width = self.dropout(leaky_relu(self.project(both), 0.1)), self.arc_width
        attention = vectors[:, self.state_width :]
        arcs = self._score_arcs(hidden[:, :width], hidden[:, width : 2 * width], attention, words)
        return tag_logits, arcs, hidden[:, 2 * width :]

    def _score_arcs(self, dependents: Rows, heads: Rows, attention: Rows, words: Words) -> Rows:
        word_rows, head_rows, distances, ups, downs = _arcs(words.offsets, words.arc_offsets[-1])
        scores = pair_products(self.arc(dependents), heads, words, word_rows, head_rows)
        scores += take(self.reach_up(dependents).ravel(), ups)
        scores += take(self.reach_down(heads).ravel(), downs)
        scores += take(self.distance.rows.ravel(), distances)
        if n_columns := attention.shape[1]:
            cells = word_rows * n_columns + attention_columns(word_rows, head_rows)
            scores += take(attention.ravel(), cells)
        scores[words.own_arcs] = IMPOSSIBLE
        return log_softmax_runs(scores, words.arc_offsets)

    def score_labels(self, label_vectors: Rows, words: Words, heads: np.ndarray) -> Rows:
        """Return the logits (N, R) of each word's label, given its head."""
        head_rows, distances = _chosen_arcs(words.starts, heads)
        dependents = label_vectors[:, : self.label_width]
        governors = take(label_vectors[:, self.label_width :], head_rows)
        pairs = join(dependents, governors, dependents * governors)
        return self.label(pairs) + take(self.label_distance.rows, distances)

    def scores(self, vectors: Rows, words: Words) -> Rows:
        """Return each word's log-probabilities (N, longest + 1) of the root and of each head."""
        nothing = np.zeros((len(words), len(self.spec["parts"])), dtype=bool)
        _, arcs, _ = self(vectors, words, TagEvidence(nothing, nothing))
        padding = Padding(words.arc_offsets)
        padded = padding.pad(torch.as_tensor(arcs))
        return like(vectors, padded.masked_fill(torch.as_tensor(~padding.mask), IMPOSSIBLE))

    def loss(
        self, vectors: Tensor, words: Words, targets: TreeTargets, *, coarse_only: bool
    ) -> Tensor:
        if coarse_only:
            return torch.zeros(())
        has_part, known = targets.tags
        # Reveal a fifth of the gold tags on average: few in most sentences, nearly all in some.
        shares = uniform(words.n_sentences) ** 4
        revealed = uniform(len(words)) < shares[words.sentence_ids]
        tag_logits, arcs, label_vectors = self(
            vectors, words, TagEvidence(has_part, known & revealed[:, None])
        )
        tag_loss = nn.functional.binary_cross_entropy_with_logits(
            tag_logits,
            torch.as_tensor(has_part).float(),
            torch.as_tensor(known).float(),
            reduction="sum",
        )
        arc_loss = -take(arcs, (words.arc_offsets[:-1] + targets.heads)[targets.known]).sum()
        label_loss = nn.functional.cross_entropy(
            self.score_labels(label_vectors, words, targets.heads.clip(0)),
            torch.as_tensor(np.where(targets.heads < 0, -1, targets.labels)),
            ignore_index=-1,
            reduction="sum",
            label_smoothing=_LABEL_SMOOTHING,
        )
        return tag_loss + arc_loss + label_loss


@inlined
def _arc(word: int, first: int, head: int) -> tuple[int, int]:
    """Return the row of a word's head, and the class of its distance, which is 0 for the root."""
    if not head:
        return word, 0
    head_row = first + head - 1
    return head_row, min(max(head_row - word, -_MAX_DISTANCE), _MAX_DISTANCE) + _MAX_DISTANCE + 1


@compiled
def _arcs(offsets: np.ndarray, n_arcs: int) -> tuple[np.ndarray, ...]:
    """List every arc's two rows, its distance class, and its two indices into the reach scores."""
    arcs, i = np.empty((5, n_arcs), dtype=np.int64), 0
    for sentence in range(len(offsets) - 1):
        first, end = offsets[sentence], offsets[sentence + 1]
        for word in range(first, end):
            for head in range(end - first + 1):
                head_row, distance = _arc(word, first, head)
                arcs[0, i], arcs[1, i], arcs[2, i] = word, head_row, distance
                arcs[3, i] = word * _N_REACHES + _REACHES[distance]
                arcs[4, i] = head_row * _N_REACHES + _REACHES[distance]
                i += 1
    return arcs[0], arcs[1], arcs[2], arcs[3], arcs[4]


@compiled
def _chosen_arcs(starts: np.ndarray, heads: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    arcs = np.empty((2, len(heads)), dtype=np.int64)
    for word in range(len(heads)):
        arcs[0, word], arcs[1, word] = _arc(word, starts[word], heads[word])
    return arcs[0], arcs[1]
