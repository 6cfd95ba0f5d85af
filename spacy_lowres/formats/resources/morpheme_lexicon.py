"""The lexicon entry of each morpheme that a glosser knows, from its corpus and its dictionary."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Self

from ...core.memo import Memo
from ...glossing.tiers import Morph, read_tiers
from ...tagging.lexicon import Sense
from ..entries import MorphemeEntry, entry_key, read_entries, write_entries


class MorphemeLexicon:
    """`cells[morphemes, gloss]` is the cell of entries for a word that is analysed so."""

    def __init__(self, entries: Iterable[Sequence[str]] = (), *, is_whole: bool = False) -> None:
        """Of several entries for one form and gloss, the first counts.

        is_whole: whether each morpheme that the glosser knows has one, even if it is empty.
        """
        self.is_whole = is_whole
        self.entries: dict[tuple[str, ...], MorphemeEntry] = {}
        for entry in (MorphemeEntry(*fields) for fields in entries):
            self.entries.setdefault(entry_key(entry.form, entry.gloss), entry)
        self.cells = Memo(self._cell)

    @classmethod
    def of(
        cls, cells: Iterable[str], senses: Iterable[tuple[Sense, str]], morphs: Iterable[Morph]
    ) -> Self:
        """Take each morpheme's commonest entry in a corpus's cells, or else the dictionary's.

        The rest of the corpus's `morphs` get empty entries, so that none is taken for a new stem.
        """
        counts = Counter(entry for cell in cells if cell for entry in read_entries(cell))
        listed = ((s.form, gloss, s.citation, s.homograph, s.type) for s, gloss in senses)
        entries = [*(entry for entry, _ in counts.most_common()), *listed]
        empty = ((morph.form, morph.gloss) for morph in morphs)
        return cls(chain(entries, empty), is_whole=True) if entries else cls()

    def _cell(self, tiers: tuple[str, str]) -> str:
        morphs = read_tiers(*tiers)
        found = [self.entries.get(entry_key(morph.form, morph.gloss)) for morph in morphs]
        # A glosser invents no affix and at most one stem. More are new only if a person gave them.
        if self.is_whole and found.count(None) == 1:
            new = morphs[i := found.index(None)]
            found[i] = MorphemeEntry(new.form, new.gloss, type="stem")
        return write_entries(entry for entry in found if entry and any(entry[2:]))

    def state(self) -> list[MorphemeEntry]:
        return sorted(self.entries.values())
