"""Keep a Doc's cells and record with their tokens after retokenizing, cutting or joining."""

from typing import Any

import numpy as np
from spacy.attrs import IDX, ORTH
from spacy.tokens import Doc

from ..core.words import BLANK
from ..formats.sentence import NO_SPACE_AFTER
from .user_data import CELLS, GIVEN, ID, N_CHARACTERS, NUMBERS, RECORD, TOKENS, at_any_offset


def follow_tokens(doc: Doc) -> None:
    """Bring `doc.user_data` up to date with tokens that have been merged, split, cut or joined."""
    data = doc.user_data
    cells, record = realigned(doc)
    for key in at_any_offset(data, CELLS) | (at_any_offset(data, RECORD) if cells else {}):
        del data[key]
    data[CELLS] = cells
    if record:
        data[RECORD] = record


def realigned(doc: Doc) -> tuple[dict[str, Any], dict[str, Any] | None]:
    """The cells and the record that fit a Doc's present tokens. The Doc does not change.

    A token that is still there keeps its cells, and a new one has only its attributes. A Doc that
    was cut or joined has no record, since it is no longer its file's sentence.
    """
    # The cells of each Doc that this one was made from, by where its text starts in ours.
    parts = {key[2]: cells for key, cells in at_any_offset(doc.user_data, CELLS).items() if cells}
    if not parts:
        return {}, None
    old_record, record = doc.user_data.get(RECORD), None
    length = doc[-1].idx + len(doc[-1]) if len(doc) else 0
    texts, offsets = doc.to_array([ORTH, IDX]).T.astype(ID)
    places = offsets.astype(np.int64)
    columns: dict[str, tuple[list, np.ndarray]] = {}
    for shift, cells in parts.items():
        old_texts, old_offsets = (np.frombuffer(each, ID) for each in cells[TOKENS])
        old_places = old_offsets.astype(np.int64) + shift
        # `holders` has the new token that contains each old one, or -1 if it was cut off.
        holders = places.searchsorted(old_places, "right") - 1
        holders[old_places >= length] = -1
        inside = np.flatnonzero(holders >= 0)
        held_by = holders[inside]
        is_same = (places[held_by] == old_places[inside]) & (texts[held_by] == old_texts[inside])
        kept = inside[is_same]
        for column in cells.keys() - {TOKENS}:
            if column not in columns:
                columns[column] = [BLANK] * len(doc), np.array([(0, GIVEN)] * len(doc), NUMBERS)
            _move_cells(cells[column], columns[column], kept, holders, are_heads=column == "head")
        if old_record and old_record[N_CHARACTERS] == length:
            sources = dict(zip(holders[kept].tolist(), kept.tolist(), strict=True))
            record = _moved_record(
                old_record, doc, list(map(sources.get, range(len(doc)))), holders.tolist()
            )
    stored = {key: (tuple(values), numbers.tobytes()) for key, (values, numbers) in columns.items()}
    return {TOKENS: (texts.tobytes(), offsets.tobytes())} | stored, record


def _move_cells(
    old: Any,
    new: tuple[list, np.ndarray],
    kept: np.ndarray,
    holders: np.ndarray,
    *,
    are_heads: bool,
) -> None:
    """Copy a column's `kept` cells from its stored form into new values and `NUMBERS`."""
    numbers = np.frombuffer(old[1], NUMBERS)
    for source, target in zip(kept.tolist(), holders[kept].tolist(), strict=True):
        value, (mark, prob) = old[0][source], numbers[source].item()
        if are_heads and value:
            head = int(holders[source + value])
            if head < 0:
                continue
            value, mark = head - target, mark and (mark - value + head - target) % 2**64
        new[0][target], new[1][target] = value, (mark, prob)


def _moved_record(
    record: dict[str, Any], doc: Doc, sources: list[int | None], targets: list[int]
) -> dict[str, Any]:
    """Renumber a record for new tokens. DEPS and empty nodes use the old numbers, and are dropped.

    sources: each new token's old index, or None if it was made by merging or splitting.
    targets: for each old token, the new one that contains it.
    """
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
