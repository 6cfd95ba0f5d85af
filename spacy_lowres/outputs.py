"""Write files and folders whole or not at all."""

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
    if path.exists() and not (path.is_file() or path.is_dir()):
        raise LowresError(f"{path} is a device or a pipe. Give the name of an ordinary file.")
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=f".{path.name}.", dir=path.parent) as scratch:
        draft, earlier = Path(scratch, "draft" + path.suffix), Path(scratch, "earlier")
        yield draft
        if path.exists() and path.is_dir() == draft.is_dir():
            shutil.copymode(path, draft)
        try:
            if draft.is_dir() and path.exists():  # A rename cannot replace a folder.
                path.rename(earlier)
            draft.replace(path)
        finally:
            if earlier.exists() and not path.exists():
                earlier.rename(path)
