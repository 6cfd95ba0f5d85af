"""Where tokens start and end: a rule for any script, and the exceptions that a corpus shows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..core.hashing import build_table
from ..core.linear import LinearModel
from ..core.storage import BuiltFromState, State, check_arrays
from ..core.words import offsets_of
from . import gaps
from .addresses import join_addresses
from .characters import DIGIT, FLAGS, PUNCTUATION, describe, describe_units, flags_of, unit_offsets
from .folding import LookAlikes
from .spacing import GoldSentence, GoldToken, run_together

_FOLDS = 10
_COST = 2.0
# A kind of gap is learned if the rule fails in this many contexts, and this share of the time.
_MIN_EXCEPTIONS, _MIN_EXCEPTION_RATE = 2, 0.0005
# A word with a space in it stays whole if the corpus has it so this many times for each split.
_WHOLE_PER_SPLIT = 3


class _LabelledGaps(NamedTuple):
    """A training text's units, each gap's kind, and whether the default rule is wrong there."""

    units: np.ndarray
    kinds: np.ndarray
    is_exception: np.ndarray

    @classmethod
    def of(cls, tokens: Sequence[GoldToken]) -> "_LabelledGaps":
        texts = [token.form + " " * token.space_after for token in tokens]
        characters = describe("".join(texts))
        offsets = unit_offsets(characters)
        units = describe_units(characters, offsets, gaps.MARGIN)
        kinds, cuts = gaps.default_cuts(units)
        starts = np.pad(np.isin(offsets[:-1], offsets_of(list(map(len, texts)))), gaps.MARGIN)
        return cls(units, kinds, (starts != cuts) & (kinds != gaps.NO_GAP))


class TokenFinder(BuiltFromState):
    """Finds the tokens of canonical text. Until it is fitted, it follows the rule alone.

    It classifies each gap by itself, from the characters and the known tokens around it.
    Kinds of gap where the corpus agrees with the rule cost nothing.
    """

    def __init__(self, state: State | None = None) -> None:
        nothing = np.empty(0, dtype=np.int64)
        self._state = state or {"kinds": nothing, "lexicon": nothing, "entries": nothing}
        scorer = LinearModel(self._state.get("scorer"))
        check_arrays(self._state["entries"].shape == self._state["lexicon"].shape)
        self._model = (
            build_table(self._state["kinds"]),
            build_table(self._state["lexicon"]),
            self._state["entries"].astype(np.int8),
            scorer.table,
            scorer.weights,
        )
        self._look_alikes = LookAlikes(self._state["lexicon"])

    @property
    def is_fitted(self) -> bool:
        return len(self._state["lexicon"]) > 0

    @classmethod
    def fit(cls, sentences: Sequence[GoldSentence]) -> "TokenFinder":
        folds = [run_together(sentences[i::_FOLDS]) for i in range(min(_FOLDS, len(sentences)))]
        texts = [_LabelledGaps.of(fold) for fold in folds]
        kinds = _kinds_to_learn(texts)
        forms = [{token.form for token in fold} for fold in folds]
        prefixes = {form: _prefix_keys(form) for form in set().union(*forms)}
        keys, labels = [], []
        for text, own in zip(texts, forms, strict=True):
            # New text has unknown tokens, so each fold sees only the lexicon of the others.
            others = set().union(*(fold for fold in forms if fold is not own))
            lexicon, entries = _lexicon((prefixes[form] for form in others), [])
            where, features = gaps.gap_keys(
                text.units, build_table(kinds), build_table(lexicon), entries
            )
            keys.append(features)
            labels.append(text.is_exception[where])
        scorer = LinearModel.fit_binary(np.concatenate(keys), np.concatenate(labels), cost=_COST)
        unbroken = [
            prefixes[form] for form in prefixes if " " not in form and _has_punctuation(form)
        ]
        broken = _broken_keys(sentences)
        unbroken = [keys for keys in unbroken if keys[-1] not in broken]
        unbroken += [prefixes[form] for form in _spaced_words(sentences)]
        lexicon, entries = _lexicon(prefixes.values(), unbroken)
        return cls(
            {"kinds": kinds, "lexicon": lexicon, "entries": entries, "scorer": scorer.state()}
        )

    def __call__(self, text: str) -> np.ndarray:
        """(2, tokens) the offsets at which the tokens start and end."""
        characters = describe(self._look_alikes.as_in_corpus(text))
        return join_addresses(text, gaps.find_tokens(characters, *self._model))


def _kinds_to_learn(texts: Sequence[_LabelledGaps]) -> np.ndarray:
    """Find the kinds of gap at which the default rule fails often enough to need a classifier."""
    totals = Counter(np.concatenate([text.kinds for text in texts]).tolist())
    contexts = set()
    for fold, (units, kinds, is_exception) in enumerate(texts):
        for i in np.flatnonzero(is_exception).tolist():
            # One word is one context however often it occurs, but each number is a new one.
            is_number = (units[i - 1 : i + 1, FLAGS] & DIGIT).any()
            context = (fold, i) if is_number else units[i - 2 : i + 2].tobytes()
            contexts.add((int(kinds[i]), context))
    varieties = Counter(kind for kind, _ in contexts)
    exceptions = Counter(np.concatenate([text.kinds[text.is_exception] for text in texts]).tolist())
    doubtful = [
        kind
        for kind, count in exceptions.items()
        if varieties[kind] >= _MIN_EXCEPTIONS and count >= _MIN_EXCEPTION_RATE * totals[kind]
    ]
    return np.array(sorted(doubtful), dtype=np.int64)


def _prefix_keys(form: str) -> list[int]:
    characters = describe(form)
    return gaps.prefix_keys(describe_units(characters, unit_offsets(characters), 0)).tolist()


def _has_punctuation(form: str) -> bool:
    return any(flags_of(character) & PUNCTUATION for character in form)


def _broken_keys(sentences: Sequence[GoldSentence]) -> set[int]:
    """The keys of the strings with punctuation that the corpus has as two or three tokens."""
    texts = set()
    for sentence in sentences:
        for i, token in enumerate(sentence):
            text = token.form
            for previous, following in pairwise(sentence[i : i + 3]):
                if previous.space_after:
                    break
                text += following.form
                if _has_punctuation(text):
                    texts.add(text)
    return {_prefix_keys(text)[-1] for text in texts}


def _spaced_words(sentences: Sequence[GoldSentence]) -> list[str]:
    """List the words that hold a space, unless the corpus often has them as several tokens."""
    forms = [token.form for sentence in sentences for token in sentence if " " in token.form]
    keys = {form: _prefix_keys(form) for form in set(forms)}
    whole = Counter(keys[form][-1] for form in forms)
    prefixes = {key for form in keys for key in keys[form]}
    last_key = cache(lambda text: _prefix_keys(text)[-1])
    split: Counter[int] = Counter()
    for sentence in sentences if forms else ():
        for i, token in enumerate(sentence):
            text = token.form
            for j in range(i + 1, len(sentence)):
                if last_key(text) not in prefixes:
                    break
                text += " " * sentence[j - 1].space_after + sentence[j].form
                split[last_key(text)] += 1
    return [form for form, (*_, key) in keys.items() if whole[key] >= _WHOLE_PER_SPLIT * split[key]]


def _lexicon(
    tokens: Iterable[list[int]], unbroken: Iterable[list[int]]
) -> tuple[np.ndarray, np.ndarray]:
    """Return the sorted keys of the tokens and all their prefixes, and each one's kind of entry."""
    tokens = [keys for keys in tokens if len(keys) <= gaps.MAX_TOKEN_UNITS]
    entries = {key: gaps.PREFIX for keys in tokens for key in keys}
    entries |= {keys[-1]: gaps.TOKEN for keys in tokens}
    entries |= {keys[-1]: gaps.UNBROKEN for keys in unbroken}
    keys = sorted(entries)
    return np.array(keys, dtype=np.int64), np.array([entries[key] for key in keys], dtype=np.int8)
