"""Where a batch's sentences start: what is known, and the default rule for the rest."""

import numpy as np
from spacy.tokens import Doc

from ..core.words import Words
from ..segmentation.sentences import CONTINUES, STARTS, UNKNOWN, default_starts
from .batch import Batch
from .cells import record_of


def known_starts(batch: Batch) -> np.ndarray:
    """(N,) the boundaries that are set, and those that blank lines and multiword tokens decide."""
    given = batch.given_starts()
    for first, texts in batch.multiwords.items():
        inner = given[first + 1 : first + len(texts)]
        inner[inner == UNKNOWN] = CONTINUES
    given[batch.after_blank_line & (given == UNKNOWN)] = STARTS
    return given


def split_unmarked(batch: Batch) -> None:
    """Split by the default rule each Doc in which nobody has started a second sentence.

    Only the batch changes. The Docs get these boundaries when trees are written to them.
    """
    given = batch.given_starts()
    if given.all():
        return
    owners = batch.doc_offsets.searchsorted(batch.rows, "right") - 1
    is_inner = np.diff(owners, prepend=-1) == 0
    is_unmarked = np.zeros(len(batch.docs), dtype=bool)
    is_unmarked[owners[is_inner & (given == UNKNOWN)]] = True
    is_unmarked[owners[is_inner & (batch.sentences.positions == 0)]] = False
    for i in np.flatnonzero(is_unmarked).tolist():
        is_unmarked[i] = not has_sentences(batch.docs[i])
    if is_unmarked.any():
        # The rule reads capitals, which `batch.sentences` may have changed.
        typed = batch.typed_words
        texts = Words(typed.types, typed.type_ids, batch.sentences.offsets)
        starts = default_starts(texts, batch.space_after, known_starts(batch))
        batch.split(starts & is_unmarked[owners])


def has_sentences(doc: Doc) -> bool:
    """Whether all of a Doc's boundaries are set: it was read from a file, parsed, or marked."""
    return (
        record_of(doc) is not None
        or doc.has_annotation("SENT_START", require_complete=True)
        or doc.has_annotation("DEP", require_complete=True)
    )
