"""A bounded memo for work that depends on the word type alone."""

from collections.abc import Callable, Hashable
from typing import TypeVar

Key = TypeVar("Key", bound=Hashable)
Value = TypeVar("Value")

MAX_ENTRIES = 50_000


class Memo(dict[Key, Value]):
    """`memo[key]` is `compute(key)`. It forgets everything when full, and threads may share it.

    Unlike `functools.lru_cache` on a method, it belongs to one object and can be pickled.
    """

    def __init__(self, compute: Callable[[Key], Value]) -> None:
        self.compute = compute

    def __missing__(self, key: Key) -> Value:
        if len(self) >= MAX_ENTRIES:
            self.clear()
        self[key] = value = self.compute(key)
        return value


# Returns one object for equal strings. `sys.intern` would never free them on Python 3.12.
shared_string = Memo[str, str](str).__getitem__
