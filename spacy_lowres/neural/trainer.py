"""The one trainer: an encoder and the heads that read it, on a corpus and on any extra data."""

from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..core.errors import LowresError
from ..core.progress import logger
from ..core.self_training import self_train
from ..core.words import Words
from ..tagging.tagset import Tags, Tagset
from .lexical import LexicalEncoder
from .network import Encoder, Network
from .schedule import Schedule
from .tag_head import TagHead, TagTargets
from .training_loop import Dataset, HeldOutPredictions, Task, sentence_digests, train_network
from .transformer import Transformer


class RawText(NamedTuple):
    """Raw text for self-training.

    read: returns the text, with whatever labels it has by now.
    label: gives the components their held-out predictions, and has them label the text.
    """

    read: Callable[[], Dataset]
    label: Callable[[list[HeldOutPredictions | None]], None]


def train_heads(
    encoder: Encoder,
    corpus: Dataset,
    coarse_tags: np.ndarray,
    schedule: Schedule,
    *,
    held_out: np.ndarray,
    seed: int,
    donor: Dataset | None,
    raw: RawText | None,
    earlier: Mapping[Network, Network],
    device: str,
) -> list[HeldOutPredictions | None]:
    """Train the networks in place, and return each task's predictions for the held-out sentences.

    earlier: for each network that has one, the trained network that it starts from.
    """
    fit = partial(train_network, encoder, corpus, coarse_tags, schedule, seed=seed)
    fit = partial(fit, donor=donor, earlier=earlier, device=device)
    predictions: list[HeldOutPredictions | None] = []

    def train(labelled: list[Dataset]) -> None:
        nonlocal predictions
        if labelled:
            fit(raw=labelled[-1])
            # Keep the held-out predictions from before self-training. The model that labelled the
            # raw text had seen those sentences, so later predictions would look too good.
            predictions = [p and p._replace(precedes_self_training=True) for p in predictions]
        else:
            unlabelled = raw.read() if raw and schedule.language_model_epochs else None
            predictions = fit(held_out=held_out, raw=unlabelled)

    def label(text: RawText) -> Dataset:
        logger.info("  Annotating the raw text")
        text.label(predictions)
        return text.read()

    self_train(train, label, [raw] * schedule.self_training_rounds if raw else [])
    return predictions


def donor_tag_tasks(tags: Tags) -> list[Task]:
    """Make a task for the donor's own tagset, if it has tags. Its head is not kept."""
    if not any(getattr(tags, tags.main_column)):
        return []
    targets = TagTargets.from_tags(Tagset.from_corpus(tags), tags, coarse_only=False)
    head = TagHead(dropout=0.4, label_smoothing=0.05, score_parts=True)
    return [Task(head, targets.spec(), targets)]


def warn_of_forgetting(earlier: Network, words: Words) -> None:
    """Warn if the corpus lacks most of the sentences that the earlier network learned from."""
    kept = np.isin(earlier.spec["seen"], sentence_digests(words))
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
    encoder.transformer = inherited or (Transformer.from_name(name, words) if name else None)
