"""A TEI document's sentences and words, with the elements that stand for them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any, NamedTuple

from ...core.words import is_punctuation
from .tei_markup import tag_beside

# A character of bare text, which is text in no <w>: itself, an element, whether it is in that
# element's tail, and its index there. A hyphen that is dropped at a line break is blank.
Character = tuple[str, Any, bool, int]


class Gap(IntEnum):
    """What lies between two tokens. Where several of these do, the highest counts."""

    NOTHING = 0
    INDENT = 1  # Whitespace with a line break in it.
    SPACE = 2
    LINE_END = 3  # Markup such as <lb/>.
    SPACE_ELEMENT = 4  # <c> </c>
    JOINED = 5  # <lb break="no"/>


class Stretch(NamedTuple):
    """A range of bare text, within an element's text or its tail."""

    element: Any
    is_tail: bool
    start: int
    end: int


@dataclass(slots=True)
class TeiWord:
    """A word, with the `elements` that may carry its analysis: several if markup splits it.

    A bare word has `stretches` instead. `attributes` are as they were read, from the first
    element that has each.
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
        """Set an attribute on the elements that have it, or on the first. A blank removes it."""
        holders = [element for element in self.elements if element.get(attribute) is not None]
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
class TeiToken:
    """One word, or a contraction of several. Its `elements` may say how it joins its neighbours.

    A token of bare text has only its characters, in `bare`, until its punctuation is parted off.
    """

    form: str
    words: list[TeiWord]
    elements: list[Any]
    gap_before: Gap = Gap.NOTHING
    bare: Sequence[Character] = ()


@dataclass
class SentenceUnit:
    """A sentence, with the <s> or the block that it is in (`element`) and its <text> (`text`)."""

    element: Any
    text: Any
    is_s: bool = False
    starts_element: bool = True  # A block may have several sentences.
    tokens: list[TeiToken] = field(default_factory=list)
    notes: list[Any] = field(default_factory=list)

    @property
    def words(self) -> list[TeiWord]:
        return [word for token in self.tokens for word in token.words]


def word_element_name(form: str) -> str:
    return "pc" if is_punctuation(form) else "w"
