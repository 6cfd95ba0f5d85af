"""The file formats, each read into and written from `Sentence`."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..core.errors import CorpusError, Fault
from ..core.layers import LAYERS
from ..core.progress import logger
from ..core.read_options import ReadOptions
from . import interlinear
from .columns import conll, plain, ssf, tagged, vertical
from .detection import DOCBIN, check_rereadable, input_format
from .faults import Faulty, Parsed
from .interlinear.elan_reader import read_elan
from .interlinear.elan_writer import write_elan
from .interlinear.flextext_reader import read_flextext
from .interlinear.flextext_writer import write_flextext
from .interlinear.rows_files import ROW_FORMATS
from .interlinear.rows_reader import read_rows
from .interlinear.rows_writer import write_rows
from .interlinear.toolbox_reader import read_toolbox
from .interlinear.toolbox_writer import write_toolbox
from .joining import joined
from .losses import Losses
from .sentence import Sentence
from .sheets.delimited import read_delimited, write_delimited
from .sheets.reader import SHEET_FORMATS
from .sheets.workbook import read_workbook, write_workbook
from .skipped import carrying_skipped
from .text_files import text_style, write_text
from .xml import tei_reader
from .xml.tei_writer import write_tei


class Format(NamedTuple):
    """A file format's reader and writer.

    holds: the layers that it can store. A single tag column counts as both UPOS and XPOS, because
        `SpooledCorpus.tags` reports whichever is lost.
    compatible: other formats whose sentences it writes back with all that their source had.
    """

    read: Callable[[Path, ReadOptions], Iterator[Parsed]]
    write: Callable[[Iterable[Sentence], Path, Losses], None]
    holds: Collection[str]
    compatible: Collection[str] = ()


def _delimited(format: str) -> Format:
    read, write = partial(read_delimited, format=format), partial(write_delimited, format=format)
    return Format(read, write, LAYERS, SHEET_FORMATS)


_FORMATS = {
    "conllu": Format(partial(conll.read_conll, format="conllu"), conll.write_conllu, LAYERS),
    "conllup": Format(partial(conll.read_conll, format="conllu"), conll.write_conllu_plus, LAYERS),
    "conllx": Format(
        partial(conll.read_conll, format="conllx"), conll.write_conllx, conll.CONLLX_HOLDS
    ),
    "columns": Format(plain.read_columns, plain.write_columns, plain.HOLDS),
    "csv": _delimited("csv"),
    "tsv": _delimited("tsv"),
    "xlsx": Format(read_workbook, write_workbook, LAYERS, SHEET_FORMATS),
    "tagged": Format(tagged.read_tagged, tagged.write_tagged, tagged.HOLDS),
    "vertical": Format(vertical.read_vertical, vertical.write_vertical, vertical.HOLDS),
    "ssf": Format(ssf.read_ssf, ssf.write_ssf, ssf.HOLDS),
    "toolbox": Format(read_toolbox, write_toolbox, interlinear.HOLDS),
    "flextext": Format(read_flextext, write_flextext, interlinear.FLEXTEXT_HOLDS),
    **{
        name: Format(read_rows, partial(write_rows, format=name), interlinear.HOLDS)
        for name in ROW_FORMATS
    },
    "elan": Format(read_elan, write_elan, interlinear.HOLDS),
    "tei": Format(tei_reader.read_tei, write_tei, tei_reader.HOLDS),
}
FORMATS = (*_FORMATS, DOCBIN)
# These have an element for each morpheme, so a word's tiers must have a part for each.
MORPHEME_FORMATS = ("flextext", "elan")
_CONLL_FORMATS, _XML_FORMATS = ("conllu", "conllup", "conllx"), ("flextext", "elan", "tei")


def layers_held(format: str) -> Collection[str]:
    return _FORMATS[format].holds


def parse_file(path: Path, reading: ReadOptions) -> Iterator[Parsed]:
    """Yield each of a file's sentences, or a `Faulty` where one cannot be read."""
    check_rereadable(path)
    return _FORMATS[input_format(path, reading)].read(path, reading)


def read_sentences(
    path: Path, reading: ReadOptions, *, carry_skipped: bool = False
) -> Iterator[Sentence]:
    """Yield a file's sentences. Its faults are raised together, unless `skip_invalid` is set.

    carry_skipped: attach the lines of faulty sentences to their valid neighbours, so that writing
        the corpus back in the same format loses nothing.
    """
    parsed = parse_file(path, reading)
    return _valid_sentences(path, carrying_skipped(parsed) if carry_skipped else parsed, reading)


def read_parses(path: Path, reading: ReadOptions) -> Iterator[Sentence]:
    """Like `read_sentences`, for a parser's output, whose heads need not form a tree."""
    parsed = parse_file(path, reading)
    results = ((each.sentence or each) if isinstance(each, Faulty) else each for each in parsed)
    return _valid_sentences(path, results, reading)


def _valid_sentences(
    path: Path, results: Iterable[Parsed], reading: ReadOptions
) -> Iterator[Sentence]:
    faults: list[Fault] = []
    n_faulty, skips = 0, reading.get("skip_invalid")
    try:
        for parsed in results:
            if not isinstance(parsed, Sentence):
                faults += parsed.faults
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
    """Write what the format can hold, and warn of what it cannot."""
    losses = Losses(format, _FORMATS[format].holds)
    _FORMATS[format].write(_to_write(sentences, format, losses), path, losses)
    losses.report()


def write_back(
    sentences: Iterable[Sentence], path: Path, source: Path, reading: ReadOptions
) -> ReadOptions:
    """Write a file's sentences in its own format and style. Return the options that read them."""
    format = str(reading["format"])
    write_sentences(sentences, path, format)
    if format in _CONLL_FORMATS:  # Their writers give UTF-8 with plain line breaks, as UD asks.
        write_text(path, [path.read_text("utf-8")], text_style(source, reading.get("encoding")))
    return reading | {"encoding": None} if format in _XML_FORMATS else reading


def as_conllu(sentences: Iterable[Sentence]) -> str:
    """The text of the CoNLL-U file that `write_sentences` would write."""
    losses = Losses("conllu", LAYERS)
    text = conll.conllu_text(_to_write(sentences, "conllu", losses))
    losses.report()
    return text


def _to_write(sentences: Iterable[Sentence], format: str, losses: Losses) -> Iterator[Sentence]:
    """Join the sentences of several files, and note what they lose in that format."""
    _, _, holds, compatible = _FORMATS[format]
    for sentence in joined(sentences, holds, losses):
        if sentence.format == format or sentence.format in compatible:
            losses.note_given_back(sentence)
        else:
            losses.note_rebuilt(sentence)
        yield sentence
