"""Find the sentences of raw text, among which some may have been saved in an earlier review."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from unicodedata import normalize

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from ..annotation.inputs import Input, input_batches
from ..core.errors import LowresError
from ..documents.batch import Batch
from ..documents.raw_text import senters_of, tokenized
from ..documents.records import to_sentences
from ..documents.sentence_starts import split_unmarked
from ..formats.joining import text_name
from ..formats.raw_text import SENTENCE_LINES
from ..formats.sentence import Sentence, comments_of
from ..pipeline.tokenizer import Tokenizer
from .restructuring import unused_id


def untrained_pipeline() -> Language:
    """It splits at whitespace and punctuation."""
    nlp = spacy.blank("xx")
    nlp.tokenizer = Tokenizer(nlp.vocab)
    return nlp


def raw_sentences(nlp: Language, texts: Iterable[Input]) -> list[Sentence]:
    """The words of each sentence, with an id made of its file's name and its number."""
    sentences = []
    for text in texts:
        groups = (_split(nlp, list(batch.docs(nlp))) for batch in input_batches(text, nlp))
        for number, sentence in enumerate((own for group in groups for own in group), 1):
            sentence.comments = comments_of({"sent_id": f"{text_name(text.name)}-{number}"})
            sentences.append(sentence)
    return sentences


def _split(nlp: Language, docs: list[Doc]) -> Iterator[Sentence]:
    for senter in senters_of(nlp):
        docs = list(senter.pipe(docs))
    batch = Batch(docs)
    split_unmarked(batch)
    batch.write_starts(batch.sentences.positions == 0)
    for sentence in to_sentences(docs):
        # CoNLL-U requires NFC, and the words must read back as they are shown.
        sentence.forms = [normalize("NFC", form) for form in sentence.forms]
        yield sentence


def among_saved(
    nlp: Language, raw: Sequence[Sentence], saved: Sequence[Sentence]
) -> list[Sentence]:
    """Put saved sentences in the places of their text, which must have them all.

    They are found by their characters, since a person may have split or joined them.
    """
    texts = [normalize("NFC", sentence.text()) for sentence in raw]
    stream = "".join(map(_unspaced, texts))
    starts = list(accumulate((len(_unspaced(text)) for text in texts), initial=0))
    taken = {sentence.value("sent_id") for sentence in saved}

    def unsaved(start: int, end: int) -> Iterator[Sentence]:
        for i in range(bisect_right(starts, start) - 1, bisect_left(starts, end)):
            sentence = raw[i]
            if starts[i] < start or end < starts[i + 1]:
                if not (part := _part(texts[i], start - starts[i], end - starts[i])):
                    continue
                [sentence] = _split(nlp, list(tokenized(nlp, [part], SENTENCE_LINES)))
            taken.add(id := unused_id(raw[i].value("sent_id"), taken))
            is_same = id == sentence.value("sent_id")
            yield sentence if is_same else replace(sentence, comments=comments_of({"sent_id": id}))

    def place_of(sentence: Sentence, text: str, position: int) -> int:
        """Its id tells a sentence from its copies. One that was split off has a longer id."""
        id = sentence.value("sent_id")
        while id and id not in numbers:
            id = id.rpartition("-")[0]
        if (
            id
            and 0
            <= (start := stream.find(text, max(position, starts[numbers[id]])))
            < starts[numbers[id] + 1]
        ):
            return start
        return stream.find(text, position)

    found, position = [], 0
    numbers = {sentence.value("sent_id"): i for i, sentence in enumerate(raw)}
    for sentence in saved:
        text = _unspaced(normalize("NFC", sentence.text()))
        if (start := place_of(sentence, text, position)) < 0:
            raise LowresError(
                f"{sentence.path}, line {sentence.lines[0]}: the raw text lacks "
                f"“{sentence.text()}”, or has it earlier. Make the two agree, or review that file "
                "by itself, or save in another."
            )
        found += [*unsaved(position, start), sentence]
        position = start + len(text)
    return [*found, *unsaved(position, len(stream))]


def _unspaced(text: str) -> str:
    return "".join(text.split())


def _part(text: str, start: int, end: int) -> str:
    """A stretch of a text, whose ends are counted without the spaces."""
    places = [i for i, character in enumerate(text) if not character.isspace()][max(start, 0) : end]
    return text[places[0] : places[-1] + 1] if places else ""
