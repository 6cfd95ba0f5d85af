"""How this package compiles loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Nothing calls ours from C, and a wrapper for that would take time to compile.
_OPTIONS: dict[str, Any] = {"no_cfunc_wrapper": True, "error_model": "numpy"}


# Arithmetic may be reordered, and has no infinities.
_LOOSE_ARITHMETIC = {"fastmath": True}


def compiled(function: Function, **options: Any) -> Function:
    """Compile with numba, serially: its thread pool kills the workers that `n_process` forks."""
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, **_OPTIONS, **options)(function))
    except RuntimeError:  # No cache folder is writable.
        return cast(Function, numba.njit(nogil=True, **_OPTIONS, **options)(function))


def inlined(function: Function, **options: Any) -> Function:
    """For a helper of compiled functions. Called from Python, it runs as plain Python.

    It compiles sooner than they do, and numba can drop the reference counts of its arrays.
    """
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS, **options)(function))


def vectorised(function: Function) -> Function:
    return compiled(function, **_LOOSE_ARITHMETIC)


def vectorised_helper(function: Function) -> Function:
    return inlined(function, **_LOOSE_ARITHMETIC)
