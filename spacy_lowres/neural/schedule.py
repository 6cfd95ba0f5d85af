"""How long a network trains, and on what at each step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..core.errors import LowresError
from ..core.words import Words

# Raw text is used up to this share of the updates, so that the last ones learn from gold alone.
_RAW_ENDS = 0.8
_TUNING_ENDS = 0.85
CORPUS, PARTIAL, DONOR = "corpus", "partial", "donor"
RAW, TAUGHT, LANGUAGE_MODEL = "raw", "taught", "language model"
_GOLD = (CORPUS, PARTIAL)


@dataclass(frozen=True)
class Schedule:
    """How long and how fast a network trains. There is no early stopping, so it costs no data.

    epochs: passes over the corpus, kept between `min_steps` and `max_steps` updates.
    coarse_share: the share of the updates that train on coarse tags alone, before the rest.
    trial_share: the share after which the held-out sentences are predicted, and then trained on.
    batch_words: the words in one update, and at most a quarter of the corpus.
    learn_rate: the peak rate of AdamW. It falls to zero over the second half.
    weight_decay, pretrained_weight_decay: AdamW's, without and with a pretrained encoder.
    tuning_steps: how many of the updates also tune a pretrained encoder.
    adversarial_size: the size of the adversarial perturbation of a word's vector, per dimension.
    retrain_share: the share of those updates that a network started from an earlier one gets.
    self_training_rounds: how often the components annotate the raw text, and start afresh with it.
    raw_share: the share of the updates that then learn from the raw text.
    language_model_epochs: passes of language modelling over the corpus and the raw text.
    distillation_epochs: passes over the raw text when a teacher has annotated it.
    donor_epochs: passes over a donor corpus, before the main stage.
    donor_shares: the donor's share of the updates in those passes, and in the main stage.
    swap_heads: whether the donor trains the encoder alone, under output layers of its own.
    """

    epochs: int = 110
    min_steps: int = 1500
    max_steps: int = 6000
    coarse_share: float = 0.05
    trial_share: float = 0.6
    batch_words: int = 300
    learn_rate: float = 0.004
    weight_decay: float = 0.25
    pretrained_weight_decay: float = 0.5
    tuning_steps: int = 250
    adversarial_size: float = 0.06
    retrain_share: float = 0.35
    self_training_rounds: int = 2
    raw_share: float = 0.5
    language_model_epochs: int = 5
    distillation_epochs: int = 40
    donor_epochs: int = 12
    donor_shares: Sequence[float] = (0.85, 0.3)
    swap_heads: bool = False

    def __post_init__(self) -> None:
        if len(self.donor_shares) != 2 or not 0 < self.donor_shares[0] <= 1:
            raise LowresError("donor_shares takes two shares, the first above 0 and at most 1.")
        for name in ("adversarial_size", "tuning_steps", "distillation_epochs"):
            if getattr(self, name) < 0:
                raise LowresError(f"{name} must be 0 or more, not {getattr(self, name)}.")
        if not all(0 <= share < 1 for share in (self.raw_share, self.donor_shares[1])):
            raise LowresError("raw_share and the second of donor_shares must be from 0 to below 1.")

    def decay(self, *, is_pretrained: bool) -> float:
        return self.pretrained_weight_decay if is_pretrained else self.weight_decay

    def batch_size(self, n_words: int) -> int:
        return max(min(self.batch_words, n_words // 4), 1)

    def n_batches(self, n_words: int, epochs: int, *, at_least: int = 0) -> int:
        return min(max(epochs * n_words // self.batch_size(n_words), at_least), self.max_steps)


class Step(NamedTuple):
    """One update. Its `time` runs from -1 to 0 in pretraining, and on to 1 in the main stage.

    tunes: whether it also tunes any pretrained encoder.
    """

    time: float
    source: str
    tunes: bool = False


def plan_steps(schedule: Schedule, sizes: dict[str, int], *, scale: float) -> list[Step]:
    """List the updates in order, with those of each source spread evenly over its stage.

    sizes: the words in each source. `CORPUS` is the sentences that have the scarcest layer, and
        `PARTIAL` the other annotated ones, which must not crowd those out. `RAW` is text that
        the model itself has annotated, and `TAUGHT` text that a teacher has.
    scale: what to multiply the main stage's length by.
    """
    n_taught = schedule.n_batches(sizes[TAUGHT], schedule.distillation_epochs)
    min_steps = schedule.min_steps * 2 // 3 if sizes[RAW] else schedule.min_steps - n_taught
    n_steps = schedule.n_batches(sizes[CORPUS], schedule.epochs, at_least=min_steps)
    epochs = min(schedule.epochs, n_steps * schedule.batch_size(sizes[CORPUS]) / sizes[CORPUS])
    n_partial = min(epochs * sizes[PARTIAL] / schedule.batch_words, schedule.max_steps / 2)
    n_steps = max(round(scale * n_steps), 1)
    n_modelling = schedule.n_batches(sizes[LANGUAGE_MODEL], schedule.language_model_epochs)
    stretches: list[tuple[str, float, float, float]] = [
        (CORPUS, n_steps, 0, 1),
        (PARTIAL, np.ceil(scale * n_partial), 0, 1),
        # A small raw text or donor gets no more epochs than the corpus does.
        (RAW, n_steps * min(_odds(schedule.raw_share), sizes[RAW] / sizes[CORPUS]), 0, _RAW_ENDS),
        (TAUGHT, n_taught, 0, 1),
        (LANGUAGE_MODEL, n_modelling, -1, -0.5),
    ]
    if sizes[DONOR]:
        early, late = schedule.donor_shares
        n_donor = schedule.n_batches(sizes[DONOR], schedule.donor_epochs)
        stretches += [
            (DONOR, n_donor, -0.5, 0),
            (CORPUS, n_donor * _odds(1 - early), -0.5, 0),
            (DONOR, n_steps * min(_odds(late), sizes[DONOR] / sizes[CORPUS]), 0, 1),
        ]
    steps = sorted(
        Step(time, source)
        for source, count, start, end in stretches
        for time in np.linspace(start, end, int(count), endpoint=False).tolist()
    )
    gold = [i for i, step in enumerate(steps) if step.source in _GOLD and step.time >= 0]
    # The last updates move the weights too little to be worth their cost.
    for place in np.linspace(0, _TUNING_ENDS * len(gold), round(scale * schedule.tuning_steps)):
        steps[gold[int(place)]] = steps[gold[int(place)]]._replace(tunes=True)
    return steps


def _odds(share: float) -> float:
    return share / (1 - share)


def batches(
    words: Words, sentences: np.ndarray, batch_words: int, random: np.random.Generator
) -> Iterator[np.ndarray]:
    """Yield batches of sentences without end. Similar lengths go together, to save padding."""
    lengths = words.lengths[sentences]
    n_batches = -(-int(lengths.sum()) // batch_words)
    while True:
        order = np.argsort(lengths * random.lognormal(0, 0.25, len(lengths)))
        groups = (np.cumsum(lengths[order]) - 1) * n_batches // lengths.sum()
        parts = np.split(sentences[order], np.flatnonzero(np.diff(groups)) + 1)
        yield from (parts[i] for i in random.permutation(len(parts)))
