"""The configs that come with the package."""

from importlib.resources import files

from .errors import check_choice

DEFAULT_PRESET = "accurate"
# This config is for `spacy train`, and needs a model to go on from.
_NO_PRESET = {"finetune"}


def preset_names() -> list[str]:
    names = (file.name for file in files("spacy_lowres.configs").iterdir())
    return sorted(
        {name.removesuffix(".cfg") for name in names if name.endswith(".cfg")} - _NO_PRESET
    )


def preset_text(preset: str) -> str:
    check_choice("preset", preset, preset_names())
    return (files("spacy_lowres.configs") / f"{preset}.cfg").read_text(encoding="utf-8")
