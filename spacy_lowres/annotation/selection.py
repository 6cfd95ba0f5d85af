"""Choose the sentences most worth annotating from a stream of any length."""

import heapq
import math
import zlib
from collections import Counter
from collections.abc import Iterator
from itertools import compress
from typing import NamedTuple

import numpy as np

from ..core.words import is_punctuation
from ..documents.copies import fingerprints
from ..documents.user_data import GIVEN
from ..formats.sentence import Sentence
from .analyses import Analysis

STRATEGIES = ("common", "diverse", "uncertain", "random")
# The pool's words are counted in a table of fixed size, so its vocabulary costs no memory.
_COUNTERS = 2**20
# Opening a sentence costs an annotator about as much as this many words.
_OVERHEAD = 2


def doubts_of(analysis: Analysis) -> np.ndarray | None:
    """(words,) the errors to expect in each word's tag, head, label and chunk.

    None if the model filled none of those: it may have filled lemmas, or XPOS beside UPOS.
    Tags on punctuation alone are no work either, and some formats cannot even hold them.
    """
    sentence, probs = analysis
    main = "upos" if any(sentence.cells["upos"]) else "xpos"
    doubts = []
    for columns in ((main, "feats"), ("head",), ("deprel",), ("chunk",)):
        if layer := [probs[column] for column in columns if column in probs]:
            table = np.array(layer)
            filled = compress(sentence.forms, (table != GIVEN).any(0))
            if main not in columns or not all(map(is_punctuation, filled)):
                doubts.append(np.where(table == GIVEN, 0, 1 - table).max(0))
    return np.sum(doubts, 0) if doubts else None


class _Candidate(NamedTuple):
    """keys: its fingerprints.
    types: each word's counter.
    """

    priority: float
    keys: tuple[bytes, bytes]
    analysis: Analysis
    types: list[int]
    doubts: list[float]


class Shortlist:
    """The `size` most promising sentences so far, each text once.

    strategy: `uncertain` goes by the errors expected for each word annotated. `diverse` also
        discounts words that earlier picks have, and `common` then favours the pool's frequent
        words. `random` goes by the seed.
    """

    def __init__(self, strategy: str, size: int, *, seed: int) -> None:
        self.strategy, self.size, self.seed = strategy, size, seed
        self._candidates: dict[bytes, _Candidate] = {}
        self._done: set[bytes] = set()
        self._counts = np.zeros(_COUNTERS, dtype=np.uint32)

    def exclude(self, sentence: Sentence) -> None:
        """Pick no copy of this sentence, earlier or later."""
        self._done.update(fingerprints(sentence))

    def offer(self, analysis: Analysis) -> None:
        sentence, doubts = analysis.sentence, doubts_of(analysis)
        if doubts is None:
            self.exclude(sentence)
            return
        keys = fingerprints(sentence)
        if any(key in self._done or key in self._candidates for key in keys):
            return
        types = [zlib.crc32(form.casefold().encode()) % _COUNTERS for form in sentence.forms]
        self._counts[types] += 1
        priority = doubts.sum() / (len(sentence) + _OVERHEAD)
        if self.strategy == "random":
            priority = np.random.default_rng([self.seed, int.from_bytes(keys[0])]).random()
        self._add(_Candidate(priority, keys, analysis, types, doubts.tolist()))
        # A candidate has one or two entries, so at least a third of these can go.
        if len(self._candidates) > 3 * self.size:
            best, self._candidates = self._best(), {}
            for candidate in best:
                self._add(candidate)

    def _add(self, candidate: _Candidate) -> None:
        self._candidates.update(dict.fromkeys(candidate.keys, candidate))

    def _best(self) -> list[_Candidate]:
        distinct = {candidate.keys: candidate for candidate in self._candidates.values()}
        wanted = (own for keys, own in distinct.items() if self._done.isdisjoint(keys))
        return heapq.nlargest(self.size, wanted)

    def ranked(self) -> Iterator[Analysis]:
        """The best first, each one judged as if those before it had been annotated."""
        candidates = self._best()
        if self.strategy in ("uncertain", "random"):
            yield from (candidate.analysis for candidate in candidates)
            return
        picked: Counter[int] = Counter()
        # A pick only lowers the others' worth, so only the top of the heap needs a new look.
        heap = [(-self._worth(candidate, picked), i) for i, candidate in enumerate(candidates)]
        heapq.heapify(heap)
        while heap:
            _, i = heapq.heappop(heap)
            entry = -self._worth(candidates[i], picked), i
            if heap and heap[0] < entry:
                heapq.heappush(heap, entry)
            else:
                picked.update(candidates[i].types)
                yield candidates[i].analysis

    def _worth(self, candidate: _Candidate, picked: Counter[int]) -> float:
        total = 0.0
        repeats: Counter[int] = Counter()
        for word, doubt in zip(candidate.types, candidate.doubts, strict=True):
            repeats[word] += 1
            weight = math.log1p(self._counts[word]) if self.strategy == "common" else 1
            total += weight * doubt / (picked[word] + repeats[word])
        return total / (len(candidate.types) + _OVERHEAD)
