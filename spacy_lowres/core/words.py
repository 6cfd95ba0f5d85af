"""Sentences as flat arrays: what every algorithm in this package reads.

A batch of N words in S sentences is a `Words`. Anything known about its words is an array of
length N beside it. Strings sit in object arrays, with `BLANK` for an unknown cell. Heads count
from 1 within the sentence, with 0 for the root and `NO_HEAD` for an unknown one.
"""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import compress, pairwise, repeat
from typing import Protocol, TypeVar
from zlib import crc32

import numpy as np

BLANK = ""
NO_HEAD = -1
# FEATS that are known to be empty, as opposed to unknown.
NO_FEATURES = "_"
# Arcs cost the square of a sentence's length, so longer ones are analysed in pieces.
MAX_WINDOW = 200
_ONE_BLANK = np.array([BLANK], dtype=object)
_Value = TypeVar("_Value")


def strings(values: Iterable[str]) -> np.ndarray:
    return np.fromiter(values, dtype=object)


def blanks(size: int) -> np.ndarray:
    return _ONE_BLANK.repeat(size)


def offsets_of(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    """Return where each run starts, and where the last one ends: shape (len(lengths) + 1,)."""
    offsets = np.zeros(len(lengths) + 1, dtype=np.int64)
    np.add.accumulate(lengths, dtype=np.int64, out=offsets[1:])
    return offsets


def indices_of(values: Iterable[str], labels: Sequence[str]) -> np.ndarray:
    """The position of each value among the labels, or -1."""
    index = {label: i for i, label in enumerate(labels)}
    return np.fromiter(map(index.get, values, repeat(-1)), np.int64)


def distinct(values: Iterable[str]) -> list[str]:
    """The sorted values that are not blank."""
    return sorted(set(values) - {BLANK})


def commonest(values: Iterable[_Value], default: _Value) -> _Value:
    """The most frequent value, and of equally frequent ones the first."""
    counts = Counter(values)
    return max(counts, key=counts.__getitem__, default=default)


def is_punctuation(form: str) -> bool:
    return all(unicodedata.category(character)[0] == "P" for character in form)


def has_alphanumeric(form: str) -> bool:
    return form.isalnum() or any(map(str.isalnum, form))


class Vectors(Protocol):
    """A vector for each word: an array (N, width), or an object that can be indexed like one."""

    def __getitem__(self, rows: np.ndarray, /) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Words:
    """A batch of sentences. Each distinct form is stored once, so its spelling is analysed once.

    types: the T distinct forms, in Unicode NFC.
    type_ids: (N,) each word's index in `types`.
    offsets: (S + 1,) where each sentence starts. No sentence is empty.
    """

    types: list[str]
    type_ids: np.ndarray
    offsets: np.ndarray

    @classmethod
    def from_forms(cls, forms: Iterable[str], offsets: np.ndarray) -> "Words":
        index: dict[str, int] = {}
        normalize = unicodedata.normalize
        type_ids = [index.setdefault(normalize("NFC", form), len(index)) for form in forms]
        return cls(list(index), np.array(type_ids, dtype=np.int64), offsets)

    @classmethod
    def from_sentences(cls, sentences: Sequence[Sequence[str]]) -> "Words":
        forms = (form for sentence in sentences for form in sentence)
        return cls.from_forms(forms, offsets_of([len(sentence) for sentence in sentences]))

    def __len__(self) -> int:
        return len(self.type_ids)

    @property
    def n_sentences(self) -> int:
        return len(self.offsets) - 1

    @cached_property
    def lengths(self) -> np.ndarray:
        """(S,) the number of words in each sentence."""
        return self.offsets[1:] - self.offsets[:-1]

    @cached_property
    def sentence_ids(self) -> np.ndarray:
        """(N,) each word's sentence."""
        return np.arange(self.n_sentences).repeat(self.lengths)

    @cached_property
    def starts(self) -> np.ndarray:
        """(N,) where each word's sentence starts."""
        return self.offsets[self.sentence_ids]

    @cached_property
    def positions(self) -> np.ndarray:
        """(N,) each word's place in its sentence, from 0."""
        return np.arange(len(self)) - self.starts

    @cached_property
    def are_first(self) -> np.ndarray:
        """(N,) whether each word is the first of its sentence that has a letter or a digit."""
        is_word = np.fromiter(map(has_alphanumeric, self.types), bool, len(self.types))
        n_before = offsets_of(is_word[self.type_ids])
        return is_word[self.type_ids] & (n_before[:-1] == n_before[self.starts])

    @cached_property
    def arc_offsets(self) -> np.ndarray:
        """(N + 1,) the layout of arc arrays: head h of word i is at `arc_offsets[i] + h`."""
        return offsets_of(self.lengths[self.sentence_ids] + 1)

    @cached_property
    def own_arcs(self) -> np.ndarray:
        """(N,) the index in an arc array of each word's arc to itself."""
        return self.arc_offsets[:-1] + self.positions + 1

    @cached_property
    def _types(self) -> np.ndarray:
        return strings(self.types)

    @cached_property
    def forms(self) -> np.ndarray:
        return self._types[self.type_ids]

    def spans(self) -> Iterator[slice]:
        """Each sentence's slice of the flat arrays."""
        return (slice(start, end) for start, end in pairwise(self.offsets.tolist()))

    def digests(self, cells: np.ndarray | None = None) -> np.ndarray:
        """(S,) a checksum of each sentence's forms, or of its `cells`, which are (N,) strings."""
        cells = self.forms if cells is None else cells
        return np.fromiter((crc32(" ".join(cells[s]).encode()) for s in self.spans()), np.int64)

    def count(self, flags: np.ndarray) -> np.ndarray:
        """(S,) how many words of each sentence are flagged."""
        return np.bincount(self.sentence_ids[flags], minlength=self.n_sentences)

    def neighbours(
        self, values: np.ndarray, offset: int, edge: int | str, rows: np.ndarray | None = None
    ) -> np.ndarray:
        """Return the value `offset` words after each word in `rows`, or `edge` past a sentence."""
        rows = np.arange(len(self)) if rows is None else rows
        places = self.positions[rows] + offset
        inside = (places >= 0) & (places < self.lengths[self.sentence_ids[rows]])
        return np.where(inside, values.take(rows + offset, mode="clip"), edge)

    def select(self, sentences: np.ndarray) -> tuple["Words", np.ndarray]:
        """Return those sentences, in that order, and the rows of their words in this batch."""
        lengths = self.lengths[sentences]
        offsets = offsets_of(lengths)
        rows = np.arange(offsets[-1]) + (self.offsets[sentences] - offsets[:-1]).repeat(lengths)
        used, type_ids = np.unique(self.type_ids[rows], return_inverse=True)
        return Words(self._types[used].tolist(), type_ids, offsets), rows

    def respelled(self, types: list[str], changes: Mapping[int, str]) -> "Words":
        """Replace each type by its entry in `types`, and then the rows in `changes` one by one."""
        if not changes and types == self.types:
            return self
        index: dict[str, int] = {}
        numbers = np.array([index.setdefault(form, len(index)) for form in types], dtype=np.int64)
        type_ids = numbers[self.type_ids]
        type_ids[list(changes)] = [index.setdefault(form, len(index)) for form in changes.values()]
        is_used = np.bincount(type_ids, minlength=len(index)) > 0
        kept = list(compress(index, is_used.tolist()))
        return Words(kept, (is_used.cumsum() - 1)[type_ids], self.offsets)

    def chunks(self, max_words: int) -> Iterator[tuple["Words", np.ndarray]]:
        """Yield batches of about `max_words` words, as `select` does, grouping similar lengths."""
        if len(self) <= max_words:
            if len(self):
                yield self, np.arange(len(self))
            return
        order = np.argsort(self.lengths, kind="stable")
        groups = (np.cumsum(self.lengths[order]) - 1) // max_words
        for sentences in np.split(order, np.flatnonzero(np.diff(groups)) + 1):
            yield self.select(sentences)

    def windows(self) -> "Words":
        """The same words, with sentences over `MAX_WINDOW` cut into equal pieces."""
        if len(self) <= MAX_WINDOW or self.lengths.max() <= MAX_WINDOW:
            return self
        n_pieces = -(-self.lengths // MAX_WINDOW)
        piece = self.positions * n_pieces[self.sentence_ids] // self.lengths[self.sentence_ids]
        starts = np.flatnonzero((self.positions == 0) | (np.diff(piece, prepend=0) > 0))
        return Words(self.types, self.type_ids, np.append(starts, len(self)))

    def renumber(self, heads: np.ndarray, source: "Words") -> np.ndarray:
        """Renumber heads from `source`'s sentences to ours. A head outside becomes `NO_HEAD`."""
        if source is self:
            return heads.copy()
        moved = heads + source.starts - self.starts
        inside = (moved >= 1) & (moved <= self.lengths[self.sentence_ids])
        return np.where(heads <= 0, heads, np.where(inside, moved, NO_HEAD))
