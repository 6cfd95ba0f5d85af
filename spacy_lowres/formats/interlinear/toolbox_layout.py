"""Lay out new cells in a Toolbox bundle, in columns or by order, and move little else."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ...core.words import BLANK
from ..morphemes import BOUNDARIES, bare, split_morphemes
from .affixes import stem_index, with_marks
from .tiers import TierItem, words_by_column
from .toolbox_record import ALIGNED_ROLES, UNKNOWN, AlignedBundle, ToolboxField

# The tiers that have a column for each morpheme.
_MORPHEME_ROLES = ("morphemes", "gloss", "tag")
# A column of the bundle as it was read, and a number for each new column that is inserted there.
_Column = tuple[int, int]
# New lines, each by the field that it replaces or the role of the tier that it adds.
Lines = dict[ToolboxField | str, str]
# Each word's items in each tier, by the same keys.
_Rows = dict[ToolboxField | str, list[list[TierItem]]]


class NewTier(NamedTuple):
    """Each word's cell as it is to be written, and the words whose old items it replaces."""

    cells: list[str]
    changed: Collection[int]


def by_order(bundle: AlignedBundle, tiers: Mapping[str, NewTier]) -> Lines:
    """One item for each word. A tier that has one for each morpheme keeps that form."""
    lines: Lines = {}
    for role, tier in tiers.items():
        field, marker = bundle.tier(role), bundle.markers[role]
        items = [
            old[0].text if i not in tier.changed and len(old) == 1 else cell or UNKNOWN
            for i, (cell, old) in enumerate(zip(tier.cells, bundle.cells[role] or (), strict=True))
        ]
        texts = None if "morphemes" in tiers else _in_old_places(bundle, role, tier)
        if field and texts and "  " in field.text:
            lines[field] = bundle.ruler.line(marker, texts)
        else:
            lines[field or role] = f"\\{marker} " + " ".join(texts.values() if texts else items)
    return lines


def _in_old_places(bundle: AlignedBundle, role: str, tier: NewTier) -> dict[int, str] | None:
    """The new parts by the old ones' columns, or None unless each morpheme has both."""
    morphemes = bundle.cells["morphemes"] or []
    if role not in _MORPHEME_ROLES or all(len(own) < 2 for own in morphemes):
        return None
    texts: dict[int, str] = {}
    for i, (old, above) in enumerate(zip(bundle.cells[role] or (), morphemes, strict=True)):
        parts = [item.text for item in old]
        if i in tier.changed:
            parts = _cut(tier.cells[i], [item.text for item in above], old)
        if not len(parts) == len(old) == len(above):
            return None
        texts |= zip((item.start for item in old), parts, strict=True)
    return texts


def _cut(cell: str, morphemes: Sequence[str], old: Sequence[TierItem] = ()) -> list[str]:
    """Cut a cell into a part for each morpheme, hyphenated like it. Empty if the numbers differ."""
    if not cell:
        return [text.replace(bare(text) or text, UNKNOWN) for text in morphemes]
    parts, marks = split_morphemes(cell)
    if len(parts) != len(morphemes):
        return []
    parts = with_marks(parts, marks, [text.endswith(BOUNDARIES) for text in morphemes[:-1]])
    if len(old) == len(parts) and any(UNKNOWN in item.text for item in old):
        pairs = zip(old, parts, strict=True)  # The parts that were known stay as they were written.
        parts = [item.text if bare(item.text) == bare(part) else part for item, part in pairs]
    return parts


def _morpheme_items(morphemes: str, gloss: str) -> list[str]:
    """The morphemes as Toolbox writes them, with the hyphens on the affixes."""
    (parts, marks), (glosses, _) = split_morphemes(morphemes), split_morphemes(gloss)
    stem = stem_index(parts, glosses if len(glosses) == len(parts) else [BLANK] * len(parts))
    return with_marks(parts, marks, [i < stem for i in range(len(marks))])


class _Grid:
    """The items of a bundle's tiers by their columns, which move to make room for new items."""

    def __init__(self, bundle: AlignedBundle) -> None:
        self._ruler, self._words = bundle.ruler, bundle.words
        self.rows: dict[ToolboxField | str, dict[_Column, str]] = {}
        # The room that new items need before the next morpheme, and before the next word.
        self._widths: dict[_Column, int] = {}
        self._word_widths = {(word.start, 0): word.end - word.start for word in bundle.words}

    def keep(self, row: ToolboxField | str, items: Sequence[TierItem]) -> None:
        self.rows.setdefault(row, {}).update({(item.start, 0): item.text for item in items})

    def put(self, row: ToolboxField | str, columns: Sequence[_Column], texts: list[str]) -> None:
        """Put in a word's items. A single one may run over the columns of all its morphemes."""
        widths = self._widths if len(texts) > 1 else self._word_widths
        for column, text in zip(columns, texts, strict=False):
            self.rows.setdefault(row, {})[column] = text
            widths[column] = max(widths.get(column, 0), self._ruler.width(text))

    def moved(self) -> dict[_Column, int]:
        """Where each column goes."""
        word_starts = {(word.start, 0) for word in self._words}
        moved, shift, free_from, next_word_from = {}, 0, 0, 0
        for column in sorted(word_starts.union(*self.rows.values())):
            start, is_inserted = column
            place = start + shift
            if column in word_starts:
                place = max(place, free_from, next_word_from)
            elif column in self._widths:
                place = max(place, free_from)
            moved[column], shift = place, shift if is_inserted else place - start
            if column in self._widths:
                free_from = place + self._widths[column] + 1
            if column in self._word_widths:
                next_word_from = max(next_word_from, place + self._word_widths[column] + 1)
        return moved


def in_columns(
    bundle: AlignedBundle, tiers: Mapping[str, NewTier], *, by_morpheme: bool = True
) -> Lines:
    """Put each new cell under its word or its morphemes, and keep all the tiers lined up."""
    grid = _Grid(bundle)
    keys = {role: bundle.tier(role) or role for role in ALIGNED_ROLES}
    roles = {key: role for role, key in keys.items()}
    rows: _Rows = {keys[role]: [[] for _ in bundle.words] for role in tiers}
    rows |= _rows(bundle)
    cut = {keys[role] for role in bundle.cut_tiers}
    glosses = tiers["gloss"].cells if "gloss" in tiers else bundle.values("gloss")
    for i, word in enumerate(bundle.words):
        new = {role: tier.cells[i] for role, tier in tiers.items() if i in tier.changed}
        above = rows[keys["morphemes"]][i] if bundle.morpheme_columns else []
        columns, morphemes = [(item.start, 0) for item in above], [item.text for item in above]
        if is_recut := "morphemes" in new:
            cell = new["morphemes"] or UNKNOWN
            gloss = glosses[i] if glosses else BLANK
            morphemes = _morpheme_items(cell, gloss) if by_morpheme else [cell]
            columns = [(word.start, k) for k in range(len(morphemes))]
        for key, cells in rows.items():
            role, old = roles.get(key, BLANK), [item for item in cells[i] if item.end > item.start]
            if is_recut and role in _MORPHEME_ROLES and role not in new and old:
                new[role] = bundle.written(role)[i]
            if role in new or (role in tiers and not old):
                cell = new.get(role, BLANK)
                parts = _cut(cell, morphemes, cells[i]) if role in _MORPHEME_ROLES else []
                places = columns if len(parts) > 1 else [(word.start, 0)]
                grid.put(key, places, parts or [cell or UNKNOWN])
            elif is_recut and old:  # A tier that has no role may have an item for each morpheme.
                texts = [item.text for item in old]
                is_each = not role and len(texts) == len(columns)
                grid.put(key, columns, texts if is_each else [" ".join(texts)])
            elif key in cut:
                grid.put(key, [(item.start, 0) for item in old], [item.text for item in old])
            else:
                grid.keep(key, old)
    moved, lines = grid.moved(), {}
    for key, row in grid.rows.items():
        marker = bundle.markers[key] if isinstance(key, str) else key.marker
        texts_by_column = {moved[column]: text for column, text in row.items()}
        items = (item for cell in rows[key] for item in cell if item.end > item.start)
        is_same = texts_by_column == {item.start: item.text for item in items}
        if not is_same or key in cut:
            lines[key] = bundle.ruler.line(marker, texts_by_column)
    return lines


def _rows(bundle: AlignedBundle) -> _Rows:
    """The bundle's tiers. A field with no role is one if it stands in their columns."""
    roles = {bundle.tier(role): role for role in ALIGNED_ROLES}
    rows: _Rows = {}
    for field in bundle.fields:
        if field in roles:
            if cells := bundle.cells[roles[field]]:
                rows[field] = cells
        elif field is bundle.fields[0] or field.marker not in bundle.markers.values():
            items = bundle.ruler.items(field.marker, field.text)
            if owners := words_by_column(bundle.words, items, bundle.morpheme_columns):
                rows[field] = [[] for _ in bundle.words]
                for owner, item in zip(owners, items, strict=True):
                    rows[field][owner].append(item)
    return rows
