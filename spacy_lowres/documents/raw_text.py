"""Read raw text of any length as paragraphs or lines, and cut those too long for one Doc."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from spacy.attrs import IDX, SENT_START
from spacy.language import Language
from spacy.tokens import Doc

from ..core.limits import MAX_DOC_CHARACTERS
from ..core.memory_zones import bounded_vocab
from ..core.read_options import ReadOptions
from ..formats.raw_text import END_OF_PARAGRAPH, SENTENCE_LINES, read_text
from .batch import Batch

# An overlong paragraph is cut at a boundary within this many characters before the limit.
_CUT_WINDOW = 3000


def read_texts(nlp: Language, path: Path, reading: ReadOptions) -> Iterator[str]:
    """A file's paragraphs or lines, as its format says."""
    lines = read_text(path, reading.get("encoding"))
    return paragraphs(nlp, _each_apart(lines) if reading.get("format") == SENTENCE_LINES else lines)


def tokenized(nlp: Language, texts: Iterable[str], format: str | None) -> Iterator[Doc]:
    docs = map(nlp.tokenizer, texts)
    return map(_one_sentence, docs) if format == SENTENCE_LINES else docs


def _each_apart(parts: Iterable[str]) -> Iterator[str]:
    """Make a paragraph of each line, without the whitespace around it."""
    starts_line = True
    for part in parts:
        text = part.lstrip() if starts_line else part
        starts_line = part.endswith("\n") or part == END_OF_PARAGRAPH
        if starts_line:
            yield from (text.rstrip(), END_OF_PARAGRAPH)
        elif text:
            yield text


def _one_sentence(doc: Doc) -> Doc:
    batch = Batch([doc])
    batch.write_starts(np.zeros(len(batch.words), dtype=bool))
    return doc


def paragraphs(nlp: Language, parts: Iterable[str]) -> Iterator[str]:
    """Join `parts` into texts, which end at each `END_OF_PARAGRAPH` or where they grow too long."""
    pending = ""
    for part in parts:
        if part == END_OF_PARAGRAPH and pending:
            yield pending
            pending = ""
        pending += part
        start = 0
        while len(pending) - start > MAX_DOC_CHARACTERS:
            window = start + MAX_DOC_CHARACTERS - _CUT_WINDOW
            with bounded_vocab(nlp):
                cut = window + _last_boundary(nlp, pending[window : window + _CUT_WINDOW])
            yield pending[start:cut]
            start = cut
        pending = pending[start:]
    if pending:
        yield pending


def senters_of(nlp: Language) -> list[Any]:
    """Our sentence splitters in a pipeline."""
    return [
        pipe for name, pipe in nlp.pipeline if nlp.get_pipe_meta(name).factory == "lowres_senter"
    ]


def _last_boundary(nlp: Language, text: str) -> int:
    """Where to cut a text: at the last sentence start in its second half, or else at a word."""
    doc = nlp.tokenizer(text)
    for senter in senters_of(nlp):
        senter(doc)
    # The last words may be cut short, and were split without what follows them.
    offsets, starts = doc.to_array([IDX, SENT_START])[:-3].T
    is_late = offsets > len(text) // 2
    is_spaced = np.array([text[offset - 1].isspace() for offset in offsets.tolist()], dtype=bool)
    for wanted in (is_spaced & (starts == 1), starts == 1, is_spaced, is_late):
        if (wanted & is_late).any():
            return int(offsets[wanted & is_late][-1])
    return len(text)
