"""Convert corpora from one format to another."""

from pathlib import Path
from typing import Unpack

from spacy.vocab import Vocab

from ..core.protection import Output, protecting
from ..core.read_options import ReadOptions
from ..documents.corpus import PathLike, Source, items_of, read_all, write
from ..formats.detection import EXTENSIONS
from ..formats.sheets.reader import SHEET_FORMATS


def convert(
    inputs: Source,
    output: PathLike,
    *,
    output_format: str | None = None,
    keep_source: bool = False,
    force: bool = False,
    **reading: Unpack[ReadOptions],
) -> None:
    """Write all the inputs as one file.

    inputs: a file or folder, or any mix of those and Docs.
    output_format: by default the output's extension tells.
    keep_source: have a DocBin keep each source's path, and the parts that we do not read.
    force: allow replacing a file that exists.
    """
    items = list(items_of(inputs))
    formats = [output_format] if output_format else EXTENSIONS.get(Path(output).suffix.lower(), ())
    may_be_sheet = any(format in SHEET_FORMATS for format in formats)
    with protecting([Output(Path(output))], items, reading, force=force) as [draft]:
        write(
            read_all(items, Vocab(), needs_digests=may_be_sheet, **reading),
            draft,
            format=output_format,
            keep_source=keep_source,
        )
