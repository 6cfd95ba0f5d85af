"""Interlinear tiers: which items of a lower tier belong to which word, and how to keep it so."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from ...core.words import is_punctuation
from ..morphemes import BOUNDARIES

_ITEM = re.compile("[^ \t\xa0]+")


class Item(NamedTuple):
    start: int
    end: int
    text: str


class Ruler(NamedTuple):
    """Toolbox counts a line's bytes from after the marker. People go by what they see."""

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

    def items(self, marker: str, text: str) -> list[Item]:
        items, shift = [], self.margin(marker)
        for match in _ITEM.finditer(text):
            start, width = match.start() + shift, self.width(match[0])
            items.append(Item(start, start + width, match[0]))
            shift += width - len(match[0])
        return items

    def cut(self, item: Item, columns: Collection[int]) -> list[Item]:
        """The item in pieces, of which one starts at each of those columns that it runs over."""
        starts, column = {0: item.start}, item.start
        for i, letter in enumerate(item.text):
            width = self.width(letter)
            if i and width and column in columns:
                starts[i] = column
            column += width
        texts = (item.text[start:end] for start, end in pairwise([*starts, len(item.text)]))
        return [
            Item(start, start + self.width(text), text)
            for start, text in zip(starts.values(), texts, strict=True)
        ]

    def line(self, marker: str, texts: Mapping[int, str]) -> str:
        """A tier with each text at its column."""
        parts: list[str] = []
        column = self.margin(marker)
        for start, text in sorted(texts.items()):
            gap = max(start - column, bool(parts))
            parts.append(" " * gap + text)
            column += gap + self.width(text)
        return f"\\{marker} {''.join(parts)}"


RULERS = [
    Ruler(unit, seen) for seen in (False, True) for unit in ("characters", "bytes", "letters")
]


def _is_attached(before: Item, after: Item) -> bool:
    return before.text.endswith(BOUNDARIES) or after.text.startswith(BOUNDARIES)


def by_column(
    words: Sequence[Item], items: Sequence[Item], morphemes: Collection[int] | None = None
) -> list[int] | None:
    """Each item's word, if each stands within one word's columns.

    morphemes: their columns. If given, an item stands at one or is hyphenated to the last.
    """
    starts = [word.start for word in words]
    owners: list[int] = []
    for i, item in enumerate(items):
        owner = bisect_right(starts, item.start) - 1
        if owner < 0 or (owner + 1 < len(starts) and item.end >= starts[owner + 1]):
            return None
        if item.start != starts[owner] and item.start not in (morphemes or ()):
            follows = bool(owners) and owners[-1] == owner
            if not (follows and (morphemes is None or _is_attached(items[i - 1], item))):
                return None
        owners.append(owner)
    return owners


def in_order(words: Sequence[Item], items: Sequence[Item]) -> list[int] | None:
    """Each item's word, if they come out even, with or without the punctuation."""
    groups = [0] * len(items)
    for i in range(1, len(items)):
        groups[i] = groups[i - 1] + (not _is_attached(items[i - 1], items[i]))
    spoken = [i for i, word in enumerate(words) if not is_punctuation(word.text)]
    for owners in (range(len(words)), spoken):
        if len(items) == len(owners):
            return list(owners)
        if groups and groups[-1] + 1 == len(owners):
            return [owners[group] for group in groups]
    return None


def widened(
    columns: Collection[int], starts: Collection[int], new: Mapping[int, int]
) -> dict[int, int]:
    """Where each column moves to make room for items of the `new` widths. Words have `starts`."""
    moved, shift, free_from = {}, 0, 0
    for column in sorted(columns):
        if column in new or column in starts:
            shift = max(shift, free_from - column)
        moved[column] = column + shift
        if column in new:
            free_from = moved[column] + new[column] + 1
    return moved


def spread(tag: str, morphemes: Sequence[Item]) -> list[str] | None:
    """A part of the tag for each morpheme, with its hyphens on the same side."""
    parts = re.split("(?<=.)(?=[-=].)", tag)
    if len(parts) != len(morphemes):
        return None
    for i, morpheme in enumerate(morphemes[:-1]):
        if morpheme.text.endswith(BOUNDARIES):
            parts[i], parts[i + 1] = parts[i] + parts[i + 1][0], parts[i + 1][1:]
    return parts
