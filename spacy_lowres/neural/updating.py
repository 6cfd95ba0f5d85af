"""Go on training a fitted encoder and its heads, a batch at a time."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch

from ..core.devices import require_cpu, thinc_device
from ..core.storage import State
from ..core.words import Words
from .adversary import Adversary
from .network import Encoder, Weights, sentences_seen
from .schedule import Schedule
from .shim import NetworkShim
from .step import Dataset, Task, take_step

# The adversary keeps half a kilobyte for each word.
_MAX_REMEMBERED_WORDS = 200_000


class HeadTask(NamedTuple):
    """As `Task`, for the head in a shim.

    new_share: the share of its annotated words that the fit lacked, or had annotated otherwise.
    """

    shim: NetworkShim
    spec: State
    targets: Any
    new_share: float


class HeadGradient(NamedTuple):
    """A head's loss on a batch, and the gradient for the head as it then was."""

    loss: float
    head: Any
    weights: Weights
    weight_decay: float


def learner_for(shim: NetworkShim, spec: State) -> Any:
    """Return a head's learner, grown to the labels in `spec` if it lacks any."""
    spec = shim.latest.spec | spec
    return shim.learner(None if spec == shim.latest.spec else spec)


class Updater:
    """Computes the gradients of batches for an encoder and the heads that read it."""

    def __init__(self, encoder: NetworkShim, schedule: Schedule) -> None:
        self.encoder, self.schedule = encoder, schedule
        self._adversary: Adversary | None = None

    def step(
        self, words: Words, tasks: Sequence[HeadTask], *, dropout: float, train_encoder: bool
    ) -> dict[NetworkShim, HeadGradient]:
        """Learn from the sentences that have annotation for any task.

        The encoder keeps its gradient. The heads' are returned, since a head may be frozen.
        """
        tasks = [task for task in tasks if task.targets.known.any()]
        if not tasks:
            return {}
        require_cpu(thinc_device())
        with self.encoder.latest.threads():
            return self._step(words, tasks, dropout=dropout, train_encoder=train_encoder)

    def _step(
        self, words: Words, tasks: Sequence[HeadTask], *, dropout: float, train_encoder: bool
    ) -> dict[NetworkShim, HeadGradient]:
        heads = {learner_for(task.shim, task.spec): task for task in tasks}
        batch = Dataset(words, [Task(head, own.spec, own.targets) for head, own in heads.items()])
        batch = batch.select(batch.annotated_sentences())
        digests = batch.words.digests()
        encoder = self._learner(batch.words, digests) if train_encoder else self.encoder.network
        with torch.enable_grad():
            losses = take_step(
                encoder,
                batch,
                scale=1 / self.schedule.batch_words,
                adversary=self._adversary if train_encoder else None,
                keys=digests.tolist(),
                dropout=dropout,
            )
        # More passes over the fit's own sentences would overfit without the fit's weight decay.
        # Other sentences get none, since it would wear away what only the fit's corpus taught.
        decay = self.schedule.decay(is_pretrained=encoder.is_pretrained) * (
            1 - max(task.new_share for task in tasks)
        )
        if train_encoder:
            self.encoder.add_gradients(self.encoder.take_gradients(), decay)
        return {
            heads[head].shim: HeadGradient(loss, head, heads[head].shim.take_gradients(), decay)
            for head, loss in losses.items()
        }

    def _learner(self, words: Words, digests: np.ndarray) -> Encoder:
        """Return the encoder's learner, with embeddings for the words of any new sentences."""
        encoder = self.encoder.learner()
        if self._adversary is None and (size := self.schedule.adversarial_size):
            self._adversary = Adversary(encoder.input_width, size, max_words=_MAX_REMEMBERED_WORDS)
        is_new = ~np.isin(digests, sentences_seen(encoder.spec))
        if not is_new.any():
            return encoder
        spec = encoder.describe_more(words.select(np.flatnonzero(is_new))[0])
        spec["updated_with"] = np.append(spec.get("updated_with", digests[:0]), digests[is_new])
        return self.encoder.learner(spec)
