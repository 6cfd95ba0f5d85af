"""Cells of CSV and TSV files that a spreadsheet must take for text, and gives back as it does."""

import re

# Apostrophes already there count, so that adding one more can always be undone.
_FORMULA = re.compile(r"'*(?!-[0-9]+([.,][0-9]+)?\Z)[=+\-@].", re.DOTALL)
_QUOTED = re.compile('"((?:[^"]|"")+)"')


def protect(cell: str) -> str:
    return "'" + cell if _FORMULA.match(cell) else cell


def unprotect(cell: str) -> str:
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell) else cell


def quote(cell: str) -> str:
    return '"' + cell.replace('"', '""') + '"'


def is_quoted(cell: str) -> bool:
    return bool(_QUOTED.fullmatch(cell))


def unquote(cell: str) -> str:
    """Of one cell. The csv module would take the word `"` for the start of a longer one."""
    return cell[1:-1].replace('""', '"') if is_quoted(cell) else cell
