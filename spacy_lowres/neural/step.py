"""One step of training, which fitting on a corpus and `nlp.update` both take."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..core.storage import State
from ..core.words import Words
from .adversary import Adversary
from .layers import Dropout
from .network import Encoder, Head


class Task(NamedTuple):
    """A head, and what it is to learn from some words.

    spec: the head's labels, without the encoder's width.
    targets: what `head.loss` takes. `targets.take(rows)` selects words, and `targets.known` (N,)
        flags those that have gold annotation.
    """

    head: Head
    spec: State
    targets: Any


class Dataset(NamedTuple):
    """Words, and the tasks that learn from them. A head may have a task in several datasets."""

    words: Words
    tasks: Sequence[Task]

    def sentences_by_task(self) -> list[np.ndarray]:
        """List, for each task, the sentences that have annotation for it."""
        return [np.flatnonzero(self.words.count(task.targets.known)) for task in self.tasks]

    def annotated_sentences(self) -> np.ndarray:
        return np.unique(np.concatenate([np.empty(0, np.int64), *self.sentences_by_task()]))

    def select(self, sentences: np.ndarray) -> "Dataset":
        words, rows = self.words.select(sentences)
        return Dataset(
            words, [task._replace(targets=task.targets.take(rows)) for task in self.tasks]
        )


def take_step(
    encoder: Encoder,
    batch: Dataset,
    *,
    scale: float,
    adversary: Adversary | None = None,
    keys: Sequence[int] = (),
    coarse_only: bool = False,
    dropout: float = 0.0,
) -> dict[Head, float]:
    """Add a batch's gradients to the networks', and return the loss of each head that had any.

    The encoder may be frozen, and then only the heads get gradients.

    scale: what the gradients are multiplied by.
    keys: a number for each sentence, by which the adversary knows it again.
    dropout: the share of the encoder's output to drop, besides the networks' own dropout.
    """
    words, losses = batch.words, dict[Head, Tensor]()
    vectors = torch.as_tensor(encoder(words, adversary and adversary.moves(words, keys)))
    vectors = Dropout(dropout)(vectors)
    for head, _, targets in batch.tasks:
        if targets.known.any():
            loss = head.loss(vectors, words, targets, coarse_only=coarse_only)
            if loss.requires_grad:
                losses[head] = loss
    if losses:
        (torch.stack(list(losses.values())).sum() * scale).backward()
        if adversary:
            adversary.learn()
    return {head: loss.item() for head, loss in losses.items()}
