"""A sentence's comments as the free notes of an interlinear text, and back."""

import re
from collections.abc import Iterator

from .sentence import Sentence, comments_of, key_and_value, one_line, translation_language

_NOTE = re.compile(r"note(_\S+)?")


def note_of(comment: str) -> str:
    """A comment as a note. Any but `# note = ...` keeps its `#`, so that it reads back."""
    key, value = key_and_value(comment)
    return value if value and _NOTE.fullmatch(key) else one_line("# " + comment.lstrip("#"))


def languages_left_out(sentence: Sentence) -> Iterator[str]:
    """Describe the language labels that are lost if translation and notes become bare text."""
    others = sentence.values("comments")
    for comment in sentence.comments:
        key, value = key_and_value(comment)
        if value and (language := translation_language(key)) and comment not in others:
            yield f"the translations' language ({language})"
        elif value and (match := _NOTE.fullmatch(key)) and match[1]:
            yield f"the notes' language ({match[1][1:]})"


def note_comments(note: str, key: str = "note") -> list[str]:
    """The comment for a note, or none for a blank one."""
    return [one_line(note)] if note.startswith("# ") else comments_of({key: note})
