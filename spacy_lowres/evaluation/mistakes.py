"""Find what went wrong in predictions: the confused tags and glosses, and the worst sentences."""

import heapq
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple
from unicodedata import normalize

from ..core.layers import PREDICTED, TIERS
from ..core.words import BLANK, NO_HEAD
from ..formats.morphemes import is_complete
from ..formats.sentence import Sentence
from ..glossing.tiers import UNKNOWN_GLOSS, split_tier
from .scores import fine_tags

N_WORST = 10
_TIERS = [name for name in TIERS if name in PREDICTED]


@dataclass(frozen=True)
class Confusion:
    gold: str
    predicted: str
    count: int


@dataclass(frozen=True)
class WordAnnotation:
    """A word's gold or predicted annotation. A missing field is blank, or `NO_HEAD`.

    tiers: its morphemes and glosses, by layer.
    """

    tag: str
    chunk: str
    head: int
    label: str
    tiers: dict[str, str] = field(default_factory=dict)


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
    """Every confusion of fine tags and of glosses, commonest first, and the worst sentences."""

    confusions: list[Confusion]
    worst: list[ComparedSentence]
    gloss_confusions: list[Confusion] = field(default_factory=list)


class Pair(NamedTuple):
    gold: Sentence
    predicted: Sentence


def find_mistakes(pairs: Sequence[Pair]) -> Mistakes:
    """Compare the layers that the predictions have. A word left blank in one of them is wrong."""
    layers = {name for name in ("chunk", "deprel", *_TIERS) if any(s.has(name) for _, s in pairs)}
    if any(head != NO_HEAD for _, predicted in pairs for head in predicted.heads):
        layers.add("head")
    tags = fine_tags([gold for gold, _ in pairs], [predicted for _, predicted in pairs])
    name = "morpheme_glosses" if "morpheme_glosses" in layers else "gloss"
    tag_pairs, gloss_pairs = Counter[tuple[str, str]](), Counter[tuple[str, str]]()

    def counted(pair: Pair) -> ComparedSentence:
        sentence = _compare(pair, layers, islice(tags, len(pair.gold)))
        for word in sentence.words:
            if "tag" in word.wrong:
                tag_pairs[word.gold.tag, word.predicted.tag] += 1
            if name in word.wrong:
                gloss_pairs.update(_confused(word, name))
        return sentence

    worst = heapq.nlargest(N_WORST, map(counted, pairs), lambda s: (s.n_wrong, -len(s.words)))
    return Mistakes(_ranked(tag_pairs), [s for s in worst if s.n_wrong], _ranked(gloss_pairs))


def _ranked(counts: Counter[tuple[str, str]]) -> list[Confusion]:
    ranked = sorted(counts.items(), key=lambda item: (-item[1], item[0]))
    return [Confusion(*pair, count) for pair, count in ranked]


def _confused(word: ComparedWord, name: str) -> list[tuple[str, str]]:
    """The morphemes' glosses that differ, or the whole glosses if their numbers of parts do."""
    gold, predicted = word.gold.tiers[name], word.predicted.tiers[name]
    right, ours = split_tier(gold), [part or UNKNOWN_GLOSS for part in split_tier(predicted)]
    pairs = zip(right, ours, strict=True) if len(right) == len(ours) else ()
    return [(a, b) for a, b in pairs if a != b] or [(gold, predicted)]


def _compare(pair: Pair, layers: set[str], tags: Iterable[tuple[str, str]]) -> ComparedSentence:
    gold = pair.gold

    def annotations(sentence: Sentence, tags: Sequence[str]) -> list[WordAnnotation]:
        def shown(name: str) -> list[str]:
            return sentence.cells[name] if name in layers else [BLANK] * len(sentence)

        heads = sentence.heads if "head" in layers else [NO_HEAD] * len(sentence)
        columns = {name: sentence.values(name) for name in _TIERS if name in layers}
        tiers = (
            {name: normalize("NFC", cells[i]) for name, cells in columns.items()}
            for i in range(len(sentence))
        )
        return list(map(WordAnnotation, tags, shown("chunk"), heads, shown("deprel"), tiers))

    words = []
    sides = map(annotations, pair, zip(*tags, strict=True))
    for form, right, ours in zip(gold.forms, *sides, strict=True):
        differs = {
            "tag": right.tag and right.tag != ours.tag,
            "chunk": right.chunk and right.chunk != ours.chunk,
            "head": right.head not in (NO_HEAD, ours.head),
            "label": right.label and right.label.partition(":")[0] != ours.label.partition(":")[0],
        } | {name: is_complete(c) and c != ours.tiers[name] for name, c in right.tiers.items()}
        wrong = [name for name, is_wrong in differs.items() if is_wrong]
        words.append(ComparedWord(form, right, ours, wrong))
    return ComparedSentence(f"{gold.path}, line {gold.lines[0]}" if gold.lines else "", words)
