"""What a saved pipeline's config says about the folders beside it."""

from configparser import Error as ConfigError
from pathlib import Path

from spacy.util import load_config

CONFIG_FILE = "config.cfg"


def saved_factories(folder: Path) -> dict[str, str]:
    """The factory of each component that has a folder here. Empty without a sound config."""
    try:
        config = load_config(folder / CONFIG_FILE, interpolate=False)
        # Only names of the folder's own entries, since a model may come from anyone.
        names = [entry.name for entry in folder.iterdir() if entry.name in config["components"]]
        return {name: config["components"][name]["factory"] for name in names}
    except (OSError, ValueError, LookupError, TypeError, ConfigError):
        return {}
