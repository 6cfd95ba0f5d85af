"""The teacher of distillation: an `accurate` pipeline that annotates raw text for a smaller one."""

import gc
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import compress
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.training import Example
from spacy.util import load_config_from_str, load_model_from_config

from ..core.presets import DEFAULT_PRESET, preset_text
from ..core.progress import logger
from ..documents.batch import Batch
from ..documents.extra_data import SECTION, ExtraData
from ..documents.records import to_docs, to_sentences
from ..formats.sentence import Sentence
from ..neural.schedule import Schedule
from .base import FITTED, FittedPipe

_ENCODER = "lowres_encoder"
# These have no network, and a student's own are as good as a teacher's.
_UNTAUGHT = ("lowres_senter", "lowres_lemmatizer", "lowres_glosser")
# What the student was given that changes its labels or helps to choose them: each attribute, and
# its key in a config.
_SHARED_SETTINGS = {"coarse_map": "coarse_map", "lexicon_setting": "lexicon"}


def train_teachers(
    student: Sequence[FittedPipe],
    student_config: Mapping[str, Any],
    corpus: Batch,
    held_out: np.ndarray,
    extra_data: ExtraData,
    schedule: Schedule,
    *,
    seed: int,
) -> Iterator[list[Any]]:
    """Yield a teacher's components, trained first without the held-out sentences and then on all.

    The student is calibrated on those sentences while it has learned only from the first teacher.
    The second knows their answers, and would pass some on through the raw text.
    """

    def trained(sentences: list[Sentence], schedule: Schedule, extras: ExtraData) -> Language:
        logger.info("Training the teacher on %d sentences", len(sentences))
        nlp = _blank_teacher(schedule, extras, seed)
        _share_settings(student, student_config, nlp)
        examples = [Example(doc, doc) for doc in to_docs(sentences, nlp.vocab)]
        for name, pipe in nlp.pipeline:  # The student has said what the corpus lacks.
            if isinstance(pipe, FittedPipe) and pipe.listener and not pipe.can_learn(corpus):
                nlp.remove_pipe(name)
        nlp.initialize(lambda: examples)
        return nlp

    sentences = list(filter(len, to_sentences(corpus.docs)))
    is_held_out = corpus.sentences.count(np.isin(corpus.words.sentence_ids, held_out)) > 0
    extras = replace(extra_data, raw=(), distill=False)
    teacher = trained(list(compress(sentences, ~is_held_out)), schedule, extras)
    yield _annotators(teacher)
    if is_held_out.any():
        with TemporaryDirectory() as folder:
            teacher.to_disk(folder)
            # It may hold a large transformer, and its components refer to one another.
            del teacher
            gc.collect()
            extras = replace(extras, init_from=folder, donor=(), encoder=None)
            # The first teacher never saw those sentences, so calibrate on them before any update.
            teacher = trained(sentences, replace(schedule, trial_share=0), extras)
        yield _annotators(teacher)


def _blank_teacher(schedule: Schedule, extras: ExtraData, seed: int) -> Language:
    config = load_config_from_str(preset_text(DEFAULT_PRESET), overrides={"system.seed": seed})
    config[SECTION] = asdict(extras)
    config["components"][_ENCODER]["schedule"] |= asdict(schedule)
    config["nlp"]["tokenizer"] = Language.default_config["nlp"]["tokenizer"]
    return load_model_from_config(config, exclude=_UNTAUGHT, auto_fill=True)


def _share_settings(
    student: Sequence[FittedPipe], student_config: Mapping[str, Any], teacher: Language
) -> None:
    """student_config: its components' sections. Only these can name an analyser function."""
    for setting, key in _SHARED_SETTINGS.items():
        for source in [pipe for pipe in student if getattr(pipe, setting, None)][:1]:
            for name, pipe in teacher.pipeline:
                if hasattr(pipe, setting):
                    setattr(pipe, setting, getattr(source, setting))
                    teacher.get_pipe_config(name)[key] = student_config[source.name].get(key)


def _annotators(teacher: Language) -> list[Any]:
    pipes: list[Any] = [pipe for _, pipe in teacher.pipeline]
    return [pipe for pipe in pipes if pipe.status == FITTED]
