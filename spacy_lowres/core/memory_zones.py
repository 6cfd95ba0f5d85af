"""Keep a pipeline's vocabulary from growing while it reads an endless stream of text."""

import os
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import cache
from weakref import WeakKeyDictionary

from spacy.language import Language

# The vocabulary stops growing at this size. By then it has the common words.
_MAX_LEXEMES = 20_000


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
