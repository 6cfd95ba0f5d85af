"""Open what is to be reviewed, and open a file again when another program has changed it."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from spacy.language import Language

from ..annotation.inputs import inputs_of, tokenize_if_needed
from ..core.errors import LowresError
from ..core.outputs import check_writable
from ..core.progress import errors_only
from ..core.read_options import ReadOptions
from ..core.words import BLANK
from ..documents.corpus import annotated_files
from ..formats.raw_text import RAW_FORMATS
from ..formats.sentence import Sentence
from .drafts import Draft
from .entries import Entry
from .files import OpenFile
from .raw_text import among_saved, raw_sentences


def open_entries(
    source: Path, output: Path | None, reading: ReadOptions, nlp: Language
) -> tuple[list[Entry], bool]:
    """Return the sentences of a file or folder, and whether it is raw text.

    nlp: finds the words where a file has only text.
    """
    with errors_only():  # A folder's unread files are named when it is read, below.
        is_raw = all(item.format in RAW_FORMATS for item in inputs_of(source, reading))
    if is_raw:
        if output is None or output.suffix.lower() != ".conllu":
            raise LowresError(
                f"{source} is raw text. Name a CoNLL-U file to save it in, as in -o new.conllu."
            )
        check_writable(output)
        file = OpenFile.open(output, ReadOptions(format="conllu"))
        unsaved = [
            Entry(file, Draft(own), None) for own in raw_sentences(nlp, inputs_of(source, reading))
        ]
        return _among_unsaved(_entries_of(file, nlp), unsaved, file, nlp), True
    if output is not None:
        _copy(source, output)
    files = (OpenFile.open(*pair) for pair in annotated_files(output or source, reading))
    return [entry for file in files for entry in _entries_of(file, nlp)], False


def reopened(old: Sequence[Entry], nlp: Language, *, is_raw: bool) -> list[Entry]:
    """Read one file's entries again. Sentences that are as they were keep their drafts."""
    path = old[0].file.path
    if not (is_raw or path.is_file()):
        raise LowresError(f"{path} is gone. Put it back to go on.")
    file = OpenFile.open(path, old[0].file.source.reading)
    entries = _entries_of(file, nlp)
    before, after = _places(old), _places(entries)
    for content, places in after.items():
        # If one of several copies has changed, nothing tells which.
        if len(before[content]) == len(places):
            for was, place in zip(before[content], places, strict=True):
                entries[place] = replace(old[was], file=file)
    return _among_unsaved(entries, old, file, nlp) if is_raw else entries


def draft_of(sentence: Sentence, nlp: Language) -> Draft:
    """A file's sentence. If the file has only its text, the model finds the words."""
    with_words = tokenize_if_needed(sentence, nlp)
    if with_words is not sentence and sentence.tags:
        with_words = replace(with_words, tags=[BLANK] * len(with_words))
    return Draft.of_marked(with_words)


def _entries_of(file: OpenFile, nlp: Language) -> list[Entry]:
    drafts = (draft_of(sentence, nlp) for sentence in file.source.sentences)
    return [Entry(file, draft, draft) for draft in drafts]


def _places(entries: Sequence[Entry]) -> dict[str, list[int]]:
    """Where the saved sentences are, by all that the file has of them."""
    places = defaultdict(list)
    for place, entry in enumerate(entries):
        if entry.saved:
            own = entry.saved.marked()
            lines = own.comments, own.multiwords, own.empty_nodes
            cells = [cell.strip("_") for column in sorted(own.cells) for cell in own.cells[column]]
            places[repr((own.forms, own.heads, cells, lines))].append(place)
    return places


def _among_unsaved(
    saved: Sequence[Entry], text: Sequence[Entry], file: OpenFile, nlp: Language
) -> list[Entry]:
    """Put the saved sentences in their places in a raw text, which `text` spells out whole."""
    known = {id(own.draft.sentence): replace(own, file=file, saved=None) for own in text}
    known |= {id(entry.draft.sentence): entry for entry in saved}
    sentences = among_saved(nlp, *([own.draft.sentence for own in side] for side in (text, saved)))
    return [known.get(id(own)) or Entry(file, Draft(own), None) for own in sentences]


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
