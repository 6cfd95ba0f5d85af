"""The teacher of distillation: an `accurate` pipeline that annotates raw text for a smaller one."""

import gc
from collections.abc import Iterator, Sequence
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
# What the student was given that changes its labels or helps to choose them.
_SHARED_SETTINGS = ("coarse_map", "lexicon_setting")


def train_teachers(
    student: Sequence[FittedPipe],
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
        nlp = _blank_teacher(student, schedule, extras, seed)
        examples = [Example(doc, doc) for doc in to_docs(sentences, nlp.vocab)]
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
            # Its network starts as the first teacher's, which can predict the held-out sentences.
            teacher = trained(sentences, replace(schedule, trial_share=0), extras)
        yield _annotators(teacher)


def _blank_teacher(
    student: Sequence[FittedPipe], schedule: Schedule, extras: ExtraData, seed: int
) -> Language:
    config = load_config_from_str(preset_text(DEFAULT_PRESET), overrides={"system.seed": seed})
    config[SECTION] = asdict(extras)
    config["components"][_ENCODER]["schedule"] |= asdict(schedule)
    config["nlp"]["tokenizer"] = Language.default_config["nlp"]["tokenizer"]
    nlp = load_model_from_config(config, exclude=_UNTAUGHT, auto_fill=True)
    for setting in _SHARED_SETTINGS:
        value = next(filter(None, (getattr(pipe, setting, None) for pipe in student)), None)
        for _, pipe in nlp.pipeline:
            if hasattr(pipe, setting):
                setattr(pipe, setting, value)
    return nlp


def _annotators(teacher: Language) -> list[Any]:
    pipes: list[Any] = [pipe for _, pipe in teacher.pipeline]
    return [pipe for pipe in pipes if pipe.status == FITTED]
