"""Hand the trainer an encoder, its listeners' tasks, and the config's extra data."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from spacy.tokens import Doc

from ..core.errors import LowresError
from ..core.progress import logger, track
from ..core.words import BLANK, blanks, strings
from ..documents.batch import Batch
from ..documents.donor import punctuated_like
from ..documents.extra_data import ExtraData
from ..documents.gold import gold_batch
from ..documents.records import batches
from ..neural.network import Encoder, Network
from ..neural.schedule import Schedule
from ..neural.shim import shim_of
from ..neural.step import Dataset, Task
from ..neural.trainer import Trainer, donor_tag_tasks, give_transformer, warn_of_forgetting
from ..tagging.tagset import Tagset
from .base import FITTED, has_tags
from .tagger import Tagger
from .teacher import train_teachers
from .training_run import TrainingRun


def fit_networks(
    encoder: Encoder,
    schedule: Schedule,
    pipes: Sequence[Any],
    corpus: Batch,
    run: TrainingRun,
    fit_rest: Callable[[], None],
    *,
    start_from: Encoder | None = None,
) -> None:
    """Train a blank encoder and its heads, and put their held-out predictions in the run.

    pipes: the component that holds the encoder, and then the others that annotate with it.
    fit_rest: trains all but the networks in those components, so that they can label raw text.
    start_from: an encoder to copy, unless there is an earlier pipeline.
    """
    owner, listeners = pipes[0], [pipe for pipe in pipes if pipe.listener]
    extra_data = ExtraData.of(run.nlp)
    earlier = _earlier_networks(owner, encoder, listeners, extra_data)
    if earlier:
        warn_of_forgetting(earlier[encoder], corpus.words)
    elif start_from:
        earlier = {encoder: start_from}
    own_transformer = None if extra_data.distill else extra_data.encoder
    give_transformer(encoder, earlier.get(encoder), own_transformer, corpus.words)

    def dataset(batch: Batch) -> Dataset:
        tasks = [Task(p.listener.head, p.head_spec(), p.targets(batch)) for p in listeners]
        return Dataset(batch.words, tasks)

    donor = None
    if extra_data.donor:
        batch = punctuated_like(corpus, gold_batch(extra_data.donor_docs(run.nlp)))
        shared = [] if schedule.swap_heads else dataset(batch).tasks
        donor = Dataset(batch.words, [*shared, *donor_tag_tasks(batch.tags())])
        if not len(donor.annotated_sentences()):
            raise LowresError(f"The donor has no annotation that {owner.name!r} can learn from.")
    docs, gold = extra_data.raw_docs(run.nlp), dataset(corpus)
    for pipe, task in zip(listeners, gold.tasks, strict=True):
        pipe.record_fit(corpus, task.targets)
    trainer = Trainer(
        encoder,
        gold,
        _coarse_tags(corpus, listeners),
        schedule,
        run.seed,
        donor,
        earlier,
        extra_data.device,
    )
    held_out = np.unique(np.concatenate([pipe.held_out(corpus, run) for pipe in listeners]))

    def annotated_by(annotators: Sequence[Any]) -> Dataset:
        return dataset(_annotated(docs, annotators, corpus))

    if extra_data.distill:
        if sum(map(len, docs)) < len(corpus.words):
            logger.warning("The raw text is shorter than the corpus, so distilling gains little")
        config = run.nlp.config.interpolate()["components"] if run.nlp else {}
        teachers = train_teachers(
            pipes, config, corpus, held_out, extra_data, schedule, seed=run.seed
        )
        taught = list(map(annotated_by, teachers))  # A loop would keep the first teacher alive.
        logger.info("Training the model itself, on the corpus and the teacher's annotation")
        predictions = trainer.distill(held_out, taught[0], taught[-1])
    else:
        raw_words = Batch(docs, corpus.orthography).words if docs else None
        predictions = trainer.train(held_out, raw_words)
    run.predictions.update(zip(listeners, predictions, strict=True))
    fit_rest()
    if docs and not extra_data.distill:
        trainer.self_train(lambda: annotated_by(pipes))


def _coarse_tags(corpus: Batch, pipes: Sequence[Any]) -> np.ndarray:
    if not has_tags(corpus):
        return blanks(len(corpus.words))
    tags = corpus.tags()
    tagsets = [pipe.tagset for pipe in pipes if isinstance(pipe, Tagger)]
    tagset = tagsets[0] if tagsets else Tagset.from_corpus(tags)
    return strings([*tagset.coarse_labels, BLANK])[tagset.coarse_options(tags).labels()]


def _annotated(docs: list[Doc], pipes: Sequence[Any], corpus: Batch) -> Batch:
    """Annotate Docs without calling the components, which refuse that until their fit is over."""
    holder = pipes[0].listener or pipes[0]
    # The rough arithmetic of a fit is good enough here, and is several times quicker.
    with shim_of(holder.encoder).network.fitting():
        for group in track(list(batches(docs)), "Annotating the raw text"):
            for pipe in pipes:
                pipe.set_annotations(group, pipe.predict_batch(Batch(group, pipe.orthography)))
            for doc in group:
                doc.tensor = np.empty(0, dtype=np.float32)
    return Batch(docs, corpus.orthography)


def _earlier_networks(
    owner: Any, encoder: Encoder, pipes: Sequence[Any], extra_data: ExtraData
) -> dict[Network, Network]:
    old_owner, *old_pipes = extra_data.earlier([owner, *pipes])
    holder = getattr(old_owner, "listener", None) or old_owner
    old_encoder = getattr(holder, "own_encoder", None)
    if old_encoder is None:
        if extra_data.init_from:
            message = "%s has no network for %s to start from"
            logger.warning(message, extra_data.init_from, owner.name)
        return {}
    networks: dict[Network, Network] = {encoder: old_encoder}
    for pipe, old in zip(pipes, old_pipes, strict=True):
        if old and old.listener and old.status == FITTED:
            networks[pipe.listener.head] = old.listener.head
            pipe.start_from(old)
    return networks
