"""What a tagger leaves for the components after it: its distribution over each word's tags.

The notes are kept beside the Docs and not in them, since they are large and of no use once read.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from spacy.tokens import Doc

from ..core.calibration import Updates
from ..documents.batch import Batch


class Origin(NamedTuple):
    """Which taggers a note is from.

    places: the `place` of each, in the order in which they ran.
    tagger, weight, updates: those of their product, as in an `Opinion`.
    """

    places: tuple[int, ...]
    tagger: Any
    weight: float
    updates: Updates


class Note(NamedTuple):
    """The product of the taggers so far: (N, L) probabilities, or None from the last one."""

    origin: Origin
    probs: np.ndarray | None


# Each Doc's note, where its words start and end in that, and how many tokens it had.
_NOTES: WeakKeyDictionary[Doc, tuple[Note, int, int, int]] = WeakKeyDictionary()


def leave_note(batch: Batch, note: Note | None) -> None:
    """Leave a note with each Doc of a batch, in place of any that it had."""
    if note:
        offsets = batch.rows.searchsorted(batch.doc_offsets).tolist()
        for doc, start, end in zip(batch.docs, offsets, offsets[1:], strict=False):
            _NOTES[doc] = note, start, end, len(doc)
    elif _NOTES:
        for doc in batch.docs:
            _NOTES.pop(doc, None)


def drop_notes(docs: Sequence[Doc], taggers: Sequence[Any]) -> None:
    """Drop the notes that have the labels of one of those taggers."""
    for doc in docs if _NOTES else ():
        if (origin := origin_of(doc)) and origin.tagger in taggers:
            del _NOTES[doc]


def origin_of(doc: Doc) -> Origin | None:
    """Where a Doc's note is from. It has none if it was copied or retokenized since."""
    entry = _NOTES.get(doc)
    return entry[0].origin if entry and entry[3] == len(doc) else None


def read_note(docs: Sequence[Doc]) -> Note | None:
    """Return the note of some Docs, if the same taggers have left one with each."""
    origin = origin_of(docs[0]) if docs else None
    if origin is None:
        return None
    parts = []
    for doc in docs:
        note, start, end, n_tokens = _NOTES.get(doc) or (None, 0, 0, 0)
        if note is None or note.origin != origin or n_tokens != len(doc):
            return None
        if note.probs is not None:
            parts.append(note.probs[start:end])
    return Note(origin, np.concatenate(parts) if parts else None)
