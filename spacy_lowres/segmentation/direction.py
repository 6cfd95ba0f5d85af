"""Which way a corpus's script runs."""

from collections import Counter
from collections.abc import Iterable
from unicodedata import bidirectional


def writing_direction(words: Iterable[str]) -> str | None:
    """`rtl` or `ltr`, as most of the words' letters are written. None if they have no letters."""
    classes = Counter(map(bidirectional, "".join(words)))
    right_to_left, left_to_right = classes["R"] + classes["AL"], classes["L"]
    return "rtl" if right_to_left > left_to_right else "ltr" if left_to_right else None
