"""Split a sheet's rows into sentences, in the order in which they stand."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby, islice
from pathlib import Path

from ...core.errors import CorpusError, Fault
from ...core.words import BLANK, is_punctuation
from ..columns.markers import ends_at_punctuation
from ..faults import add_line
from ..raw_text import is_final_mark
from .cells import RowKind, is_other_header, row_kind
from .headers import role_of
from .layout import SheetLayout
from .rows import Row, RowReader, cell_at, number_at

# Sorts rows: the word's number, then 0 for a multiword token, 1 for the word, 2+ for empty nodes.
Position = tuple[int, int]
WORD_KINDS = (RowKind.WORD, RowKind.MISSING_WORD)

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
    numbers: the word numbers in its `id` column, leaving out any that are missing.
    fault: a line and a message, if its rows cannot be put in order.
    """

    rows: list[Row] = field(default_factory=list)
    kinds: list[RowKind] = field(default_factory=list)
    name: str = BLANK
    document: str = BLANK
    numbers: list[int] = field(default_factory=list)
    n_words: int = 0
    fault: tuple[int, str] | None = None

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    @property
    def has_tokens(self) -> bool:
        return bool(self.n_words) or RowKind.NON_WORD in self.kinds

    def extend(self, other: "Block") -> None:
        self.rows += other.rows
        self.kinds += other.kinds
        self.numbers += other.numbers
        self.n_words += other.n_words

    @classmethod
    def merged(cls, parts: Sequence["Block"], name: str) -> "Block":
        whole = cls(name=name, document=parts[0].document)
        for part in parts:
            whole.extend(part)
        return whole

    def of_kind(self, *kinds: RowKind) -> list[Row]:
        return [row for row, kind in zip(self.rows, self.kinds, strict=True) if kind in kinds]


# Each call yields a sheet's blocks from the start.
Blocks = Callable[[], Iterator[Block]]


def ends_at_empty_rows(rows: RowReader, layout: SheetLayout) -> bool:
    """Whether empty rows separate the sentences, rather than final punctuation."""

    def words() -> Iterator[str]:
        for _, row in rows():
            if row_kind(row, layout) in (RowKind.WORD, RowKind.GAP):
                yield cell_at(row, layout["columns"]["word"])

    stretches = (is_filled for is_filled, _ in groupby(words(), bool) if is_filled)
    return len(list(islice(stretches, 2))) == 2 and not ends_at_punctuation(words())


def split_into_blocks(path: Path, rows: Iterable[Row], layout: SheetLayout) -> Iterator[Block]:
    """Yield the sentences. Empty rows go with the one above, and comments with the next."""
    previous = None
    for block in _raw_blocks(path, rows, layout):
        if previous and (not block.has_tokens or _is_false_restart(previous, block)):
            previous.extend(block)
            continue
        if previous:
            yield previous
        previous = block
    if previous and previous.has_tokens:
        yield previous


def _is_false_restart(above: Block, below: Block) -> bool:
    """Whether the word numbers only seem to start again, as in 1, 2, 1, 4."""
    is_same = above.name == below.name and above.kinds[-1] in WORD_KINDS
    return is_same and bool(above.numbers) and below.numbers[1:2] == [above.numbers[-1] + 2]


def _raw_blocks(path: Path, rows: Iterable[Row], layout: SheetLayout) -> Iterator[Block]:
    """Start a block wherever ids, word numbers, empty rows or punctuation start a sentence."""
    columns, ends = layout["columns"], layout["ends"]
    word_column, sentence, id = columns["word"], columns.get("sentence"), columns.get("id")
    block, last = Block(), (0, 0)
    document_column, document = columns.get("document"), BLANK
    after_gap = after_mark = after_header = False
    for row in rows:
        number, cells = row
        kind = row_kind(cells, layout)
        word = cell_at(cells, word_column) if kind is RowKind.WORD else BLANK
        has_cells = kind is not RowKind.COMMENT and kind is not RowKind.HEADER
        name = number_at(cells, sentence) if has_cells else BLANK
        own_id = number_at(cells, id) if has_cells else BLANK
        has_role = role_of(word) or role_of(name) or role_of(own_id)
        if has_role and layout["header_line"] and is_other_header(cells, layout):
            cause = "this header differs from the first. Give joined sheets the same columns"
            raise CorpusError([Fault(str(path), number, cause)])
        is_token = has_cells and kind is not RowKind.GAP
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
        if kind in WORD_KINDS:
            block.n_words += 1
            block.numbers += position[:1] if position else ()
        after_header = kind is RowKind.HEADER or (after_header and not is_token)
        after_mark = after_mark or (ends == "punctuation" and is_final_mark(word))
        if kind is not RowKind.COMMENT:
            after_gap = not is_token
    if block.rows:
        yield block


def _take_comments(block: Block) -> Block:
    """Move the comments after a block's last word into a new block, and return that."""
    end = len(block.kinds)
    for i in reversed(range(end)):
        if block.kinds[i] is RowKind.COMMENT:
            end = i
        elif block.kinds[i] is not RowKind.GAP:
            break
    following = Block(block.rows[end:], block.kinds[end:])
    del block.rows[end:], block.kinds[end:]
    return following
