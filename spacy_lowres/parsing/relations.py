"""The dependency labels of a treebank, and where in a tree each may stand."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import repeat

import numpy as np

from ..core.words import BLANK, NO_HEAD, Words, distinct, indices_of, strings
from .trees import EXTRA_ROOT, PLAIN_LABEL, ROOT_LABEL, mark_extra_roots, single_rooted


@dataclass(frozen=True, eq=False)
class Relations:
    """R labels, and how often each was seen on a root (R,) and on any other word (R,)."""

    names: list[str]
    on_root: np.ndarray
    elsewhere: np.ndarray

    @classmethod
    def of_corpus(
        cls, words: Words, heads: np.ndarray, labels: np.ndarray, others: Sequence[str] = ()
    ) -> "Relations":
        """Count a corpus's labels, and add the `others` that pretrained members know."""
        heads, moved = single_rooted(words, heads)
        places = {ROOT_LABEL: heads == 0, PLAIN_LABEL: (heads > 0) & ~moved}
        labels = np.where(heads == NO_HEAD, BLANK, labels)
        fallbacks = [default for default, place in places.items() if not any(labels[place])]
        for default in fallbacks:
            labels[places[default]] = default
        labels = mark_extra_roots(labels, moved)
        names = distinct([*labels, *fallbacks, *others])
        numbers = indices_of(labels, names)
        on_root, elsewhere = (
            np.bincount(numbers[place & (numbers >= 0)], minlength=len(names))
            + (strings(names) == default) * (default in fallbacks)
            for default, place in places.items()
        )
        # A model does not say which of its labels are for roots, so the corpus decides if it can.
        is_new = np.isin(names, others) & (on_root + elsewhere == 0)
        elsewhere[is_new & ~_named_root(names)] = 1
        on_root[is_new] = ROOT_LABEL in fallbacks
        return cls(names, on_root, elsewhere)

    @classmethod
    def of_parses(cls, arcs: Counter[tuple[str, bool]]) -> "Relations":
        """The labels in parsers' outputs, whose roots need not be the words called `root`.

        arcs: how often each label stands on a root (True), and on another word (False).
        """
        names = distinct([*(label for label, _ in arcs), ROOT_LABEL, PLAIN_LABEL])
        names = [name for name in names if not name.startswith(EXTRA_ROOT)]
        on_root, elsewhere = (np.array([arcs[name, at] for name in names]) for at in (True, False))
        is_root = _named_root(names)
        elsewhere[is_root] = 0
        for counts, default in ((on_root, ROOT_LABEL), (elsewhere, PLAIN_LABEL)):
            counts[names.index(default)] += not counts.any()
        if is_root[on_root.argmax()]:
            on_root[np.arange(len(names)) != on_root.argmax()] = 0
        return cls(names, on_root, elsewhere)

    def extended(self, words: Words, heads: np.ndarray, labels: np.ndarray) -> "Relations":
        """Return these relations with the labels of more trees, each allowed where it stands."""
        heads, moved = single_rooted(words, heads)
        labels = mark_extra_roots(np.where(heads == NO_HEAD, BLANK, labels), moved)
        return self.with_labels(labels[heads == 0], labels[(heads > 0) & ~moved], labels[moved])

    def with_labels(
        self, on_root: Iterable[str], elsewhere: Iterable[str], extra_roots: Iterable[str] = ()
    ) -> "Relations":
        """Append the labels that are new, so that the members' label numbers still hold."""
        on_root, elsewhere = list(on_root), list(elsewhere)
        new = distinct([*on_root, *elsewhere, *extra_roots])
        names = list(dict.fromkeys([*self.names, *new]))
        counts = (
            np.maximum(np.pad(old, (0, len(names) - len(old))), [name in own for name in names])
            for old, own in ((self.on_root, set(on_root)), (self.elsewhere, set(elsewhere)))
        )
        return Relations(names, *counts)

    def number(
        self, words: Words, heads: np.ndarray, labels: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Convert a file's heads and labels to single-rooted heads and label numbers, both (N,).

        A label that we lack counts as its type without the subtype, or else as unknown.
        """
        heads, moved = single_rooted(words, heads)
        labels = np.where(heads == NO_HEAD, BLANK, labels)
        # If only one label fits roots, or only one fits the other words, fill it in.
        for counts, place in ((self.on_root, heads == 0), (self.elsewhere, (heads > 0) & ~moved)):
            (fitting,) = np.nonzero(counts)
            if len(fitting) == 1:
                labels[place & (labels == BLANK)] = self.names[fitting[0]]
        types = np.where(moved, BLANK, strings(label.partition(":")[0] for label in labels))
        return heads, _look_up(mark_extra_roots(labels, moved), types, self.names)

    @cached_property
    def is_extra_root(self) -> np.ndarray:
        return np.array([name.startswith(EXTRA_ROOT) for name in self.names])

    @cached_property
    def file_labels(self) -> np.ndarray:
        return strings(name.removeprefix(EXTRA_ROOT) for name in self.names)

    @cached_property
    def _root_sides(self) -> dict[str, int]:
        """Maps each label that only roots have to 1, and each that no root has to -1."""
        on_root = set(self.file_labels[(self.on_root > 0) | self.is_extra_root])
        elsewhere = set(self.file_labels[self.elsewhere > 0])
        only_on_root = set(self.file_labels[self.on_root > 0]) - elsewhere
        return dict.fromkeys(only_on_root, 1) | dict.fromkeys(elsewhere - on_root, -1)

    def root_sides(self, labels: np.ndarray) -> np.ndarray:
        """Return (N,) 1 where a given label makes its word a root, -1 where it forbids it, or 0."""
        return np.fromiter(map(self._root_sides.get, labels.tolist(), repeat(0)), np.int64)

    @cached_property
    def _fitting(self) -> np.ndarray:
        """The labels (4, R) that fit each place in a tree.

        The places are a dependent, a possible extra root, a certain one, and the main root.
        """
        inner, extra, main = self.elsewhere > 0, self.is_extra_root, self.on_root > 0
        return np.array([inner, inner | extra, extra if extra.any() else main, main])

    def allowed(self, words: Words, heads: np.ndarray, given: np.ndarray) -> np.ndarray:
        """Flag the labels (N, R) that fit single-rooted `heads`. `given` may have several roots."""
        is_root = heads == 0
        places = (is_root[words.starts + heads - 1] & (given == NO_HEAD)).astype(np.int64)
        places[given == 0], places[is_root] = 2, 3
        return self._fitting.take(places, 0)


def _named_root(names: Sequence[str]) -> np.ndarray:
    return np.array([name.lower() == ROOT_LABEL for name in names])


def label_numbers(
    words: Words, heads: np.ndarray, labels: np.ndarray, names: Sequence[str]
) -> np.ndarray:
    """Return the index (N,) in `names` of each label that an outside parser gave, or -1."""
    if not any(name.startswith(EXTRA_ROOT) for name in names):
        return indices_of(labels, names)
    return _look_up(mark_extra_roots(labels, single_rooted(words, heads)[1]), labels, names)


def _look_up(labels: np.ndarray, fallbacks: np.ndarray, names: Sequence[str]) -> np.ndarray:
    numbers = indices_of(labels, names)
    return np.where(numbers >= 0, numbers, indices_of(fallbacks, names))
