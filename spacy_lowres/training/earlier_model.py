"""Carry a model's settings over to a model that is trained from it with `init_from`.

A saved config lacks the components that had nothing to learn and the arguments of `train`, so those
are recorded in the model's `meta.json`.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language

from ..core.loading import load_model
from ..documents.extra_data import SECTION
from ..pipeline.base import SKIPPED
from ..tagging.lexicon import Lexicon

META_KEY = "lowres"


class EarlierSettings(NamedTuple):
    config_text: str
    lang: str | None
    coarse_map: Mapping[str, str] | None
    lexicon: Lexicon | None


def record_settings(
    nlp: Language, coarse_map: Mapping[str, str] | None, *, has_lexicon: bool
) -> None:
    """Remove the components that had nothing to learn, and record what `read_settings` needs."""
    skipped: dict[str, Any] = {
        name: {"place": place, "config": dict(nlp.get_pipe_config(name))}
        for place, (name, pipe) in enumerate(nlp.components)
        if getattr(pipe, "status", None) == SKIPPED
    }
    for name in skipped:
        nlp.remove_pipe(name)
    nlp.meta[META_KEY] = {"skipped": skipped, "coarse_map": coarse_map, "has_lexicon": has_lexicon}


def read_settings(model: Path) -> EarlierSettings:
    nlp = load_model(model)
    config, notes = nlp.config.copy(), nlp.meta.get(META_KEY, {})
    for name, pipe in notes.get("skipped", {}).items():
        if name not in config["components"]:
            config["nlp"]["pipeline"].insert(pipe["place"], name)
            config["components"][name] = pipe["config"]
    # Drop its extra data and device: those files may be gone, and so may the GPU.
    config[SECTION] = {k: v for k, v in config.get(SECTION, {}).items() if k == "max_raw_words"}
    lexicons = filter(None, (getattr(pipe, "lexicon", None) for _, pipe in nlp.components))
    fullest = max(lexicons, key=lambda lexicon: len(lexicon.senses), default=None)
    return EarlierSettings(
        config.to_str(interpolate=False),
        nlp.meta["lang"] if nlp.meta["lang"] != nlp.lang else None,
        notes.get("coarse_map"),
        fullest if notes.get("has_lexicon") else None,
    )
