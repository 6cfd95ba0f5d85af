"""A TEI document's sentences and words, with the elements that stand for them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from ...core.words import is_punctuation
from .tei_markup import tag_beside

# A character that is in no <w>, and its place: an element, whether it is in the text after that
# element, and its index. A hyphen that is dropped at a line break is blank.
Character = tuple[str, Any, bool, int]


class Gap(IntEnum):
    """What lies between two tokens. Where several do, the highest counts."""

    NOTHING = 0
    INDENT = 1
    SPACE = 2
    LINE_END = 3
    SPACE_ELEMENT = 4
    JOINED = 5


class Stretch(NamedTuple):
    """Characters that are in no <w>: of an element's text, or of the text after it."""

    element: Any
    is_tail: bool
    start: int
    end: int


@dataclass(slots=True)
class Word:
    """elements: those that may carry its analysis. A word that is split has several.
    stretches: where it is, if it has no element.
    attributes: as they were read. Of two elements that have one, the first counts.
    """

    form: str
    elements: list[Any]
    line: int = 0
    stretches: tuple[Stretch, ...] = ()
    attributes: dict[str, str] = field(init=False)

    def __post_init__(self) -> None:
        self.attributes = {}
        for element in reversed(self.elements):
            self.attributes.update(element.items())

    def add_part(self, element: Any) -> None:
        self.elements.append(element)
        self.attributes = dict(element.items()) | self.attributes

    def set(self, attribute: str, value: str) -> None:
        """A blank value removes the attribute."""
        holders = [own for own in self.elements if own.get(attribute) is not None]
        if value:
            for element in holders or [self.element()]:
                element.set(attribute, value)
        else:
            for element in holders:
                del element.attrib[attribute]

    def element(self) -> Any:
        """The first element. Bare text gets new ones, which `wrap_bare_words` puts in place."""
        if not self.elements:
            last = len(self.stretches) - 1
            for i, (beside, *_) in enumerate(self.stretches):
                tag = tag_beside(beside.getroottree().getroot(), word_element_name(self.form))
                part = {"part": "I" if i == 0 else "F" if i == last else "M"} if last else {}
                self.elements.append(beside.makeelement(tag, part))
        return self.elements[0]


@dataclass(slots=True)
class Token:
    """One word, or a contraction of several.

    elements: all that may say how it joins its neighbours.
    bare: its characters, if it is text in no <w> that still has its punctuation attached.
    """

    form: str
    words: list[Word]
    elements: list[Any]
    gap_before: Gap = Gap.NOTHING
    bare: Sequence[Character] = ()


@dataclass
class Unit:
    """A sentence.

    element: its <s>, or the block that it is in.
    text: the <text> that it is in.
    """

    element: Any
    text: Any
    is_s: bool = False
    starts_element: bool = True
    tokens: list[Token] = field(default_factory=list)
    notes: list[Any] = field(default_factory=list)

    @property
    def words(self) -> list[Word]:
        return [word for token in self.tokens for word in token.words]


def word_element_name(form: str) -> str:
    return "pc" if is_punctuation(form) else "w"
