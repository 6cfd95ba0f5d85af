"""Find and load a trained pipeline."""

import configparser
import os
from pathlib import Path

import spacy
from spacy.language import Language

from .errors import LowresError


def model_path(model: str | os.PathLike[str]) -> Path:
    """Return the folder that holds the config of a saved or an installed pipeline."""
    if Path(model, "config.cfg").is_file():
        return Path(model)
    if spacy.util.is_package(str(model)):
        for config in spacy.util.get_package_path(str(model)).glob("*/config.cfg"):
            return config.parent
    raise LowresError(f"{model} is neither a model's folder nor an installed model.")


def load_model(model: Language | str | os.PathLike[str]) -> Language:
    """Load a pipeline from a folder or a package. One that is already loaded passes through."""
    if isinstance(model, Language):
        return model
    folder = model_path(model)
    try:
        # Given a string, spaCy would prefer any installed package to a folder of the same name.
        return spacy.load(folder if folder == Path(model) else str(model))
    except LowresError:
        raise
    except (ValueError, KeyError, EOFError, OSError, configparser.Error) as error:
        raise LowresError(f"The model {model} cannot be loaded: {str(error).strip()}") from error
