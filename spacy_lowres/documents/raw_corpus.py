"""Unannotated text as sentences to learn from."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Token
from spacy.training import Example
from spacy.vocab import Vocab

from ..core.read_options import ReadOptions
from ..core.words import Words
from ..formats.detection import input_format
from ..formats.raw_text import RAW_FORMATS
from ..formats.sentence import Sentence
from ..segmentation.ignored_characters import is_blank
from .batch import Batch
from .corpus import corpus_files, read
from .raw_text import read_texts, senters_of, tokenized
from .records import to_docs


def create_raw_reader(
    path: Path, encoding: str | None = None, skip_invalid: bool = False, max_words: int = 100_000
) -> Callable[[Language], Iterator[Example]]:
    """`spacy_lowres.RawCorpus.v1`: the first `max_words` words of a file or folder, in sentences.

    The pipeline's tokenizer and senter split running text. Of a corpus file, only the words count.
    """
    reading = ReadOptions(encoding=encoding, skip_invalid=skip_invalid)

    def read_examples(nlp: Language) -> Iterator[Example]:
        files, vocab = corpus_files(path), Vocab()
        for file in files:
            # The zone keeps the text's words out of the saved model.
            with nlp.vocab.memory_zone():
                words = _read_words(nlp, file, reading, max_words // len(files))
            sentences = (Sentence(words.forms[span].tolist()) for span in words.spans())
            yield from (Example(doc, doc) for doc in to_docs(sentences, vocab))

    return read_examples


def _read_words(nlp: Language, file: Path, reading: ReadOptions, max_words: int) -> Words:
    reading = reading | {"format": input_format(file, reading, may_be_raw=True)}
    if reading["format"] not in RAW_FORMATS:
        return Batch(list(_first(read(file, **reading), max_words))).sentences
    texts = read_texts(nlp, file, reading)
    docs = list(_first(tokenized(nlp, texts, reading["format"]), max_words))
    for senter in senters_of(nlp):
        docs = list(senter.pipe(docs))
    batch = Batch(docs)
    words = batch.sentences
    lines = np.array([_starts_line(token) for doc in docs for token in doc], dtype=bool)[batch.rows]
    starts = _starts(words.positions == 0, lines)
    return Words(words.types, words.type_ids, np.append(np.flatnonzero(starts), len(words)))


def _starts_line(token: Token) -> bool:
    if token.i == 0:
        return True
    before = token.nbor(-1)
    return "\n" in before.text or (before.i == 0 and is_blank(before.text))


def _first(docs: Iterable[Doc], n_words: int) -> Iterator[Doc]:
    for doc in docs:
        yield doc
        if (n_words := n_words - len(doc)) <= 0:
            return


def _starts(found: np.ndarray, lines: np.ndarray) -> np.ndarray:
    """(N,) the sentence starts, from the senter's (`found`) and the starts of `lines`.

    A senter trained on little is often wrong, so lines win unless the text seems to be wrapped.
    """
    n_lines = lines.sum()
    if 2 * (found & lines).sum() <= n_lines and found.sum() > n_lines / 20:  # Wrapped text.
        return found
    holds_paragraphs = 2 * (found & ~lines).sum() > n_lines
    return found | lines if holds_paragraphs else lines
