from pathlib import Path
from typing import Annotated

import typer

from ..core.protection import protecting
from ..core.read_options import ReadOptions
from . import options
from .decorators import reads_files


@reads_files
def evaluate_cli(
    model: options.Model,
    gold: Annotated[Path, typer.Argument(help="An annotated file, or a folder of them.")],
    json_file: Annotated[
        Path | None, typer.Option("--json", help="Also save the scores, from 0 to 1, here.")
    ] = None,
    raw_text: Annotated[
        bool, typer.Option("--raw-text", help="Start from the text, not from the gold words.")
    ] = False,
    parts: Annotated[
        bool, typer.Option("--parts", help="Also score each tagger, parser member and their vote.")
    ] = False,
    force: options.Force = False,
    *,
    reading: ReadOptions,
) -> None:
    """Score a model against an annotated corpus."""
    from ..evaluation.evaluate import evaluate
    from ..evaluation.report import report_file, scores_to_json, scores_to_text

    outputs = [report_file(json_file)] if json_file else []
    with protecting(outputs, [gold], reading, force=force) as drafts:
        scores = evaluate(model, gold, raw_text=raw_text, parts=parts, **reading)
        typer.echo(scores_to_text(scores))
        for draft in drafts:
            draft.write_text(scores_to_json(scores), encoding="utf-8")
