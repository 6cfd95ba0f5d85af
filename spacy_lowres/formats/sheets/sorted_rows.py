"""Restore the order of a sheet that was saved while sorted, or refuse it if no numbers can.

Sheets that were pasted together also repeat their sentence ids, and must not be taken for sorted.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, pairwise, starmap
from math import comb, exp, lgamma
from operator import ge, le, lt
from pathlib import Path

from ...core.layers import PREDICTED
from ...core.progress import logger
from ...core.words import is_punctuation
from ..raw_text import is_final_mark
from .blocks import WORD_KINDS, Block, Blocks, position_of, split_into_blocks
from .cells import RowKind, row_kind
from .headers import role_of
from .layout import LayoutError, SheetLayout, header_of
from .mistyped_ids import flag_ids_by_neighbours, flag_ids_by_word_numbers
from .number_columns import may_be_word_numbers
from .rows import Row, RowReader, cell_at, column_letter, number_at, value_at

_ROWS_TESTED = 3000
_VALUES_TESTED = 300
# With this many distinct pairs of neighbours, alphabetical order is not a coincidence.
_ENOUGH_PAIRS = 12
_ENOUGH_TAG_PAIRS = 7
_ENOUGH_REPEATS = 8
_SHORTEST_TESTED = 4
# Placeholders such as w1 and w2 rise without having been sorted.
_SERIAL = re.compile(r"[^\W\d]*\d+")
_NEARLY_ALL = 0.9
# An order that fewer shuffles than this would give is worth a warning.
_UNLIKELY = 0.1
# Real text is not shuffled, so where it often has some order of its own, more evidence is needed.
_VERY_UNLIKELY = 1e-4
_ADVICE = "Undo the sorting, or go back to an earlier copy"

# The rows of each sentence's words.
_Sentences = list[list[list[str]]]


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
            _warn_if_in_order(path, _first_sentences(blocks()), layout)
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
        _check_not_scattered(path, blocks(), rows, layout)
    if "sentence" in columns or not has_named_columns:
        sentences = _first_sentences(blocks())
        _check_not_alphabetical(sentences, rows, layout)
        numbers = [_natural_key(number_at(row, columns.get("row"))) for row in chain(*sentences)]
        if not all(starmap(lt, pairwise(numbers))):  # Rising row numbers vouch for the order.
            _warn_if_in_order(path, sentences, layout, has_named_columns=has_named_columns)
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


def _natural_key(text: str) -> tuple[str | int, ...]:
    """A key that sorts much as spreadsheets do, with s2 before s10."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    parts = re.split("([0-9]{1,18})", plain.casefold())
    return tuple(int(part) if i % 2 else part for i, part in enumerate(parts))


def _initial_key(text: str) -> tuple[str | int, ...]:
    """The first letter alone, on which the orders of most programs and languages agree.

    As in Excel, hyphens and apostrophes are ignored, and other marks and digits come first.
    """
    initial = text.lstrip("-'")[:1]
    return _natural_key(initial if initial.isalpha() else "")


# Spreadsheets ignore case and accents, and other programs go by code points.
_COLLATIONS = (_natural_key, lambda text: (text,))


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
        f"the word numbers are out of order, as in a sorted sheet. {reason}. {_ADVICE}",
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
        return _natural_key(block.document if texts_share_ids else ""), _natural_key(block.name)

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


def _word_rows(rows: RowReader, layout: SheetLayout) -> Iterator[list[str]]:
    return (cells for _, cells in rows() if row_kind(cells, layout) is RowKind.WORD)


def _by_row_numbers(rows: RowReader, layout: SheetLayout) -> list[Row]:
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


def _sort_keys(layout: SheetLayout) -> list[int]:
    """The columns of word-level layers, whose cells an unsorted text never groups or orders."""
    roles = {"word", "tag", "gloss", "morphemes", "morph", *PREDICTED, "misc"} - {"head"}
    return sorted(column for role, column in layout["columns"].items() if role in roles)


def _runs(rows: RowReader, layout: SheetLayout, column: int) -> list[tuple[str, int]]:
    """The first stretches of equal cells in a column, with their lengths."""
    cells = (value_at(row, column) for row in _word_rows(rows, layout))
    runs = islice(groupby(cells, str.casefold), _VALUES_TESTED)
    return [(cell, sum(1 for _ in run)) for cell, run in runs]


def _is_monotonic(pairs: Iterable[tuple[str, str]], at_least: int) -> bool:
    """Whether there are `at_least` distinct pairs, and nearly all rise or nearly all fall."""
    distinct = {pair for pair in pairs if all(pair) and not all(map(_SERIAL.fullmatch, pair))}
    for key in _COLLATIONS:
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


def _column_title(layout: SheetLayout, column: int) -> str:
    return cell_at(header_of(layout), column) or column_letter(column)


def _sorted_error(layout: SheetLayout, column: int | None, otherwise: str) -> LayoutError:
    how = "" if column is None else f" by column {_column_title(layout, column)}"
    return LayoutError(
        f"the rows seem to have been sorted{how}, and no word numbers restore their order. "
        f"{_ADVICE}. {otherwise}"
    )


def _check_not_scattered(
    path: Path, blocks: Iterable[Block], rows: RowReader, layout: SheetLayout
) -> None:
    """Refuse a sheet whose sentence ids recur because it was sorted by another column."""
    # For each block: whether it is one word, and whether it ends in punctuation.
    blocks_by_id: dict[tuple[int, str, str], list[tuple[bool, bool]]] = defaultdict(list)
    n_headers = n_falls = 0
    previous = document = ""
    for block in blocks:
        last_word = cell_at(block.of_kind(*WORD_KINDS)[-1][1], layout["columns"]["word"])
        document = block.document or document
        own = blocks_by_id[n_headers, document, block.name]
        own.append((block.n_words == 1, is_punctuation(last_word)))
        n_falls += len(own) > 1 and _natural_key(block.name) < _natural_key(previous)
        n_headers, previous = n_headers + (RowKind.HEADER in block.kinds), block.name
    returning = [own for (*_, name), own in blocks_by_id.items() if name and len(own) > 1]
    if not returning:
        return
    are_single = [is_single for own in returning for is_single, _ in own]
    single_share = sum(are_single) / len(are_single)
    n_closed_once = sum(sum(is_closed for _, is_closed in own) == 1 for own in returning)
    # Pasted sheets are grouped by their speaker or text too, but keep their sentences whole.
    has_lone_words = single_share >= (1 / 3 if sum(are_single) < 3 else 1 / 6)
    is_cut_up = has_lone_words or n_closed_once > max(2, len(returning) * 2 / 3)
    otherwise = "If several sheets were pasted together, give each its header row"
    keys = _sort_keys(layout)
    numbers = [layout["columns"].get(role) for role in ("sentence", "row")]
    others = [column for column in range(layout["width"]) if column not in numbers]
    doubtful = []
    for column in others:
        runs = _runs(rows, layout, column)
        is_sparse = len(runs) == 2 and not all(cell for cell, _ in runs)
        in_order = _is_monotonic(pairwise(cell for cell, _ in runs), 3)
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
            *(path, _column_title(layout, doubtful[0])),
        )


def _first_sentences(blocks: Iterable[Block]) -> _Sentences:
    sentences, size = [], 0
    for block in blocks:
        sentences.append([cells for _, cells in block.of_kind(RowKind.WORD)][:_ROWS_TESTED])
        if (size := size + block.n_words) > _ROWS_TESTED:
            break
    return list(filter(None, sentences))


def _check_not_alphabetical(sentences: _Sentences, rows: RowReader, layout: SheetLayout) -> None:
    """Refuse sentences whose words are sorted by some column, which real ones never are."""
    sentences = [sentence for sentence in sentences if len(sentence) >= _SHORTEST_TESTED]
    is_unmarked = layout["ends"] == "punctuation"
    otherwise = "If that is their order, number the words of each sentence in a column named id"
    if is_unmarked:
        otherwise = "If this is a word list, name its columns with --columns"
    tag_columns = [layout["columns"].get(role) for role in ("tag", "upos", "xpos")]
    for column in _sort_keys(layout):
        cells = ([value_at(row, column) for row in sentence] for sentence in sentences)
        enough = _ENOUGH_TAG_PAIRS if column in tag_columns else _ENOUGH_PAIRS
        if _is_monotonic(chain.from_iterable(map(pairwise, cells)), enough):
            raise _sorted_error(layout, column, otherwise)
        if is_unmarked and column != layout["columns"].get("misc"):
            runs = _runs(rows, layout, column)
            if sum(bool(cell) for cell, _ in runs) > 2 and _is_grouped(runs, _ENOUGH_REPEATS):
                raise _sorted_error(layout, column, otherwise)


def _warn_if_in_order(
    path: Path, sentences: _Sentences, layout: SheetLayout, *, has_named_columns: bool = False
) -> None:
    """Warn of rows that stand as sorting would leave them, but are too few to be sure of."""
    if not sentences:
        return
    columns = [c for c in _sort_keys(layout) if _may_be_sorted_by(c, sentences, layout)]
    if _may_be_sorted_by_ids(sentences, layout, has_named_columns=has_named_columns):
        columns.append(layout["columns"]["sentence"])
    if columns:
        logger.warning(
            "%s: the rows may have been sorted by column %s, and are read as they stand. If they "
            "were, undo that. If not, give each word its sentence and its number, in columns "
            "named sentence and id.",
            *(path, _column_title(layout, columns[0])),
        )


def _may_be_sorted_by(column: int, sentences: _Sentences, layout: SheetLayout) -> bool:
    """Whether the sheet, or each of its sentences, is in an order that chance seldom gives."""
    cells = [tuple(cell_at(row, column) for row in sentence) for sentence in sentences]
    # No real text starts with a full stop, so there any order will do as evidence.
    starts_with_mark = is_final_mark(cell_at(sentences[0][0], layout["columns"]["word"]))
    # The more columns there are, the sooner one is in order by chance.
    limit = 1 if starts_with_mark else _UNLIKELY / max(1, len(_sort_keys(layout)) - 1)
    chance = _chance_of_order([list(chain(*cells))])
    if column in map(layout["columns"].get, ("chunk", "misc")):
        # These follow a word's place in its sentence, as in B-NP, I-NP, I-VP.
        return chance < (limit if starts_with_mark else _VERY_UNLIKELY)
    if chance < limit:
        return True
    if layout["ends"] == "rows":  # A spreadsheet sorts only as far as the nearest empty rows.
        return any(_chance_of_order([own]) * len(cells) < _VERY_UNLIKELY for own in cells)
    # Sentences of one pattern count once.
    return layout["ends"] == "sentence" and _chance_of_order(set(cells)) < limit


def _chance_of_order(groups: Iterable[Sequence[str]]) -> float:
    """The share of shuffles that sort each group's filled cells, or 1 unless all are sorted."""
    filled = []
    for group in groups:
        # Sorting puts empty cells at one end. Where it puts `_` varies, but those stand together.
        runs = [cell for cell, _ in groupby(group)]
        if "" in runs[1:-1] or runs.count("") > 1 or runs.count("_") > 1:
            return 1
        filled.append([c for c in group if c not in ("", "_") and not _SERIAL.fullmatch(c)])
    for key in (*_COLLATIONS, _initial_key):
        for is_before in (le, ge):
            if all(is_before(*pair) for own in filled for pair in pairwise(map(key, own))):
                ties = (n for own in filled for n in Counter(map(key, own)).values())
                log_orders = sum(lgamma(len(own) + 1) for own in filled)
                return exp(sum(lgamma(n + 1) for n in ties) - log_orders)
    return 1


def _may_be_sorted_by_ids(
    sentences: _Sentences, layout: SheetLayout, *, has_named_columns: bool
) -> bool:
    """Whether sorting by the column of sentence ids may be what grouped these sentences."""
    if (column := layout["columns"].get("sentence")) is None or len(sentences) < 2:
        return False
    ids = [number_at(row, column) for row in chain(*sentences)]
    if not all(ids):
        # Ids that stood only on their sentences' first rows have all moved to the top.
        n_ids = len(sentences)
        is_at_top = all(ids[:n_ids]) and not any(ids[n_ids:])
        return is_at_top and comb(len(ids) - 1, n_ids - 1) > 2
    if has_named_columns or role_of(cell_at(header_of(layout), column)) == "sentence":
        return False
    # Under a header such as `id` they may number the words, unless that fits the text badly.
    are_closed = all(
        is_final_mark(cell_at(own[-1], layout["columns"]["word"])[-1:]) for own in sentences
    )
    numbers = Counter(int(id) for id in ids if id.isdecimal() and len(id) < 10)
    mean_length = len(ids) / max(map(len, sentences))
    return may_be_word_numbers(numbers) and mean_length >= 3 and not are_closed
