"""A word a line: the form, its tag and its BIO chunk, with blank lines between sentences."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import islice
from pathlib import Path

from ...core.errors import LowresError
from ...core.read_options import ReadOptions
from ...core.words import BLANK
from ...tagging import bio
from ...tagging.tag_columns import are_mostly_upos
from ..faults import LineError, Parsed, parse_each, parse_lines
from ..losses import Losses
from ..roles import NOTHING, named_roles
from ..sentence import Sentence, one_line
from ..sheets.headers import ROLES
from ..sheets.layout import (
    LayoutError,
    check_order,
    column_named,
    find_header,
    may_be_header,
    naming_file,
)
from ..sheets.reader import ROWS_SAMPLED
from ..sheets.rows import cell_at
from ..sheets.spreadsheet_text import is_quoted, protect, quote, unprotect, unquote
from ..skipped import blocks_with_skipped
from ..spooled_corpus import SpooledCorpus, spool_corpus
from ..tag_cells import tagged_sentence
from ..text_files import Line, first_lines, join_cells, read_lines, write_blocks
from .conll import commented_id
from .markers import find_sentence_end, sentence_blocks, without_markers

HOLDS = ("upos", "xpos", "chunk", "document", "sent_id", "translation", "comments")

# `#` is also a word, so where spaces separate the columns a comment needs `key = value`.
_KEYED_COMMENT = re.compile(r"# ?[^\s=]+( \w+)? =( .*)?")
# A file with this extension may pass through a spreadsheet, which quotes and escapes cells.
_SHEET_SUFFIX = ".tsv"
_ROLES = ("word", "tag", "chunk")

SplitLine = Callable[[str], list[str]]


def _is_comment(text: str, *, tabbed: bool) -> bool:
    if text[:1] != "#" or "\t" in text.rstrip():
        return False
    return text.rstrip().startswith("# ") if tabbed else bool(_KEYED_COMMENT.fullmatch(text))


def read_columns(path: Path, reading: ReadOptions) -> Iterator[Parsed]:
    lines = partial(read_lines, path, reading.get("encoding"))
    tabbed = any("\t" in text.strip() for _, text in lines())
    is_escaped = path.suffix.lower() == _SHEET_SUFFIX and _is_escaped(lines())

    def split(text: str) -> list[str]:
        if "\t" not in text:
            row = [cell for cell in text.split(" ") if cell]
        else:
            row = [cell.strip(" ") for cell in text.rstrip(" \t").split("\t")]
        if order:
            row = [cell_at(row, place) for place in order] + row[len(order) :]
        return [unprotect(unquote(cell)) for cell in row] if is_escaped else row

    def rows() -> Iterator[list[str]]:
        return (split(text) for _, text in lines() if not _is_comment(text, tabbed=tabbed))

    def words_of(text: str) -> list[str]:
        return split(text)[:1] if text.strip() and not _is_comment(text, tabbed=tabbed) else []

    with naming_file(path):
        if not (order := _order(reading.get("columns"))):
            _check_layout(list(islice(rows(), ROWS_SAMPLED)))
    upos = are_mostly_upos(row[1] for row in rows() if len(row) > 1 and row[1] != "_")
    parse = partial(_parse_sentence, split=split, tabbed=tabbed, is_escaped=is_escaped, upos=upos)
    ends = find_sentence_end(first_lines(path, reading.get("encoding")), words_of)
    blocks = sentence_blocks(path, lines(), words_of, ends)
    filled = ([line for line in block if line[1].strip()] for block, _ in blocks)
    return parse_each(path, filter(None, filled), parse, commented_id)


def _order(option: str | None) -> list[int]:
    """The columns of the word, the tag and any chunk, if the `--columns` option gives them."""
    named = {role: name for role, name in named_roles(option, ROLES).items() if name != NOTHING}
    try:
        places = {role: column_named(name, ()) for role, name in named.items()}
    except LayoutError:  # The option names headers, so it is meant for another input, a sheet.
        return []
    order = [places.get(role, -1) for role in _ROLES[: len(places)]]
    if sorted(order) != list(range(len(places))):
        raise LayoutError(
            "--columns can only give the order of this file's word, tag and chunk. For other "
            "columns, put tabs between them and give --format tsv"
        )
    return order


def _check_layout(rows: list[list[str]]) -> None:
    """Refuse rows that would parse, but probably have a header or the columns swapped."""
    body = [row for row in rows if any(row)]
    if len(body) < 2:
        return
    first = body[0]
    # If every other word has a tag, a first line without one is probably a title.
    inner = body[1:-1]
    is_alone = len(first) == 1 and len(inner) > 1 and all(len(row) > 1 for row in inner)
    if is_alone or find_header(body) == 0 or may_be_header(body, [0, 1]):
        raise LayoutError(
            f"{' '.join(first)!r} may be a title or a header. If it is, remove that line; if it "
            "is a word, give --columns word,tag"
        )
    check_order(body, [0, 1])


def _is_escaped(lines: Iterable[Line]) -> bool:
    """Whether a spreadsheet added the quotes and apostrophes, which are then not in the words."""
    found = False
    for _, text in lines:
        if ('"' in text or "'" in text) and not _is_comment(text, tabbed=True):
            cells = [cell.strip(" ") for cell in text.rstrip().split("\t")]
            quoted = [cell for cell in cells if cell.startswith('"')]
            if not all(map(is_quoted, quoted)):
                return False
            found = found or len(quoted) == len(cells) > 1
            found = found or any(re.search('[",;]', cell[1:-1]) for cell in quoted)
            found = found or any(unprotect(cell) != cell for cell in cells)
    return found


def _parse_sentence(
    block: list[Line], *, split: SplitLine, tabbed: bool, is_escaped: bool, upos: bool
) -> Sentence:
    comments = [text.rstrip("\t") for _, text in block if _is_comment(text, tabbed=tabbed)]
    lines = [line for line in block if not _is_comment(line[1], tabbed=tabbed)]
    if not lines:
        raise LineError(block[0][0], "no words follow this line")
    rows = parse_lines(partial(_parse_row, split=split, tabbed=tabbed), lines)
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


def _parse_row(number: int, text: str, *, split: SplitLine, tabbed: bool) -> tuple[str, str, str]:
    row = split(text)
    if tabbed and " " in text.strip(" ") and "\t" not in text:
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


def write_columns(sentences: Iterable[Sentence], path: Path, losses: Losses) -> None:
    with spool_corpus(sentences, losses) as corpus:
        # A source that was not escaped for a spreadsheet is written back unescaped.
        is_sheet = path.suffix.lower() == _SHEET_SUFFIX
        is_plain = not is_sheet or all(sentence.source.get("is_plain") for sentence in corpus)
        blocks = blocks_with_skipped(corpus, lambda s, _: _lines(s, corpus, is_plain), "columns")
        write_blocks(path, blocks)


def _lines(sentence: Sentence, corpus: SpooledCorpus, is_plain: bool) -> list[str]:
    columns = [sentence.forms, corpus.tags(sentence)]
    if "chunk" in corpus.layers:
        columns.append(sentence.cells["chunk"])
    if not is_plain:
        columns = [[quote(c) if c[:1] == '"' else protect(c) for c in cells] for cells in columns]
    # A comment with no space after its `#`, or with a tab, would read back as a word.
    comments = [
        text if _is_comment(text, tabbed=True) else f"# {one_line(text[1:])}"
        for text in sentence.comments
        if text[1:].strip()
    ]
    lines = [join_cells(list(row)) for row in zip(*columns, strict=True)]
    for line in lines:
        if not without_markers(line).strip():
            raise LowresError(f"{line!r} would read back as markup. Write a sheet or CoNLL-U.")
    return comments + lines
