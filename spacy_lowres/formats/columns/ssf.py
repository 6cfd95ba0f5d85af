"""Shakti Standard Format: words and chunk brackets, with their categories and features."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ...core.errors import LowresError
from ...core.read_options import ReadOptions
from ...core.words import BLANK, Words
from ...tagging import bio
from ...tagging.tag_columns import are_mostly_upos
from ..faults import LineError, Parsed, add_line, parse_lines
from ..losses import Losses
from ..original_lines import check_unspaced, first_source, original_lines, write_like_source
from ..sentence import Sentence
from ..skipped import blocks_with_skipped
from ..spooled_corpus import SpooledCorpus, check_same_words, spool_corpus
from ..tag_cells import tagged_sentence
from ..text_files import Line, read_lines
from .markers import marked_comments, parse_marked_file, unread_markers, with_id

HOLDS = ("upos", "xpos", "lemma", "chunk", "sent_id")

SENTENCE_START = re.compile(r"\s*<Sentence\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"\s*</Sentence", re.IGNORECASE)
_OPEN, _CLOSE = "((", "))"
# Some tools put a bracket of this category around the whole sentence.
_WHOLE = "SSF"
_ADDRESS = re.compile(r"[0-9]+(\.[0-9]+)*")
# The root is the first of the abbreviated features, and may itself be a comma.
_ROOT = re.compile(r"""\baf=(["'])(.[^,]*?|)(?=(?:,[^,]*?){7}\1(?:\s|/?>))""")


class _Node(NamedTuple):
    """A word or a bracket."""

    address: str
    token: str
    category: str
    features: str

    def line(self) -> str:
        return "\t".join(self).rstrip("\t")


class _Tree(NamedTuple):
    """One sentence's words and brackets. All positions are indices into its lines.

    words: the position of each word.
    chunks: the positions of each outermost chunk's opening and closing bracket.
    """

    nodes: dict[int, _Node]
    words: list[int]
    chunks: dict[bio.Chunk, tuple[int, int]]

    def labels(self) -> list[str]:
        labels = [bio.OUTSIDE if self.chunks else BLANK] * len(self.words)
        for start, end, kind in self.chunks:
            labels[start:end] = [bio.label(bio.INSIDE, kind)] * (end - start)
            labels[start] = bio.label(bio.BEGIN, kind)
        return labels


def _parse_node(number: int, text: str) -> _Node | None:
    if not (bare := text.strip()) or bare.startswith("<"):
        return None
    if bare.split() == [_CLOSE]:
        return _Node(BLANK, _CLOSE, BLANK, BLANK)
    cells = [cell.strip() for cell in bare.split("\t" if "\t" in bare else None, 3)]
    if len(cells) < 2 or not cells[1] or not _ADDRESS.fullmatch(cells[0]):
        raise LineError(number, f"expected an address, a token and a category, found {text!r}")
    if len(cells) > 2 and cells[2].startswith("<fs"):
        cells[2:] = BLANK, " ".join(cells[2:])
    return _Node(*cells, *[BLANK] * (4 - len(cells)))


def _parse_tree(block: Sequence[Line]) -> _Tree:
    is_inside = False
    lines = []  # Whatever stands outside <Sentence> is blanked, since it may be any text.
    for number, text in block:
        if "<" in text and (SENTENCE_START.match(text) or _SENTENCE_END.match(text)):
            is_inside = not _SENTENCE_END.match(text)
        lines.append((number, text if is_inside else BLANK))
    nodes = {i: node for i, node in enumerate(parse_lines(_parse_node, lines)) if node}
    tree = _Tree(nodes, [], {})
    opened: list[tuple[int, int]] = []
    for i, node in nodes.items():
        if node.token == _OPEN:
            opened.append((i, len(tree.words)))
        elif node.token != _CLOSE:
            tree.words.append(i)
        elif not opened:
            raise LineError(block[i][0], "this bracket closes no chunk")
        else:
            first, start = opened.pop()
            kind = nodes[first].category
            is_outermost = not opened or nodes[opened[-1][0]].category == _WHOLE
            if is_outermost and kind != _WHOLE and start < len(tree.words):
                tree.chunks[bio.Chunk(start, len(tree.words), kind)] = first, i
    if opened:
        raise LineError(block[opened[-1][0]][0], "this chunk is never closed")
    return tree


def _root(node: _Node) -> str:
    match = _ROOT.search(node.features)
    return match[2] if match else BLANK


def _has_other_features(node: _Node) -> bool:
    """Whether a node's features hold anything besides the root."""
    return bool(_ROOT.sub("", node.features).removeprefix("<fs").strip(" ,'\"/>"))


def read_ssf(path: Path, reading: ReadOptions) -> Iterator[Parsed]:
    encoding = reading.get("encoding")
    rows = (text.split() for _, text in read_lines(path, encoding) if text[:1].isdigit())
    tags = (row[2] for row in rows if len(row) > 2 and row[1] != _OPEN and row[2][:1] != "<")
    parse = partial(_parse_sentence, upos=are_mostly_upos(tags))
    return parse_marked_file(path, encoding, _blocks(path, read_lines(path, encoding)), parse)


def _blocks(path: Path, lines: Iterable[Line]) -> Iterator[tuple[list[Line], bool]]:
    block: list[Line] = []
    has_words = is_inside = False
    for line in lines:
        text = line[1].lstrip()
        starts = text[:1] == "<" and bool(SENTENCE_START.match(text))
        if has_words and (starts or (text and not is_inside)):
            yield block, True
            block, has_words = [], False
        add_line(path, block, line)
        if text[:1] == "<":
            is_inside = starts or (is_inside and not _SENTENCE_END.match(text))
        elif text and (is_inside or ("\t" in text and _ADDRESS.match(text))):
            has_words = True
    yield block, has_words


def _parse_sentence(block: list[Line], *, upos: bool) -> Sentence:
    tree = _parse_tree(block)
    if not tree.words:
        number = next(number for number, text in reversed(block) if text.strip())
        raise LineError(number, "expected words between <Sentence> and </Sentence>")
    words = [tree.nodes[i] for i in tree.words]
    unread = unread_markers(line for i, line in enumerate(block) if i not in tree.nodes)
    if any(_has_other_features(node) for node in tree.nodes.values()):
        unread.append("the features in <fs>, other than the root")
    brackets = [n for n in tree.nodes.values() if n.token == _OPEN and n.category != _WHOLE]
    if len(brackets) > len(tree.chunks):
        unread.append("the brackets inside chunks")
    return tagged_sentence(
        [word.token for word in words],
        [word.category for word in words],
        upos=upos,
        cells={"lemma": list(map(_root, words)), "chunk": tree.labels()},
        comments=marked_comments(block[: tree.words[0]]),
        unread=unread,
        format="ssf",
        lines=[block[i][0] for i in tree.words],
    )


def write_ssf(sentences: Iterable[Sentence], path: Path, losses: Losses) -> None:
    with spool_corpus(sentences, losses) as corpus:
        blocks = blocks_with_skipped(corpus, partial(_lines, corpus), "ssf")
        write_like_source(path, blocks, first_source(corpus, "ssf"))


def _with_root(node: _Node, lemma: str) -> str:
    """A node's features with the lemma as their root, unless the syntax cannot hold it."""
    if lemma == _root(node) or "," in lemma[1:]:
        return node.features
    if match := _ROOT.search(node.features):
        return node.features[: match.start(2)] + lemma + node.features[match.end(2) :]
    if "af=" in node.features:
        return node.features
    mark = '"' if "'" in lemma else "'"
    return (node.features or "<fs>").replace("<fs", f"<fs af={mark}{lemma},,,,,,,{mark}", 1)


def _lines(corpus: SpooledCorpus, sentence: Sentence, number: int) -> list[str]:
    tags = corpus.tags(sentence)
    check_unspaced([*sentence.forms, *tags, *sentence.cells["lemma"]], "ssf", "\t\r\n")
    if sentence.format == "ssf":
        lines = with_id(original_lines(sentence), sentence.value("sent_id"))
    else:
        name = re.sub("[\"'>]", "_", sentence.value("sent_id") or str(number))
        words = [f"{i}\t{form}" for i, form in enumerate(sentence.forms, 1)]
        if brackets := {_OPEN, _CLOSE}.intersection(sentence.forms):
            raise LowresError(f"The ssf format cannot hold the word {min(brackets)}.")
        lines = [f"<Sentence id='{name}'>", *words, "</Sentence>", BLANK]
    tree = _parse_tree(list(enumerate(lines)))
    check_same_words(sentence, [tree.nodes[i].token for i in tree.words])
    for i, tag, lemma in zip(tree.words, tags, sentence.cells["lemma"], strict=True):
        old = tree.nodes[i]
        tree.nodes[i] = new = old._replace(category=tag, features=_with_root(old, lemma))
        if _root(new) != lemma:
            corpus.losses.add("lemmas with a comma or quotation marks")
        if new != old:
            lines[i] = new.line()
    if sentence.cells["chunk"] != tree.labels():
        lines[min(tree.nodes) : max(tree.nodes) + 1] = _rechunked_lines(tree, sentence)
    return lines


def _rechunked_lines(tree: _Tree, sentence: Sentence) -> Iterator[str]:
    """Bracket and renumber the words. An unchanged chunk keeps its features and inner brackets."""
    labels = np.array(sentence.cells["chunk"], dtype=object)
    chunks = {c.start: c for c in bio.find_chunks(Words.from_sentences([sentence.forms]), labels)}
    old = {chunk[:2]: span for chunk, span in tree.chunks.items()}
    nodes: list[_Node] = []
    start = 0
    while start < len(sentence):
        _, end, kind = chunks.get(start, (start, start + 1, BLANK))
        words = [tree.nodes[i] for i in tree.words[start:end]]
        if start not in chunks:
            nodes += words
        elif span := old.get((start, end)):
            opening, *rest = (tree.nodes[i] for i in range(span[0], span[1] + 1) if i in tree.nodes)
            nodes += [opening._replace(category=kind), *rest]
        else:
            nodes += [_Node(BLANK, _OPEN, kind, BLANK), *words, _Node(BLANK, _CLOSE, BLANK, BLANK)]
        start = end
    counts = [0]
    for node in nodes:
        if node.token == _CLOSE:
            counts.pop()
            yield node.line()
            continue
        counts[-1] += 1
        yield node._replace(address=".".join(map(str, counts))).line()
        counts += [0] * (node.token == _OPEN)
