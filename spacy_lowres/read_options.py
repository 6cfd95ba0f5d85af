"""The options for reading, which every function and command that takes files passes on."""

from collections.abc import Mapping
from typing import TypedDict


class ReadOptions(TypedDict, total=False):
    """format: by default the name and content tell.
    encoding: by default UTF-8.
    """

    format: str | None
    encoding: str | None


def check_options(reading: Mapping[str, object]) -> None:
    """`**reading` takes any keyword, so a mistyped one would pass unseen."""
    for name in reading.keys() - ReadOptions.__optional_keys__:
        raise TypeError(f"Unexpected keyword argument {name!r}")
