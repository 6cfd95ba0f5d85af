"""Read the rows of a CSV, TSV or Excel sheet as sentences, with or without a header.

A sentence's `source` keeps its `rows` and the sheet's `layout`. If the sheet was sorted, it also
keeps their `row_lines` and the sheet's `n_rows`, so that the writer can put them back.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path

from ...core.layers import LAYERS
from ...core.progress import logger
from ...core.words import BLANK
from ...tagging.tag_columns import are_mostly_upos
from ..digests import SOURCE_DIGEST
from ..faults import LineError, Parsed, parse_each, parse_heads, parse_lines
from ..morphemes import NAMES_OWN_GLOSSES
from ..roles import named_roles
from ..sentence import TEXT_COLUMNS, Sentence, one_line, sentence_id, text_start
from ..tag_cells import check_chunk, known_features, tagged_sentence, upos_of
from .blocks import WORD_KINDS, Block, ends_at_empty_rows
from .cells import (
    CHECKED_ROLES,
    RowKind,
    UnreadableCell,
    filled_cells,
    is_closing_fence,
    misc_cells,
    morph_layer,
    overflows,
    sentence_comments,
    sentence_rows,
    word_values,
)
from .headers import ROLES
from .layout import DATE, SheetLayout, find_columns, header_of, names_gloss_layers, naming_file
from .number_columns import with_number_columns
from .rows import Cells, Row, RowReader, cell_at, column_letter, number_at, value_at
from .sorted_rows import ordered_blocks

SHEET_FORMATS = ("csv", "tsv", "xlsx")

ROWS_SAMPLED = 1000
_BLANK_ROWS_KEPT = 10
_LINES_LISTED = 10
_LONGEST_UNMARKED_SENTENCE = 500
_CONTROL = re.compile("[\t\n\r]")
_COMMA_ADVICE = 'A cell that holds the separator needs quotation marks, as in ","'


def read_sheet(
    path: Path, rows: RowReader, option: str | None, format: str, unread: Sequence[str] = ()
) -> Iterator[Parsed]:
    """Yield a sheet's sentences. `unread` describes what else its file has, such as sheets."""
    with naming_file(path):
        layout, body = _find_layout(rows, option)
        blocks, is_sorted = ordered_blocks(path, body, layout, has_named_columns=bool(option))
    columns = layout["columns"]
    tags = (value_at(cells, columns["tag"]) for _, cells in body()) if "tag" in columns else ()
    titles = layout["top"][: -1 if layout["header_line"] else None]
    parser = _SentenceParser(
        layout,
        format,
        upos=are_mostly_upos(tags),
        has_named_columns=bool(option),
        unread=[*unread, *["the title rows"] * any(map(any, titles))],
        n_rows=sum(1 for _ in body()) if is_sorted else None,
    )
    yield from parse_each(path, blocks, parser.parse, lambda block: sentence_id(block.name))
    if lines := sorted(parser.wordless_lines):
        listed = ", ".join(map(str, lines[:_LINES_LISTED])) + " ..." * (len(lines) > _LINES_LISTED)
        logger.warning(
            "%s, line %s: the row is filled but has no word, so it is not read as one.%s",
            *(path, listed, "" if format == "xlsx" else f" {_COMMA_ADVICE}."),
        )


def _find_layout(rows: RowReader, option: str | None) -> tuple[SheetLayout, RowReader]:
    """The layout, and the rows below the header."""
    sample = list(islice(_limit_blank_rows(rows()), ROWS_SAMPLED))
    columns, start, has_header = find_columns([cells for _, cells in sample], option)

    def body() -> Iterator[Row]:
        return islice(_limit_blank_rows(rows()), start, None)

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
        columns = with_number_columns(columns, header, words, lambda: with_words(body()))
    width = first_other = max(columns.values()) + 1
    filled: set[int] = set()
    for _, cells in rows():
        if len(cells) > first_other:
            width = max(width, len(cells))
            filled.update(i for i in range(first_other, len(cells)) if cells[i])
    layout = SheetLayout(
        columns=columns,
        top=[list(map(str, cells)) for _, cells in sample[:start]],
        header_line=sample[start - 1][0] if has_header else None,
        width=width,
        ends=next((role for role in ("sentence", "id") if role in columns), "rows"),
        free=[column for column in range(first_other, width) if column not in filled],
    )
    if layout["ends"] == "rows" and "head" not in columns and not ends_at_empty_rows(body, layout):
        layout["ends"] = "punctuation"
    if "morph" in columns:
        pairs = ((value_at(r, columns["morph"]), cell_at(r, columns["word"])) for _, r in body())
        layout["morph_takes_feats"] = {morph_layer(*pair) for pair in pairs if pair[0]} == {"feats"}
    return layout, body


def _limit_blank_rows(rows: Iterable[Row]) -> Iterator[Row]:
    """Shorten long runs of blank rows, of which a formatted sheet may have a million."""
    run = 0
    for row in rows:
        run = 0 if any(row[1]) else run + 1
        if run <= _BLANK_ROWS_KEPT:
            yield row


def _check_row(number: int, row: Cells, *, layout: SheetLayout, checked: dict[str, int]) -> None:
    columns = layout["columns"]
    if overflows(row, layout):
        cause = f"expected {len(header_of(layout))} columns, found {len(row)}. {_COMMA_ADVICE}"
        raise LineError(number, cause)
    if not cell_at(row, columns["word"]):
        may_be_comma = not cell_at(row, columns["word"] + 1) and any(row[columns["word"] :])
        raise LineError(number, "the word is empty" + f". {_COMMA_ADVICE}" * may_be_comma)
    is_plain = "".join(row).isprintable() and UnreadableCell not in map(type, row)
    for role, column in () if is_plain else checked.items():
        if column >= len(row):
            continue
        if isinstance(cell := row[column], UnreadableCell) and role != "sentence":
            raise LineError(number, f"the {role} {cell.cause}")
        if not cell.isprintable() and _CONTROL.search(cell.strip()):
            cause = f"the {role} holds a tab or a line break. Is a quotation mark left open?"
            raise LineError(number, cause)
    if (id := cell_at(row, columns.get("id"))) and not id.isdecimal() and DATE.fullmatch(id):
        cause = f"the id has become a date, {id}. Type a range such as 1-2 again, as text"
        raise LineError(number, cause)
    if (tag := cell_at(row, columns.get("tag"))).count(" ") > 3:
        raise LineError(number, f"the tag holds several words: {tag!r}. See --columns")
    if "chunk" in columns:
        check_chunk(number, value_at(row, columns["chunk"]))


def _check_empty_nodes(rows: Sequence[Row], columns: dict[str, int]) -> None:
    """Refuse an inserted word numbered 2.5 or 2.1, which would be lost as an empty node."""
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


@dataclass
class _SentenceParser:
    """Turns a sheet's blocks into sentences. It must be given them in their order.

    n_rows: the number of rows below the header if the sheet was sorted, and otherwise None.
    wordless_lines: the lines of filled rows that have no word, for the reader to warn of.
    """

    layout: SheetLayout
    format: str
    upos: bool
    has_named_columns: bool
    unread: list[str]
    n_rows: int | None

    def __post_init__(self) -> None:
        self._columns = columns = self.layout["columns"]
        roles = ("sentence", "id", "word", *CHECKED_ROLES)
        checked = {role: column for role, column in columns.items() if role in roles}
        self._check_row = partial(_check_row, layout=self.layout, checked=checked)
        self._other_columns = sorted(set(range(self.layout["width"])) - set(columns.values()))
        self._document = BLANK
        self.wordless_lines: list[int] = []

    def parse(self, block: Block) -> Sentence:
        layout, columns = self.layout, self._columns
        all_rows = [cells for _, cells in block.rows]
        own = sentence_rows(all_rows, block.kinds, layout)
        words = block.of_kind(*WORD_KINDS)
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
                    cells["feats"][i] = BLANK  # Unknown, since `morph` holds something else.
        heads = values.get("head", [])
        if any(heads) and "id" in columns:
            for expected, (number, row) in enumerate(words, 1):
                if (found := number_at(row, columns["id"])) != str(expected):
                    raise LineError(number, f"expected the word number {expected}, found {found!r}")
        comments, crowded = sentence_comments(all_rows, block.kinds, layout)
        source = {"layout": layout, "rows": [list(map(str, row)) for row in all_rows]}
        moved = {"row_lines": [number for number, _ in block.rows], "n_rows": self.n_rows}
        sentence = tagged_sentence(
            [cell_at(row, columns["word"]) for row in rows],
            values.get("tag") or cells.get("xpos", blank),
            upos=self.upos,
            heads=parse_heads(heads, numbers) if heads else [],
            cells=cells,
            comments=self._text_start(own) + comments,
            format=self.format,
            unread=self._unread_columns(own, partly_read | crowded),
            lines=numbers,
            source=source | moved if self.n_rows else source,
        )
        if digests := filled_cells(rows, columns.get(SOURCE_DIGEST)):
            sentence.source[SOURCE_DIGEST] = digests[0]
        sentence.source[NAMES_OWN_GLOSSES] = names_gloss_layers(layout)
        if names_gloss_layers(layout) and not any(sentence.misc_items("morpheme_glosses")):
            sentence.set_tiers({"gloss": sentence.misc_items("gloss"), "morpheme_glosses": blank})
        if RowKind.NON_WORD in block.kinds:
            self._add_non_words(sentence, block, rows)
        if RowKind.GAP in block.kinds:
            self._note_wordless_rows(sentence, block, own)
        return sentence

    def _check(self, block: Block, words: list[Row]) -> None:
        if block.fault:
            raise LineError(*block.fault)
        if not words:
            raise LineError(block.of_kind(RowKind.NON_WORD)[0][0], "no words go with this row")
        parse_lines(self._check_row, words)
        if RowKind.NON_WORD in block.kinds:
            _check_empty_nodes(block.of_kind(RowKind.NON_WORD), self._columns)
        is_unmarked = self.layout["ends"] == "punctuation" and not self.has_named_columns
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
        headers = {column: one_line(cell_at(header_of(self.layout), column)) for column in found}
        names = [f'"{name}"' if name else column_letter(i) for i, name in headers.items()]
        return self.unread + [f"the column {name}" for name in names] if names else self.unread

    def _add_non_words(self, sentence: Sentence, block: Block, words: Sequence[Cells]) -> None:
        """Add the block's multiword tokens and empty nodes to the sentence, as CoNLL-U lines."""
        columns = self._columns
        places = {number_at(row, columns["id"]): place for place, row in enumerate(words, 1)}
        range_end = 0
        for _, row in block.of_kind(RowKind.NON_WORD):
            values, _ = word_values([row], self.layout)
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

    def _note_wordless_rows(self, sentence: Sentence, block: Block, own: Sequence[Cells]) -> None:
        """Note filled rows with no word, except a sentence's id or translation at its edge."""
        roles = ("sentence", "row", "document", "translation", "comments")
        expected = {self._columns[role] for role in roles if role in self._columns}
        digest = self._columns.get(SOURCE_DIGEST)  # It is easily missed when a row is cleared.
        first, last = min(sentence.lines), max(sentence.lines)
        lines = [
            number
            for number, row in block.of_kind(RowKind.GAP)
            if (filled := {i for i in range(len(row)) if i != digest and value_at(row, i)})
            and (filled - expected or first < number < last or row not in own)
            and not is_closing_fence(row, self.layout)
        ]
        if lines:
            self.wordless_lines += lines
            sentence.unread = [*sentence.unread, "the rows that have no word"]
