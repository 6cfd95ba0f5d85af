"""CoNLL-U, and its forerunner CoNLL-X, which has the same first eight columns."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain
from pathlib import Path

from ...core.layers import LAYERS
from ...core.read_options import ReadOptions
from ...core.words import BLANK
from ..faults import LineError, Parsed, add_line, parse_each, parse_heads, parse_lines
from ..losses import Losses
from ..sentence import TEXT_COLUMNS, Sentence
from ..skipped import blocks_with_skipped
from ..spooled_corpus import spool_corpus
from ..tag_cells import known_features
from ..text_files import Line, block_text, join_cells, read_lines, write_blocks, write_text
from .conllu_plus import STANDARD, StandardLines, declared_row

CONLLX_HOLDS = ("lemma", "upos", "xpos", "feats", "head", "deprel")

_COLUMNS = {name: column for name in TEXT_COLUMNS if (column := LAYERS[name].column)}
_FORM, _HEAD = 1, 6
# The numbers of columns allowed. CoNLL-X may leave off the tree, or just the projective tree.
_WIDTHS = {"conllu": (10,), "conllx": (6, 8, 10)}
_RANGE = re.compile("([0-9]{1,9})-([0-9]{1,9})")
_CHUNK = re.compile(r"(?:^|(?<=\|))Chunk=(O|[BI](?:-[^|]+)?)(?=\||$)")
_EMPTY_NODE = re.compile(r"([0-9]{1,9})\.[0-9]+")


def read_conll(path: Path, reading: ReadOptions, *, format: str) -> Iterator[Parsed]:
    lines = StandardLines(path, read_lines(path, reading.get("encoding")))

    def parse(block: list[Line]) -> Sentence:
        for number in lines.faults.keys() & dict(block) if lines.faults else ():
            raise LineError(number, lines.faults[number])
        sentence = _parse_sentence(block, format="conllu" if lines.names else format)
        sentence.source = {"names": lines.names} if lines.names else {}
        return sentence

    return parse_each(path, _sentence_blocks(path, lines), parse, commented_id)


def commented_id(block: list[Line]) -> str:
    return Sentence([], comments=[text for _, text in block if text[0] == "#"]).value("sent_id")


def _sentence_blocks(path: Path, lines: Iterable[Line]) -> Iterator[list[Line]]:
    """Group the lines into sentences, even where a blank line is missing or misplaced."""
    sentence: list[Line] = []
    words_end = 0  # Comments past this index belong to the next sentence, unless more words follow.
    for line in lines:
        text = line[1]
        is_blank = not text or text.isspace()
        # Two rows numbered 1 straight after the comments are a typo, not two sentences.
        starts = text.startswith(("1\t", "1-", "0.")) and not (
            1 < words_end == len(sentence) and sentence[-2][1][0] + sentence[-1][1][0] == "#1"
        )
        if words_end and (is_blank or starts):
            yield sentence[:words_end]
            sentence, words_end = sentence[words_end:], 0
        if not is_blank:
            add_line(path, sentence, line)
            if not text.startswith(("1-", "0.", "#")):
                words_end = len(sentence)
    if sentence:
        yield sentence


def _parse_sentence(block: list[Line], *, format: str) -> Sentence:
    words: list[list[str]] = []
    numbers, multiwords, empty_nodes = [], [], []
    comments = [text for _, text in block if text.startswith("#")]
    lines = [line for line in block if not line[1].startswith("#")]
    rows = parse_lines(partial(_split_row, widths=_WIDTHS[format]), lines)
    range_end = range_line = 0
    for (number, _), row in zip(lines, rows, strict=True):
        expected = len(words) + 1
        if row[0] == str(expected):
            words.append(row)
            numbers.append(number)
        elif match := _RANGE.fullmatch(row[0]):
            if not range_end < int(match[1]) == expected < int(match[2]):
                cause = f"the range {row[0]} must start at the next word, {expected}, span two "
                raise LineError(number, cause + "words or more, and overlap no other range")
            range_end, range_line = int(match[2]), number
            multiwords.append(row)
        elif (match := _EMPTY_NODE.fullmatch(row[0])) and int(match[1]) == len(words):
            empty_nodes.append(row)
        else:
            raise LineError(number, f"expected the word number {expected}, found {row[0]!r}")
    if not words:
        raise LineError(block[0][0], "no words follow this line")
    if range_end > len(words):
        raise LineError(range_line, f"the range ends after the last word, {len(words)}")

    cells = {
        column: [BLANK if row[i] == "_" else row[i] for row in words]
        for column, i in _COLUMNS.items()
    }
    cells["chunk"] = [_chunk_in(misc) for misc in cells["misc"]]
    cells["feats"] = known_features(cells["feats"], cells["upos"], cells["xpos"])
    return Sentence(
        forms=[row[_FORM] for row in words],
        heads=parse_heads([row[_HEAD] for row in words], numbers),
        cells=cells,
        comments=comments,
        multiwords=multiwords,
        empty_nodes=empty_nodes,
        format=format,
        lines=numbers,
    )


def _chunk_in(misc: str) -> str:
    match = _CHUNK.search(misc) if misc else None
    return match[1] if match else BLANK


def _with_chunk(misc: str, chunk: str) -> str:
    """Put the chunk label into a MISC cell, replacing the old one or else at the end."""
    old = _chunk_in(misc)
    if chunk == old:
        return misc
    items = misc.split("|")
    at = items.index(f"Chunk={old}") if old else len(items)
    items[at : at + 1] = [f"Chunk={chunk}"] if chunk else []
    return "|".join(filter(None, items))


def _split_row(number: int, text: str, widths: tuple[int, ...]) -> list[str]:
    row = [cell.strip(" ") for cell in text.split("\t")] if " " in text else text.split("\t")
    while len(row) not in widths and not row[-1]:
        row.pop()
    if len(row) not in widths:
        hint = " (columns are separated by tabs, not spaces)" if len(text.split()) == 10 else ""
        raise LineError(number, f"expected 10 columns, found {len(row)}{hint}")
    if not row[_FORM].strip():
        raise LineError(number, "the word (column 2) is empty")
    return row + ["_"] * (10 - len(row))


def _word_rows(sentence: Sentence) -> list[list[str]]:
    columns = [sentence.cells[column] for column in _COLUMNS]
    columns.insert(_HEAD - 2, sentence.values("head"))
    rows = zip(sentence.forms, *columns, strict=True)
    return [[str(i), *row] for i, row in enumerate(rows, 1)]


def _conllu_lines(sentence: Sentence, number: int) -> list[str]:
    lines = list(sentence.comments)
    if sentence.format != "conllu":
        keys = {comment.partition("=")[0].strip("# ") for comment in lines}
        required = {"sent_id": str(number), "text": sentence.text()}
        lines += [f"# {key} = {value}" for key, value in required.items() if key not in keys]
    before = defaultdict(list)  # Ranges and empty nodes, by the number of the word after them.
    for row in sentence.empty_nodes:
        before[int(row[0].split(".")[0]) + 1].append(row)
    for row in sentence.multiwords:
        before[int(row[0].split("-")[0])].append(row)
    chunks = sentence.cells["chunk"]
    for i, row in enumerate(_word_rows(sentence)):
        extra = []
        if sentence.format == "conllx" and row[8].isdigit():
            extra = [f"PHead={row[8]}", f"PDeprel={row[9] or '_'}"]
            row[8:] = BLANK, BLANK
        if row[9] or extra or chunks[i]:
            row[9] = _with_chunk("|".join(filter(None, [row[9], *extra])), chunks[i])
        if i + 1 in before:
            lines += map(join_cells, before[i + 1])
        lines.append(join_cells(row))
    lines += map(join_cells, before[len(sentence) + 1])
    # CoNLL-U requires NFC, but words that came from a corpus file are written back unchanged.
    return lines if sentence.format else [unicodedata.normalize("NFC", line) for line in lines]


def _conllu_blocks(sentences: Iterable[Sentence]) -> Iterator[list[str]]:
    return blocks_with_skipped(sentences, _conllu_lines, *_WIDTHS)


def conllu_text(sentences: Iterable[Sentence]) -> str:
    return "".join(map(block_text, _conllu_blocks(sentences)))


def write_conllu(sentences: Iterable[Sentence], path: Path, losses: Losses) -> None:
    write_blocks(path, _conllu_blocks(sentences))


def write_conllu_plus(sentences: Iterable[Sentence], path: Path, losses: Losses) -> None:
    """Write the columns that the sources declared, followed by any others that are filled."""
    with spool_corpus(sentences, losses) as corpus:
        names = dict.fromkeys(name for own in corpus for name in own.source.get("names", STANDARD))
        for text in chain.from_iterable(_conllu_blocks(corpus)):
            row = declared_row(text, list(names))
            names |= {name: None for name, cell in row.items() if cell != "_"}
        columns = list(names or STANDARD)

        def declared(text: str) -> str:
            row = declared_row(text, columns)
            return "\t".join(row.get(name, "_") for name in columns) if row else text

        blocks = (block_text(map(declared, lines)) for lines in _conllu_blocks(corpus))
        write_text(path, chain([f"# global.columns = {' '.join(columns)}\n"], blocks))


def _conllx_lines(sentence: Sentence, number: int) -> list[str]:
    if sentence.format == "conllx":
        # Write back whatever the file held beyond the standard, such as comments.
        cells = sentence.cells
        if not any(map(_chunk_in, cells["misc"])):  # CoNLL-X has no column for new chunks.
            cells = cells | {"chunk": [BLANK] * len(sentence)}
        return _conllu_lines(replace(sentence, format="conllu", cells=cells), number)
    return [join_cells([*row[:8], BLANK, BLANK]) for row in _word_rows(sentence)]


def write_conllx(sentences: Iterable[Sentence], path: Path, losses: Losses) -> None:
    write_blocks(path, blocks_with_skipped(sentences, _conllx_lines, *_WIDTHS))
