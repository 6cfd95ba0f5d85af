"""The files and folders that a config names."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any


def named_paths(settings: Any) -> Iterator[Path]:
    """Each string, however deep in the settings, that is the name of something on disk."""
    if isinstance(settings, str):
        if os.path.exists(settings):  # noqa: PTH110  `Path.exists` raises on a long string.
            yield Path(settings)
    elif isinstance(settings, Mapping | list):
        for item in settings.values() if isinstance(settings, Mapping) else settings:
            yield from named_paths(item)
