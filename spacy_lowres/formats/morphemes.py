"""A word's morphemes, or their glosses or tags, as one string."""

import re
from collections.abc import Iterable
from functools import lru_cache

from ..core.words import BLANK
from ..glossing.tiers import AFFIX_BOUNDARY, UNKNOWN_GLOSS, line_up, split_tier
from ..glossing.tiers import GAP as GAP

BOUNDARIES = ("-", "=")
# A key of a sentence's `source`. Its file has a line for words' own glosses, apart from morphemes'.
NAMES_OWN_GLOSSES = "names_own_glosses"
MISFIT_TAGS = "tags that do not have a part for each of their word's morphemes"

# The same words are asked about again whenever a sentence's glosses are read.
_line_up = lru_cache(1 << 14)(line_up)


def join_morphemes(parts: Iterable[str]) -> str:
    """Join the parts, with a hyphen wherever neither neighbour has a boundary mark."""
    joined = BLANK
    for part in filter(None, parts):
        has_boundary = not joined or joined.endswith(BOUNDARIES) or part.startswith(BOUNDARIES)
        joined += part if has_boundary else "-" + part
    return joined


def split_morphemes(joined: str) -> tuple[list[str], list[str]]:
    """Split into the parts and the boundary marks between them."""
    pieces = AFFIX_BOUNDARY.split(joined)
    return pieces[::2], pieces[1::2]


def bare(part: str) -> str:
    return part.strip("".join(BOUNDARIES))


def replace_part(joined: str, old: str, new: str) -> str:
    """Replace each whole morpheme or gloss that equals `old` with `new`."""
    if old not in joined:
        return joined
    return "".join(new if piece == old else piece for piece in re.split("([-=])", joined))


def with_gaps(tier: str) -> str:
    """A tier as it counts: `***` is a gap, and a tier with nothing but gaps is blank."""
    if UNKNOWN_GLOSS not in tier and GAP not in tier:
        return tier
    return tier.replace(UNKNOWN_GLOSS, GAP) if any(split_tier(tier)) else BLANK


def is_complete(tier: str) -> bool:
    return bool(tier) and ((UNKNOWN_GLOSS not in tier and GAP not in tier) or all(split_tier(tier)))


def fill_gaps(old: str, new: str) -> str:
    """Complete a tier from another that has as many parts. What it had stays."""
    if not with_gaps(old):
        return new
    (known, marks), (parts, _) = split_morphemes(old), split_morphemes(new)
    if len(known) != len(parts):
        return old
    pairs = zip(known, parts, [*marks, BLANK], strict=True)
    return "".join((own if with_gaps(own) else part) + mark for own, part, mark in pairs)


@lru_cache(1 << 14)
def has_parts(tier: str) -> bool:
    return len(split_tier(tier)) > 1


def is_change(old: str, new: str) -> bool:
    """Whether a file's cell must be rewritten. `***` and `_` are the same gap."""
    return new != old and (not old or with_gaps(new) != with_gaps(old))


def follows_morphemes(morphemes: Iterable[str], cells: Iterable[str]) -> bool:
    """Whether some words' glosses or tags are those of their morphemes, and not their own.

    They are if half of the words of several morphemes have a part for each, or if there are only
    words of one morpheme.
    """
    pairs = [pair for pair in zip(morphemes, cells, strict=True) if all(map(with_gaps, pair))]
    votes = [_line_up(*pair) for pair in pairs if has_parts(pair[0])]
    return bool(pairs) and 2 * sum(votes) >= len(votes)
