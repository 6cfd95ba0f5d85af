"""Match predicted words with gold ones by their place in the text, as in CoNLL 2018."""

from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from ..errors import LowresError
from ..formats.sentence import Sentence

Span = tuple[int, int]


class Piece(NamedTuple):
    """A token: its characters, not counting spaces, and its words' rows and lowercase forms."""

    start: int
    end: int
    words: list[tuple[int, str]]


class Layout(NamedTuple):
    text: str
    tokens: list[Piece]
    sentences: list[Span]


def lay_out(sentences: Sequence[Sentence]) -> Layout:
    texts, tokens, spans = [], [], []
    position = row = 0
    for sentence in sentences:
        sentence_start = position
        for token in sentence.tokens():
            texts.append("".join(token.form.split()))
            words = [
                (row + i, sentence.forms[i].lower()) for i in range(token.first, token.last + 1)
            ]
            tokens.append(Piece(position, position + len(texts[-1]), words))
            position = tokens[-1].end
        row += len(sentence)
        spans.append((sentence_start, position))
    return Layout("".join(texts), tokens, spans)


def align(gold: Layout, system: Layout) -> np.ndarray:
    """(pairs, 2) the rows of each gold word and the system word that matches it.

    Plain tokens match if their spans do. Around a multiword token, words match by their forms.
    """
    if gold.text != system.text:
        pairs = enumerate(zip(gold.text + " ", system.text + " ", strict=False))
        at = next(i for i, (a, b) in pairs if a != b)
        raise LowresError(
            f"The texts differ: the gold has {gold.text[at : at + 20]!r} where the prediction "
            f"has {system.text[at : at + 20]!r}."
        )
    regions: list[list[int]] = []
    for token in sorted(t for t in chain(gold.tokens, system.tokens) if len(t.words) > 1):
        if regions and token.start < regions[-1][1]:
            regions[-1][1] = max(regions[-1][1], token.end)
        else:
            regions.append([token.start, token.end])
    region_at = np.full(len(gold.text), -1)
    for i, (start, end) in enumerate(regions):
        region_at[start:end] = i

    groups: dict[Span | int, tuple[list, list]] = {}
    for side, layout in enumerate((gold, system)):
        for token in layout.tokens:
            region = int(region_at[token.start])
            is_inside = region >= 0 and token.end <= regions[region][1]
            groups.setdefault(region if is_inside else token[:2], ([], []))[side].extend(
                token.words
            )
    matches = []
    for key, (ours, theirs) in groups.items():
        if isinstance(key, int):
            matches += _common_subsequence(ours, theirs)
        elif ours and theirs:
            matches.append((ours[0][0], theirs[0][0]))
    return np.array(matches, dtype=np.int64).reshape(-1, 2)


def _common_subsequence(ours: list[tuple[int, str]], theirs: list[tuple[int, str]]) -> list[Span]:
    """The rows of a longest run of equal forms, in order."""
    best: list[list[Span]] = [[] for _ in range(len(theirs) + 1)]
    for row, form in reversed(ours):
        below = list(best)
        for j in reversed(range(len(theirs))):
            if form == theirs[j][1]:
                best[j] = [(row, theirs[j][0]), *below[j + 1]]
            else:
                best[j] = max(below[j], best[j + 1], key=len)
    return best[0]
