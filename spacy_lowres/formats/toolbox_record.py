"""A Toolbox record: fields that start with a backslash marker, in bundles of aligned tiers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ..words import BLANK
from .faults import LineError
from .lines import Line
from .morphemes import BOUNDARIES, join_morphemes
from .tiers import RULERS, Item, Ruler, by_column, in_order, spread, widened

MARKER = re.compile(r"\\([^\s\\]+)[ \t]?")
ALIGNED_ROLES = ("morphemes", "gloss", "tag", "wordtag")
# What Toolbox puts where it has no analysis.
UNKNOWN = "***"
_BLANKS = {UNKNOWN, "_", "*", BLANK}


class Field(NamedTuple):
    """It takes the places from `start` up to `end` among its record's lines."""

    marker: str
    text: str
    number: int
    start: int
    end: int


def fields_of(block: Sequence[Line]) -> list[Field]:
    """A line with no marker goes on from the one above."""
    fields: list[Field] = []
    for i, (number, text) in enumerate(block):
        if match := MARKER.match(text):
            fields.append(Field(match[1], text[match.end() :].rstrip(), number, i, i + 1))
        elif fields and text.strip():
            fields[-1] = fields[-1]._replace(text=f"{fields[-1].text} {text.strip()}", end=i + 1)
    return fields


class Bundle:
    """A line of words and the fields from there to the next. A long sentence has several."""

    def __init__(self, fields: Sequence[Field], markers: Mapping[str, str]) -> None:
        self.fields, self.markers = fields, markers
        by_marker = {field.marker: field for field in reversed(fields)}
        self._tiers = {role: by_marker.get(marker) for role, marker in markers.items()}
        self._items: dict[tuple[str, Ruler], list[Item]] = {}

    def tier(self, role: str) -> Field | None:
        return self._tiers.get(role)

    def items(self, role: str, ruler: Ruler) -> list[Item]:
        field = self.tier(role)
        if (role, ruler) not in self._items:
            self._items[role, ruler] = ruler.items(field.marker, field.text) if field else []
        return self._items[role, ruler]

    def is_padded(self) -> bool:
        tiers = filter(None, map(self.tier, ("word", *ALIGNED_ROLES)))
        return any("  " in field.text for field in tiers)

    def fit(self, ruler: Ruler) -> int:
        """How many tiers the ruler does not align, negated."""
        words = self.items("word", ruler)
        tiers = (self.items(role, ruler) for role in ALIGNED_ROLES if self.tier(role))
        return -sum(by_column(words, items) is None for items in tiers)


def bundles_of(fields: Sequence[Field], markers: Mapping[str, str]) -> Iterator[Bundle]:
    starts = [i for i, field in enumerate(fields) if field.marker == markers["word"]]
    for start, end in zip(starts, [*starts[1:], len(fields)], strict=False):
        if fields[start].text.strip():
            yield Bundle(fields[start:end], markers)


class Alignment:
    """A bundle's items, by role and word. `ruler` is the file's, and `is_aligned` its habit."""

    def __init__(self, bundle: Bundle, ruler: Ruler, *, is_aligned: bool) -> None:
        self._bundle, self._is_aligned = bundle, is_aligned
        if is_aligned and bundle.fit(ruler) < 0:
            ruler = max([ruler, *RULERS], key=bundle.fit)
        self._ruler = ruler
        self.words = bundle.items("word", ruler)
        self._morpheme_owners: list[int] = []
        self._morpheme_columns: set[int] = set()
        self._cells = {role: self._align(role) for role in ALIGNED_ROLES}

    def _align(self, role: str) -> list[list[Item]] | None:
        items = self._bundle.items(role, self._ruler)
        if not items:
            return [[]] * len(self.words)
        if (owners := self._owners(role, items)) is None:
            return None
        if role == "morphemes":
            self._morpheme_owners = owners
            if owners == by_column(self.words, items):
                self._morpheme_columns = {item.start for item in items}
        cells: list[list[Item]] = [[] for _ in self.words]
        for owner, item in zip(owners, items, strict=True):
            cells[owner].append(item)
        return cells

    def _owners(self, role: str, items: list[Item]) -> list[int] | None:
        if not self._is_aligned and (owners := in_order(self.words, items)):
            return owners
        if owners := by_column(self.words, items, self._morpheme_columns):
            return owners
        loosely = by_column(self.words, items)
        is_padded = self._is_aligned and self._bundle.is_padded()
        if loosely and is_padded and role == "morphemes":
            return loosely
        if owners := in_order(self.words, items):
            return owners
        if len(items) == len(self._morpheme_owners):
            return self._morpheme_owners
        return loosely if is_padded or len(set(loosely or ())) == len(self.words) else None

    def values(self, role: str) -> list[str] | None:
        """Each word's items joined, or None if the tier does not fit the words."""
        if (cells := self._cells[role]) is None:
            return None
        return [self._joined(role, cell) if cell else BLANK for cell in cells]

    def _joined(self, role: str, cell: list[Item]) -> str:
        texts = [item.text for item in cell]
        if len(texts) == 1 and texts[0][-1].isalnum():
            return texts[0]
        if {text.strip("".join(BOUNDARIES)) for text in texts} <= _BLANKS and texts != ["-"]:
            return BLANK
        for i in range(len(cell) - 1, 0, -1) if role == "gloss" else ():
            is_hyphenated = texts[i - 1].endswith(BOUNDARIES) or texts[i].startswith(BOUNDARIES)
            if not is_hyphenated and cell[i].start not in self._morpheme_columns:
                texts[i - 1 : i + 1] = [f"{texts[i - 1]} {texts[i]}"]  # A gloss of several words.
        return join_morphemes(texts)

    def tags(self) -> list[str]:
        """A word's own tag, or else its morphemes' tags joined."""
        columns = []
        for role in ("wordtag", "tag"):
            if (values := self.values(role)) is None:
                field = self._bundle.tier(role)
                assert field
                raise LineError(
                    field.number,
                    f"the {len(field.text.split())} items of \\{field.marker} do not line up with "
                    f"the {len(self.words)} words above. Put {UNKNOWN} where a word has none",
                )
            columns.append(values)
        return [own or joined for own, joined in zip(*columns, strict=True)]

    def retagged(self, tags: Sequence[str]) -> dict[tuple[int, int], str]:
        """The lines to put in the places (start, end) for the bundle to have these tags."""
        old = self.tags()
        if old == list(tags):
            return {}
        role = "wordtag" if "wordtag" in self._bundle.markers else "tag"
        marker, tier = self._bundle.markers[role], self._bundle.tier(role)
        last = max(filter(None, map(self._bundle.tier, ("word", *ALIGNED_ROLES))), key=_end)
        place = (tier.start, tier.end) if tier else (last.end, last.end)
        if not self._is_aligned or self._bundle.fit(self._ruler) < 0:
            return {place: f"\\{marker} " + " ".join(tag or UNKNOWN for tag in tags)}

        texts: dict[int, str] = {}
        cells, morphemes = self._cells[role], self._cells["morphemes"]
        assert cells is not None
        for i, (word, tag) in enumerate(zip(self.words, tags, strict=True)):
            items = morphemes[i] if morphemes and role == "tag" and self._morpheme_columns else []
            if tag == old[i] and all(item.start >= word.start for item in cells[i]):
                texts |= {item.start: item.text for item in cells[i]} or {word.start: UNKNOWN}
            elif parts := spread(tag, items):
                texts |= {
                    item.start: part or UNKNOWN for item, part in zip(items, parts, strict=True)
                }
            else:
                texts[word.start] = tag or UNKNOWN
        return self._realigned(texts, marker, place)

    def _realigned(
        self, texts: dict[int, str], marker: str, place: tuple[int, int]
    ) -> dict[tuple[int, int], str]:
        """Tiers that we do not know move with the rest, if they stand in its columns."""
        ruler, markers = self._ruler, self._bundle.markers
        known = {markers.get(role) for role in ("word", *ALIGNED_ROLES)}
        starts = {word.start for word in self.words}
        tiers = {}
        for field in self._bundle.fields:
            items = ruler.items(field.marker, field.text)
            fits = by_column(self.words, items, self._morpheme_columns)
            is_tier = field.marker in known or (fits and field.marker != markers.get("translation"))
            if is_tier and field.marker != marker:
                tiers[field] = {item.start: item.text for item in items}
        columns = {*texts, *(column for items in tiers.values() for column in items)}
        moved = widened(columns, starts, {at: ruler.width(text) for at, text in texts.items()})

        def line(marker: str, items: dict[int, str]) -> str:
            return ruler.line(marker, {moved[column]: text for column, text in items.items()})

        return {place: line(marker, texts)} | {
            (field.start, field.end): line(field.marker, items)
            for field, items in tiers.items()
            if any(moved[column] != column for column in items)
        }


def _end(field: Field) -> int:
    return field.end
