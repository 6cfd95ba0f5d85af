"""Sentence boundaries: a classifier for each gap, and a preference for the corpus's lengths."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import norm

from ..compiled import compiled
from ..storage import State
from ..tagging.key_scorer import KeyScorer
from ..words import Words, offsets_of
from .sentence_features import gap_keys
from .spacing import Tokens, run_together, with_usual_spacing

# What is known about a word beforehand, as spaCy's SENT_START has it.
STARTS, UNKNOWN, CONTINUES = 1, 0, -1

_COST = 0.5
_LENGTH_WEIGHT = 1.0
# The classifier is surer of its own corpus than it can be of new text, where it cuts too seldom.
_BIAS = 0.5
_SHUFFLES = 3
# Longer sentences all count as this long.
_MAX_LENGTH = 100
# Below this log-odds no gap is worth considering.
_HOPELESS = -6.0
# With fewer examples of final punctuation than this, it is taken to end sentences.
_MIN_TERMINALS, _TERMINAL_SCORE = 5, 10.0


class SentenceSplitter:
    """Picks the boundaries whose log-odds and sentence lengths score best together."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._scorer = KeyScorer(state["scorer"])

    @classmethod
    def fit(cls, sentences: Sequence[Tokens], *, seed: int) -> "SentenceSplitter":
        """Learn from the sentences in their own order, and shuffled.

        Shuffling shows each end beside other starts, so isolated sentences serve as well as
        running text. One copy has spaces everywhere, as a Doc made from bare words does.
        """
        sentences = with_usual_spacing(sentences)
        rng = np.random.default_rng(seed)
        orders = [np.arange(len(sentences))]
        orders += [rng.permutation(len(sentences)) for _ in range(_SHUFFLES)]
        lengths = np.array([sum(len(token.words) for token in tokens) for tokens in sentences])
        keys, labels = [], []
        for order in orders:
            tokens = run_together([sentences[i] for i in order])
            words = Words.from_sentences([[word for token in tokens for word in token.words]])
            spaced = np.full(len(words), order is orders[-1])
            ends = offsets_of([len(token.words) for token in tokens])[1:]
            spaced[ends - 1] |= [token.space_after for token in tokens]
            features, after_terminal = gap_keys(words, spaced)
            keys.append(features[ends[:-1]])
            labels.append(np.isin(ends[:-1], offsets_of(lengths[order])))
        scorer = KeyScorer.fit(np.concatenate(keys), np.concatenate(labels), cost=_COST)
        return cls(
            {
                "scorer": scorer.state(),
                "length_scores": _length_scores(lengths),
                "knows_terminals": bool(after_terminal.sum() >= _MIN_TERMINALS),
            }
        )

    def state(self) -> State:
        return self._state

    def __call__(self, texts: Words, spaced: np.ndarray, given: np.ndarray) -> np.ndarray:
        """(N,) whether each word starts a sentence.

        spaced: (N,) whether whitespace follows each word.
        given: (N,) `STARTS`, `CONTINUES` or `UNKNOWN`. The first word of a text always starts one.
        """
        keys, after_terminal = gap_keys(texts, spaced)
        scores = self._scorer.scores(keys) + _BIAS
        if not self._state["knows_terminals"]:
            scores[after_terminal] = _TERMINAL_SCORE
        is_start = given == STARTS
        is_start[texts.offsets[:-1]] = True
        gaps = np.flatnonzero(is_start | ((given == UNKNOWN) & (scores > _HOPELESS)))
        return best_starts(gaps, scores, is_start, self._state["length_scores"])


def _length_scores(lengths: np.ndarray) -> np.ndarray:
    """The log-ratio of each length's probability to what independent boundaries would give."""
    sizes = np.arange(1, _MAX_LENGTH + 1)
    logs = np.log(lengths)
    actual = norm.logpdf(np.log(sizes), logs.mean(), max(logs.std(), 0.4)) - np.log(sizes)
    rate = 1 / max(lengths.mean(), 2)
    independent = np.log(rate) + (sizes - 1) * np.log1p(-rate)
    # Bounded, so that length never outweighs clear punctuation.
    return np.append(0, _LENGTH_WEIGHT * (actual - independent).clip(-2, 2))


@compiled
def best_starts(
    gaps: np.ndarray, scores: np.ndarray, is_given: np.ndarray, length_scores: np.ndarray
) -> np.ndarray:
    """(N,) the choice among `gaps` with the highest sum of gap scores and length scores.

    It includes every given start, of which word 0 must be one. O(gaps × the longest length).
    """
    points = np.append(gaps, len(scores))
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
