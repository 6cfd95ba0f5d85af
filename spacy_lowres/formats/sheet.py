"""Sheets, whatever file they are in: a word a row, in any columns, with or without a header.

A sentence's `source` has its `rows` and the sheet's `layout`.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypedDict

from spacy.pipeline import Sentencizer

from ..errors import LowresError
from ..layers import LAYERS
from ..tagging import bio
from ..tagging.tag_columns import are_mostly_upos
from ..words import BLANK, is_punctuation
from .faults import LineError, Parsed, add_line, parse_each, parse_heads, parse_lines
from .sentence import Sentence, comments_of, misc_of, sentence_id
from .sheet_layout import Cells, LayoutError, cell_at, find_columns, is_comment_row
from .tag_cells import known_features, tagged_sentence

Row = tuple[int, list[str]]
FORMATS = ("csv", "tsv", "xlsx")
HOLDS = LAYERS.keys() - {"deps", "multiwords", "empty_nodes", "document", "comments"}
LAYER_ROLES = ("lemma", "tag", "upos", "xpos", "feats", "head", "deprel", "chunk", "misc")

ROWS_SAMPLED = 1000
_BLANK_ROWS_KEPT = 10
_LONGEST_UNMARKED_SENTENCE = 500
_FINAL_MARKS = "".join(Sentencizer.default_punct_chars)
# The id of a multiword token or an empty node, in a sheet made from CoNLL-U.
_NO_WORD = re.compile("[0-9]+[-.][0-9]+")
_CONTROL = re.compile("[\t\n\r]")


class Unreadable(str):
    """A cell whose text a spreadsheet has lost. It is a fault only in a column that we read."""

    cause: str


class Layout(TypedDict):
    """top: the rows above the words. `header_line` is the last one's line, if it is a header.
    width: the columns in use, in any row.
    ends: what ends a sentence: `sentence` or `id` cells, empty `rows`, or `punctuation`.
    """

    columns: dict[str, int]
    top: list[list[str]]
    header_line: int | None
    width: int
    ends: str


def read_sheet(
    path: Path, rows: Callable[[], Iterator[Row]], option: str | None, format: str
) -> Iterator[Parsed]:
    sample = list(islice(_few_blank_rows(rows()), ROWS_SAMPLED))
    try:
        columns, start, has_header = find_columns([cells for _, cells in sample], option)
    except LayoutError as error:
        raise LowresError(f"{path}: {error}.") from None

    def body() -> Iterator[Row]:
        return islice(_few_blank_rows(rows()), start, None)

    def column(role: str) -> Iterator[str]:
        return (value_at(cells, columns[role]) for _, cells in body() if role in columns)

    layout = Layout(
        columns=columns,
        top=[list(map(str, cells)) for _, cells in sample[:start]],
        header_line=sample[start - 1][0] if has_header else None,
        width=max(max(columns.values()) + 1, max((len(cells) for _, cells in rows()), default=0)),
        ends=next((role for role in ("sentence", "id") if role in columns), "rows"),
    )
    if layout["ends"] == "rows" and "head" not in columns and not _has_gaps(body(), layout):
        layout["ends"] = "punctuation"
    parse = partial(
        _parse_sentence,
        layout=layout,
        format=format,
        upos="tag" in columns and are_mostly_upos(column("tag")),
        is_named=bool(option),
    )
    return parse_each(path, _sentence_blocks(path, body(), layout), parse)


def _few_blank_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """A formatted sheet may have a million."""
    run = 0
    for row in rows:
        run = 0 if any(row[1]) else run + 1
        if run <= _BLANK_ROWS_KEPT:
            yield row


def value_at(row: Cells, column: int | None) -> str:
    cell = cell_at(row, column)
    return BLANK if cell == "_" else cell


def _is_gap(row: Cells, layout: Layout) -> bool:
    columns = layout["columns"]
    if cell_at(row, columns["word"]):  # Joined sheets repeat their header.
        return bool(layout["header_line"]) and tuple(row) == tuple(layout["top"][-1])
    has_layers = any(value_at(row, columns.get(role)) for role in LAYER_ROLES)
    return not (has_layers or _overflows(row, layout) or is_comment_row(row))


def _overflows(row: Cells, layout: Layout) -> bool:
    return bool(layout["header_line"]) and any(row[len(layout["top"][-1]) :])


def is_word_row(row: Cells, layout: Layout) -> bool:
    if _is_gap(row, layout) or is_comment_row(row):
        return False
    return "id" not in layout["columns"] or not _NO_WORD.fullmatch(
        cell_at(row, layout["columns"]["id"])
    )


def _has_gaps(rows: Iterable[Row], layout: Layout) -> bool:
    """Whether an empty row stands between any two words."""
    has_words = after_gap = False
    for _, row in rows:
        if _is_gap(row, layout):
            after_gap = has_words
        elif after_gap:
            return True
        else:
            has_words = has_words or not is_comment_row(row)
    return False


def _sentence_blocks(path: Path, rows: Iterable[Row], layout: Layout) -> Iterator[list[Row]]:
    """Empty rows belong to the sentence above them."""
    columns, ends = layout["columns"], layout["ends"]
    block: list[Row] = []
    has_words = may_end = False
    current = first_id = BLANK
    for row in rows:
        cells = row[1]
        is_gap, is_comment = _is_gap(cells, layout), is_comment_row(cells)
        word = cell_at(cells, columns["word"])
        mark = BLANK if is_comment or (is_gap and word) else cell_at(cells, columns.get(ends))
        if ends == "sentence" and mark:
            starts, current = mark != current, mark
        elif ends == "id" and mark and not is_gap:
            first_id = first_id or mark.partition("-")[0]
            starts = mark.partition("-")[0] == first_id
        elif ends == "punctuation":
            starts = may_end and not is_gap and not is_punctuation(word)
        else:
            starts = may_end and not is_gap
        if starts and has_words:
            yield block
            block, has_words, may_end = [], False, False
        add_line(path, block, row)
        has_words = has_words or is_word_row(cells, layout)
        if ends == "punctuation":
            may_end = may_end or (bool(word) and not word.strip(_FINAL_MARKS))
        else:
            may_end = is_gap
    if has_words:
        yield block


def _check_row(number: int, row: Cells, *, layout: Layout) -> None:
    columns = layout["columns"]
    if _overflows(row, layout):
        raise LineError(
            number,
            f"expected {len(layout['top'][-1])} columns, found {len(row)}. A cell that holds the "
            "separator needs quotation marks",
        )
    if not cell_at(row, columns["word"]):
        raise LineError(number, "the word is empty")
    for role, column in columns.items():
        if column >= len(row) or role in ("gloss", "translation"):
            continue
        if isinstance(cell := row[column], Unreadable) and role != "sentence":
            raise LineError(number, f"the {role} {cell.cause}")
        if not cell.isprintable() and _CONTROL.search(cell.strip()):
            cause = f"the {role} holds a tab or a line break. Is a quotation mark left open?"
            raise LineError(number, cause)
    if (tag := cell_at(row, columns.get("tag"))).count(" ") > 3:
        raise LineError(number, f"the tag holds several words: {tag!r}. See --columns")
    if (chunk := value_at(row, columns.get("chunk"))) and not bio.LABEL.fullmatch(chunk):
        raise LineError(number, f"the chunk must be such as B-NP, I-NP or O: {chunk!r}")


def _parse_sentence(
    block: list[Row],
    *,
    layout: Layout,
    format: str,
    upos: bool,
    is_named: bool,
) -> Sentence:
    columns = layout["columns"]
    words = [row for row in block if is_word_row(row[1], layout)]
    parse_lines(partial(_check_row, layout=layout), words)
    numbers = [number for number, _ in words]
    if layout["ends"] == "punctuation" and len(words) > _LONGEST_UNMARKED_SENTENCE and not is_named:
        raise LineError(
            numbers[0],
            f"nothing ends a sentence for {len(words):,} words. Put empty rows between the "
            "sentences, or name the column that numbers them with --columns",
        )
    cells = {
        role: [value_at(row, column) for _, row in words]
        for role, column in columns.items()
        if role in (*LAYER_ROLES, "gloss")
    }
    blank = [BLANK] * len(words)
    if "feats" in cells:
        tag_columns = (cells[role] for role in ("upos", "xpos", "tag") if role in cells)
        cells["feats"] = known_features(cells["feats"], *tag_columns)
    if "xpos" in cells:  # A column of that name is not UPOS as well.
        cells.setdefault("upos", list(blank))
    if "gloss" in cells:
        pairs = zip(cells.pop("gloss"), cells.get("misc", blank), strict=True)
        cells["misc"] = ["|".join(filter(None, [misc_of({"gloss": a}), b])) for a, b in pairs]
    heads = cells.pop("head", [])
    if any(heads) and "id" in columns:
        for expected, (number, row) in enumerate(words, 1):
            if (found := cell_at(row, columns["id"])) != str(expected):
                raise LineError(number, f"expected the word number {expected}, found {found!r}")

    def first(role: str) -> str:
        rows = (row for _, row in block if role in columns and not is_comment_row(row))
        return next(filter(None, (cell_at(row, columns[role]) for row in rows)), BLANK)

    comments = [row[0].splitlines()[0].strip() for _, row in block if is_comment_row(row)]
    named = {"sent_id": sentence_id(first("sentence")), "translation": first("translation")}
    if any(comment.startswith("# sent_id") for comment in comments):
        del named["sent_id"]
    return tagged_sentence(
        [cell_at(row, columns["word"]) for _, row in words],
        cells.pop("tag", []) or cells.get("xpos", blank),
        upos=upos,
        heads=parse_heads(heads, numbers) if heads else [],
        cells=cells,
        comments=comments + comments_of(named),
        format=format,
        lines=numbers,
        source={"layout": layout, "rows": [list(map(str, row)) for _, row in block]},
    )
