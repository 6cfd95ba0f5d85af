"""Which sentences a network has learned from: those of its fit, and those of later updates."""

from typing import Self

import numpy as np

from ..core.calibration import Updates
from ..core.storage import State

# A network has learned about all that a sentence can teach after this many passes over it.
_PASSES_TO_LEARN = 10


class UpdateHistory:
    """Knows a sentence by a digest of its words and of the annotation that the network learns.

    fitted_on: the fit's digests. A model of format 1 has none.
    n_fitted_words: the annotated words of the fit.
    """

    def __init__(self, fitted_on: np.ndarray | None = None, n_fitted_words: int = 0) -> None:
        self.fitted_on, self.n_fitted_words = fitted_on, n_fitted_words
        # The words of other sentences, each in proportion to how well it has been learned.
        self._n_new_words = 0.0
        self._passes: dict[int, int] = {}
        self._total_passes = 0
        self._waiting: dict[int, int] = {}

    @property
    def updates(self) -> Updates:
        fitted_share = 1 / (1 + self._n_new_words / max(self.n_fitted_words, 1))
        return Updates(fitted_share, self._total_passes / max(len(self._passes), 1))

    def expect(self, digests: np.ndarray, sizes: np.ndarray) -> None:
        """Note new sentences whose gradients wait for the optimizer, and their annotated words."""
        self._waiting.update(zip(digests.tolist(), sizes.tolist(), strict=True))

    def finish_update(self, *, has_learned: bool) -> None:
        waiting, self._waiting = self._waiting, {}
        for digest, size in waiting.items() if has_learned else ():
            self._passes[digest] = passes = self._passes.get(digest, 0) + 1
            self._total_passes += 1
            self._n_new_words += size / _PASSES_TO_LEARN * (passes <= _PASSES_TO_LEARN)

    def state(self) -> State:
        return {
            "fitted_on": self.fitted_on,
            "n_fitted_words": self.n_fitted_words,
            "n_new_words": self._n_new_words,
            "passes": np.array(list(self._passes.items()), dtype=np.int64),
        }

    @classmethod
    def from_state(cls, state: State | None) -> Self:
        if state is None:
            return cls()
        history = cls(state["fitted_on"], state["n_fitted_words"])
        history._n_new_words, history._passes = state["n_new_words"], dict(state["passes"].tolist())
        history._total_passes = sum(history._passes.values())
        return history
