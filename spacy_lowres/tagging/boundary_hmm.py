"""The first stage of Avinesh and Karthik's (2007) chunker: an HMM that finds chunk boundaries."""

from collections import Counter
from collections.abc import Iterator
from math import log

import numpy as np

from ..core.storage import BuiltFromState, State
from ..core.words import BLANK, Words, indices_of, strings
from . import viterbi
from .bio import BOUNDARIES, OUTSIDE

_SIZE = len(BOUNDARIES)
# The decoder's labels are pairs of a boundary and the one before it, so that a transition's score
# can depend on the tags. Consecutive pairs must agree on the boundary that they share.
_PAIRS = np.arange(_SIZE**2)
_OVERLAP = np.where(_PAIRS[:, None] % _SIZE == _PAIRS // _SIZE, 0, -1e4).astype(np.float32)

Event = tuple[str, ...]


class _Distribution:
    """P(outcome | history) from counts of (*history, outcome), with Witten-Bell smoothing.

    It backs off by dropping the first item of the history.
    """

    def __init__(self, counts: list[list]) -> None:
        self._seen: dict[Event, Counter[str]] = {}
        for (*history, outcome), count in counts:
            for start in range(len(history) + 1):
                self._seen.setdefault(tuple(history[start:]), Counter())[outcome] += count
        self._totals = {history: seen.total() for history, seen in self._seen.items()}

    def log_probability(self, history: Event, outcome: str) -> float:
        probability = 1 / (len(self._seen.get((), ())) + 1)
        for start in range(len(history), -1, -1):
            if seen := self._seen.get(history[start:]):
                total = self._totals[history[start:]]
                probability = (seen[outcome] + len(seen) * probability) / (total + len(seen))
        return log(probability)


class BoundaryHMM(BuiltFromState):
    """A bigram HMM whose states are a boundary (`B`, `I` or `O`) and a tag, and emit a word.

    The tags are known, so only the boundaries are searched.
    """

    def __init__(self, state: State) -> None:
        self._state = state
        self._moves, self._words = _Distribution(state["moves"]), _Distribution(state["words"])

    @classmethod
    def fit(cls, words: Words, tags: np.ndarray, boundaries: np.ndarray) -> "BoundaryHMM":
        """Count from `tags` and `boundaries`, (N,) strings, skipping the blank boundaries."""
        before = words.neighbours(boundaries, -1, OUTSIDE)
        moves = zip(words.neighbours(tags, -1, BLANK), before, boundaries + tags, strict=True)
        emissions = zip(boundaries, tags, words.forms, strict=True)

        def count(events: Iterator[Event], known: np.ndarray) -> list[list]:
            kept = (event for event, is_known in zip(events, known, strict=True) if is_known)
            return [[list(event), n] for event, n in Counter(kept).items()]

        known = boundaries != BLANK
        return cls(
            {"moves": count(moves, known & (before != BLANK)), "words": count(emissions, known)}
        )

    def __call__(self, words: Words, tags: np.ndarray) -> np.ndarray:
        """(N,) the likeliest boundaries."""
        bigrams = list(zip(words.neighbours(tags, -1, BLANK), tags, strict=True))
        moves = {
            (previous, tag): [
                [self._moves.log_probability((previous, a), b + tag) for b in BOUNDARIES]
                for a in BOUNDARIES
            ]
            for previous, tag in set(bigrams)
        }
        tagged = list(zip(tags, words.forms, strict=True))
        emissions = {
            (tag, form): [[self._words.log_probability((b, tag), form) for b in BOUNDARIES]]
            for tag, form in set(tagged)
        }
        scores = np.array([moves[bigram] for bigram in bigrams], dtype=np.float32)
        scores += np.array([emissions[pair] for pair in tagged])
        # A sentence starts as if after a word outside any chunk.
        scores[np.ix_(words.offsets[:-1], indices_of(BOUNDARIES, [OUTSIDE]) < 0)] = -np.inf
        pairs, _ = viterbi.decode(
            scores.reshape(len(words), -1), _OVERLAP, words.offsets, len(_PAIRS), np.inf
        )
        return strings(BOUNDARIES)[pairs % _SIZE]
