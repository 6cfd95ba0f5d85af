"""A word's root and expected tags, from a table or from a morphological analyser."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Self

from ..core.errors import LowresError
from ..core.spelling import Casing, cased_key
from ..core.storage import State

# Avinesh and Karthik (2007) use the three best categories.
MAX_TAGS = 3

# Gives a form's root and its likely tags, the likeliest first, or None if it does not know it.
Analyser = Callable[[str], tuple[str, Sequence[str]] | None]


class Entry(NamedTuple):
    root: str = ""
    tags: tuple[str, ...] = ()

    def merged(self, root: str, tags: Iterable[str]) -> "Entry":
        """A form that is listed again keeps its first root, and its first `MAX_TAGS` tags."""
        return Entry(self.root or root, tuple(dict.fromkeys([*self.tags, *tags]))[:MAX_TAGS])


class Sense(NamedTuple):
    """One sense of a dictionary's entry, with one of the entry's forms.

    glosses: by their language.
    type: the kind of morpheme, such as `stem` or `suffix`.
    """

    form: str
    glosses: Mapping[str, str]
    category: str
    citation: str
    homograph: str
    type: str


class Lexicon:
    """A table is saved with the model. An analyser is code, which the model's config names.

    senses: those of the dictionary that the table was made from, if any. The glosser saves them.
    """

    def __init__(
        self, source: Mapping[str, Entry] | Analyser, senses: Sequence[Sense] = ()
    ) -> None:
        self._source, self.senses = source, senses

    @classmethod
    def of_senses(cls, senses: Sequence[Sense]) -> Self:
        entries: dict[str, Entry] = {}
        for sense in senses:
            earlier = entries.get(sense.form, Entry())
            entries[sense.form] = earlier.merged(sense.citation, filter(None, [sense.category]))
        return cls(entries, senses)

    @property
    def is_analyser(self) -> bool:
        return not isinstance(self._source, Mapping)

    def __deepcopy__(self, memo: Any) -> Self:
        """Copies of a network share their lexicon, which never changes and may be large."""
        return self

    def __getitem__(self, form: str) -> Entry:
        """Look up a form. An unknown one has an empty entry.

        A table is also tried with look-alike marks, and then with the form in lowercase.
        """
        if isinstance(self._source, Mapping):
            if entry := self._source.get(form):
                return entry
            key, (entries, casing) = cased_key(form), self._keyed
            return entries.get(key) or entries.get(casing.lower(key)) or Entry()
        match analysis := self._source(form):
            case None:
                return Entry()
            case (str(root), [*tags]) if all(isinstance(tag, str) for tag in tags):
                return Entry(root, tuple(tags[:MAX_TAGS]))
        raise LowresError(
            f"The analyser must return a root and a list of tags, or None. For {form!r} it "
            f"returned {analysis!r}."
        )

    @cached_property
    def _keyed(self) -> tuple[dict[str, Entry], Casing]:
        """The table's entries by `cased_key`, and its casing. An exact spelling has priority."""
        assert isinstance(self._source, Mapping)
        entries = {cased_key(form): entry for form, entry in self._source.items()}
        return entries | dict(self._source), Casing.of(self._source)

    def state(self) -> State:
        if not isinstance(self._source, Mapping):
            return {"entries": None}
        return {"entries": [[form, root, *tags] for form, (root, tags) in self._source.items()]}

    @classmethod
    def from_state(cls, state: State, analyser: object) -> Self:
        """Load a saved table, or else use `analyser`, which is the config's `lexicon` setting."""
        if state["entries"] is not None:
            return cls({form: Entry(root, tuple(tags)) for form, root, *tags in state["entries"]})
        if not callable(analyser):
            raise LowresError(
                "This model was trained with an analyser function, but the `lexicon` setting in "
                "its config names none."
            )
        return cls(analyser)


def entry_features(entry: Entry) -> list[str]:
    """Return features for the root and for each of `MAX_TAGS` tags, including the missing ones."""
    tags = entry.tags + ("",) * (MAX_TAGS - len(entry.tags))
    return ["root=" + entry.root, *(f"expected{i}={tag}" for i, tag in enumerate(tags))]
