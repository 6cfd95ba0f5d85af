"""The one sentence type that every file format is read into and written from."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from ..words import BLANK, NO_HEAD

# The cells of a word that hold text, by their CoNLL-U names. `chunk` is a BIO label.
TEXT_COLUMNS = ("lemma", "upos", "xpos", "feats", "deprel", "deps", "misc", "chunk")
NO_SPACE_AFTER = "SpaceAfter=No"


class Token(NamedTuple):
    """A stretch of the text: words `first` to `last`, counted from 0."""

    form: str
    first: int
    last: int
    space_after: bool


@dataclass
class Sentence:
    """One sentence as its file has it. Unknown cells are `BLANK`, unknown heads `NO_HEAD`.

    cells: a list for each of `TEXT_COLUMNS`. Those left out are filled with blanks.
    multiwords: the CoNLL-U range lines, split at tabs.
    empty_nodes: the CoNLL-U empty node lines, split at tabs.
    format, path, lines: where the sentence came from, with the line of each word.
    tags_are_upos: whether its file has one tag column, and only UD tags in it.
    source: what its format's writer needs to give back all that the cells do not hold, as JSON
        values. Sentences may share parts of it, so it is never changed.
    """

    forms: list[str]
    heads: list[int] = field(default_factory=list)
    cells: dict[str, list[str]] = field(default_factory=dict)
    comments: list[str] = field(default_factory=list)
    multiwords: list[list[str]] = field(default_factory=list)
    empty_nodes: list[list[str]] = field(default_factory=list)
    format: str = ""
    tags_are_upos: bool = False
    path: str = ""
    lines: list[int] = field(default_factory=list)
    source: dict[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.heads = self.heads or [NO_HEAD] * len(self)
        for column in TEXT_COLUMNS:
            if column not in self.cells:
                self.cells[column] = [BLANK] * len(self)

    def __len__(self) -> int:
        return len(self.forms)

    def comment(self, key: str) -> str:
        """The value in a `# key = value` comment, or a blank."""
        pairs = (comment.partition("=") for comment in self.comments)
        return next((value.strip() for name, _, value in pairs if name.strip("# ") == key), BLANK)

    def tokens(self) -> list[Token]:
        """The surface tokens: a multiword token stands for all of its words."""
        ranges = {}
        for row in self.multiwords:
            first, last = row[0].split("-")
            ranges[int(first) - 1] = row[1], int(last) - 1, row[9]
        tokens, i = [], 0
        while i < len(self):
            form, end, misc = ranges.get(i) or (self.forms[i], i, self.cells["misc"][i])
            tokens.append(Token(form, i, end, NO_SPACE_AFTER not in misc.split("|")))
            i = end + 1
        return tokens

    def text(self) -> str:
        return "".join(token.form + " " * token.space_after for token in self.tokens()).rstrip(" ")


def multiword_row(form: str, first: int, last: int, *, space_after: bool) -> list[str]:
    """The range line for words `first` to `last`, counted from 0."""
    return [f"{first + 1}-{last + 1}", form, *"_" * 7, "_" if space_after else NO_SPACE_AFTER]
