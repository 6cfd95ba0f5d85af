from pathlib import Path
from typing import Annotated

import typer

from .shell import Encoding, Force, Format, OutputFormat, protect_inputs


def convert(
    inputs: Annotated[list[Path], typer.Argument(help="Files to convert, or folders of them.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")],
    format: Format = None,
    output_format: OutputFormat = None,
    encoding: Encoding = "utf-8",
    force: Force = False,
) -> None:
    """Convert corpora to DocBin or another format."""
    from spacy.vocab import Vocab

    from ..corpus import read_all, write

    protect_inputs(output, inputs, force=force)
    write(read_all(inputs, Vocab(), format=format, encoding=encoding), output, format=output_format)
    typer.echo(f"Wrote {output}")
