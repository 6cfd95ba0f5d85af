"""Check what a person types, and explain any arc that no tree can have."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from unicodedata import normalize

from ..annotation.corrections import TAG
from ..core.errors import LowresError
from ..core.words import BLANK, NO_HEAD
from ..formats.sentence import Sentence, one_line
from ..parsing.trees import ROOT_LABEL
from ..tagging import bio
from ..tagging.tagset import FEATS
from .drafts import Cell, Draft

_UNSPACED = (TAG, "upos", "xpos", "feats", "deprel", "chunk")
_CONTROLS = re.compile("[\0-\x1f\x7f\ud800-\udfff]")
_MAX_CHARACTERS = 1000
# If more of a corpus's trees than this have several roots, that is its convention and no slip.
_USUAL_SHARE = 0.05


class TreeRules(NamedTuple):
    """A treebank's conventions: whether its trees have one root, and whether that is `root`."""

    has_one_root: bool = True
    has_root_label: bool = True

    @classmethod
    def of(cls, sentences: Iterable[Sentence]) -> "TreeRules":
        trees = [sentence for sentence in sentences if 0 in sentence.heads]
        labels = [label for s in trees if (label := s.cells["deprel"][s.heads.index(0)])]
        return cls(
            sum(sentence.heads.count(0) > 1 for sentence in trees) <= _USUAL_SHARE * len(trees),
            sum(label.lower() != ROOT_LABEL for label in labels) <= _USUAL_SHARE * len(labels),
        )


class Conflict(NamedTuple):
    """Why a cell fits no tree.

    remedy: other cells, without which it would fit.
    causes: all the other cells that play a part.
    """

    message: str
    remedy: list[Cell]
    causes: list[Cell]


class TreeError(LowresError):
    """An edit contradicts a person's other cells. It would go through with `remedy` cleared."""

    def __init__(self, conflicts: list[Conflict]) -> None:
        super().__init__(" ".join(conflict.message for conflict in conflicts))
        self.remedy = list(dict.fromkeys(cell for own in conflicts for cell in own.remedy))


def typed(text: str) -> str:
    """Typed or pasted text, as a cell may hold it."""
    text = normalize("NFC", one_line(text))
    if _CONTROLS.search(text):
        raise LowresError("A cell cannot hold a control character.")
    if len(text) > _MAX_CHARACTERS:
        raise LowresError(f"A cell is limited to {_MAX_CHARACTERS:,} characters.")
    return text


def named_features(text: str) -> str:
    """Typed features in UD's order, for a corpus in which each has a name and a value."""
    if (text := typed(text)) not in (BLANK, "_") and not FEATS.fullmatch(text):
        raise LowresError(f"Features here are such as Case=Acc|Number=Plur, and “{text}” is not.")
    return "|".join(sorted(text.split("|"), key=str.lower))


def with_cell(
    draft: Draft, cell: Cell, text: str, rules: TreeRules, *, make_room: bool = False
) -> Draft:
    """Set a cell as a person's. Guesses that contradict it are dropped.

    make_room: clear the person's own cells that contradict it too, instead of raising `TreeError`.
    """
    new = draft.confirming({cell: _checked(draft.sentence, cell, typed(text))})
    if conflicts := list(_conflicts(new.given(), cell, rules)):
        if not make_room:
            raise TreeError(conflicts)
        new = new.clearing(TreeError(conflicts).remedy)
    causes = {cause for own in _conflicts(new.sentence, cell, rules) for cause in own.causes}
    return new.clearing(causes & new.guesses.keys()) if causes else new


def _checked(sentence: Sentence, cell: Cell, value: str) -> str:
    layer, word = cell
    if value in (BLANK, "_"):
        return BLANK
    if layer == "head":
        if not value.isdecimal() or len(value) > 9 or int(value) > len(sentence):
            raise LowresError(
                f"A head is a word's number up to {len(sentence)}, or 0 for the root."
            )
        if int(value) == word + 1:
            raise LowresError("A word cannot be its own head.")
        return str(int(value))
    if layer in _UNSPACED and " " in value:
        raise LowresError(f"“{value}” has a space, which a tag or a label cannot have.")
    if layer == "chunk" and not bio.LABEL.fullmatch(value):
        raise LowresError("A chunk label is such as B-NP, I-NP or O.")
    return value


def _conflicts(sentence: Sentence, cell: Cell, rules: TreeRules) -> Iterator[Conflict]:
    layer, word = cell
    if layer not in ("head", "deprel"):
        return
    heads, labels = sentence.heads, sentence.cells["deprel"]

    def name(i: int) -> str:
        return f"“{sentence.forms[i]}” ({i + 1})"

    def is_root(i: int) -> bool:
        return heads[i] == 0 or (heads[i] == NO_HEAD and labels[i].lower() == ROOT_LABEL)

    if layer == "head" and word in (path := ancestors(heads, word)):
        message = f"That would make a cycle: {' → '.join(map(name, [word, *path]))}."
        yield Conflict(message, [("head", path[0]), ("deprel", path[0])], _arcs(path[:-1]))
    if rules.has_root_label and labels[word] and heads[word] != NO_HEAD:
        other = [("deprel" if layer == "head" else "head", word)]
        if heads[word] == 0 and labels[word].lower() != ROOT_LABEL:
            yield Conflict(f"The root cannot have the label {labels[word]}.", other, other)
        elif heads[word] > 0 and labels[word].lower() == ROOT_LABEL:
            yield Conflict(f"A word with a head cannot be labelled {labels[word]}.", other, other)
    says_root = heads[word] == 0 if layer == "head" else labels[word].lower() == ROOT_LABEL
    if rules.has_one_root and says_root:
        for i in filter(is_root, set(range(len(heads))) - {word}):
            message = f"That would be a second root: {name(i)} is the root already."
            yield Conflict(message, _arcs([i]), _arcs([i]))


def _arcs(words: Iterable[int]) -> list[Cell]:
    return [(layer, word) for word in words for layer in ("head", "deprel")]


def ancestors(heads: list[int], word: int) -> list[int]:
    """A word's head, that word's head and so on, counted from 0. A cycle is followed once."""
    path: dict[int, None] = {}
    while heads[word] > 0 and (word := heads[word] - 1) not in path:
        path[word] = None
    return list(path)
