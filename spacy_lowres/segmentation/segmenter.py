"""From a text, exactly as it was given, to its words and whitespace."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..storage import State
from .characters import canonical, describe, unit_offsets
from .multiwords import MultiwordSplitter
from .spacing import Tokens, with_usual_spacing
from .tokens import TokenFinder


class Segmented(NamedTuple):
    """A text as spaCy holds it: pieces, each followed by a space or not, that spell it out.

    multiwords: the first piece of each multiword token, and how many it has.
    forms: the true form of each piece that does not spell its word.
    """

    pieces: list[str]
    spaces: list[bool]
    multiwords: dict[int, int]
    forms: dict[int, str]


class Segmenter:
    """Analyses the canonical text, so that normalisation and whitespace change nothing."""

    def __init__(self, state: State | None = None) -> None:
        self.find_tokens = TokenFinder(state and state["tokens"])
        self.splitter = MultiwordSplitter(state and state["multiwords"])

    @classmethod
    def fit(cls, sentences: Sequence[Tokens]) -> "Segmenter":
        finder = TokenFinder.fit(with_usual_spacing(sentences))
        splitter = MultiwordSplitter.fit([token for sentence in sentences for token in sentence])
        return cls({"tokens": finder.state(), "multiwords": splitter.state()})

    def state(self) -> State:
        return {"tokens": self.find_tokens.state(), "multiwords": self.splitter.state()}

    def __call__(self, text: str) -> Segmented:
        plain = canonical(text)
        starts, ends = self.find_tokens(plain).tolist()
        words = [plain[start:end] for start, end in zip(starts, ends, strict=True)]
        multiwords, forms = {}, {}
        if self.splitter and any(splits := list(map(self.splitter.splits.__getitem__, words))):
            tokens = zip(words, starts, ends, splits, strict=True)
            words, starts, ends = [], [], []
            for word, start, end, split in tokens:
                if split is None:
                    words.append(word)
                    starts.append(start)
                    ends.append(end)
                else:
                    multiwords[len(words)] = len(split.words)
                    words += split.words
                    starts += [start + offset for offset in split.offsets[:-1]]
                    ends += [start + offset for offset in split.offsets[1:]]
            for first, count in multiwords.items():
                for i in range(first, first + count):
                    if words[i] != (piece := plain[starts[i] : ends[i]]):
                        forms[i], words[i] = words[i], piece
        if plain == text and starts[:1] == [0] and "\n" not in text:
            spaces = [
                end < start for end, start in zip(ends, [*starts[1:], len(text)], strict=True)
            ]
            return Segmented(words, spaces, multiwords, forms)

        units = np.searchsorted(unit_offsets(describe(plain)), [starts, ends])
        starts, ends = unit_offsets(describe(text))[units].tolist()
        forms |= {
            i: word
            for i, word in enumerate(words)
            if " " in word and word != text[starts[i] : ends[i]]
        }
        return _with_whitespace(text, starts, ends, multiwords, forms)


def _with_whitespace(
    text: str, starts: list[int], ends: list[int], multiwords: dict[int, int], forms: dict[int, str]
) -> Segmented:
    """Any whitespace beyond one space after a word is a piece of its own, as in spaCy."""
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
    return Segmented(
        pieces,
        spaces,
        {places[i]: count for i, count in multiwords.items()},
        {places[i]: form for i, form in forms.items()},
    )
