"""Classify a sheet's rows and read their cells. No cell affects how another is read."""

import re
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from enum import Enum, auto
from functools import lru_cache

from ...core.layers import PREDICTED_COLUMNS
from ...core.words import BLANK
from ...glossing.tiers import UNKNOWN_GLOSS
from ..morphemes import with_gaps
from ..notes import note_comments
from ..sentence import comments_of, key_and_value, misc_of, one_line, sentence_id
from .headers import (
    MISC_LAYERS,
    TEXT_NAME_HEADERS,
    WORD_LAYERS,
    header_key,
    role_of,
    translation_key,
)
from .layout import NON_WORD_ID, SheetLayout, header_of
from .rows import Cells, cell_at, is_comment_row, number_at, value_at

# A row with a cell in one of these columns is meant as a word, even if the word is missing.
CHECKED_ROLES = ("tag", *PREDICTED_COLUMNS, "misc")

_DEPS = re.compile(r"[0-9]+(\.[0-9]+)?:\S+")
_UD_FEATURES = re.compile(r"[A-Z][A-Za-z0-9\[\]]*=[A-Z0-9][A-Za-z0-9,]*")
_ANY_FEATURES = re.compile(r"[^\s=|]+=[^\s=|]+")
_SIMILAR_SPELLING = 0.5

# It stands above and below a table that was copied from a README or a chat.
_CODE_FENCE = "```"


class UnreadableCell(str):
    """A cell whose text a spreadsheet has lost. It is a fault only in a column that we read."""

    cause: str


class RowKind(Enum):
    WORD = auto()
    MISSING_WORD = auto()
    NON_WORD = auto()  # A multiword token or an empty node.
    COMMENT = auto()
    HEADER = auto()  # A repeated header, where sheets were pasted together.
    GAP = auto()  # An empty row, or one with neither a word nor its annotation.


def is_closing_fence(row: Cells, layout: SheetLayout) -> bool:
    if not row or row[0].strip() != _CODE_FENCE or any(row[1:]):
        return False
    return any(cell.startswith(_CODE_FENCE) for above in layout["top"] for cell in above)


def row_kind(row: Cells, layout: SheetLayout) -> RowKind:
    columns = layout["columns"]
    if row and row[0][:1] == "#" and is_comment_row(row):
        return RowKind.COMMENT
    if is_closing_fence(row, layout):
        return RowKind.GAP
    id = number_at(row, columns["id"]) if "id" in columns else BLANK
    if id and not id.isdecimal() and NON_WORD_ID.fullmatch(id):
        return RowKind.NON_WORD
    if word := cell_at(row, columns["word"]):
        header = cell_at(header_of(layout), columns["word"])
        is_name = header and (word.casefold() == header.casefold() or role_of(word) == "word")
        return RowKind.HEADER if is_name and _repeats_header(row, layout) else RowKind.WORD
    # A row with no word may rightly hold a further morpheme, or a translation under `gloss`.
    gloss = value_at(row, columns.get("gloss"))
    has_morpheme = any(cell_at(row, columns.get(role)) for role in ("morphemes", "morph"))
    is_word = (
        any(value_at(row, columns.get(role)) for role in CHECKED_ROLES)
        or (gloss and " " not in gloss and not has_morpheme)
        or overflows(row, layout)
    )
    return RowKind.MISSING_WORD if is_word else RowKind.GAP


def _repeats_header(row: Cells, layout: SheetLayout) -> bool:
    header, columns = header_of(layout), layout["columns"]
    # A repeated header lacks the names of any columns added after the sheets were pasted together.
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


def is_other_header(row: Cells, layout: SheetLayout) -> bool:
    """Whether a row is the header of a pasted sheet that has different columns.

    Two header names may be chance, as in the word `form` with the relation `dep`, unless one stands
    in a column of numbers.
    """
    columns, roles = layout["columns"], set(map(role_of, row)) - {None}
    if len(roles) > 1 and any(role_of(cell_at(row, columns.get(r))) for r in ("sentence", "id")):
        return True
    moved = any(role_of(cell_at(row, i)) != role for role, i in columns.items())
    return "word" in roles and moved and (len(roles) > 2 or roles == columns.keys())


def overflows(row: Cells, layout: SheetLayout) -> bool:
    return bool(layout["header_line"]) and any(row[len(header_of(layout)) :])


@lru_cache(1 << 14)
def morph_layer(cell: str, word: str) -> str | None:
    """Whether a `morph` cell holds `feats` or `morphemes`. Both use `=`, one for clitics."""
    letters, spelled = header_key(cell), header_key(word)
    items = [item.strip() for item in cell.split("|")]
    if letters != spelled and all(map(_UD_FEATURES.fullmatch, items)):
        return "feats"
    if letters == spelled or SequenceMatcher(None, letters, spelled).ratio() >= _SIMILAR_SPELLING:
        return "morphemes"
    return "feats" if all(map(_ANY_FEATURES.fullmatch, items)) else None


def word_values(
    rows: Sequence[Cells], layout: SheetLayout
) -> tuple[dict[str, list[str]], set[str]]:
    """The words' values by role, and the roles whose columns have cells that fit no layer."""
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
    """Build CoNLL-U's MISC cells from the `misc` column and the layers kept apart from it."""
    misc = values.get("misc", [BLANK] * size)
    if not (apart := [name for name in MISC_LAYERS if any(values.get(name, ()))]):
        return misc
    read = {n: [with_gaps(c) if UNKNOWN_GLOSS in c else c for c in values[n]] for n in apart}
    named = (misc_of({name: read[name][i] for name in apart}) for i in range(size))
    return ["|".join(filter(None, items)) for items in zip(named, misc, strict=True)]


def filled_cells(rows: Iterable[Cells], column: int | None) -> list[str]:
    """A column's distinct values. A sentence's value may be in any of its rows, or in all."""
    if column is None:
        return []
    return list(dict.fromkeys(filter(None, (cell_at(row, column) for row in rows))))


def sentence_comments(
    rows: Sequence[Cells], kinds: Sequence[RowKind], layout: SheetLayout
) -> tuple[list[str], set[str]]:
    """A sentence's CoNLL-U comments, and the roles of any columns that they only partly hold."""
    columns = layout["columns"]
    pairs = list(zip(rows, kinds, strict=True))
    comments = _comments_in(row[0] for row, kind in pairs if kind is RowKind.COMMENT)
    own = sentence_rows(rows, kinds, layout)
    names = filled_cells(own, columns.get("sentence"))
    translations = filled_cells(own, columns.get("translation"))
    listed = _comments_in(filled_cells(own, columns.get("comments")))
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


def sentence_rows(
    rows: Sequence[Cells], kinds: Sequence[RowKind], layout: SheetLayout
) -> list[Cells]:
    """A block's rows without its comments, its headers and any wordless sentence beside it."""
    if kinds.count(RowKind.WORD) == len(rows):
        return list(rows)
    column = layout["columns"].get("sentence")
    own: list[Cells] = []
    name, has_words = BLANK, False
    for row, kind in zip(rows, kinds, strict=True):
        if kind is RowKind.COMMENT or kind is RowKind.HEADER:
            continue
        if (mark := number_at(row, column)) and mark != name:
            if name and has_words:
                break
            own, name = [] if name else own, mark
        own.append(row)
        has_words = has_words or kind is not RowKind.GAP
    return own
