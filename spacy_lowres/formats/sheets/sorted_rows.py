"""Restore the order of a sheet that was saved while sorted, or refuse it if no numbers can.

Sheets that were pasted together also repeat their sentence ids, and must not be taken for sorted.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, pairwise, starmap
from operator import lt
from pathlib import Path

from .blocks import WORD_KINDS, Block, Blocks, position_of, split_into_blocks
from .cells import RowKind
from .layout import LayoutError, SheetLayout
from .mistyped_ids import flag_ids_by_neighbours, flag_ids_by_word_numbers
from .rows import Row, RowReader, cell_at, column_letter, number_at
from .signs_of_sorting import (
    ADVICE,
    check_not_alphabetical,
    check_not_scattered,
    first_sentences,
    natural_key,
    warn_if_in_order,
    word_rows,
)


def ordered_blocks(
    path: Path, rows: RowReader, layout: SheetLayout, *, has_named_columns: bool
) -> tuple[Iterable[Block], bool]:
    """The sentences in their order, and whether rows had to be moved to make them.

    has_named_columns: whether `--columns` was given, which allows a word list to be alphabetical.
    """

    def unmoved_blocks() -> Iterator[Block]:
        return split_into_blocks(path, rows(), layout)

    blocks: Blocks = unmoved_blocks
    columns = layout["columns"]
    if "id" in columns:
        if "sentence" not in columns:
            # Sorting can make sentence ids under this header look like word numbers: 1, 2, 1, 2.
            warn_if_in_order(path, first_sentences(blocks()), layout)
            return map(_check_rising, blocks()), False
        if _numbers_count_up(rows(), columns):
            return blocks(), False
        blocks = flag_ids_by_word_numbers(blocks)
        broken = {block.name for block in blocks() if not (block.fault or _is_whole(block))}
        return (_restored_blocks(blocks, broken, layout), True) if broken else (blocks(), False)
    if "row" in columns and (restored := _by_row_numbers(rows, layout)):
        return split_into_blocks(path, restored, layout), True
    if "sentence" in columns and _ids_recur(rows(), columns["sentence"]):
        blocks = flag_ids_by_neighbours(blocks)
        check_not_scattered(path, blocks(), rows, layout)
    if "sentence" in columns or not has_named_columns:
        sentences = first_sentences(blocks())
        check_not_alphabetical(sentences, rows, layout)
        numbers = [natural_key(number_at(row, columns.get("row"))) for row in chain(*sentences)]
        if not all(starmap(lt, pairwise(numbers))):  # Rising row numbers vouch for the order.
            warn_if_in_order(path, sentences, layout, has_named_columns=has_named_columns)
    return blocks(), False


def _numbers_count_up(rows: Iterable[Row], columns: dict[str, int]) -> bool:
    """Whether all word numbers count up. This spares most sheets a second splitting."""
    sentence, id, document = columns["sentence"], columns["id"], columns.get("document")
    names, expected = ("", ""), 1
    for _, cells in rows:
        own = cell_at(cells, document) or names[0], cell_at(cells, sentence) or names[1]
        number = cell_at(cells, id)
        if number == "1" or (own == names and number == str(expected)):
            names, expected = own, int(number) + 1
        elif any(cells):
            return False
    return True


def _ids_recur(rows: Iterable[Row], sentence: int) -> bool:
    cells = filter(None, (number_at(cells, sentence) for _, cells in rows))
    return max(Counter(name for name, _ in groupby(cells)).values(), default=0) > 1


def _counts_up(numbers: Sequence[int]) -> bool:
    return all(after == before + 1 for before, after in pairwise(numbers))


def _is_whole(block: Block) -> bool:
    """Whether all its words are numbered, counting up from 0 or 1.

    A single word numbered 0 does not count, since the rest of its sentence may stand elsewhere.
    """
    numbers = block.numbers
    if not numbers or len(numbers) < block.n_words or numbers[0] > 1 or numbers == [0]:
        return False
    return _counts_up(numbers)


def _check_rising(block: Block) -> Block:
    if any(after < before for before, after in pairwise(block.numbers)):
        block.fault = _disorder_fault(block, "No column says which sentence each word is in")
    return block


def _disorder_fault(block: Block, reason: str) -> tuple[int, str]:
    return (
        block.of_kind(*WORD_KINDS, RowKind.NON_WORD)[0][0],
        f"the word numbers are out of order, as in a sorted sheet. {reason}. {ADVICE}",
    )


def _restored_blocks(blocks: Blocks, broken: set[str], layout: SheetLayout) -> Iterator[Block]:
    """Reassemble the sentences whose ids are `broken`.

    Only those are held in memory, unless most blocks were joined and the whole sheet needs sorting.
    """
    pieces, n_blocks = defaultdict(list), 0
    for block in blocks():
        n_blocks += 1
        if block.name in broken and not block.fault:
            pieces[block.name].append(block)
    restored: dict[int, Block | None] = {}  # By each piece's first line.
    n_joined = 0
    groups = [group for own in pieces.values() for group in _group_by_text(own)]
    for own in groups:
        lines = [block.rows[0][0] for block in own]
        sentences = _join_pieces(own, layout)
        n_joined += len(own) if len(sentences) < len(own) else 0
        restored |= dict.fromkeys(lines) | dict(zip(lines, sentences, strict=False))
    ordered = filter(None, (restored.get(block.rows[0][0], block) for block in blocks()))
    texts_share_ids = len(groups) > len(pieces)

    def place(block: Block) -> tuple[tuple[str | int, ...], ...]:
        return natural_key(block.document if texts_share_ids else ""), natural_key(block.name)

    yield from sorted(ordered, key=place) if 2 * n_joined > n_blocks else ordered


def _group_by_text(pieces: list[Block]) -> list[list[Block]]:
    """Group blocks with one id by their text, if repeated word numbers show several sentences."""
    numbers = [number for piece in pieces for number in piece.numbers]
    if len(set(numbers)) == len(numbers) or not all(piece.document for piece in pieces):
        return [pieces]
    texts = defaultdict(list)
    for piece in pieces:
        texts[piece.document].append(piece)
    return list(texts.values())


def _join_pieces(pieces: list[Block], layout: SheetLayout) -> list[Block]:
    """Join blocks with one id into a sentence, unless each is a sentence of a pasted sheet."""
    whole = Block.merged(pieces, pieces[0].name)
    numbers = sorted(whole.numbers)
    are_in_order = all(map(_is_nearly_in_order, pieces))
    are_distinct = len(set(numbers)) == whole.n_words
    if are_distinct and (len(pieces) > 1 or _counts_up(numbers) or not are_in_order):
        return [_sorted_by_position(whole, layout)]
    # One of them may have lost its first word, or have no numbers.
    incomplete = [piece for piece in pieces if not piece.numbers or piece.numbers[0] > 1]
    are_consecutive = all(p.n_words > 1 and _counts_up(p.numbers) for p in incomplete)
    are_sentences = len(incomplete) < 2 and are_consecutive
    if are_in_order and (len(pieces) == 1 or are_sentences):
        return pieces
    whole.fault = _disorder_fault(whole, "Some are missing or repeated under this sentence id")
    return [whole]


def _is_nearly_in_order(block: Block) -> bool:
    """Whether so few numbers are out of order that they are typos, or rows copied by hand."""
    n_slips = sum(after <= before for before, after in pairwise(block.numbers))
    return n_slips <= 1 + len(block.numbers) // 10


def _sorted_by_position(block: Block, layout: SheetLayout) -> Block:
    def place(pair: tuple[Row, RowKind]) -> tuple[int, ...]:
        (_, cells), kind = pair
        position = position_of(number_at(cells, layout["columns"]["id"]))
        return (0,) if kind is RowKind.COMMENT else (1, *position) if position else (2,)

    pairs = sorted(zip(block.rows, block.kinds, strict=True), key=place)
    block.rows, block.kinds = [row for row, _ in pairs], [kind for _, kind in pairs]
    return block


def _by_row_numbers(rows: RowReader, layout: SheetLayout) -> list[Row]:
    """The rows in the order of a column that numbers them all, if they have left that order."""
    column = layout["columns"]["row"]

    def number(cells: Sequence[str]) -> float:
        return (position_of(number_at(cells, column)) or (float("inf"),))[0]

    n_falls = sum(b < a for a, b in pairwise(map(number, word_rows(rows, layout))))
    numbers = sorted(map(number, word_rows(rows, layout))) if n_falls else []
    if not numbers or len(set(numbers)) < len(numbers) or numbers[-1] == float("inf"):
        return []
    if numbers[-1] - numbers[0] >= len(numbers) and n_falls <= 1 + len(numbers) / 1000:
        return []  # A mistyped number.
    if "sentence" not in layout["columns"]:
        raise LayoutError(
            "the rows have been sorted, and no column says which sentence each word is in. Sort "
            f"them by column {column_letter(column)} again, with empty rows between the sentences"
        )
    return sorted(rows(), key=lambda row: number(row[1]))
