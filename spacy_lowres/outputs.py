"""Write files and folders whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import LowresError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path, which takes the place of `path` if the block succeeds.

    An unwritable place fails on entry, so enter before doing long work.
    """
    with _scratch_beside(path) as scratch:
        path = path.resolve()
        draft, earlier = Path(scratch, "draft" + path.suffix), Path(scratch, "earlier")
        yield draft
        _flush(draft)
        if path.exists() and path.is_dir() == draft.is_dir():
            shutil.copymode(path, draft)
        try:
            if draft.is_dir() and path.exists():  # A rename cannot replace a folder.
                path.rename(earlier)
            draft.replace(path)
        finally:
            if earlier.exists() and not path.exists():
                earlier.rename(path)


def _scratch_beside(path: Path) -> tempfile.TemporaryDirectory[str]:
    """A hidden folder on the same disk, from which a rename is atomic."""
    try:
        if path.exists() and not (path.is_file() or path.is_dir()):
            raise LowresError(f"{path} is a device or a pipe. Give the name of an ordinary file.")
        if path.exists() and not os.access(path, os.W_OK):  # A rename would not care.
            raise LowresError(f"{path} is read-only. Choose another name.")
        target = path.resolve()
        if not target.parent.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
        return tempfile.TemporaryDirectory(prefix=f".{target.name}.", dir=target.parent)
    except OSError as error:
        raise LowresError(f"Cannot write {path}: {error.strerror}.") from error


def _flush(draft: Path) -> None:
    """Or a power cut could leave the new name on an empty file."""
    for file in filter(Path.is_file, [draft, *draft.rglob("*")]):
        with file.open("rb+") as stream:
            os.fsync(stream.fileno())
