"""Train a pipeline from a corpus and a preset."""

import configparser
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from statistics import fmean
from typing import Any, Unpack

from spacy.language import Language
from spacy.training import Example
from spacy.util import load_config_from_str, load_model_from_config

from ..core.errors import LowresError, check_seed
from ..core.languages import NEUTRAL, spacy_language
from ..core.limits import check_tags
from ..core.loading import model_path
from ..core.presets import DEFAULT_PRESET, preset_text
from ..core.progress import logger
from ..core.read_options import ReadOptions
from ..documents.batch import Batch
from ..documents.categories import record_categories
from ..documents.corpus import PathLike, Source, read_all
from ..documents.extra_data import SECTION, ExtraData
from ..formats.resources.coarse_map import read_coarse_map
from ..formats.resources.lexicon import load_lexicon
from ..glossing.tiers import split_tier
from ..pipeline.base import FITTED, FittedPipe, is_annotated
from ..pipeline.senter import Senter
from ..tagging.lexicon import Entry, Lexicon
from .earlier_model import read_settings, record_settings
from .finetuning import restore_learn_rate


def config_text(preset: str | None, path: PathLike | None) -> str:
    """The text of the config file if one is given, and otherwise of the preset."""
    if path is None:
        return preset_text(preset or DEFAULT_PRESET)
    if preset is not None:
        raise LowresError("Give a preset or a config file, not both.")
    if not Path(path).is_file():
        raise LowresError(f"The config file {path} does not exist.")
    return Path(path).read_text(encoding="utf-8-sig", errors="replace")


@contextmanager
def _reporting_config_errors(path: PathLike | None) -> Iterator[None]:
    try:
        yield
    except LowresError:
        raise
    except (ValueError, configparser.Error) as error:
        raise LowresError(f"{path or 'The preset'} is not a usable config:\n{error}") from error


def _path_list(paths: PathLike | Iterable[PathLike]) -> list[str]:
    return [os.fspath(p) for p in ([paths] if isinstance(paths, str | os.PathLike) else paths)]


def _set_on_taggers(pipes: Iterable[FittedPipe], setting: str, value: Any, what: str) -> None:
    if value is None:
        return
    if not (users := [pipe for pipe in pipes if hasattr(pipe, setting)]):
        raise LowresError(f"No component of this config takes {what}: it has no tagger.")
    for pipe in users:
        setattr(pipe, setting, value)


def _check_corpus(batch: Batch, lexicon: Lexicon | None) -> None:
    if not is_annotated(batch):
        raise LowresError("The corpus has no tags, glosses or heads, so there is nothing to learn.")
    for column in ("upos", "xpos", "deprel"):
        check_tags(batch.read("form").tolist(), batch.read(column).tolist(), column)
    if lexicon is not None:
        # A low share shows that the columns are swapped, or that the script is not the corpus's.
        share = fmean(
            any(lexicon[part] != Entry() for part in (form, *split_tier(morphemes)))
            for form, morphemes in zip(batch.words.forms, batch.read("morphemes"), strict=True)
        )
        report = logger.info if share or lexicon.senses else logger.warning
        report("The lexicon covers %.0f%% of the corpus's words", 100 * share)


def train(
    corpus: Source,
    preset: str | None = None,
    *,
    config: PathLike | None = None,
    lang: str | None = None,
    seed: int | None = None,
    coarse_map: PathLike | None = None,
    lexicon: PathLike | None = None,
    raw: PathLike | Iterable[PathLike] = (),
    donor: PathLike | Iterable[PathLike] = (),
    init_from: PathLike | None = None,
    encoder: PathLike | None = None,
    distill: bool = False,
    device: str | None = None,
    overrides: Mapping[str, Any] | None = None,
    **reading: Unpack[ReadOptions],
) -> Language:
    """Train every layer that the corpus has, and return the pipeline.

    corpus: a file or folder, or any mix of those and annotated Docs.
    preset: `accurate` (the default), `fast`, or a paper's. `config` is a file to use instead.
    lang: any language code. If spaCy knows it, its stop words and the like are there.
    seed: the same seed and corpus give the same model.
    coarse_map: a file that maps the parts of composite tags to coarse tags.
    lexicon: a LIFT dictionary, or a table of forms, roots and tags. It is saved in the model.
    raw: files or folders of unannotated text.
    donor: annotated files or folders of a related language, with any tagset.
    init_from: an earlier model to start from, which is quicker. Give the whole corpus, not just
        the new part. Without a `preset` or a `config`, that model's settings are used, and its
        language, coarse map and lexicon unless others are given.
    encoder: the name or folder of a Hugging Face encoder. It is saved in the model.
    distill: have a stronger model annotate the `raw` text, and learn from that. It is `accurate`
        with any `encoder`, and is not saved, so the result has the preset's own size and speed.
    device: `cuda` trains the networks on a GPU. The result runs on a CPU.
    overrides: config values by their dotted names, as `spacy train` takes them.
    """
    earlier = None if init_from is None else model_path(init_from)
    coarse_table: Mapping[str, str] | None = None
    loaded_lexicon: Lexicon | None = None
    if earlier and preset is None and config is None:
        text, earlier_lang, coarse_table, loaded_lexicon = read_settings(earlier)
        config, lang = earlier / "config.cfg", lang or earlier_lang
    else:
        text = config_text(preset, config)
    with _reporting_config_errors(config):
        settings = load_config_from_str(text, overrides=dict(overrides or {}))
    extras = {
        "raw": _path_list(raw),
        "donor": _path_list(donor),
        "init_from": earlier and os.fspath(earlier),
        "encoder": encoder and os.fspath(encoder),
        "distill": distill,
        "device": device,
        "encoding": reading.get("encoding"),
        "skip_invalid": reading.get("skip_invalid"),
    }
    configured = settings.get(SECTION, {})
    settings[SECTION] = configured | {name: value for name, value in extras.items() if value}
    if seed is not None:
        check_seed(seed)
        settings.setdefault("system", {})["seed"] = seed
        settings.setdefault("training", {})["seed"] = seed
    if lang is not None:
        settings.setdefault("nlp", {})["lang"] = spacy_language(lang)
    with _reporting_config_errors(config):
        nlp = load_model_from_config(settings, auto_fill=True)
    ExtraData.of(nlp)  # Refuse a missing file or GPU now.
    if lang is not None and nlp.lang == NEUTRAL:
        nlp.meta["lang"] = lang.replace("-", "_")  # It starts the name of a Python package.
    pipes = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, FittedPipe)]
    spacy_trained = [
        name
        for name, pipe in nlp.pipeline
        if pipe not in pipes and getattr(pipe, "is_trainable", False)
    ]
    if spacy_trained:
        raise LowresError(
            f"The components {spacy_trained} learn by spaCy's own loop. Run `spacy train` with "
            "this config: it trains them and ours together."
        )
    coarse_table = coarse_table if coarse_map is None else read_coarse_map(Path(coarse_map))
    loaded_lexicon = loaded_lexicon if lexicon is None else load_lexicon(Path(lexicon))
    _set_on_taggers(pipes, "coarse_map", coarse_table, "a coarse map")
    _set_on_taggers(pipes, "lexicon_setting", loaded_lexicon, "a lexicon")

    docs = list(read_all(corpus, nlp.vocab, **reading))
    _check_corpus(Batch(docs), loaded_lexicon)
    # Our components read only the gold side, and a blank Doc beside each would take much memory.
    examples = [Example(doc, doc) for doc in docs]
    nlp.initialize(lambda: examples)
    nlp.config[SECTION] = configured  # Models get shared, so the user's own paths are not saved.
    nlp.resume_training(sgd=restore_learn_rate(nlp).create_optimizer())
    record_settings(nlp, coarse_table, has_lexicon=loaded_lexicon is not None)
    record_categories(nlp, docs)
    # The senter can learn from any corpus, so it does not show that the config suits this one.
    annotators = [pipe for pipe in pipes if not isinstance(pipe, Senter)]
    if not any(pipe.status == FITTED for pipe in annotators or pipes):
        raise LowresError("No component of this config learns anything that the corpus has.")
    logger.info("Trained %s", ", ".join(nlp.pipe_names))
    return nlp
