"""Strings that the user says how to split, whatever the corpus does."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

from ..core.errors import LowresError
from .characters import canonical, describe, unit_offsets
from .ignored_characters import as_seen, is_blank


class Piece(NamedTuple):
    """One token of a special case, and the norm that it gets, if any."""

    text: str
    norm: str | None = None


class SpecialCases:
    """Re-splits each run of whole tokens that spells a special case. The longest case wins.

    rules: the pieces of each case, as they were given.
    """

    def __init__(self, rules: Mapping[str, Sequence[Sequence]] | None = None) -> None:
        self.rules: dict[str, list[Piece]] = {}
        self._by_text: dict[str, list[Piece]] = {}
        # The lengths of the cases that start with each character, from the longest down.
        self._lengths: dict[str, list[int]] = {}
        for pieces in (rules or {}).values():
            self.add([Piece(*piece) for piece in pieces])

    def __bool__(self) -> bool:
        return bool(self.rules)

    def add(self, pieces: Sequence[Piece]) -> None:
        string = "".join(piece.text for piece in pieces)
        plain = [piece._replace(text=canonical(as_seen(piece.text))) for piece in pieces]
        if not plain or any(is_blank(text) or text != text.strip() for text, _ in plain):
            raise LowresError(
                f"A token of the special case {string!r} is blank, or has whitespace at its edge."
            )
        text = canonical(as_seen(string))
        cuts = set(accumulate(len(piece.text) for piece in plain))
        if not cuts <= set(unit_offsets(describe(text)).tolist()):
            raise LowresError(f"The special case {string!r} parts a letter from its mark.")
        self.rules[string], self._by_text[text] = list(pieces), plain
        self._lengths[text[0]] = sorted({len(text), *self._lengths.get(text[0], ())}, reverse=True)

    def __call__(
        self, text: str, starts: list[int], ends: list[int]
    ) -> tuple[list[int], list[int], dict[int, Piece]]:
        """Return the tokens' new starts and ends, and the pieces by where they start."""
        spans: list[tuple[int, int]] = []
        placed: dict[int, Piece] = {}
        are_ends, done = set(ends), 0
        for start, end in zip(starts, ends, strict=True):
            if start < done:
                continue
            for length in self._lengths.get(text[start], ()):
                pieces = self._by_text.get(text[start : start + length])
                if pieces and start + length in are_ends:
                    done = start
                    for piece in pieces:
                        placed[done] = piece
                        spans.append((done, done := done + len(piece.text)))
                    break
            else:
                spans.append((start, end))
        return [start for start, _ in spans], [end for _, end in spans], placed
