"""Input of any size as a stream of pieces that are cheap to read and to send to another process.

The costly steps, which make Docs of a piece, wait until a worker has it.
"""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, DocBin

from ..corpus import Source, corpus_files, items_of, read
from ..errors import check_choice
from ..formats import DOCBIN, FORMATS, input_format, read_sentences
from ..formats.sentence import Sentence
from ..formats.text import END_OF_PARAGRAPH, RAW_FORMATS, SENTENCE_LINES, read_text
from ..pipeline.records import batches, to_docs, to_sentences
from ..progress import logger
from ..raw_text import MAX_CHARACTERS, _each_apart, _last_boundary, _one_sentence
from ..read_options import ReadOptions, check_options
from .marks import unmark

SENTENCES = "sentences"

_PIECE_CHARACTERS = 50_000
# The end of an overlong paragraph's first part, in which a sentence boundary is looked for.
_CUT_WINDOW = 3000
# The vocabulary keeps the first words, which include the common ones, and then stops growing.
_MAX_LEXEMES = 20_000


@dataclass(frozen=True, eq=False)
class Input:
    """A file, or else Docs.

    name: the file's path within the folder that it was found in.
    """

    format: str
    reading: ReadOptions
    path: Path = Path()
    name: Path = Path()
    docs: list[Doc] | None = None


class Piece(NamedTuple):
    """`SENTENCES` in a list, the bytes of a `DOCBIN`, or a list of texts in a raw format."""

    kind: str
    content: Any

    def docs(self, nlp: Language) -> Iterable[Doc]:
        if self.kind == SENTENCES:
            return to_docs(map(unmark, self.content), nlp.vocab)
        if self.kind == DOCBIN:
            return DocBin().from_bytes(self.content).get_docs(nlp.vocab)
        docs = map(nlp.tokenizer, self.content)
        return map(_one_sentence, docs) if self.kind == SENTENCE_LINES else docs

    def sentences(self, nlp: Language) -> list[Sentence]:
        """Those that it holds. Raw text has none until a model finds them."""
        if self.kind == DOCBIN:
            with bounded_vocab(nlp):
                return list(to_sentences(self.docs(nlp)))
        return self.content if self.kind == SENTENCES else []


def bounded_vocab(nlp: Language) -> AbstractContextManager:
    """Docs made in this block must not be used after it."""
    return nlp.memory_zone() if len(nlp.vocab) > _MAX_LEXEMES else nullcontext()


def inputs_of(source: Source, reading: ReadOptions) -> Iterator[Input]:
    check_options(reading)
    if format := reading.get("format"):
        check_choice("format", format, (*FORMATS, *RAW_FORMATS))
    for are_docs, items in groupby(items_of(source), lambda item: isinstance(item, Doc)):
        if are_docs:
            yield Input(DOCBIN, reading, docs=list(items))  # type: ignore[arg-type]
            continue
        for item in map(Path, items):  # type: ignore[arg-type]
            for file in corpus_files(item):
                found = input_format(file, reading, may_be_raw=True)
                name = file.relative_to(item if item.is_dir() else item.parent)
                yield Input(found, reading, file, name)


def pieces_of(source: Input, nlp: Language) -> Iterator[Piece]:
    is_guessed = not source.reading.get("format") and source.path.suffix.lower() in ("", ".txt")
    if is_guessed and source.docs is None:
        logger.info("Reading %s as %s. If it is not, give --format.", source.path, source.format)
    reading = source.reading | {"format": source.format}
    if source.format == DOCBIN:
        docs = read(source.path, **reading) if source.docs is None else source.docs
        for group in batches(docs):
            yield Piece(DOCBIN, DocBin(docs=group, store_user_data=True).to_bytes())
    elif source.format in RAW_FORMATS:
        lines = read_text(source.path, reading.get("encoding"))
        texts = _paragraphs(nlp, _each_apart(lines) if source.format == SENTENCE_LINES else lines)
        yield from (Piece(source.format, group) for group in _groups(texts))
    else:
        sentences = read_sentences(source.path, reading)
        yield from (Piece(SENTENCES, group) for group in batches(sentences))


def _groups(texts: Iterable[str]) -> Iterator[list[str]]:
    group, size = [], 0
    for text in texts:
        group.append(text)
        size += len(text)
        if size >= _PIECE_CHARACTERS:
            yield group
            group, size = [], 0
    if group:
        yield group


def _paragraphs(nlp: Language, lines: Iterable[str]) -> Iterator[str]:
    """Each paragraph's text, a long one in parts. The model reads only where it must cut."""
    pending = ""
    for line in lines:
        if line == END_OF_PARAGRAPH and pending:
            yield pending
            pending = ""
        pending += line
        start = 0
        while len(pending) - start > 2 * MAX_CHARACTERS:
            window = start + 2 * MAX_CHARACTERS - _CUT_WINDOW
            with bounded_vocab(nlp):
                cut = window + _last_boundary(nlp, pending[window : window + _CUT_WINDOW])
            yield pending[start:cut]
            start = cut
        pending = pending[start:]
    if pending:
        yield pending
