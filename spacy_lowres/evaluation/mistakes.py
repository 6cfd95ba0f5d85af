"""Find what went wrong in predictions: the tags that were confused, and the worst sentences."""

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from ..core.words import BLANK, NO_HEAD
from ..formats.sentence import Sentence
from .scores import fine_tags

N_WORST = 10


@dataclass(frozen=True)
class Confusion:
    gold: str
    predicted: str
    count: int


@dataclass(frozen=True)
class WordAnnotation:
    """A word's gold or predicted annotation. A missing field is blank, or `NO_HEAD`."""

    tag: str
    chunk: str
    head: int
    label: str


@dataclass(frozen=True)
class ComparedWord:
    """A word's two annotations. `wrong` names the fields that the scores count as errors."""

    form: str
    gold: WordAnnotation
    predicted: WordAnnotation
    wrong: list[str]


@dataclass(frozen=True)
class ComparedSentence:
    source: str
    words: list[ComparedWord]

    @property
    def n_wrong(self) -> int:
        return sum(bool(word.wrong) for word in self.words)


@dataclass(frozen=True)
class Mistakes:
    """Every confusion of fine tags, commonest first, and the sentences with most wrong words."""

    confusions: list[Confusion]
    worst: list[ComparedSentence]


class Pair(NamedTuple):
    gold: Sentence
    predicted: Sentence


def find_mistakes(pairs: Sequence[Pair]) -> Mistakes:
    """Compare the layers that the predictions have. A word left blank in one of them is wrong."""
    layers = {name for name in ("chunk", "deprel") if any(any(s.cells[name]) for _, s in pairs)}
    if any(head != NO_HEAD for _, predicted in pairs for head in predicted.heads):
        layers.add("head")
    tags = fine_tags([gold for gold, _ in pairs], [predicted for _, predicted in pairs])
    sentences = [_compare(pair, layers, islice(tags, len(pair.gold))) for pair in pairs]
    confusions = Counter(
        (word.gold.tag, word.predicted.tag)
        for sentence in sentences
        for word in sentence.words
        if "tag" in word.wrong
    )
    ranked = sorted(confusions.items(), key=lambda item: (-item[1], item[0]))
    worst = heapq.nlargest(N_WORST, sentences, lambda s: (s.n_wrong, -len(s.words)))
    return Mistakes(
        [Confusion(*pair, count) for pair, count in ranked], [s for s in worst if s.n_wrong]
    )


def _compare(pair: Pair, layers: set[str], tags: Iterable[tuple[str, str]]) -> ComparedSentence:
    gold, predicted = pair

    def annotation(sentence: Sentence, i: int, tag: str) -> WordAnnotation:
        cells = {column: sentence.cells[column][i] for column in layers - {"head"}}
        head = sentence.heads[i] if "head" in layers else NO_HEAD
        return WordAnnotation(tag, cells.get("chunk", BLANK), head, cells.get("deprel", BLANK))

    words = []
    for i, (form, (tag, predicted_tag)) in enumerate(zip(gold.forms, tags, strict=True)):
        right, ours = annotation(gold, i, tag), annotation(predicted, i, predicted_tag)
        differs = {
            "tag": right.tag and right.tag != ours.tag,
            "chunk": right.chunk and right.chunk != ours.chunk,
            "head": right.head not in (NO_HEAD, ours.head),
            "label": right.label and right.label.partition(":")[0] != ours.label.partition(":")[0],
        }
        wrong = [name for name, is_wrong in differs.items() if is_wrong]
        words.append(ComparedWord(form, right, ours, wrong))
    return ComparedSentence(f"{gold.path}, line {gold.lines[0]}" if gold.lines else "", words)
