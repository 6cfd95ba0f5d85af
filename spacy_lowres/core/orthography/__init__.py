"""Respell a text as the training corpus would, so that no model meets an unfamiliar spelling."""

import hashlib
import json
import re
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..memo import Memo
from ..storage import State, are_indices, check_arrays
from ..words import Words, has_alphanumeric, strings
from .marks import Marks
from .truecaser import (
    AFTER,
    BEFORE,
    CASES,
    FIRST,
    INNER,
    LOWER,
    N_COLUMNS,
    TITLE,
    UNCASED,
    UPPER,
    Truecaser,
    case_of,
)

# A sentence's *pattern* has one character for each word:
#   .  punctuation           0  a number               x  a word of a script without capitals
#   a  lowercase             s  the same, and short    A  title case        I  one capital letter
#   U  capitals              S  the same, and short enough to be an acronym
# A text's patterns also have what the corpus says about a form that it lacks:
#   C  in title case, and known in lowercase           ?  a word whose case cannot be the corpus's
_MAX_SHORT, _MAX_ACRONYM = 3, 6
_HAS_CASE = re.compile("[^.0x]")
_IN_CAPITALS = re.compile("[.0I]*[US][.0IUS?]*")
_HAS_CAPITAL = re.compile("[ACIUS?]")
# Runs in capitals, whose true case is unknown. Two short words together are more often acronyms.
_FREE_WORDS = re.compile(r"[US](?:[0I]*[US]){2,}|[SI]{0,2}[U?][US?I]*")
_IMPOSSIBLE_WORDS = re.compile(r"\?+")

# For each case, the share of a corpus's words below which that case counts as an accident.
_LEAST_SHARES = np.array([0.01, 0.002, 0.01, 0])
_NEARLY_ALL = 0.75
# The log-odds in favour of leaving a word as it was typed: in a sentence without capitals, in one
# with a capital on every word, and in an ordinary sentence.
_LOWERCASE_BONUS, _TITLE_BONUS, _WORD_BONUS = 1.0, 0.5, 2.0
# If this share of capitalized forms also occur in lowercase, sentences begin with a capital.
_BOTH_CASES_SHARE = 0.1


class Orthography:
    """Restores a text's capitals and marks, given the forms of a corpus with their counts.

    counts: (forms, N_COLUMNS) as `truecaser` lays them out. Headings in capitals are left out.
    """

    def __init__(self, forms: list[str], counts: np.ndarray) -> None:
        check_arrays(counts.shape == (len(forms), N_COLUMNS), are_indices(counts, 2**31))
        self._forms, self._counts = forms, counts
        self._typed, self._firsts = Memo(self._describe), Memo(self._first_word)

    @classmethod
    def of_corpus(cls, words: Words) -> Self:
        cases = list(map(case_of, words.types))
        pattern = _pattern(map(_symbol, words.types, cases), words)
        is_ordinary = np.array([not _is_in_capitals(pattern[span]) for span in words.spans()])
        kept = is_ordinary[words.sentence_ids] | (is_ordinary.mean() < 0.5)
        is_first = words.are_first
        ids, inner = words.type_ids, kept & ~is_first
        counts = np.zeros((len(words.types), N_COLUMNS), dtype=np.int32)
        np.add.at(counts, (ids[kept], np.where(is_first, FIRST, INNER)[kept]), 1)
        seconds = np.flatnonzero(inner & np.roll(inner, 1) & (words.positions > 0))
        np.add.at(counts, (ids[seconds], BEFORE + np.take(cases, ids[seconds - 1])), 1)
        np.add.at(counts, (ids[seconds - 1], AFTER + np.take(cases, ids[seconds])), 1)
        used = np.flatnonzero(counts.any(1))
        return cls([words.types[i] for i in used], counts[used])

    @classmethod
    def of_vocabulary(cls, forms: Collection[str]) -> Self:
        """Build from forms without counts. One also known in lowercase likely began a sentence."""
        known, forms = set(forms), list(forms)
        is_title = np.array([case_of(form) == TITLE for form in forms], dtype=bool)
        is_first = is_title & np.array([form.lower() in known for form in forms], dtype=bool)
        is_first &= is_first.sum() > _BOTH_CASES_SHARE * is_title.sum()
        counts = np.zeros((len(forms), N_COLUMNS), dtype=np.int32)
        counts[:, FIRST], counts[:, INNER] = is_first, ~is_first
        return cls(forms, counts)

    def state(self) -> State:
        return {"forms": self._forms, "counts": self._counts}

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._forms, self._counts)

    @cached_property
    def digest(self) -> bytes:
        """A hash that is the same for all components that learned from the same corpus."""
        return hashlib.blake2b(json.dumps(self._forms).encode() + self._counts.tobytes()).digest()

    @cached_property
    def marks(self) -> Marks:
        return Marks(dict(zip(self._forms, self._counts[:, :BEFORE].sum(1).tolist(), strict=True)))

    @cached_property
    def _rows(self) -> dict[str, list[int]]:
        """The counts of each form, once look-alike marks are merged."""
        numbers: dict[str, int] = {}
        ids = [numbers.setdefault(self.marks.restore(form), len(numbers)) for form in self._forms]
        counts = np.zeros((len(numbers), N_COLUMNS), dtype=np.int64)
        np.add.at(counts, ids, self._counts)
        return dict(zip(numbers, counts.tolist(), strict=True))

    @cached_property
    def _case_counts(self) -> np.ndarray:
        """(cases, 2) how many words have each case, first in a sentence and elsewhere."""
        uses = np.zeros((len(CASES), 2))
        lettered = [i for i, form in enumerate(self._forms) if any(map(str.isalpha, form))]
        cases = [case_of(self._forms[i]) for i in lettered]
        np.add.at(uses, cases, self._counts[lettered, :BEFORE])
        return uses

    @cached_property
    def _cases(self) -> list[int]:
        """The cases that a word may have: all of them, if the corpus's script has no capitals."""
        uses = self._case_counts.sum(1)
        is_used = (uses >= _LEAST_SHARES * uses.sum()) | (uses[UNCASED] > uses.sum() / 2)
        # Acronyms are too rare to be ruled out by a small corpus that has other capitals.
        is_used[UPPER] |= is_used[TITLE] and is_used[LOWER]
        return np.flatnonzero(is_used[:UNCASED]).tolist()

    @cached_property
    def _usual_case(self) -> int:
        return int(self._case_counts.sum(1).argmax())

    @cached_property
    def _capitalizes_sentences(self) -> bool:
        return self._usual_case != UPPER and self._begin_sentences(TITLE, UPPER)

    @cached_property
    def _capitalizes_names_only(self) -> bool:
        return self._begin_sentences(LOWER)

    def _begin_sentences(self, *cases: int) -> bool:
        firsts = self._case_counts[:, FIRST]
        return bool(firsts.take(cases).sum() > _NEARLY_ALL * firsts.sum())

    @cached_property
    def _truecaser(self) -> Truecaser:
        return Truecaser(self._rows, self._cases)

    def _describe(self, typed: str) -> tuple[str, str]:
        """Return a form with the corpus's marks, and its symbol in a pattern."""
        form = self.marks.restore(typed)
        symbol = _symbol(form, case := case_of(form))
        if form in self._rows or case == UNCASED:
            return form, "S" if symbol == "U" else symbol
        if case not in self._cases:
            return form, "?"
        if case == UPPER and len(form) > _MAX_SHORT and self._truecaser.known(form):
            return form, "U"
        if case == TITLE and LOWER in map(case_of, self._truecaser.known(form)):
            return form, "C"
        return form, symbol

    def _first_word(self, form: str) -> str | None:
        """How the corpus would begin a sentence with this word, if it knows the word."""
        if not self._capitalizes_sentences and (form in self._rows or form.islower()):
            return form
        known = [other for other in self._truecaser.known(form) if other[1:] == form[1:]]
        usual = max(known, key=lambda other: self._rows[other][:BEFORE], default=None)
        if usual and usual.islower() and self._capitalizes_sentences:
            return self._truecaser.casing.capitalize(usual)
        return usual

    def restore(self, words: Words) -> Words:
        """Return the same sentences, with each word spelled as the corpus would spell it."""
        if not len(words):
            return words
        types, symbols = zip(*map(self._typed.__getitem__, words.types), strict=True)
        pattern = _pattern(symbols, words)
        changes: dict[int, str] = {}
        if _HAS_CASE.search(pattern):
            forms = strings(types)[words.type_ids].tolist()
            for span in words.spans():
                typed = forms[span]
                restored = self._restore_case(typed, pattern[span])
                if restored != typed:
                    changes |= dict(zip(range(span.start, span.stop), restored, strict=True))
        if self.marks.quotes and '"' in words.types:
            rows = np.flatnonzero(words.type_ids == words.types.index('"'))
            turns = np.arange(len(rows)) - rows.searchsorted(words.starts[rows])
            changes |= dict(zip(rows.tolist(), strings(self.marks.quotes)[turns % 2], strict=True))
        return words.respelled(list(types), changes)

    def _restore_case(self, forms: list[str], pattern: str) -> list[str]:
        """Return one sentence's forms in the corpus's case. The input list is not changed."""
        first = len(pattern) - len(pattern.lstrip("."))
        if first == len(pattern):
            return forms
        symbol, (is_free, bonus) = pattern[first], self._free_words(pattern)
        if symbol in "AI" and self._capitalizes_names_only and not self._firsts[forms[first]]:
            # The capital may belong to a name, or be just the typist's way to start a sentence.
            is_free = is_free or [False] * len(forms)
            is_free[first] = True
        if is_free:
            forms = self._truecaser.restore(forms, is_free, bonus)
        if symbol in "0x":
            return forms
        form = self._firsts[forms[first]]
        if not form and is_free and self._capitalizes_sentences and symbol not in "as":
            form = self._truecaser.casing.capitalize(forms[first])
        if not form or form == forms[first]:
            return forms
        return [*forms[:first], form, *forms[first + 1 :]]

    def _free_words(self, pattern: str) -> tuple[list[bool], float]:
        """Flag the words to recase ([] if none), and give the bonus for keeping them as typed."""
        if not _HAS_CAPITAL.search(pattern):
            return [True] * len(pattern) if self._capitalizes_sentences else [], _LOWERCASE_BONUS
        if self._usual_case in (LOWER, TITLE) and _is_in_capitals(pattern):
            return [True] * len(pattern), 0.0
        if _is_in_title_case(pattern):
            return [symbol in "ACU?" for symbol in pattern], _TITLE_BONUS
        is_free: list[bool] = []
        finder = _IMPOSSIBLE_WORDS if self._usual_case == UPPER else _FREE_WORDS
        for run in finder.finditer(pattern):
            is_free = is_free or [False] * len(pattern)
            is_free[run.start() : run.end()] = [True] * len(run[0])
        return is_free, _WORD_BONUS


def _symbol(form: str, case: int) -> str:
    if case == UNCASED:
        return "x" if any(map(str.isalpha, form)) else "0" if has_alphanumeric(form) else "."
    n_letters = len(form) if form.isalpha() else sum(map(str.isalpha, form))
    if case == UPPER:
        return "U" if n_letters > _MAX_ACRONYM else "S"
    if case == TITLE:
        return "A" if n_letters > 1 else "I"
    return "a" if n_letters > _MAX_SHORT else "s"


def _pattern(symbols: Iterable[str], words: Words) -> str:
    """Return the pattern of a batch of words, given the symbol of each word type."""
    return np.frombuffer("".join(symbols).encode(), np.uint8)[words.type_ids].tobytes().decode()


def _is_in_capitals(pattern: str) -> bool:
    return _IN_CAPITALS.fullmatch(pattern) is not None


def _is_in_title_case(pattern: str) -> bool:
    """Whether all but short words have a capital, including a common word after the first."""
    if "a" in pattern or "C" not in pattern.lstrip(".")[1:]:
        return False
    return pattern.count("A") + pattern.count("C") > max(2, 2 * pattern.count("s"))
