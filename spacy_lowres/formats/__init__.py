"""The file formats, each read into and written from `Sentence`."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..errors import CorpusError, Fault
from ..progress import logger
from ..read_options import ReadOptions
from .columns import read_columns, write_columns
from .conll import read_conll, write_conllu, write_conllx
from .delimited import read_delimited, write_delimited
from .detection import DOCBIN, EXTENSIONS, check_rereadable, input_format, output_format
from .faults import Parsed
from .flextext import read_flextext, write_flextext
from .layers import filled_layers
from .sentence import Sentence
from .ssf import read_ssf, write_ssf
from .tagged import read_tagged, write_tagged
from .tei import read_tei, write_tei
from .toolbox import read_toolbox, write_toolbox
from .workbook import read_workbook, write_workbook

__all__ = [
    "DOCBIN",
    "EXTENSIONS",
    "FORMATS",
    "input_format",
    "output_format",
    "parse_file",
    "read_sentences",
    "write_sentences",
]

_LAYER_NAMES = {"lemma": "lemmas", "feats": "features", "head": "trees", "chunk": "chunks"}


class Format(NamedTuple):
    """holds: the layers that it has a place for, besides a tag."""

    read: Callable[[Path, ReadOptions], Iterator[Parsed]]
    write: Callable[[Iterable[Sentence], Path], None]
    holds: Collection[str] = tuple(_LAYER_NAMES)


_FORMATS = {
    "conllu": Format(partial(read_conll, format="conllu"), write_conllu),
    "conllx": Format(partial(read_conll, format="conllx"), write_conllx),
    "columns": Format(read_columns, write_columns, ["chunk"]),
    "csv": Format(partial(read_delimited, format="csv"), partial(write_delimited, format="csv")),
    "tsv": Format(partial(read_delimited, format="tsv"), partial(write_delimited, format="tsv")),
    "xlsx": Format(read_workbook, write_workbook),
    "tagged": Format(read_tagged, write_tagged, []),
    "ssf": Format(read_ssf, write_ssf, ["lemma", "chunk"]),
    "toolbox": Format(read_toolbox, write_toolbox, []),
    "flextext": Format(read_flextext, write_flextext, []),
    "tei": Format(read_tei, write_tei, ["lemma", "feats"]),
}
FORMATS = (*_FORMATS, DOCBIN)


def parse_file(path: Path, reading: ReadOptions) -> Iterator[Parsed]:
    """Each sentence, or the faults in its place."""
    check_rereadable(path)
    return _FORMATS[input_format(path, reading)].read(path, reading)


def read_sentences(path: Path, reading: ReadOptions) -> Iterator[Sentence]:
    """After a fault, read on only to report the others, unless `skip_invalid` is set."""
    faults: list[Fault] = []
    n_faulty, skips = 0, reading.get("skip_invalid")
    try:
        for parsed in parse_file(path, reading):
            if not isinstance(parsed, Sentence):
                faults += parsed
                n_faulty += 1
            elif skips or not faults:
                yield parsed
    except CorpusError as error:  # The rest of the file cannot be read.
        raise CorpusError(faults + error.faults) from None
    if faults and not skips:
        raise CorpusError(faults)
    if faults:
        count = "1 faulty sentence" if n_faulty == 1 else f"{n_faulty} faulty sentences"
        logger.warning("%s\nSkipped %s in %s", CorpusError(faults), count, path)


def write_sentences(sentences: Iterable[Sentence], path: Path, format: str) -> None:
    """Write what the format can hold, and say what it cannot."""
    _, write, holds = _FORMATS[format]
    unheld = _LAYER_NAMES.keys() - holds
    lost: set[str] = set()

    def watched() -> Iterator[Sentence]:
        for sentence in sentences:
            if lost != unheld:
                lost.update(unheld & filled_layers(sentence))
            yield sentence

    write(watched(), path)
    if names := [name for layer, name in _LAYER_NAMES.items() if layer in lost]:
        logger.warning(
            "The %s format has no place for %s. CoNLL-U would keep them.", format, ", ".join(names)
        )
