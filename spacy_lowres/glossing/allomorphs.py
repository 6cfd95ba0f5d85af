"""The ways in which a morpheme may be spelled, with those that other morphemes suggest."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import takewhile
from operator import eq

# How many words of its own a form needs to weigh as much as the rules.
_RULE_WEIGHT = 1.0
_MIN_RULE_PROB = 0.01
_MAX_ENDING = 4


class EndingRules:
    """Rules that replace the end of a string, with the share of the strings that follow each."""

    def __init__(self, pairs: Iterable[tuple[str, str]], sources: Collection[str]) -> None:
        """Learn from distinct pairs of one of the `sources` and what it becomes."""
        counts: Counter[tuple[str, str]] = Counter()
        for source, target in pairs:
            # A rule that only adds letters depends on the letter before them.
            kept = sum(takewhile(bool, map(eq, source[:-1], target)))
            if source != target and kept >= 2 and len(source) - kept <= _MAX_ENDING:
                counts[source[kept:], target[kept:]] += 1
        endings = Counter(ending for source in sources for ending in _endings(source))
        self._rules: dict[str, list[tuple[str, float]]] = {}
        for (old, new), count in counts.items():
            if (prob := (count - 0.9) / (endings[old] + 1)) >= _MIN_RULE_PROB:
                self._rules.setdefault(old, []).append((new, prob))

    def apply(self, source: str) -> Iterator[tuple[str, float]]:
        for old in _endings(source):
            for new, prob in self._rules.get(old, ()):
                yield source[: -len(old)] + new, prob


def _endings(text: str) -> list[str]:
    return [text[-size:] for size in range(1, min(_MAX_ENDING, len(text) - 2) + 1)]


def spelling_probs(
    counts: Mapping[tuple[str, str], int], forms: Collection[str]
) -> dict[str, dict[str, float]]:
    """Return P(stretch | form) for each of the `forms`, from counts of (form, stretch)."""
    seen = {form for form, _ in counts}
    endings = EndingRules(counts, seen)
    beginnings = EndingRules(((a[::-1], b[::-1]) for a, b in counts), [form[::-1] for form in seen])
    weights: dict[str, defaultdict[str, float]] = {form: defaultdict(float) for form in forms}
    for (form, stretch), count in counts.items():
        weights[form][stretch] += count
    for form, own in weights.items():
        own[form] += _RULE_WEIGHT
        for stretch, prob in endings.apply(form):
            own[stretch] += _RULE_WEIGHT * prob
        for stretch, prob in beginnings.apply(form[::-1]):
            own[stretch[::-1]] += _RULE_WEIGHT * prob
    return {
        form: {stretch: weight / total for stretch, weight in own.items()}
        for form, own in weights.items()
        for total in [sum(own.values())]
    }
