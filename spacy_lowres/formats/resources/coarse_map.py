"""A coarse map: two columns, a part of a tag and its coarse tag or `INFL`."""

from pathlib import Path

from ...core.errors import CorpusError, Fault
from ..text_files import read_lines


def read_coarse_map(path: Path) -> dict[str, str]:
    table: dict[str, str] = {}
    faults = []
    for number, text in read_lines(path, "utf-8"):
        row = text.split()
        if not row or (row[0] == "#" and len(row) != 2):
            continue
        if len(row) != 2:
            cause = f"expected a tag part and its coarse tag, between tabs or spaces: {text!r}"
            faults.append(Fault(str(path), number, cause))
        elif table.setdefault(row[0], row[1]) != row[1]:
            faults.append(
                Fault(str(path), number, f"{row[0]} is already mapped to {table[row[0]]}")
            )
    if faults:
        raise CorpusError(faults)
    return table
