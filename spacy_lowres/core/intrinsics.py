"""Operations that numba cannot express, in LLVM's portable code. Only compiled code calls them.

Models over hashed features spend most of their time waiting for scattered rows of weights.
"""

from collections.abc import Callable
from typing import Any

from numba import types
from numba.core import cgutils
from numba.core.cgutils import ir
from numba.extending import intrinsic

# The float32 values that `sum_rows` adds at a time, which fill one cache line.
BLOCK = 16
# numba supplies each function's first argument, which type checkers cannot know.
compiled_intrinsic: Callable[[Any], Callable[..., None]] = intrinsic


@compiled_intrinsic
def prefetch(_: Any, array: Any, index: Any) -> Any:
    """Start to load `array.flat[index]` into the cache, without waiting. Any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        # The flags ask for a read, into every level of the cache, of data.
        builder.call(function, [address, *map(cgutils.int32_t, (0, 3, 1))])

    return types.void(array, types.intp), generate


@compiled_intrinsic
def sum_rows(_: Any, matrix: Any, starts: Any, column: Any, out: Any) -> Any:
    """Sum a `BLOCK` of columns over some rows, in order, into `out[column : column + BLOCK]`.

    `starts` are the rows' indices in `matrix.flat`. The sums stay in registers until the end.
    """
    if any(array.layout != "C" for array in (matrix, starts, out)):
        return None
    if (matrix.dtype, starts.dtype, out.dtype) != (types.float32, types.int64, types.float32):
        return None

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        source, rows, target = (
            context.make_array(signature.args[i])(context, builder, arguments[i]) for i in (0, 1, 3)
        )
        block = ir.VectorType(ir.FloatType(), BLOCK)

        def block_at(array: Any, start: Any) -> Any:
            address = builder.gep(array.data, [builder.add(start, arguments[2])])
            return builder.bitcast(address, block.as_pointer())

        total = cgutils.alloca_once_value(builder, block(None))
        with cgutils.for_range(builder, rows.nitems) as loop:
            start = builder.load(builder.gep(rows.data, [loop.index]))
            row = builder.load(block_at(source, start), align=4)
            builder.store(builder.fadd(builder.load(total), row), total)
        builder.store(builder.load(total), block_at(target, cgutils.intp_t(0)), align=4)

    return types.void(matrix, starts, types.intp, out), generate
