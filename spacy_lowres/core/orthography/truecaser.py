"""Truecasing: restore the case of words that were typed without it, as in a heading."""

import math
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from ..memo import Memo
from ..spelling import Casing, spelling_key

LOWER, TITLE, UPPER, UNCASED = CASES = range(4)
# The columns of a form's counts: its uses as a sentence's first word and elsewhere, and then how
# often a word of each case stood before it and after it.
FIRST, INNER, BEFORE, AFTER, N_COLUMNS = 0, 1, 2, 6, 10

_ORDER = 4
_START, _END = "\t" * (_ORDER - 1), "\n"
_USUAL_LENGTHS = {LOWER: 7, TITLE: 7, UPPER: 3}
# Acronyms are few, so their character model underrates any new one.
_NEW_ACRONYM_RATE = 2.0
_ANY_CHARACTER = 1 / 60
# A character model counts the same evidence several times over, so its scores are scaled down.
_LETTERS_WEIGHT = 0.5
# The weight of each estimate's prior, as a number of occurrences.
_GRAM_PRIOR, _WORD_PRIOR, _CONTEXT_PRIOR = 3.0, 0.5, 10.0
# The share of new words with a capital that are common words in a name.
_COMMON_WORDS_IN_NAMES = 0.3
# Names come in runs, so the prior gives this extra weight to a neighbour's having the same case.
_SAME_CASE = 0.3
# Capitals mark names if at least this share of the words that have one is followed by another.
_RUNS_OF_NAMES = 0.2
# Text in capitals often leaves these accents out, and Greek always does.
_ACCENTS = re.compile("[\u0300-\u0302\u0313\u0314\u0342]")
# The log-odds against reading `I` as `i`. It offsets how much commoner initial `i` is than `ı`.
_MISSING_DOT_COST = 4.0
_MAX_PIECES = 7
_MAX_LETTERS = 40


def case_of(form: str) -> int:
    """Classify a form. `UPPER` needs two capitals and no small letter; else its initial decides."""
    if form.islower():
        return LOWER
    if form.lower() == form.upper():
        return UNCASED
    capitals = [not c.islower() for c in form if c.islower() or c.istitle()]
    if not capitals:
        return UNCASED
    return UPPER if all(capitals) and len(capitals) > 1 else TITLE if capitals[0] else LOWER


class Choice(NamedTuple):
    """A spelling, with the log of how much likelier its case is for this word than for any."""

    form: str
    case: int
    score: float


class _CharacterModel:
    """Character n-grams with Witten-Bell smoothing, and the words' lengths."""

    def __init__(self, words: Sequence[str], usual_length: float) -> None:
        lengths = np.log([*map(len, words), usual_length, usual_length])
        self._mean, self._deviation = float(lengths.mean()), max(float(lengths.std()), 0.3)
        self._grams = Counter(
            text[end - size : end]
            for text in (_START + word + _END for word in words)
            for end in range(_ORDER, len(text) + 1)
            for size in range(1, _ORDER + 1)
        )
        self._histories: dict[str, list[float]] = defaultdict(lambda: [0, 0])
        for gram, count in self._grams.items():
            history = self._histories[gram[:-1]]
            history[0] += count + _GRAM_PRIOR
            history[1] += _GRAM_PRIOR
        self._histories = dict(self._histories)
        self._scores = Memo(self._score)

    def _score(self, gram: str) -> float:
        prob = _ANY_CHARACTER
        for start in reversed(range(_ORDER)):
            if not (history := self._histories.get(gram[start:-1])):
                break
            prob = (self._grams.get(gram[start:], 0) + history[1] * prob) / history[0]
        return math.log(prob)

    def length_score(self, word: str) -> float:
        """Score a word's length, which n-grams model badly, by Student's t on its logarithm."""
        distance = (math.log(len(word)) - self._mean) / self._deviation
        return -math.log(self._deviation) - 2.5 * math.log1p(distance**2 / 4)

    def log_prob(self, word: str) -> float:
        text = _START + word[:_MAX_LETTERS] + _END
        return sum(self._scores[text[i : i + _ORDER]] for i in range(len(text) - _ORDER + 1))


class Truecaser:
    """A hidden Markov model of case.

    A word's case is foretold by its counts in the corpus, by its letters, and by the cases that
    usually stand beside its neighbours.

    counts: each form's row of `N_COLUMNS` counts.
    cases: those that the corpus uses, which are all that a word can be given.
    """

    def __init__(self, counts: Mapping[str, list[int]], cases: Sequence[int]) -> None:
        self._counts, self._cases, self.casing = counts, cases, Casing.of(counts)
        self._by_key: dict[str, list[str]] = defaultdict(list)
        self._by_case: list[list[str]] = [[] for _ in CASES]
        totals = np.zeros((len(CASES), N_COLUMNS))
        for form, row in sorted(counts.items(), key=lambda item: -item[1][INNER]):
            self._by_key[spelling_key(form)].append(form)
            if row[INNER]:
                self._by_case[case_of(form)].append(form)
        for case, forms in enumerate(self._by_case):
            totals[case] += np.sum([counts[form] for form in forms], 0)
        shares = (totals[:, INNER] + 1) / (totals[:, INNER] + 1).sum()
        self._shares = shares.tolist()
        self._before = _smoothed(totals[:, BEFORE:AFTER], shares).tolist()
        self._after = _smoothed(totals[:, AFTER:], shares).tolist()
        self._choices, self._contexts = Memo(self._list_choices), Memo(self._context)

    @cached_property
    def _models(self) -> list[_CharacterModel]:
        return [
            _CharacterModel(list(map(self.casing.lower, self._by_case[case])), length)
            for case, length in _USUAL_LENGTHS.items()
        ]

    @cached_property
    def _by_unaccented_key(self) -> dict[str, list[str]]:
        return {_unaccented(key): forms for key, forms in reversed(self._by_key.items())}

    def known(self, typed: str) -> list[str]:
        """The corpus's forms that differ from this one in case alone, the commonest first."""
        key = spelling_key(typed)
        if key not in self._by_key and case_of(typed) == UPPER:
            return self._by_unaccented_key.get(unicodedata.normalize("NFD", key), [])
        forms = self._by_key.get(key, [])
        # Only a plain `I` leaves open whether there is a dot.
        return [form for form in forms if not any(map(_differ_by_dot, form, typed))]

    def _lowered(self, typed: str, has_dotted_capital: bool) -> str:
        """Lowercase a form. Where the alphabet has `ı`, `I` may also stand for an untyped `İ`."""
        pieces = [self.casing.lower(piece) for piece in typed.split("I")]
        if not self.casing.dotless or has_dotted_capital or not 1 < len(pieces) <= _MAX_PIECES:
            return self.casing.lower(typed)
        ways = product(*([piece + "ı", piece + "i"] for piece in pieces[:-1]), pieces[-1:])
        cost = _MISSING_DOT_COST * (case_of(typed) == TITLE)
        log_prob = self._models[LOWER].log_prob
        return max(map("".join, ways), key=lambda way: log_prob(way) - cost * way.count("i"))

    def _odds(self, lower: str) -> list[float]:
        """Return the unnormalized probability of each case for a new word with these letters."""
        fits = [
            math.exp(_LETTERS_WEIGHT * model.log_prob(lower) + model.length_score(lower))
            for model in self._models
        ]
        fits[TITLE] += _COMMON_WORDS_IN_NAMES * (fits[LOWER] - fits[TITLE])
        fits[UPPER] *= _NEW_ACRONYM_RATE
        return [(len(self._by_case[case]) + 0.5) * fit for case, fit in enumerate(fits)]

    def _list_choices(self, word: tuple[str, bool]) -> list[Choice]:
        """List the spellings of a word, given as its form and whether its sentence has an `İ`."""
        typed, has_dotted_capital = word
        if (own := case_of(typed)) == UNCASED:
            return [Choice(typed, UNCASED, 0.0)]
        known = self.known(typed)
        lower = self.casing.lower(known[0]) if known else self._lowered(typed, has_dotted_capital)
        ways = {LOWER: lower, TITLE: self.casing.capitalize(lower), UPPER: self.casing.upper(lower)}
        ways[own] = typed
        forms = {case: ways[case] for case in self._cases}
        if own != UPPER and LOWER in forms:  # A new word is no acronym unless it was typed as one.
            forms.pop(UPPER, None)
        forms |= {case_of(form): form for form in reversed(known) if self._counts[form][INNER]}
        if len(forms) == 1:
            return [Choice(form, case, 0.0) for case, form in forms.items()]
        odds, choices = self._odds(lower), []
        for case, form in forms.items():
            uses: float = self._counts[form][INNER] if form in self._counts else 0
            uses += _WORD_PRIOR * odds[case] / sum(odds[other] for other in forms)
            choices.append(Choice(form, case, math.log(uses / self._shares[case])))
        return choices

    def _context(self, form: str) -> tuple[list[float], list[float]]:
        """Return the log-probability of each case before the form, and of each case after it.

        The first is relative to other words of the form's case.
        """
        case, row = case_of(form), self._counts.get(form, [0] * N_COLUMNS)

        def logs(counts: list[int], prior: list[float]) -> list[float]:
            total = sum(counts) + _CONTEXT_PRIOR
            pairs = zip(counts, prior, strict=True)
            return [math.log((count + _CONTEXT_PRIOR * share) / total) for count, share in pairs]

        usual = self._before[case]
        before = [own - math.log(usual[i]) for i, own in enumerate(logs(row[BEFORE:AFTER], usual))]
        return before, logs(row[AFTER:], self._after[case])

    def restore(self, forms: Sequence[str], is_free: Sequence[bool], bonus: float) -> list[str]:
        """Recase the words of a sentence that are flagged `is_free`, by Viterbi's algorithm.

        bonus: what is added to the log-probability of a word that stays as it was typed.
        """
        has_dotted_capital = "İ" in "".join(forms)
        # Each path is its score, its last choice and the path before that.
        paths: list[tuple] = [(0.0, Choice("", UNCASED, 0.0), None)]
        for typed, free in zip(forms, is_free, strict=True):
            fixed = [Choice(typed, case_of(typed), 0.0)]
            choices = self._choices[typed, has_dotted_capital] if free else fixed
            afters = [self._contexts[path[1].form][1] for path in paths]
            extended = []
            for choice in choices:
                before = self._contexts[choice.form][0]
                scores = [
                    path[0] + after[choice.case] + before[path[1].case]
                    for path, after in zip(paths, afters, strict=True)
                ]
                best = max(scores)
                score = best + choice.score + bonus * (choice.form == typed)
                extended.append((score, choice, paths[scores.index(best)]))
            paths = extended
        path, restored = max(paths, key=lambda path: path[0]), []
        while path[2]:
            restored.append(path[1].form)
            path = path[2]
        return self._without_lone_capitals(restored[::-1], is_free)

    def _without_lone_capitals(self, forms: list[str], is_free: Sequence[bool]) -> list[str]:
        """Lowercase each common word that has a capital but is not part of a longer name.

        This is skipped if capitals seldom come in runs, as where they mark all nouns.
        """
        if self._after[TITLE][TITLE] < _RUNS_OF_NAMES:
            return forms
        cases = [UNCASED, *map(case_of, forms), UNCASED]
        for i, form in enumerate(forms):
            is_alone = cases[i + 1] == TITLE and not {cases[i], cases[i + 2]} & {TITLE, UPPER}
            if is_free[i] and is_alone and (lower := self.casing.lower(form)) in self._counts:
                forms[i] = lower
        return forms


def _smoothed(counts: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Turn each row of counts (cases, cases) into a smoothed distribution."""
    prior = (1 - _SAME_CASE) * shares + _SAME_CASE * np.eye(len(shares))
    counts = counts + _CONTEXT_PRIOR * prior
    return counts / counts.sum(1, keepdims=True)


def _differ_by_dot(one: str, other: str) -> bool:
    return (one == "ı" and other in "iİ") or (other == "ı" and one in "iİ")


def _unaccented(key: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFD", key))
