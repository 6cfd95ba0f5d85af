from pathlib import Path
from typing import Annotated

import typer

from ..core.read_options import ReadOptions
from . import options
from .decorators import reads_files
from .file_lists import file_list


@reads_files
def combine_cli(
    inputs: Annotated[
        list[Path], typer.Argument(help="Each parser's output for the same sentences.")
    ],
    output: options.OutputFile,
    gold: Annotated[
        Path | None, typer.Option(help="A treebank that the parsers have not seen, to fit the SVM.")
    ] = None,
    tuning: Annotated[
        list[Path] | None, file_list("Each parser's output for --gold, in the inputs' order.")
    ] = None,
    save_svm: Annotated[Path | None, typer.Option(help="Save the fitted SVM here.")] = None,
    svm: Annotated[Path | None, typer.Option(help="Use an SVM that was saved before.")] = None,
    seed: Annotated[int, typer.Option(help="The same seed gives the same SVM.")] = 0,
    output_format: options.OutputFormat = None,
    force: options.Force = False,
    *,
    reading: ReadOptions,
) -> None:
    """Combine several parsers' files into one, by vote or by an SVM on their agreement."""
    from ..annotation.combine import combine

    combine(
        inputs,
        output,
        gold=gold,
        tuning=tuning or (),
        svm=svm,
        save_svm=save_svm,
        seed=seed,
        output_format=output_format,
        force=force,
        **reading,
    )
    typer.echo(f"Wrote {output}")
    if save_svm:
        typer.echo(f"Saved the SVM to {save_svm}")
