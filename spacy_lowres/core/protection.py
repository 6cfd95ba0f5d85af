"""Keep outputs from replacing a person's work. Every command and function but `write` uses this.

Any file that we cannot recognize as our own may hold such work. `force` allows replacing it only as
it was when the run began, so anything that is saved during a long run is never lost.
"""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from .errors import LowresError
from .outputs import replacing_all
from .read_options import ReadOptions

# A file's size and time of change, or None if there is no such file.
Stamp = tuple[int, int] | None


class Output(NamedTuple):
    """A file to write.

    is_corpus: whether it is a corpus, the only kind of output that may replace an input.
    is_ours: recognizes an earlier output that can be made again, such as a report, by its content.
    """

    path: Path
    is_corpus: bool = True
    is_ours: Callable[[Path], bool] = lambda path: False

    def may_hold_work(self) -> bool:
        return self.path.is_file() and self.path.stat().st_size > 0 and not self.is_ours(self.path)


@contextmanager
def protecting(
    outputs: Sequence[Output], inputs: Iterable[object], reading: ReadOptions, *, force: bool
) -> Iterator[list[Path]]:
    """Yield a draft for each output, as `replacing_all` does, unless work would be lost.

    inputs: the files and folders that the run reads. Docs and None among them are passed over.
    """
    stamps = [stamp(output.path) for output in outputs]
    at_risk = [output for output in outputs if output.may_hold_work()]
    read = identities(inputs) if at_risk else set()
    for output in at_risk:
        if identity(output.path) in read:
            _check_input(output, force=force, skip_invalid=reading.get("skip_invalid", False))
        check_forced(output.path, force=force)

    def last_check() -> None:
        for output, earlier in zip(outputs, stamps, strict=True):
            if output.may_hold_work():
                check_unchanged(output.path, earlier)

    with replacing_all([output.path for output in outputs], last_check) as drafts:
        yield drafts


def _check_input(output: Output, *, force: bool, skip_invalid: bool) -> None:
    if not output.is_corpus:
        advice = "Choose another name: even --force does not replace it with this kind of output."
    elif skip_invalid:
        advice = "With --skip-invalid, it would lose its faulty sentences. Write to another place."
    elif not force:
        advice = "Choose another name, or add --force."
    else:
        return
    raise LowresError(f"{output.path} is also an input. {advice}")


def check_forced(path: Path, *, force: bool) -> None:
    if not force:
        raise LowresError(
            f"{path} exists, and may hold corrections or other work. Choose another name, or add "
            "--force to replace it."
        )


def check_unchanged(path: Path, earlier: Stamp) -> None:
    if stamp(path) != earlier:
        raise LowresError(
            f"{path} was saved by someone else during this run, so nothing was written. Run again "
            "with another name for the output, or with --force to replace it."
        )


def stamp(path: Path) -> Stamp:
    return (path.stat().st_size, path.stat().st_mtime_ns) if path.is_file() else None


def identity(file: Path) -> tuple[int, int]:
    """Identify a file under any of its names, such as a link or a name in another letter case."""
    status = file.stat()
    return status.st_dev, status.st_ino


def identities(inputs: Iterable[object]) -> set[tuple[int, int]]:
    paths = (Path(item) for item in inputs if isinstance(item, str | os.PathLike))
    return {identity(file) for path in paths for file in files_in(path)}


def files_in(path: Path) -> Iterator[Path]:
    """Yield the file itself, or all the files in and below a folder."""
    return filter(Path.is_file, [path, *sorted(path.rglob("*"))])
