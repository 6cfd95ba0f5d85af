"""Several files written as one: each stays a text of its own, and no two sentences share an id."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from .losses import Losses
from .sentence import Sentence, key_and_value, sentence_id, text_start

# This key in the `source` of a file's first sentence holds the name of the file's text.
STARTS_TEXT = "starts_text"


def text_name(within: Path) -> str:
    """The name of a file's text, made from its path relative to the input folder."""
    return sentence_id("-".join(within.with_suffix("").parts))


def as_text(sentences: Iterable[Sentence], name: str | None) -> Iterator[Sentence]:
    """Mark a file's first sentence as the start of a text. A lone file needs no name."""
    for sentence in sentences:
        if name:
            sentence.source, name = sentence.source | {STARTS_TEXT: name}, None
        yield sentence


def joined(
    sentences: Iterable[Sentence], holds: Collection[str], losses: Losses
) -> Iterator[Sentence]:
    """Add `# newdoc` where a file starts, and rename ids that an earlier file has used."""
    name = ""
    earlier_ids: set[str] = set()
    own_ids: set[str] = set()
    for sentence in sentences:
        comments = sentence.comments
        if STARTS_TEXT in sentence.source:
            name = sentence.source[STARTS_TEXT]
            earlier_ids |= own_ids
            own_ids = set()
            if "document" not in holds:
                losses.add("document")
            elif not sentence.has("document"):
                comments = text_start(name) + comments
        if name and (old := sentence.value("sent_id")):
            new = old
            while new in earlier_ids:
                new = f"{name}-{new}"
            own_ids.add(new)
            if new != old:
                comments = [_renamed(comment, new) for comment in comments]
        yield sentence if comments is sentence.comments else replace(sentence, comments=comments)


def _renamed(comment: str, id: str) -> str:
    return f"# sent_id = {id}" if key_and_value(comment)[0] == "sent_id" else comment


def set_ids_apart(sentences: Sequence[Sentence]) -> None:
    """Put its file's name before each id that sentences of several files have, in place."""
    paths: dict[str, set[str]] = defaultdict(set)
    for sentence in sentences:
        paths[sentence.value("sent_id")].add(sentence.path)
    for sentence in sentences:
        if (old := sentence.value("sent_id")) and len(paths[old]) > 1 and all(paths[old]):
            folder = os.path.commonpath([Path(path).absolute().parent for path in paths[old]])
            name = text_name(Path(sentence.path).absolute().relative_to(folder))
            sentence.comments = [
                _renamed(comment, f"{name}-{old}") for comment in sentence.comments
            ]
