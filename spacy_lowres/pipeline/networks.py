"""Train an encoder with the heads of some components, on the corpus and the config's extras."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any, Protocol

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ..errors import LowresError
from ..neural.lexical import LexicalEncoder
from ..neural.modules import Encoder, Network
from ..neural.schedule import Schedule
from ..neural.training import Lesson, Task, Trial, sentence_digests, train_network
from ..neural.transformer import Transformer
from ..orthography.orthography import Orthography
from ..progress import logger
from ..tagging.tagset import Tagset
from ..words import BLANK, blanks, strings
from .base import FITTED, Predictions, has_tags
from .batch import Batch
from .donor import punctuated_like, tasks_on_own_tags
from .extras import Extras
from .gold import gold_batch
from .records import batches
from .tagger import Tagger


class NeuralPipe(Protocol):
    """A component with a head on an encoder."""

    name: str
    listener: Any

    def learn_labels(self, corpus: Batch) -> None:
        """Settle what the head can predict."""

    def start_from(self, earlier: Any) -> None:
        """Take over what is worth keeping, besides the head, of a like component."""

    def neural_task(self, batch: Batch) -> Task:
        """What the head learns from any batch. Annotation outside its labels counts as blank."""

    def held_out(self, corpus: Batch, nlp: Language | None, *, seed: int) -> np.ndarray:
        """The sentences on which it wants a `Trial`."""

    def fit(self, corpus: Batch, nlp: Language | None, *, seed: int) -> None: ...


def train_heads(
    owner: Any,
    encoder: Encoder,
    pipes: Sequence[NeuralPipe],
    corpus: Batch,
    nlp: Language | None,
    schedule: Schedule,
    *,
    seed: int,
    adopt: Callable[[list[Trial | None]], None],
    start_from: Encoder | None = None,
) -> None:
    """owner: the component that holds `encoder`.
    adopt: tells the components that their heads are trained, and hands each its trial.
    start_from: an encoder to copy, unless there is an earlier pipeline.
    """
    extras = Extras.of(nlp)
    earlier = _earlier_networks(owner, encoder, pipes, extras)
    if earlier:
        _warn_of_forgetting(earlier[encoder], corpus)
    elif start_from:
        earlier = {encoder: start_from}
    _give_transformer(encoder, earlier.get(encoder), extras.encoder, corpus)
    for pipe in pipes:
        pipe.learn_labels(corpus)

    def lesson(batch: Batch) -> Lesson:
        return Lesson(batch.words, [pipe.neural_task(batch) for pipe in pipes])

    donor = None
    if extras.donor:
        batch = punctuated_like(corpus, gold_batch(extras.donor_docs(nlp)))
        shared = [] if schedule.swap_heads else lesson(batch).tasks
        donor = Lesson(batch.words, [*shared, *tasks_on_own_tags(batch)])
        if not len(donor.taught_any()):
            raise LowresError(f"The donor has no annotation that {owner.name!r} can learn from.")
    train = partial(
        train_network,
        encoder,
        lesson(corpus),
        _coarse_tags(corpus, pipes),
        schedule,
        seed=seed,
        donor=donor,
        earlier=earlier,
        device=extras.device,
    )
    docs = extras.raw_docs(nlp)

    def raw_lesson() -> Lesson:
        return lesson(Batch(docs, corpus.orthography))

    trials = train(
        held_out=np.unique(np.concatenate([p.held_out(corpus, nlp, seed=seed) for p in pipes])),
        raw=raw_lesson() if docs and schedule.language_model_epochs else None,
    )
    for _ in range(schedule.self_training_rounds if docs else 0):
        logger.info("  Annotating the raw text")
        adopt(trials)
        for pipe in pipes:
            pipe.fit(corpus, nlp, seed=seed)
        _annotate(docs, list(dict.fromkeys([owner, *pipes])), corpus.orthography)
        # Keep the held-out predictions from before self-training. The model that labelled the raw
        # text had seen those sentences, so later predictions would look too good.
        train(raw=raw_lesson())
        trials = [trial and trial._replace(precedes_self_training=True) for trial in trials]
    adopt(trials)


def _coarse_tags(corpus: Batch, pipes: Sequence[NeuralPipe]) -> np.ndarray:
    if not has_tags(corpus):
        return blanks(len(corpus.words))
    tags = corpus.tags()
    tagsets = [pipe.tagset for pipe in pipes if isinstance(pipe, Tagger)]
    tagset = tagsets[0] if tagsets else Tagset.from_corpus(tags)
    return strings([*tagset.coarse_labels, BLANK])[tagset.coarse_options(tags).labels()]


def _annotate(docs: list[Doc], pipes: Sequence[Any], orthography: Orthography | None) -> None:
    """With components that are still being fitted, and so would refuse to be called."""
    for group in batches(docs):
        for pipe in pipes:
            batch = Batch(group, orthography)
            pipe.set_annotations(group, Predictions(batch, pipe.analyse(batch)))
        for doc in group:
            doc.tensor = np.empty(0, dtype=np.float32)


def _earlier_networks(
    owner: Any, encoder: Encoder, pipes: Sequence[NeuralPipe], extras: Extras
) -> dict[Network, Network]:
    old_owner, *old_pipes = extras.earlier([owner, *pipes])
    holder = getattr(old_owner, "listener", None) or old_owner
    old_encoder = getattr(holder, "own_encoder", None)
    if old_encoder is None:
        if extras.init_from:
            logger.warning("%s has no network for %s to start from", extras.init_from, owner.name)
        return {}
    networks: dict[Network, Network] = {encoder: old_encoder}
    for pipe, old in zip(pipes, old_pipes, strict=True):
        if old and old.listener and old.status == FITTED:
            networks[pipe.listener.head] = old.listener.head
            pipe.start_from(old)
    return networks


def _warn_of_forgetting(earlier: Network, corpus: Batch) -> None:
    kept = np.isin(earlier.spec["seen"], sentence_digests(corpus.words))
    if kept.mean() < 0.5:
        logger.warning(
            "The corpus has %d of the %d sentences that the earlier model learned from. Words, "
            "labels and layers that only the others have will be lost: to keep them, train on all.",
            kept.sum(),
            len(kept),
        )


def _give_transformer(
    encoder: Encoder, earlier: Network | None, name: str | None, corpus: Batch
) -> None:
    if not isinstance(encoder, LexicalEncoder):
        if name:
            raise LowresError(f"The architecture {type(encoder).__name__} takes no encoder.")
        return
    inherited = getattr(earlier, "transformer", None)
    if name and inherited and Path(name).name != inherited.settings["name"]:
        raise LowresError(f"The model to start from has the encoder {inherited.settings['name']}.")
    encoder.transformer = inherited or (Transformer.from_name(name, corpus.words) if name else None)
