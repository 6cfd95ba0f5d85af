"""The list of all sentences: their states, a search among them, and their ranking by doubt."""

import threading
from collections import Counter
from itertools import groupby
from typing import NamedTuple
from unicodedata import normalize
from weakref import WeakKeyDictionary

from ..core.layers import TIERS
from .drafts import Draft
from .entries import Entry
from .session import Session

# An edit may have to wait for one batch, so the batches are small.
_WORDS_AT_ONCE = 300
# Seconds without the lock: between batches, and while nothing is left to rank.
_PAUSE, _IDLE_PAUSE = 0.002, 0.2
# A short sentence with one doubtful word is not the most doubtful for that alone.
_EXTRA_WORDS = 2


class Row(NamedTuple):
    """doubt: the errors to expect in each word, once the sentence has been ranked."""

    position: int
    text: str
    state: str
    doubt: float | None


class Listing:
    """Keeps what it knows of each entry until the predictions change. Hold the session's lock."""

    def __init__(self, session: Session) -> None:
        self._session, self._generation = session, session.generation
        self._rows: WeakKeyDictionary[Entry, Row] = WeakKeyDictionary()
        self._searched: WeakKeyDictionary[Entry, str] = WeakKeyDictionary()
        self._unranked: list[Entry] = []
        self._listed: tuple[int, int] | None = None
        self._stopped = threading.Event()

    def _update(self) -> None:
        session = self._session
        if self._listed == (version := (session.corpus.revision, session.generation)):
            return
        if self._generation != session.generation:
            self._rows, self._generation = WeakKeyDictionary(), session.generation
        for entry in session.corpus.entries:
            if entry not in self._rows:
                state = session.state_of(entry)
                doubt = 0.0 if state == "done" else None
                self._rows[entry] = Row(0, entry.draft.sentence.text(), state, doubt)
        entries = reversed(session.corpus.entries)
        self._unranked = [entry for entry in entries if self._rows[entry].doubt is None]
        self._listed = version

    @property
    def n_unranked(self) -> int:
        self._update()
        return len(self._unranked)

    def counts(self) -> Counter[str]:
        self._update()
        return Counter(self._rows[entry].state for entry in self._session.corpus.entries)

    def rows(self, query: str = "", *, by_doubt: bool = False) -> list[Row]:
        """The sentences that have all the query's words in their text, cells or comments."""
        self._update()
        terms = _folded(query).split()
        rows = [
            Row(position, *self._rows[entry][1:])
            for position, entry in enumerate(self._session.corpus.entries)
            if not terms or all(term in self._searched_text(entry) for term in terms)
        ]
        if by_doubt:
            rows.sort(key=lambda row: (row.state == "done", -(row.doubt or 0)))
        return rows

    def _searched_text(self, entry: Entry) -> str:
        if entry not in self._searched:
            sentence = entry.draft.sentence
            columns = [own for name, own in sentence.cells.items() if name != "misc"]
            columns += [sentence.forms, sentence.comments, *map(sentence.values, TIERS)]
            self._searched[entry] = _folded(" ".join([sentence.text(), *map(" ".join, columns)]))
        return self._searched[entry]

    def rank_some(self) -> bool:
        """Rank a batch of sentences, and return whether there were any."""
        self._update()
        batch, n_words = [], 0
        while self._unranked and n_words < _WORDS_AT_ONCE:
            batch.append(self._unranked.pop())
            n_words += len(batch[-1].draft.sentence)
        for _, group in groupby(batch, lambda own: (own.file, own.is_as_saved)):
            entries = list(group)
            for entry, shown in zip(entries, self._session.shown(entries), strict=True):
                self._rows[entry] = self._rows[entry]._replace(doubt=_doubt(shown))
        return bool(batch)

    def rank_in_background(self) -> None:
        def rank() -> None:
            pause = _IDLE_PAUSE
            while not self._stopped.wait(pause):
                with self._session.lock:
                    pause = _PAUSE if self.rank_some() else _IDLE_PAUSE

        threading.Thread(target=rank, daemon=True).start()

    def stop(self) -> None:
        self._stopped.set()


def _doubt(draft: Draft) -> float:
    errors = sum(1 - prob for prob in draft.guesses.values() if prob is not None)
    return round(errors / (len(draft.sentence) + _EXTRA_WORDS), 3)


def _folded(text: str) -> str:
    return normalize("NFC", text).casefold()
