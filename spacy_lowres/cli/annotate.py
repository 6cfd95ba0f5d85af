import gc
from pathlib import Path
from typing import Annotated

import typer

from ..core.read_options import ReadOptions
from .shell import Force, Model, OutputFormat, reads_files

Mark = Annotated[
    bool, typer.Option("--mark", help="Note in MISC which cells were filled, and how surely.")
]
Jobs = Annotated[int, typer.Option(help="Processes to analyse in; -1 is one a core.")]


@reads_files
def annotate(
    model: Model,
    inputs: Annotated[
        list[Path], typer.Argument(help="Corpora or raw text files, or folders of them.")
    ],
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
    mark: Mark = False,
    jobs: Jobs = 1,
    scheduler: Annotated[
        str | None,
        typer.Option(metavar="ADDRESS", help="Analyse on this Dask scheduler's workers."),
    ] = None,
    output_format: OutputFormat = None,
    force: Force = False,
    *,
    reading: ReadOptions,
) -> None:
    """Fill in the blank cells of a corpus, or analyse raw text."""
    from ..annotation import annotate as annotation

    gc.freeze()  # Looking through the libraries' objects again and again takes a tenth of the time.
    written = annotation.annotate(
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
