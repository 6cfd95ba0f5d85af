"""Input of any size as a stream of pieces that are cheap to read and to send to another process.

The costly steps, which make Docs of a piece, wait until a worker has it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, DocBin

from ..core.errors import check_choice
from ..core.loading import bounded_vocab
from ..core.progress import logger
from ..core.read_options import ReadOptions, check_options
from ..documents.corpus import (
    Source,
    corpus_files,
    items_of,
    passed_over,
    path_within,
    read,
    warn_of_skipping,
)
from ..documents.raw_text import read_texts, tokenized
from ..documents.records import batches, to_docs, to_sentences
from ..formats.detection import DOCBIN, input_format
from ..formats.raw_text import RAW_FORMATS
from ..formats.registry import FORMATS, read_sentences
from ..formats.sentence import NO_SPACE_AFTER, Sentence
from .marks import unmark

SENTENCES = "sentences"

_BATCH_CHARACTERS = 50_000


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


class InputBatch(NamedTuple):
    """`SENTENCES` in a list, the bytes of a `DOCBIN`, or a list of texts in a raw format.

    skipped: the places of the sentences that the model must leave as they are.
    """

    kind: str
    content: Any
    skipped: frozenset[int] = frozenset()

    def docs(self, nlp: Language) -> Iterable[Doc]:
        if self.kind == SENTENCES:
            return to_docs((_in_words(unmark(each), nlp) for each in self.content), nlp.vocab)
        if self.kind == DOCBIN:
            return DocBin().from_bytes(self.content).get_docs(nlp.vocab)
        return tokenized(nlp, self.content, self.kind)

    def sentences(self, nlp: Language) -> list[Sentence]:
        """Those that it holds. Raw text has none until a model finds them."""
        if self.kind == DOCBIN:
            with bounded_vocab(nlp):
                return list(to_sentences(self.docs(nlp)))
        return self.content if self.kind == SENTENCES else []


def _in_words(sentence: Sentence, nlp: Language) -> Sentence:
    """Where a file gives only a sentence's text, the model knows its words better than a reader."""
    if sentence.source.get("has_words", True):
        return sentence
    tokens = [
        token for own in to_sentences([nlp.tokenizer(sentence.text())]) for token in own.tokens()
    ]
    spacing = [NO_SPACE_AFTER * (not token.space_after) for token in tokens]
    return replace(
        sentence,
        forms=[token.form for token in tokens],
        heads=[],
        cells={"misc": spacing},
        lines=sentence.lines[:1] * len(tokens),
    )


def inputs_of(source: Source, reading: ReadOptions) -> Iterator[Input]:
    check_options(reading)
    if format := reading.get("format"):
        check_choice("format", format, (*FORMATS, *RAW_FORMATS))
    for are_docs, items in groupby(items_of(source), lambda item: isinstance(item, Doc)):
        if are_docs:
            yield Input(DOCBIN, reading, docs=list(items))  # type: ignore[arg-type]
            continue
        for item in map(Path, items):  # type: ignore[arg-type]
            files = corpus_files(item)
            for file, cause in passed_over(item):
                warn_of_skipping(file, cause)
            for file in files:
                found = input_format(file, reading, may_be_raw=True)
                yield Input(found, reading, file, path_within(file, item))


def input_batches(
    source: Input, nlp: Language, *, carry_skipped: bool = False
) -> Iterator[InputBatch]:
    is_guessed = not source.reading.get("format") and source.path.suffix.lower() in ("", ".txt")
    if is_guessed and source.docs is None:
        logger.info("Reading %s as %s. If it is not, give --format.", source.path, source.format)
    reading = source.reading | {"format": source.format}
    if source.format == DOCBIN:
        docs = read(source.path, **reading) if source.docs is None else source.docs
        for group in batches(docs):
            yield InputBatch(DOCBIN, DocBin(docs=group, store_user_data=True).to_bytes())
    elif source.format in RAW_FORMATS:
        texts = read_texts(nlp, source.path, reading)
        yield from (InputBatch(source.format, group) for group in _groups(texts))
    else:
        sentences = read_sentences(source.path, reading, carry_skipped=carry_skipped)
        yield from (InputBatch(SENTENCES, group) for group in batches(sentences))


def _groups(texts: Iterable[str]) -> Iterator[list[str]]:
    group, size = [], 0
    for text in texts:
        group.append(text)
        size += len(text)
        if size >= _BATCH_CHARACTERS:
            yield group
            group, size = [], 0
    if group:
        yield group
