"""Quote CSV and TSV cells, and protect those that a spreadsheet would take for formulas."""

import re

# Leading apostrophes match too, so that `unprotect` can always undo `protect`.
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
    """Unquote one cell. The csv module would take the word `"` for an opening quote."""
    return cell[1:-1].replace('""', '"') if is_quoted(cell) else cell
