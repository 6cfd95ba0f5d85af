"""The vertical files of corpus managers and TreeTagger: a word a line, among markup."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape, unescape

from ...core.layers import PREDICTED_COLUMNS
from ...core.read_options import ReadOptions
from ...core.words import BLANK, NO_FEATURES
from ...tagging import bio
from ...tagging.tag_columns import are_mostly_upos
from ...tagging.tagset import FEATS
from ..faults import LineError, Parsed, parse_heads
from ..losses import Losses
from ..original_lines import first_source, original_lines, write_like_source
from ..sentence import NO_SPACE_AFTER, Sentence
from ..sheets.layout import LayoutError, find_columns, find_header, naming_file
from ..sheets.rows import cell_at, put_cell
from ..skipped import among_skipped
from ..spooled_corpus import SpooledCorpus, check_same_words, spool_corpus
from ..tag_cells import check_chunk, known_features, tagged_sentence
from ..text_files import Line, first_lines, join_cells, read_lines
from .markers import (
    find_sentence_end,
    marked_comments,
    markers_in,
    markers_of,
    parse_marked_file,
    sentence_blocks,
    unread_markers,
    with_id,
    without_markers,
)

HOLDS = (*PREDICTED_COLUMNS, "spacing", "sent_id", "document")

# How the Corpus Workbench names a file's columns.
_DECLARATION = re.compile(r"<!-- *#vrt positional-attributes: *(.*?) *-->")
_QUOTES = {"&quot;": '"', "&apos;": "'"}
_ROLES = ("word", "tag", *PREDICTED_COLUMNS)


def _split(text: str) -> list[str]:
    """A line's cells, or none for a line of markup or a comment."""
    if not without_markers(text).strip() or (text.startswith("# ") and "\t" not in text):
        return []
    return text.rstrip("\t ").split("\t") if "\t" in text else text.split()


def _value(row: Sequence[str], column: int | None) -> str:
    cell = unescape(cell_at(row, column), _QUOTES)
    return BLANK if cell == "_" else cell


def _words_of(text: str, column: int) -> list[str]:
    return [cell_at(row, column)] if (row := _split(text)) else []


def _columns_by_content(rows: Sequence[Sequence[str]]) -> dict[str, int]:
    """Guess the columns. The word is first, but tools differ on where lemma and tag go."""
    columns = {"word": 0}
    tags: list[int] = []
    for column in range(1, max(map(len, rows), default=0)):
        pairs = [(row[0].casefold(), cell) for row in rows if (cell := _value(row, column))]
        if not pairs:
            continue
        counts = {
            "lemma": sum(word[:2] == cell.casefold()[:2] for word, cell in pairs),
            "chunk": sum(bool(bio.LABEL.fullmatch(cell)) for _, cell in pairs),
            "feats": sum(bool(FEATS.fullmatch(cell)) for _, cell in pairs),
        }
        role = max(counts, key=counts.__getitem__)
        if 2 * counts[role] > len(pairs):
            columns.setdefault(role, column)
        elif 2 * len(pairs) > len(rows) or not tags:
            tags.append(column)
    if len(tags) > 1:
        raise LayoutError(
            f"in a row such as {list(rows[0])[:8]}, the columns {tags[0] + 1} and {tags[1] + 1} "
            "may each hold the tag. Give their order, as in --columns word,lemma,tag"
        )
    return columns | ({"tag": tags[0]} if tags else {})


def _find_layout(lines: Sequence[str], option: str | None) -> dict[str, Any]:
    """Detect the columns, the header line if any, the width and what ends a sentence."""
    rows = list(filter(None, map(_split, lines)))
    declared = next(filter(None, map(_DECLARATION.match, lines)), None)
    header = declared[0] if declared else None
    if declared:
        rows.insert(0, declared[1].split())
    elif find_header(rows) == 0:
        header = next(filter(_split, lines))
    columns = find_columns(rows, option)[0] if header or option else _columns_by_content(rows)
    columns = {role: column for role, column in columns.items() if role in _ROLES}
    words_of = partial(_words_of, column=columns["word"])
    return {
        "columns": columns,
        "header": header,
        "width": max([*map(len, rows), max(columns.values()) + 1]),
        "ends": find_sentence_end(lines, words_of).value,
    }


def read_vertical(path: Path, reading: ReadOptions) -> Iterator[Parsed]:
    encoding = reading.get("encoding")
    with naming_file(path):
        layout = _find_layout(first_lines(path, encoding), reading.get("columns"))
    columns, header = layout["columns"], layout["header"]

    def lines() -> Iterator[Line]:
        return (line for line in read_lines(path, encoding) if line[1] != header)

    tags = (_value(_split(text), columns["tag"]) for _, text in lines())
    upos = "tag" in columns and are_mostly_upos(tags)
    words_of = partial(_words_of, column=columns["word"])
    blocks = sentence_blocks(path, lines(), words_of, layout["ends"])
    parse = partial(_parse_sentence, columns=columns, upos=upos)
    return parse_marked_file(path, encoding, blocks, parse, **layout)


def _parse_sentence(block: list[Line], *, columns: Mapping[str, int], upos: bool) -> Sentence:
    numbers, rows, misc = [], [], []
    for number, text in block:
        if row := _split(text):
            if not cell_at(row, columns["word"]):
                raise LineError(number, "the word is empty")
            check_chunk(number, _value(row, columns.get("chunk")))
            numbers.append(number)
            rows.append(row)
            misc.append(BLANK)
        elif misc and any(marker.is_glue for marker in markers_in(text)):
            misc[-1] = NO_SPACE_AFTER
    cells = {role: [_value(row, column) for row in rows] for role, column in columns.items()}
    blank = [BLANK] * len(rows)
    del cells["word"]
    heads, tags = cells.pop("head", blank), cells.pop("tag", None) or cells.get("xpos", blank)
    if "feats" in cells:
        cells["feats"] = known_features(cells["feats"], tags, cells.get("upos", blank))
    others = {i for row in rows for i in range(len(row)) if _value(row, i)} - {*columns.values()}
    comments = [text for _, text in block if text.startswith("# ") and not _split(text)]
    return tagged_sentence(
        [unescape(cell_at(row, columns["word"]), _QUOTES) for row in rows],
        list(tags),
        upos=upos,
        heads=parse_heads(heads, numbers),
        cells=cells | {"misc": misc},
        comments=marked_comments(block) + comments,
        format="vertical",
        lines=numbers,
        unread=[*(f"column {i + 1}" for i in sorted(others)), *unread_markers(block)],
    )


def write_vertical(sentences: Iterable[Sentence], path: Path, losses: Losses) -> None:
    with spool_corpus(sentences, losses) as corpus:
        source = first_source(corpus, "vertical")
        if source and all(own.source.get("columns") == source["columns"] for own in corpus):
            blocks = _patched_blocks(corpus, source)
        else:
            blocks = _new_blocks(corpus)
        write_like_source(path, blocks, source)


def _column(corpus: SpooledCorpus, sentence: Sentence, role: str) -> list[str]:
    cells = corpus.tags(sentence) if role == "tag" else sentence.values(role)
    return [BLANK if cell == NO_FEATURES else cell for cell in cells]


def _patched_blocks(corpus: SpooledCorpus, source: Mapping[str, Any]) -> Iterator[list[str]]:
    """The source's lines with their cells updated. Only a tag column is ever added."""
    columns, header = dict(source["columns"]), source["header"]
    if not columns.keys() & {"tag", "upos", "xpos"} and corpus.layers & {"upos", "xpos"}:
        columns["tag"] = source["width"]
        if header:
            is_declared = header.startswith("<")
            header = header.replace("-->", "pos -->") if is_declared else f"{header}\ttag"
    held = columns.keys() | ({"upos", "xpos"} if "tag" in columns else set())
    corpus.losses.add(*corpus.layers.intersection(PREDICTED_COLUMNS) - held)
    yield [header] if header else []
    is_in_text = False
    for sentence in corpus:
        lines = with_id(original_lines(sentence), sentence.value("sent_id"))
        rows = {i: row for i, text in enumerate(lines) if (row := _split(text))}
        forms = [unescape(cell_at(row, columns["word"]), _QUOTES) for row in rows.values()]
        check_same_words(sentence, forms)
        for role, column in columns.items():
            cells = _column(corpus, sentence, role) if role != "word" else ()
            for (i, row), cell in zip(rows.items(), cells, strict=False):
                if cell != _value(row, column):
                    put_cell(row, column, escape(cell))
                    lines[i] = join_cells(row)
        if sentence.has("document"):
            yield ["</text>"] * is_in_text
            markers = markers_of(enumerate(lines))
            if is_in_text := not any(marker.opens_document for marker in markers):
                yield [_opening("text", sentence.value("document"))]
        yield from among_skipped(sentence, lines, "vertical")
    yield ["</text>"] * is_in_text


def _opening(name: str, id: str) -> str:
    return '<{} id="{}">'.format(name, escape(id, {'"': "&quot;"})) if id else f"<{name}>"


def _new_blocks(corpus: SpooledCorpus) -> Iterator[list[str]]:
    roles = [name for name in PREDICTED_COLUMNS if name in corpus.layers]
    if not corpus.has_two_tags:
        roles = ["tag", *(name for name in roles if name not in ("upos", "xpos"))]
    names = ("pos" if role == "tag" else role for role in roles)
    yield [f"<!-- #vrt positional-attributes: word {' '.join(names)} -->"]
    is_in_text = False
    for sentence in corpus:
        corpus.losses.note_rebuilt(sentence)
        if sentence.has("document"):
            yield [*["</text>"] * is_in_text, _opening("text", sentence.value("document"))]
            is_in_text = True
        columns = (_column(corpus, sentence, role) for role in roles)
        glued = {token.last for token in sentence.tokens() if not token.space_after}
        lines = (
            [join_cells(list(map(escape, row))), *["<g/>"] * (i in glued)]
            for i, row in enumerate(zip(sentence.forms, *columns, strict=True))
        )
        yield [_opening("s", sentence.value("sent_id")), *chain.from_iterable(lines), "</s>"]
    yield ["</text>"] * is_in_text
