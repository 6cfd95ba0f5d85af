"""Keep a command's output from replacing its inputs, or anything else of a user's."""

from collections.abc import Iterable
from pathlib import Path

from ..errors import LowresError

_MODEL_FILES = (
    *("config.cfg", "meta.json", "tokenizer", "*/model.npz", "*/rules.txt"),
    *("vocab/key2row", "vocab/lookups.bin", "vocab/strings.json", "vocab/vectors*"),
)
# What file managers leave in any folder that they show.
_LITTER = (".DS_Store", "Thumbs.db", "desktop.ini")


def protect_inputs(output: Path, inputs: Iterable[Path], *, force: bool) -> None:
    """Refuse an output file that is a folder, is an input, or lies in an input folder."""
    if output.is_dir():
        raise LowresError(f"The output {output} is a folder. Give a file's name.")
    if force or not output.exists():
        return
    for path in inputs:
        if path.exists() and (output.samefile(path) or path.resolve() in output.resolve().parents):
            raise LowresError(f"{output} is also an input. Choose another name, or add --force.")


def protect_folder(output: Path, inputs: Iterable[Path], *, force: bool) -> None:
    """Training replaces the whole folder, so it may hold nothing but an earlier model of ours."""
    if not output.exists():
        return
    for path in [*inputs, Path.cwd()]:
        place = path.resolve()
        # Not by name: most laptops' disks ignore letter case.
        if place.exists() and any(map(output.samefile, [place, *place.parents])):
            raise LowresError(f"Training replaces {output}, and would lose {path}. Choose another.")
    if force:
        return
    if not (output.is_dir() and _holds_only_a_model(output)):
        raise LowresError(
            f"{output} exists and is not just a spacy-lowres model. Choose another name, or add "
            "--force to replace it."
        )
    from ..pipeline.corrector import edited_rules

    if edited := edited_rules(output):
        raise LowresError(
            f"{edited[0]} has been edited, and training would replace it. Choose another folder, "
            "or add --force."
        )


def _holds_only_a_model(folder: Path) -> bool:
    files = {file for file in folder.rglob("*") if not file.is_dir() and file.name not in _LITTER}
    ours = {file for pattern in _MODEL_FILES for file in folder.glob(pattern)}
    return not files or (any(file.name == "model.npz" for file in files) and files <= ours)
