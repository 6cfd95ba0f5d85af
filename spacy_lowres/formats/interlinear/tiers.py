"""Interlinear tiers: measure their columns, and find the word that each item belongs to."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from ...core.words import is_punctuation
from ..morphemes import BOUNDARIES

_ITEM = re.compile("[^ \t\xa0]+")


class TierItem(NamedTuple):
    """A word, morpheme, gloss or tag, with the columns that it covers."""

    start: int
    end: int
    text: str


class Ruler(NamedTuple):
    """A way to count columns. Toolbox counts bytes from after the marker; people go by eye."""

    unit: str
    counts_marker: bool

    def width(self, text: str) -> int:
        if self.unit == "characters" or text.isascii():
            return len(text)
        if self.unit == "bytes":
            return len(text.encode())
        return sum(unicodedata.category(letter) != "Mn" for letter in text)

    def margin(self, marker: str) -> int:
        return len(marker) * self.counts_marker

    def items(self, marker: str, text: str) -> list[TierItem]:
        items, shift = [], self.margin(marker)
        for match in _ITEM.finditer(text):
            start, width = match.start() + shift, self.width(match[0])
            items.append(TierItem(start, start + width, match[0]))
            shift += width - len(match[0])
        return items

    def cut(self, item: TierItem, columns: Collection[int]) -> list[TierItem]:
        """Cut an item at each of these columns that it runs over."""
        starts, column = {0: item.start}, item.start
        for i, letter in enumerate(item.text):
            width = self.width(letter)
            if i and width and column in columns:
                starts[i] = column
            column += width
        texts = (item.text[start:end] for start, end in pairwise([*starts, len(item.text)]))
        return [
            TierItem(start, start + self.width(text), text)
            for start, text in zip(starts.values(), texts, strict=True)
        ]

    def line(self, marker: str, texts: Mapping[int, str]) -> str:
        """Lay out a tier with each text at its column."""
        parts: list[str] = []
        column = self.margin(marker)
        for start, text in sorted(texts.items()):
            gap = max(start - column, bool(parts))
            parts.append(" " * gap + text)
            column += gap + self.width(text)
        return f"\\{marker} {''.join(parts)}"


_UNITS = ("characters", "bytes", "letters")
RULERS = [Ruler(unit, counts_marker) for counts_marker in (False, True) for unit in _UNITS]


def are_hyphenated(before: TierItem, after: TierItem) -> bool:
    return before.text.endswith(BOUNDARIES) or after.text.startswith(BOUNDARIES)


def words_by_column(
    words: Sequence[TierItem], items: Sequence[TierItem], morphemes: Collection[int] | None = None
) -> list[int] | None:
    """The index of the word that each item stands under, or None if one stands under no one word.

    morphemes: the morphemes' columns. If they are given, an item must start at a word or a
        morpheme, or be hyphenated to the item before it.
    """
    starts = [word.start for word in words]
    owners: list[int] = []
    for i, item in enumerate(items):
        owner = bisect_right(starts, item.start) - 1
        if owner < 0 or (owner + 1 < len(starts) and item.end >= starts[owner + 1]):
            return None
        if item.start != starts[owner] and item.start not in (morphemes or ()):
            follows = bool(owners) and owners[-1] == owner
            if not (follows and (morphemes is None or are_hyphenated(items[i - 1], item))):
                return None
        owners.append(owner)
    return owners


def words_by_order(words: Sequence[TierItem], items: Sequence[TierItem]) -> list[int] | None:
    """The index of each item's word by counting, or None if the numbers do not agree.

    Items that are hyphenated together may count as one, and punctuation may have no item.
    """
    groups = [0] * len(items)
    for i in range(1, len(items)):
        groups[i] = groups[i - 1] + (not are_hyphenated(items[i - 1], items[i]))
    spoken = [i for i, word in enumerate(words) if not is_punctuation(word.text)]
    for owners in (range(len(words)), spoken):
        if len(items) == len(owners):
            return list(owners)
        if groups and groups[-1] + 1 == len(owners):
            return [owners[group] for group in groups]
    return None
