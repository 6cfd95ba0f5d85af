"""How this package compiles loops."""

import zlib
from collections.abc import Callable
from contextlib import ExitStack
from functools import cache, partial, update_wrapper
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event
from numba.extending import register_jitable, typeof_impl

from .garbage_collection import collector_paused
from .progress import notice

Function = TypeVar("Function", bound=Callable[..., Any])

# Nothing calls these functions from C, and a wrapper for that would take time to compile.
_OPTIONS: dict[str, Any] = {"no_cfunc_wrapper": True, "error_model": "numpy"}
# The compiler may reorder arithmetic, and may assume that there are no infinities.
_LOOSE_ARITHMETIC = {"fastmath": True}
_dispatchers: set[Any] = set()


class _Loop:
    """A compiled function that Ctrl-C ends with `KeyboardInterrupt`.

    Python handles a signal only after the loop, while numba is making the arrays to return.
    If there are several, numba overlooks the handler's exception, and `SystemError` follows.
    """

    def __init__(self, dispatcher: Any) -> None:
        update_wrapper(self, dispatcher.py_func)
        self.dispatcher = dispatcher

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        try:
            return self.dispatcher(*arguments, **keywords)
        except SystemError as error:
            cause: BaseException = error
            while isinstance(cause, SystemError) and cause.__cause__:
                cause = cause.__cause__
            raise cause from None


@typeof_impl.register(_Loop)
def _type_of_loop(loop: _Loop, context: Any) -> Any:
    """Lets one compiled function call another directly."""
    return typeof_impl(loop.dispatcher, context)


class _WhileCompiling(event.Listener):
    """Says that our loops are compiling, and pauses garbage collection, which saves a sixth."""

    def __init__(self) -> None:
        # Compiling a function compiles those that it calls. Only one thread compiles at a time.
        self._depth, self._contexts = 0, ExitStack()

    def on_start(self, compiling: event.Event) -> None:
        if (dispatcher := compiling.data["dispatcher"]) in _dispatchers:
            self._depth += 1
            if self._depth == 1:
                part = dispatcher.py_func.__module__.rpartition(".")[2].replace("_", " ")
                self._contexts.enter_context(notice(f"Compiling for the first use: {part}"))
                self._contexts.enter_context(collector_paused())

    def on_end(self, compiling: event.Event) -> None:
        if compiling.data["dispatcher"] in _dispatchers:
            self._depth -= 1
            if not self._depth:
                self._contexts.close()


event.register("numba:compile", _WhileCompiling())


@cache
def _source_checksum() -> str:
    """Changes with any folder that has compiled code, since loops freeze its constants too."""
    paths = sorted(Path(__file__).parents[1].rglob("*.py"))
    sources = dict(zip(paths, map(Path.read_bytes, paths), strict=True))
    folders = {path.parent for path in paths if b".compiled import" in sources[path]}
    return f"{zlib.crc32(b''.join(sources[path] for path in paths if path.parent in folders)):08x}"


def compiled(function: Function, **options: Any) -> Function:
    """Compile with numba, serially: its thread pool kills the workers that `n_process` forks."""
    jit = partial(numba.njit, nogil=True, **_OPTIONS, **options)
    # numba names its cache after the function. After an upgrade it would keep a loop whose helper
    # in another file has changed, and fail on one whose arguments' classes have moved.
    name = function.__qualname__
    function.__qualname__ += f".{_source_checksum()}"
    try:
        dispatcher = jit(cache=True)(function)
    except RuntimeError:  # No cache folder is writable.
        dispatcher = jit()(function)
    function.__qualname__ = name
    _dispatchers.add(dispatcher)
    return cast(Function, _Loop(dispatcher))


def inlined(function: Function, **options: Any) -> Function:
    """Mark a helper that compiled functions inline. Called from Python, it is plain Python."""
    return cast(Function, register_jitable(forceinline=True, **_OPTIONS, **options)(function))


def uncounted(function: Function) -> Function:
    """Like `compiled`, for a function that makes no arrays and so need not count references.

    Where many arrays pass through small helpers, counting can take as long as the work.
    """
    return compiled(function, _nrt=False)


def vectorised(function: Function) -> Function:
    """Like `compiled`, but with loose arithmetic, which lets sums use vector instructions."""
    return compiled(function, **_LOOSE_ARITHMETIC)


def vectorised_helper(function: Function) -> Function:
    return inlined(function, **_LOOSE_ARITHMETIC)
