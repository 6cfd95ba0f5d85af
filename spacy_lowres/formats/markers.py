"""The markup in files of words and tags: `<s>`, `<doc id="a">`, `<g/>`, `-DOCSTART-` and the like.

It says where texts and sentences start, and is never read as words.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import StrEnum
from html import unescape
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from ..words import BLANK, is_punctuation
from .faults import add_line
from .lines import Line
from .sentence import comments_of, sentence_id
from .text import is_final_mark

_SENTENCES = ("s", "sent", "sentence")
_DOCUMENTS = ("doc", "document", "text", "file", "docstart")
# These end a sentence too, unless it is marked as one and runs through them.
_BLOCKS = ("p", "para", "paragraph", "head", "l", "u", "seg", "div")
_GLUE = "g"

_ATTRIBUTES = r"(?:\s[^<>]*)?"
_SENTENCE_TAG = rf"</?(?:{'|'.join(_SENTENCES)}){_ATTRIBUTES}>"
_ANY_TAG = rf"<(?:/?[a-z][\w:.-]*{_ATTRIBUTES}/?|[!?][^<>]*)>"
# Taggers' training files give a sentence's tags a dummy tag. Any other `<x>` with a tag is a word.
_MARKER = re.compile(
    rf"^\s*-DOCSTART-.*|^\s*</?s>(?:\t.*| +\S+ *)$|(?<!\S)</?s>[/_]\S+|{_SENTENCE_TAG}"
    rf"|(?<![^\s>])(?:{_ANY_TAG})+(?= *$| +<| +\S*[/_])|(?<![^\s>])(?:{_ANY_TAG})+(?=\s*$)",
    re.IGNORECASE,
)
_TAG_OR_DOCSTART = re.compile(rf"{_ANY_TAG}|-DOCSTART-", re.IGNORECASE)
_ID = re.compile(
    r"""(?<=\s)(?:xml:)?(?:id|n)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*))""", re.IGNORECASE
)


class Ends(StrEnum):
    """What ends a sentence that no markup ends."""

    LINE = "line"
    BLANK_LINE = "blank line"
    PUNCTUATION = "punctuation"


class Marker(NamedTuple):
    """name: in lower case, and blank for a comment."""

    name: str
    closes: bool
    text: str

    @property
    def id(self) -> str:
        match = _ID.search(self.text)
        return unescape("".join(match.groups(""))) if match else BLANK

    @property
    def is_glue(self) -> bool:
        return self.name == _GLUE

    @property
    def is_structure(self) -> bool:
        """Whether it is surely no word, as `<laugh>` on a line of its own may be."""
        is_known = self.name in (*_SENTENCES, *_DOCUMENTS, *_BLOCKS, _GLUE, BLANK)
        return is_known or self.closes or "=" in self.text

    @property
    def opens_sentence(self) -> bool:
        return self.name in _SENTENCES and not self.closes

    @property
    def opens_document(self) -> bool:
        return self.name in _DOCUMENTS and not self.closes


def _may_have_markers(text: str) -> bool:
    return "<" in text or "-DOCSTART-" in text


def markers_in(text: str) -> list[Marker]:
    if not _may_have_markers(text):
        return []
    markers = []
    for match in _MARKER.finditer(text):
        for tag in _TAG_OR_DOCSTART.findall(match[0]):
            name = re.match(r"[</-]*(\w*)", tag)
            markers.append(Marker(name[1].lower() if name else BLANK, tag[1] == "/", tag))
    return markers


def without_markers(text: str) -> str:
    """The line with spaces in their place, so that its words stay where they are."""
    if not _may_have_markers(text):
        return text
    return _MARKER.sub(lambda match: " " * len(match[0]), text)


def markers_of(block: Iterable[Line]) -> list[Marker]:
    return [marker for _, text in block for marker in markers_in(text)]


def marked_id(block: Iterable[Line]) -> str:
    ids = [marker.id for marker in markers_of(block) if marker.opens_sentence]
    return sentence_id("".join(ids[-1:]))


def marked_comments(block: Sequence[Line]) -> list[str]:
    """The comments in which CoNLL-U says what a sentence's markup does."""
    texts = [marker.id for marker in markers_of(block) if marker.opens_document]
    starts = comments_of({"newdoc id": next(filter(None, texts), BLANK)}) or ["# newdoc"]
    return (starts if texts else []) + comments_of({"sent_id": marked_id(block)})


def unread_markers(block: Iterable[Line]) -> list[str]:
    """As `Sentence.unread` names them."""
    names = []
    for marker in markers_of(block):
        if marker.closes or marker.is_glue or not marker.name:
            continue
        if not (marker.opens_sentence or marker.opens_document):
            names.append(f"the markup <{marker.name}>")
        elif "=" in _ID.sub("", marker.text, count=1):
            names.append(f"the attributes of <{marker.name}>")
    return names


def with_id(lines: list[str], name: str) -> list[str]:
    """A sentence's own lines, under the id that it has now."""
    if marked_id(enumerate(lines)) in (name, BLANK):
        return lines
    quoted = 'id="{}"'.format(re.sub('["<>&]', "_", name))

    def renamed(tag: re.Match[str]) -> str:
        return _ID.sub(lambda _: quoted, tag[0], count=1)

    return [re.sub(_SENTENCE_TAG, renamed, text, flags=re.IGNORECASE) for text in lines]


def find_ends(lines: Sequence[str], words_of: Callable[[str], Sequence[str]]) -> Ends:
    """For the first lines of a file with a word a line: whether it leaves it to punctuation."""
    words = ["".join(words_of(text)[:1]) for text in lines]
    n_gaps = n_marks = 0
    for word, following in pairwise("\n".join(words).strip("\n").split("\n")):
        n_gaps += bool(word) and not following
        n_marks += is_final_mark(word) and not is_punctuation(following)
    is_marked = any(marker.opens_sentence for marker in markers_of(enumerate(lines)))
    has_glue = any(marker.is_glue for marker in markers_of(enumerate(lines)))
    has_gaps = is_marked or (n_marks <= 2 * n_gaps and not has_glue)
    return Ends.BLANK_LINE if has_gaps else Ends.PUNCTUATION


def sentence_blocks(
    path: Path, lines: Iterable[Line], words_of: Callable[[str], Sequence[str]], ends: Ends
) -> Iterator[tuple[list[Line], bool]]:
    """Each sentence's lines, and whether they have words, which only the last may lack.

    Blank lines and closing markup go with the sentence above, and all else with the next.
    """
    block: list[Line] = []
    has_words = has_ended = is_marked = after_mark = False
    for line in lines:
        text = line[1]
        words, markers = words_of(text), markers_in(text)
        opens = closes = False
        for marker in markers:
            if marker.name in _SENTENCES + _DOCUMENTS or (marker.name in _BLOCKS and not is_marked):
                opens, closes = opens or not marker.closes, marker.closes
                is_marked = marker.opens_sentence
        is_blank = not text.strip()
        trails = is_blank or (bool(markers) and not words and all(m.closes for m in markers))
        follows_mark = after_mark and bool(words) and not is_punctuation(words[0])
        if has_words and (opens or follows_mark or (has_ended and not trails)):
            yield block, True
            block, has_words, has_ended, after_mark = [], False, False, False
        add_line(path, block, line)
        has_words = has_words or bool(words)
        is_over = is_blank or (ends == Ends.LINE and bool(words))
        has_ended = has_words and (has_ended or closes or (is_over and not is_marked))
        if ends == Ends.PUNCTUATION and words and not is_marked:
            after_mark = after_mark or is_final_mark(words[-1])
    yield block, has_words
