"""The settings of self-training for the members of an ensemble."""

from dataclasses import dataclass

import numpy as np

from ..core.errors import LowresError, check_choice
from .member import Sentences


@dataclass(frozen=True)
class SelfTraining:
    """Self-training of the members, after Green et al. (2012), section 6.

    Each round parses more raw sentences, and trains the members and the combiner again with them.

    teacher: `ensemble` if all members learn from the combined trees, or `own` if each from its own.
    """

    teacher: str = "ensemble"
    rounds: int = 10
    batch_sentences: int = 20

    def __post_init__(self) -> None:
        check_choice("teacher", self.teacher, ("ensemble", "own"))
        if min(self.rounds, self.batch_sentences) < 1:
            raise LowresError("Self-training needs at least one round of at least one sentence.")

    @property
    def n_sentences(self) -> int:
        return self.rounds * self.batch_sentences

    def batches(self, raw: Sentences) -> list[Sentences]:
        numbers = np.arange(min(raw.words.n_sentences, self.n_sentences))
        parts = np.split(numbers, numbers[self.batch_sentences :: self.batch_sentences])
        return [raw.take(*raw.words.select(part)) for part in parts]
