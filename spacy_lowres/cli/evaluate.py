import json
from pathlib import Path
from typing import Annotated

import typer

from ..outputs import replacing
from .shell import Encoding, Force, Format, Model, protect_inputs

_TITLES = {
    "token_f": "Tokens",
    "word_f": "Words",
    "sents_f": "Sentences",
    "pos_acc": "UPOS",
    "tag_acc": "XPOS",
    "morph_acc": "FEATS",
    "fine_acc": "Fine tag",
    "known_acc": "  known words",
    "unknown_acc": "  unknown words",
    "lemma_acc": "Lemma",
    "chunk_p": "Chunk precision",
    "chunk_r": "Chunk recall",
    "chunk_f": "Chunk F1",
    "chunk_acc": "Chunk labels",
    "dep_uas": "UAS",
    "dep_las": "LAS",
}


def evaluate(
    model: Model,
    gold: Annotated[Path, typer.Argument(help="An annotated file, or a folder of them.")],
    json_file: Annotated[
        Path | None, typer.Option("--json", help="Also save the scores, from 0 to 1, here.")
    ] = None,
    raw_text: Annotated[
        bool, typer.Option("--raw-text", help="Start from the text, not from the gold words.")
    ] = False,
    format: Format = None,
    encoding: Encoding = "utf-8",
    force: Force = False,
) -> None:
    """Score a model against an annotated corpus."""
    from ..evaluation import scores as scoring

    if json_file:
        protect_inputs(json_file, [gold, Path(model)], force=force)
    scores = scoring.evaluate(model, gold, raw_text=raw_text, format=format, encoding=encoding)
    for name, score in scores.items():
        typer.echo(f"{_TITLES[name]:<16}{100 * score:7.2f}")
    if json_file:
        with replacing(json_file) as draft:
            draft.write_text(json.dumps(scores, indent=2) + "\n", encoding="utf-8")
