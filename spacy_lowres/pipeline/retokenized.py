"""Keep a Doc's cells and record with their tokens after retokenizing or `Span.as_doc`."""

from typing import Any

import numpy as np
from spacy.attrs import IDX, ORTH
from spacy.tokens import Doc

from ..formats.sentence import NO_SPACE_AFTER
from ..words import BLANK
from .user_data import CELLS, GIVEN, RECORD, TOKENS


def follow_tokens(doc: Doc) -> None:
    """Bring `doc.user_data` up to date with tokens that have been merged, split or cut out.

    A token that is still there keeps its cells. A new one has only its attributes.
    """
    texts, offsets = map(tuple, doc.to_array([ORTH, IDX]).T.tolist())
    old_texts, old_offsets = map(tuple, doc.user_data[TOKENS])
    cut_at = _find(texts, old_texts)
    if cut_at is None:
        old_rows = {key: i for i, key in enumerate(zip(old_texts, old_offsets, strict=True))}
        sources = [old_rows.get(key) for key in zip(texts, offsets, strict=True)]
        targets = (np.searchsorted(offsets, old_offsets, "right") - 1).tolist()
    else:
        sources = list(range(cut_at, cut_at + len(doc)))
        targets = [i - cut_at for i in range(len(old_texts))]
    doc.user_data[TOKENS] = texts, offsets
    doc.user_data[CELLS] = {
        column: _moved_cells(column, cells, sources, targets)
        for column, cells in doc.user_data.get(CELLS, {}).items()
    }
    record = doc.user_data.pop(RECORD, None)
    if record and cut_at is None:
        doc.user_data[RECORD] = _moved_record(record, doc, sources, targets)


def _find(part: tuple[int, ...], whole: tuple[int, ...]) -> int | None:
    starts = (i for i, text in enumerate(whole) if (text,) == part[:1])
    return next((i for i in starts if whole[i : i + len(part)] == part), None)


def _moved_cells(column: str, cells: Any, sources: list[int | None], targets: list[int]) -> Any:
    """`sources` has each new token's old self, and `targets` the new token that holds each old."""
    old = list(zip(*cells, strict=True))
    new = []
    for i, source in enumerate(sources):
        value, mark, prob = (BLANK, 0, GIVEN) if source is None else old[source]
        if column == "head" and value and source is not None:
            head = targets[source + value]
            if 0 <= head < len(sources):
                value, mark = head - i, mark and (mark - value + head - i) % 2**64
            else:
                value, mark, prob = BLANK, 0, GIVEN
        new.append((value, mark, prob))
    return tuple(zip(*new, strict=True))


def _moved_record(
    record: dict[str, Any], doc: Doc, sources: list[int | None], targets: list[int]
) -> dict[str, Any]:
    """DEPS and empty nodes are dropped: they refer to words by their old numbers."""
    ranges = []
    in_range: set[int] = set()
    for row in record["multiwords"]:
        first, last = map(int, row[0].split("-"))
        start, end = targets[first - 1], targets[last - 1] + 1
        if sources[start:end] == list(range(first - 1, last)):
            ranges.append([f"{start + 1}-{end}", *row[1:]])
            in_range.update(range(start, end))
    misc = []
    for token, source in zip(doc, sources, strict=True):
        items = [] if source is None else list(filter(None, record["misc"][source].split("|")))
        touches_next = not token.whitespace_ and token.i + 1 < len(doc) and token.i not in in_range
        if touches_next and NO_SPACE_AFTER not in items:
            items.append(NO_SPACE_AFTER)
        misc.append("|".join(items))
    old_lines = record["lines"]
    lines = [old_lines[source or 0] for source in sources] if old_lines else []
    changed = {"misc": misc, "deps": [BLANK] * len(doc), "lines": lines}
    return record | changed | {"multiwords": ranges, "empty_nodes": []}
