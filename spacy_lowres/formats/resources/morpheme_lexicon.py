"""The lexicon entry of each morpheme that a glosser knows, from its corpus and its dictionary."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Self

from ...core.memo import Memo
from ...glossing.tiers import read_tiers
from ...tagging.lexicon import Sense
from ..entries import MorphemeEntry, read_entries, write_entries


class MorphemeLexicon:
    """`cells[morphemes, gloss]` is the cell of entries for a word that is analysed so."""

    def __init__(self, entries: Iterable[Sequence[str]] = ()) -> None:
        """Of several entries for one form and gloss, the first counts."""
        self.entries: dict[tuple[str, str], MorphemeEntry] = {}
        for entry in (MorphemeEntry(*fields) for fields in entries):
            self.entries.setdefault((entry.form, entry.gloss), entry)
        self.cells = Memo(self._cell)

    @classmethod
    def of(cls, cells: Iterable[str], senses: Iterable[tuple[Sense, str]]) -> Self:
        """Take each morpheme's commonest entry in a corpus's cells, or else the dictionary's."""
        counts = Counter(entry for cell in cells if cell for entry in read_entries(cell))
        listed = ((s.form, gloss, s.citation, s.homograph, s.type) for s, gloss in senses)
        return cls(chain((entry for entry, _ in counts.most_common()), listed))

    def _cell(self, tiers: tuple[str, str]) -> str:
        found = (self.entries.get((morph.form, morph.gloss)) for morph in read_tiers(*tiers))
        return write_entries(filter(None, found))

    def state(self) -> list[MorphemeEntry]:
        return sorted(self.entries.values())
