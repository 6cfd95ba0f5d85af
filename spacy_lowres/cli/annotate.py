from pathlib import Path
from typing import Annotated

import typer

from ..read_options import ReadOptions
from .shell import Force, Model, OutputFormat, protect_inputs, reads_files


@reads_files
def annotate(
    model: Model,
    inputs: Annotated[
        list[Path], typer.Argument(help="Corpora or raw text files, or folders of them.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")],
    replace_annotations: Annotated[
        bool, typer.Option("--replace-annotations", help="Predict filled cells too.")
    ] = False,
    output_format: OutputFormat = None,
    force: Force = False,
    *,
    reading: ReadOptions,
) -> None:
    """Fill in the blank cells of a corpus, or analyse raw text."""
    from .. import annotation

    protect_inputs(output, [*inputs, Path(model)], force=force)
    annotation.annotate(
        model,
        inputs,
        output,
        replace_annotations=replace_annotations,
        output_format=output_format,
        **reading,
    )
    typer.echo(f"Wrote {output}")
