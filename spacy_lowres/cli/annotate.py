import gc
from typing import Annotated

import typer

from ..core.read_options import ReadOptions
from . import options
from .decorators import reads_files


@reads_files
def annotate_cli(
    model: options.Model,
    inputs: options.Inputs,
    # Not a Path, which would drop the slash that marks a folder.
    output: Annotated[
        str,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="A file for all the inputs together, or a folder for each in its own format.",
        ),
    ],
    replace_annotations: Annotated[
        bool, typer.Option("--replace-annotations", help="Predict filled cells too.")
    ] = False,
    mark: Annotated[
        bool, typer.Option("--mark", help="Note in MISC which cells were filled, and how surely.")
    ] = False,
    jobs: options.AnalysisJobs = 1,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Analyse on this Dask scheduler's workers."),
    ] = None,
    output_format: options.OutputFormat = None,
    force: options.Force = False,
    *,
    reading: ReadOptions,
) -> None:
    """Fill in the blank cells of a corpus, or analyse raw text."""
    from ..annotation.annotate import annotate

    gc.freeze()  # Garbage collection over the libraries' objects would take a tenth of the time.
    written = annotate(
        model,
        inputs,
        output,
        replace_annotations=replace_annotations,
        mark=mark,
        jobs=jobs,
        scheduler=scheduler,
        output_format=output_format,
        force=force,
        **reading,
    )
    what = written[0] if len(written) == 1 else f"{len(written)} files in {output}"
    typer.echo(f"Wrote {what}")
