"""Raw text: running text with blank lines between paragraphs, or one sentence a line."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from ..core.limits import MAX_DOC_CHARACTERS
from ..core.words import is_punctuation
from ..segmentation.characters import TERMINAL, flags_of
from .majority import most
from .text_files import BYTE_ORDER_MARK, read_pieces

RUNNING_TEXT, SENTENCE_LINES = RAW_FORMATS = "text", "lines"
# Ends a paragraph among the lines that `read_text` yields.
END_OF_PARAGRAPH = ""

_LONGEST_WORD = 30


def is_final_mark(word: str) -> bool:
    """Whether a word consists of punctuation that ends a sentence."""
    return bool(word) and not word.isalnum() and all(flags_of(c) & TERMINAL for c in word)


def read_text(path: Path, encoding: str | None) -> Iterator[str]:
    """Yield each line with its line break, or `END_OF_PARAGRAPH` for a blank one.

    A very long line comes in several parts.
    """
    pending, has_text = "", False
    for piece in read_pieces(path, encoding):
        *lines, pending = (pending + piece).split("\n")
        for line in lines:
            line = line.removeprefix(BYTE_ORDER_MARK)
            yield line + "\n" if has_text or line.strip() else END_OF_PARAGRAPH
            has_text = False
        if len(pending) > MAX_DOC_CHARACTERS:
            yield pending
            pending, has_text = "", True
    if has_text or pending.strip():
        yield pending + "\n"


def is_running_text(lines: Sequence[str]) -> bool:
    """Whether non-blank lines look like running text, rather than a word and its tag on each.

    The majority decides, so that a file of columns with one faulty line is still read as columns.
    """
    lines = [line.strip() for line in lines if not line.startswith("#")]
    if not lines or most("\t" in line for line in lines):
        return False
    rows = [line.split() for line in lines]
    if len(rows) == 1 or 4 * sum(map(_is_prose, rows)) > len(rows):
        return True
    tags = [row[1] for row in rows if len(row) > 1]
    are_capitals = most(tag == "_" or tag[0].isupper() for tag in tags)
    are_repeated = 2 * len(set(tags)) <= len(tags)
    return not (are_capitals or are_repeated)


def has_column_of_sentences(lines: Sequence[str]) -> bool:
    """Whether most lines have a whole sentence in their first column, or next after an id."""

    def has_sentence(row: list[str]) -> bool:
        has_id = len(row) > 1 and any(map(str.isdigit, row[0])) and " " not in row[0]
        words = row[1 if has_id else 0].split()
        return len(words) > 1 and _is_prose(words)

    return most(has_sentence(line.split("\t")) for line in lines if not line.startswith("#"))


def _is_prose(row: list[str]) -> bool:
    # In columns, punctuation has a line of its own.
    has_final_mark = row[-1][0].isalpha() and is_punctuation(row[-1][-1])
    return len(row) > 3 or len(row[0]) > _LONGEST_WORD or has_final_mark
