"""Multiply rows by frozen weights in 16-bit integers, which is twice as fast as in floats.

Each row and each column of weights is scaled to the same length and rounded. No dot product of two
such vectors can overflow 32 bits, and each is right to about four digits. The sums are exact, so a
row's result does not depend on the other rows.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.core import cgutils
from numba.core.cgutils import ir

from ..core.compiled import inlined, vectorised
from ..core.intrinsics import BLOCK, compiled_intrinsic

# This many rows are multiplied at a time, so that each weight read is used again.
N_ROWS = 4
_LENGTH = 32_000
_LEAST_LENGTH = 1e-12


class RoundedWeights(NamedTuple):
    """A matrix from K inputs to J outputs, padded with zeros.

    integers: (J / BLOCK, K / 2, BLOCK, 2) in the order in which they are read.
    scales: (J,) what each output's integers stand for.
    """

    integers: np.ndarray
    scales: np.ndarray

    @classmethod
    def of(cls, matrix: np.ndarray) -> "RoundedWeights":
        """Round a matrix (J, K)."""
        n_outputs, n_inputs = matrix.shape
        padded = np.pad(matrix, ((0, -n_outputs % BLOCK), (0, n_inputs % 2)))
        scales = np.maximum(np.linalg.norm(padded, axis=1), _LEAST_LENGTH) / _LENGTH
        blocks = np.rint(padded / scales[:, None]).reshape(len(padded) // BLOCK, BLOCK, -1, 2)
        # Reading is faster from the start of a cache line.
        room = np.empty(blocks.size + 2 * BLOCK, dtype=np.int16)
        start = -room.ctypes.data // room.itemsize % (2 * BLOCK)
        integers = room[start : start + blocks.size].reshape(len(blocks), -1, BLOCK, 2)
        integers[:] = blocks.swapaxes(1, 2)
        return cls(integers, scales.astype(np.float32))


@compiled_intrinsic
def _multiply_block(_: Any, rows: Any, weights: Any, block: Any, out: Any) -> Any:
    """Set one `BLOCK` of columns of `out` (N_ROWS, J) to `rows` (N_ROWS, K) @ `weights`.

    The sums stay in registers until the end. LLVM makes one instruction of multiplying pairs of
    integers and adding each pair, which it does not find in a loop.
    """
    if any(array.layout != "C" for array in (rows, weights, out)):
        return None
    if (rows.dtype, weights.dtype, out.dtype) != (types.int16, types.int16, types.int32):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        left, right, target = (
            context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (0, 1, 3)
        )
        sums = ir.VectorType(cgutils.int32_t, BLOCK)
        narrow, wide = (ir.VectorType(ir.IntType(bits), 2 * BLOCK) for bits in (16, 32))
        n_pairs, width = (builder.extract_value(array.shape, 1) for array in (right, target))

        def item(array: Any, kind: Any, row: Any, row_size: Any, column: Any) -> Any:
            items = builder.bitcast(array.data, kind.as_pointer())
            return builder.gep(items, [builder.add(builder.mul(row, row_size), column)])

        def picked(vector: Any, places: Any) -> Any:
            return builder.shuffle_vector(vector, vector, sums(list(places)))

        totals = {
            cgutils.intp_t(row): cgutils.alloca_once_value(builder, sums(None))
            for row in range(N_ROWS)
        }
        with cgutils.for_range(builder, n_pairs) as loop:
            columns = builder.load(item(right, narrow, arguments[2], n_pairs, loop.index), align=2)
            for row, total in totals.items():
                pair = builder.load(item(left, cgutils.int32_t, row, n_pairs, loop.index), align=2)
                first = builder.insert_element(sums(None), pair, cgutils.int32_t(0))
                pairs = builder.bitcast(picked(first, [0] * BLOCK), narrow)
                products = builder.mul(builder.sext(pairs, wide), builder.sext(columns, wide))
                halves = (picked(products, range(i, 2 * BLOCK, 2)) for i in (0, 1))
                builder.store(builder.add(builder.load(total), builder.add(*halves)), total)
        column = builder.mul(arguments[2], cgutils.intp_t(BLOCK))
        for row, total in totals.items():
            address = builder.bitcast(item(target, cgutils.int32_t, row, width, column), total.type)
            builder.store(builder.load(total), address, align=4)

    return types.void(rows, weights, types.intp, out), generate


@inlined
def make_room(weights: RoundedWeights) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return room for `N_ROWS` rounded rows, their scales, and their products."""
    rounded = np.zeros((N_ROWS, 2 * weights.integers.shape[1]), np.int16)
    return rounded, np.zeros(N_ROWS, np.float32), np.zeros((N_ROWS, len(weights.scales)), np.int32)


@vectorised
def add_products(rows: np.ndarray, weights: RoundedWeights, out: np.ndarray, room: tuple) -> None:
    """`out` (n, J) += `rows` (n, K) @ `weights`, where n is at most `N_ROWS`."""
    rounded, scales, sums = room
    for i in range(len(rows)):
        squares = np.float32(0)
        for k in range(rows.shape[1]):
            squares += rows[i, k] * rows[i, k]
        scales[i] = max(np.sqrt(squares), _LEAST_LENGTH) / _LENGTH
        factor = np.float32(1) / scales[i]
        for k in range(rows.shape[1]):
            rounded[i, k] = np.int32(np.rint(rows[i, k] * factor))
    for block in range(len(weights.integers)):
        _multiply_block(rounded, weights.integers, block, sums)
    for i in range(len(rows)):
        scale = scales[i]
        for j in range(out.shape[1]):
            out[i, j] += np.float32(sums[i, j]) * scale * weights.scales[j]
