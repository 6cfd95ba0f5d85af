"""What all our networks share: late sizing, saving as arrays, and freezing."""

from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..core.errors import LowresError
from ..core.storage import State
from ..core.words import Words, indices_of
from .layers import Freezable, Rows, leave_inherited_threads

_CHUNK_WORDS = 1000


class Network(nn.Module):
    """A module whose sizes depend on the corpus: it has layers only once it is built.

    Once trained or loaded it is frozen, and its `Freezable`s work on arrays.
    """

    spec: State

    def build(self, spec: State) -> None:
        """Create fresh layers for `spec`, which is saved with the weights."""
        raise NotImplementedError

    def named_axes(self) -> dict[str, tuple[int, Sequence[str]]]:
        """The weights that have an axis of words or labels: which axis, and the names along it."""
        return {}

    def inherit(self, earlier: "Network") -> None:
        """Take over the weights of a like network. New words and labels keep their fresh ones."""
        ours, theirs = self.named_axes(), earlier.named_axes()
        weights = self.state_dict()
        for name, old in earlier.state_dict().items():
            if name not in weights:
                continue
            new, old = weights[name], old.to(weights[name].device)
            if name in ours:
                (axis, names), (_, old_names) = ours[name], theirs[name]
                places = torch.as_tensor(indices_of(names, old_names))
                old = old.movedim(axis, 0)[places.clamp(min=0)].movedim(0, -1)
                new = new.movedim(axis, -1)
            if new.shape != old.shape:
                raise LowresError(
                    "The network to start from has other sizes. Use the same preset or config."
                )
            new.copy_(torch.where(places >= 0, old, new) if name in ours else old)

    def finish_training(self) -> None:
        """Round the weights as saving does, so that a reloaded model gives the same output."""
        self.zero_grad()
        self.half().float().cpu()._freeze()

    def _freeze(self) -> None:
        for module in self.eval().requires_grad_(False).modules():
            if isinstance(module, Freezable):
                module.freeze()

    def state(self) -> State:
        weights = {name: value.half().numpy() for name, value in self.state_dict().items()}
        return {"spec": self.spec, "weights": weights}

    def load_state(self, state: State) -> None:
        with torch.random.fork_rng(devices=[]):
            self.build(state["spec"])
        try:
            self.load_state_dict({k: torch.as_tensor(v) for k, v in state["weights"].items()})
        except RuntimeError as error:
            message = "The saved weights do not fit the architecture in the model's config.cfg."
            raise LowresError(message) from error
        self._freeze()


class Encoder(Network):
    """Turns a batch of words into vectors of shape (N, `width`).

    They begin with the states of a rightward layer and of a leftward one, each `hidden_width` wide.
    """

    width: int
    input_width: int
    hidden_width: int

    def describe_corpus(
        self, words: Words, tags: np.ndarray, others: Sequence[Words], earlier: State
    ) -> State:
        """The `spec` to build with, from the words, their coarse `tags` (N,), any other texts and
        the spec of an earlier encoder."""
        raise NotImplementedError

    def training_on(self, texts: Sequence[Words]) -> AbstractContextManager:
        """Surrounds the training on those texts."""
        return nullcontext()

    def measure(self, words: Words) -> None:
        """Set whatever is a statistic of the corpus, once built."""

    def forward(self, words: Words, moves: Tensor | None = None) -> Rows:
        """moves: (N, `input_width`) what training adds to each word's vector, out of context."""
        raise NotImplementedError

    def write_vectors(self, words: Words, out: np.ndarray, rows: np.ndarray) -> None:
        """Encode the words a chunk at a time, and write word i's vector to `out[rows[i]]`."""
        leave_inherited_threads()
        for chunk, places in words.chunks(_CHUNK_WORDS):
            vectors = self(chunk)
            out[rows[places]] = vectors.numpy(force=True) if torch.is_tensor(vectors) else vectors


class Head(Network):
    """Reads an encoder's vectors. Its `spec` has their `width`."""

    def loss(self, vectors: Tensor, words: Words, targets: Any, *, coarse_only: bool) -> Tensor:
        """The loss summed over a batch's words. `coarse_only` marks the first stage."""
        raise NotImplementedError
