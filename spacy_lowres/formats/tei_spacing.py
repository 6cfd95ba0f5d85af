"""Which tokens of a TEI text touch, with no space between them."""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import pairwise

from ..words import BLANK, is_punctuation
from .sentence import NO_SPACE_AFTER
from .tei_words import Gap, Token, Unit


def touching_gaps(units: Iterable[Unit]) -> set[Gap]:
    """The gaps that stand for no space, going by what the text mostly has between two words.

    Where that is `<c> </c>`, its indentation means nothing. Where it is nothing at all, the text
    does not show spaces, and only `join` tells.
    """
    gaps = Counter(
        second.gap_before
        for unit in units
        for first, second in pairwise(unit.tokens)
        if not (is_punctuation(first.form) or is_punctuation(second.form))
    )
    half = (gaps.total() - gaps[Gap.LINE_END] - gaps[Gap.JOINED]) / 2
    if gaps[Gap.SPACE_ELEMENT] > half:
        return {Gap.JOINED, Gap.NOTHING, Gap.INDENT}
    return {Gap.JOINED} if gaps[Gap.NOTHING] > half else {Gap.JOINED, Gap.NOTHING}


def spaces_after(tokens: list[Token], touching: Collection[Gap]) -> list[bool]:
    spaces = [not _joins(token, "right") for token in tokens]
    for i, following in enumerate(tokens[1:]):
        if following.gap_before in touching or _joins(following, "left"):
            spaces[i] = False
    return spaces


def _joins(token: Token, side: str) -> bool:
    """The inner edges of a word's parts say nothing of its neighbours."""
    if side == "left":
        return bool(token.elements) and token.elements[0].get("join") in (side, "both")
    is_split = len(token.elements) > 1 and token.elements[-1].getparent() is not token.elements[0]
    return any(
        own.get("join") in (side, "both") or NO_SPACE_AFTER in own.get("msd", BLANK)
        for own in (token.elements[-1:] if is_split else token.elements)
    )
