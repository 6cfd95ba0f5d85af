"""What a component with a network must provide, and how such components meet the trainer."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ..core.errors import LowresError
from ..core.orthography import Orthography
from ..core.progress import logger
from ..core.words import BLANK, blanks, strings
from ..documents.batch import Batch
from ..documents.donor import punctuated_like
from ..documents.extra_data import ExtraData
from ..documents.gold import gold_batch
from ..documents.records import batches
from ..neural.network import Encoder, Network
from ..neural.schedule import Schedule
from ..neural.trainer import (
    RawText,
    donor_tag_tasks,
    give_transformer,
    train_heads,
    warn_of_forgetting,
)
from ..neural.training_loop import Dataset, HeldOutPredictions, Task
from ..tagging.tagset import Tagset
from .base import FITTED, Predictions, has_tags
from .tagger import Tagger


class NeuralPipe(Protocol):
    """A component with a head on an encoder."""

    name: str
    listener: Any

    def learn_labels(self, corpus: Batch) -> None:
        """Set the labels that the head can predict."""

    def start_from(self, earlier: Any) -> None:
        """Take over what is worth keeping of an earlier model's component, besides its head."""

    def neural_task(self, batch: Batch) -> Task:
        """What the head learns from any batch. Annotation outside its labels counts as blank."""

    def held_out(self, corpus: Batch, nlp: Language | None, *, seed: int) -> np.ndarray:
        """The numbers of the sentences on which it wants `HeldOutPredictions`."""

    def fit(self, corpus: Batch, nlp: Language | None, *, seed: int) -> None: ...


def fit_networks(
    owner: Any,
    encoder: Encoder,
    pipes: Sequence[NeuralPipe],
    corpus: Batch,
    nlp: Language | None,
    schedule: Schedule,
    *,
    seed: int,
    adopt: Callable[[list[HeldOutPredictions | None]], None],
    start_from: Encoder | None = None,
) -> None:
    """Train an encoder and the heads of `pipes`, on the corpus and on the config's extra data.

    owner: the component that holds `encoder`.
    adopt: tells the components that their heads are trained, and hands each its predictions.
    start_from: an encoder to copy, unless there is an earlier pipeline.
    """
    extra_data = ExtraData.of(nlp)
    earlier = _earlier_networks(owner, encoder, pipes, extra_data)
    if earlier:
        warn_of_forgetting(earlier[encoder], corpus.words)
    elif start_from:
        earlier = {encoder: start_from}
    give_transformer(encoder, earlier.get(encoder), extra_data.encoder, corpus.words)
    for pipe in pipes:
        pipe.learn_labels(corpus)

    def dataset(batch: Batch) -> Dataset:
        return Dataset(batch.words, [pipe.neural_task(batch) for pipe in pipes])

    donor = None
    if extra_data.donor:
        batch = punctuated_like(corpus, gold_batch(extra_data.donor_docs(nlp)))
        shared = [] if schedule.swap_heads else dataset(batch).tasks
        donor = Dataset(batch.words, [*shared, *donor_tag_tasks(batch.tags())])
        if not len(donor.annotated_sentences()):
            raise LowresError(f"The donor has no annotation that {owner.name!r} can learn from.")
    docs = extra_data.raw_docs(nlp)

    def label_raw_text(all_predictions: list[HeldOutPredictions | None]) -> None:
        adopt(all_predictions)
        for pipe in pipes:
            pipe.fit(corpus, nlp, seed=seed)
        _annotate(docs, list(dict.fromkeys([owner, *pipes])), corpus.orthography)

    raw = RawText(lambda: dataset(Batch(docs, corpus.orthography)), label_raw_text)
    all_predictions = train_heads(
        encoder,
        dataset(corpus),
        _coarse_tags(corpus, pipes),
        schedule,
        held_out=np.unique(np.concatenate([p.held_out(corpus, nlp, seed=seed) for p in pipes])),
        seed=seed,
        donor=donor,
        raw=raw if docs else None,
        earlier=earlier,
        device=extra_data.device,
    )
    adopt(all_predictions)


def _coarse_tags(corpus: Batch, pipes: Sequence[NeuralPipe]) -> np.ndarray:
    if not has_tags(corpus):
        return blanks(len(corpus.words))
    tags = corpus.tags()
    tagsets = [pipe.tagset for pipe in pipes if isinstance(pipe, Tagger)]
    tagset = tagsets[0] if tagsets else Tagset.from_corpus(tags)
    return strings([*tagset.coarse_labels, BLANK])[tagset.coarse_options(tags).labels()]


def _annotate(docs: list[Doc], pipes: Sequence[Any], orthography: Orthography | None) -> None:
    """Annotate Docs with components that are still unfitted, and so refuse to be called."""
    for group in batches(docs):
        for pipe in pipes:
            batch = Batch(group, orthography)
            pipe.set_annotations(group, Predictions(batch, pipe.analyse(batch)))
        for doc in group:
            doc.tensor = np.empty(0, dtype=np.float32)


def _earlier_networks(
    owner: Any, encoder: Encoder, pipes: Sequence[NeuralPipe], extra_data: ExtraData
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
