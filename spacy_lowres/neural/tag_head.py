"""Softmax layers for the coarse, fine and XPOS tags."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..storage import State
from ..tagging.tagset import Options, Tags, Tagset
from ..words import Words
from .modules import Dropout, Head


class TagTargets(NamedTuple):
    """The labels open to each word, for each of the head's layers."""

    options: dict[str, Options]

    @classmethod
    def from_tags(cls, tagset: Tagset, tags: Tags, *, coarse_only: bool) -> "TagTargets":
        options = {"coarse": tagset.coarse_options(tags)}
        if not coarse_only:
            options["fine"] = tagset.fine_options(tags)
            if tagset.xpos:
                options["xpos"] = tagset.xpos_options(tags)
        return cls(options)

    def spec(self) -> State:
        return {"layers": {name: kind.allowed.shape[1] for name, kind in self.options.items()}}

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
    def __init__(self, *, dropout: float, label_smoothing: float) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.label_smoothing = label_smoothing

    def build(self, spec: State) -> None:
        self.spec = spec
        self.layers = nn.ModuleDict(
            {name: nn.Linear(spec["width"], size) for name, size in spec["layers"].items()}
        )

    def forward(self, vectors: Tensor, layer: str) -> Tensor:
        """(N, L) the log-probabilities of one layer's labels."""
        return self.layers[layer](vectors).log_softmax(1)

    def loss(
        self, vectors: Tensor, words: Words, targets: TagTargets, *, coarse_only: bool
    ) -> Tensor:
        vectors = self.dropout(vectors)
        total = torch.zeros(())
        for name in ["coarse"] if coarse_only else targets.options:
            allowed = torch.from_numpy(targets.options[name].masks())
            logits = self.layers[name](vectors)
            total = total + partial_label_loss(logits, allowed, self.label_smoothing)
        return total
