"""The sentences under review, and the steps that change them, each of which can be undone."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from spacy.language import Language

from ..annotation.marks import FORMATS_WITH_MISC
from ..core.errors import LowresError
from ..core.read_options import ReadOptions
from ..formats.sentence import Sentence
from .drafts import Draft
from .entries import Entry
from .files import ChangedElsewhere, OpenFile
from .opening import draft_of, open_entries, reopened

_CHANGED = "The sentence has changed in another tab or program. Here it is as it is now."


class Step(NamedTuple):
    """Some neighbouring entries, and those that took their place.

    digests: those of their file, before and after.
    """

    old: Sequence[Entry]
    new: Sequence[Entry]
    digests: tuple[bytes | None, bytes | None]


class Corpus:
    """A file or folder under review, or raw text with the new corpus that it is saved in.

    nlp: finds the words of raw text.
    revision: counts the changes to `entries`.
    """

    def __init__(
        self, source: Path, output: Path | None, reading: ReadOptions, nlp: Language
    ) -> None:
        self.source, self.path, self._nlp, self.revision = source, output or source, nlp, 0
        entries, self._is_raw = open_entries(source, output, reading, nlp)
        self._start_from(entries)

    def _start_from(self, entries: list[Entry]) -> None:
        if not entries:
            raise LowresError(f"{self.source} has no sentences.")
        self.entries = entries
        self.files: list[OpenFile] = list(dict.fromkeys(entry.file for entry in entries))
        self.revision += 1

    def reload(self) -> int:
        """Read the changed files again. Return how many edited sentences had changed there too."""
        entries: list[Entry] = []
        for file, group in groupby(self.entries, lambda entry: entry.file):
            own = list(group)
            entries += reopened(own, self._nlp, is_raw=self._is_raw) if file.is_changed() else own
        before, after = (sum(own.is_edited for own in side) for side in (self.entries, entries))
        self._start_from(entries)
        return before - after

    def position(self, key: int) -> int:
        for position, entry in enumerate(self.entries):
            if entry.key == key:
                return position
        raise ChangedElsewhere(_CHANGED)

    def edit(self, entry: Entry, draft: Draft) -> Step:
        """Change a sentence, without saving it."""
        return self._take([entry], [replace(entry, draft=draft, is_edited=True)], entry.file.digest)

    def reword(self, entry: Entry, draft: Draft) -> Step:
        """Like `edit`, for a draft whose words have been split or joined."""
        new = replace(entry, draft=draft, is_edited=True, reworded=draft)
        return self._take([entry], [new], entry.file.digest)

    def save(self, old: Sequence[Entry], drafts: Sequence[Draft]) -> Step:
        """Put drafts in the place of some sentences, and in their file."""
        file, digest, new = old[0].file, old[0].file.digest, []
        drafts = list(map(old[0].with_deps_following, drafts))
        for draft, sentence in zip(drafts, self._write(old, drafts), strict=True):
            saved = draft_of(sentence, self._nlp).knowing(draft)
            released = [cell for cell, prob in draft.guesses.items() if prob is None]
            new.append(Entry(file, saved.releasing(released) if released else saved, saved))
        return self._take(old, new, digest)

    def restructure(self, old: Sequence[Entry], drafts: Sequence[Draft]) -> Step:
        """Split or join sentences. Each entry is one sentence of its file, so this is saved."""
        if any(entry.saved for entry in old):
            return self.save(old, drafts)
        file = old[0].file
        return self._take(old, [Entry(file, draft, None, True) for draft in drafts], file.digest)

    def reverse(self, step: Step) -> Step:
        """Undo a step, in the file too. Reversing the step that this returns redoes it."""
        start, file = self.position(step.new[0].key), step.new[0].file
        if self.entries[start : start + len(step.new)] != list(step.new):
            raise ChangedElsewhere(_CHANGED)
        now, before = ([own.saved for own in side if own.saved] for side in (step.new, step.old))
        digest = file.digest
        if now != before and not (digest == step.digests[1] and file.restore(step.digests[0])):
            self._write(step.new, before)
        return self._take(step.new, step.old, digest)

    def _write(self, old: Sequence[Entry], drafts: Sequence[Draft]) -> list[Sentence]:
        file, earlier = old[0].file, self.entries[: self.position(old[0].key)]
        start = sum(entry.file is file and entry.saved is not None for entry in earlier)
        span = slice(start, start + sum(entry.saved is not None for entry in old))
        can_mark = file.source.format in FORMATS_WITH_MISC
        return file.replace(span, [own.marked() if can_mark else own.unguessed() for own in drafts])

    def _take(self, old: Sequence[Entry], new: Sequence[Entry], digest: bytes | None) -> Step:
        start = self.position(old[0].key)
        self.entries[start : start + len(old)] = new
        self.revision += 1
        return Step(old, new, (digest, old[0].file.digest))
