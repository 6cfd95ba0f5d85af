"""Find the words of a sentence that fills one row, and each word's item in the other cells."""

import re
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple, NoReturn

from ...core.words import BLANK
from ...glossing.tiers import MARKS, as_typed
from ..faults import LineError
from ..morphemes import GAP, is_complete, join_morphemes, with_gaps
from ..sentence import one_line
from ..touching_punctuation import parted, word_spans
from .rows_columns import TAB, TIER_ROLES
from .tiers import TierItem, words_by_order

# CLDF allows no empty item, and has this for a word that is not analysed.
_CLDF_GAP = "…"
_NOT_SPELLED = re.compile(f"(?:^|(?<=[{MARKS}]))[Øø∅](?=$|[{MARKS}])|[{MARKS}<>]")


class Tier(NamedTuple):
    """A cell's items, by the index of the word or mark that they belong to."""

    items: dict[int, list[str]]
    separator: str

    def written(self, forms: Sequence[str]) -> list[str]:
        """Each form's items joined, with their unknown parts as they are written."""
        cells = (join_morphemes(map(one_line, self.items.get(i, ()))) for i in range(len(forms)))
        pairs = zip(cells, forms, strict=True)
        return [BLANK if cell == _CLDF_GAP != form else cell for cell, form in pairs]


_NO_TIER = Tier({}, BLANK)


def separator_of(cell: str) -> str | None:
    """What parts a cell's items, or None if it has only one."""
    if match := TAB.search(cell):
        return match[0]
    return " " if len(cell.split()) > 1 else None


def _split(cell: str) -> list[str]:
    return TAB.split(cell) if TAB.search(cell) else cell.split()


def _words_in(cell: str) -> list[str]:
    return list(filter(None, map(one_line, _split(cell))))


def _owners(words: Sequence[str], items: Sequence[str]) -> list[int] | None:
    """The index of each item's word. A cell has no columns, so only the order counts."""
    above, below = ([TierItem(0, 0, text.strip()) for text in own] for own in (words, items))
    return words_by_order(above, below)


class AlignedRow:
    """A row's words, with the items of each tier matched to them.

    cells: the row's cell for each role.
    separator: what parts the items in most of the sheet.
    forms: the words and the marks that were parted from them. `places` are the words among them.
    ignores_text: whether the words are the analysed ones, because the text's do not line up.
    """

    def __init__(self, number: int, cells: Mapping[str, str], separator: str) -> None:
        self._number, self._separator = number, separator
        self._cells = {role: cells[role] for role in TIER_ROLES if cells.get(role, BLANK).strip()}
        text, listed = (cells.get(role, BLANK) for role in ("text", "word"))
        self.text, self.ignores_text = one_line(TAB.sub(" ", text or listed)), False
        if text.strip() and listed.strip():  # These words have been parted from their marks.
            is_one = separator != " " and not TAB.search(listed)
            words = [one_line(listed)] if is_one else _words_in(listed)
            self._set_tokens([([word], 0) for word in words])
        else:
            self._part(_words_in(listed) or self.text.split())
        if "morphemes" in self._cells and not listed.strip() and not self._fit("morphemes"):
            self.ignores_text = bool(self.text)
            self._part(self._analysed_words())
        if not self.forms:
            raise LineError(number, "the row has glosses or tags, but no words")
        self.tiers = {role: self._fit(role) or self._refuse(role) for role in self._cells}

    def _part(self, words: list[str]) -> None:
        self._set_tokens([([word], 0) for word in words])
        tier = self._fit("morphemes") if "morphemes" in self._cells else None
        morphemes = list(map(with_gaps, (tier or _NO_TIER).written(words)))
        self._set_tokens(list(map(parted, words, word_spans(words, morphemes))))

    def _set_tokens(self, tokens: Sequence[tuple[list[str], int]]) -> None:
        self.forms = [form for pieces, _ in tokens for form in pieces]
        self._touch_marks = [i > 0 for pieces, _ in tokens for i in reversed(range(len(pieces)))]
        starts = accumulate((len(pieces) for pieces, _ in tokens), initial=0)
        self.places = [start + place for start, (_, place) in zip(starts, tokens, strict=False)]

    def _analysed_words(self) -> list[str]:
        items = [one_line(item) for item in _split(self._cells["morphemes"].strip())]
        if not all(map(is_complete, items)):
            self._refuse("morphemes")
        return [as_typed(_NOT_SPELLED.sub(BLANK, item)) or item for item in items]

    def _fit(self, role: str) -> Tier | None:
        """Match a cell's items to the words, or else to the words and their marks."""
        cell = self._cells[role]
        separator = separator_of(cell) or self._separator
        choices = [_split(cell), _split(cell.strip())]
        if separator == " " != self._separator and len(self.places) == 1:
            choices, separator = [[cell]], self._separator  # One item, such as `go out`.
        for items in choices:
            for places in (self.places, range(len(self.forms))):
                if owners := _owners([self.forms[i] for i in places], items):
                    found: dict[int, list[str]] = {}
                    for owner, item in zip(owners, items, strict=True):
                        found.setdefault(places[owner], []).append(item)
                    return Tier(found, separator)
        return None

    def _refuse(self, role: str) -> NoReturn:
        raise LineError(
            self._number,
            f"the {len(_split(self._cells[role]))} items of the {role.replace('_', ' ')} column do "
            f"not line up with the {len(self.places)} words. Put {GAP} where a word has none, and "
            "join the words of one item with dots",
        )

    def written(self, role: str) -> list[str]:
        return self.tiers.get(role, _NO_TIER).written(self.forms)

    def values(self, role: str) -> list[str]:
        """A tier as its layer gets it. A tag that is partly unknown is blank."""
        if role == "tag":
            return [tag if is_complete(tag) else BLANK for tag in self.written(role)]
        return list(map(with_gaps, self.written(role)))

    def spells_text(self) -> bool:
        """Whether the forms differ from the text only in their spaces."""
        return self.text.replace(" ", BLANK) == "".join(self.forms).replace(" ", BLANK)

    def touch_next(self) -> list[bool]:
        """Whether each form has no space after it, as far as the text shows."""
        if not self.spells_text():
            return self._touch_marks
        spaces = set(accumulate(map(len, self.text.split())))
        return [
            end not in spaces for end in accumulate(len("".join(f.split())) for f in self.forms)
        ]


def joined_items(items: Sequence[str], forms: Sequence[str], separator: str) -> str:
    """A cell with the items of these forms. A blank one gets a sign that keeps its place."""
    gaps = (GAP if separator == " " or form == _CLDF_GAP else _CLDF_GAP for form in forms)
    filled = (item or gap for item, gap in zip(items, gaps, strict=True))
    return separator.join(filled) if any(items) else BLANK
