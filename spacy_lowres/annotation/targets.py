"""Where each input of `annotate` goes, and in what format."""

import os
from pathlib import Path
from typing import NamedTuple

from ..core.errors import LowresError, check_choice
from ..documents.corpus import PathLike
from ..documents.user_data import RECORD
from ..formats.detection import EXTENSIONS, output_format
from ..formats.raw_text import RAW_FORMATS
from ..formats.registry import FORMATS
from .inputs import Input


class Target(NamedTuple):
    path: Path
    format: str


def _is_folder(output: PathLike, format: str | None = None) -> bool:
    """Whether the output is a folder, ends in a slash, or is new with no extension or format."""
    path = Path(output)
    if path.is_dir() or os.fspath(output).endswith(("/", os.sep)):
        return True
    return not (path.exists() or path.suffix or format)


def plan_targets(inputs: list[Input], output: PathLike, format: str | None) -> dict[Input, Target]:
    if format is not None:
        check_choice("output format", format, FORMATS)
    if not inputs:
        raise LowresError("There is nothing to annotate.")
    path = Path(output)
    if _is_folder(output, format):
        return _targets_in_folder(inputs, path, format)
    return dict.fromkeys(inputs, Target(path, format or file_format(path, inputs[0])))


def file_format(path: Path, first: Input) -> str:
    """The format that an output's name implies. The first input's extension keeps its format."""
    format, source = first.format, first.path
    if first.docs:
        record = first.docs[0].user_data.get(RECORD, {})
        format, source = record.get("format", ""), Path(record.get("path", ""))
    return output_format(path, "" if format in RAW_FORMATS else format, source.suffix)


def _extension(format: str) -> str:
    """The extension that most clearly stands for the format."""
    known = [extension for extension, formats in EXTENSIONS.items() if format in formats]
    return min(known, key=lambda extension: EXTENSIONS[extension].index(format))


def _targets_in_folder(
    inputs: list[Input], folder: Path, format: str | None
) -> dict[Input, Target]:
    if any(item.docs for item in inputs):
        raise LowresError(f"Docs have no file name. Give a file for them, not the folder {folder}.")
    targets: dict[Input, Target] = {}
    sources: dict[str, Path] = {}
    for item in inputs:
        written = format or ("conllu" if item.format in RAW_FORMATS else item.format)
        path = folder / item.name
        if written != item.format:
            path = path.with_suffix(_extension(written))
        # Most laptops' disks ignore letter case.
        if (key := str(path).casefold()) in sources:
            raise LowresError(
                f"{sources[key]} and {item.path} would both be written to {path}. Rename one, or "
                "annotate them apart."
            )
        if path.is_dir():
            raise LowresError(f"{path} is a folder, so {item.path} cannot be written there.")
        sources[key], targets[item] = item.path, Target(path, written)
    return targets
