"""Toolbox and FieldWorks put a boundary's mark on the affix, which `mira-ta` does not show."""

from collections.abc import Sequence

from ...glossing.tiers import UNKNOWN_GLOSS
from ..morphemes import GAP


def stem_index(forms: Sequence[str], glosses: Sequence[str], types: Sequence[str] = ()) -> int:
    """Which morpheme is the stem. `types` are those of FieldWorks, and may be blank.

    Without them it is the longest whose gloss is not a label such as `PL` or `3sg`. Of two as long,
    it is one with no gloss, since affixes are soon known.
    """

    def likeness(i: int) -> tuple[int, bool, int, bool]:
        kind = types[i] if types else ""
        head = glosses[i].partition(".")[0]
        is_word = head[:1].isalpha() and not head.isupper()
        by_type = 1 if kind.endswith(("stem", "root")) else -bool(kind)
        is_new = head in ("", GAP, UNKNOWN_GLOSS)
        return by_type, is_word or is_new, len(forms[i]), is_new

    return max(range(len(forms)), key=likeness)


def with_marks(parts: Sequence[str], marks: Sequence[str], go_left: Sequence[bool]) -> list[str]:
    """Attach each mark to the part after it, or to the one before it where `go_left` is set."""
    marked = list(parts)
    for i, (mark, is_left) in enumerate(zip(marks, go_left, strict=True)):
        if is_left:
            marked[i] += mark
        else:
            marked[i + 1] = mark + marked[i + 1]
    return marked
