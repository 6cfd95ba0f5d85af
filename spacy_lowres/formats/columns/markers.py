"""The markup in files of words and tags: `<s>`, `<doc id="a">`, `<g/>`, `-DOCSTART-` and the like.

It says where texts and sentences start, and is never read as words.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from enum import StrEnum
from html import unescape
from pathlib import Path
from typing import Any, NamedTuple

from ...core.words import BLANK, is_punctuation
from ..faults import Parsed, add_line
from ..original_lines import attach_wordless_blocks, parse_keeping_lines
from ..raw_text import is_final_mark
from ..sentence import Sentence, comments_of, sentence_id, text_start
from ..text_files import Line

_SENTENCES = ("s", "sent", "sentence")
_DOCUMENTS = ("doc", "document", "text", "file", "docstart")
# These elements end a sentence too, except inside an open `<s>`.
_BLOCKS = ("p", "para", "paragraph", "head", "l", "u", "seg", "div")
_GLUE = "g"

_ATTRIBUTES = r"(?:\s[^<>]*)?"
_SENTENCE_TAG = rf"</?(?:{'|'.join(_SENTENCES)}){_ATTRIBUTES}>"
_ANY_TAG = rf"<(?:/?[a-z][\w:.-]*{_ATTRIBUTES}/?|[!?][^<>]*)>"
_TAG_RUN = re.compile(rf"(?:{_ANY_TAG})++", re.IGNORECASE)
_HAS_SENTENCE_TAG = re.compile(_SENTENCE_TAG, re.IGNORECASE).search
_DOCUMENT_START = re.compile(r"\s*-DOCSTART-(?:\s+(?:-X-|O)(?=\s|$).*)?\s*")
# Taggers' training files give `<s>` a dummy tag. With any other, `<s>` or `<unk>` is a word.
_DUMMY_TAG = re.compile(
    r"(?:[/_]|\s+)(?:</?s>|[^\w\s]?(?:BOS|EOS|START|END|STOP)[^\w\s]?)(?=\s|$)(?:\t.*)?"
)
_OWN_TAG = re.compile(r"[/_]|\t\s*\S")
_LINE_END_OR_ITEM = re.compile(r"\s*$| +<| +[^\s/_]*+[/_]")
_TAG_OR_DOCSTART = re.compile(rf"{_ANY_TAG}|-DOCSTART-", re.IGNORECASE)
_ID = re.compile(
    r"""(?<=\s)(?:xml:)?(?:id|n)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*))""", re.IGNORECASE
)


class SentenceEnd(StrEnum):
    """What ends a sentence where there is no markup to do so."""

    LINE = "line"
    BLANK_LINE = "blank line"
    PUNCTUATION = "punctuation"


class Marker(NamedTuple):
    """One markup tag. `name` is its element in lower case, and is blank for an XML comment."""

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
        """Whether it is certainly markup. A tag such as `<laugh>` might be a word."""
        is_known = self.name in (*_SENTENCES, *_DOCUMENTS, *_BLOCKS, _GLUE, BLANK)
        return is_known or self.closes or "=" in self.text

    @property
    def opens_sentence(self) -> bool:
        return self.name in _SENTENCES and not self.closes

    @property
    def opens_document(self) -> bool:
        return self.name in _DOCUMENTS and not self.closes


def _marked_spans(text: str) -> Iterator[tuple[int, int]]:
    """The spans of a line that are markup, as opposed to words that look like `<unk>`."""
    if "-DOCSTART-" in text and _DOCUMENT_START.fullmatch(text):
        yield 0, len(text)
        return
    end = 0
    while run := _TAG_RUN.search(text, end):
        start, end = run.span()
        is_sentence = _HAS_SENTENCE_TAG(run[0])
        if is_sentence and (dummy := _DUMMY_TAG.match(text, end)):
            yield start, (end := dummy.end())
        elif not _OWN_TAG.match(text, end):
            follows_space = not text[start - 1 : start].strip()
            if is_sentence or (follows_space and _LINE_END_OR_ITEM.match(text, end)):
                yield start, end


def markers_in(text: str) -> list[Marker]:
    markers = []
    for start, end in _marked_spans(text) if "<" in text or "-DOCSTART-" in text else ():
        for tag in _TAG_OR_DOCSTART.findall(text, start, end):
            name = re.match(r"[</-]*(\w*)", tag)
            markers.append(Marker(name[1].lower() if name else BLANK, tag[1] == "/", tag))
    return markers


def without_markers(text: str) -> str:
    """Replace a line's markup with spaces, so that its words keep their offsets."""
    if "<" not in text and "-DOCSTART-" not in text:
        return text
    parts, done = [], 0
    for start, end in _marked_spans(text):
        parts += [text[done:start], " " * (end - start)]
        done = end
    return "".join(parts) + text[done:]


def markers_of(block: Iterable[Line]) -> list[Marker]:
    return [marker for _, text in block for marker in markers_in(text)]


def marked_id(block: Iterable[Line]) -> str:
    ids = [marker.id for marker in markers_of(block) if marker.opens_sentence]
    return sentence_id("".join(ids[-1:]))


def marked_comments(block: Sequence[Line]) -> list[str]:
    """The `# newdoc` and `# sent_id` comments that correspond to a sentence's markup."""
    texts = [marker.id for marker in markers_of(block) if marker.opens_document]
    starts = text_start(next(filter(None, texts), BLANK)) if texts else []
    return starts + comments_of({"sent_id": marked_id(block)})


def unread_markers(block: Iterable[Line]) -> list[str]:
    """Describe the markup that no layer holds, for `Sentence.unread`."""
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
    """Update the id in a sentence's `<s>` tag, which joining files may have changed."""
    if marked_id(enumerate(lines)) in (name, BLANK):
        return lines
    quoted = 'id="{}"'.format(re.sub('["<>&]', "_", name))

    def renamed(tag: re.Match[str]) -> str:
        return _ID.sub(lambda _: quoted, tag[0], count=1)

    return [re.sub(_SENTENCE_TAG, renamed, text, flags=re.IGNORECASE) for text in lines]


def ends_at_punctuation(words: Iterable[str]) -> bool:
    """Whether final punctuation ends more sentences than empty lines (blank `words`) do."""
    n_gaps = n_marks = 0
    previous, after_gap = BLANK, False
    for word in words:
        if word and previous:
            n_gaps += after_gap
            n_marks += not after_gap and is_final_mark(previous) and not is_punctuation(word)
        previous, after_gap = word or previous, not word
    return n_marks > n_gaps


def find_sentence_end(
    lines: Sequence[str], words_of: Callable[[str], Sequence[str]]
) -> SentenceEnd:
    """Detect what ends sentences, from the first lines of a file with a word a line."""
    words = ("".join(own[:1]) for text in lines if (own := words_of(text)) or not text.strip())
    return SentenceEnd.PUNCTUATION if ends_at_punctuation(words) else SentenceEnd.BLANK_LINE


def sentence_blocks(
    path: Path, lines: Iterable[Line], words_of: Callable[[str], Sequence[str]], ends: SentenceEnd
) -> Iterator[tuple[list[Line], bool]]:
    """Yield each sentence's lines, and whether they have words. Only the last may have none.

    Blank lines and closing tags go with the sentence above them, and all else with the next one.
    """
    block: list[Line] = []
    has_words = has_ended = in_sentence_tag = after_mark = False
    for line in lines:
        text = line[1]
        words, markers = words_of(text), markers_in(text)
        opens = closes = False
        for marker in markers:
            is_boundary = marker.name in _BLOCKS and not in_sentence_tag
            if is_boundary or marker.name in _SENTENCES + _DOCUMENTS:
                opens, closes = opens or not marker.closes, marker.closes
                in_sentence_tag = marker.opens_sentence
        is_blank = not text.strip()
        trails = is_blank or (bool(markers) and not words and all(m.closes for m in markers))
        follows_mark = after_mark and bool(words) and not is_punctuation(words[0])
        if has_words and (opens or follows_mark or (has_ended and not trails)):
            yield block, True
            block, has_words, has_ended, after_mark = [], False, False, False
        add_line(path, block, line)
        has_words = has_words or bool(words)
        is_over = is_blank or (ends == SentenceEnd.LINE and bool(words))
        has_ended = has_words and (has_ended or closes or (is_over and not in_sentence_tag))
        if ends == SentenceEnd.PUNCTUATION and words and not in_sentence_tag:
            after_mark = after_mark or is_final_mark(words[-1])
    yield block, has_words


def parse_marked_file(
    path: Path,
    encoding: str | None,
    blocks: Iterable[tuple[list[Line], bool]],
    parse: Callable[[list[Line]], Sentence],
    **layout: Any,
) -> Iterator[Parsed]:
    """Parse blocks such as `sentence_blocks` yields, keeping their lines to write back."""
    sentences = attach_wordless_blocks(blocks)
    return parse_keeping_lines(path, encoding, sentences, parse, marked_id, **layout)
