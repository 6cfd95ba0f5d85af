"""Several files written as one: each stays a text of its own, and no two sentences share an id."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from .losses import Losses
from .sentence import Sentence, key_and_value, sentence_id, text_start

# In the `source` of a file's first sentence: the name that its text takes among others.
STARTS_TEXT = "starts_text"


def text_name(within: Path) -> str:
    """From a file's path within the folder that it was found in."""
    return sentence_id("-".join(within.with_suffix("").parts))


def as_text(sentences: Iterable[Sentence], name: str | None) -> Iterator[Sentence]:
    """A file's sentences, as a text of that name. A file that stands alone has none."""
    for sentence in sentences:
        if name:
            sentence.source, name = sentence.source | {STARTS_TEXT: name}, None
        yield sentence


def joined(
    sentences: Iterable[Sentence], holds: Collection[str], losses: Losses
) -> Iterator[Sentence]:
    """The sentences, with the comments that tell their texts apart."""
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
