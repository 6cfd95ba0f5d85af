"""The options for corpora of mixed units, which training and the experiments share."""

import os
from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import LowresError

_PANEL = "Mixed units"

UnitFiles = Annotated[
    list[str] | None,
    typer.Option(
        "--unit",
        metavar="KIND=PATH",
        help="The kind of unit in one of the corpus's files or folders, such as line=lines.tsv.",
        rich_help_panel=_PANEL,
    ),
]
TrainUnits = Annotated[
    list[str] | None,
    typer.Option(
        "--train-unit",
        metavar="KIND",
        help="Train on this kind of unit. Once a kind; by default all.",
        rich_help_panel=_PANEL,
    ),
]
TestUnit = Annotated[
    str | None,
    typer.Option(
        "--test-unit", metavar="KIND", help="Test on this kind only.", rich_help_panel=_PANEL
    ),
]
Balance = Annotated[
    bool,
    typer.Option(
        "--balance", help="Train on the same number of each kind.", rich_help_panel=_PANEL
    ),
]
MaxUnits = Annotated[
    int | None,
    typer.Option(
        "--max-units", help="Train on at most this many, drawn at random.", rich_help_panel=_PANEL
    ),
]


def unit_files(marks: list[str] | None) -> dict[str | os.PathLike[str], str]:
    """The values of `--unit`, as `read_units` takes them."""
    files: dict[str | os.PathLike[str], str] = {}
    for mark in marks or ():
        kind, _, path = mark.partition("=")
        if not kind or not path:
            raise LowresError(f"--unit takes KIND=PATH, such as line=lines.tsv, not {mark!r}.")
        if files.setdefault(Path(path).expanduser(), kind) != kind:
            raise LowresError(f"--unit gives {path} two kinds.")
    return files
