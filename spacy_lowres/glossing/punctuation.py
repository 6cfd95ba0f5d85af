"""Punctuation, which is no word's neighbour and has no morphemes to find.

Marks only describe the gaps between words, so it does not matter whether they were typed apart.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from ..core.hashing import hash_strings
from ..core.storage import BuiltFromState, State, check_arrays
from ..core.words import BLANK, Words, has_alphanumeric, offsets_of
from .spelling import split_punctuation
from .tiers import Morph, Morphs

# Stands for a cell that repeats its mark, so that one mark shows how others are treated.
_ITSELF = "\0"


class Text(NamedTuple):
    """N words without their punctuation, in the S sentences that have any.

    gaps: (N, 2) keys of the punctuation before and after each word.
    rows: (N,) each word's index among the words and marks that it came from.
    """

    words: Words
    gaps: np.ndarray
    translations: Sequence[str]
    rows: np.ndarray

    @classmethod
    def from_words(cls, words: Words, translations: Sequence[str], letter_marks: str) -> Self:
        pieces = [
            split_punctuation(form, letter_marks) if has_alphanumeric(form) else (form, "", "")
            for form in words.types
        ]
        forms, rows, gaps, lengths, kept = [], [], [], [], []
        type_ids = words.type_ids.tolist()
        for span, translation in zip(words.spans(), translations, strict=True):
            between = [BLANK]
            for row in range(span.start, span.stop):
                before, letters, after = pieces[type_ids[row]]
                between[-1] += before
                if letters:
                    forms.append(letters)
                    rows.append(row)
                    between.append(after)
            if len(between) > 1:
                gaps += between
                lengths.append(len(between) - 1)
                kept.append(translation)
        bare = Words.from_forms(forms, offsets_of(lengths))
        keys, places = hash_strings(gaps), np.arange(len(bare)) + bare.sentence_ids
        return cls(bare, keys[places[:, None] + [0, 1]], kept, np.array(rows, np.int64))

    def select(self, sentences: np.ndarray) -> tuple["Text", np.ndarray]:
        """Return those sentences, and the indices of their words in this text."""
        words, own = self.words.select(sentences)
        translations = [self.translations[i] for i in sentences]
        return Text(words, self.gaps[own], translations, self.rows[own]), own

    def batches(self, max_words: int) -> Iterator["Text"]:
        if len(self.words) > max_words:
            groups = (self.words.offsets[1:] - 1) // max_words
            for sentences in np.split(np.arange(len(groups)), np.flatnonzero(np.diff(groups)) + 1):
                yield self.select(sentences)[0]
        elif len(self.words):
            yield self


class MarkGlosses(BuiltFromState):
    """What a corpus writes under its marks: nothing, the mark itself, or a label such as PUNC."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._counts: defaultdict[str, Counter[Morph]] = defaultdict(Counter)
        self._overall: Counter[Morph] = Counter()
        for mark, form, gloss, tag, count in state["counts"]:
            check_arrays(count > 0)
            self._counts[mark][Morph(form, gloss, tag)] += count
            self._overall[Morph(form, gloss, tag)] += count

    @classmethod
    def fit(cls, words: Words, gold: Sequence[Morphs]) -> Self:
        is_done = words.count(np.array(list(map(bool, gold))))[words.sentence_ids] > 0
        is_mark = ~np.array(list(map(has_alphanumeric, words.types)))[words.type_ids]
        counts: Counter[tuple[str, ...]] = Counter()
        for row in np.flatnonzero(is_done & is_mark).tolist():
            mark, morph = words.forms[row], gold[row][0] if len(gold[row]) == 1 else Morph()
            counts[mark, *(_ITSELF if cell == mark else cell for cell in morph[:3])] += 1
        return cls({"counts": [[*cells, count] for cells, count in sorted(counts.items())]})

    def analyse(self, mark: str) -> tuple[Morph, float]:
        """Return a mark's cells, which may all be blank, and the chance that they are right."""
        own = self._counts.get(mark, Counter())
        # A word's gloss that stands under a mark just once is a slip in lining up the tiers.
        seen = [m for m, n in own.items() if n > 1 or not has_alphanumeric(m.gloss + m.form)]
        usual = [m for m, n in self._overall.items() if n > 1 and 2 * n > self._overall.total()]
        probs = {
            morph: (own[morph] + self._overall[morph] / (self._overall.total() + 1))
            / (own.total() + 1)
            for morph in (*seen, *usual)
        }
        best = max(probs, key=probs.__getitem__, default=Morph())
        form, gloss, tag = (mark if cell == _ITSELF else cell for cell in best[:3])
        return Morph(form, gloss, tag), probs.get(best, 0.0)
