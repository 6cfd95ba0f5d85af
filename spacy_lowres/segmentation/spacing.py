"""Join a corpus's sentences into running text, guessing any spacing that the corpus lacks."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from .characters import (
    ALPHANUMERIC,
    CLOSING,
    IN_WORDS,
    OPENING,
    PUNCTUATION,
    TERMINAL,
    UNSPACED,
    flags_of,
)


class GoldToken(NamedTuple):
    """A token in NFC, its words (several in a multiword token), and whether a space follows."""

    form: str
    words: tuple[str, ...]
    space_after: bool


GoldSentence = Sequence[GoldToken]


def is_mark(form: str) -> bool:
    """Whether a token is all punctuation or symbols."""
    return all(flags_of(character) & PUNCTUATION for character in form)


def is_unspaced(sentence: GoldSentence) -> bool:
    """Whether most of a sentence's words are in a script that is written without spaces."""
    flags = [flags_of(token.form[0]) for token in sentence]
    return 2 * sum(bool(f & UNSPACED) for f in flags) > sum(bool(f & ALPHANUMERIC) for f in flags)


def with_usual_spacing(sentences: Sequence[GoldSentence]) -> list[GoldSentence]:
    """Close up the punctuation that the corpus always sets apart, as people would type it.

    Otherwise a corpus without spacing shows a dot beside a letter only in `Dr.`, and teaches
    that dots never split off. In such a corpus, scripts that have no spaces are closed up too.
    """
    pairs = [pair for sentence in sentences for pair in pairwise(sentence)]
    touching = {token.form for pair in pairs if not pair[0].space_after for token in pair}
    forms = {token.form for sentence in sentences for token in sentence}
    inside_words = {character for form in forms if not is_mark(form) for character in form[1:-1]}
    loose = {form for form in forms - touching if is_mark(form)}

    def close_up(sentence: GoldSentence) -> GoldSentence:
        spaces = [token.space_after for token in sentence]
        if not touching and is_unspaced(sentence):
            for i, (left, right) in enumerate(pairwise(sentence)):
                sides = flags_of(left.form[-1]) | flags_of(right.form[0])
                spaces[i] = not sides & (UNSPACED | PUNCTUATION)
        is_quoting = False
        for i, token in enumerate(sentence):
            if token.form not in loose:
                continue
            flags = flags_of(token.form[0])
            if flags & OPENING and flags & CLOSING:
                is_quoting = not is_quoting
                leans_left, leans_right = not is_quoting, is_quoting
            elif flags & IN_WORDS and not flags & (TERMINAL | CLOSING):
                # A hyphen that stands alone is a dash if the corpus has true spacing, or has
                # hyphens inside words too. Closing it up would teach that such words split.
                leans_left = leans_right = not touching and token.form[0] not in inside_words
            else:
                leans_left, leans_right = not flags & OPENING, bool(flags & OPENING)
            # Two of a kind stay apart, or `. . .` would teach that `...` splits.
            if leans_left and i and sentence[i - 1].form[-1] != token.form[0]:
                spaces[i - 1] = False
            if leans_right and i + 1 < len(sentence) and sentence[i + 1].form != token.form:
                spaces[i] = False
        return [
            token if space == token.space_after else token._replace(space_after=space)
            for token, space in zip(sentence, spaces, strict=True)
        ]

    return [close_up(sentence) for sentence in sentences]


def run_together(sentences: Sequence[GoldSentence]) -> list[GoldToken]:
    """Join the sentences' tokens into one text.

    A space follows each sentence. Where the script has no spaces, and punctuation or the corpus
    allows it, only every other sentence gets one: such text comes both ways.
    """
    tokens: list[GoldToken] = []
    for i, sentence in enumerate(sentences):
        *rest, last = sentence
        may_touch = (is_mark(last.form) or not last.space_after) and is_unspaced(sentence)
        tokens += [*rest, last._replace(space_after=not (may_touch and i % 2))]
    return tokens
