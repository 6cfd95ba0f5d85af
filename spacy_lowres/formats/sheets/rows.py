"""A sheet's rows as lists of text. A row may be too short, and then has blanks at its end."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache

from ...core.words import BLANK

Cells = Sequence[str]
Row = tuple[int, list[str]]  # A line number and its cells.
RowReader = Callable[[], Iterator[Row]]  # Each call reads the rows from the start.

_WHOLE_NUMBER = re.compile(r"(\d{1,9})(?:\.0)?")


def cell_at(row: Cells, column: int | None) -> str:
    return row[column].strip() if column is not None and column < len(row) else BLANK


def value_at(row: Cells, column: int | None) -> str:
    cell = cell_at(row, column)
    return BLANK if cell == "_" else cell


def number_at(row: Cells, column: int | None) -> str:
    """The cell, with a whole number spelled as 12 even if it is 12.0 or in another script."""
    cell = cell_at(row, column)
    if cell.isascii() and not cell.endswith(".0"):
        return cell
    return str(int(match[1])) if (match := _WHOLE_NUMBER.fullmatch(cell)) else cell


def put_cell(row: list[str], column: int, cell: str) -> None:
    row += [BLANK] * (column + 1 - len(row))
    row[column] = cell


def is_comment_row(row: Cells) -> bool:
    return bool(row) and row[0].rstrip().startswith("# ") and not "".join(row[1:]).strip()


@cache
def column_letter(column: int) -> str:
    return (column_letter(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
