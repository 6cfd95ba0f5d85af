"""Sheets that were saved while sorted: numbers restore their order, or else they are refused.

Sheets that were pasted together repeat their sentence ids too, and must be told from those.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, pairwise
from pathlib import Path

from ...core.layers import PREDICTED
from ...core.progress import logger
from ...core.words import is_punctuation
from .blocks import WORDS, Block, blocks_of, position_of
from .cells import Kind, Layout, Row, header_of, row_kind, value_at
from .layout import LayoutError, cell_at, column_letter, number_at
from .typos import with_odd_ids, with_odd_numbered_ids

Rows = Callable[[], Iterator[Row]]

_ROWS_TESTED = 3000
_VALUES_TESTED = 300
# So many different pairs of neighbours are not in alphabetical order by chance.
_ENOUGH_PAIRS = 12
_ENOUGH_TAG_PAIRS = 7
_ENOUGH_REPEATS = 8
_SHORTEST_TESTED = 4
# Placeholders such as w1 and w2 rise without having been sorted.
_SERIAL = re.compile(r"[^\W\d]*\d+")
_NEARLY_ALL = 0.9
_ADVICE = "Undo the sorting, or go back to an earlier copy"


def ordered_blocks(
    path: Path, rows: Rows, layout: Layout, *, is_named: bool
) -> tuple[Iterable[Block], bool]:
    """The sentences, and whether rows had to be moved to make them.

    is_named: whether the user has named the columns, which vouches for a word list.
    """

    def as_they_stand() -> Iterator[Block]:
        return blocks_of(path, rows(), layout)

    blocks: Callable[[], Iterator[Block]] = as_they_stand
    columns = layout["columns"]
    if "id" in columns:
        if "sentence" not in columns:
            return map(_check_rising, blocks()), False
        if _numbers_count_up(rows(), columns):
            return blocks(), False
        blocks = with_odd_numbered_ids(blocks)
        broken = {block.name for block in blocks() if not (block.fault or _is_whole(block))}
        return (_mended(blocks, broken, layout), True) if broken else (blocks(), False)
    if "row" in columns and (restored := _by_row_numbers(rows, layout)):
        return blocks_of(path, restored, layout), True
    if "sentence" in columns and _ids_come_back(rows(), columns["sentence"]):
        blocks = with_odd_ids(blocks)
        _check_not_scattered(path, blocks(), rows, layout)
    if "sentence" in columns or not is_named:
        _check_not_alphabetical(blocks(), rows, layout)
    return blocks(), False


def _numbers_count_up(rows: Iterable[Row], columns: dict[str, int]) -> bool:
    """A quick look, which spares most sheets from being cut into sentences twice."""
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


def _ids_come_back(rows: Iterable[Row], sentence: int) -> bool:
    cells = filter(None, (number_at(cells, sentence) for _, cells in rows))
    return max(Counter(name for name, _ in groupby(cells)).values(), default=0) > 1


def _natural(text: str) -> tuple[str | int, ...]:
    """A key that sorts much as spreadsheets do, with s2 before s10."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    parts = re.split("([0-9]{1,18})", plain.casefold())
    return tuple(int(part) if i % 2 else part for i, part in enumerate(parts))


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
        block.fault = _disorder(block, "No column says which sentence each word is in")
    return block


def _disorder(block: Block, reason: str) -> tuple[int, str]:
    return (
        block.of_kind(*WORDS, Kind.NO_WORD)[0][0],
        f"the word numbers are out of order, as in a sorted sheet. {reason}. {_ADVICE}",
    )


def _mended(
    blocks: Callable[[], Iterator[Block]], broken: set[str], layout: Layout
) -> Iterator[Block]:
    """Only the sentences with a `broken` name are held in memory, unless they are most."""
    pieces, n_blocks = defaultdict(list), 0
    for block in blocks():
        n_blocks += 1
        if block.name in broken and not block.fault:
            pieces[block.name].append(block)
    mended: dict[int, Block | None] = {}  # By each piece's first line.
    n_joined = 0
    groups = [group for own in pieces.values() for group in _by_text(own)]
    for own in groups:
        lines = [block.rows[0][0] for block in own]
        sentences = _join(own, layout)
        n_joined += len(own) if len(sentences) < len(own) else 0
        mended |= dict.fromkeys(lines) | dict(zip(lines, sentences, strict=False))
    ordered = filter(None, (mended.get(block.rows[0][0], block) for block in blocks()))
    texts_share_ids = len(groups) > len(pieces)

    def place(block: Block) -> tuple[tuple[str | int, ...], ...]:
        return _natural(block.document if texts_share_ids else ""), _natural(block.name)

    yield from sorted(ordered, key=place) if 2 * n_joined > n_blocks else ordered


def _by_text(pieces: list[Block]) -> list[list[Block]]:
    """The blocks that share an id, parted by their texts if those each have such a sentence."""
    numbers = [number for piece in pieces for number in piece.numbers]
    if len(set(numbers)) == len(numbers) or not all(piece.document for piece in pieces):
        return [pieces]
    texts = defaultdict(list)
    for piece in pieces:
        texts[piece.document].append(piece)
    return list(texts.values())


def _join(pieces: list[Block], layout: Layout) -> list[Block]:
    """One sentence of the blocks that share an id, unless they are sentences of pasted sheets."""
    whole = Block(name=pieces[0].name, document=pieces[0].document)
    for piece in pieces:
        whole.extend(piece)
    numbers = sorted(whole.numbers)
    are_in_order = all(map(_is_nearly_in_order, pieces))
    are_distinct = len(set(numbers)) == whole.n_words
    if are_distinct and (len(pieces) > 1 or _counts_up(numbers) or not are_in_order):
        return [_sorted_by_position(whole, layout)]
    # One of them may have lost its first word, or have no numbers.
    partial = [piece for piece in pieces if not piece.numbers or piece.numbers[0] > 1]
    are_sentences = len(partial) < 2 and all(
        p.n_words > 1 and _counts_up(p.numbers) for p in partial
    )
    if are_in_order and (len(pieces) == 1 or are_sentences):
        return pieces
    whole.fault = _disorder(whole, "Some are missing or repeated under this sentence id")
    return [whole]


def _is_nearly_in_order(block: Block) -> bool:
    """A person who mistypes a number, or copies a row to split a word, has not sorted the sheet."""
    n_slips = sum(after <= before for before, after in pairwise(block.numbers))
    return n_slips <= 1 + len(block.numbers) // 10


def _sorted_by_position(block: Block, layout: Layout) -> Block:
    def place(pair: tuple[Row, Kind]) -> tuple[int, ...]:
        (_, cells), kind = pair
        position = position_of(number_at(cells, layout["columns"]["id"]))
        return (0,) if kind is Kind.COMMENT else (1, *position) if position else (2,)

    pairs = sorted(zip(block.rows, block.kinds, strict=True), key=place)
    block.rows, block.kinds = [row for row, _ in pairs], [kind for _, kind in pairs]
    return block


def _word_rows(rows: Rows, layout: Layout) -> Iterator[list[str]]:
    return (cells for _, cells in rows() if row_kind(cells, layout) is Kind.WORD)


def _by_row_numbers(rows: Rows, layout: Layout) -> list[Row]:
    """The rows in the order of a column that numbers them all, if they have left that order."""
    column = layout["columns"]["row"]

    def number(cells: Sequence[str]) -> float:
        return (position_of(number_at(cells, column)) or (float("inf"),))[0]

    n_falls = sum(b < a for a, b in pairwise(map(number, _word_rows(rows, layout))))
    numbers = sorted(map(number, _word_rows(rows, layout))) if n_falls else []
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


def _sort_keys(layout: Layout) -> list[int]:
    """The columns whose cells say something of single words, so that text does not group them."""
    roles = {"word", "tag", "gloss", "morphemes", "morph", *PREDICTED, "misc"} - {"head"}
    return sorted(column for role, column in layout["columns"].items() if role in roles)


def _runs(rows: Rows, layout: Layout, column: int) -> list[tuple[str, int]]:
    """The first stretches of equal cells in a column, with their lengths."""
    cells = (value_at(row, column) for row in _word_rows(rows, layout))
    return [
        (cell, sum(1 for _ in run))
        for cell, run in islice(groupby(cells, str.casefold), _VALUES_TESTED)
    ]


def _is_one_way(pairs: Iterable[tuple[str, str]], at_least: int) -> bool:
    """Whether nearly all of so many different pairs rise, or nearly all fall.

    Spreadsheets ignore case and accents, and other programs go by code points.
    """
    distinct = {pair for pair in pairs if all(pair) and not all(map(_SERIAL.fullmatch, pair))}
    for key in (_natural, lambda text: (text,)):
        keys = {(key(before), key(after)) for before, after in distinct}
        ways = Counter(before < after for before, after in keys if before != after)
        if ways.total() >= at_least and max(ways.values()) >= _NEARLY_ALL * ways.total():
            return True
    return False


def _is_grouped(runs: Sequence[tuple[str, int]], n_repeats: int) -> bool:
    """Whether equal cells stand together, as they do after sorting in any language's order."""
    filled = [(cell, size) for cell, size in runs if cell]
    are_apart = len({cell for cell, _ in runs}) >= _NEARLY_ALL * len(runs)
    return are_apart and sum(size - 1 for _, size in filled) >= n_repeats and len(runs) > 1


def _title(layout: Layout, column: int) -> str:
    return cell_at(header_of(layout), column) or column_letter(column)


def _sorted_error(layout: Layout, column: int | None, otherwise: str) -> LayoutError:
    how = "" if column is None else f" by column {_title(layout, column)}"
    return LayoutError(
        f"the rows seem to have been sorted{how}, and no word numbers restore their order. "
        f"{_ADVICE}. {otherwise}"
    )


def _check_not_scattered(path: Path, blocks: Iterable[Block], rows: Rows, layout: Layout) -> None:
    """Refuse sentence ids that come back because the rows are in the order of another column."""
    # For each block: whether it is one word, and whether it ends in punctuation.
    blocks_by_id: dict[tuple[int, str, str], list[tuple[bool, bool]]] = defaultdict(list)
    n_headers = n_falls = 0
    previous = document = ""
    for block in blocks:
        last_word = cell_at(block.of_kind(*WORDS)[-1][1], layout["columns"]["word"])
        document = block.document or document
        own = blocks_by_id[n_headers, document, block.name]
        own.append((block.n_words == 1, is_punctuation(last_word)))
        n_falls += len(own) > 1 and _natural(block.name) < _natural(previous)
        n_headers, previous = n_headers + (Kind.HEADER in block.kinds), block.name
    if not (
        returning := [own for (*_, name), own in blocks_by_id.items() if name and len(own) > 1]
    ):
        return
    are_single = [is_single for own in returning for is_single, _ in own]
    single_share = sum(are_single) / len(are_single)
    n_closed_once = sum(sum(is_closed for _, is_closed in own) == 1 for own in returning)
    # Pasted sheets are grouped by their speaker or text too, but keep their sentences whole.
    is_cut_up = single_share >= (1 / 3 if sum(are_single) < 3 else 1 / 6) or n_closed_once > max(
        2, len(returning) * 2 / 3
    )
    otherwise = "If several sheets were pasted together, give each its header row"
    keys = _sort_keys(layout)
    numbers = [layout["columns"].get(role) for role in ("sentence", "row")]
    others = [column for column in range(layout["width"]) if column not in numbers]
    doubtful = []
    for column in others:
        runs = _runs(rows, layout, column)
        is_sparse = len(runs) == 2 and not all(cell for cell, _ in runs)
        in_order = _is_one_way(pairwise(cell for cell, _ in runs), 3)
        if in_order or _is_grouped(runs, 0 if is_sparse else max(1, len(runs) // 4)):
            # A sparse layer may be one that only one of the sheets has.
            if is_cut_up or (column in keys and not is_sparse):
                raise _sorted_error(layout, column, otherwise)
            doubtful.append(column)
    # The column that it was sorted by may have been deleted since.
    if single_share >= 2 / 3 and n_falls > _ENOUGH_PAIRS:
        raise _sorted_error(layout, None, otherwise)
    if doubtful:
        logger.warning(
            "%s: the sentence ids start again, and are read as those of pasted sheets. If the rows "
            "were sorted by column %s instead, undo that. Word numbers would leave no doubt.",
            *(path, _title(layout, doubtful[0])),
        )


def _check_not_alphabetical(blocks: Iterable[Block], rows: Rows, layout: Layout) -> None:
    """Refuse sentences whose words stand in the order of a column, as no real ones do."""
    sentences, size = [], 0
    for block in blocks:
        if block.n_words >= _SHORTEST_TESTED:
            sentences.append([cells for _, cells in block.of_kind(Kind.WORD)][:_ROWS_TESTED])
        if (size := size + block.n_words) > _ROWS_TESTED:
            break
    is_unmarked = layout["ends"] == "punctuation"
    otherwise = "If that is their order, number the words of each sentence in a column named id"
    if is_unmarked:
        otherwise = "If this is a word list, name its columns with --columns"
    tag_columns = [layout["columns"].get(role) for role in ("tag", "upos", "xpos")]
    for column in _sort_keys(layout):
        cells = ([value_at(row, column) for row in sentence] for sentence in sentences)
        enough = _ENOUGH_TAG_PAIRS if column in tag_columns else _ENOUGH_PAIRS
        if _is_one_way(chain.from_iterable(map(pairwise, cells)), enough):
            raise _sorted_error(layout, column, otherwise)
        if is_unmarked and column != layout["columns"].get("misc"):
            runs = _runs(rows, layout, column)
            if sum(bool(cell) for cell, _ in runs) > 2 and _is_grouped(runs, _ENOUGH_REPEATS):
                raise _sorted_error(layout, column, otherwise)
