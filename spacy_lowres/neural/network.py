"""The base classes of encoders and heads: how they are built, inherited, frozen and saved."""

from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from ..core.errors import LowresError
from ..core.storage import State
from ..core.words import Words, blanks, indices_of
from .layers import Freezable, Rows
from .threads import torch_threads

_CHUNK_WORDS = 2000
# Tensors by the names of the weights that they belong to: values, averages or gradients.
Weights = dict[str, Tensor]


class Network(nn.Module):
    """A module whose sizes depend on the corpus: it has layers only once it is built.

    Once trained or loaded it is frozen, and its layers work on arrays.
    """

    spec: State
    settings: State

    def __new__(cls, **settings: Any) -> Self:
        network = super().__new__(cls)
        network.settings = settings
        return network

    @property
    def is_built(self) -> bool:
        return hasattr(self, "spec")

    @property
    def is_pretrained(self) -> bool:
        """Whether it reads a transformer's vectors."""
        return getattr(self, "transformer", None) is not None

    def threads(self) -> AbstractContextManager:
        """Return the context in which to run or train it."""
        return torch_threads(has_transformer=self.is_pretrained)

    def blank(self) -> Self:
        """Return a network of the same architecture that is not built yet."""
        return type(self)(**self.settings)

    def rebuilt(self, spec: State) -> Self:
        """Return a network of the same architecture, built for `spec`, with fresh weights."""
        network = self.blank()
        with torch.random.fork_rng(devices=[]):
            network.build(spec)
        return network

    def build(self, spec: State) -> None:
        """Create fresh layers for `spec`, which is saved with the weights."""
        raise NotImplementedError

    def named_axes(self) -> dict[str, tuple[int, Sequence[str]]]:
        """Map each weight that has an axis of words or labels to that axis and its names."""
        return {}

    def inherit(self, earlier: "Network") -> None:
        """Copy an earlier network's weights. New words and labels keep their fresh weights."""
        self._copy_rows(earlier, earlier.state_dict(), self.state_dict())

    def resized(self, values: Mapping[str, Tensor], earlier: "Network") -> Weights:
        """Lay out an earlier network's `values` as our weights are, with zeros for what is new."""
        zeros = {name: torch.zeros_like(weight) for name, weight in self.state_dict().items()}
        self._copy_rows(earlier, values, zeros)
        return zeros

    def grown_from(self, weights: Mapping[str, Tensor], earlier: "Network") -> Weights:
        """Return weights for us that predict what an earlier network does with `weights`.

        A new word adds nothing. A new label scores the mean of the others, so it is never the best.
        """
        grown = self.resized(weights, earlier)
        ours, theirs = self.named_axes(), earlier.named_axes()
        for name in filter(self.scores_labels, ours.keys() & weights.keys()):
            (axis, names), (_, old_names) = ours[name], theirs[name]
            is_new = torch.as_tensor(indices_of(names, old_names) < 0)
            grown[name].movedim(axis, 0)[is_new] = weights[name].mean(axis)
        return grown

    def scores_labels(self, name: str) -> bool:
        """Whether a weight's named axis is that of the labels of a softmax."""
        return False

    def _copy_rows(self, earlier: "Network", values: Mapping[str, Tensor], into: Weights) -> None:
        ours, theirs = self.named_axes(), earlier.named_axes()
        for name, old in values.items():
            if name not in into:
                continue
            new, old = into[name], old.to(into[name].device)
            rows: Any = slice(None)
            if name in ours:
                (axis, names), (_, old_names) = ours[name], theirs[name]
                places = torch.as_tensor(indices_of(names, old_names))
                rows = places >= 0
                new, old = new.movedim(axis, 0), old.movedim(axis, 0)[places[rows]]
            if new[rows].shape != old.shape:
                raise LowresError(
                    "The network to start from has other sizes. Use the same preset or config."
                )
            new[rows] = old

    def finish_training(self) -> None:
        """Round the weights as saving does, so that a reloaded model gives the same output."""
        self.zero_grad()
        with torch_threads():
            self.half().float().cpu()._freeze()

    def _freeze(self) -> None:
        for module in self.eval().requires_grad_(False).modules():
            if isinstance(module, Freezable):
                module.freeze()

    def state(self) -> State:
        weights = {name: value.half().numpy() for name, value in self.state_dict().items()}
        return {"spec": self.spec, "weights": weights}

    def load_state(self, state: State) -> None:
        with torch.random.fork_rng(devices=[]), torch_threads():
            self.build(state["spec"])
            try:
                self.load_state_dict({k: torch.as_tensor(v) for k, v in state["weights"].items()})
            except RuntimeError as error:
                message = "The saved weights do not fit the architecture in the model's config.cfg."
                raise LowresError(message) from error
            self._freeze()


class Encoder(Network):
    """Turns a batch of words into vectors of shape (N, `width`).

    A vector starts with the states of a rightward and a leftward RNN, each `hidden_width` wide.
    Its first `state_width` columns describe the word. With a transformer, `n_arc_scores` more
    score the word's possible heads.
    """

    state_width: int
    input_width: int
    hidden_width: int

    @property
    def n_arc_scores(self) -> int:
        return 0

    @property
    def width(self) -> int:
        return self.state_width + self.n_arc_scores

    def describe_corpus(
        self, words: Words, tags: np.ndarray, others: Sequence[Words], earlier: State
    ) -> State:
        """Return the `spec` to build with.

        tags: (N,) the words' coarse tags.
        others, earlier: the other training texts, and the spec of the encoder to start from.
        """
        raise NotImplementedError

    def describe_more(self, words: Words) -> State:
        """Return our `spec`, extended by the vocabulary of more sentences."""
        return self.spec | self.describe_corpus(words, blanks(len(words)), [], self.spec)

    def fitting(self) -> AbstractContextManager:
        """Return a context for a fit, in which work on its sentences may be cached."""
        return nullcontext()

    def measure(self, words: Words) -> None:
        """Set the buffers that are statistics of the corpus, after `build` and any `inherit`."""

    def tune_transformer(self, is_tuned: bool) -> None:
        """Say whether the next steps also tune any transformer, which makes them far slower."""

    def forward(self, words: Words, moves: Tensor | None = None) -> Rows:
        """Encode words. The adversary's `moves` (N, `input_width`) are added before the RNN."""
        raise NotImplementedError

    def write_vectors(self, words: Words, out: Any) -> None:
        """Encode the words a chunk at a time, into `out`, which is indexed like (N, width)."""
        with self.threads():
            for chunk, places in words.chunks(_CHUNK_WORDS):
                vectors = self(chunk)
                out[places] = vectors.numpy(force=True) if torch.is_tensor(vectors) else vectors


def sentences_seen(spec: State) -> np.ndarray:
    """Return the digests of the sentences that an encoder was fitted on or updated with."""
    nothing = np.empty(0, dtype=np.int64)
    return np.union1d(spec.get("seen", nothing), spec.get("updated_with", nothing))


class Head(Network):
    """Predicts one task from an encoder's vectors. Its `spec` has the encoder's widths."""

    @property
    def state_width(self) -> int:
        return self.spec["width"] - self.spec.get("n_arc_scores", 0)

    def scores(self, vectors: Rows, words: Words) -> Rows:
        """Return the scores (N, options) of each word's main choice: its tag, or its head."""
        raise NotImplementedError

    def loss(self, vectors: Tensor, words: Words, targets: Any, *, coarse_only: bool) -> Tensor:
        """Sum the loss over the words. `coarse_only` is set while only coarse tags are trained."""
        raise NotImplementedError
