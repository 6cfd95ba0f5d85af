"""Raw text of any length as a stream of Docs of bounded length."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Unpack

import numpy as np
from spacy.attrs import IDX, SENT_START
from spacy.language import Language
from spacy.tokens import Doc

from .formats.text import END_OF_PARAGRAPH, SENTENCE_LINES, read_text
from .limits import MAX_DOC_CHARACTERS
from .pipeline.batch import Batch
from .pipeline.senter import Senter
from .read_options import ReadOptions

# A longer paragraph is cut between sentences.
MAX_CHARACTERS = MAX_DOC_CHARACTERS // 2


def read_raw(nlp: Language, path: Path, **reading: Unpack[ReadOptions]) -> Iterator[Doc]:
    """A file's paragraphs, or its lines as one sentence each, tokenized."""
    lines = read_text(path, reading.get("encoding"))
    if reading.get("format") == SENTENCE_LINES:
        return map(_one_sentence, paragraphs(nlp, _each_apart(lines)))
    return paragraphs(nlp, lines)


def _each_apart(parts: Iterable[str]) -> Iterator[str]:
    """The lines, stripped, as a paragraph each."""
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


def paragraphs(nlp: Language, parts: Iterable[str]) -> Iterator[Doc]:
    """Tokenize the text that `parts` spell out. `END_OF_PARAGRAPH` among them starts a new Doc."""
    pending = ""
    for part in parts:
        for start in range(0, len(part), MAX_CHARACTERS):
            pending += part[start : start + MAX_CHARACTERS]
            while len(pending) > 2 * MAX_CHARACTERS:
                cut = _last_boundary(nlp, pending[:MAX_CHARACTERS])
                yield nlp.tokenizer(pending[:cut])
                pending = pending[cut:]
        if part == END_OF_PARAGRAPH and pending:
            yield nlp.tokenizer(pending)
            pending = ""
    if pending:
        yield nlp.tokenizer(pending)


def _last_boundary(nlp: Language, text: str) -> int:
    """A place in the second half of a text: between sentences, or else between words."""
    doc = nlp.tokenizer(text)
    for _, pipe in nlp.pipeline:
        if isinstance(pipe, Senter):
            pipe(doc)
    # The last words may be cut short, and were split without what follows them.
    offsets, starts = doc.to_array([IDX, SENT_START])[:-3].T
    is_late = offsets > len(text) // 2
    is_spaced = np.array([text[offset - 1].isspace() for offset in offsets.tolist()], dtype=bool)
    for wanted in (is_spaced & (starts == 1), starts == 1, is_spaced, is_late):
        if (wanted & is_late).any():
            return int(offsets[wanted & is_late][-1])
    return len(text)
