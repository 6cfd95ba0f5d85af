"""Find, load and run a trained pipeline."""

import configparser
import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from pathlib import Path
from weakref import WeakKeyDictionary

import spacy
from spacy.language import Language

from .errors import LowresError

# The vocabulary stops growing at this size. By then it has the common words.
_MAX_LEXEMES = 20_000


def model_path(model: str | os.PathLike[str]) -> Path:
    """Return the folder that holds the config of a saved or an installed pipeline."""
    if Path(model, "config.cfg").is_file():
        return Path(model)
    if spacy.util.is_package(str(model)):
        for config in spacy.util.get_package_path(str(model)).glob("*/config.cfg"):
            return config.parent
    raise LowresError(f"{model} is neither a model's folder nor an installed model.")


def load_model(model: Language | str | os.PathLike[str]) -> Language:
    """Load a pipeline from a folder or a package. One that is already loaded passes through."""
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


def bounded_vocab(nlp: Language) -> AbstractContextManager:
    """Keep the vocabulary from growing without limit, by forgetting the words met in this block.

    Docs made in the block must not be used after it. Several threads may be in it at once.
    """
    return _zones(os.getpid()).setdefault(nlp, _SharedZone()).joined(nlp)


class _SharedZone:
    """One memory zone for all the threads that use a pipeline, as those of a Dask worker do.

    The end of a zone frees the words of every thread, so the last thread to leave ends it.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._threads: list[int] = []
        self._zone = ExitStack()
        self._size_at_start = 0

    @contextmanager
    def joined(self, nlp: Language) -> Iterator[None]:
        thread = threading.get_ident()
        with self._changed:
            # Threads that kept overlapping would never end the zone, so a full one admits no more.
            while self._threads and thread not in self._threads and self._is_full(nlp):
                self._changed.wait()
            if not self._threads:
                self._start(nlp)
            self._threads.append(thread)
        try:
            yield
        finally:
            with self._changed:
                self._threads.remove(thread)
                if not self._threads:
                    self._zone.close()
                    self._changed.notify_all()

    def _start(self, nlp: Language) -> None:
        self._size_at_start = len(nlp.vocab)
        # If the caller has a zone, the end of ours would free its words too.
        if len(nlp.vocab) > _MAX_LEXEMES and not nlp.vocab.in_memory_zone:  # type: ignore[attr-defined]
            self._zone.enter_context(nlp.memory_zone())

    def _is_full(self, nlp: Language) -> bool:
        return len(nlp.vocab) - self._size_at_start > _MAX_LEXEMES


@cache
def _zones(process: int) -> WeakKeyDictionary[Language, _SharedZone]:
    """Return a process's own zones. A fork would otherwise wait for its parent's threads."""
    return WeakKeyDictionary()
