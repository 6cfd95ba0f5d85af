"""Rank the cells where a corpus and a held-out model disagree.

A disagreement is a slip of the annotator's or a mistake of the model's. If a slip gives any of
the L other values alike, the odds of a slip are in proportion to

    p / L  :  (1 - p) * share

where p is the probability of the model's proposal, and `share` is the given value's part of the
rest. We estimate that from the corpus: a value is probably right if the word has it elsewhere, if
the model often misses it in this way, or if it suits the word's other cells.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ..formats.sentence import Sentence
from ..tagging.tagset import feature_set
from .analyses import Analysis

# A word's columns in each layer. Only the first that differs is reported: the rest follow from it.
_TAG_COLUMNS, _TREE_COLUMNS = ("upos", "feats", "xpos"), ("head", "deprel")
# How many observations a broader estimate is worth, when a narrower one is smoothed with it.
_SMOOTHING = 2
# No model is surer than this, whatever it says.
_LEAST_DOUBT = 0.01


class Disagreement(NamedTuple):
    """sentence, word: positions, from 0."""

    sentence: int
    word: int
    column: str
    given: str
    proposed: str
    prob: float


def rank(
    corpus: Sequence[Sentence], analyses: Sequence[Analysis]
) -> list[tuple[float, Disagreement]]:
    """Each disagreement after the logarithm of its odds, the highest first."""
    found = list(_disagreements(corpus, analyses))
    habits = _Habits(corpus, found)
    scored = []
    for i, group in groupby(found, key=lambda own: own.sentence):
        for own, doubt in _doubts(corpus[i], analyses[i].sentence, list(group)):
            odds = max(own.prob, _LEAST_DOUBT) / (doubt * habits.plausibility(own))
            scored.append((math.log(odds), own))
    return sorted(scored, key=lambda pair: -pair[0])


def _disagreements(
    corpus: Sequence[Sentence], analyses: Sequence[Analysis]
) -> Iterator[Disagreement]:
    for i, (sentence, (predicted, probs)) in enumerate(zip(corpus, analyses, strict=True)):
        for layer in (_TAG_COLUMNS, _TREE_COLUMNS):
            reported = set()
            for column in filter(probs.__contains__, layer):
                cells = sentence.values(column), predicted.values(column), probs[column]
                meaning = feature_set if column == "feats" else str
                for word, (given, proposed, prob) in enumerate(zip(*cells, strict=True)):
                    differs = given and proposed and meaning(given) != meaning(proposed)
                    if differs and word not in reported:
                        reported.add(word)
                        yield Disagreement(i, word, column, given, proposed, prob)


def _doubts(
    sentence: Sentence, predicted: Sentence, found: Sequence[Disagreement]
) -> Iterator[tuple[Disagreement, float]]:
    """`1 - p` for one sentence's disagreements.

    A parser's mistakes come together, and follow the tagger's, while slips come alone. So an arc
    is more doubtful the more else is disputed, and above all the tags at its ends.
    """
    retagged = {own.word + 1 for own in found if own.given == _tag(sentence, own.word)}
    n_disputed = len(retagged) + sum(own.column == "head" for own in found)
    for own in found:
        doubt = max(1 - own.prob, 0) + _LEAST_DOUBT
        if own.column in _TREE_COLUMNS:
            doubt += (n_disputed - (own.column == "head")) / len(sentence)
            ends = own.word + 1, sentence.heads[own.word], predicted.heads[own.word]
            doubt += not retagged.isdisjoint(ends)
        yield own, doubt


class _Habits:
    """What values the corpus gives in each of several kinds of context."""

    def __init__(self, corpus: Sequence[Sentence], found: Sequence[Disagreement]) -> None:
        self.corpus = corpus
        self.counts: dict[Hashable, Counter] = defaultdict(Counter)
        for own in found:
            self.counts["proposed", own.column, own.proposed][own.given] += 1
        for sentence in corpus:
            for word, head in enumerate(sentence.heads):
                self._count(sentence, word)
                if head >= 0:
                    self.counts["arcs", _tag(sentence, word)][_arc(sentence, word, head)] += 1

    def _count(self, sentence: Sentence, word: int) -> None:
        for column in (*_TAG_COLUMNS, "deprel"):
            if cell := sentence.cells[column][word]:
                self.counts[column][cell] += 1
                self.counts["form", column, sentence.forms[word].casefold()][cell] += 1
                if witness := _witness(sentence, word, column):
                    self.counts["witnesses", column][witness] += 1
                    self.counts["witnesses", column, cell][witness] += 1

    def plausibility(self, own: Disagreement) -> float:
        """`share * L`, which is 1 for a value that is as likely as any other."""
        sentence = self.corpus[own.sentence]
        if own.column == "head":
            return self._of_head(sentence, own)
        n_values = max(len(self.counts[own.column]) - 1, 1)
        share = 1 / n_values
        form = sentence.forms[own.word].casefold()
        for context in (("proposed", own.column, own.proposed), ("form", own.column, form)):
            counts = self.counts[context]
            others = counts.total() - counts[own.proposed]
            share = _smoothed(counts[own.given] - 1, others - 1, share)
        return share * n_values * self._support(sentence, own)

    def _support(self, sentence: Sentence, own: Disagreement) -> float:
        """How much better the word's witness suits the given value than the proposed one."""
        if not (witness := _witness(sentence, own.word, own.column)):
            return 1
        overall, given, proposed = (
            self.counts["witnesses", own.column, *value]
            for value in ((), (own.given,), (own.proposed,))
        )
        broader = overall[witness] / overall.total()
        if_given = _smoothed(given[witness] - 1, given.total() - 1, broader)
        return if_given / _smoothed(proposed[witness], proposed.total(), broader)

    def _of_head(self, sentence: Sentence, own: Disagreement) -> float:
        heads = set(range(len(sentence) + 1)) - {own.word + 1, int(own.proposed)}
        kinds = Counter(_arc(sentence, own.word, head) for head in heads)
        given = _arc(sentence, own.word, int(own.given))
        counts = self.counts["arcs", _tag(sentence, own.word)]
        by_chance = kinds[given] / len(heads)
        total = sum(counts[kind] for kind in kinds)
        return _smoothed(counts[given] - 1, total - 1, by_chance) / by_chance


def _smoothed(count: int, total: int, broader: float) -> float:
    """Callers leave the case in question out of the counts."""
    return (count + _SMOOTHING * broader) / (total + _SMOOTHING)


def _tag(sentence: Sentence, word: int) -> str:
    return sentence.cells["upos"][word] or sentence.cells["xpos"][word]


def _witness(sentence: Sentence, word: int, column: str) -> str:
    """A word's label vouches for its tags, and its tag for its label."""
    return _tag(sentence, word) if column == "deprel" else sentence.cells["deprel"][word]


def _arc(sentence: Sentence, word: int, head: int) -> Hashable:
    """The kind of an arc: its head's tag, its direction and its rough length."""
    distance = head - 1 - word
    return head and (_tag(sentence, head - 1), distance > 0, min(abs(distance).bit_length(), 3))
