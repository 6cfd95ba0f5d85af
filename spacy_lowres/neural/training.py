"""The one training loop: an encoder and its heads, coarse tags first and then all tasks."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch

from ..progress import track
from ..storage import State
from ..words import Words
from .modules import Encoder, Head

_WARM_UP_STEPS = 30
_MAX_GRADIENT_NORM = 2.0


@dataclass(frozen=True)
class Schedule:
    """How long and how fast a network trains. There is no early stopping, so it costs no data.

    epochs: passes over the corpus, kept between `min_steps` and `max_steps` updates.
    coarse_share: the share of the updates that train on coarse tags alone, before the rest.
    trial_share: the share after which held-out sentences are predicted, and then join in.
    batch_words: the words in one update, and at most a quarter of the corpus.
    learn_rate: the peak rate of AdamW. It falls to zero over the second half.
    weight_decay: AdamW's.
    """

    epochs: int = 60
    min_steps: int = 1500
    max_steps: int = 4000
    coarse_share: float = 0.05
    trial_share: float = 0.6
    batch_words: int = 300
    learn_rate: float = 0.004
    weight_decay: float = 0.25


class Task(NamedTuple):
    """A head, and what it is to learn.

    spec: the head's sizes, without the encoder's width.
    targets: what `head.loss` takes, for the whole corpus; `targets.take(rows)` selects words.
    taught: (S,) the sentences that teach it anything.
    held_out: the sentences that it wants predictions for from a network that has not seen them.
    """

    head: Head
    spec: State
    targets: Any
    taught: np.ndarray
    held_out: np.ndarray = np.empty(0, dtype=np.int64)


class Trial(NamedTuple):
    """Copies of the encoder and a head from before they saw the held-out sentences."""

    encoder: Encoder
    head: Head


def train_network(
    encoder: Encoder,
    tasks: Sequence[Task],
    words: Words,
    schedule: Schedule,
    *,
    seed: int,
    start_from: Encoder | None = None,
) -> list[Trial | None]:
    """Build and train the encoder and the heads in place, and return each task's `Trial`."""
    taught = np.flatnonzero(np.any([task.taught for task in tasks], axis=0))
    held_out = np.concatenate([task.held_out for task in tasks])
    n_words = int(words.lengths[taught].sum())
    batch_words = max(min(schedule.batch_words, n_words // 4), 1)
    n_steps = schedule.epochs * n_words // batch_words
    n_steps = min(max(n_steps, schedule.min_steps), schedule.max_steps)
    n_coarse_steps = 0 if start_from else int(n_steps * schedule.coarse_share)
    trial_step = int(n_steps * schedule.trial_share) if len(held_out) else None
    trials: list[Trial | None] = [None] * len(tasks)
    random = np.random.default_rng(seed)

    with torch.random.fork_rng(devices=[]), torch.enable_grad():
        torch.manual_seed(seed)
        if start_from:
            encoder.load_state(start_from.state())
        else:
            encoder.build(encoder.describe_corpus(words))
        for task in tasks:
            task.head.build({**task.spec, "width": encoder.width})
        network = torch.nn.ModuleList([encoder, *(task.head for task in tasks)]).train()
        parameters = list(network.parameters())
        optimizer = torch.optim.AdamW(
            parameters, betas=(0.9, 0.95), weight_decay=schedule.weight_decay, fused=True
        )
        batches = _batches(words, np.setdiff1d(taught, held_out), batch_words, random)
        for step in track(range(n_steps), "Training the network"):
            if step == trial_step:
                early = deepcopy(encoder).eval()
                trials = [Trial(early, deepcopy(task.head).eval()) for task in tasks]
                batches = _batches(words, taught, batch_words, random)
            batch, rows = words.select(next(batches))
            vectors = encoder(batch)
            loss = torch.zeros(())
            for head, _, targets, *_ in tasks:
                loss = loss + head.loss(
                    vectors, batch, targets.take(rows), coarse_only=step < n_coarse_steps
                )
            if loss.requires_grad:
                optimizer.zero_grad()
                (loss / batch_words).backward()
                torch.nn.utils.clip_grad_norm_(parameters, _MAX_GRADIENT_NORM, foreach=True)
                ramp = min((step + 1) / _WARM_UP_STEPS, 1, 2 * (1 - step / n_steps))
                optimizer.param_groups[0]["lr"] = schedule.learn_rate * ramp
                optimizer.step()
    for module in (encoder, *(task.head for task in tasks)):
        module.finish_training()
    return trials


def _batches(
    words: Words, sentences: np.ndarray, batch_words: int, random: np.random.Generator
) -> Iterator[np.ndarray]:
    """Endless batches of sentences of roughly like length, which keeps padding small."""
    lengths = words.lengths[sentences]
    n_batches = -(-int(lengths.sum()) // batch_words)
    while True:
        order = np.argsort(lengths * random.lognormal(0, 0.25, len(lengths)))
        groups = (np.cumsum(lengths[order]) - 1) * n_batches // lengths.sum()
        batches = np.split(sentences[order], np.flatnonzero(np.diff(groups)) + 1)
        yield from (batches[i] for i in random.permutation(len(batches)))
