"""The lexicon entries of a word's morphemes, as one cell.

FieldWorks finds a morpheme in its lexicon by the citation form, the homograph number and the type.
An entry also has the form and the gloss that it is for, so it no longer applies once a person has
corrected either.
"""

import unicodedata
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import unquote

from ..core.words import BLANK
from ..glossing.tiers import MARKS

_ESCAPES = str.maketrans({mark: f"%{ord(mark):02X}" for mark in "%,;"})


class MorphemeEntry(NamedTuple):
    """`form` has no boundary marks, as in `ta`. The rest is as the lexicon has it: `-ta`."""

    form: str = BLANK
    gloss: str = BLANK
    citation: str = BLANK
    homograph: str = BLANK
    type: str = BLANK


def entry_key(form: str, gloss: str) -> tuple[str, ...]:
    """What finds a morpheme's entry. Tiers lose the mark of a gloss such as `-prox2`."""
    return tuple(unicodedata.normalize("NFC", text.strip(MARKS)) for text in (form, gloss))


def write_entries(entries: Iterable[MorphemeEntry]) -> str:
    """Return a cell such as `mira,run,mira,,stem;ta,PST,-ta,2,suffix`."""
    return ";".join(",".join(field.translate(_ESCAPES) for field in entry) for entry in entries)


def read_entries(cell: str) -> list[MorphemeEntry]:
    size = len(MorphemeEntry._fields)
    rows = (entry.split(",") for entry in cell.split(";"))
    return [MorphemeEntry(*map(unquote, row)) for row in rows if len(row) == size]
