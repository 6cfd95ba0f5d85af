"""The one way in which this package compiles loops."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(function: Function) -> Function:
    """Compile with numba, serially: its thread pool kills the workers that `n_process` forks."""
    try:
        return cast(Function, numba.njit(cache=True, nogil=True)(function))
    except RuntimeError:  # No cache folder is writable.
        return cast(Function, numba.njit(nogil=True)(function))
