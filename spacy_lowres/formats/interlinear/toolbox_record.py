"""A Toolbox record: fields that start with a backslash marker, in bundles of aligned tiers."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, pairwise
from typing import Any, NamedTuple

from ...core.words import BLANK, is_punctuation
from ..faults import LineError
from ..morphemes import BOUNDARIES, GAP, bare, join_morphemes, split_morphemes, with_gaps
from ..text_files import Line
from ..touching_punctuation import listed_span, parted, word_spans
from .tiers import RULERS, Ruler, TierItem, are_hyphenated, words_by_column, words_by_order

MARKER = re.compile(r"\\([^\s\\]+)[ \t]?")
# The roles of the tiers that stand in columns under the words.
ALIGNED_ROLES = ("morphemes", "gloss", "tag", "wordgloss", "wordtag")
TAG_ROLES = ("tag", "wordtag")
# What Toolbox puts where it has no analysis.
UNKNOWN = "***"
_BLANKS = {UNKNOWN, GAP, "*", BLANK}


def layers_of(roles: Collection[str]) -> dict[str, str]:
    """The layer that each tier holds, in a file that has these roles. `tag` is the words' tags."""
    has_morphemes = "morphemes" in roles or "wordgloss" in roles
    layers = {"morphemes": "morphemes", "gloss": "morpheme_glosses" if has_morphemes else "gloss"}
    layers |= {"wordgloss": "gloss"} if "wordgloss" in roles else {}
    has_own_tags = "wordtag" in roles
    return layers | ({"tag": "morpheme_tags", "wordtag": "tag"} if has_own_tags else {"tag": "tag"})


class ToolboxField(NamedTuple):
    """A marker and its text, on line `number` of the file and lines `start:end` of its block."""

    marker: str
    text: str
    number: int
    start: int
    end: int


def fields_of(block: Sequence[Line]) -> list[ToolboxField]:
    """Read a block's fields. A line with no marker continues the field above it."""
    fields: list[ToolboxField] = []
    for i, (number, text) in enumerate(block):
        if match := MARKER.match(text):
            fields.append(ToolboxField(match[1], text[match.end() :].rstrip(), number, i, i + 1))
        elif fields and text.strip():
            fields[-1] = fields[-1]._replace(text=f"{fields[-1].text} {text.strip()}", end=i + 1)
    return fields


class Bundle:
    """A line of words and the fields under it. A long sentence is wrapped into several bundles."""

    def __init__(self, fields: Sequence[ToolboxField], markers: Mapping[str, str]) -> None:
        self.fields, self.markers = fields, markers
        by_marker = {field.marker: field for field in reversed(fields)}
        self._tiers = {role: by_marker.get(marker) for role, marker in markers.items()}
        self._items: dict[tuple[str, Ruler], list[TierItem]] = {}

    def tier(self, role: str) -> ToolboxField | None:
        return self._tiers.get(role)

    def items(self, role: str, ruler: Ruler) -> list[TierItem]:
        if (role, ruler) not in self._items:
            field = self.tier(role)
            self._items[role, ruler] = ruler.items(field.marker, field.text) if field else []
        return self._items[role, ruler]

    def aligned_tiers(self) -> Iterator[ToolboxField]:
        return filter(None, map(self.tier, ("word", *ALIGNED_ROLES)))

    def is_padded(self) -> bool:
        return any("  " in field.text for field in self.aligned_tiers())

    def n_misaligned(self, ruler: Ruler) -> int:
        """How many tiers do not line up with the words, measured by this ruler."""
        words = self.items("word", ruler)
        tiers = (self.items(role, ruler) for role in ALIGNED_ROLES if self.tier(role))
        return sum(words_by_column(words, items) is None for items in tiers)

    def n_stacked(self, ruler: Ruler) -> int:
        """How many glosses and tags the ruler puts right under a morpheme."""
        columns = {item.start for item in self.items("morphemes", ruler)}
        items = (*self.items("gloss", ruler), *self.items("tag", ruler))
        return sum(item.start in columns for item in items)


def split_bundles(fields: list[ToolboxField], word_marker: str) -> list[list[ToolboxField]]:
    """The fields of each bundle that has words."""
    starts = [i for i, field in enumerate(fields) if field.marker == word_marker]
    bundles = (fields[start:end] for start, end in pairwise([*starts, len(fields)]))
    return [bundle for bundle in bundles if bundle[0].text.strip()]


class AlignedBundle(Bundle):
    """A bundle in which the items of each tier have been matched to the words.

    layout: the file's `markers`, its usual `ruler`, and whether it `is_aligned` in columns.
    cells: for each role, each word's items, or None if the tier does not fit the words.
    cut_tiers: the items of the tiers in which some ran together and were cut apart.
    doubtful_lines: the lines of tags in which a space may be inside a tag or between two.
    """

    def __init__(self, fields: Sequence[ToolboxField], layout: Mapping[str, Any]) -> None:
        super().__init__(fields, layout["markers"])
        ruler, is_padded = Ruler(*layout["ruler"]), self.is_padded()
        self.is_aligned = layout["is_aligned"] or is_padded
        self._trusts_columns = layout["is_aligned"] and is_padded
        if self.is_aligned and self.n_misaligned(ruler):  # It may have been edited by hand.
            ruler = min([ruler, *RULERS], key=lambda r: (self.n_misaligned(r), -self.n_stacked(r)))
        self.ruler, self.words = ruler, self.items("word", ruler)
        self._morpheme_owners: list[int] = []
        self.morpheme_columns: set[int] = set()
        self.cut_tiers: dict[str, list[TierItem]] = {}
        self.doubtful_lines: set[int] = set()
        self.cells: dict[str, list[list[TierItem]] | None] = {}
        for role in ALIGNED_ROLES:  # The morphemes come first, since the tags depend on them.
            self.cells[role] = self._align(role)
        self._texts = {
            role: [self._joined(role, cell) if cell else BLANK for cell in cells]
            for role, cells in self.cells.items()
            if cells is not None
        }

    def _align(self, role: str) -> list[list[TierItem]] | None:
        items = self.items(role, self.ruler)
        if not items:
            return [[]] * len(self.words)
        owners: list[int] | None
        if role in ("gloss", "tag") and (cut := self._cut_at_morphemes(items)):
            items, owners = cut
            self.cut_tiers[role] = items
        elif (owners := self._find_owners(role, items)) is None:
            return None
        if role == "morphemes":
            self._morpheme_owners = owners
            if owners == words_by_column(self.words, items):
                self.morpheme_columns = {item.start for item in items}
        cells: list[list[TierItem]] = [[] for _ in self.words]
        for owner, item in zip(owners, items, strict=True):
            cells[owner].append(item)
        if role in TAG_ROLES and self._stand_under(owners, items):
            pairs = zip(cells, self._morphemes(role), strict=True)
            return [_with_unknowns(self._whole_tags(role, cell, own), own) for cell, own in pairs]
        return cells

    def _stand_under(self, owners: list[int], items: list[TierItem]) -> bool:
        """Whether the columns give each item this word, so that they can be relied on."""
        choices = (self.morpheme_columns, None)
        return self.is_aligned and any(
            owners == words_by_column(self.words, items, c) for c in choices
        )

    def _morphemes(self, role: str) -> list[list[TierItem]]:
        """The morphemes of each word that this tier may have tags for."""
        return (role == "tag" and self.cells["morphemes"]) or [[]] * len(self.words)

    def _whole_tags(
        self, role: str, cell: list[TierItem], morphemes: list[TierItem]
    ) -> list[TierItem]:
        """A word's items, with the words of a tag such as `v tr` joined into one item."""
        columns = {morpheme.start for morpheme in morphemes}
        tags = cell[:1]
        for before, item in pairwise(cell):
            is_apart = item.start in columns or item.start != before.end + 1
            if is_apart or are_hyphenated(before, item) or {before.text, item.text} & _BLANKS:
                tags.append(item)
            else:
                tags[-1] = TierItem(tags[-1].start, item.end, f"{tags[-1].text} {item.text}")
        if len(tags) < len(cell) <= _n_parts(morphemes):
            self._doubt(role)  # They may be the morphemes' tags, typed without lining them up.
            return cell
        return tags

    def _doubt(self, role: str) -> None:
        if role in TAG_ROLES and (field := self.tier(role)):
            self.doubtful_lines.add(field.number)

    def _cut_at_morphemes(self, items: list[TierItem]) -> tuple[list[TierItem], list[int]] | None:
        """Cut apart the items that ran into the next word, and return all items with their words.

        This applies only if every item starts under a morpheme. An item that stays within its word
        may belong to the whole word, and is not cut.
        """
        morphemes = self.items("morphemes", self.ruler)
        if not (self.is_aligned and self._morpheme_owners and len(items) < len(morphemes)):
            return None
        owners = {item.start: i for item, i in zip(morphemes, self._morpheme_owners, strict=True)}
        if any(item.start not in owners for item in items):
            return None
        cells = []
        for item in items:
            columns = range(item.start, item.end)
            spans_words = len({owners[column] for column in columns if column in owners}) > 1
            cells += self.ruler.cut(item, owners) if spans_words else [item]
        # A tier with one item a word, and too few for the morphemes, is matched by order instead.
        if len(cells) == len(items) or len(self.words) == len(items) < len(cells) < len(owners):
            return None
        return cells, [owners[cell.start] for cell in cells]

    def _find_owners(self, role: str, items: list[TierItem]) -> list[int] | None:
        """The index of each item's word, by the most reliable method that gives an answer."""
        if not self.is_aligned and (owners := words_by_order(self.words, items)):
            return owners
        if owners := words_by_column(self.words, items, self.morpheme_columns):
            return owners
        by_word_columns = words_by_column(self.words, items)
        if by_word_columns and self._trusts_columns and role == "morphemes":
            return by_word_columns
        owners = words_by_order(self.words, items)
        if not owners and len(items) == len(self._morpheme_owners):
            owners = self._morpheme_owners
        if owners and by_word_columns and self._trusts_columns:
            # An item with a space in it counts as two, so the numbers may agree by chance.
            firsts = [i for i, (a, b) in enumerate(pairwise(by_word_columns), 1) if a != b]
            if not all(owners[i - 1] < owners[i] == by_word_columns[i] for i in firsts):
                # One item may start under a word by chance too, unless it was padded to do so.
                if len(firsts) > 1 or items[firsts[0]].start > items[firsts[0] - 1].end + 1:
                    return by_word_columns
                self._doubt(role)
        if owners:
            return owners
        covers_all_words = len(set(by_word_columns or ())) == len(self.words)
        return by_word_columns if self._trusts_columns or covers_all_words else None

    def values(self, role: str) -> list[str] | None:
        """Each word's items joined, with `GAP` for unknown parts. None if the tier does not fit."""
        return list(map(with_gaps, self._texts[role])) if role in self._texts else None

    def read(self, role: str) -> list[str]:
        """The tier as its layer gets it. Toolbox stars a word that it cannot parse."""
        blanks = [BLANK] * len(self.words)
        values = self.values(role) or blanks
        if role == "morphemes" and "*" in "".join(values):
            pairs = zip(values, self.values("gloss") or blanks, strict=True)
            return [BLANK if own.startswith("*") and not gloss else own for own, gloss in pairs]
        return values

    def _joined(self, role: str, cell: list[TierItem]) -> str:
        # Only a tag's item has spaces. They become dots, as they do when a tag is written.
        texts = [item.text.replace(" ", ".") for item in cell]
        if len(texts) == 1 and texts[0][-1].isalnum():
            return texts[0]
        parts = {bare(part) for text in texts for part in split_morphemes(text)[0]}
        if parts <= _BLANKS and texts != ["-"]:
            return BLANK
        if role in ("gloss", "wordgloss"):  # A gloss may have several words.
            for i in range(len(cell) - 1, 0, -1):
                is_under_morpheme = cell[i].start in self.morpheme_columns or self.cut_tiers
                starts_gloss = role == "gloss" and is_under_morpheme
                if not (starts_gloss or are_hyphenated(cell[i - 1], cell[i])):
                    texts[i - 1 : i + 1] = [f"{texts[i - 1]} {texts[i]}"]
        return join_morphemes(texts)

    def written(self, role: str) -> list[str]:
        """Each word's items joined, with their unknown parts as they are written."""
        if role not in self._texts:
            field = self.tier(role)
            assert field
            raise LineError(
                field.number,
                f"the {len(field.text.split())} items of \\{field.marker} do not line up with "
                f"the {len(self.words)} words above. Put {UNKNOWN} where a word has none, and a "
                "space between any two that ran together",
            )
        return list(self._texts[role])

    def tags(self, role: str) -> list[str]:
        """The words' tags, from this tier. One that is partly unknown is blank."""
        return [BLANK if UNKNOWN in tag else tag for tag in self.written(role)]

    def tag_counts(self) -> Iterator[tuple[int, int]]:
        """The number of tags and of morphemes, for each word tagged only on the `tag` tier."""
        tags = zip(self.tags("tag"), self.written("wordtag"), self._morphemes("tag"), strict=True)
        for tag, word_tag, morphemes in tags:
            if tag and not word_tag:
                yield len(split_morphemes(tag)[0]), len(_taggable(morphemes))


def _n_parts(items: Sequence[TierItem]) -> int:
    return sum(len(split_morphemes(item.text)[0]) for item in items)


def _taggable(morphemes: Sequence[TierItem]) -> list[TierItem]:
    return [item for item in morphemes if UNKNOWN in item.text or not is_punctuation(item.text)]


def _with_unknowns(tags: list[TierItem], morphemes: list[TierItem]) -> list[TierItem]:
    """A word's tags, with an `UNKNOWN` of no width under each morpheme that has only spaces.

    One tag alone is the whole word's, unless it is hyphenated like the affix above it.
    """
    above = {item.start: item.text for item in morphemes}
    if not 0 < _n_parts(tags) < len(morphemes) or any(tag.start not in above for tag in tags):
        return tags
    if len(tags) == 1:
        tag, morpheme = tags[0].text, above[tags[0].start]
        if not any(tag[i] in BOUNDARIES and morpheme[i] in BOUNDARIES for i in (0, -1)):
            return tags
    gaps = (
        TierItem(start, start, text.replace(bare(text), UNKNOWN))
        for start, _, text in _taggable(morphemes)
        if not any(tag.start <= start < tag.end for tag in tags)
    )
    return sorted([*tags, *gaps])


def aligned_bundles(fields: list[ToolboxField], layout: Mapping[str, Any]) -> list[AlignedBundle]:
    bundles = split_bundles(fields, layout["markers"]["word"])
    return [AlignedBundle(bundle, layout) for bundle in bundles]


def tokens_of(bundles: Sequence[AlignedBundle]) -> list[tuple[list[str], int]]:
    """Part each word of a sentence from its punctuation: its pieces, and which is the word."""
    words = [word.text for bundle in bundles for word in bundle.words]
    morphemes = (bundle.values("morphemes") or [BLANK] * len(bundle.words) for bundle in bundles)
    spans = iter(word_spans(words, list(chain(*morphemes))))
    tokens = []
    for bundle in bundles:
        # The tier `whole` lists the words whose punctuation must not be split off.
        whole = field.text.split() if (field := bundle.tier("whole")) else []
        for word in bundle.words:
            span = listed_span(word.text, next(spans), whole) if whole else next(spans)
            tokens.append(parted(word.text, span))
    return tokens
