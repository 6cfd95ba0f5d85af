from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import check_choice
from ..core.protection import Output, protecting
from ..core.read_options import ReadOptions
from .annotate import Jobs, Mark
from .file_lists import file_list
from .shell import Force, Model, OutputFormat, reads_files


@reads_files
def suggest(
    model: Model,
    pool: Annotated[
        list[Path], typer.Argument(help="Corpora or raw text files, or folders of them.")
    ],
    n: Annotated[
        int | None, typer.Option("-n", help="How many sentences; 50 unless --words is given.")
    ] = None,
    output: Annotated[Path, typer.Option("--output", "-o", help="The file to write.")] = Path(
        "suggested.conllu"
    ),
    words: Annotated[int | None, typer.Option(help="Pick at most this many words.")] = None,
    exclude: Annotated[
        list[Path] | None, file_list("Pick nothing that these have, such as the corpus.")
    ] = None,
    strategy: Annotated[
        str | None, typer.Option(help="common (the default), diverse, uncertain or random.")
    ] = None,
    seed: Annotated[int, typer.Option(help="For the random strategy.")] = 0,
    mark: Mark = False,
    jobs: Jobs = 1,
    output_format: OutputFormat = None,
    force: Force = False,
    *,
    reading: ReadOptions,
) -> None:
    """Pick the sentences most worth annotating next, and write them pre-annotated."""
    from ..annotation import marks
    from ..annotation import suggest as suggesting
    from ..annotation.inputs import inputs_of
    from ..annotation.targets import file_format
    from ..documents.corpus import write
    from ..formats.registry import FORMATS

    with protecting([Output(output)], [*pool, *(exclude or ())], reading, force=force) as [draft]:
        format = output_format or file_format(output, next(inputs_of(pool, reading)))
        check_choice("output format", format, FORMATS)
        if mark:
            marks.check_format(output, format)
        picks = suggesting.suggest(
            model,
            pool,
            n,
            words=words,
            exclude=exclude or (),
            strategy=strategy,
            seed=seed,
            mark=mark,
            jobs=jobs,
            **reading,
        )
        write(picks, draft, format=format)
    typer.echo(f"Wrote {output}")
