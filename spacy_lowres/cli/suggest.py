from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import check_choice
from ..core.protection import Output, protecting
from ..core.read_options import ReadOptions
from . import options
from .decorators import reads_files
from .file_lists import file_list


@reads_files
def suggest_cli(
    model: options.Model,
    pool: options.Inputs,
    n: Annotated[
        int | None, typer.Option("-n", help="How many sentences; 50 unless --words is given.")
    ] = None,
    output: options.OutputFile = Path("suggested.conllu"),
    words: Annotated[int | None, typer.Option(help="Pick at most this many words.")] = None,
    exclude: Annotated[
        list[Path] | None, file_list("Pick nothing that these have, such as the corpus.")
    ] = None,
    strategy: Annotated[
        str | None, typer.Option(help="common (the default), diverse, uncertain or random.")
    ] = None,
    seed: Annotated[int, typer.Option(help="For the random strategy.")] = 0,
    mark: Annotated[
        bool | None,
        typer.Option(help="Note in MISC which cells were filled; by default if the format can."),
    ] = None,
    jobs: options.AnalysisJobs = 1,
    output_format: options.OutputFormat = None,
    force: options.Force = False,
    *,
    reading: ReadOptions,
) -> None:
    """Pick the sentences most worth annotating next, and write them pre-annotated."""
    from ..annotation import marks
    from ..annotation.inputs import inputs_of
    from ..annotation.suggest import suggest
    from ..annotation.targets import file_format
    from ..documents.corpus import write
    from ..formats.registry import FORMATS

    with protecting([Output(output)], [*pool, *(exclude or ())], reading, force=force) as [draft]:
        format = output_format or file_format(output, next(inputs_of(pool, reading)))
        check_choice("output format", format, FORMATS)
        if mark:
            marks.check_format(output, format)
        picks = suggest(
            model,
            pool,
            n,
            words=words,
            exclude=exclude or (),
            strategy=strategy,
            seed=seed,
            mark=format in marks.FORMATS_WITH_MISC if mark is None else mark,
            jobs=jobs,
            **reading,
        )
        write(picks, draft, format=format)
    typer.echo(f"Wrote {output}")
