from pathlib import Path
from typing import Annotated

import typer

from ..read_options import ReadOptions
from .protection import protect_inputs
from .shell import Force, OutputFormat, reads_files


@reads_files
def convert(
    inputs: Annotated[list[Path], typer.Argument(help="Files to convert, or folders of them.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")],
    output_format: OutputFormat = None,
    force: Force = False,
    *,
    reading: ReadOptions,
) -> None:
    """Convert corpora to DocBin or another format."""
    from spacy.vocab import Vocab

    from ..corpus import read_all, write

    protect_inputs(output, inputs, force=force)
    write(read_all(inputs, Vocab(), **reading), output, format=output_format)
    typer.echo(f"Wrote {output}")
