"""Layers that train on tensors and, once frozen, predict on NumPy arrays.

A network is written once in terms of these. Given tensors, each uses PyTorch's operation, which has
a gradient. Given arrays, it uses NumPy's or a loop in `kernels.py`.
"""

from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..core.softmax import IMPOSSIBLE, normalize_runs
from ..core.words import Words, offsets_of
from . import kernels
from .products import RoundedWeights

# A tensor or an array. A layer returns the same kind that it was given.
Rows = Any


def library(rows: Rows) -> Any:
    """Return NumPy or PyTorch, whichever `rows` belongs to, for a function that both have."""
    return np if type(rows) is np.ndarray else torch


def like(rows: Rows, values: Rows) -> Rows:
    """Convert `values` to an array or a tensor, whichever `rows` is."""
    return np.asarray(values) if type(rows) is np.ndarray else torch.as_tensor(values)


def join(*parts: Rows) -> Rows:
    return library(parts[0]).concatenate(parts, 1)


def take(rows: Rows, indices: np.ndarray) -> Rows:
    if type(rows) is np.ndarray:
        return rows.take(indices, 0)
    return rows.index_select(0, torch.as_tensor(indices))


def uniform(*shape: int) -> np.ndarray:
    """Draw numbers from 0 to 1 with PyTorch's generator, which training has seeded."""
    return torch.rand(shape).numpy(force=True)


def sigmoid(rows: Rows) -> Rows:
    return 0.5 * np.tanh(0.5 * rows) + 0.5 if type(rows) is np.ndarray else rows.sigmoid()


def leaky_relu(rows: Rows, slope: float) -> Rows:
    if type(rows) is np.ndarray:
        leaks = slope * rows
        return np.maximum(rows, leaks, out=leaks)
    return nn.functional.leaky_relu(rows, slope)


def pool_sums(table: Rows, ids: np.ndarray, offsets: np.ndarray | None = None) -> Rows:
    """Return the sums (N, d) of the rows that `ids` (N, K) name. The id 0 adds nothing.

    With `offsets`, return the maximum of those sums over each run.
    """
    if type(table) is np.ndarray:
        runs = np.arange(len(ids) + 1) if offsets is None else offsets
        return kernels.pool_sums(table, ids, runs)
    present = ids > 0
    starts = offsets_of(present.sum(1))[:-1]
    sums = nn.functional.embedding_bag(
        torch.as_tensor(ids[present]), table, torch.as_tensor(starts), mode="sum"
    )
    if offsets is None:
        return sums
    return torch.segment_reduce(sums, "max", offsets=torch.as_tensor(offsets), unsafe=True)


def pair_products(
    left: Rows, right: Rows, words: Words, left_rows: np.ndarray, right_rows: np.ndarray
) -> Rows:
    """Return the dot products (pairs,) of pairs of rows (N, d), each pair from one sentence."""
    if type(left) is np.ndarray:
        left, right = np.ascontiguousarray(left), np.ascontiguousarray(right)
        return kernels.pair_products(left, right, left_rows, right_rows)
    padding = Padding(words.offsets)
    products = padding.unpad(padding.pad(left) @ padding.pad(right).mT)
    return take(products.ravel(), left_rows * products.shape[1] + words.positions[right_rows])


def log_softmax_runs(scores: Rows, offsets: np.ndarray) -> Rows:
    """Turn each run of scores (N,) into log-probabilities. An array is changed in place."""
    if type(scores) is np.ndarray:
        return normalize_runs(scores, offsets)
    padding = Padding(offsets)
    padded = padding.pad(scores).masked_fill(torch.as_tensor(~padding.mask), IMPOSSIBLE)
    return padding.unpad(padded.log_softmax(1))


class Freezable(nn.Module):
    def freeze(self) -> None:
        """Prepare to run on arrays. The weights must be on the CPU, and not change afterwards.

        No array may be a view of a weight: sending that to another process frees its memory.
        """


class Embedding(Freezable):
    """An embedding table, whose `rows` are a tensor in training and an array once frozen."""

    def __init__(self, size: int, width: int, scale: float) -> None:
        super().__init__()
        self.weight = nn.Parameter(scale * torch.randn(size, width))
        self._frozen: np.ndarray | None = None

    def freeze(self) -> None:
        self._frozen = self.weight.numpy().copy()
        self.weight.data = torch.from_numpy(self._frozen)

    @property
    def rows(self) -> Rows:
        return self.weight if self._frozen is None else self._frozen


def _affine(weights: Tensor, bias: Tensor) -> Callable[[np.ndarray], np.ndarray]:
    """Return a function that multiplies arrays by weights (J, K), and adds a bias (J,)."""
    return partial(_apply_affine, RoundedWeights.of(weights.numpy()), bias.numpy().copy())


def _apply_affine(weights: RoundedWeights, bias: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return kernels.affine(np.ascontiguousarray(rows), weights, bias)


class Linear(nn.Linear, Freezable):
    def freeze(self) -> None:
        bias = self.weight.new_zeros(self.out_features) if self.bias is None else self.bias
        self._frozen = _affine(self.weight, bias)

    def forward(self, rows: Rows) -> Rows:
        return self._frozen(rows) if type(rows) is np.ndarray else super().forward(rows)


class Padding:
    """Moves between flat rows (N, ...) and their runs padded at the end (S, longest, ...)."""

    def __init__(self, offsets: np.ndarray, *, reverse: bool = False) -> None:
        lengths = np.diff(offsets)
        steps = np.arange(lengths.max())
        self.mask = steps < lengths[:, None]
        rows = offsets[1:, None] - 1 - steps if reverse else offsets[:-1, None] + steps
        self._rows = rows * self.mask

    @cached_property
    def _slots(self) -> np.ndarray:
        slots = np.flatnonzero(self.mask)
        return slots[self._rows.take(slots)]  # Reversing twice restores the order.

    def pad(self, flat: Tensor) -> Tensor:
        """Pad the runs with copies of row 0."""
        return take(flat, self._rows.ravel()).unflatten(0, self.mask.shape)

    def unpad(self, padded: Tensor) -> Tensor:
        return take(padded.flatten(0, 1), self._slots)


class BiRNN(nn.Module):
    """A bidirectional layer over runs of flat rows: (N, inputs) to (N, 2 × width).

    Two one-way layers on padded input give what packed sequences would, and reach PyTorch's
    fused CPU kernel, which packed sequences do not.
    """

    def __init__(self, cell: type[nn.LSTM] | type[nn.GRU], inputs: int, width: int) -> None:
        super().__init__()
        self.rightward = cell(inputs, width, batch_first=True)
        self.leftward = cell(inputs, width, batch_first=True)

    def forward(self, flat: Tensor, offsets: np.ndarray) -> Tensor:
        paddings = Padding(offsets), Padding(offsets, reverse=True)
        layers = zip((self.rightward, self.leftward), paddings, strict=True)
        return join(*(padding.unpad(layer(padding.pad(flat))[0]) for layer, padding in layers))


class BiLSTM(BiRNN, Freezable):
    def __init__(self, inputs: int, width: int) -> None:
        super().__init__(nn.LSTM, inputs, width)

    def freeze(self) -> None:
        sides = zip(self.rightward.parameters(), self.leftward.parameters(), strict=True)
        inputs, states, *biases = map(torch.stack, sides)
        self._gates = _affine(inputs.flatten(0, 1), torch.add(*biases).ravel())
        self._weights = RoundedWeights.of(states[0].numpy()), RoundedWeights.of(states[1].numpy())

    def forward(self, flat: Rows, offsets: np.ndarray) -> Rows:
        if type(flat) is np.ndarray:
            return self.run_on_types(flat, np.arange(len(flat)), offsets)
        return super().forward(flat, offsets)

    def run_on_types(self, types: np.ndarray, ids: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """Run the frozen layer on `types[ids]`, and multiply each of the `types` only once."""
        return kernels.run_lstms(self._gates(types), ids, self._weights, offsets)


class Dropout(nn.Dropout):
    """Draws its mask from 16-bit integers, several times faster on a CPU than `nn.Dropout`."""

    def forward(self, values: Rows) -> Rows:
        if not self.training or not self.p:
            return values
        size = values.numel()
        bits = torch.empty(size // 4 + 1, dtype=torch.int64).random_(-(2**63), None)
        keep = bits.view(torch.int16)[:size] >= int(self.p * 2**16) - 2**15
        return values * (keep.view(values.shape) / (1 - self.p))
