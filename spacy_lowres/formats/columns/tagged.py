"""`word/TAG` or `word_TAG`, a sentence a line."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from ...core.errors import LowresError
from ...core.read_options import ReadOptions
from ...core.words import BLANK
from ...tagging.tag_columns import are_mostly_upos
from ..faults import LineError, Parsed
from ..losses import Losses
from ..majority import most
from ..original_lines import check_unspaced, first_source, original_lines, write_like_source
from ..raw_text import is_final_mark
from ..sentence import Sentence
from ..skipped import blocks_with_skipped
from ..spooled_corpus import SpooledCorpus, spool_corpus
from ..tag_cells import tagged_sentence
from ..text_files import Line, first_lines, read_lines
from .markers import (
    SentenceEnd,
    find_sentence_end,
    marked_comments,
    markers_in,
    parse_marked_file,
    sentence_blocks,
    unread_markers,
    with_id,
    without_markers,
)

HOLDS = ("upos", "xpos")

_SEPARATORS = "/_"
# A file is read as a word a line if more than this share of its lines have a single word.
_NEARLY_ALL = 0.8
_ITEM = re.compile("[^ \t]+")


@cache
def _splitter(separator: str) -> Callable[[str], tuple[str, str]]:
    """A function that splits an item into form and tag, normally at the last separator.

    The exceptions are that `a_N_NN` has the tag `N_NN`, and that `1/2` has no tag.
    """
    mark = re.escape(separator)
    parts = rf"(?:[A-Z]+{mark}(?=.))*" if separator == "_" else ""
    match_item = re.compile(rf"(?![0-9]+{mark}[0-9]+\Z)(.+?){mark}({parts}[^{mark}]*)").fullmatch

    def split(item: str) -> tuple[str, str]:
        form, _, tag = item.rpartition(separator)
        if form and separator not in form and not form.isdigit():
            return form, BLANK if tag == "_" else tag
        match = match_item(item)
        return (match[1], BLANK if match[2] == "_" else match[2]) if match else (item, BLANK)

    return split


def _is_comment(text: str) -> bool:
    return text.startswith("# ")


def _items(text: str) -> list[str]:
    """A line's words, each with its tag."""
    return [] if _is_comment(text) or text.isspace() else _ITEM.findall(without_markers(text))


def _tagged_lines(lines: Sequence[str], separator: str) -> list[list[tuple[str, str]]]:
    """The (form, tag) pairs of each line that has the separator in most of its words."""
    split = _splitter(separator)
    rows = list(map(_items, lines))
    return [
        list(map(split, row))
        for row in rows
        if 3 * sum(separator in item[1:] and "//" not in item[1:] for item in row) > 2 * len(row)
    ]


def is_tagged_text(lines: Sequence[str], separator: str | None) -> bool:
    """Whether non-blank lines look like `word/TAG` text, even if most are still untagged."""
    lines = [text for text in lines if not _is_comment(text)]
    for mark in [separator] if separator else _SEPARATORS:
        rows = _tagged_lines(lines, mark)
        tags = [tag for row in rows for _, tag in row]
        are_tags = most(not tag[:1].islower() for tag in tags)
        are_repeated = 2 * len(set(tags)) <= len(tags)
        n_sentences = sum(len(row) > 2 for row in rows)
        is_common = 2 * len(rows) > len(lines) or n_sentences > min(2, len(lines) / 10)
        if is_common and (are_tags or are_repeated):
            return True
    return False


def _find_separator(path: Path, lines: Sequence[str]) -> str:
    items = [item for text in lines for item in _items(text)]
    slashes, underscores = (sum(mark in item[1:] for item in items) for mark in _SEPARATORS)
    if slashes == underscores > 0:
        raise LowresError(
            f"{path}: in {items[0]!r}, a slash or an underscore may stand before the tag. Give "
            "--separator."
        )
    return "/" if slashes >= underscores else "_"


def read_tagged(path: Path, reading: ReadOptions) -> Iterator[Parsed]:
    encoding = reading.get("encoding")
    sample = first_lines(path, encoding)
    separator = reading.get("separator") or _find_separator(path, sample)
    if len(separator) != 1 or separator.isspace():
        raise LowresError(f"--separator must be one character, such as '/', not {separator!r}.")

    def words_of(text: str) -> list[str]:
        return [form for form, _ in _pairs(text, separator)]

    lengths = [length for text in sample if (length := len(_items(text)))]
    n_gaps = "\n".join(map(str.strip, sample)).strip().count("\n\n")
    is_vertical = lengths.count(1) > _NEARLY_ALL * len(lengths) and n_gaps < len(lengths) - 1
    ends = find_sentence_end(sample, words_of) if is_vertical else SentenceEnd.LINE
    if ends == SentenceEnd.BLANK_LINE and not n_gaps:  # These may be sentences of one word.
        is_vertical, ends = False, SentenceEnd.LINE
    tags = (tag for _, text in read_lines(path, encoding) for _, tag in _pairs(text, separator))
    parse = partial(_parse_sentence, separator=separator, upos=are_mostly_upos(tags))
    blocks = sentence_blocks(path, read_lines(path, encoding), words_of, ends)
    layout = {"separator": separator, "is_vertical": is_vertical, "ends": ends.value}
    return parse_marked_file(path, encoding, blocks, parse, **layout)


def _pairs(text: str, separator: str) -> list[tuple[str, str]]:
    return list(map(_splitter(separator), _items(text)))


def _parse_sentence(block: list[Line], *, separator: str, upos: bool) -> Sentence:
    words = [(number, *pair) for number, text in block for pair in _pairs(text, separator)]
    numbers, forms, tags = map(list, zip(*words, strict=True))
    for number, text in block:
        after_first_word = text[len(text) - len(without_markers(text).lstrip()) :]
        if any(marker.opens_sentence for marker in markers_in(after_first_word)):
            raise LineError(number, "a sentence starts in the middle of this line. Break it there")
    return tagged_sentence(
        forms,
        tags,
        upos=upos,
        comments=marked_comments(block) + [text for _, text in block if _is_comment(text)],
        format="tagged",
        lines=numbers,
        unread=unread_markers(block),
    )


def write_tagged(sentences: Iterable[Sentence], path: Path, losses: Losses) -> None:
    with spool_corpus(sentences, losses) as corpus:
        source = first_source(corpus, "tagged")
        separator = source.get("separator") or _free_separator(corpus)
        lines = partial(_lines, separator=separator, is_vertical=source.get("is_vertical", False))
        blocks = blocks_with_skipped(corpus, lambda sentence, _: lines(sentence, corpus), "tagged")
        write_like_source(path, blocks, source)


def _free_separator(corpus: SpooledCorpus) -> str:
    """A slash, unless some tag contains one."""
    return "_" if any("/" in "".join(corpus.tags(sentence)) for sentence in corpus) else "/"


def _item(form: str, tag: str, separator: str) -> str:
    item = form + separator + tag
    if _splitter(separator)(item) != (form, tag) or markers_in(item):
        raise LowresError(f"{item!r} would not read back as {form!r}. Write a sheet or CoNLL-U.")
    return item


def _lines(
    sentence: Sentence, corpus: SpooledCorpus, *, separator: str, is_vertical: bool
) -> list[str]:
    tags = corpus.tags(sentence)
    check_unspaced([*sentence.forms, *tags], "tagged")
    new = list(zip(sentence.forms, tags, strict=True))
    layout = sentence.source.get("separator"), sentence.source.get("is_vertical")
    has_gaps = sentence.source.get("ends") != SentenceEnd.PUNCTUATION
    lines = original_lines(sentence) if layout == (separator, is_vertical) else []
    if sum(len(_pairs(text, separator)) for text in lines) != len(new):
        corpus.losses.note_rebuilt(sentence)
        items = [_item(form, tag, separator) for form, tag in new]
        return [*items, BLANK] if is_vertical else [" ".join(items)]
    pairs = iter(new)

    def retagged(text: str) -> str:
        parts, end = [], 0
        for old in _ITEM.finditer(without_markers(text)):
            if _splitter(separator)(old[0]) != (pair := next(pairs)):
                parts += [text[end : old.start()], _item(*pair, separator)]
                end = old.end()
        return "".join(parts) + text[end:]

    lines = [retagged(text) if _items(text) else text for text in lines]
    # A file whose sentences end at punctuation needs no blank line after a final mark.
    has_end = not _items(lines[-1]) or (is_final_mark(new[-1][0]) and not has_gaps)
    return with_id(lines, sentence.value("sent_id")) + [BLANK] * (is_vertical and not has_end)
