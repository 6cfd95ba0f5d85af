"""A sentence in the list of those under review."""

from dataclasses import dataclass, field
from itertools import count

from .drafts import Draft
from .files import OpenFile

_keys = count()


@dataclass(frozen=True, eq=False)
class Entry:
    """One version of a sentence in the list.

    saved: what its file has, or None for raw text that has not been saved.
    is_edited: whether a person has changed the draft since then.
    key: names this version, so that a tab cannot change one that it has not seen.
    """

    file: OpenFile
    draft: Draft
    saved: Draft | None
    is_edited: bool = False
    key: int = field(default_factory=_keys.__next__, init=False)

    @property
    def is_as_saved(self) -> bool:
        return self.draft is self.saved
