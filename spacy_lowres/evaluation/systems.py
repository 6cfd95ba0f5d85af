"""Load a config for an experiment, leaving out the components that would not be scored."""

import hashlib
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import load_config_from_str

from ..core.config_paths import named_paths
from ..core.errors import LowresError
from ..core.presets import DEFAULT_PRESET
from ..core.progress import logger
from ..core.protection import files_in
from ..documents.corpus import PathLike
from ..documents.extra_data import SECTION as EXTRAS
from ..training.train import config_text, train

# The columns that `gold_tags` gives. Components that assign their attributes are left out.
GIVEN_COLUMNS = ("lemma", "upos", "xpos", "feats")
_GIVEN_ATTRIBUTES = {"token.lemma", "token.pos", "token.tag", "token.morph"}


@dataclass(frozen=True)
class System:
    """A config's text and overrides, which a worker on another machine can train from.

    gold_tags: test sentences keep their tags and lemmas, and nothing is trained to predict them.
    parsers: the names of the components that hold out a tuning set.
    files: those that the config names, such as a coarse map. `files_digest` is of their contents.
    """

    name: str
    text: str
    overrides: Mapping[str, Any]
    gold_tags: bool
    parsers: tuple[str, ...]
    files: tuple[Path, ...]
    files_digest: str

    def tuning_on(self, share: float) -> "System":
        shares = {f"components.{name}.tuning_share": share for name in self.parsers}
        return replace(self, overrides={**self.overrides, **shares})

    def train(self, docs: Sequence[Doc], *, seed: int) -> Language:
        with tempfile.TemporaryDirectory() as folder:
            config = Path(folder, "config.cfg")
            config.write_text(self.text, encoding="utf-8")
            return train(docs, config=config, seed=seed, overrides=self.overrides)


def load_system(
    preset: str | None = None,
    *,
    config: PathLike | None = None,
    name: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    coarse_map: PathLike | None = None,
    lexicon: PathLike | None = None,
    gold_tags: bool = False,
) -> System:
    """Load a preset or a config file, with the arguments of `train`. `name` labels its results."""
    text = config_text(preset, config)
    name = name or (Path(config).stem if config else preset or DEFAULT_PRESET)
    overrides = dict(overrides or {})
    try:
        settings = load_config_from_str(text, overrides=overrides, interpolate=True)
        blocks = {pipe: settings["components"][pipe] for pipe in settings["nlp"]["pipeline"]}
    except KeyError as error:
        raise LowresError(f"The config {name} has no section or setting {error}.") from error
    except ValueError as error:
        raise LowresError(f"The config {name} is not valid: {str(error).strip()}") from error

    Language()  # spaCy registers the factories, whose metadata we read, when it makes a pipeline.
    has_raw = bool(settings.get(EXTRAS, {}).get("raw"))
    blocks = {
        pipe: block for pipe, block in blocks.items() if _is_needed(block, gold_tags, has_raw)
    }
    helpers = ("lowres_encoder", "lowres_senter")
    if gold_tags and all(block.get("factory") in helpers for block in blocks.values()):
        raise LowresError(f"With gold tags, {name} has nothing left to predict.")
    overrides["nlp.pipeline"] = list(blocks)
    # With no raw text to split, any tokenizer will do, and the stock one needs no training.
    has_our_tokenizer = settings["nlp"].get("tokenizer") == {
        "@tokenizers": "spacy_lowres.Tokenizer.v1"
    }
    if has_our_tokenizer and not has_raw:
        overrides["nlp.tokenizer"] = {"@tokenizers": "spacy.Tokenizer.v1"}
    for setting, path in {"coarse_map": coarse_map, "lexicon": lexicon}.items():
        if path is None:
            continue
        if not Path(path).is_file():
            raise LowresError(f"{path} does not exist.")
        users = [pipe for pipe, block in blocks.items() if setting in _defaults(block)]
        if not users:
            logger.warning("%s trains no tagger, so it does not use %s", name, path)
        for pipe in users:
            blocks[pipe][setting] = str(Path(path).resolve())
            overrides[f"components.{pipe}.{setting}"] = blocks[pipe][setting]

    parsers = tuple(pipe for pipe, block in blocks.items() if "tuning_share" in _defaults(block))
    named = tuple(_files_read(settings, blocks))
    digest = hashlib.sha256()
    for file in named:
        with file.open("rb") as stream:
            digest.update(hashlib.file_digest(stream, "sha256").digest())
    return System(name, text, overrides, gold_tags, parsers, named, digest.hexdigest())


def as_system(system: System | str | None) -> System:
    return system if isinstance(system, System) else load_system(system)


def _defaults(block: Mapping[str, Any]) -> Mapping[str, Any]:
    if not Language.has_factory(factory := block.get("factory", "")):
        return {}
    return Language.get_factory_meta(factory).default_config or {}


def _is_needed(block: Mapping[str, Any], gold_tags: bool, has_raw: bool) -> bool:
    if not Language.has_factory(factory := block.get("factory", "")):
        return True
    if factory == "lowres_senter":
        return has_raw
    assigns = Language.get_factory_meta(factory).assigns
    return not (gold_tags and _GIVEN_ATTRIBUTES & set(assigns))


def _files_read(settings: Mapping[str, Any], blocks: Mapping[str, Any]) -> Iterator[Path]:
    """The files that a config names, and those of its pipelines, encoder, raw text and donors."""
    for path in named_paths([blocks, settings.get("initialize", {})]):
        if path.is_file() or (path / "config.cfg").is_file():
            yield from files_in(path)
    for path in named_paths(settings.get(EXTRAS, {})):
        yield from files_in(path)
