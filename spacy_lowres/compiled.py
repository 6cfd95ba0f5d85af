"""How this package compiles loops."""

import gc
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, TypeVar, cast

import numba
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

# Nothing calls ours from C, and a wrapper for that would take time to compile.
_OPTIONS: dict[str, Any] = {"no_cfunc_wrapper": True, "error_model": "numpy"}


# Arithmetic may be reordered, and has no infinities.
_LOOSE_ARITHMETIC = {"fastmath": True}


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Compiling makes so many objects that collections would take a sixth of its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def compiled(function: Function, **options: Any) -> Function:
    """Compile with numba, serially: its thread pool kills the workers that `n_process` forks."""
    jit = partial(numba.njit, nogil=True, **_OPTIONS, **options)
    try:
        dispatcher = jit(cache=True)(function)
    except RuntimeError:  # No cache folder is writable.
        dispatcher = jit()(function)
    dispatcher.compile = _collector_paused()(dispatcher.compile)  # type: ignore[method-assign]
    return cast(Function, dispatcher)


def inlined(function: Function, **options: Any) -> Function:
    """For a helper of compiled functions. Called from Python, it runs as plain Python.

    It counts no references to its arrays, so it compiles and runs sooner, but cannot make any.
    """
    return allocating(function, _nrt=False, **options)


def allocating(function: Function, **options: Any) -> Function:
    """For a helper that makes arrays."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS, **options)(function))


def vectorised(function: Function) -> Function:
    return compiled(function, **_LOOSE_ARITHMETIC)


def vectorised_helper(function: Function) -> Function:
    return inlined(function, **_LOOSE_ARITHMETIC)
