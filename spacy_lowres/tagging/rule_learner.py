"""Transformation-based learning: find the rules that best correct a tagger's errors."""

import heapq
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ..core.errors import LowresError
from ..core.words import BLANK
from .features import shape
from .rules import Condition, Rule, TaggedWords

_AFFIX_LENGTHS = range(1, 5)


class _Slot(NamedTuple):
    """A condition without its value. `length` is that of an affix."""

    feature: str
    offset: int
    length: int = 0


def _templates(tag_feature: str) -> list[tuple[_Slot, ...]]:
    """List the templates for rules. Of two rules with equal gain, the earlier template's wins."""
    tag = {offset: _Slot(tag_feature, offset) for offset in range(-2, 3)}
    word = {offset: _Slot("word", offset) for offset in range(-2, 3)}
    suffixes = [_Slot("suffix", 0, length) for length in _AFFIX_LENGTHS]
    prefixes = [_Slot("prefix", 0, length) for length in _AFFIX_LENGTHS]
    singles = [word[0], *(row[i] for row in (tag, word) for i in (-1, 1, -2, 2))]
    singles += [*reversed(suffixes), *reversed(prefixes), _Slot("shape", 0)]
    return [
        *((slot,) for slot in singles),
        *((tag[i], tag[j]) for i, j in ((-1, 1), (-2, -1), (1, 2))),
        *((word[0], row[i]) for row in (tag, word) for i in (-1, 1)),
        *((suffix, tag[i]) for suffix in suffixes[1:3] for i in (-1, 1)),
    ]


class Evidence(NamedTuple):
    """How many wrong tags a rule fixed in training, and how many right ones it broke."""

    fixed: int
    broke: int

    @property
    def gain(self) -> int:
        return self.fixed - self.broke


@dataclass(frozen=True)
class RuleLearner:
    """Greedily picks the best rule and applies it, for as long as some rule is good enough.

    min_gain: the least by which the tags that a rule fixes must outnumber those that it breaks.
    min_precision: the least share of fixes among the two.
    max_rules: the most rules to learn.

    Among thousands of candidates, some fix a handful of tags by luck. Brill's `min_gain` of 2
    takes those too, and after a strong tagger they do more harm than good.
    """

    min_gain: int
    min_precision: float
    max_rules: int

    def __post_init__(self) -> None:
        if self.min_gain < 1 or not 0 <= self.min_precision <= 1:
            raise LowresError("min_gain must be 1 or more, and min_precision from 0 to 1.")

    def learn(self, tagged: TaggedWords, gold: np.ndarray) -> list[tuple[Rule, Evidence]]:
        """Learn rules from `gold` (N,) labels, -1 where unknown. `tagged` is corrected too."""
        learned: list[tuple[Rule, Evidence]] = []
        while candidates := list(self._candidates(tagged, gold)):
            queue = sorted((-gain, order, rule) for order, (gain, rule) in enumerate(candidates))
            # Applying a rule changes few others' gains, so only the front one is counted again.
            while queue:
                if len(learned) >= self.max_rules:
                    return learned
                expected, order, rule = heapq.heappop(queue)
                evidence = _weigh(rule, tagged, gold)
                if not self._accepts(*evidence):
                    continue
                if evidence.gain < -expected:
                    heapq.heappush(queue, (-evidence.gain, order, rule))
                else:
                    tagged.apply([rule])
                    learned.append((rule, evidence))
        return learned

    def _accepts(self, fixed: Any, broke: Any) -> Any:
        """Whether a rule is good enough. The counts may be numbers or arrays."""
        return (fixed - broke >= self.min_gain) & (fixed >= self.min_precision * (fixed + broke))

    def _candidates(self, tagged: TaggedWords, gold: np.ndarray) -> Iterator[tuple[int, Rule]]:
        """Yield each rule that is good enough on the current tags, with its gain."""
        tagset, labels = tagged.tagset, tagged.labels
        templates = _templates("tag")
        if len(tagset.coarse_labels) < len(tagset):
            templates = list(dict.fromkeys(templates + _templates("coarse")))
        slots = {slot for template in templates for slot in template}
        columns = {slot: _values(slot, tagged) for slot in slots}
        for template in templates:
            usable = (labels >= 0) & (gold >= 0)
            keys = labels
            for slot in template:
                ids, names = columns[slot]
                usable &= ids >= 0
                keys = keys * len(names) + ids
            rows = np.flatnonzero(usable)
            contexts = np.unique(keys[rows], return_inverse=True)[1]
            wrong = labels[rows] != gold[rows]
            _, firsts, fixed = np.unique(
                contexts[wrong] * len(tagset) + gold[rows[wrong]],
                return_index=True,
                return_counts=True,
            )
            broke = np.bincount(contexts[~wrong], minlength=len(rows))[contexts[wrong][firsts]]
            good = self._accepts(fixed, broke)
            for row, gain in zip(rows[wrong][firsts[good]], (fixed - broke)[good], strict=True):
                conditions = tuple(
                    Condition(slot.feature, slot.offset, columns[slot][1][columns[slot][0][row]])
                    for slot in template
                )
                source, target = tagset.labels[labels[row]], tagset.labels[gold[row]]
                yield int(gain), Rule(source, target, conditions)


def _values(slot: _Slot, tagged: TaggedWords) -> tuple[np.ndarray, list[str]]:
    """Return each word's value for a slot (N,), as an index or -1, and the list of values."""
    words, tagset = tagged.words, tagged.tagset
    if slot.feature in ("tag", "coarse"):
        labels = words.neighbours(tagged.labels, slot.offset, -1)
        if slot.feature == "tag":
            return labels, tagset.labels
        return np.where(labels >= 0, tagset.coarse_ids[labels], -1), tagset.coarse_labels
    describe: dict[str, Callable[[str], str]] = {
        "word": str,
        "shape": shape,
        "prefix": lambda form: form[: slot.length],
        "suffix": lambda form: form[-slot.length :],
    }
    index: dict[str, int] = {}
    ids = [
        index.setdefault(describe[slot.feature](form), len(index))
        if len(form) >= slot.length
        else -1
        for form in [*words.types, BLANK]
    ]
    return np.array(ids)[words.neighbours(words.type_ids, slot.offset, -1)], list(index)


def _weigh(rule: Rule, tagged: TaggedWords, gold: np.ndarray) -> Evidence:
    right, numbers = gold[tagged.matches(rule)], tagged.tagset.label_ids
    return Evidence(*(int((right == numbers[tag]).sum()) for tag in (rule.target, rule.source)))
