"""Choose the sentences most worth annotating from a stream of any length."""

import heapq
import math
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..core.layers import TIERS
from ..core.words import is_punctuation
from ..documents.copies import fingerprints
from ..documents.user_data import GIVEN
from ..formats.sentence import Sentence
from .analyses import Analysis

STRATEGIES = ("common", "diverse", "uncertain", "random")
# The pool's words are counted in a table of fixed size, so its vocabulary costs no memory.
_COUNTERS = 2**20
# Opening a sentence costs an annotator about as much as this many words.
_SENTENCE_COST = 2


def expected_errors(analysis: Analysis) -> np.ndarray | None:
    """Return (words,) the expected number of errors in each word's tag, gloss, arc and chunk.

    Return None if the model filled none of those, but only lemmas or XPOS beside a given UPOS. Tags
    and glosses on punctuation alone do not count either: they are no work, and some formats cannot
    hold them.
    """
    sentence, probs = analysis
    main = "upos" if any(sentence.cells["upos"]) else "xpos"
    errors = []
    of_words = (main, "feats"), TIERS
    for columns in (*of_words, ("head",), ("deprel",), ("chunk",)):
        if layer := [probs[column] for column in columns if column in probs]:
            table = np.array(layer)
            filled = compress(sentence.forms, (table != GIVEN).any(0))
            if columns not in of_words or not all(map(is_punctuation, filled)):
                errors.append(np.where(table == GIVEN, 0, 1 - table).max(0))
    return np.sum(errors, 0) if errors else None


class _Candidate(NamedTuple):
    """A sentence on the shortlist.

    keys: its fingerprints, by which copies are recognised.
    types: each word's index in the table of word counts.
    """

    priority: float
    keys: tuple[bytes, bytes]
    analysis: Analysis
    types: list[int]
    errors: list[float]


class Shortlist:
    """Keeps the `size` most promising sentences offered so far, without copies.

    strategy: `uncertain` ranks by the expected errors per word to annotate. `diverse` also
        discounts words that earlier picks have, and `common` then favours the pool's frequent
        words. `random` shuffles by the seed.
    """

    def __init__(self, strategy: str, size: int, *, seed: int) -> None:
        self.strategy, self.size, self.seed = strategy, size, seed
        self._candidates: dict[bytes, _Candidate] = {}
        self._excluded: set[bytes] = set()
        self._counts = np.zeros(_COUNTERS, dtype=np.uint32)

    def exclude(self, sentence: Sentence) -> None:
        """Never pick a copy of this sentence, whether it is offered before or after this call."""
        self._excluded.update(fingerprints(sentence))

    def offer(self, analysis: Analysis) -> None:
        sentence, errors = analysis.sentence, expected_errors(analysis)
        if errors is None:
            self.exclude(sentence)
            return
        keys = fingerprints(sentence)
        if any(key in self._excluded or key in self._candidates for key in keys):
            return
        types = [zlib.crc32(form.casefold().encode()) % _COUNTERS for form in sentence.forms]
        self._counts[types] += 1
        priority = errors.sum() / (len(sentence) + _SENTENCE_COST)
        if self.strategy == "random":
            priority = np.random.default_rng([self.seed, int.from_bytes(keys[0])]).random()
        self._add(_Candidate(priority, keys, analysis, types, errors.tolist()))
        # A candidate has one or two keys, so pruning here frees at least a third of the entries.
        if len(self._candidates) > 3 * self.size:
            best, self._candidates = self._best(), {}
            for candidate in best:
                self._add(candidate)

    def _add(self, candidate: _Candidate) -> None:
        self._candidates.update(dict.fromkeys(candidate.keys, candidate))

    def _best(self) -> list[_Candidate]:
        distinct = {candidate.keys: candidate for candidate in self._candidates.values()}
        wanted = (item for keys, item in distinct.items() if self._excluded.isdisjoint(keys))
        return heapq.nlargest(self.size, wanted)

    def ranked(self) -> Iterator[Analysis]:
        """Yield the best first, judging each as if those before it had been annotated."""
        candidates = self._best()
        if self.strategy in ("uncertain", "random"):
            yield from (candidate.analysis for candidate in candidates)
            return
        picked: Counter[int] = Counter()
        # Lazy greedy selection: a pick only lowers the other gains, so only the top is rescored.
        heap = [(-self._gain(candidate, picked), i) for i, candidate in enumerate(candidates)]
        heapq.heapify(heap)
        while heap:
            _, i = heapq.heappop(heap)
            entry = -self._gain(candidates[i], picked), i
            if heap and heap[0] < entry:
                heapq.heappush(heap, entry)
            else:
                picked.update(candidates[i].types)
                yield candidates[i].analysis

    def _gain(self, candidate: _Candidate, picked: Counter[int]) -> float:
        total = 0.0
        repeats: Counter[int] = Counter()
        for word, error in zip(candidate.types, candidate.errors, strict=True):
            repeats[word] += 1
            weight = math.log1p(self._counts[word]) if self.strategy == "common" else 1
            total += weight * error / (picked[word] + repeats[word])
        return total / (len(candidate.types) + _SENTENCE_COST)
