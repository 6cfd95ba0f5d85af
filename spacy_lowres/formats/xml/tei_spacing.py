"""Which tokens of a TEI text touch, with no space between them."""

from collections import Counter
from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import Any

from ...core.words import BLANK, is_punctuation
from ..sentence import NO_SPACE_AFTER
from .tei_words import Gap, Token, Unit


def touching_gaps(units: Sequence[Unit]) -> set[Gap]:
    """The gaps that stand for no space, going by what the text mostly has between two words.

    Where that is `<c> </c>`, its indentation means nothing. Where it is nothing at all, the text
    does not show spaces, and only `join` tells.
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


def _relies_on_join(units: Sequence[Unit]) -> bool:
    """Whether `join` is commoner than a missing line break, which is then a slip of layout."""
    tokens = [token for unit in units for token in unit.tokens[1:]]
    n_joins = sum("join" in token.words[0].attributes for unit in units for token in unit.tokens)
    return n_joins > sum(token.gap_before is Gap.NOTHING for token in tokens)


def spaces_after(tokens: list[Token], touching: Collection[Gap]) -> list[bool]:
    spaces = [not _joins(token, "right") for token in tokens]
    for i, following in enumerate(tokens[1:]):
        if following.gap_before in touching or _joins(following, "left"):
            spaces[i] = False
    return spaces


def _joins(token: Token, side: str) -> bool:
    """The inner edges of a word's parts say nothing of its neighbours."""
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
