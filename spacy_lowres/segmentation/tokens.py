"""Where tokens start and end: a rule for any script, and the exceptions that a corpus shows."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..core.hashing import build_table
from ..core.storage import BuiltFromState, State, check_arrays
from ..core.words import offsets_of
from . import gaps
from .addresses import join_addresses
from .characters import DIGIT, FLAGS, PUNCTUATION, describe, describe_units, flags_of, unit_offsets
from .folding import LookAlikes
from .lattice import IS_CERTAIN
from .semi_markov import N_FOLDS, Fold, LabelledText, SemiMarkovCRF, fit_crf
from .spacing import GoldSentence, GoldToken, run_together

# A kind of gap is learned if the rule fails in this many contexts, and this share of the time.
_MIN_EXCEPTIONS, _MIN_EXCEPTION_RATE = 2, 0.0005
# A word with a space in it stays whole if the corpus has it so this many times for each split.
_WHOLE_PER_SPLIT = 3


class _LabelledGaps(NamedTuple):
    """A training text, each gap's kind, and whether the default rule cuts and is wrong there."""

    characters: np.ndarray
    offsets: np.ndarray
    units: np.ndarray
    kinds: np.ndarray
    cuts: np.ndarray
    is_exception: np.ndarray

    @classmethod
    def of(cls, tokens: Sequence[GoldToken]) -> "_LabelledGaps":
        texts = [token.form + " " * token.space_after for token in tokens]
        characters = describe("".join(texts))
        offsets = unit_offsets(characters)
        units = describe_units(characters, offsets, gaps.MARGIN)
        kinds, cuts = gaps.default_cuts(units)
        starts = np.pad(np.isin(offsets[:-1], offsets_of(list(map(len, texts)))), gaps.MARGIN)
        is_exception = (starts != cuts) & (kinds != gaps.NO_GAP)
        return cls(characters, offsets, units, kinds, cuts, is_exception)

    def labelled(self, kinds: np.ndarray, lexicon: np.ndarray, entries: np.ndarray) -> LabelledText:
        """The text as the CRF learns from it. A gap's weights are evidence against the rule."""
        tables = build_table(kinds), build_table(lexicon), entries
        joints, where, keys = gaps.gap_keys(self.units, self.offsets, *tables)
        signs = np.where(self.cuts[where], -1.0, 1.0)
        is_right = (self.cuts ^ self.is_exception)[where] | (joints[:, IS_CERTAIN] == 1)
        priors = -gaps.MIN_EVIDENCE * signs
        return LabelledText(self.characters, joints, keys, signs, priors, is_right)


class TokenFinder(BuiltFromState):
    """Finds the tokens of canonical text. Until it is fitted, it follows the rule alone.

    A CRF scores each gap by the characters around it, and each token that the cuts would make.
    Kinds of gap where the corpus agrees with the rule cost nothing.
    """

    def __init__(self, state: State | None = None) -> None:
        nothing = np.empty(0, dtype=np.int64)
        self._state = state or {"kinds": nothing, "lexicon": nothing, "entries": nothing}
        self._crf = SemiMarkovCRF(self._state)
        check_arrays(self._state["entries"].shape == self._state["lexicon"].shape)
        self._model = (
            build_table(self._state["kinds"]),
            build_table(self._state["lexicon"]),
            self._state["entries"].astype(np.int8),
            self._crf.scorer.table,
            self._crf.scorer.weights,
        )
        self._look_alikes = LookAlikes(self._state["lexicon"])

    @property
    def is_fitted(self) -> bool:
        return len(self._state["lexicon"]) > 0

    @classmethod
    def fit(cls, sentences: Sequence[GoldSentence]) -> "TokenFinder":
        folds = [run_together(sentences[i::N_FOLDS]) for i in range(min(N_FOLDS, len(sentences)))]
        texts = [_LabelledGaps.of(fold) for fold in folds]
        kinds = _kinds_to_learn(texts)
        forms = [{token.form for token in fold} for fold in folds]
        prefixes = {form: _prefix_keys(form) for form in set().union(*forms)}
        labelled = []
        for fold, text, own in zip(folds, texts, forms, strict=True) if len(kinds) else ():
            # New text has unknown tokens, so each fold sees only the lexicon of the others.
            others = set().union(*(fold for fold in forms if fold is not own))
            lexicon, entries = _lexicon((prefixes[form] for form in others), [])
            tokens = [(token.form,) for token in fold]
            labelled.append(Fold([text.labelled(kinds, lexicon, entries)], tokens))
        crf = fit_crf(labelled) if labelled else {}
        unbroken = [
            prefixes[form] for form in prefixes if " " not in form and _has_punctuation(form)
        ]
        broken = _broken_keys(sentences)
        unbroken = [keys for keys in unbroken if keys[-1] not in broken]
        unbroken += [prefixes[form] for form in _spaced_words(sentences)]
        lexicon, entries = _lexicon(prefixes.values(), unbroken)
        return cls({"kinds": kinds, "lexicon": lexicon, "entries": entries, **crf})

    def __call__(self, text: str) -> np.ndarray:
        """(2, tokens) the offsets at which the tokens start and end."""
        characters = describe(self._look_alikes.as_in_corpus(text))
        joints, scores, unbroken, is_doubtful = gaps.score_gaps(characters, *self._model)
        is_chosen = self._crf(characters, joints, scores) if is_doubtful else scores == 0
        return join_addresses(text, gaps.token_spans(joints, is_chosen, unbroken))


def _kinds_to_learn(texts: Sequence[_LabelledGaps]) -> np.ndarray:
    """Find the kinds of gap at which the default rule fails often enough to need a classifier."""
    totals = Counter(np.concatenate([text.kinds for text in texts]).tolist())
    contexts = set()
    for fold, (_, _, units, kinds, _, is_exception) in enumerate(texts):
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
