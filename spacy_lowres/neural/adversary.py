"""Adversarial training (Miyato et al. 2017), without its second pass over each batch."""

import numpy as np
import torch
from torch import Tensor


class Adversary:
    """Moves each word's vector the way that raised the loss when its sentence last came up.

    A small corpus comes up so often that those directions do as well as fresh ones.

    size: the root mean square of a move, over the words and their dimensions.
    """

    def __init__(self, n_words: int, width: int, size: float) -> None:
        self._moves = torch.zeros(n_words, width, dtype=torch.float16)
        self._size = size

    def moves(self, rows: np.ndarray) -> Tensor:
        """(n, width) what to add to those words' vectors."""
        self._rows = torch.as_tensor(rows)
        self._latest = self._moves[self._rows].float().requires_grad_()
        return self._latest

    def learn(self) -> None:
        """From the latest moves' gradient, once the loss has been propagated back."""
        gradient = self._latest.grad
        assert gradient is not None
        # Halfway between moving all words alike and leaving the easy ones alone.
        moves = gradient / (gradient.norm(dim=1, keepdim=True).sqrt() + 1e-9)
        size = moves.square().mean().sqrt() + 1e-9
        self._moves[self._rows] = (moves * self._size / size).half()
