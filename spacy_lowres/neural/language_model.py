"""Forward and backward language modelling, to pretrain an encoder (Steimel et al. 2020, 4.2.4)."""

from collections import Counter
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from ..core.storage import State
from ..core.words import Words
from .layers import Dropout
from .network import Head
from .vocabulary import Vocabulary

# The softmax is the costly part, so all rarer words share one class.
_MAX_WORDS = 5000


class WordTargets(NamedTuple):
    """Each word's class (N,). Class 0 is any rare word, and the last is a sentence's edge."""

    classes: np.ndarray
    n_classes: int

    @classmethod
    def of(cls, words: Words) -> "WordTargets":
        forms = [form.lower() for form in words.forms]
        common = Counter(forms).most_common(_MAX_WORDS)
        vocabulary = Vocabulary(form for form, count in common if count > 1)
        return cls(vocabulary.number(forms), len(vocabulary) + 1)

    @property
    def known(self) -> np.ndarray:
        return np.ones(len(self.classes), dtype=bool)

    def spec(self) -> State:
        return {"n_classes": self.n_classes}

    def take(self, rows: np.ndarray) -> "WordTargets":
        return self._replace(classes=self.classes[rows])


class LanguageModelHead(Head):
    """Predicts the next word from the rightward states, and the previous from the leftward."""

    def __init__(self, *, hidden_width: int) -> None:
        super().__init__()
        self.hidden_width = hidden_width
        self.dropout = Dropout(0.3)

    def build(self, spec: State) -> None:
        self.spec = spec
        self.next = nn.Linear(self.hidden_width, spec["n_classes"])
        self.previous = nn.Linear(self.hidden_width, spec["n_classes"])

    def loss(
        self, vectors: Tensor, words: Words, targets: WordTargets, *, coarse_only: bool
    ) -> Tensor:
        rightward, leftward = self.dropout(vectors[:, : 2 * self.hidden_width]).chunk(2, 1)
        following, preceding = np.roll(targets.classes, -1), np.roll(targets.classes, 1)
        following[words.offsets[1:] - 1] = preceding[words.offsets[:-1]] = targets.n_classes - 1
        return nn.functional.cross_entropy(
            torch.cat([self.next(rightward), self.previous(leftward)]),
            torch.as_tensor(np.concatenate([following, preceding])),
            reduction="sum",
        )
