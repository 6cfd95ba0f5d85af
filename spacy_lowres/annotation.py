"""Fill in a corpus with a trained pipeline."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

import spacy
from spacy.language import Language

from .corpus import PathLike, Source, read_all, write
from .errors import LowresError
from .pipeline.base import FittedPipe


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


def annotate(
    model: Language | PathLike,
    source: Source,
    output: PathLike,
    *,
    replace_annotations: bool = False,
    format: str | None = None,
    output_format: str | None = None,
    encoding: str = "utf-8",
) -> None:
    """Write `source` to `output` with its blank cells filled.

    Filled cells are kept, and the rest is made to fit them, unless `replace_annotations` is set.
    """
    nlp = load_model(model)
    docs = read_all(source, nlp.vocab, format=format, encoding=encoding)
    with _overwriting(nlp) if replace_annotations else nullcontext():
        write(nlp.pipe(docs), output, format=output_format)
