from pathlib import Path
from typing import Annotated

import typer

from ..core.read_options import ReadOptions
from . import options
from .decorators import reads_files


@reads_files
def convert_cli(
    inputs: Annotated[list[Path], typer.Argument(help="Files to convert, or folders of them.")],
    output: options.OutputFile,
    output_format: options.OutputFormat = None,
    keep_source: Annotated[
        bool,
        typer.Option(
            "--keep-source", help="In a DocBin, keep the source's path and unread columns."
        ),
    ] = False,
    force: options.Force = False,
    *,
    reading: ReadOptions,
) -> None:
    """Convert corpora to DocBin or another format."""
    from ..annotation.convert import convert

    convert(
        inputs, output, output_format=output_format, keep_source=keep_source, force=force, **reading
    )
    typer.echo(f"Wrote {output}")
