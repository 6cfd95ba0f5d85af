"""A word a line: the form, its tag and its BIO chunk, with blank lines between sentences."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path

from ..read_options import ReadOptions
from ..tagging import bio
from ..words import BLANK
from .faults import LineError, Parsed, add_line, parse_each, parse_lines
from .layers import Survey, are_upos, surveying, tagged_sentence
from .lines import Line, join_cells, read_lines, write_blocks
from .sentence import Sentence
from .spreadsheet_text import is_quoted, protect, quote, unprotect, unquote

# `#` is also a word, so where spaces separate the columns a comment needs `key = value`.
_KEYED_COMMENT = re.compile(r"# ?[^\s=]+( \w+)? =( .*)?")
# Under this name, a file may come from a spreadsheet or go to one.
_SHEET_SUFFIX = ".tsv"


def is_comment(text: str, *, tabbed: bool) -> bool:
    if text[:1] != "#" or "\t" in text.rstrip():
        return False
    return text.rstrip().startswith("# ") if tabbed else bool(_KEYED_COMMENT.fullmatch(text))


def read_columns(path: Path, reading: ReadOptions) -> Iterator[Parsed]:
    lines = partial(read_lines, path, reading.get("encoding"))
    tabbed = any("\t" in text.strip() for _, text in lines())
    is_escaped = path.suffix.lower() == _SHEET_SUFFIX and _is_escaped(lines())
    split = partial(_split, is_escaped=is_escaped)
    rows = (split(text) for _, text in lines() if not is_comment(text, tabbed=tabbed))
    upos = are_upos(row[1] for row in rows if len(row) > 1 and row[1] != "_")
    parse = partial(_parse_sentence, tabbed=tabbed, is_escaped=is_escaped, upos=upos)
    return parse_each(path, _sentence_blocks(path, lines(), tabbed), parse)


def _is_escaped(lines: Iterable[Line]) -> bool:
    """Whether quotes and apostrophes are a spreadsheet's, not the words' own."""
    found = False
    for _, text in lines:
        if ('"' in text or "'" in text) and not is_comment(text, tabbed=True):
            cells = [cell.strip(" ") for cell in text.rstrip().split("\t")]
            quoted = [cell for cell in cells if cell.startswith('"')]
            if not all(map(is_quoted, quoted)):
                return False
            found = found or len(quoted) == len(cells) > 1
            found = found or any(re.search('[",;]', cell[1:-1]) for cell in quoted)
            found = found or any(unprotect(cell) != cell for cell in cells)
    return found


def _sentence_blocks(path: Path, lines: Iterable[Line], tabbed: bool) -> Iterator[list[Line]]:
    """Comments that stand apart belong to the next sentence."""
    block: list[Line] = []
    has_words = False
    for line in lines:
        if line[1].strip():
            add_line(path, block, line)
            has_words = has_words or not is_comment(line[1], tabbed=tabbed)
        elif has_words:
            yield block
            block, has_words = [], False
    if block:
        yield block


def _parse_sentence(block: list[Line], *, tabbed: bool, is_escaped: bool, upos: bool) -> Sentence:
    comments = [text.rstrip("\t") for _, text in block if is_comment(text, tabbed=tabbed)]
    lines = [line for line in block if not is_comment(line[1], tabbed=tabbed)]
    if not lines:
        raise LineError(block[0][0], "no words follow this line")
    rows = parse_lines(partial(_parse_row, tabbed=tabbed, is_escaped=is_escaped), lines)
    forms, tags, chunks = map(list, zip(*rows, strict=True))
    return tagged_sentence(
        forms,
        tags,
        upos=upos,
        cells={"chunk": chunks},
        comments=comments,
        format="columns",
        lines=[number for number, _ in lines],
        source={"is_plain": not is_escaped},
    )


def _split(text: str, *, is_escaped: bool) -> list[str]:
    if "\t" not in text:
        row = [cell for cell in text.split(" ") if cell]
    else:
        row = [cell.strip(" ") for cell in text.rstrip(" \t").split("\t")]
    return [unprotect(unquote(cell)) for cell in row] if is_escaped else row


def _parse_row(number: int, text: str, *, tabbed: bool, is_escaped: bool) -> tuple[str, str, str]:
    row = _split(text, is_escaped=is_escaped)
    if tabbed and len(row) > 1 and "\t" not in text:
        cause = f"{text!r} has a space where other lines have a tab. Put a tab after the word"
        raise LineError(number, cause)
    advice = ". For another layout, give --columns"
    if len(row) > 3:
        cause = f"expected up to 3 columns (word, tag, chunk), found {len(row)}"
        raise LineError(number, cause + advice)
    if not row[0].strip():
        raise LineError(number, "the word (column 1) is empty")
    tag, chunk = [BLANK if cell == "_" else cell for cell in [*row, BLANK, BLANK][1:3]]
    if tag.count(" ") > 1:
        raise LineError(number, f"column 2 must be a tag, but holds several words: {tag!r}")
    if chunk and not bio.LABEL.fullmatch(chunk):
        cause = f"column 3 must be a chunk such as B-NP, I-NP or O: {chunk!r}"
        raise LineError(number, cause + advice)
    return row[0], tag, chunk


def write_columns(sentences: Iterable[Sentence], path: Path) -> None:
    with surveying(sentences) as survey:
        # Whatever reads a plain source expects plain cells back.
        is_plain = path.suffix.lower() != _SHEET_SUFFIX or all(
            sentence.source.get("is_plain") for sentence in survey
        )
        write_blocks(path, (_lines(sentence, survey, is_plain) for sentence in survey))


def _lines(sentence: Sentence, survey: Survey, is_plain: bool) -> list[str]:
    columns = [sentence.forms, survey.tags(sentence)]
    if "chunk" in survey.layers:
        columns.append(sentence.cells["chunk"])
    if not is_plain:
        columns = [[quote(c) if c[:1] == '"' else protect(c) for c in cells] for cells in columns]
    comments = [text for text in sentence.comments if is_comment(text, tabbed=True)]
    return comments + [join_cells(list(row)) for row in zip(*columns, strict=True)]
