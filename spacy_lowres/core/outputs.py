"""Write files whole or not at all. `protection.py` decides what they may replace."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from .errors import LowresError

# Only the owner can enter such a folder. The mode is not `tempfile`'s 0o700, since Windows would
# then make the drafts private, and they would stay so after the rename.
_SCRATCH_MODE = 0o740


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path, which takes the place of `path` if the block succeeds."""
    with replacing_all([path]) as [draft]:
        yield draft


@contextmanager
def replacing_all(
    paths: Sequence[Path], last_check: Callable[[], None] = lambda: None
) -> Iterator[list[Path]]:
    """Yield a draft for each path. None takes its place until all are complete.

    An unwritable place fails on entry, so enter before doing long work.

    last_check: runs just before the renames, and may raise to prevent them.
    """
    for path in paths:
        if path.is_dir():
            raise LowresError(f"The output {path} is a folder. Give a file's name.")
    with ExitStack() as stack:
        drafts = [stack.enter_context(scratch_beside(path)) / path.name for path in paths]
        yield drafts
        for draft in drafts:
            flush(draft)
        last_check()
        for path in paths:
            check_writable(path)
        for path, draft in zip(paths, drafts, strict=True):
            if path.exists():
                shutil.copymode(path, draft)
            draft.replace(path.resolve())


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """Yield a temporary folder on the same disk as `path`, so that a rename from it is atomic."""
    try:
        check_writable(path)
        target = path.resolve()
        if not target.parent.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
        scratch = target.parent / f".{target.name[:40]}.{secrets.token_hex(4)}"
        scratch.mkdir(_SCRATCH_MODE)
    except OSError as error:
        raise LowresError(f"Cannot write {path}: {error.strerror}.") from error
    try:
        yield scratch
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def check_writable(path: Path) -> None:
    if not path.exists():
        return
    if not (path.is_file() or path.is_dir()):
        raise LowresError(f"{path} is a device or a pipe. Give the name of an ordinary file.")
    if not os.access(path, os.W_OK):  # A rename would replace even a read-only file.
        raise LowresError(f"{path} is read-only. Choose another name.")
    if path.is_file():
        try:
            path.open("rb+").close()
        except PermissionError as error:
            raise LowresError(
                f"Cannot write {path}. If it is open in another program, such as Excel, close it."
            ) from error


def flush(file: Path) -> None:
    """Force a file to disk, so that a power cut cannot leave its new name on an empty file."""
    with file.open("rb+") as stream:
        os.fsync(stream.fileno())
