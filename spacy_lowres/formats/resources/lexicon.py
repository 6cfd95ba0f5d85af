"""A lexicon: a form, its root and its likely tags, between tabs."""

import unicodedata
from pathlib import Path

from ...core.errors import CorpusError, Fault, LowresError
from ...tagging.lexicon import MAX_TAGS, Entry
from ..sheets.spreadsheet_text import unquote
from ..text_files import read_lines


def read_lexicon(path: Path) -> dict[str, Entry]:
    """Tags are separated by spaces or tabs, and `_` is a blank.

    A form on several lines has the first root and the tags of all. The first three tags are kept.
    """
    if not path.is_file():
        raise LowresError(f"The lexicon {path} does not exist, or is not a file.")
    entries: dict[str, Entry] = {}
    faults = []
    for number, text in read_lines(path, "utf-8"):
        if not text.strip() or (text.startswith("#") and "\t" not in text.rstrip()):
            continue
        form, *cells = (
            unquote(cell.strip()) for cell in unicodedata.normalize("NFC", text).split("\t")
        )
        if not form or not cells:
            cause = f"expected a form, its root and its tags, between tabs: {text!r}"
            faults.append(Fault(str(path), number, cause))
            continue
        root = "" if cells[0] in ("_", '""') else cells[0]
        tags = [tag for cell in cells[1:] for tag in cell.split() if tag not in ("_", '""')]
        earlier = entries.get(form, Entry())
        merged = tuple(dict.fromkeys([*earlier.tags, *tags]))
        entries[form] = Entry(earlier.root or root, merged[:MAX_TAGS])
    if faults:
        raise CorpusError(faults)
    if not entries:
        raise LowresError(f"The lexicon {path} has no entries.")
    return entries
