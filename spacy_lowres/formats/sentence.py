"""The one sentence type that every file format is read into and written from."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, Self

from ..core.layers import LAYERS, TIERS, Place
from ..core.memo import shared_string
from ..core.words import BLANK, NO_FEATURES, NO_HEAD
from .morphemes import GAP, follows_morphemes

# The cells of a word that hold text. Heads are numbers, and MISC holds several layers.
TEXT_COLUMNS = (
    *(name for name, layer in LAYERS.items() if layer.place is Place.COLUMN and name != "head"),
    "misc",
)
NO_SPACE_AFTER = "SpaceAfter=No"

_NAMED_ITEMS = tuple(
    f"{layer.key}=" for layer in LAYERS.values() if layer.key and layer.place is not Place.COMMENT
)
_COMMENT_LAYERS = {
    layer.key: name for name, layer in LAYERS.items() if layer.key and layer.place is Place.COMMENT
} | {"newdoc": "document"}
# UD keys a translation by its language, as in `text_en`. Keys such as `text_ipa` only look alike.
_TRANSLATION_KEY = re.compile(
    r"text_(?!(?:ipa|raw|src|org|ori|old|alt|seg|tok|tx)$)([a-z]{2,3}(?:-[\w-]+)?)"
)


class Token(NamedTuple):
    """A surface token, which covers the words `first` to `last`, counted from 0."""

    form: str
    first: int
    last: int
    space_after: bool


@dataclass
class Sentence:
    """One sentence as its file has it. Unknown cells are `BLANK`, unknown heads `NO_HEAD`.

    cells: a list for each of `TEXT_COLUMNS`. Those left out are filled with blanks.
    multiwords: the CoNLL-U range lines, split at tabs.
    empty_nodes: the CoNLL-U empty node lines, split at tabs.
    format, path, lines: where the sentence came from, with the line of each word.
    tags: the tags to write back, if the file has a single tag per word. Otherwise empty.
    tags_are_upos: whether most of that file's tags are UD tags. This only decides whether a
        model's UPOS or its XPOS fills the blank tags, never how a cell is read.
    unread: descriptions of what the source has but no layer holds, such as `the column "notes"`.
    source: JSON values from which the format's writer restores whatever the cells do not hold.
        Sentences may share parts of it, so those must not be changed in place.
    """

    forms: list[str]
    heads: list[int] = field(default_factory=list)
    cells: dict[str, list[str]] = field(default_factory=dict)
    comments: list[str] = field(default_factory=list)
    multiwords: list[list[str]] = field(default_factory=list)
    empty_nodes: list[list[str]] = field(default_factory=list)
    format: str = ""
    tags: list[str] = field(default_factory=list)
    tags_are_upos: bool = False
    unread: list[str] = field(default_factory=list)
    path: str = ""
    lines: list[int] = field(default_factory=list)
    source: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.heads = self.heads or [NO_HEAD] * len(self)
        for column in TEXT_COLUMNS:
            if column not in self.cells:
                self.cells[column] = [BLANK] * len(self)

    def __len__(self) -> int:
        return len(self.forms)

    def sharing_strings(self) -> Self:
        """Give its equal strings one object, which saves much memory in a corpus, and return it."""
        for column in (self.forms, self.tags, *self.cells.values()):
            if any(column):
                column[:] = map(shared_string, column)
        return self

    def values(self, name: str) -> list[str]:
        """A layer as text: a cell per word, or the values or lines of a sentence-level layer.

        `misc` and `comments` leave out the items that belong to another layer.
        """
        layer = LAYERS[name]
        if name == "head":
            return [BLANK if head == NO_HEAD else str(head) for head in self.heads]
        if layer.place is Place.COLUMN:
            return self.cells[name]
        if layer.place is Place.ROWS:
            return ["\t".join(row) for row in getattr(self, name)]
        if layer.place is Place.COMMENT:
            return self._comments_by_layer().get(name, [])
        if name in ("gloss", "morpheme_glosses") and self._gloss_is_of_morphemes():
            return [BLANK] * len(self) if name == "gloss" else self.misc_items("gloss")
        if layer.key:
            return [BLANK if item == GAP else item for item in self.misc_items(name)]
        return self.misc_without(_NAMED_ITEMS)

    def misc_items(self, name: str) -> list[str]:
        """What each word has in MISC under a layer's key."""
        if f"{LAYERS[name].key}=" not in "".join(self.cells["misc"]):
            return [BLANK] * len(self)
        return [misc and misc_value(misc, name) for misc in self.cells["misc"]]

    def _gloss_is_of_morphemes(self) -> bool:
        """A sentence with one line of glosses has it under `Gloss`, whichever kind it is."""
        glosses = self.misc_items("gloss")
        is_alone = any(glosses) and not any(self.misc_items("morpheme_glosses"))
        return is_alone and follows_morphemes(self.misc_items("morphemes"), glosses)

    def set_tiers(self, tiers: Mapping[str, Sequence[str]]) -> None:
        """Set some of the `TIERS`, so that `values` returns them. Other items keep their places."""
        if not any(map(any, tiers.values())) and not any(self.cells["misc"]):
            return
        old = {name: self.values(name) for name in TIERS}
        new = old | {name: list(cells) for name, cells in tiers.items()}
        if new == old:
            return
        morphemes, own, glosses = new["morphemes"], new["gloss"], new["morpheme_glosses"]
        if not any(own) and not any(self.misc_items("morpheme_glosses")):
            if follows_morphemes(morphemes, glosses):
                new |= {"gloss": glosses, "morpheme_glosses": own}
        elif not any(glosses) and follows_morphemes(morphemes, own):
            # An empty item shows that these are the words' own glosses.
            new["morpheme_glosses"] = [GAP if gloss else BLANK for gloss in own]
        rows = (dict(zip(new, row, strict=True)) for row in zip(*new.values(), strict=True))
        self.cells["misc"] = list(map(with_items, self.cells["misc"], rows))

    def misc_without(self, prefixes: tuple[str, ...]) -> list[str]:
        """The MISC cells without the items that start with one of the prefixes."""
        return [
            misc and "|".join(item for item in misc.split("|") if not item.startswith(prefixes))
            for misc in self.cells["misc"]
        ]

    def value(self, name: str) -> str:
        """The value of a layer that a sentence has once, such as its id, or else a blank."""
        return next(iter(self.values(name)), BLANK)

    def has(self, name: str) -> bool:
        values = self.values(name)
        if LAYERS[name].place is Place.COMMENT:  # A bare `# newdoc` counts too.
            return any(values) or (name == "document" and bool(values))
        return not set(values) <= {BLANK, NO_FEATURES} if name == "feats" else any(values)

    def _comments_by_layer(self) -> dict[str, list[str]]:
        """A second id or translation is filed under `comments`, and `# text` is left out."""
        found: dict[str, list[str]] = {}
        for comment in self.comments:
            key, value = key_and_value(comment)
            name = "translation" if translation_language(key) else _COMMENT_LAYERS.get(key)
            if name and name not in found:
                found[name] = [value]
            elif key != "text":
                found.setdefault("comments", []).append(comment)
        return found

    def tokens(self) -> list[Token]:
        """The surface tokens: a multiword token stands for all of its words."""
        ranges = {}
        for row in self.multiwords:
            first, last = row[0].split("-")
            ranges[int(first) - 1] = row[1], int(last) - 1, row[9]
        tokens, i = [], 0
        while i < len(self):
            form, end, misc = ranges.get(i) or (self.forms[i], i, self.cells["misc"][i])
            tokens.append(Token(form, i, end, NO_SPACE_AFTER not in misc.split("|")))
            i = end + 1
        return tokens

    def text(self) -> str:
        return "".join(token.form + " " * token.space_after for token in self.tokens()).rstrip(" ")


def multiword_row(form: str, first: int, last: int, *, space_after: bool) -> list[str]:
    """The range line for words `first` to `last`, counted from 0."""
    return [f"{first + 1}-{last + 1}", form, *"_" * 7, "_" if space_after else NO_SPACE_AFTER]


def one_line(text: str) -> str:
    return " ".join(text.split())


def misc_of(values: Mapping[str, str]) -> str:
    """Build a MISC cell from a mapping of layer names to values."""
    escaped = {name: one_line(value).replace("|", r"\p") for name, value in values.items() if value}
    return "|".join(f"{LAYERS[name].key}={value}" for name, value in escaped.items() if value)


@lru_cache(1 << 14)  # Each layer is asked for several times, and common words repeat their cells.
def misc_value(misc: str, name: str) -> str:
    """The value that a MISC cell has for a layer, or a blank."""
    wanted = LAYERS[name].key
    items = (item.partition("=") for item in misc.split("|"))
    return next((value.replace(r"\p", "|") for key, _, value in items if key == wanted), BLANK)


def with_items(misc: str, values: Mapping[str, str]) -> str:
    """A MISC cell with these layers' values. New items come first, as UD sorts them."""
    items, new = misc.split("|") if misc else [], []
    keys = [item.partition("=")[0] for item in items]
    for name, value in values.items():
        if (key := LAYERS[name].key or name) not in keys:
            new += [misc_of({name: value})] if value else []
        elif value != misc_value(misc, name):
            items[keys.index(key)] = misc_of({name: value})
    return "|".join(filter(None, [*new, *items]))


def comments_of(values: Mapping[str, str]) -> list[str]:
    """A `# key = value` comment for each value that is not blank."""
    return [f"# {key} = {one_line(value)}" for key, value in values.items() if value.strip()]


def key_and_value(comment: str) -> tuple[str, str]:
    key, _, value = comment.lstrip("#").partition("=")
    return key.strip(), value.strip()


def translation_language(key: str) -> str:
    """The language that a comment's key names, as `text_en` does, or a blank."""
    match = _TRANSLATION_KEY.fullmatch(key)
    return match[1] if match else BLANK


def text_start(name: str) -> list[str]:
    """The `# newdoc` comment that starts a text. The name may be blank."""
    return comments_of({"newdoc id": name}) or ["# newdoc"]


def sentence_id(name: str) -> str:
    return "_".join(name.split())
