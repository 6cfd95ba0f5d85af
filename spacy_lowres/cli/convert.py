from pathlib import Path
from typing import Annotated

import typer

from ..core.read_options import ReadOptions
from .shell import Force, OutputFormat, reads_files


@reads_files
def convert(
    inputs: Annotated[list[Path], typer.Argument(help="Files to convert, or folders of them.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")],
    output_format: OutputFormat = None,
    keep_source: Annotated[
        bool,
        typer.Option(
            "--keep-source", help="In a DocBin, keep the source's path and unread columns."
        ),
    ] = False,
    force: Force = False,
    *,
    reading: ReadOptions,
) -> None:
    """Convert corpora to DocBin or another format."""
    from ..annotation import convert as conversion

    conversion.convert(
        inputs, output, output_format=output_format, keep_source=keep_source, force=force, **reading
    )
    typer.echo(f"Wrote {output}")
