"""Rank the cells where a corpus and a held-out model disagree.

A disagreement is either an annotation error or the model's mistake. If an annotation error gives
any of the L other values with equal chance, the odds that it is one are in proportion to

    p / L  :  (1 - p) * share

where p is the probability of the model's proposal, and `share` is the given value's part of the
remaining probability. We estimate `share` from the corpus: a given value is probably right if the
word has it elsewhere, if the model often confuses it this way, or if it suits the other cells.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from ..core.layers import TIERS
from ..formats.morphemes import is_complete, replace_part
from ..formats.sentence import Sentence
from ..glossing.tiers import split_tier
from ..tagging.tagset import feature_set
from .analyses import Analysis

# A word's columns in each layer. Only the first that differs is reported: the rest follow from it.
_TAG_COLUMNS, _TREE_COLUMNS = ("upos", "feats", "xpos"), ("head", "deprel")
_GLOSS_COLUMNS = ("morphemes", "morpheme_glosses", "morpheme_tags", "gloss")
# What counts of a cell, where that is not its text.
_MEANINGS: dict[str, Callable[[str], Hashable]] = {"feats": feature_set, "morphemes": str.casefold}
# A morpheme's gloss is disputed, whatever the model says, if another is so many times as common.
_RARITY = 5
# How many observations a broader estimate is worth, when a narrower one is smoothed with it.
_SMOOTHING = 2
# The least chance of being wrong that we grant a model, whatever it says.
_LEAST_DOUBT = 0.01
# The share of a morpheme's uses that a gloss is expected to have, before any are counted.
_NEW_GLOSS = 0.2


class Disagreement(NamedTuple):
    """A cell that the model disputes. `sentence` and `word` are positions, counted from 0."""

    sentence: int
    word: int
    column: str
    given: str
    proposed: str
    prob: float


def rank(
    corpus: Sequence[Sentence], analyses: Sequence[Analysis]
) -> list[tuple[float, Disagreement]]:
    """Return pairs of the log odds of an annotation error and a disagreement, highest first."""
    found = list(_disagreements(corpus, analyses))
    counts = _CorpusCounts(corpus, found)
    disputed = {case[:3] for case in found}
    found += (case for case in counts.rare_glosses() if case[:3] not in disputed)
    found.sort(key=lambda case: case.sentence)
    scored = []
    for i, group in groupby(found, key=lambda case: case.sentence):
        for case, doubt in _doubts(corpus[i], analyses[i].sentence, list(group)):
            odds = max(case.prob, _LEAST_DOUBT) / (doubt * counts.plausibility(case))
            scored.append((math.log(odds), case))
    return sorted(scored, key=lambda pair: -pair[0])


def _disagreements(
    corpus: Sequence[Sentence], analyses: Sequence[Analysis]
) -> Iterator[Disagreement]:
    for i, (sentence, (predicted, probs)) in enumerate(zip(corpus, analyses, strict=True)):
        for layer in (_TAG_COLUMNS, _GLOSS_COLUMNS, _TREE_COLUMNS):
            reported = set()
            for column in filter(probs.__contains__, layer):
                cells = sentence.values(column), predicted.values(column), probs[column]
                meaning = _MEANINGS.get(column, str)
                for word, (given, proposed, prob) in enumerate(zip(*cells, strict=True)):
                    are_done = all(map(is_complete if column in TIERS else bool, (given, proposed)))
                    differs = are_done and meaning(given) != meaning(proposed)
                    if differs and word not in reported:
                        reported.add(word)
                        yield Disagreement(i, word, column, given, proposed, prob)


def _doubts(
    sentence: Sentence, predicted: Sentence, found: Sequence[Disagreement]
) -> Iterator[tuple[Disagreement, float]]:
    """Estimate `1 - p`, the chance that the model is wrong, for one sentence's disagreements.

    A parser's mistakes come in groups and follow the tagger's, while annotation errors come alone.
    So an arc is more doubtful the more else is disputed, above all the tags at its two ends.
    """
    retagged = {case.word + 1 for case in found if case.given == _tag(sentence, case.word)}
    n_disputed = len(retagged) + sum(case.column == "head" for case in found)
    for case in found:
        doubt = max(1 - case.prob, 0) + _LEAST_DOUBT
        if case.column in _TREE_COLUMNS:
            doubt += (n_disputed - (case.column == "head")) / len(sentence)
            ends = case.word + 1, sentence.heads[case.word], predicted.heads[case.word]
            doubt += not retagged.isdisjoint(ends)
        yield case, doubt


class _CorpusCounts:
    """Counts of the values that the corpus gives in each of several kinds of context."""

    def __init__(self, corpus: Sequence[Sentence], found: Sequence[Disagreement]) -> None:
        self.corpus = corpus
        self.counts: dict[Hashable, Counter] = defaultdict(Counter)
        for case in found:
            self.counts["proposed", case.column, case.proposed][case.given] += 1
        for sentence in corpus:
            for column in filter(sentence.has, _GLOSS_COLUMNS):
                for parts in _glossed_parts(sentence, column, sentence.values(column)):
                    for form, part in parts:
                        self.counts["form", column, form][part] += 1
            for word, head in enumerate(sentence.heads):
                self._count(sentence, word)
                if head >= 0:
                    self.counts["arcs", _tag(sentence, word)][_arc_kind(sentence, word, head)] += 1

    def _count(self, sentence: Sentence, word: int) -> None:
        for column in (*_TAG_COLUMNS, "deprel"):
            if cell := sentence.cells[column][word]:
                self.counts[column][cell] += 1
                self.counts["form", column, sentence.forms[word].casefold()][cell] += 1
                if clue := _clue(sentence, word, column):
                    self.counts["clues", column][clue] += 1
                    self.counts["clues", column, cell][clue] += 1

    def rare_glosses(self) -> Iterator[Disagreement]:
        """Yield the words in which a morpheme has a gloss that it has nowhere else."""
        column = "morpheme_glosses"
        for i, sentence in enumerate(self.corpus):
            cells = sentence.values(column)
            for word, parts in enumerate(
                _glossed_parts(sentence, column, cells) if any(cells) else ()
            ):
                for form, part in parts:
                    counts = self.counts["form", column, form]
                    if part and counts[part] == 1:
                        [(usual, n)] = counts.most_common(1)
                        proposed = replace_part(cells[word], part, usual)
                        if usual and n >= _RARITY and proposed != cells[word]:
                            prob = n / (counts.total() + 1)
                            yield Disagreement(i, word, column, cells[word], proposed, prob)
                            break

    def plausibility(self, case: Disagreement) -> float:
        """Estimate `share * L`, which is 1 for a value that is as likely as any other."""
        sentence = self.corpus[case.sentence]
        if case.column == "head":
            return self._head_plausibility(sentence, case)
        if case.column in _GLOSS_COLUMNS:
            return self._gloss_plausibility(sentence, case)
        n_values = max(len(self.counts[case.column]) - 1, 1)
        share = 1 / n_values
        form = sentence.forms[case.word].casefold()
        for context in (("proposed", case.column, case.proposed), ("form", case.column, form)):
            counts = self.counts[context]
            others = counts.total() - counts[case.proposed]
            share = _smoothed(counts[case.given] - 1, others - 1, share)
        return share * n_values * self._support(sentence, case)

    def _gloss_plausibility(self, sentence: Sentence, case: Disagreement) -> float:
        """A gloss is doubtful if its morpheme has the proposed one elsewhere, and not this one."""
        given, proposed = (
            _glossed_parts(sentence, case.column, [cell] * len(sentence))[case.word]
            for cell in (case.given, case.proposed)
        )
        ratios = []
        for form, part in set(given) - set(proposed):
            counts = self.counts["form", case.column, form]
            ratios.append(_smoothed(counts[part] - 1, counts.total() - 1, _NEW_GLOSS))
        return min(ratios, default=1) / _NEW_GLOSS

    def _support(self, sentence: Sentence, case: Disagreement) -> float:
        """How much better the word's clue suits the given value than the proposed one."""
        if not (clue := _clue(sentence, case.word, case.column)):
            return 1
        overall, given, proposed = (
            self.counts["clues", case.column, *value]
            for value in ((), (case.given,), (case.proposed,))
        )
        broader = overall[clue] / overall.total()
        if_given = _smoothed(given[clue] - 1, given.total() - 1, broader)
        return if_given / _smoothed(proposed[clue], proposed.total(), broader)

    def _head_plausibility(self, sentence: Sentence, case: Disagreement) -> float:
        heads = set(range(len(sentence) + 1)) - {case.word + 1, int(case.proposed)}
        kinds = Counter(_arc_kind(sentence, case.word, head) for head in heads)
        given = _arc_kind(sentence, case.word, int(case.given))
        counts = self.counts["arcs", _tag(sentence, case.word)]
        by_chance = kinds[given] / len(heads)
        total = sum(counts[kind] for kind in kinds)
        return _smoothed(counts[given] - 1, total - 1, by_chance) / by_chance


def _smoothed(count: int, total: int, broader: float) -> float:
    """Smooth a share towards a broader estimate. Callers leave the judged cell uncounted."""
    return (count + _SMOOTHING * broader) / (total + _SMOOTHING)


def _glossed_parts(
    sentence: Sentence, column: str, cells: list[str]
) -> list[list[tuple[str, str]]]:
    """Pair each part of each word's cell with its morpheme, or the whole cell with the word."""
    found = []
    for form, morphemes, cell in zip(
        sentence.forms, sentence.values("morphemes"), cells, strict=True
    ):
        forms, parts = split_tier(morphemes.casefold()), split_tier(cell)
        is_by_morpheme = column.startswith("morpheme_") and len(forms) == len(parts)
        found.append(
            list(zip(forms, parts, strict=True)) if is_by_morpheme else [(form.casefold(), cell)]
        )
    return found


def _tag(sentence: Sentence, word: int) -> str:
    return sentence.cells["upos"][word] or sentence.cells["xpos"][word]


def _clue(sentence: Sentence, word: int, column: str) -> str:
    """The cell that best predicts this one: a word's label for its tags, its tag for its label."""
    return _tag(sentence, word) if column == "deprel" else sentence.cells["deprel"][word]


def _arc_kind(sentence: Sentence, word: int, head: int) -> Hashable:
    """The kind of an arc: its head's tag, its direction and its rough length."""
    distance = head - 1 - word
    return head and (_tag(sentence, head - 1), distance > 0, min(abs(distance).bit_length(), 3))
