"""Fill in a corpus, or analyse raw text, with a trained pipeline."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Unpack

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from .corpus import PathLike, Source, corpus_files, items_of, read, write
from .errors import LowresError, check_choice
from .formats import FORMATS, input_format
from .formats.text import RAW_FORMATS
from .pipeline.base import FittedPipe
from .pipeline.records import batches
from .progress import logger
from .raw_text import read_raw
from .read_options import ReadOptions


def load_model(model: Language | PathLike) -> Language:
    """A pipeline as it is, or from its folder or its package's name."""
    if isinstance(model, Language):
        return model
    if not Path(model, "config.cfg").is_file() and not spacy.util.is_package(str(model)):
        raise LowresError(f"{model} is neither a model's folder nor an installed model.")
    return spacy.load(str(model))


@contextmanager
def _overwriting(nlp: Language) -> Iterator[None]:
    settings = {pipe: pipe.overwrite for _, pipe in nlp.pipeline if isinstance(pipe, FittedPipe)}
    try:
        for pipe in settings:
            pipe.overwrite = True
        yield
    finally:
        for pipe, overwrite in settings.items():
            pipe.overwrite = overwrite


def analyse(nlp: Language, docs: Iterable[Doc]) -> Iterator[Doc]:
    """`nlp.pipe`, in batches that are bounded in tokens: a thousand paragraphs are too many."""
    for group in batches(docs):
        yield from nlp.pipe(group)


def _read_input(nlp: Language, source: Source, reading: ReadOptions) -> Iterator[Doc]:
    for item in items_of(source):
        if isinstance(item, Doc):
            yield item
            continue
        for file in corpus_files(item):
            file_format = input_format(file, reading, may_be_raw=True)
            settled = reading | {"format": file_format}
            if not reading.get("format") and file.suffix.lower() in ("", ".txt"):
                logger.info("Reading %s as %s. If it is not, give --format.", file, file_format)
            if file_format in RAW_FORMATS:
                yield from read_raw(nlp, file, **settled)
            else:
                yield from read(file, nlp.vocab, **settled)


def annotate(
    model: Language | PathLike,
    source: Source,
    output: PathLike,
    *,
    replace_annotations: bool = False,
    output_format: str | None = None,
    **reading: Unpack[ReadOptions],
) -> None:
    """Write `source` to `output` with its blank cells filled.

    Filled cells are kept, and the rest is made to fit them, unless `replace_annotations` is set.

    format: any that `read` takes, `text` for running text, or `lines` for a sentence a line.
        By default the name and content tell, though never `lines`.
    """
    if format := reading.get("format"):
        check_choice("format", format, (*FORMATS, *RAW_FORMATS))
    nlp = load_model(model)
    docs = _read_input(nlp, source, reading)
    with _overwriting(nlp) if replace_annotations else nullcontext():
        write(analyse(nlp, docs), output, format=output_format)
