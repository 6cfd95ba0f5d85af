"""Lay out a sentence for the report: the gold tree above its words, the predicted one below."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from .mistakes import ComparedSentence, ComparedWord, WordAnnotation

# In pixels. No font is embedded, so a text's width can only be estimated.
_FORM_CHARACTER, _LABEL_CHARACTER, _GAP = 9.0, 6.4, 14


class Arc(NamedTuple):
    """An arc from the head's x to the word's, which are equal for a root. Level 1 is the lowest."""

    start: float
    end: float
    level: int
    label: str
    is_wrong: bool


class Side(NamedTuple):
    """The gold or the predicted half of a diagram.

    tags: for each word, the lines with its glosses, tag and chunk, and whether each is wrong.
    """

    arcs: list[Arc]
    tags: list[list[tuple[str, bool]]]

    @property
    def n_levels(self) -> int:
        return max((arc.level for arc in self.arcs), default=0)

    @property
    def n_lines(self) -> int:
        return max(map(len, self.tags))


class Diagram(NamedTuple):
    """A sentence laid out. `centres` has each word's x, and `direction` is `ltr` or `rtl`."""

    direction: str
    width: float
    centres: list[float]
    gold: Side
    predicted: Side


def direction_of(text: str) -> str:
    """The direction of most of the letters. The first letter alone could be a loanword's."""
    classes = Counter(map(unicodedata.bidirectional, text))
    return "rtl" if classes["R"] + classes["AL"] > classes["L"] else "ltr"


def diagram(sentence: ComparedSentence) -> Diagram:
    words = sentence.words
    widths = list(map(_width, words))
    width = sum(widths)
    centres = [end - span / 2 for end, span in zip(accumulate(widths), widths, strict=True)]
    direction = direction_of("".join(word.form for word in words))
    if direction == "rtl":
        centres = [width - x for x in centres]
    wrong = [bool({"head", "label"} & set(word.wrong)) for word in words]

    def side(analyses: list[WordAnnotation]) -> Side:
        tags = [_lines(shown, word.wrong) for shown, word in zip(analyses, words, strict=True)]
        return Side(_arcs(analyses, centres, wrong), tags)

    gold, predicted = side([w.gold for w in words]), side([w.predicted for w in words])
    return Diagram(direction, width, centres, gold, predicted)


def _lines(analysis: WordAnnotation, wrong: Sequence[str]) -> list[tuple[str, bool]]:
    """Put each feature on its own line, or a word with many would fill the page's width."""
    lines = [(part, "tag" in wrong) for part in analysis.tag.split("|")]
    tiers = [(text, name in wrong) for name, text in analysis.tiers.items()]
    return [line for line in [*tiers, *lines, (analysis.chunk, "chunk" in wrong)] if line[0]]


def _width(word: ComparedWord) -> float:
    sides = word.gold, word.predicted
    labels = [side.label for side in sides] + [text for s in sides for text, _ in _lines(s, ())]
    widest = _LABEL_CHARACTER * max(map(_display_width, labels))
    return _GAP + max(_FORM_CHARACTER * _display_width(word.form), widest)


def _display_width(text: str) -> int:
    letters = [character for character in text if not unicodedata.combining(character)]
    return len(letters) + sum(unicodedata.east_asian_width(c) in ("W", "F") for c in letters)


def _arcs(
    words: Sequence[WordAnnotation], centres: Sequence[float], wrong: Sequence[bool]
) -> list[Arc]:
    """Stack each arc above the shorter ones that it overlaps, and a root's above them all."""
    tree = [(word.head, word.label) for word in words]
    heights = [0] * len(tree)  # The highest level in use over the gap after each word.
    arcs = []
    dependents = [i for i, (head, _) in enumerate(tree) if head > 0]
    for i in sorted(dependents, key=lambda i: abs(tree[i][0] - 1 - i)):
        head, label = tree[i]
        first, last = sorted((head - 1, i))
        level = 1 + max(heights[first:last], default=0)
        heights[first:last] = [level] * (last - first)
        arcs.append(Arc(centres[head - 1], centres[i], level, label, wrong[i]))
    return arcs + [
        Arc(centres[i], centres[i], max(heights) + 1, label or "root", wrong[i])
        for i, (head, label) in enumerate(tree)
        if head == 0
    ]
