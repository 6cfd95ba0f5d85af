"""Find the files and folders that a config refers to."""

import os
from collections.abc import Iterator, Mapping
from configparser import Error as ConfigError
from pathlib import Path
from typing import Any

from spacy.util import load_config

CONFIG_FILE = "config.cfg"


def saved_factories(folder: Path) -> dict[str, str]:
    """Return the factory of each component saved in a folder, or {} if its config is faulty."""
    try:
        config = load_config(folder / CONFIG_FILE, interpolate=False)
        # Only names of the folder's own entries, since a model may come from anyone.
        names = [entry.name for entry in folder.iterdir() if entry.name in config["components"]]
        return {name: config["components"][name]["factory"] for name in names}
    except (OSError, ValueError, LookupError, TypeError, ConfigError):
        return {}


def named_paths(settings: Any) -> Iterator[Path]:
    """Yield each string, however deep in the settings, that names something on disk."""
    if isinstance(settings, str):
        if os.path.exists(settings):  # noqa: PTH110  `Path.exists` raises on a long string.
            yield Path(settings)
    elif isinstance(settings, Mapping | list):
        for item in settings.values() if isinstance(settings, Mapping) else settings:
            yield from named_paths(item)
