"""A word a line: the form, its tag and its BIO chunk, with blank lines between sentences."""

import re
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, groupby, islice
from pathlib import Path

from ..errors import CorpusError, Fault
from ..tagging import bio
from ..words import BLANK
from .lines import Line, LineError, blocks, join_cells, parse_blocks, read_lines, write_blocks
from .sentence import Sentence

# `#` is also a word, so where spaces separate the columns a comment needs `key = value`.
_KEYED_COMMENT = re.compile(r"# ?[^\s=]+( \w+)? =( .*)?")
_CSV_ROW = re.compile(r"[^\s,;]+[,;]\S+")
_SENTENCES_PREVIEWED = 1000
_UPOS = {
    *("ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"),
    *("PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"),
}


def is_comment(text: str, *, tabbed: bool) -> bool:
    if "\t" in text:
        return False
    return text.startswith("# ") if tabbed else bool(_KEYED_COMMENT.fullmatch(text))


def read_columns(path: Path, encoding: str) -> Iterator[Sentence]:
    tabbed = any("\t" in text.strip() for _, text in read_lines(path, encoding))
    if not tabbed:
        _refuse_other_separators(path, encoding)
    parse = partial(_parse_sentence, tabbed=tabbed, are_upos=_has_only_upos(path, encoding, tabbed))
    return parse_blocks(path, _sentence_blocks(read_lines(path, encoding), tabbed), parse)


def _has_only_upos(path: Path, encoding: str, tabbed: bool) -> bool:
    """Such tags are UPOS as well, so that the file goes with UD corpora and models."""
    found = False
    for _, text in read_lines(path, encoding):
        row = text.split("\t" if tabbed else None)
        if len(row) > 1 and row[1].strip() not in ("", "_") and not is_comment(text, tabbed=tabbed):
            if row[1].strip() not in _UPOS:
                return False
            found = True
    return found


def _refuse_other_separators(path: Path, encoding: str) -> None:
    """A sheet saved as CSV would otherwise read as a list of odd words with no tags."""
    lines = list(islice((line for line in read_lines(path, encoding) if line[1].strip()), 200))
    joined = [line for line in lines if _CSV_ROW.fullmatch(line[1].strip())]
    if len(joined) > max(len(lines) / 2, 1):
        number, text = joined[0]
        cause = f"{text!r} has a comma or a semicolon between its columns. Save the file with tabs"
        raise CorpusError([Fault(str(path), number, cause)])


def _sentence_blocks(lines: Iterable[Line], tabbed: bool) -> Iterator[list[Line]]:
    """Comments that stand apart belong to the next sentence."""
    pending: list[Line] = []
    for block in blocks(lines):
        pending += block
        if not all(is_comment(text, tabbed=tabbed) for _, text in block):
            yield pending
            pending = []
    if pending:
        yield pending


def _parse_sentence(block: list[Line], *, tabbed: bool, are_upos: bool) -> Sentence:
    comments, rows, numbers = [], [], []
    for number, text in block:
        if is_comment(text, tabbed=tabbed):
            comments.append(text)
        else:
            rows.append(_split_row(number, text, tabbed))
            numbers.append(number)
    if not rows:
        raise LineError(block[0][0], "no words follow this line")
    forms, tags, chunks = map(list, zip(*rows, strict=True))
    cells = {"xpos": tags, "chunk": chunks} | ({"upos": list(tags)} if are_upos else {})
    return Sentence(
        forms,
        cells=cells,
        comments=comments,
        format="columns",
        tags_are_upos=are_upos,
        lines=numbers,
    )


def _split_row(number: int, text: str, tabbed: bool) -> tuple[str, str, str]:
    if "\t" in text:
        row = [cell.strip(" ") for cell in text.rstrip(" \t").split("\t")]
    else:
        row = [cell for cell in text.split(" ") if cell]
        if tabbed and len(row) > 1:
            cause = f"{text!r} has a space where other lines have a tab. Put a tab after the word"
            raise LineError(number, cause)
    if len(row) > 3:
        raise LineError(number, f"expected up to 3 columns (word, tag, chunk), found {len(row)}")
    if not row[0].strip():
        raise LineError(number, "the word (column 1) is empty")
    tag, chunk = (BLANK if cell == "_" else cell for cell in [*row, BLANK, BLANK][1:3])
    if tag.count(" ") > 1:
        raise LineError(number, f"column 2 must be a tag, but holds several words: {tag!r}")
    if chunk and not bio.LABEL.fullmatch(chunk):
        raise LineError(number, f"column 3 must be a chunk such as B-NP, I-NP or O: {chunk!r}")
    return row[0], tag, chunk


def write_columns(sentences: Iterable[Sentence], path: Path) -> None:
    """The tag is XPOS, or UPOS for a source file that has no XPOS."""
    sources = groupby(sentences, key=lambda sentence: sentence.path)
    write_blocks(path, (lines for _, source in sources for lines in _blocks_of_source(source)))


def _blocks_of_source(sentences: Iterator[Sentence]) -> Iterator[list[str]]:
    preview = list(islice(sentences, _SENTENCES_PREVIEWED))
    filled = {name for sentence in preview for name, cells in sentence.cells.items() if any(cells)}
    for sentence in chain(preview, sentences):
        upos, tags = sentence.cells["upos"], sentence.cells["xpos"]
        if sentence.tags_are_upos:
            tags = [tag if tag in _UPOS else other for tag, other in zip(tags, upos, strict=True)]
        columns = [sentence.forms, tags if "xpos" in filled else upos]
        if "chunk" in filled or any(sentence.cells["chunk"]):
            columns.append(sentence.cells["chunk"])
        comments = [text for text in sentence.comments if is_comment(text, tabbed=True)]
        yield comments + [join_cells(list(row)) for row in zip(*columns, strict=True)]
