"""A lexicon file has a form, its root and its likely tags on each line, between tabs."""

import unicodedata
from pathlib import Path

from ...core.errors import LowresError
from ...tagging.lexicon import MAX_TAGS, Entry
from ..faults import parse_entries
from ..sheets.spreadsheet_text import unquote
from ..text_files import read_lines


def read_lexicon(path: Path) -> dict[str, Entry]:
    """The entries by form. Tags are separated by spaces or tabs, and `_` is a blank.

    A form listed several times keeps its first root, and its first `MAX_TAGS` tags.
    """
    if not path.is_file():
        raise LowresError(f"The lexicon {path} does not exist, or is not a file.")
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
        earlier = entries.get(form, Entry())
        merged = tuple(dict.fromkeys([*earlier.tags, *tags]))
        entries[form] = Entry(earlier.root or root, merged[:MAX_TAGS])

    parse_entries(str(path), read_lines(path, "utf-8"), add_entry)
    if not entries:
        raise LowresError(f"The lexicon {path} has no entries.")
    return entries
