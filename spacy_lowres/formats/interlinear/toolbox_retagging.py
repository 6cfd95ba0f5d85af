"""Put new tags into a Toolbox bundle, and change as little else as keeps its tiers aligned."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from ...core.words import BLANK
from ..morphemes import BOUNDARIES, bare, split_morphemes
from .tiers import TierItem, words_by_column
from .toolbox_record import ALIGNED_ROLES, UNKNOWN, AlignedBundle

# New lines, by the start and the end of the lines that each replaces in its block.
_Changes = dict[tuple[int, int], str]


class _RetaggedWord(NamedTuple):
    tag: str
    old_tag: str
    old_items: list[TierItem]
    morphemes: list[TierItem]


def retagged_lines(bundle: AlignedBundle, tags: list[str]) -> _Changes:
    """The changes that give the bundle's words these tags."""
    read = bundle.tags()
    role = "wordtag" if "wordtag" in bundle.markers else "tag"
    old_tags = bundle.written_tags(role)
    tags = [
        written if tag == before else _completed(written, tag)
        for tag, before, written in zip(tags, read, old_tags, strict=True)
    ]
    if tags == old_tags:
        return {}
    marker, tier = bundle.markers[role], bundle.tier(role)
    end = max(field.end for field in bundle.aligned_tiers())
    place = (tier.start, tier.end) if tier else (end, end)
    morphemes = bundle.cells["morphemes"] or [[]] * len(tags)
    words = list(map(_RetaggedWord, tags, old_tags, bundle.cells[role] or (), morphemes))
    n_cut = len(bundle.cut_tiers) if bundle.morpheme_columns else 0
    if bundle.is_aligned and bundle.n_misaligned(bundle.ruler) <= n_cut:
        by_morpheme = role == "tag" and bool(bundle.morpheme_columns)
        return _realigned(bundle, _in_columns(words, bundle.words, by_morpheme), marker, place)
    # The tiers are matched by order. One that has a tag for each morpheme keeps that form.
    if role == "tag" and tier and (texts := _in_old_places(words)):
        if "  " in tier.text:
            return {place: bundle.ruler.line(marker, texts)}
        tags = list(texts.values())
    return {place: f"\\{marker} " + " ".join(tag or UNKNOWN for tag in tags)}


def _in_columns(
    words: Sequence[_RetaggedWord], forms: Sequence[TierItem], by_morpheme: bool
) -> dict[int, str]:
    """The tags by their columns: under each morpheme if possible, or else under the word."""
    texts: dict[int, str] = {}
    for (tag, old_tag, old_items, morphemes), form in zip(words, forms, strict=True):
        if tag == old_tag and all(item.start >= form.start for item in old_items):
            written = {item.start: item.text for item in old_items if item.end > item.start}
            texts |= written or {form.start: UNKNOWN}
        elif by_morpheme and (parts := _morpheme_tags(tag, morphemes, old_items)):
            texts |= zip((item.start for item in morphemes), parts, strict=True)
        else:
            texts[form.start] = tag or UNKNOWN
    return texts


def _in_old_places(words: Sequence[_RetaggedWord]) -> dict[int, str] | None:
    """The morphemes' tags by the old ones' columns, or None unless each morpheme has both."""
    texts: dict[int, str] = {}
    for tag, old_tag, old_items, morphemes in words:
        old_parts = [item.text for item in old_items]
        parts = old_parts if tag == old_tag else _morpheme_tags(tag, morphemes, old_items)
        if len(old_items) != len(morphemes) or not (parts or tag == old_tag):
            return None
        texts |= zip((item.start for item in old_items), parts, strict=True)
    return texts if any(len(word.morphemes) > 1 for word in words) else None


def _completed(written: str, tag: str) -> str:
    """The tag to write. In a partly analysed word, a new tag only fills the unknown parts."""
    if UNKNOWN not in written:
        return tag
    (old, boundaries), (new, _) = split_morphemes(written), split_morphemes(tag)
    if len(old) != len(new):
        return written
    parts = (part if known == UNKNOWN else known for known, part in zip(old, new, strict=True))
    return "".join(chain.from_iterable(zip(parts, [*boundaries, BLANK], strict=True)))


def _morpheme_tags(tag: str, morphemes: Sequence[TierItem], old: Sequence[TierItem]) -> list[str]:
    """Cut a tag into a part for each morpheme, hyphenated like it. Empty if the numbers differ."""
    parts = re.split("(?<=.)(?=[-=].)", tag)
    if len(parts) != len(morphemes):
        return []
    for i, morpheme in enumerate(morphemes[:-1]):
        if morpheme.text.endswith(BOUNDARIES):
            parts[i], parts[i + 1] = parts[i] + parts[i + 1][0], parts[i + 1][1:]
    if len(old) == len(parts) and any(UNKNOWN in item.text for item in old):
        pairs = zip(old, parts, strict=True)  # The parts that were known stay as they were written.
        parts = [item.text if bare(item.text) == bare(part) else part for item, part in pairs]
    return [part or UNKNOWN for part in parts]


def _realigned(
    bundle: AlignedBundle, tags: dict[int, str], marker: str, place: tuple[int, int]
) -> _Changes:
    """Write the tags at their columns, and move the other tiers' columns to make room for them."""
    ruler, markers = bundle.ruler, bundle.markers
    known = {markers.get(role) for role in ("word", *ALIGNED_ROLES)}
    cut = {bundle.tier(role): items for role, items in bundle.cut_tiers.items()}
    widths = {column: ruler.width(text) for column, text in tags.items()}
    for item in chain.from_iterable(cut.values()):
        widths[item.start] = max(widths.get(item.start, 0), item.end - item.start)
    tiers = {}
    for field in bundle.fields:
        items = cut.get(field) or ruler.items(field.marker, field.text)
        # A field that has no role moves with the rest if it stands in their columns.
        fits = words_by_column(bundle.words, items, bundle.morpheme_columns)
        is_tier = field.marker in known or (fits and field.marker not in markers.values())
        if is_tier and field.marker != marker:
            tiers[field] = {item.start: item.text for item in items}
    moved = _moved_columns(set(widths).union(*tiers.values()), bundle.words, widths)

    def line(marker: str, items: dict[int, str]) -> str:
        return ruler.line(marker, {moved[column]: text for column, text in items.items()})

    return {place: line(marker, tags)} | {
        (field.start, field.end): line(field.marker, items)
        for field, items in tiers.items()
        if any(moved[column] != column for column in items)
    }


def _moved_columns(
    columns: Collection[int], words: Sequence[TierItem], widths: Mapping[int, int]
) -> dict[int, int]:
    """Where each column goes, so that items of these `widths` fit at their columns."""
    word_starts = {word.start for word in words}
    moved, shift, free_from = {}, 0, 0
    for column in sorted(columns):
        if column in widths or column in word_starts:
            shift = max(shift, free_from - column)
        moved[column] = column + shift
        if column in widths:
            free_from = moved[column] + widths[column] + 1
    return moved
