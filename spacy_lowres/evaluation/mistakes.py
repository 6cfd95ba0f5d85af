"""Find what went wrong in predictions: the tags that were confused, and the worst sentences."""

import heapq
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..core.words import BLANK, NO_HEAD
from ..formats.sentence import Sentence
from ..tagging.tagset import feature_set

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
    layers = {
        column for _, predicted in pairs for column, cells in predicted.cells.items() if any(cells)
    }
    if any(head != NO_HEAD for _, predicted in pairs for head in predicted.heads):
        layers.add("head")
    has_upos = "upos" in layers and any(any(gold.cells["upos"]) for gold, _ in pairs)
    sentences = [_compare(pair, layers, "upos" if has_upos else "xpos") for pair in pairs]
    confusions = Counter(
        (word.gold.tag, word.predicted.tag)
        for sentence in sentences
        for word in sentence.words
        if "tag" in word.wrong
    )
    ranked = sorted(confusions.items(), key=lambda item: (-item[1], item[0]))
    worst = heapq.nlargest(N_WORST, sentences, lambda s: (s.n_wrong, -len(s.words)))
    return Mistakes(
        [Confusion(*tags, count) for tags, count in ranked], [s for s in worst if s.n_wrong]
    )


def _compare(pair: Pair, layers: set[str], tag_column: str) -> ComparedSentence:
    gold, predicted = pair

    def analysis(sentence: Sentence, i: int) -> WordAnnotation:
        cells = {column: sentence.cells[column][i] for column in layers - {"head"}}
        tag = cells.get(tag_column, BLANK)
        if tag and gold.cells["feats"][i]:  # FEATS that the gold leaves unknown do not count.
            tag = "|".join([tag, *sorted(feature_set(sentence.cells["feats"][i]), key=str.lower)])
        head = sentence.heads[i] if "head" in layers else NO_HEAD
        return WordAnnotation(tag, cells.get("chunk", BLANK), head, cells.get("deprel", BLANK))

    words = []
    for i, form in enumerate(gold.forms):
        right, ours = analysis(gold, i), analysis(predicted, i)
        differs = {
            "tag": right.tag and right.tag != ours.tag,
            "chunk": right.chunk and right.chunk != ours.chunk,
            "head": right.head not in (NO_HEAD, ours.head),
            "label": right.label and right.label.partition(":")[0] != ours.label.partition(":")[0],
        }
        words.append(
            ComparedWord(form, right, ours, [name for name, wrong in differs.items() if wrong])
        )
    return ComparedSentence(f"{gold.path}, line {gold.lines[0]}" if gold.lines else "", words)
