"""A lexicon file has a form, its root and its likely tags on each line, between tabs."""

import unicodedata
from pathlib import Path

from ...core.errors import LowresError
from ...tagging.lexicon import Entry, Lexicon
from ..faults import parse_entries
from ..sheets.spreadsheet_text import unquote
from ..text_files import read_lines
from .lift import read_lift


def load_lexicon(path: Path) -> Lexicon:
    """Read a LIFT dictionary if the name says that it is one, and otherwise a table."""
    if not path.is_file():
        raise LowresError(f"The lexicon {path} does not exist, or is not a file.")
    if path.suffix.lower() != ".lift":
        return Lexicon(read_lexicon(path))
    if not (senses := read_lift(path)):
        raise LowresError(f"The lexicon {path} has no entries.")
    return Lexicon.of_senses(senses)


def read_lexicon(path: Path) -> dict[str, Entry]:
    """The entries by form. Tags are separated by spaces or tabs, and `_` is a blank."""
    entries: dict[str, Entry] = {}

    def add_entry(text: str) -> None:
        if not text.strip() or (text.startswith("#") and "\t" not in text.rstrip()):
            return
        row = unicodedata.normalize("NFC", text).split("\t")
        form, *cells = (unquote(cell.strip()) for cell in row)
        if not form or not cells:
            raise LowresError(f"expected a form, its root and its tags, between tabs: {text!r}")
        root = "" if cells[0] in ("_", '""') else cells[0]
        tags = [tag for cell in cells[1:] for tag in cell.split() if tag not in ("_", '""')]
        entries[form] = entries.get(form, Entry()).merged(root, tags)

    parse_entries(str(path), read_lines(path, "utf-8"), add_entry)
    if not entries:
        raise LowresError(f"The lexicon {path} has no entries.")
    return entries
