"""What the ensemble asks of its members. Subclass `Member` to add a parser of your own."""

from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.hashing import hash_strings
from ..core.storage import State
from ..core.words import Vectors, Words, offsets_of
from ..tagging.tagset import Tags


@dataclass(frozen=True, eq=False)
class Sentences:
    """The input of a member: N words in sentences of at most `MAX_WINDOW`.

    tags: (N,) each word's main tag, given or predicted.
    known: the tag cells that a person gave, which members may trust further.
    vectors: (N, width) the encoder's output, where a member listens to one.
    cells: (N,) each column that a member asks for, given or predicted.
    draft: for a reviser, the proposal of the first member that is not one, with any given heads.
    """

    words: Words
    tags: np.ndarray
    known: Tags
    vectors: Vectors | None = None
    cells: Mapping[str, np.ndarray] = field(default_factory=dict)
    draft: "Proposal | None" = None

    @cached_property
    def form_keys(self) -> np.ndarray:
        return hash_strings(self.words.types)[self.words.type_ids]

    @cached_property
    def tag_keys(self) -> np.ndarray:
        return hash_strings(self.tags)

    def with_draft(self, draft: "Proposal") -> "Sentences":
        """Add a draft. Unlike `replace`, this keeps the keys that other members have hashed."""
        drafted = copy(self)
        object.__setattr__(drafted, "draft", draft)
        return drafted

    def take(self, words: Words, rows: np.ndarray) -> "Sentences":
        """Narrow these sentences to the result of `Words.select` or `Words.chunks`."""
        vectors = None if self.vectors is None else self.vectors[rows]
        cells = {column: values[rows] for column, values in self.cells.items()}
        return Sentences(words, self.tags[rows], self.known.take(rows), vectors, cells)


@dataclass(frozen=True, eq=False)
class Treebank:
    """Sentences with their trees, which have one root each and may be incomplete.

    heads, labels: (N,), -1 where unknown. Labels index `label_names`.
    root_label: the commonest label of a root.
    """

    sentences: Sentences
    heads: np.ndarray
    labels: np.ndarray
    label_names: list[str]
    root_label: int

    @property
    def words(self) -> Words:
        return self.sentences.words

    def select(self, sentences: np.ndarray) -> "Treebank":
        return self._take(*self.words.select(sentences))

    def _take(self, words: Words, rows: np.ndarray) -> "Treebank":
        sentences = self.sentences.take(words, rows)
        return replace(self, sentences=sentences, heads=self.heads[rows], labels=self.labels[rows])

    def complete(self) -> "Treebank":
        """Select the sentences whose every head and label is known."""
        gaps = self.words.count((self.heads < 0) | (self.labels < 0))
        return self.select(np.flatnonzero(gaps == 0))

    def joined(self, other: "Treebank") -> "Treebank":
        """Return these trees followed by the other's, without vectors."""
        ours, theirs = self.sentences, other.sentences
        lengths = np.concatenate([self.words.lengths, other.words.lengths])
        sentences = Sentences(
            Words.from_forms([*self.words.forms, *other.words.forms], offsets_of(lengths)),
            np.concatenate([ours.tags, theirs.tags]),
            Tags(*map(np.concatenate, zip(ours.known, theirs.known, strict=True))),
            cells={k: np.concatenate([v, theirs.cells[k]]) for k, v in ours.cells.items()},
        )
        heads, labels = np.append(self.heads, other.heads), np.append(self.labels, other.labels)
        return replace(self, sentences=sentences, heads=heads, labels=labels)

    def repeated(self, taggings: list[np.ndarray]) -> "Treebank":
        """Return a copy of the trees for each array of tags, as one treebank."""
        n = len(taggings)
        words, rows = self.words, np.tile(np.arange(len(self.words)), n)
        words = Words(words.types, words.type_ids[rows], offsets_of(np.tile(words.lengths, n)))
        copies = self._take(words, rows)
        return replace(copies, sentences=replace(copies.sentences, tags=np.concatenate(taggings)))


class Proposal(NamedTuple):
    """One member's parse of N words. It need not be a well-formed tree.

    heads: (N,), `NO_HEAD` where the member has no opinion.
    labels: (N,) label numbers for those heads, or -1. None if there is `score_labels`.
    arcs: log-probabilities of all heads, laid out by `words.arc_offsets`, if the member has them.
    score_labels: a function from any heads (N,) to the logits of their labels (N, R).
    """

    heads: np.ndarray
    labels: np.ndarray | None = None
    arcs: np.ndarray | None = None
    score_labels: Callable[[np.ndarray], np.ndarray] | None = None


class Member:
    """One parser of the ensemble.

    trust: the weight of its log-probabilities, or of its vote if it has none, before any tuning.
    columns: those of `form`, `lemma`, `upos`, `xpos` and `feats` that it wants in `cells`.
    is_pretrained: whether it can parse without learning from any tree.
    revises: whether it needs another member's proposal as a `draft`.
    is_trainable: whether `nlp.update` trains it further, as it does the network.
    """

    trust = 0.4
    columns: tuple[str, ...] = ()
    is_pretrained = False
    revises = False
    is_trainable = False

    def prepare(self, corpus: Sentences) -> list[str]:
        """See the whole corpus before any training, and return labels known from elsewhere."""
        return []

    def fit(self, treebank: Treebank, *, seed: int) -> None:
        """Learn from scratch. The ensemble may call this several times."""
        raise NotImplementedError

    def parse(self, sentences: Sentences) -> Proposal:
        raise NotImplementedError

    def state(self) -> State:
        """Return what is to be saved, as JSON values and NumPy arrays."""
        raise NotImplementedError

    def load_state(self, state: State) -> None:
        raise NotImplementedError
