"""Cut a sheet's rows into sentences, taking them in the order in which they stand."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from spacy.pipeline import Sentencizer

from ..errors import CorpusError, Fault
from ..words import BLANK, is_punctuation
from .faults import add_line
from .sheet_cells import Kind, Layout, Row, is_other_header, row_kind
from .sheet_layout import cell_at, number_at
from .sheet_roles import role_of

# A word's number, then 0 for a multiword token, 1 for the word, and more for its empty nodes.
Position = tuple[int, int]
WORDS = (Kind.WORD, Kind.MISSING_WORD)

_FINAL_MARKS = "".join(Sentencizer.default_punct_chars)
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
    numbers: those of its words that have one.
    fault: the line and the cause, if the order of its rows is lost.
    """

    rows: list[Row] = field(default_factory=list)
    kinds: list[Kind] = field(default_factory=list)
    name: str = BLANK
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


def has_gaps(rows: Iterable[Row], layout: Layout) -> bool:
    """Whether an empty row stands between any two words."""
    has_words = after_gap = False
    for _, row in rows:
        kind = row_kind(row, layout)
        if kind is Kind.GAP:
            after_gap = has_words
        elif kind is not Kind.HEADER:
            if after_gap:
                return True
            has_words = has_words or kind is not Kind.COMMENT
    return False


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
    may_end = after_header = False
    for row in rows:
        number, cells = row
        kind = row_kind(cells, layout)
        word = cell_at(cells, word_column) if kind is Kind.WORD else BLANK
        if role_of(word) and layout["header_line"] and is_other_header(cells, layout):
            cause = "this header differs from the first. Give joined sheets the same columns"
            raise CorpusError([Fault(str(path), number, cause)])
        has_cells = kind is not Kind.COMMENT and kind is not Kind.HEADER
        is_token = has_cells and kind is not Kind.GAP
        name = number_at(cells, sentence) if has_cells else BLANK
        position = position_of(number_at(cells, id)) if is_token and id is not None else None
        restarts = position is not None and position[0] <= 1 and position <= last
        if name:
            starts = name != block.name or restarts
        elif position:
            starts = restarts or (may_end and ends != "id")
        else:
            starts = may_end and is_token and not (ends == "punctuation" and is_punctuation(word))
        if (starts or (after_header and is_token)) and block.has_tokens:
            following = _take_comments(block)
            yield block
            block, last, may_end = following, (0, 0), False
        add_line(path, block.rows, row)
        block.kinds.append(kind)
        block.name, last = name or block.name, position or last
        if kind in WORDS:
            block.n_words += 1
            block.numbers += position[:1] if position else ()
        after_header = kind is Kind.HEADER or (after_header and not is_token)
        if ends == "punctuation":
            may_end = may_end or (bool(word) and not word.strip(_FINAL_MARKS))
        elif kind is not Kind.COMMENT:
            may_end = not is_token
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
