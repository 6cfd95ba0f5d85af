"""A batch of sentences, with the analyses on offer for each word."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..core.hashing import hash_strings
from ..core.words import BLANK, offsets_of
from .knowledge import Knowledge
from .lattice import Query, search
from .morpheme_tags import Path
from .punctuation import Text
from .spelling import lowered
from .tiers import Morphs
from .translations import Links, Translations, letter_rows, runs


class Context(NamedTuple):
    """What compiled loops know of N words in S sentences, and of their translations."""

    offsets: np.ndarray  # (S + 1,)
    queries: np.ndarray  # (N,) each word's query
    drafts: np.ndarray  # (N,)
    spellings: np.ndarray  # (N,) keys
    gaps: np.ndarray  # (N, 2) keys of the punctuation before and after each word
    are_capitalised: np.ndarray  # (N,)
    translation_offsets: np.ndarray  # (S + 1,)
    translation_ids: np.ndarray  # The type of each of the translations' words, of T in all.
    translation_marks: np.ndarray  # The code of the punctuation after each of those words, or 0.
    translation_keys: np.ndarray  # (T,)
    translation_letters: np.ndarray  # (T, letters)
    translation_frequencies: np.ndarray  # (T,)
    gloss_letters: np.ndarray  # (M, 2, letters) for each morpheme of the inventory
    peaks: np.ndarray  # (M,) the probability of each morpheme's likeliest translation
    links: Links


class Candidates:
    """Each word's options are its query's paths, and last the option that none is right.

    offsets: (N + 1,) each word's options.
    word_ids, path_ids: (O,) each option's word and path. The last option's path is -1.
    drafts: (N,) each word's first path, which stands for it when its neighbours are ranked.
    """

    def __init__(self, knowledge: Knowledge, text: Text, given: Sequence[Morphs]) -> None:
        words = self.words = text.words
        self.knowledge, self.given, self._gaps = knowledge, given, text.gaps
        self.translations = Translations.from_texts(text.translations)
        spellings = list(map(lowered, words.types))
        index: dict[tuple[str, Morphs], int] = {}
        pairs = zip(map(spellings.__getitem__, words.type_ids.tolist()), given, strict=True)
        self.query_ids = np.array([index.setdefault(pair, len(index)) for pair in pairs], np.int64)
        self.queries = [Query(*pair) for pair in index]
        self.paths = search(knowledge.inventory.tables, self.queries)
        starts, ends = self.paths.offsets[self.query_ids], self.paths.offsets[self.query_ids + 1]
        self.drafts, self.offsets = starts, offsets_of(ends + 1 - starts)
        self.word_ids, self.path_ids = runs(starts, ends + 1)
        self.path_ids[self.offsets[1:] - 1] = -1

    def letters(self, word: int) -> str:
        """Return what a word's paths run over, in its own case."""
        if self.queries[self.query_ids[word]].is_segmented:
            return BLANK.join(morph.form for morph in self.given[word])
        return self.words.forms[word]

    def morphemes(self, path: int) -> Path:
        return tuple([step[0] for step in self.paths.of(path)])

    @cached_property
    def context(self) -> Context:
        type_ids, translations = self.words.type_ids, self.translations
        model = self.knowledge.translation_model
        return Context(
            self.words.offsets,
            self.query_ids,
            self.drafts,
            hash_strings(query.spelling for query in self.queries)[self.query_ids],
            self._gaps,
            np.array([form[:1].isupper() for form in self.words.types], bool)[type_ids],
            translations.offsets,
            translations.type_ids,
            np.array([ord(mark.strip()[:1] or "\0") for mark in translations.marks], np.int64),
            hash_strings(translations.types),
            letter_rows(translations.types),
            model.frequencies(translations.types),
            self.knowledge.gloss_letters,
            self.knowledge.peaks,
            model.links,
        )
