"""Cut bare text, which is in a TEI sentence but in no <w>, into words, and give them elements."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from ...core.words import BLANK, is_punctuation
from ..touching_punctuation import parted, word_spans
from .tei_units import Character, Gap, Stretch, TeiToken, TeiWord


def part_bare_tokens(tokens: Sequence[TeiToken]) -> Iterator[TeiToken]:
    """A sentence's tokens, with the punctuation parted from those that are bare text."""
    spans = word_spans([token.form for token in tokens], [BLANK] * len(tokens))
    for token, span in zip(tokens, spans, strict=True):
        if not token.bare:
            yield token
            continue
        forms, _ = parted(token.form, (0, 0) if is_punctuation(token.form) else span)
        places = [i for i, (letter, *_) in enumerate(token.bare) if letter] + [len(token.bare)]
        start, gap = 0, token.gap_before
        for form in filter(None, forms):
            end = start + len(form)
            yield TeiToken(form, [_word(form, token.bare[places[start] : places[end]])], [], gap)
            start, gap = end, Gap.NOTHING


def _word(form: str, characters: Sequence[Character]) -> TeiWord:
    stretches = []
    for (element, is_tail), run in groupby(characters, lambda character: character[1:3]):
        places = [character[3] for character in run]
        stretches.append(Stretch(element, is_tail, places[0], places[-1] + 1))
    return TeiWord(form, [], stretches[0].element.sourceline, tuple(stretches))


def wrap_bare_words(words: Iterable[TeiWord]) -> None:
    """Move the text of bare words into the new elements that `TeiWord.element` has made."""
    by_text = defaultdict(list)
    for word in words:
        for (beside, is_tail, start, end), new in zip(word.stretches, word.elements, strict=False):
            by_text[beside, is_tail].append((start, end, new))
    for (beside, is_tail), places in by_text.items():
        side = "tail" if is_tail else "text"
        text = getattr(beside, side)
        setattr(beside, side, None)
        rest = len(text)
        for start, end, new in reversed(places):
            new.text, new.tail, rest = text[start:end], text[end:rest], start
            if is_tail:
                beside.addnext(new)
            else:
                beside.insert(0, new)
        setattr(beside, side, text[:rest])
