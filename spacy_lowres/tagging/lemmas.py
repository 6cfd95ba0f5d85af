"""Lemmatize a known form as the corpus does, and any other by its best-ranked edit."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, compress, count, repeat
from operator import itemgetter, ne, not_
from typing import NamedTuple

import numpy as np

from ..core.hashing import hash_strings
from ..core.memo import Memo
from ..core.spelling import Casing
from ..core.storage import BuiltFromState, State
from ..core.words import BLANK, strings
from ..segmentation.addresses import is_address
from .lemma_casing import LemmaCasing, Word, find_habits, shape_of, usual_values
from .lemma_edits import Edit, EditExample, Edits
from .lemma_ranker import LemmaRanker
from .lemma_reduplication import COPY, fold_copy, unfold

_MAX_LENGTH = 60
_JOINERS = frozenset("'\u2019-:")
_KEYS: Memo[str, int] = Memo(lambda cell: hash_strings([cell]).item())


class Lemmas(NamedTuple):
    """Each (N,): the lemmas, the lemmatizer's confidence, and whether the corpus has the form."""

    values: np.ndarray
    probs: np.ndarray
    are_known: np.ndarray


def is_own_lemma(form: str) -> bool:
    """Whether an unseen form is no ordinary word, so that no edit applies to it."""
    return len(form) > _MAX_LENGTH or (not form.isalpha() and is_address(form))


def _contexts(words: Sequence[Word], shapes: Iterable[str]) -> np.ndarray:
    """Return the keys (words, 3) of each word's tag, fine tag and shape, for the ranker."""
    cells = chain(map(itemgetter(1), words), map(itemgetter(2), words), shapes)
    contexts = np.fromiter(map(_KEYS.__getitem__, cells), np.int64).reshape(3, -1)
    contexts[1] += contexts[0]
    return contexts.T.copy()


class Lemmatizer(BuiltFromState):
    """Ranks the candidate lemmas of an unseen form with a log-linear model.

    It works in lowercase, and then gives the lemma the case that is usual for its tag and shape.
    """

    def __init__(self, state: State) -> None:
        self._state = state
        self._known = state["known"]
        self._casing = Casing.of(self._known)
        lemmas = {lemma for by_tag in self._known.values() for lemma, _ in by_tag.values()}
        self._lemma_endings = {
            lemma[-1] for lemma in lemmas if len(lemma) > 1 and lemma[0].isalnum()
        }
        self._cases = LemmaCasing(state["casings"], self._casing, lemmas)
        # Where forms differ in case alone, an unseen variant takes the lowercase one's lemmas.
        self._folded = {
            self._casing.lower(form): self._known[form]
            for form in sorted(self._known, key=str.islower)
        }
        self._edits, self._ranker = Edits(state["edits"]), LemmaRanker(state["scorer"])
        # The edits of format 1 spell out the copy in a reduplicated word.
        self._folds_copies = state.get("folds_copies", False)
        # Caches each word's result. That of an unseen form is None until `__call__` has guessed it.
        self._results = Memo(self._look_up)

    @classmethod
    def fit(cls, words: Sequence[Word], lemmas: Sequence[str], *, seed: int) -> "Lemmatizer":
        pairs = [pair for pair in zip(words, lemmas, strict=True) if pair[1] != BLANK]
        entries: dict[tuple[str, str, str], Word] = {}
        edits, lower = {}, Casing.of({word[0] for word, _ in pairs}).lower
        for word, cased in dict.fromkeys(pairs):
            if max(len(word[0]), len(cased)) > _MAX_LENGTH:
                continue
            form, lemma = fold_copy(lower(word[0])), fold_copy(lower(cased))
            if (edit := Edit.between(form, lemma)) and COPY not in edit.front + edit.back:
                entries.setdefault((form, word[1], lemma), word)
                edits[form, lemma] = edit
        entries = dict(sorted(entries.items()))  # The examples of one form must be together.
        contexts = _contexts(
            list(entries.values()), (shape_of(word[0]) for word in entries.values())
        )
        inventory, examples = Edits.collect(
            [
                EditExample(form, lemma, tag, edits[form, lemma])
                for (form, _, lemma), tag in zip(entries, contexts[:, 0].tolist(), strict=True)
            ]
        )
        ranker = LemmaRanker.fit(examples, contexts, inventory, seed=seed)
        return cls(
            {
                "known": _known_lemmas(pairs),
                "casings": find_habits(list(dict.fromkeys(pairs))),
                "edits": inventory.state(),
                "scorer": ranker.state(),
                "folds_copies": True,
            }
        )

    def __call__(self, words: Iterable[Word]) -> Lemmas:
        words = list(words)
        results = list(map(self._results.__getitem__, words))
        unknown = list(dict.fromkeys(compress(words, map(not_, results))))
        guesses = dict(zip(unknown, self._guess(unknown), strict=True))
        self._results.update(guesses)
        found = [result or guesses[word] for word, result in zip(words, results, strict=True)]
        lemmas, probs, are_known = zip(*found, strict=True) if found else ((), (), ())
        return Lemmas(strings(lemmas), np.array(probs, float), np.array(are_known, bool))

    def _look_up(self, word: Word) -> tuple[str, float, bool] | None:
        form, tag, features, is_first = word
        if lemmas := self._known.get(form):
            lemma, share = lemmas.get(f"{tag} {features}") or lemmas.get(tag) or lemmas[BLANK]
            return lemma, share, True
        small = self._casing.lower(form)
        if (lemmas := self._folded.get(small)) is None:
            return (form, 1.0, False) if is_own_lemma(form) else None
        lemma, share = lemmas.get(tag) or lemmas[BLANK]
        shape = shape_of(form)
        if is_first and small in self._known and not self._cases.has_first_habit(shape, tag):
            return lemma, share, True
        edit = Edit.between(small, self._casing.lower(lemma))
        return (self._cases.lemma(word, shape, small, edit) if edit else lemma), share, True

    def _guess(self, words: Sequence[Word]) -> list[tuple[str, float, bool]]:
        if not words:
            return []
        typed = list(map(itemgetter(0), words))
        forms, shapes = list(map(self._casing.lower, typed)), list(map(shape_of, typed))
        folded = list(map(fold_copy, forms)) if self._folds_copies else forms
        edits, probs = self._ranker.choose(folded, _contexts(words, shapes), self._edits)
        for i in compress(count(), map(ne, folded, forms)):
            edits[i] = unfold(edits[i], folded[i], forms[i])
        lemmas = map(self._trimmed, typed, map(self._cases.lemma, words, shapes, forms, edits))
        return list(zip(lemmas, probs, repeat(False)))

    def _trimmed(self, form: str, lemma: str) -> str:
        """Drop a mark that joined an affix to its stem, as in `Ankara'da`, if no lemma ends so."""
        last = lemma[-1:]
        is_left_over = last in _JOINERS and last != form[-1] and last not in self._lemma_endings
        return lemma[:-1] if is_left_over and len(lemma) > 1 else lemma


def _known_lemmas(pairs: Sequence[tuple[Word, str]]) -> dict[str, dict[str, tuple[str, float]]]:
    """Map each form to its usual lemma under `BLANK`, and if it has several, under each tag."""
    by_form: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for (form, tag, features, _), lemma in pairs:
        by_form[form] += [(key, lemma) for key in {BLANK, tag, f"{tag} {features}"}]
    known = {}
    for form, uses in by_form.items():
        lemmas = usual_values(sorted(uses, key=lambda use: use[0]))
        is_ambiguous = len({lemma for _, lemma in uses}) > 1
        known[form] = lemmas if is_ambiguous else {BLANK: lemmas[BLANK]}
    return known
