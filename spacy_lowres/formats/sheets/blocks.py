"""Cut a sheet's rows into sentences, taking them in the order in which they stand."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby, islice
from pathlib import Path

from ...core.errors import CorpusError, Fault
from ...core.words import BLANK, is_punctuation
from ..columns.markers import ends_at_punctuation
from ..faults import add_line
from ..raw_text import is_final_mark
from .cells import Kind, Layout, Row, is_other_header, row_kind
from .layout import cell_at, number_at
from .roles import role_of

# A word's number, then 0 for a multiword token, 1 for the word, and more for its empty nodes.
Position = tuple[int, int]
WORDS = (Kind.WORD, Kind.MISSING_WORD)

_POSITION = re.compile(r"[a-zA-Z]?([0-9]{1,9})(?:(-)[0-9]+|\.([0-9]{1,9}))?")


@lru_cache(1 << 10)
def position_of(cell: str) -> Position | None:
    if not (match := _POSITION.fullmatch(cell)):
        return None
    return int(match[1]), 0 if match[2] else 1 + int(match[3] or 0)


@dataclass
class Block:
    """Adjacent rows of one sentence.

    name: its cell in the `sentence` column.
    document: its cell in the `document` column.
    numbers: those of its words that have one.
    fault: the line and the cause, if the order of its rows is lost.
    """

    rows: list[Row] = field(default_factory=list)
    kinds: list[Kind] = field(default_factory=list)
    name: str = BLANK
    document: str = BLANK
    numbers: list[int] = field(default_factory=list)
    n_words: int = 0
    fault: tuple[int, str] | None = None

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    @property
    def has_tokens(self) -> bool:
        return bool(self.n_words) or Kind.NO_WORD in self.kinds

    def extend(self, other: "Block") -> None:
        self.rows += other.rows
        self.kinds += other.kinds
        self.numbers += other.numbers
        self.n_words += other.n_words

    def of_kind(self, *kinds: Kind) -> list[Row]:
        return [row for row, kind in zip(self.rows, self.kinds, strict=True) if kind in kinds]


def is_cut_at_rows(rows: Callable[[], Iterable[Row]], layout: Layout) -> bool:
    """Whether empty rows part the sentences, so that a final mark ends none."""

    def words() -> Iterator[str]:
        for _, row in rows():
            if row_kind(row, layout) in (Kind.WORD, Kind.GAP):
                yield cell_at(row, layout["columns"]["word"])

    stretches = (is_filled for is_filled, _ in groupby(words(), bool) if is_filled)
    return len(list(islice(stretches, 2))) == 2 and not ends_at_punctuation(words())


def blocks_of(path: Path, rows: Iterable[Row], layout: Layout) -> Iterator[Block]:
    """Empty rows belong to the sentence above them, and comments to the one below."""
    previous = None
    for block in _cut(path, rows, layout):
        if previous and (not block.has_tokens or _is_slip(previous, block)):
            previous.extend(block)
            continue
        if previous:
            yield previous
        previous = block
    if previous and previous.has_tokens:
        yield previous


def _is_slip(above: Block, below: Block) -> bool:
    """Whether the word numbers only seem to start again, as in 1, 2, 1, 4."""
    is_same = above.name == below.name and above.kinds[-1] in WORDS
    return is_same and bool(above.numbers) and below.numbers[1:2] == [above.numbers[-1] + 2]


def _cut(path: Path, rows: Iterable[Row], layout: Layout) -> Iterator[Block]:
    columns, ends = layout["columns"], layout["ends"]
    word_column, sentence, id = columns["word"], columns.get("sentence"), columns.get("id")
    block, last = Block(), (0, 0)
    document_column, document = columns.get("document"), BLANK
    after_gap = after_mark = after_header = False
    for row in rows:
        number, cells = row
        kind = row_kind(cells, layout)
        word = cell_at(cells, word_column) if kind is Kind.WORD else BLANK
        has_cells = kind is not Kind.COMMENT and kind is not Kind.HEADER
        name = number_at(cells, sentence) if has_cells else BLANK
        own_id = number_at(cells, id) if has_cells else BLANK
        has_role = role_of(word) or role_of(name) or role_of(own_id)
        if has_role and layout["header_line"] and is_other_header(cells, layout):
            cause = "this header differs from the first. Give joined sheets the same columns"
            raise CorpusError([Fault(str(path), number, cause)])
        is_token = has_cells and kind is not Kind.GAP
        own_document = cell_at(cells, document_column) if has_cells else BLANK
        is_new_text = own_document not in (BLANK, document)
        position = position_of(own_id) if is_token and own_id else None
        restarts = position is not None and position[0] <= 1 and position <= last
        if name:
            starts = name != block.name or restarts or is_new_text
        elif position:
            starts = restarts or (after_gap and ends != "id")
        else:
            follows_mark = after_mark and not is_punctuation(word)
            starts = is_new_text or (is_token and (after_gap or follows_mark))
        if (starts or (after_header and is_token)) and block.has_tokens:
            following = _take_comments(block)
            yield block
            block, last, after_mark = following, (0, 0), False
        add_line(path, block.rows, row)
        block.kinds.append(kind)
        block.name, last = name or block.name, position or last
        block.document, document = own_document or block.document, own_document or document
        if kind in WORDS:
            block.n_words += 1
            block.numbers += position[:1] if position else ()
        after_header = kind is Kind.HEADER or (after_header and not is_token)
        after_mark = after_mark or (ends == "punctuation" and is_final_mark(word))
        if kind is not Kind.COMMENT:
            after_gap = not is_token
    if block.rows:
        yield block


def _take_comments(block: Block) -> Block:
    """A new block of the comments that follow this one's last word."""
    end = len(block.kinds)
    for i in reversed(range(end)):
        if block.kinds[i] is Kind.COMMENT:
            end = i
        elif block.kinds[i] is not Kind.GAP:
            break
    following = Block(block.rows[end:], block.kinds[end:])
    del block.rows[end:], block.kinds[end:]
    return following
