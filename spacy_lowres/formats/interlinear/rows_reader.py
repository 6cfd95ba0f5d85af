"""Read a sheet with a sentence a row, such as a CLDF example table.

A sentence's `source` keeps its `row` and the sheet's `table`, from which the writer patches it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypedDict

from ...core.progress import logger
from ...core.read_options import ReadOptions
from ...core.words import BLANK
from ...tagging.tag_columns import are_mostly_upos
from ..faults import LineError, Parsed, parse_each
from ..morphemes import NAMES_OWN_GLOSSES, with_gaps
from ..notes import note_comments
from ..original_files import read_document, record_origin
from ..sentence import (
    NO_SPACE_AFTER,
    Sentence,
    comments_of,
    one_line,
    sentence_id,
    text_start,
    with_items,
)
from ..sheets.cells import UnreadableCell
from ..sheets.headers import WORD_GLOSS_HEADERS, header_key, translation_key
from ..sheets.layout import naming_file
from ..sheets.rows import Cells, Row, cell_at, column_letter, number_at
from ..tag_cells import tagged_sentence
from .rows_columns import ROLES, TAB, TIER_ROLES, check_one_column_each, has_cldf_text
from .rows_files import Sheet, open_sheet
from .rows_items import AlignedRow, separator_of

_WORD_ROLES = ("text", "word", *TIER_ROLES)
_LINES_LISTED = 10


class Table(TypedDict):
    """Where things are in a sheet with a sentence a row.

    width: the number of columns that are in use.
    separator: what parts the items in most of its cells.
    saved: as in `Sheet`.
    """

    columns: dict[str, int]
    header_line: int | None
    width: int
    separator: str
    saved: dict[str, Any]


def cells_by_role(row: Cells, columns: Mapping[str, int]) -> dict[str, str]:
    """The cells are not stripped, since a tab at the edge of one stands for a blank item."""
    return {role: row[i] if i < len(row) else BLANK for role, i in columns.items()}


def read_rows(path: Path, reading: ReadOptions) -> Iterator[Parsed]:
    content, sheet = read_document(path), open_sheet(path, reading)
    with naming_file(path):
        check_one_column_each(sheet.headers, sheet.header.columns, reading.get("columns"))
    parser = _RowParser(sheet)
    parsed = list(parse_each(path, parser.blocks, parser.parse, parser.id_of))
    _warn(path, parser.wordless_lines, "the row is filled but has no words, so it is not read")
    _warn(
        path,
        parser.lines_without_text,
        "the words of the text do not line up with the analysed ones, which are read instead",
    )
    return iter(record_origin(parsed, content))


def _warn(path: Path, lines: Sequence[int], cause: str) -> None:
    if lines:
        listed = ", ".join(map(str, lines[:_LINES_LISTED])) + " ..." * (len(lines) > _LINES_LISTED)
        logger.warning("%s, line %s: %s.", path, listed, cause)


class _RowParser:
    """Turns a sheet's rows into sentences. It must be given its `blocks` in their order.

    blocks: each sentence's row, followed by the rows that only add a translation to it.
    """

    def __init__(self, sheet: Sheet) -> None:
        self._columns, at = sheet.header
        self._headers, self._format = sheet.headers, sheet.format
        self._is_text_file = "separator" in sheet.saved
        body = sheet.rows if at is None else sheet.rows[at + 1 :]
        # Pasted sheets repeat the header.
        body = [row for row in body if "".join(row[1]).strip() and row[1] != sheet.headers]
        self.wordless_lines = [number for number, row in body if not self._has(row, _WORD_ROLES)]
        self.lines_without_text: list[int] = []
        self.blocks = self._blocks(body)
        # In a text file, a row that is wider than the header is a fault.
        is_bounded = self._is_text_file and at is not None
        self._table = Table(
            columns=self._columns,
            header_line=None if at is None else sheet.rows[at][0],
            width=max(map(len, [sheet.headers, *(row for _, row in body if not is_bounded)])),
            separator=self._usual_separator(body),
            saved=sheet.saved,
        )
        tags = (TAB.sub(" ", self._cell(row, "tag")).split() for _, row in body)
        self._upos = are_mostly_upos(with_gaps(tag) for own in tags for tag in own)
        gloss_header = header_key(self._cell(sheet.headers, "gloss"))
        self._names_glosses = "morpheme_glosses" in self._columns or (
            gloss_header in WORD_GLOSS_HEADERS
        )
        self._unread = [f'the sheet "{name}"' for name in sheet.others]
        self._unread += ["the title rows"] * any(any(row) for _, row in sheet.rows[: at or 0])
        self._unread += ["the rows that have no words"] * bool(self.wordless_lines)
        self._document = BLANK

    def _cell(self, row: Cells, role: str) -> str:
        return cell_at(row, self._columns.get(role))

    def _name(self, row: Cells, role: str) -> str:
        """An id, which a spreadsheet may have turned from 12 into 12.0."""
        return number_at(row, self._columns.get(role))

    def _has(self, row: Cells, roles: Sequence[str]) -> bool:
        return any(self._cell(row, role) for role in roles)

    def _blocks(self, body: Sequence[Row]) -> list[list[Row]]:
        ids = {
            self._name(row, "sentence")
            for _, row in body
            if self._has(row, _WORD_ROLES) and not self._cell(row, "main_example")
        }
        rows, translations = [], defaultdict(list)
        for number, row in body:
            main = self._name(row, "main_example")
            if main and main in ids and not self._has(row, TIER_ROLES):
                translations[main].append((number, row))
            elif self._has(row, _WORD_ROLES):
                rows.append((number, row))
        attached = {number for own in translations.values() for number, _ in own}
        self.wordless_lines = [line for line in self.wordless_lines if line not in attached]
        return [[row, *translations.pop(self._name(row[1], "sentence"), ())] for row in rows]

    def _usual_separator(self, body: Sequence[Row]) -> str:
        roles = ("word", *TIER_ROLES)
        found = Counter(separator_of(self._cell(row, role)) for _, row in body for role in roles)
        # A one-word example may have a space in its gloss, so any tab outweighs the spaces.
        tabs = [mark for mark, _ in found.most_common() if mark and mark != " "]
        if has_cldf_text(self._headers, self._columns):
            return tabs[0] if tabs else "\t"
        return tabs[0] if tabs and found[tabs[0]] >= found[" "] else " "

    def id_of(self, block: Sequence[Row]) -> str:
        return sentence_id(self._name(block[0][1], "sentence"))

    def parse(self, block: Sequence[Row]) -> Sentence:
        number, row = block[0]
        cells = cells_by_role(row, self._columns)
        self._check(number, row, cells)
        aligned = AlignedRow(number, cells, self._table["separator"])
        if aligned.ignores_text and not aligned.spells_text():
            self.lines_without_text.append(number)
        tags = aligned.values("tag")
        is_partial = tags != list(map(with_gaps, aligned.written("tag")))
        sentence = tagged_sentence(
            aligned.forms,
            tags,
            upos=self._upos,
            cells={"misc": [NO_SPACE_AFTER * touches for touches in aligned.touch_next()]},
            comments=self._comments(block, aligned),
            format=self._format,
            unread=self._unread_of(block) + ["the tags of partly analysed words"] * is_partial,
            lines=[number] * len(tags),
            source={
                "table": self._table,
                "row": list(map(str, row)),
                NAMES_OWN_GLOSSES: self._names_glosses,
            },
        )
        tiers = {role: aligned.values(role) for role in TIER_ROLES if role != "tag"}
        if self._names_glosses:
            sentence.set_tiers(tiers)
        else:  # As in CoNLL-U, the morphemes show whose glosses these are.
            items = (
                dict(zip(tiers, own, strict=True)) for own in zip(*tiers.values(), strict=True)
            )
            sentence.cells["misc"] = list(map(with_items, sentence.cells["misc"], items))
        return sentence

    def _check(self, number: int, row: Cells, cells: Mapping[str, str]) -> None:
        if self._is_text_file and self._headers and "".join(row[len(self._headers) :]).strip():
            raise LineError(
                number,
                f"expected {len(self._headers)} columns, found {len(row)}. A cell that holds the "
                "separator needs quotation marks around it",
            )
        for role in _WORD_ROLES:
            if isinstance(cell := cells.get(role), UnreadableCell):
                raise LineError(number, f"the {role} {cell.cause}")

    def _comments(self, block: Sequence[Row], aligned: AlignedRow) -> list[str]:
        row, comments = block[0][1], []
        if (name := self._name(row, "document")) and name != self._document:
            comments, self._document = text_start(name), name
        key = translation_key(self._cell(self._headers, "translation"))
        comments += comments_of({"sent_id": self.id_of(block), key: self._cell(row, "translation")})
        if not aligned.spells_text():
            comments += comments_of({"primary_text": aligned.text})
        for _, other in block[1:]:
            language = sentence_id(self._cell(other, "translation_language")) or "other"
            comments += comments_of({f"translation_{language}": self._cell(other, "translation")})
        notes = (note for _, own in block for note in self._cell(own, "comments").splitlines())
        return comments + [comment for note in notes for comment in note_comments(note)]

    def _unread_of(self, block: Sequence[Row]) -> list[str]:
        read = {
            column for role, column in self._columns.items() if role in (*ROLES, "main_example")
        }
        filled = {i for _, row in block for i, cell in enumerate(row) if cell.strip()}
        headers = {i: one_line(cell_at(self._headers, i)) for i in sorted(filled - read)}
        names = (f'"{name}"' if name else column_letter(i) for i, name in headers.items())
        return self._unread + [f"the column {name}" for name in names]
