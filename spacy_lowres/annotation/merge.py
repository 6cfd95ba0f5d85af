"""`merge`: carry corrections back into the file or folder that they came from."""

import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import NamedTuple, Unpack

from spacy.tokens import Doc

from ..core.errors import Fault, LowresError, check_choice
from ..core.progress import logger
from ..core.protection import Output, protecting
from ..core.read_options import ReadOptions, check_options
from ..documents.corpus import (
    PathLike,
    Source,
    annotated_files,
    items_of,
    path_within,
)
from ..documents.records import to_sentences
from ..formats.detection import output_format
from ..formats.registry import FORMATS
from ..formats.sentence import Sentence
from ..formats.sheets.headers import layers_in
from ..formats.sheets.reader import SHEET_FORMATS
from ..formats.spooled_corpus import SpooledSentences, spool_sentences
from ..glossing.tiers import as_typed
from .conflicts import agreed_edits, allowed_edits, not_merged
from .contradictions import fault_at
from .corrections import (
    TAG,
    Edits,
    cells_of,
    differences,
    edited,
    edits_between,
    filled_layers,
    has_new_comments,
    listed,
)
from .placement import SourceIndex
from .source_files import SourceFile, sentences_in

_TAGS_LISTED = 20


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
        files = [SourceFile.read(*pair) for pair in paths]
        result = MergeResult(targets)
        index = SourceIndex({path_within(f.path, source): f.sentences for f in files})
        layers = [file.layers for file in files for _ in file.sentences]
        proposals = defaultdict(list)
        for sentences, columns in _read_corrected(
            corrected, {f.path.suffix for f in files}, reading
        ):
            for sentence, place in index.places(sentences):
                if isinstance(place, str):
                    result.unmerged.append(not_merged(sentence, place))
                    continue
                old = index.sentences[place]
                edits = edits_between(old, sentence, layers[place], columns)
                edits, faults = allowed_edits(edits, old, sentence, layers[place], force=force)
                if edits:
                    proposals[place].append((sentence.sharing_strings(), edits))
                result.unmerged += faults
                if "comments" in columns and has_new_comments(old, sentence):
                    result.unmerged.append(not_merged(sentence, "comments are not merged"))
        agreed = [agreed_edits(proposals.pop(place, ())) for place in range(len(layers))]
        result.unmerged += (fault for _, faults in agreed for fault in faults)
        rest = (edits for edits, _ in agreed)
        for file, draft in zip(files, drafts, strict=True):
            if any(own := list(islice(rest, len(file.sentences)))):
                _write(file, own, draft, result)
            else:
                shutil.copyfile(file.path, draft)
    result.unmerged.sort()
    _warn_of_new_tags(index.sentences, result.changes)
    return result


def _warn_of_new_tags(source: Sequence[Sentence], changes: Sequence[Change]) -> None:
    """A new tag may be a slip, and FieldWorks would create a category for it."""
    known = {
        tag for sentence in source for name in ("upos", "xpos") for tag in sentence.cells[name]
    }
    tags = {change.new for change in changes if change.layer in (TAG, "upos", "xpos")}
    if new := sorted(filter(None, tags - known)):
        more = " ..." * (len(new) > _TAGS_LISTED)
        logger.warning(
            "These tags are new to the source: %s%s", ", ".join(new[:_TAGS_LISTED]), more
        )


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


def _read_corrected(
    corrected: Source, suffixes: Collection[str], reading: ReadOptions
) -> Iterator[tuple[SpooledSentences, Collection[str]]]:
    """Yield each file's sentences, and the layers that it has columns for."""
    items = list(items_of(corrected))
    if not items:
        raise LowresError("Give at least one corrected file.")
    if docs := [item for item in items if isinstance(item, Doc)]:
        with spool_sentences(to_sentences(docs)) as sentences:
            yield sentences, filled_layers(sentences)
    for item in (Path(item) for item in items if not isinstance(item, Doc)):
        own = (
            reading
            if item.suffix in suffixes
            else ReadOptions(skip_invalid=reading.get("skip_invalid", False))
        )
        for path, options in annotated_files(item, own):
            with spool_sentences(sentences_in(path, options)) as sentences:
                if options["format"] in SHEET_FORMATS:
                    yield sentences, {name for own in sentences for name in layers_in(own)}
                else:
                    yield sentences, filled_layers(sentences)


def _write(file: SourceFile, edits: Sequence[Edits], draft: Path, result: MergeResult) -> None:
    """Write a draft of the file with each sentence's edits, and check it by reading it back."""
    pairs = zip(file.sentences, edits, strict=True)
    drafted = file.write((edited(old, own) if own else old for old, own in pairs), draft)
    # The whole draft must be found sound before any sentence is compared.
    with spool_sentences(drafted.sentences_of_draft(draft, len(edits))) as written:
        _list_changes(file, edits, written, result)


def _list_changes(
    file: SourceFile, edits: Sequence[Edits], written: Iterable[Sentence], result: MergeResult
) -> None:
    """List the cells that have really changed, which a format may make more or fewer than asked."""
    for old, new, own in zip(file.sentences, written, edits, strict=True):
        for (name, word), cell in differences(old, new).items():
            _, line, _ = fault_at(old, word, "")
            was = cells_of(old, name)[word]
            if was and not own:
                raise LowresError(
                    f"Nothing was written: the corrections would change how {file.path} is read. "
                    f"At line {line}, the {name} {was!r} would become {cell!r}."
                )
            result.changes.append(Change(str(file.path), line, old.forms[word], name, was, cell))
        for (name, word), cell in listed(own).items():
            if as_typed("".join(cells_of(new, name)[word : word + 1])) != as_typed(cell):
                cause = f"cannot have the {name} {cell!r} in this format"
                result.unmerged.append(fault_at(old, word, cause))
