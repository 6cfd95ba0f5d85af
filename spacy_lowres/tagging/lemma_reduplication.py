"""Write the copy in a reduplicated word as one letter, so that one edit removes any copy.

`teman-teman` becomes `teman²`, `berlari-lari` becomes `berlari²`, and `anak-anaknya` `anak²nya`.
"""

import re

from .lemma_edits import PlainEdit

# The `²` above. Unicode reserves this code point, so no text has it.
COPY = "\ufdd0"
# Fewer letters are too often repeated by chance.
_REDUPLICATION = re.compile(r"([^-\d]{3,})-\1")


def fold_copy(word: str) -> str:
    if "-" not in word or COPY in word:
        return word
    return _REDUPLICATION.sub(rf"\1{COPY}", word, count=1)


def unfold(edit: PlainEdit, folded: str, form: str) -> PlainEdit:
    """Turn an edit of `fold_copy(form)` into the same edit of a form that has a copy."""
    hidden = len(form) - len(folded)
    (start, end, front, back), copy = edit, folded.index(COPY)
    return start + hidden * (start > copy), end + hidden * (end > copy), front, back
