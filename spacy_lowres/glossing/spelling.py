"""The letters of a word that its morphemes have to account for."""

import unicodedata
from collections import Counter
from collections.abc import Iterable

from ..core.memo import Memo
from ..core.words import is_punctuation
from .tiers import MARKS, Morphs

# What `unaccented` leaves in the place of a hyphen, or of an accent that is a character of its own.
NO_LETTER = "\0"
# A longer word is not searched for morphemes, since the cost grows with the square of its length.
MAX_LETTERS = 64


def _base_letter(code: int) -> str:
    base = unicodedata.normalize("NFD", chr(code))
    if unicodedata.combining(base[0]) or base in MARKS:
        return NO_LETTER
    return base[0] if all(map(unicodedata.combining, base[1:])) else chr(code)


_BASE_LETTERS = Memo(_base_letter)


def unaccented(text: str) -> str:
    """Remove the accents and hyphens, and keep the length."""
    return text.translate(_BASE_LETTERS)


def bare_letters(text: str) -> str:
    """Remove the accents, even those that are characters of their own."""
    return unaccented(text).replace(NO_LETTER, "")


def lowered(text: str) -> str:
    """Make the text lowercase, and keep the length."""
    lower = text.lower()
    return lower if len(lower) == len(text) else "".join(letter.lower()[0] for letter in text)


def find_letter_marks(words: Iterable[tuple[str, Morphs]]) -> str:
    """Return the punctuation that the corpus's morphemes use as letters, such as an apostrophe."""
    votes: Counter[str] = Counter()
    for form, morphs in words:
        if not is_punctuation(form):
            letters = "".join(morph.form for morph in morphs) or form[:-1].lstrip(form[0])
            for mark in filter(is_punctuation, set(form)):
                votes[mark] += 1 if mark in letters else -1
    return "".join(sorted(mark for mark, vote in votes.items() if vote > 0))


def split_punctuation(form: str, letter_marks: str) -> tuple[str, str, str]:
    """Return the punctuation before a word, its letters, and the punctuation after it."""
    if (form[:1].isalnum() and form[-1].isalnum()) or is_punctuation(form):
        return "", form, ""
    marks = "".join(mark for mark in form if is_punctuation(mark) and mark not in letter_marks)
    start, end = len(form) - len(form.lstrip(marks)), len(form.rstrip(marks))
    return form[:start], form[start:end], form[end:]
