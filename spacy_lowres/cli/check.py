from typing import TYPE_CHECKING, Annotated

import typer

from ..core.read_options import ReadOptions
from . import options
from .decorators import reads_files

if TYPE_CHECKING:
    from ..annotation.check import CheckResult, Label

_SHOWN = 20


@reads_files
def check_cli(
    corpus: options.Corpus,
    everything: Annotated[
        bool, typer.Option("--all", help=f"List every warning and rare label, not {_SHOWN}.")
    ] = False,
    *,
    reading: ReadOptions,
) -> None:
    """List a corpus's faults, and describe it. The exit status is 1 if it has any."""
    from ..annotation.check import check

    result = check(corpus, **reading)
    _describe(result)
    limit = None if everything else _SHOWN
    once = [_located(label) for label in result.seen_once]
    typos = [
        f"{_located(typo)} ({typo.count}×) looks like "
        f"{typo.usual} ({result.layers[typo.column].labels[typo.usual or '']}×)"
        for typo in result.typos
    ]
    _print_list("Not read", result.unread, limit)
    _print_list("Seen once", once, limit)
    _print_list("Possible typos", typos, None)
    _print_list("Warnings", result.warnings, limit)
    _print_list("Faults", result.faults, None)
    if result.faults:
        raise typer.Exit(1)
    typer.echo("\nNo faults.")


def _located(label: "Label") -> str:
    return f"{label.path}, line {label.line}: {label.column} {label.text}"


def _describe(result: "CheckResult") -> None:
    typer.echo(
        f"{result.sentences:,} sentences, {result.words:,} words, {result.forms:,} distinct. "
        f"The longest sentence has {result.longest_sentence:,}."
    )
    width = max(8, *map(len, result.layers), 0)
    if result.layers:
        typer.echo(f"\n{'Layer':{width}}{'Words':>10}{'Whole sentences':>17}{'Labels':>8}")
    for name, layer in result.layers.items():
        row = f"{name:{width}}{layer.words:10,}{layer.sentences:17,}{len(layer.labels) or '':8}"
        typer.echo(row.rstrip())


def _print_list(title: str, items: list, limit: int | None) -> None:
    if items:
        typer.echo(f"\n{title}: {len(items):,}")
    for item in items[:limit]:
        typer.echo(f"  {item}")
    if limit and len(items) > limit:
        typer.echo(f"  ... and {len(items) - limit:,} more, which --all lists")
