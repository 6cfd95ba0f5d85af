"""Adversarial training (Miyato et al. 2017), without its second pass over each batch."""

import numpy as np
import torch
from torch import Tensor


class Adversary:
    """Perturbs each word's vector in the direction that raised its loss in the previous epoch.

    A small corpus is repeated so often that those directions do as well as fresh ones.

    size: the root mean square of the perturbations, over the words and their dimensions.
    """

    def __init__(self, n_words: int, width: int, size: float) -> None:
        self._moves = torch.zeros(n_words, width, dtype=torch.float16)
        self._size = size

    def moves(self, rows: np.ndarray) -> Tensor:
        """Return the perturbations (n, width) to add to those words' vectors."""
        self._rows = torch.as_tensor(rows)
        self._latest = self._moves[self._rows].float().requires_grad_()
        return self._latest

    def learn(self) -> None:
        """Update the latest perturbations from their gradient. Call this after `backward`."""
        gradient = self._latest.grad
        assert gradient is not None
        # The square root is halfway between normalising each word's gradient and leaving it.
        moves = gradient / (gradient.norm(dim=1, keepdim=True).sqrt() + 1e-9)
        size = moves.square().mean().sqrt() + 1e-9
        self._moves[self._rows] = (moves * self._size / size).half()
