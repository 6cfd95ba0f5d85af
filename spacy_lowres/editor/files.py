"""Save some of a file's sentences at once, and never over another program's changes."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..annotation.conflicts import uneven_words
from ..annotation.corrections import cells_of, differences, title_of
from ..annotation.source_files import SourceFile
from ..core.errors import LowresError
from ..core.outputs import replacing_all
from ..core.protection import stamp
from ..core.read_options import ReadOptions
from ..core.words import is_punctuation
from ..formats.columns.conll import conllu_text
from ..formats.registry import MORPHEME_FORMATS
from ..formats.sentence import Sentence
from ..formats.skipped import AFTER, BEFORE
from ..formats.text_files import PLAIN, text_style, write_text
from ..glossing.tiers import as_typed

# These are written from their layers alone. The others are patched, so their words must stay.
_REBUILT_FORMATS = ("conllu", "conllup", "conllx", "columns")


class ChangedElsewhere(LowresError):
    """Another program or another tab has changed what was about to be changed here."""


class OpenFile:
    """A corpus file under review. `source` is what it held when we last read or wrote it."""

    def __init__(self, path: Path, reading: ReadOptions) -> None:
        self.path = path
        self._stamp, self._digest = stamp(path), _digest(path)
        self.source = (
            SourceFile.read(path, reading) if self._digest else SourceFile(path, reading, [])
        )

    @staticmethod
    def open(path: Path, reading: ReadOptions) -> "OpenFile":
        """Open a file, which need not exist yet. `reading` names its format."""
        return (_OpenConllu if reading["format"] == "conllu" else OpenFile)(path, reading)

    def can_restructure(self, sentence: Sentence) -> bool:
        """Whether its words can be split and joined without losing anything in the file."""
        is_plain = self.source.format == "tagged" and not (sentence.comments or sentence.unread)
        return is_plain or self.source.format in _REBUILT_FORMATS

    def has_changed(self) -> bool:
        """A quick look for another program's changes. Saving takes a thorough one."""
        return stamp(self.path) != self._stamp and _digest(self.path) != self._digest

    def _check_unchanged(self) -> None:
        if _digest(self.path) != self._digest:
            raise ChangedElsewhere(
                f"{self.path.name} was changed by another program. Reload it, and save again."
            )

    def replace(self, span: slice, new: Sequence[Sentence]) -> list[Sentence]:
        """Save the file with `new` in place of some sentences. Return them as they read back."""
        self._check_unchanged()
        old = self.source.sentences[span]
        if self.source.format in MORPHEME_FORMATS:
            for _, cause in uneven_words(new[0], differences(old[0], new[0])):
                raise LowresError(f"{cause}.")
        with replacing_all([self.path], self._check_unchanged) as [draft]:
            source = self._written(span, _in_place_of(old, new), draft)
            written = source.sentences[span.start : span.start + len(new)]
            for sentence, read in zip(new, written, strict=True):
                self._check_held(sentence, read)
            digest = _digest(draft)
        self.source, self._digest = source, digest
        return written

    def _written(self, span: slice, new: Sequence[Sentence], draft: Path) -> SourceFile:
        sentences = list(self.source.sentences)
        sentences[span] = new
        source = self.source.rewritten(sentences, draft)
        for i, (old, read) in enumerate(zip(sentences, source.sentences, strict=True)):
            if not span.start <= i < span.start + len(new) and _layers(old) != _layers(read):
                self._check_held(old, read)
        return source

    def _check_held(self, sentence: Sentence, read: Sentence) -> None:
        """Refuse a save after which a filled cell would read otherwise."""
        if list(map(as_typed, sentence.forms)) != list(map(as_typed, read.forms)):
            raise LowresError(f"{self.path.name} cannot hold the words of “{sentence.text()}”.")
        for (layer, word), cell in differences(sentence, read).items():
            wanted, form = cells_of(sentence, layer)[word], sentence.forms[word]
            # Interlinear formats have no analysis for punctuation, and some set the spacing.
            is_no_loss = is_punctuation(form) or layer == "spacing"
            if wanted and not is_no_loss and as_typed(wanted) not in _readings(read, layer, word):
                raise LowresError(
                    f"{self.path.name} cannot hold “{wanted}” among the {title_of(layer)} of "
                    f"“{form}”: it would read back as {f'“{cell}”' if cell else 'empty'}."
                )


class _OpenConllu(OpenFile):
    """CoNLL-U has each sentence by itself, so only those that change need writing and checking."""

    def __init__(self, path: Path, reading: ReadOptions) -> None:
        super().__init__(path, reading)
        self._style = text_style(path, reading.get("encoding")) if self._digest else PLAIN
        # The text of each sentence, by the identity of the sentence, which is kept alive with it.
        self._texts: dict[int, tuple[Sentence, str]] = {}

    def _written(self, span: slice, new: Sequence[Sentence], draft: Path) -> SourceFile:
        sentences = list(self.source.sentences)
        write_text(draft, [conllu_text(new)], self._style)
        sentences[span] = self.source.read_back(draft, len(new)).sentences if new else []
        self._texts = {
            id(own): self._texts.get(id(own)) or (own, conllu_text([own])) for own in sentences
        }
        write_text(draft, (text for _, text in self._texts.values()), self._style)
        return replace(self.source, sentences=sentences)


def _digest(path: Path) -> bytes | None:
    return hashlib.sha256(path.read_bytes()).digest() if path.is_file() else None


def _layers(sentence: Sentence) -> tuple:
    return sentence.forms, sentence.heads, sentence.cells


def _readings(sentence: Sentence, layer: str, word: int) -> list[str]:
    """What a cell reads back as. A lone line of glosses may read as either kind."""
    glosses = ("gloss", "morpheme_glosses")
    return [
        as_typed(cells_of(sentence, own)[word])
        for own in (glosses if layer in glosses else [layer])
    ]


def _in_place_of(old: Sequence[Sentence], new: Sequence[Sentence]) -> list[Sentence]:
    """Give the new sentences what the writer needs of the old ones, as the file is now."""
    if not (old and new):
        return list(new)
    source = {key: value for key, value in old[0].source.items() if key not in (BEFORE, AFTER)}
    placed = [replace(own, source=dict(source), path=old[0].path) for own in new]
    # Faulty sentences that were skipped stay in the file, before or after these.
    for sentence, side in ((placed[0], BEFORE), (placed[-1], AFTER)):
        if blocks := [block for own in old for block in own.source.get(side, ())]:
            sentence.source[side] = blocks
    return placed
