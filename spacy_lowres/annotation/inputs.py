"""Read input of any size as a stream of batches that are cheap to send to another process.

Making Docs of a batch is the costly step, so it waits until a worker has the batch.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.vocab import Vocab

from ..core.errors import check_choice
from ..core.memory_zones import bounded_vocab
from ..core.progress import logger
from ..core.read_options import ReadOptions, check_options
from ..documents.corpus import (
    Source,
    corpus_files,
    items_of,
    passed_over,
    path_within,
    read_all,
    warn_of_skipping,
)
from ..documents.raw_text import read_texts, tokenized
from ..documents.records import batches, to_docs, to_sentences
from ..formats.detection import DOCBIN, input_format
from ..formats.digests import with_digests
from ..formats.raw_text import RAW_FORMATS
from ..formats.registry import FORMATS, read_sentences
from ..formats.sentence import NO_SPACE_AFTER, Sentence
from .marks import unmark

SENTENCES = "sentences"

_BATCH_CHARACTERS = 50_000


@dataclass(frozen=True, eq=False)
class Input:
    """One input: a file, or a list of Docs that were given in Python.

    name: the file's path within the folder that it was found in.
    needs_digests: whether its sentences may go into a sheet whose corrections will be merged back.
    """

    format: str
    reading: ReadOptions
    path: Path = Path()
    name: Path = Path()
    docs: list[Doc] | None = None
    needs_digests: bool = False


class InputBatch(NamedTuple):
    """A part of an input, in a form that can be pickled.

    content: by `kind`, a list of `SENTENCES`, a `DOCBIN`'s bytes, or a list of raw texts.
    skipped: the positions of the sentences that the model must leave as they are.
    """

    kind: str
    content: Any
    skipped: frozenset[int] = frozenset()

    def docs(self, nlp: Language) -> Iterable[Doc]:
        if self.kind == SENTENCES:
            return to_docs(
                (tokenize_if_needed(unmark(each), nlp) for each in self.content), nlp.vocab
            )
        if self.kind == DOCBIN:
            return DocBin().from_bytes(self.content).get_docs(nlp.vocab)
        return tokenized(nlp, self.content, self.kind)

    def sentences(self, nlp: Language) -> list[Sentence]:
        """The batch's sentences. Raw text has none until a model finds them."""
        if self.kind == DOCBIN:
            with bounded_vocab(nlp):
                return list(to_sentences(self.docs(nlp)))
        return self.content if self.kind == SENTENCES else []


def tokenize_if_needed(sentence: Sentence, nlp: Language) -> Sentence:
    """Where a file gives only a sentence's text, let the model's tokenizer find the words."""
    if sentence.source.get("has_words", True):
        return sentence
    parts = to_sentences([nlp.tokenizer(sentence.text())])
    tokens = [token for part in parts for token in part.tokens()]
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
        items = source.path if source.docs is None else source.docs
        docs = read_all(items, Vocab(), needs_digests=source.needs_digests, **reading)
        for group in batches(docs):
            yield InputBatch(DOCBIN, DocBin(docs=group, store_user_data=True).to_bytes())
    elif source.format in RAW_FORMATS:
        texts = read_texts(nlp, source.path, reading)
        yield from (InputBatch(source.format, group) for group in _text_batches(texts))
    else:
        sentences = read_sentences(source.path, reading, carry_skipped=carry_skipped)
        sentences = with_digests(sentences) if source.needs_digests else sentences
        yield from (InputBatch(SENTENCES, group) for group in batches(sentences))


def _text_batches(texts: Iterable[str]) -> Iterator[list[str]]:
    group, size = [], 0
    for text in texts:
        group.append(text)
        size += len(text)
        if size >= _BATCH_CHARACTERS:
            yield group
            group, size = [], 0
    if group:
        yield group
