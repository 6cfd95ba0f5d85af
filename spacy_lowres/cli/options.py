"""The arguments and options that several commands share."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import LowresError

DEFAULT_WORK = Path(".lowres_cache")

Model = Annotated[str, typer.Argument(help="A model's folder, or an installed model's name.")]
OutputFormat = Annotated[
    str | None, typer.Option(help="The output's format, where its extension leaves doubt.")
]
Force = Annotated[
    bool, typer.Option("--force", help="Replace an existing file, though it may hold work.")
]
Inputs = Annotated[
    list[Path], typer.Argument(help="Corpora or raw text files, or folders of them.")
]
OutputFile = Annotated[Path, typer.Option("--output", "-o", help="The file to write.")]
AnalysisJobs = Annotated[int, typer.Option(help="Processes to analyse in; -1 is one a core.")]

Preset = Annotated[str | None, typer.Option(help="accurate (the default), fast, or a paper's.")]
Config = Annotated[Path | None, typer.Option(help="A config file, instead of a preset.")]
Folds = Annotated[int, typer.Option(help="The number of folds.")]
Corpus = Annotated[list[Path], typer.Argument(help="Annotated files, or folders of them.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same samples and models.")]
GoldTags = Annotated[
    bool, typer.Option("--gold-tags", help="Give the test words' tags and lemmas; train no tagger.")
]
CoarseMap = Annotated[
    Path | None, typer.Option(help="Two columns: a tag part, and its coarse tag or INFL.")
]
LexiconFile = Annotated[
    Path | None, typer.Option(help="A LIFT dictionary, or three columns: form, root, tags.")
]
JsonFile = Annotated[
    Path | None, typer.Option("--json", help="Save every result, with scores from 0 to 1, here.")
]
ReportFile = Annotated[Path | None, typer.Option("--report", help="Save an HTML page here.")]
Work = Annotated[
    Path, typer.Option(help="The folder that keeps finished runs, so that none is made twice.")
]
TrainingJobs = Annotated[int, typer.Option(help="Processes to train in; -1 is one a core.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Train on this Dask scheduler's workers.")
]

_unit_option = partial(typer.Option, rich_help_panel="Mixed units")
UnitFiles = Annotated[
    list[str] | None,
    _unit_option(
        "--unit",
        metavar="KIND=PATH",
        help="The kind of unit in one of the corpus's files or folders, such as line=lines.tsv.",
    ),
]
TrainUnits = Annotated[
    list[str] | None,
    _unit_option(
        "--train-unit",
        metavar="KIND",
        help="Train on this kind of unit. Once a kind; by default all.",
    ),
]
TestUnit = Annotated[
    str | None, _unit_option("--test-unit", metavar="KIND", help="Test on this kind only.")
]
Balance = Annotated[bool, _unit_option("--balance", help="Train on the same number of each kind.")]
MaxUnits = Annotated[
    int | None, _unit_option("--max-units", help="Train on at most this many, drawn at random.")
]


def unit_files(values: list[str] | None) -> dict[str | os.PathLike[str], str]:
    """Parse the values of `--unit` into the mapping that `read_units` takes."""
    files: dict[str | os.PathLike[str], str] = {}
    for value in values or ():
        kind, _, path = value.partition("=")
        if not kind or not path:
            raise LowresError(f"--unit takes KIND=PATH, such as line=lines.tsv, not {value!r}.")
        if files.setdefault(Path(path).expanduser(), kind) != kind:
            raise LowresError(f"--unit gives {path} two kinds.")
    return files
