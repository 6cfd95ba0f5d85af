"""Read corpora as Docs, and write Docs as corpora."""

import os
import zlib
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Unpack

from spacy.language import Language
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.vocab import Vocab

from .errors import LowresError, chain_faults, check_choice
from .formats import (
    DOCBIN,
    EXTENSIONS,
    FORMATS,
    input_format,
    output_format,
    read_sentences,
    write_sentences,
)
from .formats.detection import is_corpus_file
from .formats.text import RAW_FORMATS
from .outputs import replacing
from .pipeline.noun_chunks import provide_noun_chunks
from .pipeline.records import to_docs, to_sentences, words_only
from .pipeline.user_data import RECORD
from .progress import logger
from .read_options import ReadOptions, check_options

PathLike = str | os.PathLike[str]
Source = PathLike | Iterable[PathLike | Doc]


def corpus_files(path: PathLike) -> list[Path]:
    """The file itself, or the files in and below a folder that have an extension of ours."""
    path = Path(path)
    if not path.exists():
        raise LowresError(f"{path} does not exist.")
    if not path.is_dir():
        return [path]
    files = [
        file
        for file in sorted(path.rglob("*"))
        if not any(part.startswith(".") for part in file.relative_to(path).parts)
        and is_corpus_file(file)
    ]
    if not files:
        raise LowresError(f"The folder {path} has no file ending in {', '.join(EXTENSIONS)}.")
    return files


def annotated_files(path: PathLike, reading: ReadOptions) -> Iterator[tuple[Path, ReadOptions]]:
    """`corpus_files`, less a folder's running text such as its licence, and how to read each."""
    for file in corpus_files(path):
        file_format = input_format(file, reading, may_be_raw=file != Path(path))
        if not reading.get("format") and file_format in RAW_FORMATS:
            logger.warning("Skipping %s: it is running text", file)
        else:
            yield file, reading | {"format": file_format}


def read(
    path: PathLike, vocab: Vocab | None = None, **reading: Unpack[ReadOptions]
) -> Iterator[Doc]:
    """Yield one Doc a sentence, which remembers its source so that `write` can give it back.

    path: a file, or a folder of them.
    vocab: pass `nlp.vocab` if the Docs are to go through `nlp`.
    reading: `format`, `encoding` and the other `ReadOptions`.

    A malformed file raises `CorpusError`, with the line and cause of each faulty sentence.
    """
    if vocab is None:
        provide_noun_chunks(vocab := Vocab())
    check_options(reading)
    format = reading.get("format")
    if format in RAW_FORMATS:
        raise LowresError("Raw text has no words until a model finds them. Use `annotate` on it.")
    if format is not None:
        check_choice("format", format, FORMATS)
    files = annotated_files(path, reading)
    yield from chain_faults(_read_file(file, vocab, settled) for file, settled in files)


def _read_file(path: Path, vocab: Vocab, reading: ReadOptions) -> Iterator[Doc]:
    if reading["format"] == DOCBIN:
        return _read_docbin(path, vocab)
    return to_docs(read_sentences(path, reading), vocab)


def _read_docbin(path: Path, vocab: Vocab) -> Iterator[Doc]:
    try:
        return DocBin().from_disk(path).get_docs(vocab)
    except (ValueError, KeyError, zlib.error) as error:
        raise LowresError(f"{path} is not a spaCy DocBin, or is damaged.") from error


def items_of(source: Source) -> Iterable[PathLike | Doc]:
    return [source] if isinstance(source, str | os.PathLike | Doc) else source


def read_all(source: Source, vocab: Vocab, **reading: Unpack[ReadOptions]) -> Iterator[Doc]:
    """The Docs of a path, or of any mix of paths and Docs."""
    check_options(reading)
    return chain_faults(
        [item] if isinstance(item, Doc) else read(item, vocab, **reading)
        for item in items_of(source)
    )


def write(docs: Iterable[Doc], path: PathLike, *, format: str | None = None) -> None:
    """Save Docs, whole or not at all. What `read` found and nothing has changed is kept as it was.

    format: as for `read`; by default the extension tells.
    """
    path = Path(path)
    docs = iter([docs] if isinstance(docs, Doc) else docs)
    with replacing(path) as draft:
        first = list(islice(docs, 1))
        if first and not isinstance(first[0], Doc):
            raise LowresError(f"write takes Docs, not {type(first[0]).__name__}s.")
        if format is None:
            record = first[0].user_data.get(RECORD, {}) if first else {}
            format = output_format(
                path, record.get("format", ""), Path(record.get("path", "")).suffix
            )
        check_choice("output format", format, FORMATS)
        if format == DOCBIN:
            DocBin(docs=chain(first, docs), store_user_data=True).to_disk(draft)
        else:
            write_sentences(to_sentences(chain(first, docs)), draft, format)


def as_examples(docs: Iterable[Doc], vocab: Vocab) -> Iterator[Example]:
    """Each annotated Doc beside a blank one with the same words and sentences."""
    return (Example(words_only(doc, vocab), doc) for doc in docs)


def create_corpus_reader(
    path: Path | None,
    format: str | None = None,
    encoding: str | None = None,
    skip_invalid: bool = False,
    columns: str | None = None,
    sheet: str | None = None,
    separator: str | None = None,
) -> Callable[[Language], Iterator[Example]]:
    """`spacy_lowres.Corpus.v1`: anything that `read` takes, with gold words. No path is no data."""
    reading = ReadOptions(
        format=format,
        encoding=encoding,
        skip_invalid=skip_invalid,
        columns=columns,
        sheet=sheet,
        separator=separator,
    )

    def read_examples(nlp: Language) -> Iterator[Example]:
        docs = read(path, nlp.vocab, **reading) if path else ()
        return as_examples(docs, nlp.vocab)

    return read_examples
