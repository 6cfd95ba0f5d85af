"""A corpus file that corrections go back into, with all else in it intact."""

from collections.abc import Collection, Sequence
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


@collector_paused()
def sentences_in(
    path: Path, reading: ReadOptions, *, carry_skipped: bool = False
) -> list[Sentence]:
    if reading["format"] == DOCBIN:
        return list(to_sentences(read_all(path, Vocab(), **reading)))
    sentences = read_sentences(path, reading, carry_skipped=carry_skipped)
    return list(map(Sentence.sharing_strings, sentences))


@dataclass(frozen=True, eq=False)
class SourceFile:
    """A file's sentences. `reading` names its format."""

    path: Path
    reading: ReadOptions
    sentences: list[Sentence]

    @classmethod
    def read(cls, path: Path, reading: ReadOptions) -> "SourceFile":
        return cls(path, reading, sentences_in(path, reading, carry_skipped=True))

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
    def rewritten(self, sentences: Sequence[Sentence], draft: Path) -> "SourceFile":
        """Write the file to `draft` with these sentences, and return it as it reads back."""
        reading = self.reading
        if self.format == DOCBIN:
            docs = list(read_all(self.path, Vocab(), **reading))
            update_docs(docs, sentences)
            write(docs, draft, format=DOCBIN, keep_source=True)
        else:
            reading = write_back(sentences, draft, self.path, reading)
        return replace(self, reading=reading).read_back(draft, len(sentences))

    def read_back(self, draft: Path, n_sentences: int | None = None) -> "SourceFile":
        """Read a draft of the file, and refuse it unless it has that many sound sentences."""
        try:
            with errors_only():  # The source's warnings have been given, under its own name.
                written = sentences_in(draft, self.reading, carry_skipped=True)
        except CorpusError as error:
            causes = "\n".join(fault.cause for fault in error.faults)
            raise LowresError(
                f"With the corrections, {self.path} would have faults:\n{causes}"
            ) from None
        if n_sentences not in (None, len(written)):
            raise LowresError(
                f"With the corrections, some sentences of {self.path} could not be read."
            )
        for sentence in written:  # The draft is to take the file's place.
            sentence.path = str(self.path)
        return replace(self, sentences=written)
