"""Sheets, whatever file they are in: a word a row, in any columns, with or without a header.

A sentence's `source` has its `rows` and the sheet's `layout`. If rows were moved to make the
sentences, it also has their `row_lines` and the sheet's `n_rows`, so that they can go back.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

from ...core.errors import LowresError
from ...core.layers import LAYERS
from ...core.progress import logger
from ...core.words import BLANK
from ...tagging import bio
from ...tagging.tag_columns import are_mostly_upos
from ..faults import LineError, Parsed, parse_each, parse_heads, parse_lines
from ..roles import named_roles
from ..sentence import TEXT_COLUMNS, Sentence, sentence_id, text_start
from ..tag_cells import known_features, tagged_sentence, upos_of
from .blocks import WORDS, Block, is_cut_at_rows
from .cells import (
    CHECKED_ROLES,
    Kind,
    Layout,
    Row,
    Unreadable,
    filled_cells,
    header_of,
    misc_cells,
    morph_layer,
    overflows,
    own_rows,
    sentence_comments,
    value_at,
    word_values,
)
from .layout import DATE, Cells, LayoutError, cell_at, column_letter, find_columns, number_at
from .numbers import with_numbers
from .order import Rows, ordered_blocks
from .roles import ROLES

FORMATS = ("csv", "tsv", "xlsx")
HOLDS = LAYERS

ROWS_SAMPLED = 1000
_BLANK_ROWS_KEPT = 10
_LINES_LISTED = 10
_LONGEST_UNMARKED_SENTENCE = 500
_CONTROL = re.compile("[\t\n\r]")
_COMMA_ADVICE = 'A cell that holds the separator needs quotation marks, as in ","'


def read_sheet(
    path: Path, rows: Rows, option: str | None, format: str, unread: Sequence[str] = ()
) -> Iterator[Parsed]:
    """unread: what the file has besides this sheet."""
    try:
        layout, body = _find_layout(rows, option)
        blocks, is_sorted = ordered_blocks(path, body, layout, is_named=bool(option))
    except LayoutError as error:
        raise LowresError(f"{path}: {error}.") from None
    columns = layout["columns"]
    tags = (value_at(cells, columns["tag"]) for _, cells in body()) if "tag" in columns else ()
    titles = layout["top"][: -1 if layout["header_line"] else None]
    parser = _SentenceParser(
        layout,
        format,
        upos=are_mostly_upos(tags),
        is_named=bool(option),
        unread=[*unread, *["the title rows"] * any(map(any, titles))],
        n_rows=sum(1 for _ in body()) if is_sorted else None,
    )
    yield from parse_each(path, blocks, parser.parse, lambda block: sentence_id(block.name))
    if lines := sorted(parser.passed_over):
        listed = ", ".join(map(str, lines[:_LINES_LISTED])) + " ..." * (len(lines) > _LINES_LISTED)
        logger.warning(
            "%s, line %s: the row is filled but has no word, so it is not read as one.%s",
            *(path, listed, "" if format == "xlsx" else f" {_COMMA_ADVICE}."),
        )


def _find_layout(rows: Rows, option: str | None) -> tuple[Layout, Rows]:
    """The layout, and the rows below the header."""
    sample = list(islice(_few_blank_rows(rows()), ROWS_SAMPLED))
    columns, start, has_header = find_columns([cells for _, cells in sample], option)

    def body() -> Iterator[Row]:
        return islice(_few_blank_rows(rows()), start, None)

    def with_words(rows: Iterable[Row]) -> Iterator[Cells]:
        return (cells for _, cells in rows if cell_at(cells, columns["word"]) and any(cells[1:]))

    if "id" not in (named := named_roles(option, ROLES)):
        headers = sample[start - 1][1] if has_header else []
        # A column that the user has given a role is not in doubt.
        header = [
            "-" if i == columns.get("sentence") and "sentence" in named else name
            for i, name in enumerate(headers)
        ]
        words = list(with_words(sample[start:]))
        columns = with_numbers(columns, header, words, lambda: with_words(body()))
    width = first_other = max(columns.values()) + 1
    filled: set[int] = set()
    for _, cells in rows():
        if len(cells) > first_other:
            width = max(width, len(cells))
            filled.update(i for i in range(first_other, len(cells)) if cells[i])
    layout = Layout(
        columns=columns,
        top=[list(map(str, cells)) for _, cells in sample[:start]],
        header_line=sample[start - 1][0] if has_header else None,
        width=width,
        ends=next((role for role in ("sentence", "id") if role in columns), "rows"),
        free=[column for column in range(first_other, width) if column not in filled],
    )
    if layout["ends"] == "rows" and "head" not in columns and not is_cut_at_rows(body, layout):
        layout["ends"] = "punctuation"
    if "morph" in columns:
        pairs = ((value_at(r, columns["morph"]), cell_at(r, columns["word"])) for _, r in body())
        layout["morph_takes_feats"] = {morph_layer(*pair) for pair in pairs if pair[0]} == {"feats"}
    return layout, body


def _few_blank_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """A formatted sheet may have a million."""
    run = 0
    for row in rows:
        run = 0 if any(row[1]) else run + 1
        if run <= _BLANK_ROWS_KEPT:
            yield row


def _check_row(number: int, row: Cells, *, layout: Layout, checked: dict[str, int]) -> None:
    columns = layout["columns"]
    if overflows(row, layout):
        cause = f"expected {len(header_of(layout))} columns, found {len(row)}. {_COMMA_ADVICE}"
        raise LineError(number, cause)
    if not cell_at(row, columns["word"]):
        may_be_comma = not cell_at(row, columns["word"] + 1) and any(row[columns["word"] :])
        raise LineError(number, "the word is empty" + f". {_COMMA_ADVICE}" * may_be_comma)
    is_plain = "".join(row).isprintable() and Unreadable not in map(type, row)
    for role, column in () if is_plain else checked.items():
        if column >= len(row):
            continue
        if isinstance(cell := row[column], Unreadable) and role != "sentence":
            raise LineError(number, f"the {role} {cell.cause}")
        if not cell.isprintable() and _CONTROL.search(cell.strip()):
            cause = f"the {role} holds a tab or a line break. Is a quotation mark left open?"
            raise LineError(number, cause)
    if (
        "id" in columns
        and not (id := cell_at(row, columns["id"])).isdecimal()
        and DATE.fullmatch(id)
    ):
        cause = f"the id has become a date, {id}. Type a range such as 1-2 again, as text"
        raise LineError(number, cause)
    if (tag := cell_at(row, columns.get("tag"))).count(" ") > 3:
        raise LineError(number, f"the tag holds several words: {tag!r}. See --columns")
    if (
        "chunk" in columns
        and (chunk := value_at(row, columns["chunk"]))
        and not bio.LABEL.fullmatch(chunk)
    ):
        raise LineError(number, f"the chunk must be such as B-NP, I-NP or O: {chunk!r}")


def _check_empty_nodes(rows: Sequence[Row], columns: dict[str, int]) -> None:
    """People number an inserted word 2.5 or 2.1, and it must not be lost as an empty node."""
    ids = {number_at(row, columns["id"]) for _, row in rows}
    for number, row in rows:
        word, dot, place = (id := number_at(row, columns["id"])).partition(".")
        if not dot:
            continue
        is_next = place == "1" or f"{word}.{int(place[:9]) - 1}" in ids
        is_attached = any(value_at(row, columns.get(role)) for role in ("head", "deprel"))
        if "deps" not in columns or is_attached or not (is_next or value_at(row, columns["deps"])):
            raise LineError(
                number,
                f"the id {id} is no word number. If this is an inserted word, renumber the "
                "sentence. An empty node needs a column named deps, an id such as "
                f"{word}.1, and no head or deprel",
            )


class _SentenceParser:
    """Takes a sheet's sentences in their order.

    passed_over: the lines of the rows that have no word, but may have been meant to.
    """

    def __init__(
        self,
        layout: Layout,
        format: str,
        *,
        upos: bool,
        is_named: bool,
        unread: list[str],
        n_rows: int | None,
    ) -> None:
        self._layout, self._columns, self._format = layout, layout["columns"], format
        self._upos, self._is_named, self._unread, self._n_rows = upos, is_named, unread, n_rows
        roles = ("sentence", "id", "word", *CHECKED_ROLES)
        checked = {role: column for role, column in self._columns.items() if role in roles}
        self._check_row = partial(_check_row, layout=layout, checked=checked)
        self._other_columns = sorted(set(range(layout["width"])) - set(self._columns.values()))
        self._document = BLANK
        self.passed_over: list[int] = []

    def parse(self, block: Block) -> Sentence:
        layout, columns = self._layout, self._columns
        all_rows = [cells for _, cells in block.rows]
        own = own_rows(all_rows, block.kinds, layout)
        words = block.of_kind(*WORDS)
        self._check(block, words)
        numbers, rows = [number for number, _ in words], [cells for _, cells in words]
        values, partly_read = word_values(rows, layout)
        blank = [BLANK] * len(rows)
        cells = {name: values[name] for name in TEXT_COLUMNS if name in values}
        cells["misc"] = list(misc_cells(values, len(rows)))
        if "feats" in cells:
            tag_columns = (values[role] for role in ("upos", "xpos", "tag") if role in values)
            cells["feats"] = known_features(cells["feats"], *tag_columns)
            for i, row in enumerate(rows if "feats" not in columns else ()):
                if value_at(row, columns["morph"]) and not values["feats"][i]:
                    cells["feats"][i] = BLANK  # The cell is taken, so it does not say "none".
        heads = values.get("head", [])
        if any(heads) and "id" in columns:
            for expected, (number, row) in enumerate(words, 1):
                if (found := number_at(row, columns["id"])) != str(expected):
                    raise LineError(number, f"expected the word number {expected}, found {found!r}")
        comments, crowded = sentence_comments(all_rows, block.kinds, layout)
        source = {"layout": layout, "rows": [list(map(str, row)) for row in all_rows]}
        moved = {"row_lines": [number for number, _ in block.rows], "n_rows": self._n_rows}
        sentence = tagged_sentence(
            [cell_at(row, columns["word"]) for row in rows],
            values.get("tag") or cells.get("xpos", blank),
            upos=self._upos,
            heads=parse_heads(heads, numbers) if heads else [],
            cells=cells,
            comments=self._text_start(own) + comments,
            format=self._format,
            unread=self._unread_columns(own, partly_read | crowded),
            lines=numbers,
            source=source | moved if self._n_rows else source,
        )
        if Kind.NO_WORD in block.kinds:
            self._add_other_rows(sentence, block, rows)
        if Kind.GAP in block.kinds:
            self._note_passed_over(sentence, block, own)
        return sentence

    def _check(self, block: Block, words: list[Row]) -> None:
        if block.fault:
            raise LineError(*block.fault)
        if not words:
            raise LineError(block.of_kind(Kind.NO_WORD)[0][0], "no words go with this row")
        parse_lines(self._check_row, words)
        if Kind.NO_WORD in block.kinds:
            _check_empty_nodes(block.of_kind(Kind.NO_WORD), self._columns)
        is_unmarked = self._layout["ends"] == "punctuation" and not self._is_named
        if is_unmarked and len(words) > _LONGEST_UNMARKED_SENTENCE:
            raise LineError(
                words[0][0],
                f"nothing ends a sentence for {len(words):,} words. Put empty rows between the "
                "sentences, or name the column that numbers them with --columns",
            )

    def _text_start(self, rows: Sequence[Cells]) -> list[str]:
        """A text starts where the `document` column has a new name."""
        names = filled_cells(rows, self._columns.get("document"))
        if not names or names[0] == self._document:
            return []
        self._document = names[0]
        return text_start(names[0])

    def _unread_columns(self, rows: Sequence[Cells], partly_read: set[str]) -> list[str]:
        found = [i for i in self._other_columns if any(value_at(row, i) for row in rows)]
        found += sorted(self._columns[role] for role in partly_read)
        headers = {
            column: " ".join(cell_at(header_of(self._layout), column).split()) for column in found
        }
        names = [f'"{name}"' if name else column_letter(i) for i, name in headers.items()]
        return self._unread + [f"the column {name}" for name in names] if names else self._unread

    def _add_other_rows(self, sentence: Sentence, block: Block, words: Sequence[Cells]) -> None:
        """Multiword tokens and empty nodes, as CoNLL-U lines."""
        columns = self._columns
        places = {number_at(row, columns["id"]): place for place, row in enumerate(words, 1)}
        range_end = 0
        for _, row in block.of_kind(Kind.NO_WORD):
            values, _ = word_values([row], self._layout)
            cells = {name: own[0] for name, own in values.items()}
            cells["misc"] = misc_cells(values, 1)[0]
            if "tag" in cells:
                cells |= {"upos": upos_of(cells["tag"]), "xpos": cells["tag"]}
            form = cell_at(row, columns["word"])
            line = ["_", form or "_", *"_" * 8]
            for name, cell in cells.items():
                if cell and name in LAYERS and (column := LAYERS[name].column):
                    line[column] = cell
            before, mark, after = re.split("([-.])", number_at(row, columns["id"]))
            first, last = places.get(before, 0), places.get(after, 0)
            if mark == "." and (first or before == "0"):
                sentence.empty_nodes.append([f"{first}.{after}", *line[1:]])
            elif mark == "-" and form and range_end < first < last:
                sentence.multiwords.append([f"{first}-{last}", *line[1:]])
                range_end = last
            else:
                sentence.unread = [*sentence.unread, "rows whose ids point to missing words"]

    def _note_passed_over(self, sentence: Sentence, block: Block, own: Sequence[Cells]) -> None:
        """A row with no word may give its sentence's id or translation, above or below it."""
        roles = ("sentence", "row", "document", "translation", "comments")
        expected = {self._columns[role] for role in roles if role in self._columns}
        first, last = min(sentence.lines), max(sentence.lines)
        lines = [
            number
            for number, row in block.of_kind(Kind.GAP)
            if (filled := {i for i in range(len(row)) if value_at(row, i)})
            and (filled - expected or first < number < last or row not in own)
        ]
        if lines:
            self.passed_over += lines
            sentence.unread = [*sentence.unread, "the rows that have no word"]
