"""The signs that a sheet was sorted, where no numbers can restore its order: refuse it, or warn."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, pairwise
from math import comb, exp, lgamma
from operator import ge, le
from pathlib import Path

from ...core.layers import PREDICTED_COLUMNS
from ...core.progress import logger
from ...core.words import is_punctuation
from ..digests import SOURCE_DIGEST
from ..raw_text import is_final_mark
from .blocks import WORD_KINDS, Block
from .cells import RowKind, row_kind
from .headers import role_of
from .layout import LayoutError, SheetLayout, header_of
from .number_columns import may_be_word_numbers
from .rows import RowReader, cell_at, column_letter, number_at, value_at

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
ADVICE = "Undo the sorting, or go back to an earlier copy"

# The rows of each sentence's words.
_Sentences = list[list[list[str]]]


def natural_key(text: str) -> tuple[str | int, ...]:
    """A key that sorts much as spreadsheets do, with s2 before s10."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", text) if not unicodedata.combining(c))
    parts = re.split("([0-9]{1,18})", plain.casefold())
    return tuple(int(part) if i % 2 else part for i, part in enumerate(parts))


def _initial_key(text: str) -> tuple[str | int, ...]:
    """The first letter alone, on which the orders of most programs and languages agree.

    As in Excel, hyphens and apostrophes are ignored, and other marks and digits come first.
    """
    initial = text.lstrip("-'")[:1]
    return natural_key(initial if initial.isalpha() else "")


# Spreadsheets ignore case and accents, and other programs go by code points.
_COLLATIONS = (natural_key, lambda text: (text,))


def word_rows(rows: RowReader, layout: SheetLayout) -> Iterator[list[str]]:
    return (cells for _, cells in rows() if row_kind(cells, layout) is RowKind.WORD)


def _sort_keys(layout: SheetLayout) -> list[int]:
    """The columns of word-level layers, whose cells an unsorted text never groups or orders."""
    roles = {"word", "tag", "gloss", "morphemes", "morph", *PREDICTED_COLUMNS, "misc"} - {"head"}
    return sorted(column for role, column in layout["columns"].items() if role in roles)


def _runs(rows: RowReader, layout: SheetLayout, column: int) -> list[tuple[str, int]]:
    """The first stretches of equal cells in a column, with their lengths."""
    cells = (value_at(row, column) for row in word_rows(rows, layout))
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
        f"{ADVICE}. {otherwise}"
    )


def check_not_scattered(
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
        n_falls += len(own) > 1 and natural_key(block.name) < natural_key(previous)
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
    names = [layout["columns"].get(role) for role in ("sentence", "row", SOURCE_DIGEST)]
    others = [column for column in range(layout["width"]) if column not in names]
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


def first_sentences(blocks: Iterable[Block]) -> _Sentences:
    sentences, size = [], 0
    for block in blocks:
        sentences.append([cells for _, cells in block.of_kind(RowKind.WORD)][:_ROWS_TESTED])
        if (size := size + block.n_words) > _ROWS_TESTED:
            break
    return list(filter(None, sentences))


def check_not_alphabetical(sentences: _Sentences, rows: RowReader, layout: SheetLayout) -> None:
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


def warn_if_in_order(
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
