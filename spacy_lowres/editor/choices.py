"""The values that a corpus has in each layer, which complete what a person types."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from ..annotation.corrections import TAG
from ..core.words import BLANK, NO_FEATURES
from ..formats.sentence import Sentence
from ..tagging.tag_columns import UPOS
from .entries import Entry

_MAX_OFFERED = 3000


class KnownValues:
    """Counts each layer's values when they are first asked for, and then what a person adds."""

    def __init__(self) -> None:
        self._counts: dict[str, Counter[str]] = {}
        self._by_form: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)

    def add(self, sentence: Sentence) -> None:
        for layer in self._counts:
            self._count(sentence, layer)

    def _count(self, sentence: Sentence, layer: str) -> None:
        values = sentence.tags if layer == TAG else sentence.values(layer)
        self._counts[layer].update(values)
        for form, value in zip(sentence.forms, values, strict=False):
            self._by_form[layer, form.casefold()][value] += 1

    def offered(self, entries: Iterable[Entry], layer: str, form: str) -> list[str]:
        """The values that this form has had, and then the layer's others, the commonest first."""
        if layer not in self._counts:
            self._counts[layer] = Counter()
            for entry in entries:
                self._count(entry.draft.sentence, layer)
        counters = self._by_form[layer, form.casefold()], self._counts[layer]
        values = [value for counts in counters for value, _ in counts.most_common(_MAX_OFFERED)]
        return [*values, *sorted(UPOS if layer == "upos" else ())]


def distinct_values(*lists: Iterable[str]) -> list[str]:
    """The values in order, each once. Having no features is an empty cell."""
    return list(
        dict.fromkeys(BLANK if own == NO_FEATURES else own for each in lists for own in each)
    )
