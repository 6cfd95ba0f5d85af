"""Keep a Doc's cells and record with their tokens after retokenizing, cutting or joining."""

from operator import itemgetter
from typing import Any

import numpy as np
from spacy.attrs import DEP, HEAD, IDX, LEMMA, MORPH, ORTH, POS, TAG
from spacy.strings import get_string_id
from spacy.tokens import Doc, Token

from ..core.words import BLANK
from ..formats.sentence import NO_SPACE_AFTER
from ..tagging.bio import BEGIN, INSIDE
from .chunk_spans import follow_chunks
from .user_data import (
    ALSO_MARKED,
    ATTRIBUTES,
    CELLS,
    GIVEN,
    ID,
    N_CHARACTERS,
    NUMBERS,
    RECORD,
    TOKENS,
    at_any_offset,
)


def was_retokenized(doc: Doc) -> bool:
    """Whether a Doc has other tokens than those that its cells were made for."""
    cells = doc.user_data.get(CELLS)
    return bool(cells and cells[TOKENS][0] != doc.to_array(ORTH).tobytes())


def follow_tokens(doc: Doc) -> None:
    """Bring `doc.user_data` up to date with tokens that have been merged, split, cut or joined."""
    data = doc.user_data
    cells, record = realigned(doc)
    follow_chunks(doc)
    for key in at_any_offset(data, CELLS) | (at_any_offset(data, RECORD) if cells else {}):
        del data[key]
    data[CELLS] = cells
    if record:
        data[RECORD] = record


def realigned(doc: Doc) -> tuple[dict[str, Any], dict[str, Any] | None]:
    """The cells and the record that fit a Doc's present tokens. The Doc does not change.

    A token that is still there keeps its cells. A new one has only its attributes, and those that
    it took from predictions are still predicted. A Doc that was cut or joined has no record, since
    it is no longer its file's sentence.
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
        made_from = _origins(doc, places, old_texts, old_places, holders, inside[~is_same])
        for column in cells.keys() - {TOKENS}:
            if column not in columns:
                columns[column] = [BLANK] * len(doc), np.array([(0, GIVEN)] * len(doc), NUMBERS)
            _move_cells(cells[column], columns[column], kept, holders, are_heads=column == "head")
            for target, origins in made_from.items():
                if column in ATTRIBUTES:
                    cell = _inherited(doc[target], column, cells[column], origins, holders)
                elif column == "chunk":
                    is_first = holders[origins[0]] == target
                    cell = _inherited_chunk(cells[column], origins[0], is_first=is_first)
                else:  # The morphemes and glosses were those of other words.
                    cell = None
                if cell:
                    columns[column][0][target], columns[column][1][target] = cell
        if old_record and old_record[N_CHARACTERS] == length:
            sources = dict(zip(holders[kept].tolist(), kept.tolist(), strict=True))
            record = _moved_record(
                old_record, doc, list(map(sources.get, range(len(doc)))), holders.tolist()
            )
    stored = {key: (tuple(values), numbers.tobytes()) for key, (values, numbers) in columns.items()}
    return {TOKENS: (texts.tobytes(), offsets.tobytes())} | stored, record


def _origins(
    doc: Doc,
    places: np.ndarray,
    old_texts: np.ndarray,
    old_places: np.ndarray,
    holders: np.ndarray,
    gone: np.ndarray,
) -> dict[int, list[int]]:
    """For each token that was made by merging or splitting, the old ones that it overlaps."""
    origins: dict[int, list[int]] = {}
    for source in gone.tolist():
        text, strings = old_texts.item(source), doc.vocab.strings
        # A Doc that was saved after retokenizing may not have brought the old text along.
        end = old_places[source] + (len(strings[text]) if text in strings else 1)
        for target in range(holders[source], places.searchsorted(end)):
            origins.setdefault(target, []).append(source)
    return origins


def _inherited_chunk(old: Any, source: int, *, is_first: bool) -> Any:
    """A new token's chunk cell: that of the token in which it starts, continued by later pieces."""
    value, (mark, prob) = old[0][source], np.frombuffer(old[1], NUMBERS).item(source)
    if not is_first and value.startswith(BEGIN):
        value = INSIDE + value[1:]
        mark = get_string_id(value)
    return value, (mark, prob)


def _moved_cell(old: Any, source: int, holders: np.ndarray, target: int, are_heads: bool) -> Any:
    """A stored cell's value, mark and probability at a new token. None if its head was cut off."""
    value, (mark, prob) = old[0][source], np.frombuffer(old[1], NUMBERS).item(source)
    if are_heads and value:
        head = int(holders[source + value])
        if head < 0:
            return None
        value, mark = head - target, mark and (mark - value + head - target) % 2**64
    return value, mark, prob


def _move_cells(
    old: Any,
    new: tuple[list, np.ndarray],
    kept: np.ndarray,
    holders: np.ndarray,
    *,
    are_heads: bool,
) -> None:
    """Copy a column's `kept` cells from its stored form into new values and `NUMBERS`."""
    for source, target in zip(kept.tolist(), holders[kept].tolist(), strict=True):
        if cell := _moved_cell(old, source, holders, target, are_heads):
            new[0][target], new[1][target] = cell[0], cell[1:]


def _inherited(
    token: Token, column: str, old: Any, origins: list[int], holders: np.ndarray
) -> tuple[Any, tuple[int, float]] | None:
    """The value and `NUMBERS` of a new token's cell, if spaCy made it from predicted ones alone.

    It has the lowest probability among the old cells that it may have come from.
    """
    cells = [_moved_cell(old, source, holders, token.i, column == "head") for source in origins]
    cells = list(filter(None, cells))
    mark = _mark(token, column)
    if column == "lemma":  # A merge joins the lemmas, and a split gives each piece its own text.
        joined = "".join("".join(value for value, _, _ in cells).split())
        is_derived = "".join(token.lemma_.split()) == joined or (
            len(origins) == 1 and token.lemma == token.orth
        )
        cells = [(token.lemma_, mark, prob) for _, _, prob in cells if is_derived]
    elif column != "head" and all(own != mark for _, own, _ in cells):
        # A split leaves on each later piece the attributes of the token that stood in its place.
        displaced = origins[0] + token.i - holders[origins[0]]
        if displaced < len(holders):
            value, own, prob = _moved_cell(old, displaced, holders, token.i, False)
            cells = [(value, own, min(prob, 0.0))]
    matching = [(prob, value) for value, own, prob in cells if own == mark]
    prob, value = min(matching, key=itemgetter(0), default=(GIVEN, BLANK))
    return None if prob == GIVEN else (value, (mark, prob))


def _mark(token: Token, column: str) -> int:
    """The mark of what a token now shows of a column."""
    attributes = [ATTRIBUTES[column], *([ALSO_MARKED[column]] if column in ALSO_MARKED else [])]
    shown = {
        LEMMA: token.lemma,
        POS: token.pos,
        TAG: token.tag,
        MORPH: token.morph.key,  # type: ignore[attr-defined]
        HEAD: token.head.i - token.i,
        DEP: token.dep,
    }
    return sum(shown[attribute] for attribute in attributes) % 2**64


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
