"""Convert corpora from one format to another."""

from pathlib import Path
from typing import Unpack

from spacy.vocab import Vocab

from ..core.protection import Output, protecting
from ..core.read_options import ReadOptions
from ..documents.corpus import PathLike, Source, items_of, read_all, write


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
    with protecting([Output(Path(output))], items, reading, force=force) as [draft]:
        write(
            read_all(items, Vocab(), **reading),
            draft,
            format=output_format,
            keep_source=keep_source,
        )
