"""Convert between a BIO label for each word and `doc.spans["chunks"]`, for `Batch`."""

import struct
from bisect import bisect_left
from collections.abc import Sequence

import numpy as np
import srsly
from spacy.tokens import Doc, Span, SpanGroup

from ..core.errors import LowresError
from ..core.words import blanks
from ..tagging.bio import BEGIN, INSIDE, OUTSIDE, Chunk, label

CHUNKS = "chunks"
# A span as spaCy saves it: its id, knowledge-base id, label, token bounds and character bounds.
_SAVED_SPAN = struct.Struct(">QQQllll")


def follow_chunks(doc: Doc) -> None:
    """Move the chunks back onto their text, since spaCy leaves them behind as it retokenizes.

    A token that was merged from several chunks belongs to the one in which it starts.
    """
    if CHUNKS not in doc.spans:
        return
    # The saved form is the only way to read a span that now lies past the Doc's end.
    group, offsets = doc.spans[CHUNKS], [token.idx for token in doc]
    spans, have_moved = [], False
    for data in srsly.msgpack_loads(group.to_bytes())["spans"]:
        span_id, kb_id, chunk_type, *tokens, first, last = _SAVED_SPAN.unpack(data)
        start, end = bisect_left(offsets, first), bisect_left(offsets, last)
        have_moved |= [start, end] != tokens
        if start < end:
            spans.append(Span(doc, start, end, chunk_type, kb_id=kb_id, span_id=span_id))
    if have_moved:
        doc.spans[CHUNKS] = SpanGroup(doc, name=group.name, attrs=group.attrs, spans=spans)


def read_spans(docs: Sequence[Doc], doc_offsets: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Each token's BIO label. It is blank for whitespace, and in a Doc with no group of chunks.

    rows: each word's place among all the tokens.
    """
    labels = blanks(len(rows))
    words_before = rows.searchsorted(np.arange(doc_offsets[-1] + 1)).tolist()
    for doc, offset in zip(docs, doc_offsets.tolist(), strict=False):
        if CHUNKS not in doc.spans:
            continue
        labels[words_before[offset] : words_before[offset + len(doc)]] = OUTSIDE
        end = 0
        for start, stop, chunk_type in sorted(
            (s.start, s.end, s.label_) for s in doc.spans[CHUNKS]
        ):
            if start < end:
                raise LowresError(
                    f'The spans in doc.spans["{CHUNKS}"] overlap at {doc[start:stop].text!r}. '
                    "A word can be in one chunk only."
                )
            first, last, end = words_before[offset + start], words_before[offset + stop], stop
            if first < last:
                labels[first] = label(BEGIN, chunk_type)
                labels[first + 1 : last] = label(INSIDE, chunk_type)
    tokens = blanks(doc_offsets[-1])
    tokens[rows] = labels
    return tokens


def write_spans(
    docs: Sequence[Doc],
    doc_offsets: np.ndarray,
    rows: np.ndarray,
    chunks: Sequence[Chunk],
    known: np.ndarray,
) -> None:
    """Set each Doc's chunks. A Doc is left alone if it has words but no label is `known` (N,)."""
    tokens, bounds = rows.tolist(), rows.searchsorted(doc_offsets)
    firsts = np.searchsorted([chunk.start for chunk in chunks], bounds).tolist()
    for i, (doc, offset) in enumerate(zip(docs, doc_offsets.tolist(), strict=False)):
        own, are_known = chunks[firsts[i] : firsts[i + 1]], known[bounds[i] : bounds[i + 1]]
        if own or not len(are_known) or are_known.any():
            doc.spans[CHUNKS] = [
                Span(doc, tokens[start] - offset, tokens[end - 1] + 1 - offset, chunk_type)
                for start, end, chunk_type in own
            ]
