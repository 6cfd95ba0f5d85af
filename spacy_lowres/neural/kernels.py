"""Compiled loops over rows of 32-bit floats, for networks that have finished training.

On one sentence PyTorch spends far longer on calls than on arithmetic, and on many it has to pad.
`layers.py` pairs each of these with the PyTorch operation that it stands in for.
"""

import numpy as np

from ..core.compiled import inlined, vectorised, vectorised_helper

# Products are taken this many rows and inputs at a time, so that each weight read is used again.
BLOCK = 4
# The floats in a cache line, and in the widest vector.
LINE = 16


@vectorised_helper
def _copy(source: np.ndarray, target: np.ndarray, size: int) -> None:
    """Copy in a loop: numba is slow to compile an assignment to a slice, and slow to run it."""
    for j in range(size):
        target[j] = source[j]


@vectorised_helper
def _add_product(rows: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    """`out` (BLOCK, J) += `rows` (BLOCK, K) @ `weights` (K, J), where BLOCK divides K."""
    for k in range(0, len(weights), BLOCK):
        a0, a1, a2, a3 = rows[0, k], rows[0, k + 1], rows[0, k + 2], rows[0, k + 3]
        b0, b1, b2, b3 = rows[1, k], rows[1, k + 1], rows[1, k + 2], rows[1, k + 3]
        c0, c1, c2, c3 = rows[2, k], rows[2, k + 1], rows[2, k + 2], rows[2, k + 3]
        d0, d1, d2, d3 = rows[3, k], rows[3, k + 1], rows[3, k + 2], rows[3, k + 3]
        for j in range(weights.shape[1]):
            w0, w1, w2, w3 = weights[k, j], weights[k + 1, j], weights[k + 2, j], weights[k + 3, j]
            out[0, j] = out[0, j] + a0 * w0 + a1 * w1 + a2 * w2 + a3 * w3
            out[1, j] = out[1, j] + b0 * w0 + b1 * w1 + b2 * w2 + b3 * w3
            out[2, j] = out[2, j] + c0 * w0 + c1 * w1 + c2 * w2 + c3 * w3
            out[3, j] = out[3, j] + d0 * w0 + d1 * w1 + d2 * w2 + d3 * w3


@inlined
def _scratch(width: int) -> np.ndarray:
    """Return zeros (BLOCK, width) aligned to a cache line, where reading is twice as fast."""
    room = np.zeros(BLOCK * width + LINE, dtype=np.float32)
    first = -np.int64(room.ctypes.data) // room.itemsize % LINE
    return room[first : first + BLOCK * width].reshape(BLOCK, width)


@vectorised
def affine(rows: np.ndarray, weights: np.ndarray, bias: np.ndarray) -> np.ndarray:
    """Return `rows` (N, K) @ `weights` + `bias` (J,), with weights padded to BLOCK and LINE."""
    out = np.empty((len(rows), len(bias)), dtype=np.float32)
    block, sums = _scratch(len(weights)), _scratch(weights.shape[1])
    for first in range(0, len(rows), BLOCK):
        n_rows = min(BLOCK, len(rows) - first)
        for i in range(n_rows):
            _copy(rows[first + i], block[i], rows.shape[1])
            _copy(bias, sums[i], len(bias))
        _add_product(block, weights, sums)
        for i in range(n_rows):
            _copy(sums[i], out[first + i], len(bias))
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
    gates: np.ndarray, ids: np.ndarray, weights: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """Return the states (N, 2 × H) of a rightward and a leftward LSTM over each run of rows.

    gates: (T, 2 × 4H) what each distinct input and the biases add to the gates, in PyTorch's order.
    ids: (N,) each row's input.
    weights: (2, H, 4H) from states to gates, padded as for `affine`.

    BLOCK runs advance together, each in a lane that takes up the next run when it has finished.
    """
    width = gates.shape[1] // 8
    out = np.empty((len(ids), 2 * width), dtype=np.float32)
    states, sums, cells = _scratch(weights.shape[1]), _scratch(weights.shape[2]), _scratch(width)
    rows, left = np.zeros(BLOCK, dtype=np.int64), np.zeros(BLOCK, dtype=np.int64)
    for side in range(2):
        run = done = 0
        while done < len(ids):
            for lane in range(BLOCK):
                if not left[lane] and run < len(offsets) - 1:
                    rows[lane] = offsets[run + side] - side
                    left[lane] = offsets[run + 1] - offsets[run]
                    run += 1
                    for j in range(width):
                        states[lane, j] = cells[lane, j] = 0
                _copy(gates[ids[rows[lane]], side * 4 * width :], sums[lane], 4 * width)
            _add_product(states, weights[side], sums)
            for lane in range(BLOCK):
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
