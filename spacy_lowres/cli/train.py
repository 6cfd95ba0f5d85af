from pathlib import Path
from typing import Annotated

import typer

from ..errors import LowresError, check_seed
from ..outputs import replacing
from ..read_options import ReadOptions
from .shell import Force, reads_files
from .unit_options import Balance, MaxUnits, TrainUnits, UnitFiles, unit_files

_MODEL_FILES = (
    *("config.cfg", "meta.json", "tokenizer", "*/model.npz", "*/rules.txt", ".DS_Store"),
    *("vocab/key2row", "vocab/lookups.bin", "vocab/strings.json", "vocab/vectors*"),
)


@reads_files
def train(
    corpus: Annotated[list[Path], typer.Argument(help="Annotated files, or folders of them.")],
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the model.")],
    preset: Annotated[
        str | None, typer.Option(help="accurate (the default), fast, or a paper's.")
    ] = None,
    config: Annotated[Path | None, typer.Option(help="A config file, instead of a preset.")] = None,
    lang: Annotated[
        str | None, typer.Option(help="The language's code, whether or not spaCy knows it.")
    ] = None,
    seed: Annotated[int | None, typer.Option(help="The same seed gives the same model.")] = None,
    coarse_map: Annotated[
        Path | None, typer.Option(help="Two columns: a tag part, and its coarse tag or INFL.")
    ] = None,
    lexicon: Annotated[
        Path | None, typer.Option(help="Three columns: a form, its root and its likely tags.")
    ] = None,
    raw: Annotated[
        list[Path] | None, typer.Option(help="Unannotated text. Give it once for each file.")
    ] = None,
    donor: Annotated[
        list[Path] | None, typer.Option(help="An annotated corpus of a related language.")
    ] = None,
    init_from: Annotated[
        str | None, typer.Option(help="An earlier model to start from, which is quicker.")
    ] = None,
    encoder: Annotated[
        str | None, typer.Option(help="A Hugging Face encoder's name or folder.")
    ] = None,
    device: Annotated[str | None, typer.Option(help="cpu (the default) or cuda.")] = None,
    unit: UnitFiles = None,
    train_unit: TrainUnits = None,
    balance: Balance = False,
    max_units: MaxUnits = None,
    force: Force = False,
    *,
    reading: ReadOptions,
) -> None:
    """Train every layer that a corpus has."""
    from .. import training
    from ..units import read_units, select_units

    check_seed(seed or 0)
    _protect_folder(output, corpus, force=force)
    with replacing(output) as draft:
        docs = read_units(corpus, unit_files(unit), **reading)
        nlp = training.train(
            select_units(docs, train_unit or (), balance=balance, limit=max_units, seed=seed or 0),
            preset,
            config=config,
            lang=lang,
            seed=seed,
            coarse_map=coarse_map,
            lexicon=lexicon,
            raw=raw or (),
            donor=donor or (),
            init_from=init_from,
            encoder=encoder,
            device=device,
            encoding=reading.get("encoding"),
        )
        nlp.to_disk(draft)
    typer.echo(f"Saved the model to {output}")


def _protect_folder(output: Path, corpus: list[Path], *, force: bool) -> None:
    """Training replaces the whole folder, so it may hold nothing but an earlier model of ours."""
    target = output.resolve()
    if any(path.resolve().is_relative_to(target) for path in [*corpus, Path.cwd()]):
        raise LowresError(f"{output} holds the corpus or the working folder. Choose another.")
    if force or not output.exists():
        return
    if output.is_dir():
        from ..pipeline.corrector import edited_rules

        if edited := edited_rules(output):
            raise LowresError(
                f"{edited[0]} has been edited, and training would replace it. Choose another "
                "folder, or add --force."
            )
        if _holds_only_a_model(output):
            return
    raise LowresError(
        f"{output} exists and is not just a spacy-lowres model. Choose another name, or add "
        "--force to replace it."
    )


def _holds_only_a_model(folder: Path) -> bool:
    files = [file.relative_to(folder) for file in folder.rglob("*") if file.is_file()]
    return not files or (
        any(file.name == "model.npz" for file in files)
        and all(any(map(file.match, _MODEL_FILES)) for file in files)
    )
