"""Sentence boundaries: a classifier for each gap, and a preference for the corpus's lengths."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..core.compiled import compiled
from ..core.hashing import build_table, find
from ..core.linear import LinearModel
from ..core.memo import Memo
from ..core.spelling import spelling_key
from ..core.storage import BuiltFromState, State, check_arrays
from ..core.words import Words, offsets_of
from .capitals import CaseConventions, recased_classes
from .folding import fold_case
from .sentence_ends import (
    ENDS,
    UNSURE,
    CandidateEnds,
    candidate_ends,
    quoted_full_stops,
    rare_contexts,
)
from .sentence_features import CLASS_AFTER, FORM_BEFORE, LAST_BEFORE, gap_keys
from .spacing import GoldSentence, run_together, with_usual_spacing
from .word_table import CAPITALIZED, CAPITALS, CLASS, SMALL, WordTable

# What is known about a word beforehand, as spaCy's SENT_START has it.
STARTS, UNKNOWN, CONTINUES = 1, 0, -1

_COST = 1.0
_SHUFFLES = 3
_FOLDS = 4
# Each token takes 9 kB in training, so a larger corpus gives evenly spread passages.
_MAX_TOKENS, _PASSAGE_SENTENCES = 50_000, 20
# The biases to try adding to every log-odds, and the fewest sentences on which to choose one.
_BIASES, _MIN_TO_TUNE = np.linspace(-2, 2.5, 10), 40
# Longer sentences all count as this long.
_MAX_LENGTH = 100
# Below this log-odds no gap is worth considering.
_MIN_GAP_SCORE = -6.0
# With fewer examples of final punctuation than this, the rules decide at all such marks.
_MIN_TERMINALS = 5
# The log-odds given to a verdict of the rules in `sentence_ends`.
_VERDICT_SCORE = 10.0


class _RunningText(NamedTuple):
    """Gold sentences joined into one text, as `SentenceSplitter`'s inputs and the gold starts."""

    words: Words
    spaced: np.ndarray
    given: np.ndarray
    is_start: np.ndarray

    @classmethod
    def of(cls, sentences: Sequence[GoldSentence]) -> "_RunningText":
        tokens = run_together(sentences)
        words = Words.from_sentences([[word for token in tokens for word in token.words]])
        offsets = offsets_of([len(token.words) for token in tokens])
        spaced, is_start = np.zeros((2, len(words)), dtype=bool)
        spaced[offsets[1:] - 1] = [token.space_after for token in tokens]
        given = np.full(len(words), CONTINUES)
        given[offsets[1:-1]] = UNKNOWN
        is_start[offsets[offsets_of([len(sentence) for sentence in sentences])[:-1]]] = True
        return cls(words, spaced, given, is_start)


class SentenceSplitter(BuiltFromState):
    """Picks the boundaries whose log-odds and sentence lengths score best together."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._scorer = LinearModel(state["scorer"])
        check_arrays(state["length_scores"].shape == (_MAX_LENGTH + 1,))
        rare = state.get("rare_contexts", quoted_full_stops())  # Format 1 kept no list.
        self._rare_contexts = build_table(np.array(rare, dtype=np.int64))
        self._characters = Memo(self._respell_character)
        self._forms = Memo(partial(_respell, self._characters))
        self._conventions = self._infer_conventions()

    def _weights(self, *forms: str) -> np.ndarray:
        """(templates,) the weight of each feature of the gap before the last of these words."""
        text = WordTable.of(Words.from_sentences([forms]), np.ones(len(forms), dtype=bool), str)
        return self._scorer.scores(gap_keys(text, _own_classes(text))[-1, :, None])

    def _respell_character(self, code: int) -> str:
        """Replace a character by its plain form, unless it has weights of its own."""
        character, plain = chr(code), _plain(code)
        is_kept = plain == character or self._weights(character, "x")[LAST_BEFORE]
        return character if is_kept else plain

    def _infer_conventions(self) -> CaseConventions:
        """Infer from the weights how the corpus uses capitals."""
        words = {SMALL: "xx", CAPITALIZED: "Xx", CAPITALS: "XX"}
        seen = [
            case
            for case, word in words.items()
            if any(self._weights("x", before, word)[CLASS_AFTER] for before in "x.")
        ]
        inside = seen[0] if seen else SMALL
        starts = {case: self._weights("xx", ".", words[case]).sum() for case in seen}
        is_capitalized = starts.get(CAPITALIZED, -np.inf) > starts.get(inside, 0)
        return CaseConventions(inside, CAPITALIZED if is_capitalized else inside, len(seen) > 1)

    @classmethod
    def fit(cls, sentences: Sequence[GoldSentence], *, seed: int) -> "SentenceSplitter":
        """Learn from two sentences or more. Cross-validation tunes the bias towards cutting."""
        sentences = with_usual_spacing(_sample(sentences))
        rng = np.random.default_rng(seed)
        bias = cls._best_bias(sentences, rng) if len(sentences) >= _MIN_TO_TUNE else 0.0
        return cls(_train(sentences, rng) | {"bias": bias})

    @classmethod
    def _best_bias(cls, sentences: Sequence[GoldSentence], rng: np.random.Generator) -> float:
        right, found = np.zeros((2, len(_BIASES)))
        for start, end in pairwise(np.linspace(0, len(sentences), _FOLDS + 1, dtype=int)):
            splitter = cls(_train([*sentences[:start], *sentences[end:]], rng))
            text = _RunningText.of(sentences[start:end])
            scores, gold = splitter._scores(text.words, text.spaced), _spans(text.is_start)
            for i, bias in enumerate(_BIASES):
                spans = _spans(splitter._decode(text.words, scores + bias, text.given))
                right[i] += len(spans & gold)
                found[i] += len(spans)
        # A weighted mean, since on few sentences the very best is mostly luck.
        f_scores = 2 * right / (found + len(sentences))
        noise = 0.25 / len(sentences) ** 0.5
        weights = np.exp((f_scores - f_scores.max()) / noise)
        return float(np.average(_BIASES, weights=weights))

    def __call__(self, texts: Words, spaced: np.ndarray, given: np.ndarray) -> np.ndarray:
        """(N,) whether each word starts a sentence.

        spaced: (N,) whether whitespace follows each word.
        given: (N,) `STARTS`, `CONTINUES` or `UNKNOWN`. The first word of a text always starts one.
        """
        return self._decode(texts, self._scores(texts, spaced) + self._state["bias"], given)

    def _scores(self, texts: Words, spaced: np.ndarray) -> np.ndarray:
        text = WordTable.of(texts, spaced, self._forms.__getitem__)
        classes, is_informative = recased_classes(text, self._conventions)
        keys = gap_keys(text, classes)
        scores = self._scorer.scores(keys)
        corpus = self._scorer.table, self._rare_contexts, self._state["knows_terminals"]
        _apply_verdicts(scores, keys, text, is_informative, *corpus)
        return scores

    def _decode(self, texts: Words, scores: np.ndarray, given: np.ndarray) -> np.ndarray:
        is_start = given == STARTS
        is_start[texts.offsets[:-1]] = True
        gaps = np.flatnonzero(is_start | ((given == UNKNOWN) & (scores > _MIN_GAP_SCORE)))
        return best_starts(gaps, scores, is_start, self._state["length_scores"])


def default_starts(texts: Words, spaced: np.ndarray, given: np.ndarray) -> np.ndarray:
    """Split as a `SentenceSplitter` does, but with no corpus: only where the rules are sure."""
    table = WordTable.of(texts, spaced, _PLAIN_FORMS.__getitem__)
    ends = _candidate_ends(table)
    starts = np.zeros(len(texts), dtype=bool)
    starts[ends.gaps[ends.verdicts == ENDS]] = True
    starts = np.where(given == UNKNOWN, starts, given == STARTS)
    return starts | (texts.positions == 0)


def _candidate_ends(table: WordTable) -> CandidateEnds:
    """The rules' verdicts, assuming nothing of how a corpus uses capitals."""
    return candidate_ends(table, recased_classes(table, CaseConventions(SMALL, SMALL, True))[1])


@compiled
def _apply_verdicts(
    scores: np.ndarray,
    keys: np.ndarray,
    table: WordTable,
    is_informative: np.ndarray,
    known_keys: np.ndarray,
    rare_contexts: np.ndarray,
    knows_terminals: bool,
) -> None:
    """Overwrite `scores` (N,) with the rules' verdicts wherever the corpus has too few examples."""
    gaps, marks, contexts, verdicts = candidate_ends(table, is_informative)
    for i in range(len(gaps)):
        has_mark = knows_terminals and find(known_keys, keys[marks[i] + 1, FORM_BEFORE]) >= 0
        if verdicts[i] != UNSURE and (not has_mark or find(rare_contexts, contexts[i]) >= 0):
            scores[gaps[i]] = _VERDICT_SCORE * verdicts[i]


def _sample(sentences: Sequence[GoldSentence]) -> list[GoldSentence]:
    """Keep evenly spread passages that add up to about `_MAX_TOKENS` tokens."""
    share = _MAX_TOKENS / sum(map(len, sentences))
    return [
        sentence
        for i, sentence in enumerate(sentences)
        if i // _PASSAGE_SENTENCES * share % 1 < share
    ]


def _train(sentences: Sequence[GoldSentence], rng: np.random.Generator) -> State:
    """Fit on the sentences in their own order, and shuffled.

    Shuffling shows each end beside other starts, so isolated sentences serve as well as running
    text. One copy has spaces everywhere, as a Doc made from bare words does.
    """
    keys, labels = [], []
    for copy in range(1 + _SHUFFLES):
        order = rng.permutation(len(sentences)) if copy else range(len(sentences))
        text = _RunningText.of([sentences[i] for i in order])
        words = WordTable.of(
            text.words, text.spaced | (copy == _SHUFFLES), _PLAIN_FORMS.__getitem__
        )
        keys.append(gap_keys(words, _own_classes(words))[text.given == UNKNOWN])
        labels.append(text.is_start[text.given == UNKNOWN])
        if copy == 0:
            rare = rare_contexts(words, _candidate_ends(words), text.is_start)
    scorer = LinearModel.fit_binary(np.concatenate(keys), np.concatenate(labels), cost=_COST)
    lengths = np.array([end - start for start, end in sorted(_spans(text.is_start))])
    return {
        "scorer": scorer.state(),
        "length_scores": _length_scores(lengths),
        "knows_terminals": bool(words.after_terminal.sum() >= _MIN_TERMINALS),
        "rare_contexts": rare,
    }


def _plain(code: int) -> str:
    """Return a character as the features spell it, which may take no characters or several."""
    key = spelling_key(chr(code))
    return chr(code) if key == fold_case(chr(code)) else key


def _respell(characters: Mapping[int, str], form: str) -> str:
    return form.translate(characters) or form


_PLAIN_FORMS = Memo(partial(_respell, Memo(_plain)))


def _own_classes(text: WordTable) -> np.ndarray:
    return text.types[text.type_ids, CLASS]


def _spans(is_start: np.ndarray) -> set[tuple[int, int]]:
    return set(pairwise([*np.flatnonzero(is_start).tolist(), len(is_start)]))


def _length_scores(lengths: np.ndarray) -> np.ndarray:
    """The log-ratio of each length's probability to what independent boundaries would give."""
    sizes = np.arange(1, _MAX_LENGTH + 1)
    logs = np.log(lengths)
    spread = max(logs.std(), 0.4)
    deviations = (np.log(sizes) - logs.mean()) / spread
    actual = -0.5 * deviations**2 - np.log(sizes * spread * np.sqrt(2 * np.pi))  # Log-normal.
    rate = 1 / max(lengths.mean(), 2)
    independent = np.log(rate) + (sizes - 1) * np.log1p(-rate)
    # Bounded, so that length never outweighs clear punctuation.
    return np.append(0, (actual - independent).clip(-2, 2))


@compiled
def best_starts(
    gaps: np.ndarray, scores: np.ndarray, is_given: np.ndarray, length_scores: np.ndarray
) -> np.ndarray:
    """Flag (N,) the `gaps` that together give the highest sum of gap and length scores.

    It includes every given start, of which word 0 must be one. O(gaps × the longest length).
    """
    points = np.empty(len(gaps) + 1, dtype=np.int64)
    for k in range(len(points)):
        points[k] = gaps[k] if k < len(gaps) else len(scores)
    best, previous = np.zeros(len(points)), np.zeros(len(points), dtype=np.int64)
    longest = len(length_scores) - 1
    near, best_far = 0, -1  # The points before `near` are too far back for length to matter.
    for k in range(1, len(points)):
        while points[k] - points[near] >= longest and near < k:
            if best_far < 0 or best[near] > best[best_far]:
                best_far = near
            near += 1
        best[k] = best[best_far] + length_scores[longest] if best_far >= 0 else -np.inf
        previous[k] = best_far
        for j in range(near, k):
            total = best[j] + length_scores[points[k] - points[j]]
            if total > best[k]:
                best[k], previous[k] = total, j
        if k == len(gaps) or is_given[points[k]]:
            best[k], near, best_far = 0.0, k, -1
        else:
            best[k] += scores[points[k]]
    starts = np.zeros(len(scores), dtype=np.bool_)
    k = len(gaps)
    while k > 0:
        k = previous[k]
        starts[points[k]] = True
    return starts
