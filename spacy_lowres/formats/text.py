"""Raw text: running text with blank lines between paragraphs, or one sentence a line."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from .lines import read_lines

RUNNING_TEXT, SENTENCE_LINES = RAW_FORMATS = "text", "lines"
# Ends a paragraph among the lines that `read_text` yields.
END_OF_PARAGRAPH = ""

_LONGEST_WORD = 30


def read_text(path: Path, encoding: str) -> Iterator[str]:
    """Each line with its line break, or `END_OF_PARAGRAPH` for a blank one."""
    for _, text in read_lines(path, encoding):
        yield text + "\n" if text.strip() else END_OF_PARAGRAPH


def is_running_text(lines: Sequence[str]) -> bool:
    """Whether some lines that are not blank read as text, not as a word a line with its tag.

    Each test goes by the majority, so that a faulty line of columns is reported as one.
    """
    lines = [line.strip() for line in lines if not line.startswith("#")]

    def most(flags: Sequence[bool]) -> bool:
        return 2 * sum(flags) > len(flags)

    if not lines or most(["\t" in line for line in lines]):
        return False
    rows = [line.split() for line in lines]
    # In columns, punctuation has a line of its own.
    is_prose = [
        len(row) > 3
        or len(row[0]) > _LONGEST_WORD
        or (row[-1][0].isalpha() and not row[-1][-1].isalnum())
        for row in rows
    ]
    if len(rows) == 1 or 4 * sum(is_prose) > len(rows):
        return True
    tags = [row[1] for row in rows if len(row) > 1]
    are_tags = most([tag == "_" or tag[0].isupper() for tag in tags]) or 2 * len(set(tags)) <= len(
        tags
    )
    return not are_tags
