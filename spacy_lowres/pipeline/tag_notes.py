"""What a tagger leaves for the components after it: its distribution over each word's tags.

The notes are kept beside the Docs and not in them, since they are large and of no use once read.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from spacy.tokens import Doc

from ..documents.batch import Batch


class Note(NamedTuple):
    """The product of the taggers so far, for a batch of N words.

    place: how many taggers came before the one that left it.
    lead: the tagger whose labels it has.
    probs: (N, L), or None if no tagger follows.
    weight, freshness: as in an `Opinion`.
    """

    place: int
    lead: Any
    probs: np.ndarray | None
    weight: float
    freshness: float


# Each Doc's note, and where in it the Doc's words start and end.
_NOTES: WeakKeyDictionary[Doc, tuple[Note, int, int]] = WeakKeyDictionary()


def _word_bounds(batch: Batch) -> list[tuple[Doc, int, int]]:
    offsets = batch.rows.searchsorted(batch.doc_offsets).tolist()
    return list(zip(batch.docs, offsets, offsets[1:], strict=False))


def leave_note(batch: Batch, note: Note | None) -> None:
    """Leave a note with each Doc of a batch, in place of any that it had."""
    if note:
        for doc, start, end in _word_bounds(batch):
            _NOTES[doc] = note, start, end
    elif _NOTES:
        for doc in batch.docs:
            _NOTES.pop(doc, None)


def read_note(batch: Batch, place: int) -> Note | None:
    """Return what the taggers before that place left with a batch's Docs, however batched then.

    The words of a Doc with no note, or retokenized since, get the same probability for each label.
    """
    entries = list(map(_NOTES.get, batch.docs))
    notes = (entry[0] for entry in entries if entry)
    first = next((note for note in notes if note.place < place and note.probs is not None), None)
    if first is None:
        return None
    assert first.probs is not None
    parts = []
    for (_, start, end), entry in zip(_word_bounds(batch), entries, strict=True):
        note, old_start, old_end = entry or (first, 0, -1)
        is_alike = note.lead is first.lead and note.place == first.place
        if is_alike and note.probs is not None and old_end - old_start == end - start:
            parts.append(note.probs[old_start:old_end])
        else:
            parts.append(np.ones((end - start, first.probs.shape[1]), dtype=np.float32))
    return first._replace(probs=np.concatenate(parts))


def tagger_freshness(docs: Sequence[Doc]) -> float:
    """The lowest `freshness` of the taggers that have tagged the Docs."""
    entries = map(_NOTES.get, docs) if _NOTES else ()
    return min((entry[0].freshness for entry in entries if entry), default=1.0)
