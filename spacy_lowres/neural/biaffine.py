"""The biaffine arc and label scorers of Dozat and Manning (2017), with their own BiLSTM."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..storage import State
from ..words import Words
from .modules import BiRNN, Dropout, Head, Linear, Padding

_IMPOSSIBLE = -1e4
_MAX_DISTANCE = 20
_LABEL_SMOOTHING = 0.05
# The reach of an arc in each distance class: the root, or one of six lengths on either side.
_LENGTHS = np.digitize(np.arange(1, _MAX_DISTANCE + 1), [1, 2, 3, 4, 6, 10])
_REACHES = np.concatenate([[0], _LENGTHS[::-1], [0], _LENGTHS + _LENGTHS.max()])


class TagEvidence(NamedTuple):
    """Which of P parts each word's tag has, and for which that is known. Both are (N, P)."""

    has_part: np.ndarray
    known: np.ndarray

    def take(self, rows: np.ndarray) -> "TagEvidence":
        return TagEvidence(self.has_part[rows], self.known[rows])


class TreeTargets(NamedTuple):
    """Heads and label numbers, both (N,) and -1 where unknown, and the gold tags."""

    heads: np.ndarray
    labels: np.ndarray
    tags: TagEvidence

    @property
    def known(self) -> np.ndarray:
        return self.heads >= 0

    def take(self, rows: np.ndarray) -> "TreeTargets":
        return TreeTargets(self.heads[rows], self.labels[rows], self.tags.take(rows))


class BiaffineHead(Head):
    """Predicts the parts of each word's tag for itself, and parses on that soft prediction.

    So it is trained on the kind of tags that it meets at run time, and needs no tagger. Known
    tags replace the prediction: at random in training, and wherever they are given at run time.

    Each word also scores how far away, and on which side, its head and its dependents are. A small
    corpus teaches that long before it teaches an LSTM to count.
    """

    def __init__(
        self, *, hidden_width: int, arc_width: int, label_width: int, dropout: float
    ) -> None:
        super().__init__()
        self.hidden_width, self.arc_width, self.label_width = hidden_width, arc_width, label_width
        self.dropout = Dropout(dropout)

    def build(self, spec: State) -> None:
        self.spec = spec
        width, n_parts, n_labels = spec["width"], len(spec["parts"]), len(spec["labels"])
        inputs = self.hidden_width * 3 // 2
        self.narrow = Linear(width, inputs)
        self.guess_tags = Linear(width, n_parts)
        self.embed_tags = Linear(n_parts, inputs, bias=False)
        nn.init.normal_(self.embed_tags.weight, std=0.3)
        self.context = BiRNN(nn.LSTM, inputs, self.hidden_width)
        self.sizes = [self.arc_width, self.arc_width, 2 * self.label_width]
        self.project = Linear(inputs + 2 * self.hidden_width, sum(self.sizes))
        self.arc_root = nn.Parameter(torch.randn(self.arc_width) * 0.1)
        self.label_root = nn.Parameter(torch.randn(1, self.label_width) * 0.1)
        self.arc = Linear(self.arc_width, self.arc_width)
        nn.init.zeros_(self.arc.weight)
        self.distance = nn.Parameter(torch.zeros(2 * _MAX_DISTANCE + 2))
        self.reach_up = Linear(self.arc_width, int(_REACHES.max()) + 1)
        self.reach_down = Linear(self.arc_width, int(_REACHES.max()) + 1)
        for weights in (*self.reach_up.parameters(), *self.reach_down.parameters()):
            nn.init.zeros_(weights)
        self.label_distance = nn.Embedding(2 * _MAX_DISTANCE + 2, n_labels)
        nn.init.zeros_(self.label_distance.weight)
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

    def forward(self, vectors: Tensor, words: Words, tags: TagEvidence) -> tuple[Tensor, Tensor]:
        """Return the arcs' log-probabilities, laid out by `words.arc_offsets`, and the vectors
        (N, 2 × label_width) for `score_labels`."""
        padding = Padding(words.lengths)
        _, arcs, label_vectors = self._score(vectors, padding, tags)
        return arcs.log_softmax(2)[padding.mask[:, :, None] & _head_mask(padding)], label_vectors

    def _score(
        self, vectors: Tensor, padding: Padding, tags: TagEvidence
    ) -> tuple[Tensor, Tensor, Tensor]:
        """Tag logits (N, P), arc scores (S, dependent, 1 + head) and label vectors."""
        dropped = self.dropout(vectors)
        tag_logits = self.guess_tags(dropped)
        has_part, known = (torch.as_tensor(array).float() for array in tags)
        parts = tag_logits.sigmoid().lerp(has_part, known)
        inputs = self.dropout(self.narrow(dropped) + self.embed_tags(parts))
        both = torch.cat([inputs, self.dropout(self.context(inputs, padding))], 1)
        hidden = self.dropout(nn.functional.leaky_relu(self.project(both), 0.1))
        dependents, heads, label_vectors = hidden.split(self.sizes, 1)

        n_sentences, longest = padding.shape
        root = self.arc_root.expand(n_sentences, 1, -1)
        arcs = padding.pad(self.arc(dependents)) @ torch.cat([root, padding.pad(heads)], 1).mT
        numbers = torch.arange(longest + 1)
        distances = _distance_classes(numbers[1:, None], numbers)
        arcs = arcs + self.distance.index_select(0, distances.ravel()).view(distances.shape)
        reaches = torch.as_tensor(_REACHES)[distances].expand_as(arcs)
        arcs = arcs + padding.pad(self.reach_up(dependents)).gather(2, reaches)
        down = nn.functional.pad(padding.pad(self.reach_down(heads)).mT, (1, 0))
        arcs = arcs + down.gather(1, reaches)
        possible = _head_mask(padding) & (numbers[1:, None] != numbers)
        return tag_logits, arcs.masked_fill(~possible, _IMPOSSIBLE), label_vectors

    def score_labels(self, label_vectors: Tensor, words: Words, heads: np.ndarray) -> Tensor:
        """(N, R) the logits of each word's label, given its head."""
        dependents, governors = label_vectors.chunk(2, 1)
        governors = torch.cat([self.label_root, governors])
        governors = governors.index_select(0, torch.as_tensor((words.starts + heads) * (heads > 0)))
        distances = _distance_classes(torch.as_tensor(words.positions + 1), torch.as_tensor(heads))
        pairs = torch.cat([dependents, governors, dependents * governors], 1)
        return self.label(pairs) + self.label_distance(distances)

    def loss(
        self, vectors: Tensor, words: Words, targets: TreeTargets, *, coarse_only: bool
    ) -> Tensor:
        if coarse_only:
            return torch.zeros(())
        padding = Padding(words.lengths)
        has_part, known = targets.tags
        # Most sentences show few of their tags and some show nearly all: a fifth on average.
        shares = torch.rand(words.n_sentences).numpy(force=True) ** 4
        revealed = torch.rand(len(words)).numpy(force=True) < shares[words.sentence_ids]
        tag_logits, arcs, label_vectors = self._score(
            vectors, padding, TagEvidence(has_part, known & revealed[:, None])
        )
        tag_loss = nn.functional.binary_cross_entropy_with_logits(
            tag_logits,
            torch.as_tensor(has_part).float(),
            torch.as_tensor(known).float(),
            reduction="sum",
        )
        heads = torch.as_tensor(targets.heads)
        arc_loss = nn.functional.cross_entropy(
            padding.unpad(arcs), heads, ignore_index=-1, reduction="sum"
        )
        label_loss = nn.functional.cross_entropy(
            self.score_labels(label_vectors, words, targets.heads.clip(0)),
            torch.as_tensor(np.where(targets.heads < 0, -1, targets.labels)),
            ignore_index=-1,
            reduction="sum",
            label_smoothing=_LABEL_SMOOTHING,
        )
        return tag_loss + arc_loss + label_loss


def _distance_classes(dependents: Tensor, heads: Tensor) -> Tensor:
    """0 for the root, and one class for each signed distance up to a limit."""
    return ((heads - dependents).clamp(-_MAX_DISTANCE, _MAX_DISTANCE) + _MAX_DISTANCE + 1) * (
        heads > 0
    )


def _head_mask(padding: Padding) -> Tensor:
    """(S, 1, 1 + longest) the heads that exist: the root and the sentence's words."""
    return nn.functional.pad(padding.mask, (1, 0), value=True)[:, None]
