"""What `cross-validate` and `compare` share: options, and the showing and saving of results."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import LowresError
from ..core.protection import protecting

if TYPE_CHECKING:
    from ..evaluation.tables import Result

DEFAULT_WORK = Path(".lowres_cache")

Corpus = Annotated[list[Path], typer.Argument(help="Annotated files, or folders of them.")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same samples and models.")]
GoldTags = Annotated[
    bool, typer.Option("--gold-tags", help="Give the test words' tags and lemmas; train no tagger.")
]
CoarseMap = Annotated[
    Path | None, typer.Option(help="Two columns: a tag part, and its coarse tag or INFL.")
]
Lexicon = Annotated[Path | None, typer.Option(help="Three columns: a form, its root, its tags.")]
JsonFile = Annotated[
    Path | None, typer.Option("--json", help="Save every result, with scores from 0 to 1, here.")
]
ReportFile = Annotated[Path | None, typer.Option("--report", help="Save an HTML page here.")]
Work = Annotated[
    Path, typer.Option(help="The folder that keeps finished runs, so that none is made twice.")
]
Jobs = Annotated[int, typer.Option(help="Processes to train in; -1 is one a core.")]
Scheduler = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Train on this Dask scheduler's workers.")
]


def run_experiment(
    experiment: Callable[[], "Result"],
    inputs: Sequence[Path],
    *,
    json_file: Path | None,
    report_file: Path | None,
    work: Path | None,
    force: bool,
) -> None:
    """Check the outputs, and only then run the experiment."""
    from ..evaluation import report

    if json_file and report_file and json_file.resolve() == report_file.resolve():
        raise LowresError("--json and --report need a file each.")
    wanted = [(json_file, report.to_json), (report_file, report.to_html)]
    outputs = {path: render for path, render in wanted if path}
    for path in outputs:
        if work and not path.is_dir() and work.resolve().is_relative_to(path.resolve()):
            raise LowresError(f"{path} cannot be both a file and the folder for finished runs.")
    with protecting(list(map(report.report_file, outputs)), inputs, {}, force=force) as drafts:
        result = experiment()
        for draft, render in zip(drafts, outputs.values(), strict=True):
            draft.write_text(render(result), encoding="utf-8")
    typer.echo(report.to_text(result))
    for path in outputs:
        typer.echo(f"Wrote {path}")
