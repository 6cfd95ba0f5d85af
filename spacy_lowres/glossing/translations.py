"""Free translations, and how their words go with glosses."""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ..core.compiled import inlined
from ..core.hashing import build_table, find, hash_strings
from ..core.storage import BuiltFromState, State, are_indices, check_arrays
from ..core.words import offsets_of
from .spelling import bare_letters

# Words are compared by so many of their first letters.
N_LETTERS = 12
# So many words of a gloss such as `walking.stick` are looked for in the translation.
_GLOSS_WORDS = 2
# Each word of a sentence is compared with each of its translation, so the rest is left unread.
_MAX_WORDS = 200
_ROUNDS = 5
# Added to each gloss's count, so that a rare gloss does not claim all of its sentence (Moore 2004).
_SMOOTHING = 2.0
_MIN_PROB = 0.004
_SEPARATOR = r"[\s!-&(-/:-@\[-`{-~¡«»¿\u2010-\u2018\u201a-\u2027\u3001\u3002]"
_WORD = re.compile(f"['’]*([^'’{_SEPARATOR[1:]}[^{_SEPARATOR[1:]}*)({_SEPARATOR}*)")


def split_words(text: str) -> list[tuple[str, str]]:
    """Return each word with the spaces and punctuation after it."""
    return _WORD.findall(unicodedata.normalize("NFC", text))


def letter_rows(words: Sequence[str]) -> np.ndarray:
    """Return (words, N_LETTERS + 1): unaccented lowercase code points, and last their number."""
    bare = [bare_letters(word.lower())[:N_LETTERS] for word in words]
    rows = np.array(bare, f"U{N_LETTERS + 1}").view(np.int32).reshape(-1, N_LETTERS + 1)
    rows[:, -1] = list(map(len, bare))
    return rows


def gloss_letters(glosses: Sequence[str]) -> np.ndarray:
    """Return (glosses, 2, N_LETTERS + 1): the `letter_rows` of each gloss's longest words."""
    words = []
    for gloss in glosses:
        own = [gloss] if gloss.isalpha() else [word for word, _ in split_words(gloss)]
        # Labels such as PST are not words of the translation's language.
        own = sorted((w for w in own if len(w) == 1 or not w.isupper()), key=len, reverse=True)
        words += [*own, *[""] * _GLOSS_WORDS][:_GLOSS_WORDS]
    return letter_rows(words).reshape(-1, _GLOSS_WORDS, N_LETTERS + 1)


@inlined
def resemblance(glosses: np.ndarray, gloss: int, words: np.ndarray, word: int) -> float:
    """Return how far a translation's word looks like a gloss, from 0 to 1, by how both start."""
    best = 0.0
    for k in range(_GLOSS_WORDS):
        size, other = glosses[gloss, k, N_LETTERS], words[word, N_LETTERS]
        shared = 0
        while shared < size and glosses[gloss, k, shared] == words[word, shared]:
            shared += 1
        if shared >= 3 or shared == size == other or 2 == shared == size:
            match = shared / size * (2 * shared / (size + other))
            best = max(best, match * (0.6 if k else 1.0))
    return best


def _numbered(tokens: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """Return the types and the tokens' ids. Sorting the types hides the order of the text."""
    index = {token: i for i, token in enumerate(sorted(set(tokens)))}
    return list(index), np.fromiter(map(index.__getitem__, tokens), np.int64, len(tokens))


class Translations(NamedTuple):
    """The words of S translations, of T lowercase types. One that is missing has no words."""

    words: list[str]
    marks: list[str]
    types: list[str]
    type_ids: np.ndarray
    offsets: np.ndarray

    @classmethod
    def from_texts(cls, texts: Sequence[str]) -> Self:
        sentences = [split_words(text)[:_MAX_WORDS] for text in texts]
        words = [word for sentence in sentences for word, _ in sentence]
        marks = [mark for sentence in sentences for _, mark in sentence]
        types, ids = _numbered([word.lower() for word in words])
        return cls(words, marks, types, ids, offsets_of([len(own) for own in sentences]))


class Links(NamedTuple):
    """P(word | gloss) for compiled loops."""

    table: np.ndarray
    probs: np.ndarray


@inlined
def link_prob(links: Links, gloss_key: int, word_key: int) -> float:
    row = find(links.table, gloss_key * 31 + word_key)
    return links.probs[row] if row >= 0 else 0.0


class TranslationModel(BuiltFromState):
    """IBM Model 1 (Brown et al. 1993): each word of a translation comes from one of the glosses."""

    def __init__(self, state: State) -> None:
        self._state = state
        glosses, words = state["glosses"], state["words"]
        gloss_ids, word_ids = state["pairs"]
        counts, word_counts = state["counts"].astype(np.float64), state["word_counts"]
        check_arrays(
            are_indices(gloss_ids, len(glosses)),
            are_indices(word_ids, len(words)),
            len(counts) == len(gloss_ids),
            len(word_counts) == len(words),
        )
        totals = np.bincount(gloss_ids, counts, len(glosses)) + _SMOOTHING
        keys = hash_strings(glosses)[gloss_ids] * 31 + hash_strings(words)[word_ids]
        self.links = Links(build_table(keys), counts / totals[gloss_ids])
        peaks = np.zeros(len(glosses))
        np.maximum.at(peaks, gloss_ids, self.links.probs)
        # The probability of each gloss's likeliest word. If that is high, its absence tells.
        self.peaks = dict(zip(glosses, peaks.tolist(), strict=True))
        self._word_counts = dict(zip(words, word_counts.tolist(), strict=True))
        self._n_words = int(word_counts.sum())
        # For each word, the gloss that it most often comes from, and the share of times it does.
        self.sources: dict[str, tuple[str, float]] = {
            words[word_ids[i]]: (glosses[gloss_ids[i]], counts[i] / (word_counts[word_ids[i]] + 1))
            for i in np.argsort(counts, kind="stable").tolist()
        }

    @classmethod
    def fit(cls, glosses: Sequence[Sequence[str]], translations: Translations) -> Self:
        """Learn from each sentence's glosses. A sentence with none is skipped."""
        kept = [own[: 4 * _MAX_WORDS] for own in glosses]
        names, gloss_ids = _numbered([gloss for own in kept for gloss in own])
        gloss_offsets = offsets_of([len(own) for own in kept])
        sentences = np.arange(len(kept)).repeat(np.diff(translations.offsets))
        tokens, sources = runs(gloss_offsets[sentences], gloss_offsets[sentences + 1])
        n_types, type_ids = max(len(translations.types), 1), translations.type_ids
        pairs, pair_ids = np.unique(gloss_ids[sources] * n_types + type_ids[tokens], False, True)
        pairs = np.stack(np.divmod(pairs, n_types))
        is_glossed = np.diff(gloss_offsets)[sentences] > 0
        word_counts = np.bincount(type_ids[is_glossed], minlength=len(translations.types))
        background = word_counts[type_ids] / max(word_counts.sum(), 1)
        # Starting from the pairs that look alike settles what a few sentences leave open.
        starts = letter_rows(names)[pairs[0], :3] == letter_rows(translations.types)[pairs[1], :3]
        boosts = np.where(starts.all(1), 10.0, 1.0)
        probs = np.full(len(boosts), 0.01)
        for _ in range(_ROUNDS):
            weights = (probs * boosts)[pair_ids]
            weights /= (np.bincount(tokens, weights, len(type_ids)) + 2 * background)[tokens]
            counts = np.bincount(pair_ids, weights, len(boosts))
            probs = counts / (np.bincount(pairs[0], counts) + _SMOOTHING)[pairs[0]]
        used = probs >= _MIN_PROB
        state = {"glosses": names, "words": translations.types, "word_counts": word_counts}
        arrays = {"pairs": pairs[:, used].astype(np.int32), "counts": counts[used].astype("f4")}
        return cls(state | arrays)

    def frequencies(self, words: Sequence[str]) -> np.ndarray:
        """Return each lowercase word's smoothed share of the training translations."""
        counts = np.array([self._word_counts.get(word, 0) for word in words], np.float64)
        return (counts + 0.5) / (self._n_words + 100)


def runs(starts: np.ndarray, ends: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """List every index from each start to its end. Return the run that each is in, and itself."""
    lengths = ends - starts
    owners = np.arange(len(starts)).repeat(lengths)
    return owners, np.arange(len(owners)) + (starts - offsets_of(lengths)[:-1])[owners]
