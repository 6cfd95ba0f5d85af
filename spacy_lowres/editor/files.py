"""Save some of a file's sentences at once, and never over another program's changes."""

import hashlib
import zlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..annotation.conflicts import uneven_words
from ..annotation.corrections import GLOSSES, Edits, cells_of, differences, title_of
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
_VERSIONS_KEPT = 50


class ChangedElsewhere(LowresError):
    """Another program or another tab has changed what was about to be changed here."""


class OpenFile:
    """A corpus file under review. `source` is what it held when we last read or wrote it."""

    def __init__(self, path: Path, reading: ReadOptions) -> None:
        self.path = path
        self._versions: dict[bytes | None, tuple[bytes, ReadOptions]] = {}
        self._stamp, self.digest = stamp(path), _digest(path)
        self.source = (
            SourceFile.read(path, reading) if self.digest else SourceFile(path, reading, [])
        )

    @staticmethod
    def open(path: Path, reading: ReadOptions) -> "OpenFile":
        """Open a file, which need not exist yet. `reading` names its format."""
        return (_OpenConllu if reading["format"] == "conllu" else OpenFile)(path, reading)

    def can_restructure(self, sentence: Sentence) -> bool:
        """Whether its words can be split and joined without losing anything in the file."""
        is_plain = self.source.format == "tagged" and not (sentence.comments or sentence.unread)
        return is_plain or self.source.format in _REBUILT_FORMATS

    def is_changed(self) -> bool:
        """Whether another program has changed the file."""
        return _digest(self.path) != self.digest

    def seems_changed(self) -> bool:
        """The same, but quick enough to ask every second. It trusts the file's size and time."""
        if (now := stamp(self.path)) != self._stamp and not self.is_changed():
            self._stamp = now
        return now != self._stamp

    def _check_unchanged(self) -> None:
        if self.is_changed():
            raise ChangedElsewhere(
                f"{self.path.name} was changed by another program. Reload it, and save again."
            )

    def replace(self, span: slice, new: Sequence[Sentence]) -> list[Sentence]:
        """Save the file with `new` in place of some sentences. Return them as they read back."""
        self._check_unchanged()
        old = self.source.sentences[span]
        if self.source.format in MORPHEME_FORMATS:
            self._check_glosses(new[0], differences(old[0], new[0]))
        with replacing_all([self.path], self._check_unchanged) as [draft]:
            source = self._written(span, _in_place_of(old, new), draft)
            written = source.sentences[span.start : span.start + len(new)]
            for sentence, read in zip(new, written, strict=True):
                self._check_held(sentence, read)
            digest = _digest(draft)
            self._remember()
        self.source, self.digest = source, digest
        return written

    def _check_glosses(self, sentence: Sentence, edits: Edits) -> None:
        """Refuse glosses that have no morphemes to stand under."""
        for _, cause in uneven_words(sentence, edits):
            raise LowresError(f"{cause}.")
        morphemes = sentence.values("morphemes")
        for (layer, word), cell in edits.items():
            is_alone = layer == "morpheme_glosses" and cell and not morphemes[word]
            if is_alone and any(own.has("morphemes") for own in self.source.sentences):
                form = sentence.forms[word]
                raise LowresError(f"The glosses of “{form}” need its morphemes. Confirm those too.")

    def _remember(self) -> None:
        """Keep the file as it is now. Patching it back would lose markup, such as GUIDs."""
        self._versions.pop(self.digest, None)
        self._versions[self.digest] = zlib.compress(self.path.read_bytes(), 1), self.source.reading
        if len(self._versions) > _VERSIONS_KEPT:
            del self._versions[next(iter(self._versions))]

    def restore(self, digest: bytes | None) -> bool:
        """Put back the earlier version with this digest, and return whether it was still kept."""
        if digest not in self._versions:
            return False
        content, reading = self._versions[digest]
        with replacing_all([self.path], self._check_unchanged) as [draft]:
            draft.write_bytes(zlib.decompress(content))
            source = replace(self.source, reading=reading).read_back(draft)
            self._remember()
        self.source, self.digest = source, digest
        return True

    def _written(self, span: slice, new: Sequence[Sentence], draft: Path) -> SourceFile:
        sentences = list(self.source.sentences)
        sentences[span] = new
        source = self.source.write(sentences, draft).read_back(draft, len(sentences))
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
        self._style = text_style(path, reading.get("encoding")) if self.digest else PLAIN
        # The text of each sentence, by the identity of the sentence, which is kept alive with it.
        self._texts: dict[int, tuple[Sentence, str]] = {}

    def _remember(self) -> None:
        """Writing the earlier sentences again restores all that the file had."""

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
    return [
        as_typed(cells_of(sentence, own)[word])
        for own in (GLOSSES if layer in GLOSSES else [layer])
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
