from pathlib import Path
from typing import Annotated

import typer

from ..core.read_options import ReadOptions
from .decorators import reads_files


@reads_files
def merge_cli(
    source: Annotated[Path, typer.Argument(help="The file or folder that was corrected.")],
    corrected: Annotated[list[Path], typer.Argument(help="The corrected files, or folders.")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="A file in the source's format, or a folder.")
    ],
    force: Annotated[
        bool,
        typer.Option(
            "--force",
            help="Replace an output that exists, and filled cells where there is no digest.",
        ),
    ] = False,
    *,
    reading: ReadOptions,
) -> None:
    """Carry corrections back into their source. The exit status is 1 if any were left out."""
    from ..annotation.merge import merge

    result = merge(source, corrected, output, force=force, **reading)
    for path, line, word, layer, old, new in result.changes:
        typer.echo(f"{path}, line {line}: {word} {layer} {old or '_'} -> {new or '_'}")
    n_changes = len(result.changes)
    typer.echo(f"Wrote {output}, with {n_changes:,} changed cell{'s' * (n_changes != 1)}")
    if result.unmerged:
        typer.echo(f"\nNot merged: {len(result.unmerged):,}")
        for fault in result.unmerged:
            typer.echo(f"  {fault}")
        raise typer.Exit(1)
