"""The dependency labels of a treebank, and where in a tree each may stand."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..words import BLANK, NO_HEAD, Words, distinct, indices_of, strings
from .trees import EXTRA_ROOT, PLAIN_LABEL, ROOT_LABEL, mark_extra_roots, single_rooted


@dataclass(frozen=True, eq=False)
class Relations:
    """R labels, and how often each was seen on a root (R,) and on any other word (R,)."""

    names: list[str]
    on_root: np.ndarray
    elsewhere: np.ndarray

    @classmethod
    def encode(
        cls, words: Words, heads: np.ndarray, labels: np.ndarray
    ) -> tuple["Relations", np.ndarray, np.ndarray]:
        """A corpus's relations, its single-rooted heads (N,) and its label numbers (N,)."""
        heads, moved = single_rooted(words, heads)
        places = {ROOT_LABEL: heads == 0, PLAIN_LABEL: (heads > 0) & ~moved}
        labels = np.where(heads == NO_HEAD, BLANK, labels)
        fallbacks = [default for default, place in places.items() if not any(labels[place])]
        for default in fallbacks:
            labels[places[default]] = default
        labels = mark_extra_roots(labels, moved)
        names = distinct([*labels, *fallbacks])
        numbers = indices_of(labels, names)
        on_root, elsewhere = (
            np.bincount(numbers[place & (numbers >= 0)], minlength=len(names))
            + (strings(names) == default) * (default in fallbacks)
            for default, place in places.items()
        )
        return cls(names, on_root, elsewhere), heads, numbers

    @cached_property
    def is_extra_root(self) -> np.ndarray:
        return np.array([name.startswith(EXTRA_ROOT) for name in self.names])

    @cached_property
    def file_labels(self) -> np.ndarray:
        return strings(name.removeprefix(EXTRA_ROOT) for name in self.names)

    def implied_heads(self, heads: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """Given heads, with 0 added where a given label is one that only roots have."""
        only_on_root = set(self.file_labels[self.on_root > 0]) - set(
            self.file_labels[self.elsewhere > 0]
        )
        is_root = np.array([label in only_on_root for label in labels], dtype=bool)
        return np.where(is_root & (heads == NO_HEAD), 0, heads)

    def allowed(self, words: Words, heads: np.ndarray, given: np.ndarray) -> np.ndarray:
        """(N, R) the labels that fit single-rooted `heads`. `given` may have several roots."""
        under_root = (heads > 0) & (heads[words.starts + heads.clip(1) - 1] == 0)
        allowed = (self.elsewhere > 0) | (
            (under_root & (given == NO_HEAD))[:, None] & self.is_extra_root
        )
        allowed[given == 0] = self.is_extra_root if self.is_extra_root.any() else self.on_root > 0
        allowed[heads == 0] = self.on_root > 0
        return allowed
