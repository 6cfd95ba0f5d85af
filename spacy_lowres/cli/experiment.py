"""The last step of `cross-validate` and `compare`: run the experiment, then show and save it."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from ..core.errors import LowresError
from ..core.protection import protecting

if TYPE_CHECKING:
    from ..evaluation.tables import Result


def run_experiment(
    experiment: Callable[[], "Result"],
    inputs: Sequence[Path],
    *,
    json_file: Path | None,
    report_file: Path | None,
    work: Path | None,
    force: bool,
) -> None:
    """Check the outputs before running the experiment, so that a refusal wastes no training."""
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
