"""Softmax layers for the coarse, fine and XPOS tags."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..storage import State
from ..tagging.tagset import Options, Tags, Tagset
from ..words import Words
from .modules import Dropout, Head


class TagTargets(NamedTuple):
    """The labels open to each word for each of the head's layers, and each fine tag's parts."""

    options: dict[str, Options]
    parts: Sequence[frozenset[str]] = ()

    @classmethod
    def from_tags(cls, tagset: Tagset, tags: Tags, *, coarse_only: bool) -> "TagTargets":
        options = {"coarse": tagset.coarse_options(tags)}
        if not coarse_only:
            options["fine"] = tagset.fine_options(tags)
            if tagset.xpos:
                options["xpos"] = tagset.xpos_options(tags)
        return cls(options, () if coarse_only else tagset.parts)

    def spec(self) -> State:
        layers = {name: kind.allowed.shape[1] for name, kind in self.options.items()}
        return {"layers": layers, "parts": [sorted(parts) for parts in self.parts]}

    def take(self, rows: np.ndarray) -> "TagTargets":
        return TagTargets({name: Options(k[rows], a) for name, (k, a) in self.options.items()})


def partial_label_loss(logits: Tensor, allowed: Tensor, smoothing: float) -> Tensor:
    """−log of the probability of the allowed labels, summed over words. Both are (N, L).

    This is cross-entropy where one label is allowed, and nothing where all are.
    """
    log_probs = logits.log_softmax(1)
    loss = -log_probs.masked_fill(~allowed, -1e4).logsumexp(1)
    return ((1 - smoothing) * loss - smoothing * log_probs.mean(1))[~allowed.all(1)].sum()


class TagHead(Head):
    """With `score_parts`, a fine tag adds its parts' scores, so rare tags learn from common ones.

    When training ends, the parts' weights are added into the tags', and cost nothing more.
    """

    def __init__(self, *, dropout: float, label_smoothing: float, score_parts: bool) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.label_smoothing, self.score_parts = label_smoothing, score_parts

    def build(self, spec: State) -> None:
        self.spec = spec
        self.layers = nn.ModuleDict(
            {name: nn.Linear(spec["width"], size) for name, size in spec["layers"].items()}
        )
        self.parts: nn.Linear | None = None
        if spec["parts"] and self.score_parts:
            names = sorted(set().union(*spec["parts"]))
            self.has_part = torch.tensor(
                [[float(name in tag) for tag in spec["parts"]] for name in names]
            )
            self.parts = nn.Linear(spec["width"], len(names), bias=False)

    def finish_training(self) -> None:
        if self.parts:
            self.get_parameter("layers.fine.weight").data += (
                self.has_part.T @ self.parts.weight.data
            )
        self.spec, self.parts = {**self.spec, "parts": []}, None
        super().finish_training()

    def _logits(self, vectors: Tensor, layer: str) -> Tensor:
        logits = self.layers[layer](vectors)
        return (
            logits + self.parts(vectors) @ self.has_part
            if self.parts and layer == "fine"
            else logits
        )

    def forward(self, vectors: Tensor, layer: str) -> Tensor:
        """(N, L) the log-probabilities of one layer's labels."""
        return self._logits(vectors, layer).log_softmax(1)

    def loss(
        self, vectors: Tensor, words: Words, targets: TagTargets, *, coarse_only: bool
    ) -> Tensor:
        vectors = self.dropout(vectors)
        total = torch.zeros(())
        for name in ["coarse"] if coarse_only else targets.options:
            allowed = torch.from_numpy(targets.options[name].masks())
            logits = self._logits(vectors, name)
            total = total + partial_label_loss(logits, allowed, self.label_smoothing)
        return total
