"""Which tokens of a TEI text touch, with no space between them."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any

from ...core.words import BLANK, is_punctuation
from ..sentence import NO_SPACE_AFTER
from .tei_units import Gap, SentenceUnit, TeiToken


def touching_gaps(units: Sequence[SentenceUnit]) -> set[Gap]:
    """The kinds of gap that mean no space, judged by what the text mostly has between two words.

    If that is `<c> </c>`, the text's indentation means nothing. If it is nothing at all, the text
    does not show spaces, and only the attribute `join` tells.
    """
    marks = set(filter(is_punctuation, {token.form for unit in units for token in unit.tokens}))
    gaps = Counter(
        second.gap_before
        for unit in units
        for first, second in pairwise(unit.tokens)
        if first.form not in marks and second.form not in marks
    )
    half = (gaps.total() - gaps[Gap.LINE_END] - gaps[Gap.JOINED]) / 2
    if gaps[Gap.SPACE_ELEMENT] > half:
        return {Gap.JOINED, Gap.NOTHING, Gap.INDENT}
    if gaps[Gap.NOTHING] > half or (gaps[Gap.INDENT] > half and _relies_on_join(units)):
        return {Gap.JOINED}
    return {Gap.JOINED, Gap.NOTHING}


def _relies_on_join(units: Sequence[SentenceUnit]) -> bool:
    """Whether more tokens have `join` than touch in the file. Touching is then an accident."""
    tokens = [token for unit in units for token in unit.tokens[1:]]
    n_joins = sum("join" in token.words[0].attributes for unit in units for token in unit.tokens)
    return n_joins > sum(token.gap_before is Gap.NOTHING for token in tokens)


def spaces_after(tokens: list[TeiToken], touching: Collection[Gap]) -> list[bool]:
    spaces = [not _joins(token, "right") for token in tokens]
    for i, following in enumerate(tokens[1:]):
        if following.gap_before in touching or _joins(following, "left"):
            spaces[i] = False
    return spaces


def _joins(token: TeiToken, side: str) -> bool:
    """Whether a token is marked as joined on one side. Only its outer elements count."""
    elements = token.elements
    if len(elements) < 2:
        return _says_joined(token.words[0].attributes, side)
    if side == "left":
        return _says_joined(elements[0], side)
    is_contraction = elements[-1].getparent() is elements[0]
    return _says_joined(elements[-1], side) or (is_contraction and _says_joined(elements[0], side))


def _says_joined(attributes: Any, side: str) -> bool:
    if attributes.get("join") in (side, "both"):
        return True
    return side == "right" and NO_SPACE_AFTER in attributes.get("msd", BLANK)
