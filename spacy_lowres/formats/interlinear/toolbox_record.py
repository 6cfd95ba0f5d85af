"""A Toolbox record: fields that start with a backslash marker, in bundles of aligned tiers."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple

from ...core.words import BLANK
from ..faults import LineError
from ..morphemes import BOUNDARIES, GAP, bare, join_morphemes, replace_part, split_morphemes
from ..text_files import Line
from ..touching_punctuation import listed_span, parted, word_spans
from .tiers import RULERS, Item, Ruler, by_column, in_order, spread, widened

MARKER = re.compile(r"\\([^\s\\]+)[ \t]?")
ALIGNED_ROLES = ("morphemes", "gloss", "tag", "wordgloss", "wordtag")
# What Toolbox puts where it has no analysis.
UNKNOWN = "***"
_BLANKS = {UNKNOWN, GAP, "*", BLANK}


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

    def n_stacked(self, ruler: Ruler) -> int:
        """How many glosses and tags the ruler puts right under a morpheme."""
        columns = {item.start for item in self.items("morphemes", ruler)}
        items = (*self.items("gloss", ruler), *self.items("tag", ruler))
        return sum(item.start in columns for item in items)


def bundles_of(fields: Sequence[Field], markers: Mapping[str, str]) -> Iterator[Bundle]:
    starts = [i for i, field in enumerate(fields) if field.marker == markers["word"]]
    for start, end in zip(starts, [*starts[1:], len(fields)], strict=False):
        if fields[start].text.strip():
            yield Bundle(fields[start:end], markers)


class Alignment:
    """A bundle's items, by role and word.

    ruler, is_aligned: the habits of the file, for a bundle that does not show its own.
    """

    def __init__(self, bundle: Bundle, ruler: Ruler, *, is_aligned: bool) -> None:
        self.bundle, self._is_padded = bundle, bundle.is_padded()
        self._is_aligned = is_aligned or self._is_padded
        self._trusts_columns = is_aligned and self._is_padded
        if self._is_aligned and bundle.fit(ruler) < 0:
            ruler = max([ruler, *RULERS], key=lambda own: (bundle.fit(own), bundle.n_stacked(own)))
        self._ruler = ruler
        self.words = bundle.items("word", ruler)
        self._morpheme_owners: list[int] = []
        self._morpheme_columns: set[int] = set()
        # The tiers whose cells ran together, cut apart.
        self._cut: dict[str, list[Item]] = {}
        self._cells = {role: self._align(role) for role in ALIGNED_ROLES}
        self._texts = {
            role: [self._joined(role, cell) if cell else BLANK for cell in cells]
            for role, cells in self._cells.items()
            if cells is not None
        }

    def _morphemes(self) -> list[list[Item]]:
        return self._cells["morphemes"] or [[]] * len(self.words)

    def _align(self, role: str) -> list[list[Item]] | None:
        items = self.bundle.items(role, self._ruler)
        if not items:
            return [[]] * len(self.words)
        owners: list[int] | None
        if role in ("gloss", "tag") and (cut := self._cut_at_morphemes(items)):
            items, owners = cut
            self._cut[role] = items
        elif (owners := self._owners(role, items)) is None:
            return None
        if role == "morphemes":
            self._morpheme_owners = owners
            if owners == by_column(self.words, items):
                self._morpheme_columns = {item.start for item in items}
        cells: list[list[Item]] = [[] for _ in self.words]
        for owner, item in zip(owners, items, strict=True):
            cells[owner].append(item)
        return cells

    def _cut_at_morphemes(self, items: list[Item]) -> tuple[list[Item], list[int]] | None:
        """The cells and their words, if all stand under morphemes and some run into the next word.

        An item that stays within its word may be the whole word's, and is not cut.
        """
        morphemes = self.bundle.items("morphemes", self._ruler)
        if not (self._is_aligned and self._morpheme_owners and len(items) < len(morphemes)):
            return None
        owners = {own.start: i for own, i in zip(morphemes, self._morpheme_owners, strict=True)}
        if any(item.start not in owners for item in items):
            return None
        cells = []
        for item in items:
            columns = range(item.start, item.end)
            spans_words = len({owners[column] for column in columns if column in owners}) > 1
            cells += self._ruler.cut(item, owners) if spans_words else [item]
        # One item for each word, with morphemes left bare, is a tier that goes by order.
        if len(cells) == len(items) or len(self.words) == len(items) < len(cells) < len(owners):
            return None
        return cells, [owners[cell.start] for cell in cells]

    def _owners(self, role: str, items: list[Item]) -> list[int] | None:
        if not self._is_aligned and (owners := in_order(self.words, items)):
            return owners
        if owners := by_column(self.words, items, self._morpheme_columns):
            return owners
        loosely = by_column(self.words, items)
        if loosely and self._trusts_columns and role == "morphemes":
            return loosely
        if owners := in_order(self.words, items):
            return owners
        if len(items) == len(self._morpheme_owners):
            return self._morpheme_owners
        is_whole = len(set(loosely or ())) == len(self.words)
        return loosely if self._trusts_columns or is_whole else None

    def values(self, role: str) -> list[str] | None:
        """Each word's items joined, or None if the tier does not fit the words.

        A part that is not known is `GAP`.
        """
        texts = self._texts.get(role)
        if texts and UNKNOWN in "".join(texts):
            return [replace_part(text, UNKNOWN, GAP) for text in texts]
        return texts

    def _joined(self, role: str, cell: list[Item]) -> str:
        texts = [item.text for item in cell]
        if len(texts) == 1 and texts[0][-1].isalnum():
            return texts[0]
        parts = {bare(part) for text in texts for part in split_morphemes(text)[0]}
        if parts <= _BLANKS and texts != ["-"]:
            return BLANK
        for i in range(len(cell) - 1, 0, -1) if role in ("gloss", "wordgloss") else ():
            is_hyphenated = texts[i - 1].endswith(BOUNDARIES) or texts[i].startswith(BOUNDARIES)
            is_own = role == "gloss" and (cell[i].start in self._morpheme_columns or self._cut)
            if not is_hyphenated and not is_own:
                texts[i - 1 : i + 1] = [f"{texts[i - 1]} {texts[i]}"]  # A gloss of several words.
        return join_morphemes(texts)

    def _written_tags(self, role: str) -> list[str]:
        if role not in self._texts:
            field = self.bundle.tier(role)
            assert field
            raise LineError(
                field.number,
                f"the {len(field.text.split())} items of \\{field.marker} do not line up with "
                f"the {len(self.words)} words above. Put {UNKNOWN} where a word has none, and a "
                "space between any two that ran together",
            )
        return self._texts[role]

    def tags(self) -> list[str]:
        """A word's own tag, or else its morphemes' tags joined, if all of those are known."""
        pairs = zip(self._written_tags("wordtag"), self._written_tags("tag"), strict=True)
        tags = (own or joined for own, joined in pairs)
        return [BLANK if UNKNOWN in tag else tag for tag in tags]

    def unread_tags(self) -> list[str]:
        """What the tiers of tags have that `tags` lacks, as a message names it."""
        pairs = list(zip(self._written_tags("wordtag"), self._written_tags("tag"), strict=True))
        found = {
            "the tags of partly analysed words": any(UNKNOWN in (own or tag) for own, tag in pairs),
            "morphemes' tags": any(own and tag and own != tag for own, tag in pairs),
        }
        return [name for name, is_there in found.items() if is_there]

    def retagged(self, tags: Sequence[str]) -> dict[tuple[int, int], str]:
        """The lines to put in the places (start, end) for the bundle to have these tags."""
        if (read := self.tags()) == list(tags):
            return {}
        role = "wordtag" if "wordtag" in self.bundle.markers else "tag"
        old = self._written_tags(role)
        tags = [
            written if tag == before else _completed(written, tag)
            for tag, before, written in zip(tags, read, old, strict=True)
        ]
        if tags == old:
            return {}
        marker, tier = self.bundle.markers[role], self.bundle.tier(role)
        last = max(filter(None, map(self.bundle.tier, ("word", *ALIGNED_ROLES))), key=_end)
        place = (tier.start, tier.end) if tier else (last.end, last.end)
        n_cut = len(self._cut) if self._morpheme_columns else 0
        cells, morphemes = self._cells[role], self._morphemes()
        assert cells is not None
        if not self._is_aligned or self.bundle.fit(self._ruler) + n_cut < 0:
            has_cell_each = all(
                len(cell) == len(own) and (tag == before or spread(tag, own))
                for tag, before, cell, own in zip(tags, old, cells, morphemes, strict=True)
            )
            if role == "tag" and tier and has_cell_each and any(own[1:] for own in morphemes):
                return {place: self._refilled(tier, cells, old, tags)}
            return {place: f"\\{marker} " + " ".join(tag or UNKNOWN for tag in tags)}

        if role != "tag" or not self._morpheme_columns:
            morphemes = [[]] * len(self.words)
        texts: dict[int, str] = {}
        for word, tag, before, cell, own in zip(
            self.words, tags, old, cells, morphemes, strict=True
        ):
            if tag == before and all(item.start >= word.start for item in cell):
                written = {item.start: item.text for item in cell if item.end > item.start}
                texts |= written or {word.start: UNKNOWN}
            elif own and spread(tag, own):
                texts |= zip((item.start for item in own), _under(tag, own, cell), strict=True)
            else:
                texts[word.start] = tag or UNKNOWN
        return self._realigned(texts, marker, place)

    def _refilled(
        self, tier: Field, cells: list[list[Item]], old: Sequence[str], tags: Sequence[str]
    ) -> str:
        """A tier that goes by the order of the morphemes, with new tags in its own cells."""
        texts: dict[int, str] = {}
        for tag, before, cell, own in zip(tags, old, cells, self._morphemes(), strict=True):
            new = [item.text for item in cell] if tag == before else _under(tag, own, cell)
            texts |= zip((item.start for item in cell), new, strict=False)
        if "  " in tier.text:
            return self._ruler.line(tier.marker, texts)
        return f"\\{tier.marker} " + " ".join(texts.values())

    def _realigned(
        self, texts: dict[int, str], marker: str, place: tuple[int, int]
    ) -> dict[tuple[int, int], str]:
        """Tiers that we do not know move with the rest, if they stand in its columns."""
        ruler, markers = self._ruler, self.bundle.markers
        known = {markers.get(role) for role in ("word", *ALIGNED_ROLES)}
        starts = {word.start for word in self.words}
        cut = {self.bundle.tier(role): items for role, items in self._cut.items()}
        widths = {at: ruler.width(text) for at, text in texts.items()}
        for item in chain.from_iterable(cut.values()):
            widths[item.start] = max(widths.get(item.start, 0), item.end - item.start)
        tiers = {}
        for field in self.bundle.fields:
            items = cut.get(field) or ruler.items(field.marker, field.text)
            fits = by_column(self.words, items, self._morpheme_columns)
            is_tier = field.marker in known or (fits and field.marker not in markers.values())
            if is_tier and field.marker != marker:
                tiers[field] = {item.start: item.text for item in items}
        columns = {*widths, *(column for items in tiers.values() for column in items)}
        moved = widened(columns, starts, widths)

        def line(marker: str, items: dict[int, str]) -> str:
            return ruler.line(marker, {moved[column]: text for column, text in items.items()})

        return {place: line(marker, texts)} | {
            (field.start, field.end): line(field.marker, items)
            for field, items in tiers.items()
            if any(moved[column] != column for column in items)
        }


def tokens_of(bundles: Sequence[Alignment]) -> list[list[tuple[list[str], int]]]:
    """For each word of each line of a sentence, what `parted` gives: it and its marks."""
    lines = [[word.text for word in bundle.words] for bundle in bundles]
    morphemes = (own.values("morphemes") or [BLANK] * len(own.words) for own in bundles)
    spans = iter(word_spans(list(chain(*lines)), list(chain(*morphemes))))
    tokens = []
    for bundle, words in zip(bundles, lines, strict=True):
        own = list(islice(spans, len(words)))
        if field := bundle.bundle.tier("whole"):
            listed = field.text.split()
            own = [listed_span(*pair, listed) for pair in zip(words, own, strict=True)]
        tokens.append(list(map(parted, words, own)))
    return tokens


def _under(tag: str, morphemes: list[Item], cell: list[Item]) -> list[str]:
    """A cell for each morpheme. Those of the old `cell` that say the same stay as written."""
    parts = spread(tag, morphemes) or []
    if len(cell) == len(parts) and any(UNKNOWN in item.text for item in cell):
        pairs = zip(cell, parts, strict=True)
        parts = [item.text if bare(item.text) == bare(part) else part for item, part in pairs]
    return [part or UNKNOWN for part in parts]


def _completed(written: str, tag: str) -> str:
    """A new tag. In a partly analysed word it fills the gaps, if it has a part for each place."""
    if UNKNOWN not in written:
        return tag
    (old, boundaries), (new, _) = split_morphemes(written), split_morphemes(tag)
    if len(old) != len(new):
        return written
    parts = (part if own == UNKNOWN else own for own, part in zip(old, new, strict=True))
    return "".join(chain.from_iterable(zip(parts, [*boundaries, BLANK], strict=True)))


def _end(field: Field) -> int:
    return field.end
