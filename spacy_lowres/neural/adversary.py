"""Adversarial training (Miyato et al. 2017), without its second pass over each batch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ..core.words import Words


class Adversary:
    """Perturbs each word's vector in the direction that raised its loss in the previous epoch.

    A small corpus is repeated so often that those directions do as well as fresh ones.

    size: the root mean square of the perturbations, over the words and their dimensions.
    max_words: once it knows this many words, it forgets them all, so a stream needs no more memory.
    """

    def __init__(self, width: int, size: float, *, max_words: float = np.inf) -> None:
        self._width, self._size, self._max_words = width, size, max_words
        self._moves: dict[tuple[int, int], np.ndarray] = {}
        self._n_words = 0

    def moves(self, words: Words, keys: Sequence[int]) -> Tensor:
        """Return the perturbations (N, width) for some sentences, given a key for each."""
        if self._n_words > self._max_words:
            self._moves, self._n_words = {}, 0
        self._words, self._keys = words, list(zip(keys, words.lengths.tolist(), strict=True))
        moves = np.zeros((len(words), self._width), dtype=np.float16)
        for key, span in zip(self._keys, words.spans(), strict=True):
            if key in self._moves:
                moves[span] = self._moves[key]
            else:
                self._n_words += span.stop - span.start
        self._latest = torch.as_tensor(moves).float().requires_grad_()
        return self._latest

    def learn(self) -> None:
        """Update the latest perturbations from their gradient. Call this after `backward`."""
        gradient = self._latest.grad
        assert gradient is not None
        # The square root is halfway between normalising each word's gradient and leaving it.
        moves = gradient / (gradient.norm(dim=1, keepdim=True).sqrt() + 1e-9)
        size = moves.square().mean().sqrt() + 1e-9
        scaled = (moves * self._size / size).half().numpy(force=True)
        for key, span in zip(self._keys, self._words.spans(), strict=True):
            self._moves[key] = scaled[span].copy()
