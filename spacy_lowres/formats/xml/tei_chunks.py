"""Chunks in TEI: a <spanGrp type="chunk"> in the sentence, with a <span> for each.

They are stand-off markup, since a <phr> could not cross the edges of the markup that is there.
"""

from collections.abc import Sequence
from typing import Any

from ...core.words import BLANK
from ..faults import LineError
from .files import add_element, append_in_line, remove_from_group
from .tei_markup import ID, Ids, tag_beside
from .tei_units import SentenceUnit, TeiWord

CHUNK_TYPE = "chunk"


class Chunks:
    """A document's chunks. A span with no `type` stands for words that are outside all chunks."""

    def __init__(self, root: Any, ids: Ids) -> None:
        self._ids = ids
        groups = (group for group in root.iter("{*}spanGrp") if group.get("type") == CHUNK_TYPE)
        spans = (span for group in groups for span in group.iterchildren("{*}span"))
        self._by_start = {_id_in(span, "from"): span for span in spans if span.get("from")}

    def _spans(self, words: Sequence[TeiWord]) -> dict[int, Any]:
        """The spans that start among these words, by the index of their first word."""
        starts = ((i, e.get(ID)) for i, word in enumerate(words) for e in word.elements)
        return {i: self._by_start[name] for i, name in starts if name in self._by_start}

    def read(self, words: Sequence[TeiWord]) -> list[str]:
        """Each word's BIO label."""
        labels = [BLANK] * len(words)
        if not self._by_start:
            return labels
        numbers = {e.get(ID): i for i, word in enumerate(words) for e in word.elements}
        for first, span in self._spans(words).items():
            last = numbers.get(_id_in(span, "to") or _id_in(span, "from"), -1)
            if last < first or labels[first]:
                cause = "a chunk must end at a later word of its sentence, and overlap no other"
                raise LineError(span.sourceline, cause)
            kind = span.get("type")
            suffix = BLANK if kind == CHUNK_TYPE else f"-{kind}"
            labels[first : last + 1] = [f"I{suffix}" if kind else "O"] * (last + 1 - first)
            labels[first] = f"B{suffix}" if kind else "O"
        return labels

    def write(self, unit: SentenceUnit, labels: Sequence[str]) -> None:
        """Replace a sentence's spans, if its labels have changed."""
        words = unit.words
        if list(labels) == self.read(words):
            return
        for span in self._spans(words).values():
            remove_from_group(span)
        if not any(labels):
            return
        group = unit.element.makeelement(tag_beside(unit.element, "spanGrp"), type=CHUNK_TYPE)
        append_in_line(unit.element, group)
        for word, label, before in zip(words, labels, [BLANK, *labels], strict=False):
            if not label:
                continue
            pointer = self._ids.pointer_to(word.element())
            is_inside = label[0] == "I" and before not in (BLANK, "O") and before[1:] == label[1:]
            if not (is_inside or label == before == "O"):
                kind = {} if label == "O" else {"type": label[2:] or CHUNK_TYPE}
                span = add_element(group, tag_beside(group, "span"), **kind | {"from": pointer})
            span.set("to", pointer)


def _id_in(span: Any, side: str) -> str:
    return span.get(side, BLANK).strip().removeprefix("#")
