"""Find the columns of a sheet with a sentence a row, and tell it from one with a word a row."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from ..majority import most
from ..roles import NOTHING, named_roles
from ..sheets.headers import WORD_GLOSS_HEADERS, header_key, role_of
from ..sheets.layout import LayoutError, column_named
from ..sheets.rows import Cells, cell_at, column_letter

# The columns that have an item for each word. All but `tag` are named after their layers.
TIER_ROLES = ("morphemes", "morpheme_glosses", "gloss", "morpheme_tags", "tag")
ROLES = ("sentence", "document", "text", "word", *TIER_ROLES, "translation", "comments")
# CLDF parts items by tabs, which some tables spell as a backslash and a `t`.
TAB = re.compile(r"\t|\\t")

_ROWS_ABOVE_HEADER = 20
_SPACED_BOUNDARY = re.compile("(?<! ) *[-=] *")
_CLDF_TEXT = "primarytext"
# The headers that a sheet with a word a row does not have, spelled as `header_key` spells them.
_HEADERS = {
    "sentence": "reference exampleid exampleno",
    "text": "primarytext text transcription utterance phrase vernacular",
    "morphemes": "analyzedword analysedword analyzedtext analysedtext segmented morph morphs",
    "translation": "translatedtext english",
    "comments": "note notes",
    # These three are CLDF's, and `--columns` cannot name them.
    "language": "languageid",
    "translation_language": "metalanguageid",
    "main_example": "mainexampleid",
}
_ROLE_OF = {header: role for role, headers in _HEADERS.items() for header in headers.split()}


class Header(NamedTuple):
    """Each role's column, and the index of the header row if there is one."""

    columns: dict[str, int]
    row: int | None


def _role_of(header: str) -> str | None:
    role = _ROLE_OF.get(header_key(header)) or role_of(header)
    return role if role in (*ROLES, *_HEADERS, "id") else None


def find_columns(rows: Sequence[Cells], option: str | None) -> Header:
    """Find the columns in a sheet's first rows. `option` is the value of `--columns`."""
    named = named_roles(option, ROLES)
    at = _header_row(rows, list(named.values()))
    headers = () if at is None else rows[at]
    columns = {role: column_named(name, headers) for role, name in named.items() if name != NOTHING}
    if len(set(columns.values())) < len(columns):
        raise LayoutError("--columns gives one column two roles")
    if at is not None:
        free = {i: header for i, header in enumerate(headers) if i not in columns.values()}
        columns |= _columns_by_header(free, rows[at + 1 :], named)
    if not columns.keys() & {"text", "word", "morphemes"}:
        raise LayoutError(
            "no column holds the sentences. Name it, as in --columns text=A,morphemes=B,gloss=C"
        )
    return Header(columns, at)


def _header_row(rows: Sequence[Cells], names: Sequence[str]) -> int | None:
    # Names such as `B` or `2` give a column's position, so the header need not have them.
    keys = {header_key(name) for name in names if not re.fullmatch("[A-Z]{1,2}|[0-9]+|-", name)}
    filled = [i for i, row in enumerate(rows) if any(row)]
    for i in filled[:_ROWS_ABOVE_HEADER]:
        if keys:
            if keys <= set(map(header_key, rows[i])):
                return i
        elif len(set(filter(None, map(_role_of, rows[i])))) > 1:
            return i
    return None


def _columns_by_header(
    headers: Mapping[int, str], body: Sequence[Cells], named: Mapping[str, str]
) -> dict[str, int]:
    roles = {column: _role_of(header) for column, header in headers.items()}
    for column, header in headers.items():
        # The header `Sentence` may stand above ids or above the sentences themselves.
        is_open = header_key(header) == "sentence" and "text" not in (*named, *roles.values())
        if is_open and most(_has_several(row, column) for row in body if cell_at(row, column)):
            roles[column] = "text"
    glosses = [column for column, role in roles.items() if role == "gloss"]
    plain = [column for column in glosses if header_key(headers[column]) not in WORD_GLOSS_HEADERS]
    if 0 < len(plain) < len(glosses):
        roles[plain[0]] = "morpheme_glosses"
    columns: dict[str, int] = {}
    # CLDF's own headers are the surest. Beside them, `Text` may name the story.
    for column in sorted(roles, key=lambda i: header_key(headers[i]) not in (_CLDF_TEXT, "id")):
        if (role := roles[column]) and role not in named:
            columns.setdefault(role, column)
    if (id := columns.pop("id", None)) is not None and "sentence" not in named:
        columns.setdefault("sentence", id)
    return columns


def check_one_column_each(header: Cells, columns: Mapping[str, int], option: str | None) -> None:
    """Refuse a second column for a tier, since it is unclear which to train on."""
    named = named_roles(option, ROLES)
    for column, name in enumerate(header):
        role = _role_of(name)
        if role in TIER_ROLES and role not in named and column not in columns.values():
            raise LayoutError(
                f"both {header[columns[role]].strip()!r} and {name.strip()!r} may hold the {role}. "
                f"Choose one, as in --columns {role}={column_letter(columns[role])}"
            )


def _n_items(row: Cells, column: int | None) -> int:
    return len(TAB.sub(" ", cell_at(row, column)).split())


def _has_several(row: Cells, column: int) -> bool:
    """Whether a cell has several words. `mira -ta` is only one."""
    return len(_SPACED_BOUNDARY.sub("-", TAB.sub(" ", cell_at(row, column))).split()) > 1


def has_cldf_text(header: Cells, columns: Mapping[str, int]) -> bool:
    return header_key(cell_at(header, columns.get("text"))) == _CLDF_TEXT


def holds_sentences(rows: Sequence[Cells], header: Header) -> bool:
    """Whether the rows below a header are sentences, rather than words."""
    columns, at = header
    if at is None:
        return False
    body = rows[at + 1 :]
    if has_cldf_text(rows[at], columns):
        pairs = ((cell_at(row, columns.get("word")), cell_at(row, columns["text"])) for row in body)
        return not most(word and word != text and not TAB.search(word) for word, text in pairs)
    lead = next(columns[role] for role in ("word", "text", "morphemes") if role in columns)
    # A script may have no spaces, and then only the morphemes show the words.
    spaced = [lead] if "word" in columns else [lead, columns.get("morphemes", lead)]
    body = [row for row in body if any(cell_at(row, column) for column in spaced)]
    phrases = [row for row in body if any(_has_several(row, column) for column in spaced)]
    tiers = [columns[role] for role in TIER_ROLES if columns.get(role, lead) != lead]
    counts = [(_n_items(row, i), _n_items(row, lead)) for row in phrases for i in tiers]
    counts = [pair for pair in counts if pair[0]]
    if "word" in columns:  # Words may have spaces too, but then they have one tag between them.
        return 2 * len(phrases) > len(body) and most(own == n for own, n in counts)
    # A sentence's text may be repeated in the row of each of its words.
    texts = [text for row in phrases if (text := cell_at(row, lead))]
    if len(texts) > 2 and most(a == b for a, b in pairwise(texts)):
        return False
    return 3 * len(phrases) >= len(body) and not most(own == 1 for own, _ in counts)
