"""Pause Python's garbage collector where it would only cost time."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def collector_paused() -> Iterator[None]:
    """Turn collections off for work that makes many objects, nearly all of which stay in use."""
    # If another thread has paused it, that one may resume it at any moment.
    if was_enabled := gc.isenabled():
        gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
