"""Split a text into words and whitespace that together spell it exactly as it was given."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from operator import lt
from typing import Any, NamedTuple

import numpy as np

from ..core.spelling import ZERO_WIDTH_SPACE
from ..core.storage import State
from ..core.words import offsets_of
from .characters import canonical, describe, unit_offsets
from .ignored_characters import (
    OPENING_BRACKETS,
    as_seen,
    bracket_offsets,
    inner_brackets,
    invisible_offsets,
    is_blank,
    without,
)
from .multiwords import MultiwordSplitter
from .spacing import GoldSentence, run_together, with_usual_spacing
from .special_cases import Piece, SpecialCases
from .tokens import TokenFinder

_WHITESPACE = re.compile(r"\s+")
_NEWLINE = re.compile("\n")
_BEFORE_OPENING = re.compile(f"(?=[{re.escape(OPENING_BRACKETS)}])")


class Segmented(NamedTuple):
    """A text as spaCy holds it: pieces, each followed by a space or not, that spell it out.

    multiwords: the first piece of each multiword token, and how many it has.
    forms: the true form of each piece that does not spell its word.
    norms: the norm of each piece to which a special case gives one.
    """

    pieces: list[str]
    spaces: list[bool]
    multiwords: dict[int, int]
    forms: dict[int, str]
    norms: dict[int, str]


class Segmenter:
    """Finds tokens and their words, unaffected by normalization, spacing and unseen characters."""

    def __init__(self, state: State | None = None) -> None:
        self.find_tokens = TokenFinder(state and state["tokens"])
        self.splitter = MultiwordSplitter(state and state["multiwords"])
        self._split_brackets: list[str] = (state or {}).get("split_brackets", [])
        self.special_cases = SpecialCases((state or {}).get("special_cases"))

    @classmethod
    def fit(cls, sentences: Sequence[GoldSentence]) -> "Segmenter":
        finder = TokenFinder.fit(with_usual_spacing(sentences))
        splitter = MultiwordSplitter.fit([token for sentence in sentences for token in sentence])
        state = {"tokens": finder.state(), "multiwords": splitter.state()}
        return cls(state | {"split_brackets": _split_brackets(sentences)})

    def state(self) -> State:
        return {
            "tokens": self.find_tokens.state(),
            "multiwords": self.splitter.state(),
            "split_brackets": self._split_brackets,
            "special_cases": self.special_cases.rules,
        }

    def __call__(self, text: str) -> Segmented:
        seen, hidden = self._hide(text)
        plain = canonical(seen)
        starts, ends = self.find_tokens(plain).tolist()
        special: dict[int, Piece] = {}
        if self.special_cases:
            starts, ends, special = self.special_cases(plain, starts, ends)
        words = [plain[start:end] for start, end in zip(starts, ends, strict=True)]
        multiwords, forms = {}, {}
        if self.splitter and (found := self.splitter(words, _paragraph_breaks(plain, starts))):
            inner_cuts: list[int] = []
            tokens, words, done = words, [], 0
            for i, split in [(i, split) for i, split in found if starts[i] not in special]:
                words += tokens[done:i]
                multiwords[len(words)], done = len(split.words), i + 1
                inner_cuts += [starts[i] + offset for offset in split.offsets[1:-1]]
                for word, (start, end) in zip(split.words, pairwise(split.offsets), strict=True):
                    words.append(tokens[i][start:end])
                    if word != words[-1]:
                        forms[len(words) - 1] = word
            words += tokens[done:]
            starts, ends = sorted(starts + inner_cuts), sorted(ends + inner_cuts)
        norms = {bisect_left(starts, at): norm for at, (_, norm) in special.items() if norm}
        if plain == text and starts[:1] == [0] and "\n" not in text:
            spaces = list(map(lt, ends, [*starts[1:], len(text)]))
            return Segmented(words, spaces, multiwords, forms, norms)

        units = np.searchsorted(unit_offsets(describe(plain)), [starts, ends])
        spans = unit_offsets(describe(seen))[units]
        if seen != text:
            spans = _with_hidden(text, hidden, spans)
        starts, ends = spans.tolist()
        for i, word in enumerate(words):
            if " " in word and word != (piece := text[starts[i] : ends[i]]):
                forms[i] = " ".join(piece.split())
        segmented = _with_whitespace(text, starts, ends, multiwords, forms, norms)
        if seen != text:
            _clear_whitespace(segmented)
        return segmented

    def _hide(self, text: str) -> tuple[str, list[int]]:
        """Return the text to analyse, and the offsets of the characters that were left out."""
        hidden = invisible_offsets(text)
        seen = (without(text, hidden) if hidden else text).replace(ZERO_WIDTH_SPACE, " ")
        if brackets := bracket_offsets(seen, self._split_brackets):
            hidden += np.delete(np.arange(len(text)), hidden)[brackets].tolist()
            seen = without(seen, brackets)
        return seen, hidden


def _paragraph_breaks(plain: str, starts: list[int]) -> set[int]:
    """The index of each paragraph's first token in canonical text, and the number of tokens."""
    return {0, len(starts), *(bisect_left(starts, gap.start()) for gap in _NEWLINE.finditer(plain))}


def _split_brackets(sentences: Sequence[GoldSentence]) -> list[str]:
    """The kinds of bracket at which the corpus mostly splits a word that has one inside it."""
    texts = [token.form + " " * token.space_after for token in run_together(sentences)]
    starts = set(offsets_of(list(map(len, texts))).tolist())
    text = "".join(texts)
    votes: Counter[str] = Counter()
    for name, offsets in inner_brackets(text):
        sides = [i for at in offsets for i in (at, at + 1) if 0 < i < len(text)]
        inside = [i for i in sides if text[i - 1].isalpha() or text[i].isalpha()]
        votes[name] += 1 if starts.intersection(inside) else -1
    return sorted(+votes)


def _with_hidden(text: str, hidden: list[int], spans: np.ndarray) -> np.ndarray:
    """Map spans (2, tokens) to the full text, adding the hidden characters that touch them."""
    kept = np.delete(np.arange(len(text)), hidden)
    starts, ends = [*kept[spans[0]].tolist(), len(text)], [0, *(kept[spans[1] - 1] + 1).tolist()]
    for i, (end, start) in enumerate(zip(ends, starts, strict=True)):
        between = text[end:start]
        if not between or between.isspace():
            continue
        runs = _WHITESPACE.split(between)
        if len(runs) == 1:  # The tokens touch, and an opening bracket belongs to the second.
            runs = ["", between] if i == 0 else _BEFORE_OPENING.split(between, 1)
            runs = [between, ""] if i == len(starts) - 1 else [*runs, ""][:2]
        ends[i] += len(runs[0])
        starts[i] -= len(runs[-1])
    return np.array([starts[:-1], ends[1:]], dtype=np.int64)


def _with_whitespace(
    text: str, starts: list[int], ends: list[int], *by_word: dict[int, Any]
) -> Segmented:
    """Cut the text into pieces. As in spaCy, whitespace beyond one space is a piece of its own.

    by_word: the other fields of `Segmented`, numbered by word and not yet by piece.
    """
    following = [*starts, len(text)]
    pieces, spaces = ([text[: following[0]]], [False]) if following[0] else ([], [])
    places = []
    for start, end, next_start in zip(starts, ends, following[1:], strict=True):
        has_space = end < next_start and text[end] == " "
        places.append(len(pieces))
        pieces.append(text[start:end])
        spaces.append(has_space)
        if end + has_space < next_start:
            pieces.append(text[end + has_space : next_start])
            spaces.append(False)
    by_piece = ({places[i]: value for i, value in field.items()} for field in by_word)
    return Segmented(pieces, spaces, *by_piece)


def _clear_whitespace(segmented: Segmented) -> None:
    """Give each wholly invisible piece a whitespace form, in place, so that it is not a word.

    Its invisible characters go into the form of a word beside it, so the words spell the text.
    """
    pieces, _, multiwords, forms, _ = segmented
    shared = {i for first, count in multiwords.items() for i in range(first, first + count)}
    for i, piece in enumerate(pieces):
        if piece.isspace() or not is_blank(piece):
            continue
        marks, forms[i] = "".join(piece.split()), as_seen(piece) or " "
        if i > 0 and i - 1 not in shared:
            forms[i - 1] = forms.get(i - 1, pieces[i - 1]) + marks
        elif i + 1 < len(pieces) and i + 1 not in shared:
            forms[i + 1] = marks + forms.get(i + 1, pieces[i + 1])
        elif len(pieces) > 1:  # A multiword token's text is its pieces, so it cannot take them.
            forms[i] = marks
