"""What all our PyTorch modules share: late sizing, saving as arrays, and safe inference."""

import os
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import LowresError
from ..storage import State
from ..words import Words, indices_of

_PID_AT_IMPORT = os.getpid()
# On AMD processors, oneDNN multiplies twice as fast as the library behind `nn.Linear`.
_ONEDNN_LINEAR = torch.backends.mkldnn.is_available() and torch.ops.mkldnn._linear_pointwise
_ONEDNN_MIN_ROWS = 64


@contextmanager
def inference() -> Iterator[None]:
    # A forked worker deadlocks in the thread pool that it inherited.
    if os.getpid() != _PID_AT_IMPORT and torch.get_num_threads() > 1:
        torch.set_num_threads(1)
    with torch.inference_mode():
        yield


class Network(nn.Module):
    """A module whose sizes depend on the corpus: it has layers only once it is built."""

    spec: State

    def build(self, spec: State) -> None:
        """Create fresh layers for `spec`, which is JSON and is saved with the weights."""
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
        self.half().float().cpu().eval()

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
        self.eval()


class Encoder(Network):
    """Turns a batch of words into vectors of shape (N, `width`).

    They begin with the states of a rightward layer and of a leftward one, each `hidden_width` wide.
    """

    width: int
    hidden_width: int

    def describe_corpus(self, words: Words, others: Sequence[Words], earlier: State) -> State:
        """The `spec` to build with, given any other texts and the spec of an earlier encoder."""
        raise NotImplementedError

    def studying(self, texts: Sequence[Words]) -> AbstractContextManager:
        """Surrounds the training on those texts."""
        return nullcontext()

    def measure(self, words: Words) -> None:
        """Set whatever is a statistic of the corpus, once built."""

    def forward(self, words: Words) -> Tensor:
        raise NotImplementedError


class Head(Network):
    """Reads an encoder's vectors. Its `spec` has their `width`."""

    def loss(self, vectors: Tensor, words: Words, targets: Any, *, coarse_only: bool) -> Tensor:
        """The loss summed over a batch's words. `coarse_only` marks the first stage."""
        raise NotImplementedError


def embedding(size: int, width: int, scale: float) -> nn.Embedding:
    table = nn.Embedding(size, width)
    nn.init.normal_(table.weight, std=scale)
    return table


class Linear(nn.Linear):
    def forward(self, rows: Tensor) -> Tensor:
        if _ONEDNN_LINEAR and rows.is_cpu and not self.training and len(rows) >= _ONEDNN_MIN_ROWS:
            return _ONEDNN_LINEAR(rows, self.weight, self.bias, "none", [], "")
        return super().forward(rows)


class Padding:
    """Moves between flat rows (N, d) and sequences padded at the end (S, longest, d)."""

    def __init__(self, lengths: np.ndarray) -> None:
        self.shape = len(lengths), int(lengths.max())
        steps = np.arange(self.shape[1])
        mask = steps < lengths[:, None]
        ends = np.cumsum(lengths)[:, None]
        slots = np.flatnonzero(mask)
        mirrored = (np.arange(len(lengths)) * self.shape[1] + lengths - 1)[:, None] - steps
        self.mask = torch.as_tensor(mask)
        self._rows = {
            False: torch.as_tensor(((ends - lengths[:, None] + steps) * mask).ravel()),
            True: torch.as_tensor(((ends - 1 - steps) * mask).ravel()),
        }
        self._slots = {False: torch.as_tensor(slots), True: torch.as_tensor(mirrored[mask])}

    def pad(self, flat: Tensor, *, reverse: bool = False) -> Tensor:
        """Padding holds copies of row 0."""
        return flat.index_select(0, self._rows[reverse]).unflatten(0, self.shape)

    def unpad(self, padded: Tensor, *, reverse: bool = False) -> Tensor:
        return padded.flatten(0, 1).index_select(0, self._slots[reverse])


class BiRNN(nn.Module):
    """A bidirectional layer over flat rows: (N, inputs) to (N, 2 × width).

    Two one-way layers on padded input give what packed sequences would, and reach PyTorch's
    fused CPU kernel, which packed sequences do not.
    """

    def __init__(self, cell: type[nn.LSTM] | type[nn.GRU], inputs: int, width: int) -> None:
        super().__init__()
        self.rightward = cell(inputs, width, batch_first=True)
        self.leftward = cell(inputs, width, batch_first=True)

    def forward(self, flat: Tensor, padding: Padding) -> Tensor:
        outputs = [
            padding.unpad(layer(padding.pad(flat, reverse=reverse))[0], reverse=reverse)
            for layer, reverse in ((self.rightward, False), (self.leftward, True))
        ]
        return torch.cat(outputs, 1)


class Dropout(nn.Dropout):
    """Draws its mask from 16-bit integers, several times faster on a CPU than `nn.Dropout`."""

    def forward(self, values: Tensor) -> Tensor:
        if not self.training or not self.p:
            return values
        size = values.numel()
        bits = torch.empty(size // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        keep = bits.view(torch.int16)[:size] >= int(self.p * 2**16) - 2**15
        return values * (keep.view(values.shape) / (1 - self.p))
