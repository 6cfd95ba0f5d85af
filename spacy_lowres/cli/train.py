import configparser
from pathlib import Path
from typing import Annotated

import typer

from ..core.config_paths import named_paths
from ..core.errors import check_seed
from ..core.read_options import ReadOptions
from . import options
from .decorators import reads_files
from .file_lists import file_list


@reads_files
def train_cli(
    corpus: options.Corpus,
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the model.")],
    preset: options.Preset = None,
    config: options.Config = None,
    lang: Annotated[
        str | None, typer.Option(help="The language's code, whether or not spaCy knows it.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same model.")] = None,
    coarse_map: options.CoarseMap = None,
    lexicon: options.LexiconFile = None,
    raw: Annotated[list[Path] | None, file_list("Unannotated text.")] = None,
    donor: Annotated[
        list[Path] | None, file_list("Annotated corpora of a related language.")
    ] = None,
    init_from: Annotated[
        str | None, typer.Option(help="An earlier model to start from, which is quicker.")
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(help="A Hugging Face encoder's name or folder.")
    ] = None,
    distill: Annotated[
        bool,
        typer.Option(
            "--distill", help="Learn from a stronger model's annotation of the --raw text."
        ),
    ] = False,
    device: Annotated[str | None, typer.Option(help="cpu (the default) or cuda.")] = None,
    unit: options.UnitFiles = None,
    train_unit: options.TrainUnits = None,
    balance: options.Balance = False,
    max_units: options.MaxUnits = None,
    force: options.Force = False,
    *,
    reading: ReadOptions,
) -> None:
    """Train every layer that a corpus has."""
    from ..training.model_folder import replacing_model
    from ..training.train import train
    from ..training.units import read_units, select_units

    check_seed(seed or 0)
    raw, donor = raw or [], donor or []
    inputs = [*corpus, *raw, *donor, config, coarse_map, lexicon, *_paths_in_config(config)]
    with replacing_model(output, filter(None, inputs), force=force) as draft:
        docs = read_units(corpus, options.unit_files(unit), **reading)
        nlp = train(
            select_units(docs, train_unit or (), balance=balance, limit=max_units, seed=seed or 0),
            preset,
            config=config,
            lang=lang,
            seed=seed,
            coarse_map=coarse_map,
            lexicon=lexicon,
            raw=raw,
            donor=donor,
            init_from=init_from,
            encoder=encoder,
            distill=distill,
            device=device,
            encoding=reading.get("encoding"),
            skip_invalid=reading.get("skip_invalid", False),
        )
        nlp.to_disk(draft)
    typer.echo(f"Saved the model to {output}")


def _paths_in_config(config: Path | None) -> list[Path]:
    from spacy.util import load_config

    try:
        return list(named_paths(load_config(config, interpolate=True))) if config else []
    except (OSError, ValueError, configparser.Error):  # Training will say what is wrong with it.
        return []
