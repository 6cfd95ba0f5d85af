"""Find a sheet's header, and what each of its columns holds."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, groupby, pairwise, takewhile
from pathlib import Path
from typing import NotRequired, TypedDict

from ...core.errors import LowresError
from ...core.layers import PREDICTED_COLUMNS
from ...core.words import BLANK
from ...tagging import bio
from ...tagging.tag_columns import are_mostly_upos
from ..majority import most
from ..roles import NOTHING, named_roles
from .headers import ROLES, TEXT_NAME_HEADERS, WORD_GLOSS_HEADERS, header_key, role_of
from .rows import Cells, cell_at, column_letter, is_comment_row, number_at

# The id of a multiword token or an empty node, and the dates that spreadsheets make of those.
NON_WORD_ID = re.compile("[0-9]+[-.][0-9]+")
DATE = re.compile(
    r"[0-9]+[-/. ]+[^\W\d]{3,}\.?|[^\W\d]{3}[-/ ][0-9]{1,2}|[0-9]+([-/.][0-9]+){2}|[0-9]+/[0-9]+"
)

# The share of a column's cells that must fit a role, which allows for a few typos.
LARGE_SHARE = 0.8
# Numbers that start again less often than this count the rows of pasted sheets, not words.
_LONGEST_MEAN_SENTENCE = 200
# Two columns with one of these roles are refused, since it is unclear which to train on.
_SINGLE_ROLES = ("sentence", "word", "tag", *PREDICTED_COLUMNS, "misc")
_ROWS_ABOVE_HEADER = 20
_FEW_TAGS = 10
_PLAIN_NAME = re.compile(r"[^\W\d_][a-z ]{2,}")


class SheetLayout(TypedDict):
    """Where things are in a sheet. DocBins save it with each sentence.

    columns: the column of each role. A column that numbers all the rows has the role `row`.
    top: the rows above the words. If the last of them is a header, `header_line` is its line.
    width: the number of columns in the widest row.
    ends: what ends a sentence: `sentence` or `id` cells, empty `rows`, or `punctuation`.
    free: the empty columns within `width` that lie to the right of all `columns`.
    morph_takes_feats: whether `morph` holds only features, so that predicted ones can go there.
    """

    columns: dict[str, int]
    top: list[list[str]]
    header_line: int | None
    width: int
    ends: str
    free: NotRequired[list[int]]
    morph_takes_feats: NotRequired[bool]


class LayoutError(LowresError):
    """The meaning or order of a file's cells is in doubt. `naming_file` adds the file's name."""


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    try:
        yield
    except LayoutError as error:
        raise LowresError(f"{path}: {error}.") from None


def _has_content(row: Cells) -> bool:
    return bool("".join(row).strip()) and not is_comment_row(row)


def header_of(layout: SheetLayout) -> Cells:
    return layout["top"][-1] if layout["header_line"] else ()


def names_gloss_layers(layout: SheetLayout) -> bool:
    """Whether the headers say whose the glosses are. Otherwise each sentence's cells show it."""
    columns = layout["columns"]
    header = header_key(cell_at(header_of(layout), columns.get("gloss")))
    return "morpheme_glosses" in columns or header in WORD_GLOSS_HEADERS


def find_header(rows: Sequence[Cells], names: Sequence[str] = ()) -> int | None:
    """The index of the row that has the usual headers, or `names`. Titles may be above it."""
    filled = [i for i, row in enumerate(rows) if _has_content(row)]
    # Names such as `B` or `2` give a column's position, so the header need not have them.
    keys = {header_key(name) for name in names if not re.fullmatch("[A-Z]{1,2}|[0-9]+|-", name)}
    for i in filled[:_ROWS_ABOVE_HEADER]:
        roles = set(filter(None, map(role_of, rows[i])))
        if keys:
            if keys <= set(map(header_key, rows[i])):
                return i
        elif "word" in roles and len(roles) > 1:
            return None if _has_words_above(rows, i) else i
        elif roles == {"word"} and _is_lone_header(rows, i, filled):
            return i
    return None


def _has_words_above(rows: Sequence[Cells], i: int) -> bool:
    """Whether cells above the row recur below it, as tags do and titles do not."""
    below = {(column, cell) for row in rows[i + 1 :] for column, cell in enumerate(row) if cell}
    return any(
        sum(map(bool, row)) == sum(map(bool, rows[i])) and not below.isdisjoint(enumerate(row))
        for row in rows[:i]
    )


def _is_lone_header(rows: Sequence[Cells], i: int, filled: Sequence[int]) -> bool:
    """Whether a row whose only usual header is "word" is a header, not that English word."""
    if not all(_is_title(rows, above) for above in filled[: filled.index(i)]):
        return False
    is_all_capitals = "".join(rows[i]).isupper()
    return not any(
        (cell.isupper() and not is_all_capitals)
        or not any(map(str.isalpha, cell))
        or any(cell_at(row, column) == cell for row in rows[i + 1 :])
        for column, cell in enumerate(map(str.strip, rows[i]))
        if cell and not role_of(cell)
    )


def _is_title(rows: Sequence[Cells], i: int) -> bool:
    cells = [cell for cell in rows[i] if cell.strip()]
    stands_apart = i + 1 < len(rows) and not "".join(rows[i + 1]).strip()
    return len(cells) == 1 and len(cells[0].split()) > (1 if stands_apart else 2)


def find_columns(rows: Sequence[Cells], option: str | None) -> tuple[dict[str, int], int, bool]:
    """Each role's column, the index of the first word's row, and whether there is a header.

    `rows` are the first rows of the sheet, and `option` is the value of `--columns`.
    """
    named = named_roles(option, ROLES)
    header = find_header(rows, list(named.values()))
    filled = (i for i, row in enumerate(rows) if _has_content(row))
    titles = takewhile(lambda i: _is_title(rows, i), filled)
    start = (max(titles, default=-1) if header is None else header) + 1
    body = [row for row in rows[start:] if _has_content(row)]
    headers = [] if header is None else rows[header]
    columns = {role: column_named(name, headers) for role, name in named.items() if name != NOTHING}
    if len(set(columns.values())) < len(columns):
        raise LayoutError("--columns gives one column two roles")
    if header is not None:
        columns |= _columns_by_header(headers, body, named, set(columns.values()))
    elif not named:
        columns = _columns_by_content(body)
    if "word" not in columns:
        raise LayoutError("no column holds the words. Name it, as in --columns word=A,tag=B")
    if not named and most(cell_at(row, columns["word"]).count(" ") > 1 for row in body):
        raise LayoutError(
            f"column {column_letter(columns['word'])} holds sentences, not a word a row. Save "
            "those as a text file, or name the column of words with --columns"
        )
    if "tag" in columns and "xpos" in columns:
        raise LayoutError("there is both a tag and an XPOS. Name them: --columns upos=B,xpos=C")
    if "tag" in columns and "upos" in columns:
        columns["xpos"] = columns.pop("tag")
    return columns, start, header is not None


def column_named(name: str, headers: Cells) -> int:
    if (key := header_key(name)) and key in (keys := list(map(header_key, headers))):
        return keys.index(key)
    if re.fullmatch("[1-9][0-9]{0,2}", name):
        return int(name) - 1
    if re.fullmatch("[A-Z]{1,2}", name):
        return next(column for column in range(27 * 26) if column_letter(column) == name)
    raise LayoutError(f"no header row has all the names in --columns, such as {name!r}")


def _columns_by_header(
    headers: Cells, body: Sequence[Cells], named: dict[str, str], taken: set[int]
) -> dict[str, int]:
    roles = {i: role_of(header) for i, header in enumerate(headers) if i not in taken}
    has_sentence = "sentence" in named or "sentence" in roles.values()
    columns: dict[str, int] = {}
    if "document" not in named and "document" not in roles.values():
        first_of = {role: column for column, role in reversed(roles.items())}
        first_of |= {role: column_named(n, headers) for role, n in named.items() if n != NOTHING}
        n_names = {
            column: _count_text_names(body, column, first_of.get("word"), first_of.get("sentence"))
            for column in roles
            if header_key(headers[column]) in TEXT_NAME_HEADERS
        }
        if any(n_names.values()):
            roles[max(n_names, key=n_names.__getitem__)] = "document"
    glosses = [column for column, role in roles.items() if role == "gloss"]
    plain = [column for column in glosses if header_key(headers[column]) not in WORD_GLOSS_HEADERS]
    if 0 < len(plain) < len(glosses) and "morpheme_glosses" not in {*roles.values(), *named}:
        roles[plain[0]] = "morpheme_glosses"
    for column, role in roles.items():
        # An `id` may count sentences, words or rows, and an unknown first header may head ids.
        if role == "id" or (role is None and column == 0):
            role = numbering_role(body, column)
            if role == "sentence" and has_sentence:
                continue
        if role in columns and role in _SINGLE_ROLES:
            first, second = headers[columns[role]].strip(), headers[column].strip()
            raise LayoutError(
                f"both {first!r} and {second!r} may hold the {role}. Choose one, as in "
                f"--columns {role}={column_letter(columns[role])}"
            )
        if role and role not in named:
            columns.setdefault(role, column)
    return columns


def _count_text_names(
    body: Sequence[Cells], column: int, word: int | None, sentence: int | None
) -> int:
    """How many texts a column names, or 0 if its cells belong to single sentences or words."""
    cells = [cell_at(row, column) for row in body]
    names = set(cells) - {BLANK, "_"}
    filled_down: Iterable[str] = accumulate(cells, lambda above, cell: cell or above)
    n_quoted = sum(
        cell_at(row, word).casefold() in cell.casefold()
        for row, cell in zip(body, filled_down, strict=True)
    )
    ids = [number_at(row, sentence) for row in body]
    n_ids = len(set(filter(None, ids)))
    pairs = set(filter(all, zip(cells, ids, strict=True)))
    is_constant = len(pairs) == len({id for _, id in pairs})  # Within each sentence.
    has_one_each = is_constant and len(names) >= LARGE_SHARE * n_ids > 1
    are_phrases = most(" " in name for name in names)
    if 2 * max(n_quoted, len(names)) > len(body) or (has_one_each and are_phrases):
        return 0
    return len(names)


def numbering_role(body: Sequence[Cells], column: int) -> str | None:
    """What a column numbers: `sentence`, `id` (each sentence's words), `row`, or nothing."""
    cells = [number_at(row, column) for row in body]
    of_words = [cell for cell in cells if not (NON_WORD_ID.fullmatch(cell) or DATE.fullmatch(cell))]
    has_ranges = len(cells) / 2 < len(of_words) < len(cells)
    cells = of_words if has_ranges else cells
    filled = list(filter(None, cells))
    if len(cells) < 2 or not any(cells[:2]):
        return None
    numbers = [int(cell) for cell in filled if re.fullmatch("[0-9]{1,9}", cell)]
    steps = sum(after == before + 1 for before, after in pairwise(numbers))
    # One-word sentences give few steps of one, so also accept numbers that only rise or restart.
    is_strict = all(after in (1, before + 1) for before, after in pairwise(numbers))
    has_steps = steps >= len(numbers) / 2 or (is_strict and sorted(numbers) != numbers)
    if len(numbers) > LARGE_SHARE * len(cells) and has_steps:
        n_starts = max(numbers.count(0), numbers.count(1))
        restarts = n_starts > max(1, len(numbers) / _LONGEST_MEAN_SENTENCE)
        return "id" if restarts or (has_ranges and n_starts) else "row"
    runs = [cell for cell, _ in groupby(filled)]
    pattern = r".*\d.*" if column == 0 else r"\D*\d+"
    n_ids = sum(bool(re.fullmatch(pattern, cell)) for cell in filled)
    are_ids = len(runs) < len(cells) and n_ids > LARGE_SHARE * len(filled)
    # A sentence id recurs only where a pasted sheet starts again, or where one is mistyped.
    n_returns = len(runs) - len(set(runs))
    n_falls = sum((len(after), after) < (len(before), before) for before, after in pairwise(runs))
    have_long_runs = not n_returns or 2 * len(runs) <= len(cells)
    seldom_return = have_long_runs and min(n_returns, n_falls) <= len(runs) / 4
    are_numbers = len(numbers) > LARGE_SHARE * len(filled)
    return "sentence" if are_ids and (seldom_return or are_numbers) else None


def looks_like_sheet(rows: Sequence[Cells]) -> bool:
    """Whether rows with no usual header have a title, an unusual header or a column of ids."""
    body = [row for row in rows if sum(map(bool, row)) > 1]
    if not body or 2 * len(body) <= sum(map(any, rows)):
        return False
    has_title = not is_comment_row(rows[0]) and _is_title(rows, 0)
    return has_title or bool(numbering_role(body, 0)) or may_be_header(body, [0, 1])


def _columns_by_content(body: Sequence[Cells]) -> dict[str, int]:
    used = sorted({i for row in body for i, cell in enumerate(row) if cell.strip()})
    kinds = {column: numbering_role(body, column) for column in used} if len(used) > 1 else {}
    columns = {kind: column for column, kind in reversed(kinds.items()) if kind}
    rest = [column for column in used if not kinds.get(column)]
    if may_be_header(body, rest):
        names = [cell.strip() for cell in body[0] if cell.strip()]
        raise LayoutError(
            f"the row {', '.join(names)} may be a header, but its names are not the usual ones. "
            "If it is, give --columns word=NAME,tag=NAME; if not, the order: --columns word,tag"
        )
    last = [cell_at(row, rest[-1]) for row in body] if len(rest) == 3 else []
    n_chunks = sum(bool(bio.LABEL.fullmatch(cell)) for cell in last)
    has_chunks = bool(last) and 2 * n_chunks >= sum(cell not in ("", "_") for cell in last)
    if len(rest) > 2 + has_chunks:
        row = next(row for row in body if cell_at(row, rest[2]))
        raise LayoutError(
            f"there is no header, and a row such as {list(row)[:8]} does not show which columns "
            "hold the word and the tag. Give their order, as in --columns word,lemma,tag"
        )
    check_order(body, rest)
    return columns | dict(zip(("word", "tag", "chunk"), rest or used or [0], strict=False))


def check_order(body: Sequence[Cells], columns: Sequence[int]) -> None:
    """Refuse headerless rows whose first two `columns` look like a tag and then a word."""
    if len(columns) < 2:
        return
    first, second = ({cell_at(row, i) for row in body} - {BLANK, "_"} for i in columns[:2])
    starts_with_upos = len(first) > 1 and are_mostly_upos(first) and not are_mostly_upos(second)
    if second and (starts_with_upos or len(second) > max(2 * len(first), _FEW_TAGS)):
        raise LayoutError(
            f"in a row such as {list(body[0])[:3]}, the tag may stand before the word. Give their "
            "order, as in --columns tag,word or --columns word,tag"
        )


def may_be_header(body: Sequence[Cells], columns: Sequence[int]) -> bool:
    """Whether the first row has a lower-case name above numbers, or above unlike tags."""
    for column in columns:
        first, *others = (cell_at(row, column) for row in body)
        others = list(filter(None, others))
        if _PLAIN_NAME.fullmatch(first) and first not in others:
            n_alike = sum(bool(_PLAIN_NAME.fullmatch(cell)) for cell in others)
            # Short names such as `Npr` are tags too.
            are_unlike = n_alike < len(others) / 10 and len(first) > 4 - (len(others) > 20)
            if numbering_role(body[1:], column) or (are_unlike and column != columns[0]):
                return True
    return False
