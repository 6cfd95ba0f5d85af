"""Transformation rules (Brill 1995): change one tag into another where some conditions hold."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..core.spelling import plain_punctuation
from ..core.words import BLANK, Words, has_alphanumeric, strings
from .features import shape
from .tagset import Options, Tagset

SPELLING_TESTS: dict[str, Callable[[str, str], bool]] = {
    "word": str.__eq__,
    "prefix": str.startswith,
    "suffix": str.endswith,
    "shape": lambda form, value: shape(form) == value,
}
FEATURES = (*SPELLING_TESTS, "tag", "coarse")


class Condition(NamedTuple):
    """A test of the word at `offset` from the current one. Words outside the sentence are blank."""

    feature: str
    offset: int
    value: str


class Rule(NamedTuple):
    source: str
    target: str
    conditions: tuple[Condition, ...]


class TaggedWords:
    """Words and their current tags, which rules change in place.

    labels: (N,) indices into the tagset, or -1 for a word whose tag is unknown.
    options: the labels that each word may be given; any by default.
    """

    def __init__(
        self, words: Words, tagset: Tagset, labels: np.ndarray, options: Options | None = None
    ) -> None:
        self.words, self.labels, self.options = words, labels.copy(), options
        self.tagset = tagset
        # Index -1 finds the blank.
        self._forms = strings([*words.types, BLANK])

    def matches(self, rule: Rule) -> np.ndarray:
        """The rows that the rule would change."""
        numbers = self.tagset.label_ids
        rows = np.flatnonzero(self.labels == numbers[rule.source])
        for condition in rule.conditions:
            if not len(rows):
                return rows
            rows = rows[self._holds(condition, rows)]
        if self.options:
            rows = rows[self.options.allowed[self.options.kinds[rows], numbers[rule.target]]]
        return rows

    def _holds(self, condition: Condition, rows: np.ndarray) -> np.ndarray:
        feature, offset, value = condition
        if feature in SPELLING_TESTS:
            forms = self._forms[self.words.neighbours(self.words.type_ids, offset, -1, rows)]
            test, plain, texts = SPELLING_TESTS[feature], plain_punctuation(value), forms.tolist()
            # A person may have typed a word with another apostrophe or hyphen than the corpus's.
            if has_alphanumeric(value) and ("'" in plain or "-" in plain):
                texts, value = list(map(plain_punctuation, texts)), plain
            return np.array([test(text, value) for text in texts], dtype=bool)
        labels = self.words.neighbours(self.labels, offset, -1, rows)
        if feature == "tag":
            return labels == self.tagset.label_ids[value]
        wanted = self.tagset.coarse_labels.index(value)
        return (labels >= 0) & (self.tagset.coarse_ids[labels] == wanted)

    def apply(self, rules: Sequence[Rule]) -> np.ndarray:
        """Apply each rule in turn, to all its matches at once.

        Return (N,) the index of the last rule that changed each word, or -1.
        """
        changed_by = np.full(len(self.words), -1)
        for i, rule in enumerate(rules):
            rows = self.matches(rule)
            self.labels[rows], changed_by[rows] = self.tagset.label_ids[rule.target], i
        return changed_by
