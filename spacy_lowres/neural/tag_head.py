"""Softmax layers for the coarse, fine and XPOS tags."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..core.softmax import IMPOSSIBLE
from ..core.storage import State
from ..core.words import Words
from ..tagging.tagset import Options, Tags, Tagset
from .layers import Dropout, Linear, Rows
from .network import Head, Network


class TagTargets(NamedTuple):
    """The labels that each word may have in each of the head's layers."""

    options: dict[str, Options]

    @classmethod
    def from_tags(cls, tagset: Tagset, tags: Tags, *, coarse_only: bool) -> "TagTargets":
        fine = tagset.fine_options(tags)
        options = {"coarse": tagset.coarsened(fine)}
        if not coarse_only:
            options["fine"] = fine
            if tagset.xpos:
                options["xpos"] = tagset.xpos_options(tags)
        return cls(options)

    @property
    def known(self) -> np.ndarray:
        return np.logical_or.reduce([~own.masks().all(1) for own in self.options.values()])

    def take(self, rows: np.ndarray) -> "TagTargets":
        each = np.arange(len(rows))
        options = {layer: Options(each, own.masks(rows)) for layer, own in self.options.items()}
        return TagTargets(options)


def describe_tagset(tagset: Tagset, *, coarse_only: bool) -> State:
    """Return a `TagHead`'s spec: each layer's labels, and the parts of each fine tag."""
    if coarse_only:
        return {"layers": {"coarse": tagset.coarse_labels}, "parts": []}
    layers = {"coarse": tagset.coarse_labels, "fine": tagset.labels}
    layers |= {"xpos": tagset.xpos} if tagset.xpos else {}
    return {"layers": layers, "parts": [sorted(parts) for parts in tagset.parts]}


def partial_label_loss(logits: Tensor, allowed: Tensor, smoothing: float) -> Tensor:
    """Sum over words the −log of the allowed labels' total probability. Both arrays are (N, L).

    This is cross-entropy where one label is allowed, and nothing where all are.
    """
    log_probs = logits.log_softmax(1)
    # Masking the others raises any allowed label's log-probability by exactly this loss. That is
    # far faster than `logsumexp`.
    gains = logits.masked_fill(~allowed, IMPOSSIBLE).log_softmax(1) - log_probs
    loss = gains.gather(1, allowed.byte().argmax(1, keepdim=True))[:, 0]
    return ((1 - smoothing) * loss - smoothing * log_probs.mean(1))[~allowed.all(1)].sum()


class TagHead(Head):
    """A softmax layer for each kind of tag.

    With `score_parts`, a fine tag adds its parts' scores, so rare tags learn from common ones. When
    training ends, the parts' weights are added into the tags', and cost nothing more.
    """

    def __init__(self, *, dropout: float, label_smoothing: float, score_parts: bool) -> None:
        super().__init__()
        self.dropout = Dropout(dropout)
        self.label_smoothing, self.score_parts = label_smoothing, score_parts

    def build(self, spec: State) -> None:
        self.spec = spec
        self.layers = nn.ModuleDict(
            {layer: Linear(self.state_width, len(names)) for layer, names in spec["layers"].items()}
        )
        self.parts: Linear | None = None
        self.part_names = names = sorted(set().union(*spec["parts"]))
        if names and self.score_parts:
            has_part = [[float(name in tag) for tag in spec["parts"]] for name in names]
            self.has_part = nn.Buffer(torch.tensor(has_part), persistent=False)
            self.parts = Linear(self.state_width, len(names), bias=False)

    def named_axes(self) -> dict[str, tuple[int, Sequence[str]]]:
        return {"parts.weight": (0, self.part_names)} | {
            f"layers.{layer}.{kind}": (0, names)
            for layer, names in self.spec["layers"].items()
            for kind in ("weight", "bias")
        }

    def scores_labels(self, name: str) -> bool:
        return name.startswith("layers.")

    def inherit(self, earlier: Network) -> None:
        super().inherit(earlier)
        # `finish_training` added the earlier parts' weights to the tags', so ours start at zero.
        if self.parts:
            nn.init.zeros_(self.parts.weight)

    def finish_training(self) -> None:
        if self.parts:
            fine = self.get_parameter("layers.fine.weight")
            fine.data += self.has_part.T @ self.parts.weight.data
        self.spec, self.parts = {**self.spec, "parts": []}, None
        super().finish_training()

    def forward(self, vectors: Rows, layer: str) -> Rows:
        """Return the logits (N, L) of one layer's labels."""
        vectors = vectors[:, : self.state_width]
        logits = self.layers[layer](vectors)
        if layer == "fine" and self.parts:
            return logits + self.parts(vectors) @ self.has_part
        return logits

    def scores(self, vectors: Rows, words: Words) -> Rows:
        return self(self.dropout(vectors), "fine" if "fine" in self.layers else "coarse")

    def loss(
        self, vectors: Tensor, words: Words, targets: TagTargets, *, coarse_only: bool
    ) -> Tensor:
        vectors = self.dropout(vectors)
        total = torch.zeros(())
        for name in ["coarse"] if coarse_only else targets.options:
            allowed = torch.as_tensor(targets.options[name].masks())
            logits = self(vectors, name)
            total = total + partial_label_loss(logits, allowed, self.label_smoothing)
        return total
