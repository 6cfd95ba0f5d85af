"""Find, load and run a trained pipeline."""

import configparser
import os
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path

import spacy
from spacy.language import Language
from spacy.tokens import Doc

from ..errors import LowresError
from .records import batches

# The vocabulary keeps the first words, which include the common ones, and then stops growing.
_MAX_LEXEMES = 20_000


def model_path(model: str | os.PathLike[str]) -> Path:
    """The folder that holds the config of a saved or an installed pipeline."""
    if Path(model, "config.cfg").is_file():
        return Path(model)
    if spacy.util.is_package(str(model)):
        for config in spacy.util.get_package_path(str(model)).glob("*/config.cfg"):
            return config.parent
    raise LowresError(f"{model} is neither a model's folder nor an installed model.")


def load_model(model: Language | str | os.PathLike[str]) -> Language:
    """A pipeline as it is, or from its folder or its package's name."""
    if isinstance(model, Language):
        return model
    folder = model_path(model)
    try:
        # Given a string, spaCy would prefer any installed package to a folder of the same name.
        return spacy.load(folder if folder == Path(model) else str(model))
    except LowresError:
        raise
    except (ValueError, KeyError, EOFError, OSError, configparser.Error) as error:
        raise LowresError(f"The model {model} cannot be loaded: {str(error).strip()}") from error


def analyse(nlp: Language, docs: Iterable[Doc]) -> Iterator[Doc]:
    """`nlp.pipe`, in batches that are bounded in tokens: a thousand paragraphs are too many."""
    for group in batches(docs):
        yield from nlp.pipe(group)


def bounded_vocab(nlp: Language) -> AbstractContextManager:
    """Docs made in this block must not be used after it."""
    # The end of an inner zone would free the outer one's words too.
    is_needed = len(nlp.vocab) > _MAX_LEXEMES and not nlp.vocab.in_memory_zone  # type: ignore[attr-defined]
    return nlp.memory_zone() if is_needed else nullcontext()
