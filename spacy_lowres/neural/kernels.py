"""Compiled loops over rows of 32-bit floats, for networks that have finished training.

On one sentence PyTorch spends far longer on calls than on arithmetic, and on many it has to pad.
`layers.py` pairs each of these with the PyTorch operation that it stands in for.
"""

import numpy as np

from ..core.compiled import vectorised, vectorised_helper
from .products import N_ROWS, RoundedWeights, add_products, make_room


@vectorised_helper
def _copy(source: np.ndarray, target: np.ndarray, size: int) -> None:
    """Copy in a loop: numba is slow to compile an assignment to a slice, and slow to run it."""
    for j in range(size):
        target[j] = source[j]


@vectorised
def affine(rows: np.ndarray, weights: RoundedWeights, bias: np.ndarray) -> np.ndarray:
    """Return `rows` (N, K) @ `weights` + `bias` (J,)."""
    out, room = np.empty((len(rows), len(bias)), dtype=np.float32), make_room(weights)
    for first in range(0, len(rows), N_ROWS):
        block = out[first : first + N_ROWS]
        for i in range(len(block)):
            _copy(bias, block[i], len(bias))
        add_products(rows[first : first + N_ROWS], weights, block, room)
    return out


@vectorised_helper
def _tanh(x: np.float32) -> np.float32:
    """Approximate tanh within 1e-6 (Padé, at half the angle). The C library's is not vectorised."""
    real = np.float32
    x = min(max(real(0.5) * x, real(-4)), real(4))
    s = x * x
    odd = x * (real(34459425) + s * (real(4729725) + s * (real(135135) + s * (real(990) + s))))
    even = real(34459425) + s * (
        real(16216200) + s * (real(945945) + s * (real(13860) + s * real(45)))
    )
    return (odd + odd) * even / (odd * odd + even * even)


@vectorised_helper
def _sigmoid(x: np.float32) -> np.float32:
    half = np.float32(0.5)
    return half + half * _tanh(half * x)


@vectorised
def run_lstms(
    gates: np.ndarray,
    ids: np.ndarray,
    weights: tuple[RoundedWeights, RoundedWeights],
    offsets: np.ndarray,
) -> np.ndarray:
    """Return the states (N, 2 × H) of a rightward and a leftward LSTM over each run of rows.

    gates: (T, 2 × 4H) what each distinct input and the biases add to the gates, in PyTorch's order.
    ids: (N,) each row's input.
    weights: for each direction, from H states to 4H gates.

    A few runs advance together, each in a lane that takes up the next run when it has finished.
    """
    width = gates.shape[1] // 8
    out = np.empty((len(ids), 2 * width), dtype=np.float32)
    states, cells = np.zeros((N_ROWS, width), np.float32), np.zeros((N_ROWS, width), np.float32)
    sums, room = np.zeros((N_ROWS, 4 * width), np.float32), make_room(weights[0])
    rows, left = np.zeros(N_ROWS, np.int64), np.zeros(N_ROWS, np.int64)
    for side in range(2):
        run = done = 0
        while done < len(ids):
            for lane in range(N_ROWS):
                if not left[lane] and run < len(offsets) - 1:
                    rows[lane] = offsets[run + side] - side
                    left[lane] = offsets[run + 1] - offsets[run]
                    run += 1
                    for j in range(width):
                        states[lane, j] = cells[lane, j] = 0
                _copy(gates[ids[rows[lane]], side * 4 * width :], sums[lane], 4 * width)
            add_products(states, weights[side], sums, room)
            for lane in range(N_ROWS):
                if left[lane]:
                    _step(sums[lane], cells[lane], states[lane], out[rows[lane], side * width :])
                    done, left[lane] = done + 1, left[lane] - 1
                    rows[lane] += (1 - 2 * side) * (left[lane] > 0)
    return out


@vectorised_helper
def _step(sums: np.ndarray, cell: np.ndarray, state: np.ndarray, out: np.ndarray) -> None:
    width = len(cell)
    forget, candidate, output = sums[width:], sums[2 * width :], sums[3 * width :]
    for j in range(width):
        cell[j] = _sigmoid(forget[j]) * cell[j] + _sigmoid(sums[j]) * _tanh(candidate[j])
    for j in range(width):
        out[j] = state[j] = _sigmoid(output[j]) * _tanh(cell[j])


@vectorised
def pool_sums(table: np.ndarray, ids: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """Sum the rows that `ids` (N, K) name, and return the maximum (runs, d) over each run.

    Row 0 of `table` is left out.
    """
    out = np.empty((len(offsets) - 1, table.shape[1]), dtype=np.float32)
    total = np.empty(table.shape[1], dtype=np.float32)
    for run in range(len(out)):
        for i in range(offsets[run], offsets[run + 1]):
            for j in range(len(total)):
                total[j] = 0
            for row in ids[i]:
                if row:
                    for j in range(len(total)):
                        total[j] += table[row, j]
            is_first = i == offsets[run]
            for j in range(len(total)):
                out[run, j] = total[j] if is_first or total[j] > out[run, j] else out[run, j]
    return out


@vectorised
def pair_products(
    left: np.ndarray, right: np.ndarray, left_rows: np.ndarray, right_rows: np.ndarray
) -> np.ndarray:
    """Return the dot product (pairs,) of each pair of rows."""
    products = np.empty(len(left_rows), dtype=np.float32)
    for pair in range(len(products)):
        total, first, second = np.float32(0), left_rows[pair], right_rows[pair]
        for j in range(right.shape[1]):
            total += left[first, j] * right[second, j]
        products[pair] = total
    return products
