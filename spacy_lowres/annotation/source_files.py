"""A corpus file that corrections go back into, with all else in it intact."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from spacy.vocab import Vocab

from ..core.errors import CorpusError, LowresError
from ..core.garbage_collection import collector_paused
from ..core.layers import LAYERS
from ..core.progress import errors_only
from ..core.read_options import ReadOptions
from ..documents.corpus import read_all, write
from ..documents.edits import update_docs
from ..documents.records import to_sentences
from ..formats.detection import DOCBIN
from ..formats.registry import MORPHEME_FORMATS, layers_held, read_sentences, write_back
from ..formats.sentence import Sentence
from .corrections import SourceLayers


def sentences_in(
    path: Path, reading: ReadOptions, *, carry_skipped: bool = False
) -> Iterator[Sentence]:
    if reading["format"] == DOCBIN:
        return to_sentences(read_all(path, Vocab(), **reading))
    return read_sentences(path, reading, carry_skipped=carry_skipped)


@collector_paused()
def _in_memory(sentences: Iterable[Sentence]) -> list[Sentence]:
    return list(map(Sentence.sharing_strings, sentences))


@dataclass(frozen=True, eq=False)
class SourceFile:
    """A file's sentences. `reading` names its format."""

    path: Path
    reading: ReadOptions
    sentences: list[Sentence]

    @classmethod
    def read(cls, path: Path, reading: ReadOptions) -> "SourceFile":
        return cls(path, reading, _in_memory(sentences_in(path, reading, carry_skipped=True)))

    @property
    def format(self) -> str:
        return str(self.reading["format"])

    @property
    def held(self) -> Collection[str]:
        """The layers that its format can hold."""
        return LAYERS if self.format == DOCBIN else layers_held(self.format)

    @cached_property
    def layers(self) -> SourceLayers:
        return SourceLayers.of(self.sentences, self.held, self.format in MORPHEME_FORMATS)

    @collector_paused()
    def write(self, sentences: Iterable[Sentence], draft: Path) -> "SourceFile":
        """Write these sentences to `draft`. Return the file with the options that read that."""
        if self.format != DOCBIN:
            return replace(self, reading=write_back(sentences, draft, self.path, self.reading))
        docs = list(read_all(self.path, Vocab(), **self.reading))
        update_docs(docs, list(sentences))
        write(docs, draft, format=DOCBIN, keep_source=True)
        return self

    def sentences_of_draft(self, draft: Path, n_sentences: int | None) -> Iterator[Sentence]:
        """Read a draft of the file, and refuse it unless it has that many sound sentences."""
        n_read = 0
        try:
            with errors_only():  # The source's warnings have been given, under its own name.
                for sentence in sentences_in(draft, self.reading, carry_skipped=True):
                    sentence.path = str(self.path)  # The draft is to take the file's place.
                    n_read += 1
                    yield sentence
        except CorpusError as error:
            causes = "\n".join(fault.cause for fault in error.faults)
            raise LowresError(
                f"With the corrections, {self.path} would have faults:\n{causes}"
            ) from None
        if n_sentences not in (None, n_read):
            raise LowresError(
                f"With the corrections, some sentences of {self.path} could not be read."
            )

    def read_back(self, draft: Path, n_sentences: int | None = None) -> "SourceFile":
        """Return the file as it will be once the draft has taken its place."""
        return replace(self, sentences=_in_memory(self.sentences_of_draft(draft, n_sentences)))
