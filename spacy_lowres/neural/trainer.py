"""The one trainer: an encoder and the heads that read it, on a corpus and on any extra data."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..core.errors import LowresError
from ..core.progress import logger
from ..core.words import Words
from ..tagging.tagset import Tags, Tagset
from .lexical import LexicalEncoder
from .network import Encoder, Network, sentences_seen
from .schedule import Schedule
from .step import Dataset, Task
from .tag_head import TagHead, TagTargets, describe_tagset
from .training_loop import HeldOutPredictions, train_network
from .transformer import Transformer


class Trainer(NamedTuple):
    """Trains an encoder and the heads of a corpus's tasks, in place.

    coarse_tags: (N,) the corpus's coarse tags, or blanks.
    earlier: for each network that has one, the trained network that it starts from.
    """

    encoder: Encoder
    corpus: Dataset
    coarse_tags: np.ndarray
    schedule: Schedule
    seed: int
    donor: Dataset | None
    earlier: Mapping[Network, Network]
    device: str

    def train(self, held_out: np.ndarray, raw: Words | None) -> list[HeldOutPredictions | None]:
        """Train the networks, and return each task's predictions for the held-out sentences.

        raw: text for language modelling, which `self_train` is going to be given too.
        """
        text = Dataset(raw, []) if raw and self.schedule.language_model_epochs else None
        predictions = self._run(held_out=held_out, raw=text)
        goes_on = raw is not None and self.schedule.self_training_rounds > 0
        return [own and own._replace(precedes_self_training=goes_on) for own in predictions]

    def self_train(self, label: Callable[[], Dataset]) -> None:
        """In each round, have the trained model `label` raw text, and train anew with that.

        This gives no held-out predictions. The model that labels the text has seen those
        sentences, so they would look too good.
        """
        for _ in range(self.schedule.self_training_rounds):
            self._run(raw=label())

    def distill(
        self, held_out: np.ndarray, first: Dataset, final: Dataset
    ) -> list[HeldOutPredictions | None]:
        """Train as `train` does, with a teacher's annotation of raw text (Kim and Rush 2016).

        first, final: that annotation, for before and after the held-out sentences are predicted.
        """
        return self._run(held_out=held_out, taught=(first, final))

    def _run(self, **data: Any) -> list[HeldOutPredictions | None]:
        return train_network(
            self.encoder,
            self.corpus,
            self.coarse_tags,
            self.schedule,
            seed=self.seed,
            donor=self.donor,
            earlier=self.earlier,
            device=self.device,
            **data,
        )


def donor_tag_tasks(tags: Tags) -> list[Task]:
    """Make a task for the donor's own tagset, if it has tags. Its head is not kept."""
    if not any(getattr(tags, tags.main_column)):
        return []
    tagset = Tagset.from_corpus(tags)
    targets = TagTargets.from_tags(tagset, tags, coarse_only=False)
    head = TagHead(dropout=0.4, label_smoothing=0.05, score_parts=True)
    return [Task(head, describe_tagset(tagset, coarse_only=False), targets)]


def warn_of_forgetting(earlier: Network, words: Words) -> None:
    """Warn if the corpus lacks most of the sentences that the earlier network learned from."""
    kept = np.isin(sentences_seen(earlier.spec), words.digests())
    if kept.mean() < 0.5:
        logger.warning(
            "The corpus has %d of the %d sentences that the earlier model learned from. Words, "
            "labels and layers that only the others have will be lost: to keep them, train on all.",
            kept.sum(),
            len(kept),
        )


def give_transformer(
    encoder: Encoder, earlier: Network | None, name: str | None, words: Words
) -> None:
    """Give the encoder the earlier network's transformer, or else load the one called `name`."""
    if not isinstance(encoder, LexicalEncoder):
        if name:
            raise LowresError(f"The architecture {type(encoder).__name__} takes no encoder.")
        return
    inherited = getattr(earlier, "transformer", None)
    if name and inherited and Path(name).name != inherited.settings["name"]:
        raise LowresError(f"The model to start from has the encoder {inherited.settings['name']}.")
    if inherited and not inherited.n_maps and name:
        logger.warning("To tune the encoder and read its attention, train without --init-from")
    if name and not inherited:
        logger.info("  Loading the encoder %s", name)
    encoder.transformer = inherited or (Transformer.from_name(name, words) if name else None)
