"""Formats and layouts are detected by a majority vote, so that a faulty line changes nothing."""

from collections.abc import Iterable


def most(votes: Iterable[object]) -> bool:
    """Like `any` and `all`: whether more than half of the votes are true."""
    return sum(1 if vote else -1 for vote in votes) > 0
