"""Lemmatize a known form as the corpus does, and any other by its best-ranked edit."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, compress
from operator import itemgetter, not_
from typing import NamedTuple

import numpy as np

from ..core.compiled import compiled
from ..core.hashing import encode, hash_strings, text_keys
from ..core.linear import LinearModel, score
from ..core.memo import Memo
from ..core.spelling import Casing
from ..core.storage import BuiltFromState, State
from ..core.words import BLANK, strings
from .lemma_edits import (
    BACK,
    END,
    FRONT,
    LEMMA,
    MAX_CANDIDATES,
    N_TEMPLATES,
    START,
    Edit,
    EditExample,
    Edits,
    Tables,
    fill_keys,
    find_candidates,
)

_COST = 0.2
# The share of the training words that are shown with another word's tag, as a tagger would err.
_WRONG_TAGS = 0.35
_MAX_LENGTH = 60
# The most wrong candidates to learn from, which bounds training's memory.
_MAX_PAIRS = 300_000

# A form in NFC, its main tag, its features, and whether it is the first word of its sentence.
# The tag and the features may be blank.
Word = tuple[str, str, str, bool]
_KEYS: Memo[str, int] = Memo(lambda cell: hash_strings([cell]).item())


class Lemmas(NamedTuple):
    """Each (N,): the lemmas, the lemmatizer's confidence, and whether the corpus has the form."""

    values: np.ndarray
    probs: np.ndarray
    are_known: np.ndarray


def _shape(form: str) -> str:
    case = "a" if form.islower() else "AA" if form.isupper() else "Aa" if form[0].isupper() else ""
    return case if form.isalpha() else case + ("0" if form[0].isdigit() else "-")


def _first_key(form: str, tag: str) -> str:
    """Return the key under which the casing of a sentence's first word is counted."""
    return f"first {_shape(form)} {tag}"


def _casing(form: str, lemma: str) -> str:
    if lemma == lemma.lower():
        return "lower"
    return "kept" if lemma[:2] == form[:2] or not lemma.istitle() else "title"


def _usual_values(pairs: Iterable[tuple[str, str]]) -> dict[str, tuple[str, float]]:
    """Each key's most frequent value, and that value's share."""
    seen: dict[str, Counter[str]] = defaultdict(Counter)
    for key, value in pairs:
        seen[key][value] += 1
    tops = ((key, *counts.most_common(1)[0], counts.total()) for key, counts in seen.items())
    return {key: (value, round(count / total, 2)) for key, value, count, total in tops}


def _contexts(words: Sequence[Word], shapes: Iterable[str]) -> np.ndarray:
    """Return the keys (words, 3) of each word's tag, fine tag and shape, for `fill_keys`."""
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
        self._known, self._casings = state["known"], state["casings"]
        self._casing = Casing.of(self._known)
        # Where forms differ in case alone, an unseen variant takes the lowercase one's lemmas.
        self._folded = {
            self._casing.lower(form): self._known[form]
            for form in sorted(self._known, key=str.islower)
        }
        self._edits, self._scorer = Edits(state["edits"]), LinearModel(state["scorer"])
        # Caches each word's result. That of an unseen form is None until `__call__` has guessed it.
        self._results = Memo(self._look_up)

    @classmethod
    def fit(cls, words: Sequence[Word], lemmas: Sequence[str], *, seed: int) -> "Lemmatizer":
        pairs = [pair for pair in zip(words, lemmas, strict=True) if pair[1] != BLANK]
        entries: dict[tuple[str, str, str], Word] = {}
        edits, lower = {}, Casing.of({word[0] for word, _ in pairs}).lower
        for word, cased in dict.fromkeys(pairs):
            form, lemma = lower(word[0]), lower(cased)
            if len(form) <= _MAX_LENGTH and (edit := Edit.between(form, lemma)):
                entries.setdefault((form, word[1], lemma), word)
                edits[form, lemma] = edit
        contexts = _contexts(list(entries.values()), (_shape(word[0]) for word in entries.values()))
        inventory = Edits.collect(
            [
                EditExample(form, lemma, tag, edits[form, lemma])
                for (form, _, lemma), tag in zip(entries, contexts[:, 0].tolist(), strict=True)
            ]
        )
        rng = np.random.default_rng(seed)
        wrong = rng.random(len(entries)) < _WRONG_TAGS
        contexts[wrong, :2] = rng.permutation(contexts)[wrong, :2]
        gold = text_keys(*encode([lemma for *_, lemma in entries]))
        forms = encode([form for form, *_ in entries])
        limit = max(_MAX_PAIRS // max(len(entries), 1), 4)
        keys, better, worse = _rankings(*forms, contexts, gold, inventory.tables, limit)
        scorer = LinearModel.fit_ranking(keys, better, worse, cost=_COST)
        return cls(
            {
                "known": _known_lemmas(pairs),
                "casings": _casings(list(dict.fromkeys(pairs))),
                "edits": inventory.state(),
                "scorer": scorer.state(),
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
        lower = self._casing.lower
        if (lemmas := self._folded.get(lower(form))) is None:
            return (form, 1.0, False) if len(form) > _MAX_LENGTH else None
        lemma, share = lemmas.get(tag) or lemmas[BLANK]
        if is_first and lower(form) in self._known and _first_key(form, tag) not in self._casings:
            return lemma, share, True
        edit = Edit.between(lower(form), lower(lemma))
        return (self._cased(word, _shape(form), edit) if edit else lemma), share, True

    def _guess(self, words: Sequence[Word]) -> list[tuple[str, float, bool]]:
        if not words:
            return []
        forms = encode([self._casing.lower(word[0]) for word in words])
        tables, scorer, added = self._edits.tables, self._scorer, self._edits.additions
        shapes = [_shape(word[0]) for word in words]
        contexts = _contexts(words, shapes)
        best, probs = _choose(*forms, contexts, tables, scorer.table, scorer.weights)
        return [
            (self._cased(word, shape, Edit(start, end, added[front], added[back])), prob, False)
            for word, shape, (start, end, front, back, _), prob in zip(
                words, shapes, best.tolist(), probs.tolist(), strict=True
            )
        ]

    def _cased(self, word: Word, shape: str, edit: Edit) -> str:
        form, tag, _, is_first = word
        keys = [_first_key(form, tag)] * is_first + [f"{shape} {tag}", shape]
        casing = next((self._casings[key][0] for key in keys if key in self._casings), "kept")
        if casing == "lower":
            return edit.apply(self._casing.lower(form))
        if casing == "title":
            return self._casing.capitalize(edit.apply(self._casing.lower(form)))
        lemma = edit.apply(form)
        return self._casing.capitalize(lemma) if form[0].isupper() else lemma


def _casings(pairs: Sequence[tuple[Word, str]]) -> dict[str, tuple[str, float]]:
    """The usual case of lemmas by their forms' shape, and by shape and tag.

    The capital of a sentence's first word says little, so those words are also counted apart.
    A name keeps its capital there as it does elsewhere.
    """
    inner = _usual_values(
        (tag, _shape(form)[:1]) for (form, tag, _, first), _ in pairs if not first
    )
    names = {tag for tag, (initial, _) in inner.items() if initial == "A"}
    uses = []
    for (form, tag, _, is_first), lemma in pairs:
        shape = _shape(form)
        keys = [_first_key(form, tag)] * (is_first != (tag in names))
        uses += [(key, _casing(form, lemma)) for key in (*keys, f"{shape} {tag}", shape)]
    return _usual_values(uses)


def _known_lemmas(pairs: Sequence[tuple[Word, str]]) -> dict[str, dict[str, tuple[str, float]]]:
    """Map each form to its usual lemma under `BLANK`, and if it has several, under each tag."""
    by_form: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for (form, tag, features, _), lemma in pairs:
        by_form[form] += [(key, lemma) for key in {BLANK, tag, f"{tag} {features}"}]
    known = {}
    for form, uses in by_form.items():
        lemmas = _usual_values(sorted(uses, key=lambda use: use[0]))
        is_ambiguous = len({lemma for _, lemma in uses}) > 1
        known[form] = lemmas if is_ambiguous else {BLANK: lemmas[BLANK]}
    return known


@compiled
def _rankings(
    codes: np.ndarray,
    offsets: np.ndarray,
    contexts: np.ndarray,
    gold: np.ndarray,
    tables: Tables,
    limit: int,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return candidates' features, and rows that pair a gold one with up to `limit` wrong ones."""
    keys = np.empty((len(gold) * (min(limit, MAX_CANDIDATES) + 1), N_TEMPLATES), dtype=np.int64)
    better, worse = np.empty(len(keys), dtype=np.int64), np.empty(len(keys), dtype=np.int64)
    candidates = np.empty((MAX_CANDIDATES, 5), dtype=np.int64)
    n_rows = n_pairs = 0
    for word in range(len(gold)):
        form = codes[offsets[word] : offsets[word + 1]]
        count = find_candidates(form, tables, candidates)
        right = np.flatnonzero(candidates[:count, LEMMA] == gold[word])
        if not len(right):
            continue
        longest = right[np.argmax(candidates[right, END] - candidates[right, START])]
        fill_keys(keys[n_rows], form, contexts[word], candidates[longest], 1, tables)
        wrong = np.flatnonzero(candidates[:count, LEMMA] != gold[word])
        kept = min(len(wrong), limit)
        for i in range(kept):
            rival = candidates[wrong[i * len(wrong) // kept]]
            fill_keys(keys[n_rows + 1 + i], form, contexts[word], rival, 0, tables)
            better[n_pairs + i], worse[n_pairs + i] = n_rows, n_rows + 1 + i
        n_rows, n_pairs = n_rows + 1 + kept, n_pairs + kept
    return keys[:n_rows], better[:n_pairs], worse[:n_pairs]


@compiled
def _choose(
    codes: np.ndarray,
    offsets: np.ndarray,
    contexts: np.ndarray,
    tables: Tables,
    table: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return each form's best candidate (forms, 5), and its softmax probability (forms,)."""
    best, probs = np.empty((len(contexts), 5), dtype=np.int64), np.empty(len(contexts))
    candidates = np.empty((MAX_CANDIDATES, 5), dtype=np.int64)
    keys, scores = np.empty(N_TEMPLATES, dtype=np.int64), np.empty(MAX_CANDIDATES)
    for word in range(len(contexts)):
        form = codes[offsets[word] : offsets[word + 1]]
        count, top = find_candidates(form, tables, candidates), 0
        for i in range(count):
            fill_keys(keys, form, contexts[word], candidates[i], 0, tables)
            scores[i] = score(table, weights, keys)
            if scores[i] > scores[top]:
                top = i
        for column in (START, END, FRONT, BACK, LEMMA):
            best[word, column] = candidates[top, column]
        total = 0.0
        for i in range(count):
            total += np.exp(scores[i] - scores[top])
        probs[word] = 1 / total
    return best, probs
