"""A coarse map has two columns: a part of a tag, and its coarse tag or `INFL`."""

from pathlib import Path

from ...core.errors import LowresError
from ..faults import parse_entries
from ..text_files import read_lines


def read_coarse_map(path: Path) -> dict[str, str]:
    table: dict[str, str] = {}

    def add_entry(text: str) -> None:
        row = text.split()
        if len(row) == 2:
            if table.setdefault(row[0], row[1]) != row[1]:
                raise LowresError(f"{row[0]} is already mapped to {table[row[0]]}")
        elif row and row[0] != "#":
            expected = "a tag part and its coarse tag, between tabs or spaces"
            raise LowresError(f"expected {expected}: {text!r}")

    parse_entries(str(path), read_lines(path, "utf-8"), add_entry)
    return table
