import json
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

from ..outputs import replacing
from ..read_options import ReadOptions
from .protection import protect_inputs
from .shell import Force, Model, reads_files


@reads_files
def evaluate(
    model: Model,
    gold: Annotated[Path, typer.Argument(help="An annotated file, or a folder of them.")],
    json_file: Annotated[
        Path | None, typer.Option("--json", help="Also save the scores, from 0 to 1, here.")
    ] = None,
    raw_text: Annotated[
        bool, typer.Option("--raw-text", help="Start from the text, not from the gold words.")
    ] = False,
    force: Force = False,
    *,
    reading: ReadOptions,
) -> None:
    """Score a model against an annotated corpus."""
    from ..evaluation import scores as scoring
    from ..evaluation.tables import score_title

    if json_file:
        protect_inputs(json_file, [gold, Path(model)], force=force)
    with replacing(json_file) if json_file else nullcontext() as draft:
        scores = scoring.evaluate(model, gold, raw_text=raw_text, **reading)
        for name, score in scores.items():
            typer.echo(f"{score_title(name):<16}{100 * score:7.2f}")
        if draft:
            draft.write_text(json.dumps(scores, indent=2) + "\n", encoding="utf-8")
