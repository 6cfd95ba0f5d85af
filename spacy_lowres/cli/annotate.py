from pathlib import Path
from typing import Annotated

import typer

from .shell import Encoding, Force, Model, OutputFormat, protect_inputs


def annotate(
    model: Model,
    inputs: Annotated[
        list[Path], typer.Argument(help="Corpora or raw text files, or folders of them.")
    ],
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")],
    replace_annotations: Annotated[
        bool, typer.Option("--replace-annotations", help="Predict filled cells too.")
    ] = False,
    format: Annotated[
        str | None,
        typer.Option(
            help="The input's format, where its name and content leave doubt. Raw text is `text`, "
            "or `lines` if each line is one sentence."
        ),
    ] = None,
    output_format: OutputFormat = None,
    encoding: Encoding = "utf-8",
    force: Force = False,
) -> None:
    """Fill in the blank cells of a corpus, or analyse raw text."""
    from .. import annotation

    protect_inputs(output, [*inputs, Path(model)], force=force)
    annotation.annotate(
        model,
        inputs,
        output,
        replace_annotations=replace_annotations,
        format=format,
        output_format=output_format,
        encoding=encoding,
    )
    typer.echo(f"Wrote {output}")
