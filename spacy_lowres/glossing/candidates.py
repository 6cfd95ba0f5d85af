"""A batch of sentences, with the analyses on offer for each word."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..core.hashing import hash_strings
from ..core.words import BLANK, Words, offsets_of
from .alignment import AlignedWord
from .concordance import Concordance
from .inventory import Inventory, Stem
from .lattice import Query, search
from .spelling import lowered, split_punctuation
from .tiers import Morphs
from .translations import (
    Links,
    TranslationModel,
    Translations,
    gloss_letters,
    letter_rows,
    runs,
)


class Context(NamedTuple):
    """What compiled loops know of N words in S sentences, and of their translations."""

    offsets: np.ndarray  # (S + 1,)
    queries: np.ndarray  # (N,) each word's query
    drafts: np.ndarray  # (N,)
    spellings: np.ndarray  # (N,) keys
    punctuation: np.ndarray  # (N, 2) keys of what touches a word on its left and its right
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


class Knowledge:
    """All that is counted from a corpus, as opposed to the weights that are trained on it."""

    def __init__(
        self,
        sentences: Sequence[Sequence[AlignedWord]],
        dictionary: Sequence[Stem],
        translation_model: TranslationModel,
        letter_marks: str,
    ) -> None:
        """`letter_marks` has the punctuation that counts as letters."""
        self.inventory = Inventory(Counter(chain.from_iterable(sentences)), dictionary)
        self.concordance = Concordance(sentences)
        self.translation_model, self.letter_marks = translation_model, letter_marks
        self.peaks = np.array([translation_model.peaks.get(g, 0.0) for g in self.inventory.glosses])
        self.gloss_letters = gloss_letters(self.inventory.glosses)


class Candidates:
    """Each word's options are its query's paths, and last the option that none is right.

    offsets: (N + 1,) each word's options.
    word_ids, path_ids: (O,) each option's word and path. The last option's path is -1.
    drafts: (N,) each word's first path, which stands for it when its neighbours are ranked.
    """

    def __init__(
        self,
        knowledge: Knowledge,
        words: Words,
        translations: Sequence[str],
        given: Sequence[Morphs],
    ) -> None:
        self.knowledge, self.words, self.given = knowledge, words, given
        self.translations = Translations.from_texts(translations)
        self._pieces = [split_punctuation(form, knowledge.letter_marks) for form in words.types]
        spellings = [lowered(letters) for _, letters, _ in self._pieces]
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
        return self._pieces[self.words.type_ids[word]][1]

    @cached_property
    def context(self) -> Context:
        type_ids, translations = self.words.type_ids, self.translations
        model = self.knowledge.translation_model
        marks = hash_strings(mark for piece in self._pieces for mark in piece[::2]).reshape(-1, 2)
        return Context(
            self.words.offsets,
            self.query_ids,
            self.drafts,
            hash_strings(query.spelling for query in self.queries)[self.query_ids],
            marks[type_ids],
            np.array([letters[:1].isupper() for _, letters, _ in self._pieces], bool)[type_ids],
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
