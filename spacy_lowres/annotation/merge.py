"""`merge`: carry corrections back into the file or folder that they came from."""

import shutil
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Unpack

from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..core.errors import CorpusError, Fault, LowresError, check_choice
from ..core.layers import LAYERS
from ..core.protection import Output, protecting
from ..core.read_options import ReadOptions, check_options
from ..documents.corpus import (
    PathLike,
    Source,
    annotated_files,
    items_of,
    path_within,
    read_all,
    write,
)
from ..documents.edits import update_docs
from ..documents.records import to_sentences
from ..formats.detection import DOCBIN, output_format
from ..formats.digests import SOURCE_DIGEST, digest_of
from ..formats.faults import in_sentence
from ..formats.joining import text_name
from ..formats.registry import FORMATS, layers_held, read_sentences, write_sentences
from ..formats.sentence import Sentence
from ..formats.sheets.headers import layers_in
from ..formats.sheets.reader import SHEET_FORMATS
from .contradictions import fault_at
from .corrections import (
    Edits,
    SourceLayers,
    cells_of,
    edited,
    edits_between,
    filled_layers,
    is_held,
    replaces_work,
    title_of,
)
from .placement import SourceIndex

# These follow from the morphemes, so they are carried along but never listed.
_UNLISTED = "morpheme_entries"


class Change(NamedTuple):
    """A cell of the source that was changed. `layer` is `tag` in a file with one tag a word."""

    path: str
    line: int
    word: str
    layer: str
    old: str
    new: str


@dataclass
class MergeResult:
    """unmerged: each correction that is not in the output, with its place and the reason."""

    written: list[Path]
    changes: list[Change] = field(default_factory=list)
    unmerged: list[Fault] = field(default_factory=list)


class _SourceFile(NamedTuple):
    path: Path
    reading: ReadOptions
    sentences: list[Sentence]
    layers: SourceLayers


def merge(
    source: PathLike,
    corrected: Source,
    output: PathLike,
    *,
    force: bool = False,
    **reading: Unpack[ReadOptions],
) -> MergeResult:
    """Write `source` with the cells that differ in `corrected`, and change nothing else.

    A sentence that cannot be placed, or that was changed on both sides, stays as it is in the
    source and is reported.

    output: a file in the source's format, or a folder if the source is one.
    force: allow replacing files that exist, and filled cells where the correction has no digest.
    reading: for the source, and for corrected files that have its extension.
    """
    check_options(reading)
    if format := reading.get("format"):
        check_choice("format", format, FORMATS)
    source, corrected = Path(source), list(items_of(corrected))
    paths = list(annotated_files(source, reading))
    targets = [_target(path, options, source, Path(output)) for path, options in paths]
    with protecting(
        list(map(Output, targets)), [source, *corrected], reading, force=force
    ) as drafts:
        files = [_read_source(*pair) for pair in paths]
        result = MergeResult(targets)
        index = SourceIndex({text_name(path_within(f.path, source)): f.sentences for f in files})
        layers = [file.layers for file in files for _ in file.sentences]
        proposals = defaultdict(list)
        for sentences, columns in _read_corrected(
            corrected, {f.path.suffix for f in files}, reading
        ):
            for sentence, place in zip(sentences, index.places(sentences), strict=True):
                if isinstance(place, str):
                    result.unmerged.append(_not_merged(sentence, place))
                    continue
                old = index.sentences[place]
                edits = edits_between(old, sentence, layers[place], columns)
                if edits := _allowed(edits, old, sentence, layers[place], result, force=force):
                    proposals[place].append((sentence, edits))
        agreed = (_agreed(proposals.get(place, []), result) for place in range(len(layers)))
        for file, draft in zip(files, drafts, strict=True):
            _write(file, list(islice(agreed, len(file.sentences))), draft, result)
    result.unmerged.sort()
    return result


def _target(path: Path, reading: ReadOptions, source: Path, output: Path) -> Path:
    if source.is_dir() and output.is_file():
        raise LowresError(f"{source} is a folder, so the output must be one too, not {output}.")
    if source.is_dir() or output.is_dir():
        return output / path_within(path, source)
    format = str(reading["format"])
    if (
        output.suffix.lower() != path.suffix.lower()
        and output_format(output, format, path.suffix) != format
    ):
        raise LowresError(
            f"The output has the source's format, so end its name with {path.suffix}."
        )
    return output


def _sentences(path: Path, reading: ReadOptions, *, carry_skipped: bool = False) -> list[Sentence]:
    if reading["format"] == DOCBIN:
        return list(to_sentences(read_all(path, Vocab(), **reading)))
    return list(read_sentences(path, reading, carry_skipped=carry_skipped))


def _read_source(path: Path, reading: ReadOptions) -> _SourceFile:
    sentences, format = _sentences(path, reading, carry_skipped=True), str(reading["format"])
    held = LAYERS if format == DOCBIN else layers_held(format)
    return _SourceFile(path, reading, sentences, SourceLayers.of(sentences, held))


def _read_corrected(
    corrected: Source, suffixes: Collection[str], reading: ReadOptions
) -> Iterator[tuple[list[Sentence], Collection[str]]]:
    """Yield each file's sentences, and the layers that it has columns for."""
    items = list(items_of(corrected))
    if not items:
        raise LowresError("Give at least one corrected file.")
    if docs := [item for item in items if isinstance(item, Doc)]:
        sentences = list(to_sentences(docs))
        yield sentences, filled_layers(sentences)
    for item in (Path(item) for item in items if not isinstance(item, Doc)):
        own = (
            reading
            if item.suffix in suffixes
            else ReadOptions(skip_invalid=reading.get("skip_invalid", False))
        )
        for path, options in annotated_files(item, own):
            sentences = _sentences(path, options)
            is_sheet = sentences and options["format"] in SHEET_FORMATS
            yield sentences, layers_in(sentences[0]) if is_sheet else filled_layers(sentences)


def _not_merged(corrected: Sentence, cause: str, word: int = 0) -> Fault:
    path, line, _ = fault_at(corrected, word, "")
    return Fault(path, line, cause + in_sentence(corrected.value("sent_id")))


def _allowed(
    edits: Edits,
    old: Sentence,
    corrected: Sentence,
    layers: SourceLayers,
    result: MergeResult,
    *,
    force: bool,
) -> Edits:
    """Return the edits that lose nobody's work and that the source can hold. Report the rest."""
    listed = {(name, word): cell for (name, word), cell in edits.items() if name != _UNLISTED}
    if not listed:
        return {}
    digest = corrected.source.get(SOURCE_DIGEST)
    if digest and digest != digest_of(old):
        if digest != digest_of(edited(old, edits)):  # Otherwise only the source has changed.
            path, line, _ = fault_at(old, 0, "")
            cause = f"it was changed both here and in the source, at {path}, line {line}"
            result.unmerged.append(_not_merged(corrected, cause, next(iter(listed))[1]))
        return {}
    for (name, word), cell in listed.items() if not (digest or force) else ():
        if replaces_work(old, name, word, cell):
            cause = (
                f"{cell!r} would replace the {name} {cells_of(old, name)[word]!r}, and no "
                "digest shows that the source is as it was. Add --force to replace it"
            )
            result.unmerged.append(_not_merged(corrected, cause, word))
            return {}
    if unheld := dict.fromkeys(title_of(name) for name, _ in listed if not is_held(name, layers)):
        result.unmerged.append(
            _not_merged(corrected, f"the source cannot hold {', '.join(unheld)}")
        )
    return {(name, word): cell for (name, word), cell in edits.items() if is_held(name, layers)}


def _agreed(proposals: Sequence[tuple[Sentence, Edits]], result: MergeResult) -> Edits:
    """All the edits to one sentence, or none if two corrections of it disagree."""
    edits: Edits = {}
    for corrected, own in proposals:
        for (name, word), cell in own.items():
            if edits.setdefault((name, word), cell) != cell and name != _UNLISTED:
                first = next(sentence for sentence, each in proposals if (name, word) in each)
                path, line, _ = fault_at(first, word, "")
                cause = (
                    f"its {name} is {cell!r} here, but {edits[name, word]!r} at {path}, line {line}"
                )
                result.unmerged.append(_not_merged(corrected, cause, word))
                return {}
    return edits


def _write(file: _SourceFile, edits: Sequence[Edits], draft: Path, result: MergeResult) -> None:
    """Write a file with its edits, and read it back to list the cells that have really changed."""
    if not any(edits):
        shutil.copyfile(file.path, draft)
        return
    sentences = [
        edited(old, own) if own else old for old, own in zip(file.sentences, edits, strict=True)
    ]
    if file.reading["format"] == DOCBIN:
        docs = list(read_all(file.path, Vocab(), **file.reading))
        update_docs(docs, sentences)
        write(docs, draft, format=DOCBIN, keep_source=True)
    else:
        write_sentences(sentences, draft, str(file.reading["format"]))
    try:
        written = _sentences(draft, file.reading)
    except CorpusError as error:
        causes = "\n".join(fault.cause for fault in error.faults)
        raise LowresError(
            f"With the corrections, {file.path} would have faults:\n{causes}"
        ) from None
    for old, new, own in zip(file.sentences, written, edits, strict=True):
        cells = {name: (cells_of(old, name), cells_of(new, name)) for name, _ in own}
        for (name, word), cell in sorted(own.items(), key=lambda edit: edit[0][::-1]):
            before, after = (side[word] if word < len(side) else "" for side in cells[name])
            line = old.lines[word] if old.lines else 0
            if name != _UNLISTED and after != before:
                result.changes.append(
                    Change(str(file.path), line, old.forms[word], name, before, after)
                )
            if name != _UNLISTED and after != cell:
                cause = f"{old.forms[word]!r} cannot have the {name} {cell!r} in this format"
                result.unmerged.append(Fault(str(file.path), line, cause))
