"""CoNLL-U Plus, whose `# global.columns` line declares any columns in any order.

Its lines are converted to plain CoNLL-U and back, with the extra columns as items in MISC.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ...core.errors import CorpusError, Fault
from ...core.layers import LAYERS
from ..text_files import Line

STANDARD = ["ID", "FORM", *(name.upper() for name, layer in LAYERS.items() if layer.column)]
_DECLARATION = re.compile(r"#\s*global\.columns\s*=(.*)")


class StandardLines:
    """Iterates over a file's lines, converting those of CoNLL-U Plus to plain CoNLL-U.

    names: the columns that the file has declared so far, if any.
    faults: a message by line number, for the lines that lack those columns and are left unchanged.
    """

    def __init__(self, path: Path, lines: Iterable[Line]) -> None:
        self._path, self._lines = path, lines
        self.names: list[str] = []
        self.faults: dict[int, str] = {}

    def __iter__(self) -> Iterator[Line]:
        n_words = 0
        for number, text in self._lines:
            if text[:1] == "#" and (match := _DECLARATION.fullmatch(text)):
                self.names = [n.upper() if n.upper() in STANDARD else n for n in match[1].split()]
                if "FORM" not in self.names or len(set(self.names)) < len(self.names):
                    cause = "global.columns must name FORM, and no column twice"
                    raise CorpusError([Fault(str(self._path), number, cause)])
                continue
            if not self.names or not text.strip() or (text[0] == "#" and "\t" not in text.strip()):
                n_words = n_words if text.strip() else 0
            elif len(cells := text.rstrip().split("\t")) == len(self.names):
                n_words += 1
                row = dict(zip(self.names, cells, strict=True))
                text = _standard_line({"ID": str(n_words)} | row)
            elif text[0] != "#":
                expected = f"the {len(self.names)} columns of global.columns"
                self.faults[number] = f"expected {expected}, found {len(cells)}"
            yield number, text


def _standard_line(row: dict[str, str]) -> str:
    cells = [row.pop(name, "_") for name in STANDARD]
    others = (name + "=" + cell.replace("|", r"\p") for name, cell in row.items() if cell != "_")
    cells[-1] = "|".join(others if cells[-1] == "_" else [cells[-1], *others]) or "_"
    return "\t".join(cells)


def declared_row(text: str, names: Sequence[str]) -> dict[str, str]:
    """A CoNLL-U word line's cells by column name. Empty for any other kind of line."""
    cells = text.split("\t")
    if text[:1] == "#" or len(cells) != len(STANDARD):
        return {}
    row, items = dict(zip(STANDARD, cells, strict=True)), []
    for item in row["MISC"].split("|"):
        name, _, value = item.partition("=")
        if name in names and name not in STANDARD:
            row[name] = value.replace(r"\p", "|")
        else:
            items.append(item)
    return row | {"MISC": "|".join(items) or "_"}
