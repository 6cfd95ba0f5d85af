"""The one way in which this package compiles loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Inlining lets numba drop the reference counting of arrays that are passed between functions.
# Nothing calls ours from C, and a wrapper for that would take time to compile.
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "forceinline": True,
    "no_cfunc_wrapper": True,
    "error_model": "numpy",
}


def compiled(function: Function) -> Function:
    """Compile with numba, serially: its thread pool kills the workers that `n_process` forks."""
    try:
        return cast(Function, numba.njit(cache=True, **_OPTIONS)(function))
    except RuntimeError:  # No cache folder is writable.
        return cast(Function, numba.njit(**_OPTIONS)(function))
