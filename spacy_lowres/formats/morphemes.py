"""A word's morphemes, or their glosses or tags, as one string."""

import re
from collections.abc import Iterable

from ..core.words import BLANK

BOUNDARIES = ("-", "=")
# Keeps the place of a morpheme or a gloss that is not known yet, as in `dog-_`.
GAP = "_"

_BOUNDARY = re.compile("(?<=[^-=])([-=]+)(?=[^-=])")


def join_morphemes(parts: Iterable[str]) -> str:
    """Join the parts, with a hyphen wherever neither neighbour has a boundary mark."""
    joined = BLANK
    for part in filter(None, parts):
        has_boundary = not joined or joined.endswith(BOUNDARIES) or part.startswith(BOUNDARIES)
        joined += part if has_boundary else "-" + part
    return joined


def split_morphemes(joined: str) -> tuple[list[str], list[str]]:
    """Split into the parts and the boundary marks between them."""
    pieces = _BOUNDARY.split(joined)
    return pieces[::2], pieces[1::2]


def bare(part: str) -> str:
    return part.strip("".join(BOUNDARIES))


def replace_part(joined: str, old: str, new: str) -> str:
    """Replace each whole morpheme or gloss that equals `old` with `new`."""
    if old not in joined:
        return joined
    return "".join(new if piece == old else piece for piece in re.split("([-=])", joined))
