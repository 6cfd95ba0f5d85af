"""A word's morphemes, or their glosses or tags, as one string."""

from collections.abc import Iterable

from ..words import BLANK

BOUNDARIES = ("-", "=")


def join_morphemes(parts: Iterable[str]) -> str:
    """With a hyphen between any two that bring no boundary of their own."""
    joined = BLANK
    for part in filter(None, parts):
        has_boundary = not joined or joined.endswith(BOUNDARIES) or part.startswith(BOUNDARIES)
        joined += part if has_boundary else "-" + part
    return joined
