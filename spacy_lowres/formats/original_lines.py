"""Text formats keep each sentence's original lines, to write back what we do not interpret."""

from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from ..core.errors import LowresError
from ..core.words import BLANK
from .faults import Parsed, parse_each
from .sentence import Sentence
from .spooled_corpus import SpooledCorpus
from .text_files import PLAIN, Line, text_style, write_text


def parse_keeping_lines(
    path: Path,
    encoding: str | None,
    blocks: Iterable[list[Line]],
    parse: Callable[[list[Line]], Sentence],
    id_of: Callable[[list[Line]], str] = lambda block: BLANK,
    **layout: Any,
) -> Iterator[Parsed]:
    """Like `parse_each`, but keep the `text`, file `style` and `layout` in each `source`."""
    shared = {"style": text_style(path, encoding), **layout}

    def parse_and_keep(block: list[Line]) -> Sentence:
        sentence = parse(block)
        sentence.source |= shared | {"text": "\n".join([text for _, text in block])}
        return sentence

    return parse_each(path, blocks, parse_and_keep, id_of)


def attach_wordless_blocks(blocks: Iterable[tuple[list[Line], bool]]) -> Iterator[list[Line]]:
    """From (block, has words) pairs, yield the blocks, each wordless one joined to the last."""
    previous: list[Line] = []
    for block, has_words in blocks:
        if not has_words:
            previous += block if previous else []
            continue
        if previous:
            yield previous
        previous = block
    if previous:
        yield previous


def original_lines(sentence: Sentence) -> list[str]:
    return sentence.source["text"].split("\n")


def first_source(corpus: SpooledCorpus, format: str) -> dict[str, Any]:
    """The first sentence's `source` if it has this format. The output copies its style."""
    return corpus.first.source if corpus.first and corpus.first.format == format else {}


def write_like_source(path: Path, blocks: Iterable[list[str]], source: dict[str, Any]) -> None:
    """Write blocks of lines with the encoding and line breaks of the `source` file."""
    texts = ("\n".join(block) + "\n" for block in blocks if block)
    write_text(path, texts, source.get("style", PLAIN))


def check_unspaced(cells: Iterable[str], format: str, spaces: str = " \t\r\n") -> None:
    for cell in cells:
        if not cell.isalnum() and any(space in cell for space in spaces):
            raise LowresError(
                f"The {format} format cannot hold {cell!r}, which has a space or a line break in "
                "it. Write a sheet or CoNLL-U."
            )
