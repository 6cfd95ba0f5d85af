"""A sentence's comments as the free notes of an interlinear text, and back."""

import re

from .sentence import comments_of, key_and_value, one_line

_NOTE = re.compile(r"note(_\S+)?")


def note_of(comment: str) -> str:
    """A note's own text. Any other comment keeps its `#`, by which `note_comments` knows it."""
    key, value = key_and_value(comment)
    return value if value and _NOTE.fullmatch(key) else one_line("# " + comment.lstrip("#"))


def note_comments(note: str, key: str = "note") -> list[str]:
    """The comment for a note, or none for a blank one."""
    return [one_line(note)] if note.startswith("# ") else comments_of({key: note})
