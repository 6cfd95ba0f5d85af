"""The sentences under review, and the steps that change them, each of which can be undone."""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path
from typing import NamedTuple

from spacy.language import Language

from ..annotation.corrections import copy_of
from ..annotation.inputs import inputs_of, tokenize_if_needed
from ..core.errors import LowresError
from ..core.outputs import check_writable
from ..core.progress import errors_only
from ..core.read_options import ReadOptions
from ..documents.corpus import annotated_files
from ..formats.digests import digest_of
from ..formats.raw_text import RAW_FORMATS
from ..formats.sentence import Sentence
from .drafts import Draft
from .files import ChangedElsewhere, OpenFile
from .raw_text import among_saved, raw_sentences

_CHANGED = "The sentence has changed in another tab or program. Here it is as it is now."
_keys = count()


@dataclass(frozen=True, eq=False)
class Entry:
    """One version of a sentence in the list.

    saved: what its file has, or None for raw text that has not been saved.
    is_edited: whether a person has changed the draft since then.
    key: names this version, so that a tab cannot change one that it has not seen.
    """

    file: OpenFile
    draft: Draft
    saved: Draft | None
    is_edited: bool = False
    key: int = field(default_factory=_keys.__next__, init=False)


class Step(NamedTuple):
    """Some neighbouring entries, and those that took their place."""

    old: Sequence[Entry]
    new: Sequence[Entry]


class Corpus:
    """A file or folder under review, or raw text with the new corpus that it is saved in.

    nlp: finds the words of raw text.
    revision: counts the changes to `entries`.
    """

    def __init__(
        self, source: Path, output: Path | None, reading: ReadOptions, nlp: Language
    ) -> None:
        self._nlp, self._reading, self.revision = nlp, reading, 0
        with errors_only():  # A folder's unread files are named when it is opened.
            inputs = list(inputs_of(source, reading))
        self._raw: list[Sentence] = []
        if all(item.format in RAW_FORMATS for item in inputs):
            if output is None or output.suffix.lower() != ".conllu":
                raise LowresError(
                    f"{source} is raw text. Name a CoNLL-U file to save it in, as in -o new.conllu."
                )
            self._raw = raw_sentences(nlp, inputs_of(source, reading))
        elif output is not None:
            _copy(source, output)
        self.path = output or source
        self.entries = self._read()
        if not self.entries:
            raise LowresError(f"{source} has no sentences.")

    def _read(self) -> list[Entry]:
        if self._raw:
            return self._read_raw()
        files = [OpenFile.open(*pair) for pair in annotated_files(self.path, self._reading)]
        drafts = [(file, self._draft(own)) for file in files for own in file.source.sentences]
        self.files = files
        return [Entry(file, draft, draft) for file, draft in drafts]

    def _read_raw(self) -> list[Entry]:
        check_writable(self.path)
        file = OpenFile.open(self.path, ReadOptions(format="conllu"))
        if (sentences := among_saved(self._nlp, self._raw, file.source.sentences)) is None:
            raise LowresError(
                f"{self.path} exists, and has sentences that are not in this text. Choose another "
                "name."
            )
        self.files, drafts = [file], map(Draft.of_marked, sentences)
        return [Entry(file, draft, draft if draft.sentence.format else None) for draft in drafts]

    def _draft(self, sentence: Sentence) -> Draft:
        with_words = tokenize_if_needed(sentence, self._nlp)
        if with_words is not sentence and sentence.tags:
            with_words = replace(copy_of(with_words), tags=list(with_words.cells["xpos"]))
        return Draft.of_marked(with_words)

    def reload(self) -> int:
        """Read the files again. Return how many edited sentences had changed there too."""
        edited = {_identity(entry): entry.draft for entry in self.entries if entry.is_edited}
        entries = self._read()
        for i, entry in enumerate(entries if edited else ()):
            if draft := edited.pop(_identity(entry), None):
                entries[i] = replace(entry, draft=draft, is_edited=True)
        if not entries:
            raise LowresError(f"{self.path} has no sentences any more.")
        self.entries = entries
        self.revision += 1
        return len(edited)

    def position(self, key: int) -> int:
        for position, entry in enumerate(self.entries):
            if entry.key == key:
                return position
        raise ChangedElsewhere(_CHANGED)

    def edit(self, entry: Entry, draft: Draft) -> Step:
        """Change a sentence, without saving it."""
        return self._take(Step([entry], [replace(entry, draft=draft, is_edited=True)]))

    def save(self, old: Sequence[Entry], drafts: Sequence[Draft]) -> Step:
        """Put drafts in the place of some sentences, and in their file."""
        file = old[0].file
        written = self._write(old, drafts)
        saved = [
            replace(self._draft(sentence), left_blank=draft.left_blank)
            for draft, sentence in zip(drafts, written, strict=True)
        ]
        # Released cells have no marks, so the file cannot tell that they are still guesses.
        new = [
            Entry(file, own.releasing(draft.guesses) if draft.guesses else own, own)
            for draft, own in zip(drafts, saved, strict=True)
        ]
        return self._take(Step(old, new))

    def restructure(self, old: Sequence[Entry], drafts: Sequence[Draft]) -> Step:
        """Split or join sentences. Each entry is one sentence of its file, so this is saved."""
        if any(entry.saved for entry in old):
            return self.save(old, drafts)
        return self._take(Step(old, [Entry(old[0].file, draft, None, True) for draft in drafts]))

    def reverse(self, step: Step) -> Step:
        """Undo a step, in the file too. Reversing the step that this returns redoes it."""
        start = self.position(step.new[0].key)
        if self.entries[start : start + len(step.new)] != list(step.new):
            raise ChangedElsewhere(_CHANGED)
        now, before = ([own.saved for own in side if own.saved] for side in (step.new, step.old))
        if now != before:
            self._write(step.new, before)
        return self._take(Step(step.new, step.old))

    def _write(self, old: Sequence[Entry], drafts: Sequence[Draft]) -> list[Sentence]:
        file, earlier = old[0].file, self.entries[: self.position(old[0].key)]
        start = sum(entry.file is file and entry.saved is not None for entry in earlier)
        span = slice(start, start + sum(entry.saved is not None for entry in old))
        return file.replace(span, [draft.marked() for draft in drafts])

    def _take(self, step: Step) -> Step:
        start = self.position(step.old[0].key)
        self.entries[start : start + len(step.old)] = step.new
        self.revision += 1
        return step


def _identity(entry: Entry) -> tuple[Path, str, tuple[str, ...]]:
    """What shows that a sentence is as it was, wherever in its file it has moved."""
    sentence = (entry.saved or entry.draft).sentence
    return entry.file.path, digest_of(sentence) if entry.saved else "", tuple(sentence.comments)


def _copy(source: Path, output: Path) -> None:
    if output.exists():
        raise LowresError(f"{output} exists. Choose another name, or review that file itself.")
    if source.is_dir():
        shutil.copytree(source, output, copy_function=shutil.copyfile)
    elif output.suffix.lower() == source.suffix.lower():
        output.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, output)
    else:
        raise LowresError(
            f"The output has the source's format, so end its name with {source.suffix}."
        )
