"""What a column such as `id` or `no` counts, also where the rows have been sorted."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise
from math import lgamma, log

from .layout import NO_WORD, Cells, LayoutError, column_letter, number_at, numbering
from .roles import WORD_NUMBER_HEADERS, header_key, role_of

_MOST = 0.8
# The chance that each sentence is no longer than the last, below which it is not chance.
_UNLIKELY = 0.01


def with_numbers(
    columns: dict[str, int],
    header: Cells,
    sample: Sequence[Cells],
    rows: Callable[[], Iterator[Cells]],
) -> dict[str, int]:
    """The columns, with any that counts each sentence's words (`id`) or all the rows (`row`).

    sample, rows: the first rows that have a word, and all of them.
    """
    settled = {role: column for role, column in columns.items() if role not in ("id", "row")}
    sentence = columns.get("sentence")
    named = [i for i, name in enumerate(header) if role_of(name) == "id" or not (i or name.strip())]
    found = [columns[role] for role in ("id", "row") if role in columns]
    for column in dict.fromkeys(named + found):
        if column not in settled.values():
            role = _as_they_stand(sample, column, sentence) or _in_any_order(
                rows(), column, sentence
            )
            if role:
                settled.setdefault(role, column)
    if sentence is not None and sentence in named and "id" not in settled:
        counts = Counter(_numbers(rows(), sentence))
        is_sure = header_key(header[sentence]) in WORD_NUMBER_HEADERS
        log_chance = sum(lgamma(n + 1) for n in Counter(counts.values()).values()) - lgamma(
            len(counts) + 1
        )
        is_varied = log_chance < log(_UNLIKELY)
        order = [number for number, _ in groupby(_numbers(sample, sentence))]
        is_shuffled = len(set(order)) == len(order) and order not in (
            sorted(order),
            sorted(order)[::-1],
        )
        if (is_sure or is_varied or is_shuffled) and _only_fall(counts):
            raise _lost_sentences(sentence)
    return settled


def _numbers(rows: Iterator[Cells] | Sequence[Cells], column: int) -> Iterator[int]:
    cells = (number_at(row, column) for row in rows)
    return (int(cell) for cell in cells if cell.isdecimal() and len(cell) < 10)


def _as_they_stand(sample: Sequence[Cells], column: int, sentence: int | None) -> str | None:
    role = numbering(sample, column)
    if role not in ("id", "row") or sentence is None:
        return role if role != "sentence" else None
    if any(NO_WORD.fullmatch(number_at(row, column)) for row in sample) and role == "id":
        return role
    at_starts: Counter[str | None] = Counter()  # Whether the numbers start again there, or go on.
    name = number_at(sample[0], sentence)
    for above, row in pairwise(sample):
        if number_at(row, sentence) not in (name, ""):
            name = number_at(row, sentence)
            if len(pair := list(_numbers((above, row), column))) == 2:
                at_starts["row" if pair[1] == pair[0] + 1 else "id" if pair[1] <= 1 else None] += 1
    if not at_starts:
        return "id" if next(_numbers(sample, column)) <= 1 else "row"
    return next((role for role, n in at_starts.items() if 2 * n > at_starts.total()), None)


def _in_any_order(rows: Iterator[Cells], column: int, sentence: int | None) -> str | None:
    """From how often each number occurs, which sorting does not change."""
    counts: Counter[int] = Counter()
    sizes: Counter[str] = Counter()
    first_cells: dict[str, str] = {}
    # Cells that differ from their sentence's first. A text's number would not.
    n_unlike = 0
    for row in rows:
        if not NO_WORD.fullmatch(cell := number_at(row, column)):
            counts.update(_numbers([row], column))
            sizes[name := number_at(row, sentence)] += 1
            n_unlike += first_cells.setdefault(name, cell) != cell
    if counts.total() <= _MOST * sizes.total():
        return None
    first = min(counts)
    if sentence is not None and first <= 1:
        expected = Counter(first + i for size in sizes.values() for i in range(size))
        # Where pasted sheets share their sentence ids, each id has its numbers several times.
        are_repeated = (
            _only_fall(counts) and counts[first] >= len(sizes) and 3 * n_unlike > counts.total()
        )
        if are_repeated or (counts & expected).total() >= _MOST * counts.total():
            return "id"
    if len(counts) == counts.total() > _MOST * (max(counts) - first):
        return "row"
    if sentence is None and len(counts) > 1 and _only_fall(counts):
        raise _lost_sentences(column)
    return None


def _only_fall(counts: Counter[int]) -> bool:
    """Whether they may be word numbers: every sentence has a first word, and fewer a second."""
    if not counts or (first := min(counts)) > 1 or counts[first] < 2:
        return False
    n_unexplained = sum(
        max(0, n - counts[number - 1]) for number, n in counts.items() if number > first
    )
    return n_unexplained <= counts.total() // 100


def _lost_sentences(column: int) -> LayoutError:
    letter = column_letter(column)
    return LayoutError(
        f"the word numbers in column {letter} seem to have been sorted, and no column says which "
        "sentence each word is in. Undo the sorting, or go back to an earlier copy. If they number "
        f"sentences, give --columns sentence={letter}; if something else, --columns id=-"
    )
