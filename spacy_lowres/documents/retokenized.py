"""Keep a Doc's cells and record with their tokens after retokenizing, cutting or joining."""

from typing import Any

import numpy as np
from spacy.attrs import IDX, ORTH
from spacy.tokens import Doc

from ..core.words import BLANK
from ..formats.sentence import NO_SPACE_AFTER
from .user_data import CELLS, GIVEN, ID, N_CHARACTERS, NUMBERS, RECORD, TOKENS


def follow_tokens(doc: Doc) -> None:
    """Bring `doc.user_data` up to date with tokens that have been merged, split, cut or joined.

    A token that is still there keeps its cells. A new one has only its attributes.
    """
    data = doc.user_data
    # The cells of each Doc that this one was made from, by where its text starts in ours.
    parts = {shift: cells for shift, cells in _pop_all(data, CELLS).items() if cells}
    data[CELLS] = {}
    if not parts:
        return
    record = _pop_all(data, RECORD).get(0)
    length = doc[-1].idx + len(doc[-1]) if len(doc) else 0
    texts, offsets = doc.to_array([ORTH, IDX]).T.astype(ID)
    places = offsets.astype(np.int64)
    columns: dict[str, tuple[list, np.ndarray]] = {}
    for shift, cells in parts.items():
        old_texts, old_offsets = (np.frombuffer(each, ID) for each in cells[TOKENS])
        old_places = old_offsets.astype(np.int64) + shift
        # The new token that holds each old one, or -1, and the old ones that are still there.
        holders = places.searchsorted(old_places, "right") - 1
        holders[old_places >= length] = -1
        inside = np.flatnonzero(holders >= 0)
        held_by = holders[inside]
        kept = inside[
            (places[held_by] == old_places[inside]) & (texts[held_by] == old_texts[inside])
        ]
        for column in cells.keys() - {TOKENS}:
            if column not in columns:
                columns[column] = [BLANK] * len(doc), np.array([(0, GIVEN)] * len(doc), NUMBERS)
            _move_cells(cells[column], columns[column], kept, holders, are_heads=column == "head")
        if record and record[N_CHARACTERS] == length:
            sources = dict(zip(holders[kept].tolist(), kept.tolist(), strict=True))
            data[RECORD] = _moved_record(
                record, doc, list(map(sources.get, range(len(doc)))), holders.tolist()
            )
    data[CELLS] = {TOKENS: (texts.tobytes(), offsets.tobytes())} | {
        column: (tuple(values), numbers.tobytes()) for column, (values, numbers) in columns.items()
    }


def _pop_all(data: dict[Any, Any], key: Any) -> dict[int, Any]:
    """Take out the values of a key, by the character offsets that it has been moved to."""
    moved = [each for each in data if type(each) is tuple and each[:2] == key[:2]]
    return {each[2]: data.pop(each) for each in moved}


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
    """`sources` has each new token's old self, and `targets` the new token that holds each old.

    DEPS and empty nodes are dropped: they refer to words by their old numbers.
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
