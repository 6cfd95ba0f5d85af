"""Match predicted words with gold ones by their place in the text, as in CoNLL 2018."""

import unicodedata
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..core.errors import LowresError
from ..formats.sentence import Sentence

Span = tuple[int, int]


class WordSpan(NamedTuple):
    """A word in lowercase, and the span of its token in the text without spaces."""

    start: int
    end: int
    form: str
    in_multiword: bool


class Segmentation(NamedTuple):
    """A text without spaces, and the character spans of its words, tokens and sentences."""

    text: str
    words: list[WordSpan]
    tokens: list[Span]
    sentences: list[Span]


def _without_spaces(form: str) -> str:
    return unicodedata.normalize("NFC", "".join(form.split()))


def segmentation_of(sentences: Sequence[Sentence]) -> Segmentation:
    texts, words, tokens, spans = [], [], [], []
    end = 0
    for sentence in sentences:
        sentence_start = end
        for form, first, last, _ in sentence.tokens():
            texts.append(_without_spaces(form))
            start, end = end, end + len(texts[-1])
            tokens.append((start, end))
            forms = sentence.forms[first : last + 1]
            words += [
                WordSpan(start, end, _without_spaces(word).lower(), first < last) for word in forms
            ]
        spans.append((sentence_start, end))
    return Segmentation("".join(texts), words, tokens, spans)


def align(gold: Segmentation, system: Segmentation) -> np.ndarray:
    """Return (pairs, 2) the index of each matched gold word and of its system word.

    Plain tokens match if their spans do. Around a multiword token, words match by their forms.
    """
    if gold.text != system.text:
        pairs = enumerate(zip(gold.text + " ", system.text + " ", strict=False))
        at = next(i for i, (a, b) in pairs if a != b)
        raise LowresError(
            f"The texts differ: the gold has {gold.text[at : at + 20]!r} where the prediction "
            f"has {system.text[at : at + 20]!r}."
        )
    sides = gold.words, system.words
    matches: list[Span] = []
    rows = [0, 0]
    while rows[0] < len(gold.words) and rows[1] < len(system.words):
        ours, theirs = gold.words[rows[0]], system.words[rows[1]]
        if ours.in_multiword or theirs.in_multiword:
            shared, other, side = (ours, theirs, 1) if ours.in_multiword else (theirs, ours, 0)
            rows[side] += not other.in_multiword and other.start < shared.start
            firsts, rows = rows, _region_ends(sides, rows, shared.end)
            forms = ([word.form for word in sides[i][firsts[i] : rows[i]]] for i in (0, 1))
            matches += [(firsts[0] + i, firsts[1] + j) for i, j in _common_subsequence(*forms)]
        elif ours[:2] == theirs[:2]:
            matches.append((rows[0], rows[1]))
            rows = [rows[0] + 1, rows[1] + 1]
        else:
            rows[ours.start > theirs.start] += 1
    return np.array(matches, dtype=np.int64).reshape(-1, 2)


def _region_ends(sides: Sequence[list[WordSpan]], firsts: list[int], end: int) -> list[int]:
    """The index on each side just past a multiword token and the chain of tokens overlapping it."""
    rows = list(firsts)
    while True:
        waiting = {
            side: sides[side][row] for side, row in enumerate(rows) if row < len(sides[side])
        }
        if not any(w.start < end if w.in_multiword else w.end <= end for w in waiting.values()):
            return rows
        side = min(waiting, key=lambda side: waiting[side].start)
        if waiting[side].in_multiword:
            end = max(end, waiting[side].end)
        rows[side] += 1


def _common_subsequence(ours: list[str], theirs: list[str]) -> Iterator[Span]:
    """Yield the index pairs of a longest common subsequence. In a tie, `ours` is skipped first."""
    lengths = [[0] * (len(theirs) + 1) for _ in range(len(ours) + 1)]
    for i in reversed(range(len(ours))):
        for j in reversed(range(len(theirs))):
            paired = lengths[i + 1][j + 1] + (ours[i] == theirs[j])
            lengths[i][j] = max(paired, lengths[i + 1][j], lengths[i][j + 1])
    i = j = 0
    while lengths[i][j]:
        if ours[i] == theirs[j]:
            yield i, j
            i, j = i + 1, j + 1
        elif lengths[i][j] == lengths[i + 1][j]:
            i += 1
        else:
            j += 1
