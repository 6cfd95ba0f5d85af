"""A sentence in the list of those under review."""

from dataclasses import dataclass, field
from itertools import count

from .drafts import Draft
from .files import OpenFile
from .nodes import with_deps_following

_keys = count()


@dataclass(frozen=True, eq=False)
class Entry:
    """One version of a sentence in the list.

    saved: what its file has, or None for raw text that has not been saved.
    is_edited: whether a person has changed the draft since then.
    reworded: the draft as it was when words were last split or joined, if that is not saved yet.
    key: names this version, so that a tab cannot change one that it has not seen.
    """

    file: OpenFile
    draft: Draft
    saved: Draft | None
    is_edited: bool = False
    reworded: Draft | None = None
    key: int = field(default_factory=_keys.__next__, init=False)

    @property
    def is_as_saved(self) -> bool:
        return self.draft is self.saved

    def with_deps_following(self, draft: Draft) -> Draft:
        """Make a later draft's DEPS follow the arcs corrected since DEPS last fitted the tree."""
        earlier = self.reworded or self.saved
        return with_deps_following(draft, earlier) if earlier else draft
