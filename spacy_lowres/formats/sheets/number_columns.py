"""Detect what a column such as `id` or `no` counts, even if the rows have been sorted."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from math import lgamma, log

from .headers import WORD_NUMBER_HEADERS, header_key, role_of
from .layout import LARGE_SHARE, NON_WORD_ID, LayoutError, numbering_role
from .rows import Cells, column_letter, number_at

# Sentence lengths that never rise are taken for sorted word numbers if their chance is below this.
_UNLIKELY = 0.01


def with_number_columns(
    columns: dict[str, int],
    header: Cells,
    sample: Sequence[Cells],
    rows: Callable[[], Iterator[Cells]],
) -> dict[str, int]:
    """Add to `columns` any that numbers each sentence's words (`id`) or all the rows (`row`).

    sample: the first rows that have a word. `rows` yields all of them.
    """
    settled = {role: column for role, column in columns.items() if role not in ("id", "row")}
    sentence = columns.get("sentence")
    named = [i for i, name in enumerate(header) if role_of(name) == "id" or not (i or name.strip())]
    found = [columns[role] for role in ("id", "row") if role in columns]
    for column in dict.fromkeys(named + found):
        if column not in settled.values():
            role = _role_by_order(sample, column, sentence)
            if role := role or _role_by_counts(rows(), column, sentence):
                settled.setdefault(role, column)
    if sentence is None and "id" in settled:
        # The numbers of two or three sentences still rise by one often enough once they are sorted.
        numbers = list(_numbers(sample, settled["id"]))
        if sorted(numbers) == numbers and any(1 < a == b for a, b in pairwise(numbers)):
            raise _lost_sentences_error(settled["id"])
    if sentence is not None and sentence in named and "id" not in settled:
        # What looks like sentence ids may be word numbers that sorting has grouped.
        counts = Counter(_numbers(rows(), sentence))
        is_sure = header_key(header[sentence]) in WORD_NUMBER_HEADERS
        log_orders = sum(lgamma(n_tied + 1) for n_tied in Counter(counts.values()).values())
        is_varied = log_orders - lgamma(len(counts) + 1) < log(_UNLIKELY)
        order = [number for number, _ in groupby(_numbers(sample, sentence))]
        is_shuffled = len(set(order)) == len(order) and sorted(order) not in (order, order[::-1])
        if (is_sure or is_varied or is_shuffled) and may_be_word_numbers(counts):
            raise _lost_sentences_error(sentence)
    return settled


def _numbers(rows: Iterable[Cells], column: int) -> Iterator[int]:
    cells = (number_at(row, column) for row in rows)
    return (int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10)


def _role_by_order(sample: Sequence[Cells], column: int, sentence: int | None) -> str | None:
    """Detect a column's role from the order of its numbers, as in an unsorted sheet."""
    role = numbering_role(sample, column)
    if role not in ("id", "row") or sentence is None:
        return role if role != "sentence" else None
    if any(NON_WORD_ID.fullmatch(number_at(row, column)) for row in sample) and role == "id":
        return role
    at_starts: Counter[str | None] = Counter()  # Votes by whether a new sentence restarts at 1.
    name = number_at(sample[0], sentence)
    for above, row in pairwise(sample):
        if number_at(row, sentence) not in (name, ""):
            name = number_at(row, sentence)
            if len(pair := list(_numbers((above, row), column))) == 2:
                at_starts["row" if pair[1] == pair[0] + 1 else "id" if pair[1] <= 1 else None] += 1
    if not at_starts:
        return "id" if next(_numbers(sample, column)) <= 1 else "row"
    return next((role for role, n in at_starts.items() if 2 * n > at_starts.total()), None)


def _role_by_counts(rows: Iterator[Cells], column: int, sentence: int | None) -> str | None:
    """Detect a column's role from how often each number occurs, which sorting leaves alone."""
    counts: Counter[int] = Counter()
    sizes: Counter[str] = Counter()
    first_cells: dict[str, str] = {}
    n_unlike = 0  # Cells that differ from their sentence's first, as a text's number never does.
    for row in rows:
        if not NON_WORD_ID.fullmatch(cell := number_at(row, column)):
            counts.update(_numbers([row], column))
            sizes[name := number_at(row, sentence)] += 1
            n_unlike += first_cells.setdefault(name, cell) != cell
    if counts.total() <= LARGE_SHARE * sizes.total():
        return None
    first = min(counts)
    if sentence is not None and first <= 1:
        expected = Counter(first + i for size in sizes.values() for i in range(size))
        # Where pasted sheets share their sentence ids, each id has its numbers several times.
        are_repeated = (
            may_be_word_numbers(counts)
            and counts[first] >= len(sizes)
            and 3 * n_unlike > counts.total()
        )
        if are_repeated or (counts & expected).total() >= LARGE_SHARE * counts.total():
            return "id"
    if len(counts) == counts.total() > LARGE_SHARE * (max(counts) - first):
        return "row"
    if sentence is None and len(counts) > 1 and may_be_word_numbers(counts):
        raise _lost_sentences_error(column)
    return None


def may_be_word_numbers(counts: Counter[int]) -> bool:
    """Whether the counts fall as numbers rise: all sentences have a word 1, fewer a word 2."""
    if not counts or (first := min(counts)) > 1 or counts[first] < 2:
        return False
    rises = (max(0, n - counts[number - 1]) for number, n in counts.items() if number > first)
    return sum(rises) <= counts.total() // 100


def _lost_sentences_error(column: int) -> LayoutError:
    letter = column_letter(column)
    return LayoutError(
        f"the word numbers in column {letter} seem to have been sorted, and no column says which "
        "sentence each word is in. Undo the sorting, or go back to an earlier copy. If they number "
        f"sentences, give --columns sentence={letter}; if something else, --columns id=-"
    )
