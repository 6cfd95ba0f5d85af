"""What each of a sheet's rows is, and what its cells say. No cell decides how another is read."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from enum import Enum, auto
from functools import lru_cache
from typing import NotRequired, TypedDict

from ...core.layers import PREDICTED
from ...core.words import BLANK
from ..notes import note_comments
from ..sentence import comments_of, key_and_value, misc_of, one_line, sentence_id
from .layout import NO_WORD, Cells, cell_at, is_comment_row, number_at
from .roles import MISC_LAYERS, TEXT_NAME_HEADERS, WORD_LAYERS, header_key, role_of, translation_key

Row = tuple[int, list[str]]
# A row with one of these is a word's, even if the word is missing.
CHECKED_ROLES = ("tag", *PREDICTED, "misc")

_DEPS = re.compile(r"[0-9]+(\.[0-9]+)?:\S+")
_UD_FEATURES = re.compile(r"[A-Z][A-Za-z0-9\[\]]*=[A-Z0-9][A-Za-z0-9,]*")
_ANY_FEATURES = re.compile(r"[^\s=|]+=[^\s=|]+")
_LIKE_ITS_WORD = 0.5


class Unreadable(str):
    """A cell whose text a spreadsheet has lost. It is a fault only in a column that we read."""

    cause: str


class Layout(TypedDict):
    """columns: by their roles. One that numbers the whole sheet's rows is `row`.
    top: the rows above the words. `header_line` is the last one's line, if it is a header.
    width: the columns in use, in any row.
    free: the empty ones among those that lie to the right of all `columns`.
    ends: what ends a sentence: `sentence` or `id` cells, empty `rows`, or `punctuation`.
    morph_takes_feats: whether predicted features can go in `morph`, as it has nothing else.
    """

    columns: dict[str, int]
    top: list[list[str]]
    header_line: int | None
    width: int
    ends: str
    free: NotRequired[list[int]]
    morph_takes_feats: NotRequired[bool]


class Kind(Enum):
    WORD = auto()
    MISSING_WORD = auto()
    NO_WORD = auto()  # A multiword token or an empty node.
    COMMENT = auto()
    HEADER = auto()  # Joined sheets repeat it.
    GAP = auto()


def header_of(layout: Layout) -> Cells:
    return layout["top"][-1] if layout["header_line"] else ()


def value_at(row: Cells, column: int | None) -> str:
    cell = cell_at(row, column)
    return BLANK if cell == "_" else cell


def row_kind(row: Cells, layout: Layout) -> Kind:
    columns = layout["columns"]
    if row and row[0][:1] == "#" and is_comment_row(row):
        return Kind.COMMENT
    if (
        "id" in columns
        and not (id := number_at(row, columns["id"])).isdecimal()
        and NO_WORD.fullmatch(id)
    ):
        return Kind.NO_WORD
    if word := cell_at(row, columns["word"]):
        header = cell_at(header_of(layout), columns["word"])
        is_named = header and (word.casefold() == header.casefold() or role_of(word) == "word")
        return Kind.HEADER if is_named and _repeats_header(row, layout) else Kind.WORD
    # Rows of their own may hold a word's further morphemes, or a translation under `gloss`.
    gloss = value_at(row, columns.get("gloss"))
    has_morpheme = any(cell_at(row, columns.get(role)) for role in ("morphemes", "morph"))
    is_word = (
        any(value_at(row, columns.get(role)) for role in CHECKED_ROLES)
        or (gloss and " " not in gloss and not has_morpheme)
        or overflows(row, layout)
    )
    return Kind.MISSING_WORD if is_word else Kind.GAP


def _repeats_header(row: Cells, layout: Layout) -> bool:
    header, columns = header_of(layout), layout["columns"]
    # It lacks the names of columns that were added after the sheets were joined.
    filled = {role: column for role, column in columns.items() if cell_at(row, column)}
    if len(filled) < 2:
        return tuple(filter(None, row)) == tuple(filter(None, header))
    return all(_means_the_same(row[i], cell_at(header, i), role) for role, i in filled.items())


def _means_the_same(name: str, header: str, role: str) -> bool:
    """Whether `name` may stand for the `header` of a column, as `Form` does for `word`."""
    if header_key(name) == header_key(header):
        return True
    if role == "document" and header_key(name) in TEXT_NAME_HEADERS:
        return True
    has_same_language = translation_key(name) == translation_key(header)
    return has_same_language and role_of(name) in (role, role_of(header) or role)


def is_other_header(row: Cells, layout: Layout) -> bool:
    """Whether a row that does not repeat the header is that of a sheet with other columns.

    Two usual names may be chance, as in `form` with the relation `dep`, but not among numbers.
    """
    columns, roles = layout["columns"], set(map(role_of, row)) - {None}
    if len(roles) > 1 and any(role_of(cell_at(row, columns.get(r))) for r in ("sentence", "id")):
        return True
    moved = any(role_of(cell_at(row, i)) != role for role, i in columns.items())
    return "word" in roles and moved and (len(roles) > 2 or roles == columns.keys())


def overflows(row: Cells, layout: Layout) -> bool:
    return bool(layout["header_line"]) and any(row[len(header_of(layout)) :])


@lru_cache(1 << 14)
def morph_layer(cell: str, word: str) -> str | None:
    """Whether a cell under `morph` holds `feats` or `morphemes`. `=` also sets off a clitic."""
    letters, spelled = header_key(cell), header_key(word)
    items = [item.strip() for item in cell.split("|")]
    if letters != spelled and all(map(_UD_FEATURES.fullmatch, items)):
        return "feats"
    if letters == spelled or SequenceMatcher(None, letters, spelled).ratio() >= _LIKE_ITS_WORD:
        return "morphemes"
    return "feats" if all(map(_ANY_FEATURES.fullmatch, items)) else None


def word_values(rows: Sequence[Cells], layout: Layout) -> tuple[dict[str, list[str]], set[str]]:
    """The rows' `tag` and layers, and the roles of the columns in which a cell is none of them."""
    columns, unread = layout["columns"], set()
    values = {
        role: [value_at(row, columns[role]) for row in rows]
        for role in ("tag", *WORD_LAYERS)
        if role in columns
    }
    for role in values.keys() & MISC_LAYERS:
        values[role] = list(map(one_line, values[role]))
    for i, cell in enumerate(values.get("deps", ())):
        if cell and not _DEPS.fullmatch(cell):
            values["deps"][i] = BLANK
            unread.add("deps")
    if "morph" in columns:
        for layer in ("feats", "morphemes"):
            values.setdefault(layer, [BLANK] * len(rows))
        for i, row in enumerate(rows):
            if cell := one_line(value_at(row, columns["morph"])):
                found = morph_layer(cell, cell_at(row, columns["word"]))
                if found and values[found][i] in (BLANK, cell):
                    values[found][i] = cell
                else:
                    unread.add("morph")
    return values, unread


def misc_cells(values: dict[str, list[str]], size: int) -> list[str]:
    """MISC as CoNLL-U has it, from the layers that have columns of their own and from `misc`."""
    misc = values.get("misc", [BLANK] * size)
    if not (apart := [name for name in MISC_LAYERS if any(values.get(name, ()))]):
        return misc
    named = (misc_of({name: values[name][i] for name in apart}) for i in range(size))
    return ["|".join(filter(None, items)) for items in zip(named, misc, strict=True)]


def filled_cells(rows: Iterable[Cells], column: int | None) -> list[str]:
    """A sentence's value may stand in any of its rows, or in all."""
    if column is None:
        return []
    return list(dict.fromkeys(filter(None, (cell_at(row, column) for row in rows))))


def sentence_comments(
    rows: Sequence[Cells], kinds: Sequence[Kind], layout: Layout
) -> tuple[list[str], set[str]]:
    """The comments, id and translation, and the roles of the columns that have more than those."""
    columns = layout["columns"]
    pairs = list(zip(rows, kinds, strict=True))
    comments = _comments_in(row[0] for row, kind in pairs if kind is Kind.COMMENT)
    own = own_rows(rows, kinds, layout)
    names, translations, notes = (
        filled_cells(own, columns.get(role)) for role in ("sentence", "translation", "comments")
    )
    listed = _comments_in(notes)
    named = {}
    if names and not any(key_and_value(comment)[0] == "sent_id" for comment in comments):
        named["sent_id"] = sentence_id(names[0])
    if translations:
        key = translation_key(cell_at(header_of(layout), columns["translation"]))
        named[key] = translations[0]
    opening = [line for line in listed if line.startswith(("# new", "# global."))]
    comments += [*opening, *comments_of(named), *(line for line in listed if line not in opening)]
    return comments, {"translation"} if len(translations) > 1 else set()


def _comments_in(cells: Iterable[str]) -> list[str]:
    """A comment for each line. One that does not start with `#` is a note."""
    comments = []
    for line in (line.strip() for cell in cells for line in cell.splitlines()):
        if line != "_":
            comments += [line] if line.startswith("#") else note_comments(line)
    return comments


def own_rows(rows: Sequence[Cells], kinds: Sequence[Kind], layout: Layout) -> list[Cells]:
    """Those with a sentence's cells. Beside them may be another sentence that has no words."""
    if kinds.count(Kind.WORD) == len(rows):
        return list(rows)
    column = layout["columns"].get("sentence")
    own: list[Cells] = []
    name, has_words = BLANK, False
    for row, kind in zip(rows, kinds, strict=True):
        if kind is Kind.COMMENT or kind is Kind.HEADER:
            continue
        if (mark := number_at(row, column)) and mark != name:
            if name and has_words:
                break
            own, name = [] if name else own, mark
        own.append(row)
        has_words = has_words or kind is not Kind.GAP
    return own
