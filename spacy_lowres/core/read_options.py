"""The options for reading, which every function and command that takes files passes on."""

from collections.abc import Mapping
from typing import TypedDict


class ReadOptions(TypedDict, total=False):
    """How to read a corpus file.

    format: by default the name and content tell.
    encoding: of a file with no byte order mark; by default UTF-8.
    skip_invalid: go on without the faulty sentences, and log how many there were.
    columns: what a sheet's columns hold, in order (`sentence,word,tag`) or by header or letter
        (`word=Kata,tag=C`). Toolbox markers and TEI attributes are named likewise.
    sheet: the name of the sheet to read in a workbook.
    separator: what stands between the cells of a CSV file, or between a word and its tag.
    writing_systems: those to use in a FieldWorks file (`word=tvk,gloss=bi,translation=en`).
    """

    format: str | None
    encoding: str | None
    skip_invalid: bool
    columns: str | None
    sheet: str | None
    separator: str | None
    writing_systems: str | None


def check_options(reading: Mapping[str, object]) -> None:
    """Reject unknown options. `**reading` takes any keyword, so a typo would go unnoticed."""
    for name in reading.keys() - ReadOptions.__optional_keys__:
        raise TypeError(f"Unexpected keyword argument {name!r}")
