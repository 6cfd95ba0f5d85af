"""Choose among options: a small network over numbers, plus a linear model over hashed keys.

An option with numbers x scores `direct @ x + output @ relu(x @ hidden) + its keys' weights`, and
a softmax runs over each choice's options. Training is by AdaGrad (Duchi et al. 2011), with dropout
on the keys.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ..core.compiled import compiled, vectorised, vectorised_helper
from ..core.hashing import build_table, find
from ..core.linear import LinearModel, score
from ..core.softmax import normalize, normalize_runs
from ..core.storage import State, check_arrays
from ..core.words import offsets_of

_WIDTH = 32
_EPOCHS = 6
_NUMBER_RATE = 0.05
_KEY_RATE = 0.04
_KEY_DROPOUT = 0.3
# How often training hides the translation, so that the model also works without one.
_TRANSLATION_DROPOUT = 0.15
_MIN_WEIGHT = 0.005


class Choices(NamedTuple):
    """C choices among O options in all. What depends on the translation comes last in each."""

    offsets: np.ndarray  # (C + 1,) each choice's options
    numbers: np.ndarray  # (O, D) float32
    keys: np.ndarray  # The options' keys, one option after another.
    key_offsets: np.ndarray  # (O + 1,)
    n_translation_keys: np.ndarray  # (O,)
    n_translation_numbers: int


class Ranker:
    """network: (D + 1, width + 1), as `_forward` reads it."""

    def __init__(self, state: State, n_numbers: int) -> None:
        self._network = state["network"].astype(np.float32)
        self._linear = LinearModel(state["linear"])
        check_arrays(self._network.shape == (n_numbers + 1, _WIDTH + 1))

    def state(self) -> State:
        return {"network": self._network, "linear": self._linear.state()}

    @classmethod
    def fit(
        cls, examples: Sequence[tuple[Choices, np.ndarray]], prior: np.ndarray, *, seed: int
    ) -> Self:
        """Maximise the summed probability of the right options, which are flagged (O,).

        A choice with no right option is skipped. `prior` (D,) has the direct weights to start from.
        """
        rng = np.random.default_rng(seed)
        network = rng.normal(0, 0.2, (len(prior) + 1, _WIDTH + 1)).astype(np.float32)
        network[-1] *= 0.1
        network[:-1, -1] = prior
        parts = [choices for choices, _ in examples]
        supported = [c.keys[right.repeat(np.diff(c.key_offsets))] for c, right in examples]
        known, counts = np.unique(np.concatenate(supported), return_counts=True)
        known = known[counts > 1]
        table = build_table(known)
        choices = Choices(
            offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
            np.concatenate([part.numbers for part in parts]),
            np.concatenate([_rows_of(table, part.keys) for part in parts]),
            offsets_of(np.concatenate([np.diff(part.key_offsets) for part in parts])),
            np.concatenate([part.n_translation_keys for part in parts]),
            parts[0].n_translation_numbers,
        )
        is_right = np.concatenate([right for _, right in examples])
        usable = np.flatnonzero(np.diff(offsets_of(is_right)[choices.offsets]))
        network_squares = np.full_like(network, 0.1)
        weights = np.zeros((len(known) + 1, 2), np.float32)
        weights[:, 1] = 0.1
        mean_network, mean_weights = np.zeros_like(network), np.zeros(len(known), np.float32)
        n_averaged = _EPOCHS // 2
        for epoch in range(_EPOCHS):
            order = rng.permutation(usable)
            hides = rng.random(len(order)) < _TRANSLATION_DROPOUT
            keeps = (rng.random(2**16) >= _KEY_DROPOUT) / np.float32(1 - _KEY_DROPOUT)
            _train_epoch(choices, is_right, order, hides, keeps, network, network_squares, weights)
            if epoch >= _EPOCHS - n_averaged:
                mean_network += network / n_averaged
                mean_weights += weights[:-1, 0] / n_averaged
        used = np.abs(mean_weights) > _MIN_WEIGHT
        linear = {"keys": known[used], "weights": mean_weights[used].astype(np.float16)}
        return cls({"network": mean_network, "linear": linear}, len(prior))

    def probs(self, choices: Choices) -> np.ndarray:
        """Return each option's probability (O,)."""
        scores = _score_all(choices, self._network, self._linear.table, self._linear.weights)
        return np.exp(normalize_runs(scores, choices.offsets))


@compiled
def _rows_of(table: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Like `find_all`, in half the memory."""
    rows = np.empty(len(keys), np.int32)
    for i in range(len(keys)):
        rows[i] = find(table, keys[i])
    return rows


@vectorised_helper
def _forward(network: np.ndarray, numbers: np.ndarray, hidden: np.ndarray) -> float:
    """The network's last column has the direct weights, and its last row the output weights."""
    for j in range(_WIDTH + 1):
        hidden[j] = 0
    for i in range(len(numbers)):
        if numbers[i]:
            for j in range(_WIDTH + 1):
                hidden[j] += numbers[i] * network[i, j]
    total = hidden[_WIDTH]
    for j in range(_WIDTH):
        total += max(hidden[j], np.float32(0)) * network[-1, j]
    return total


@vectorised
def _score_all(
    choices: Choices, network: np.ndarray, table: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    scores, hidden = np.empty(len(choices.numbers)), np.empty(_WIDTH + 1, np.float32)
    keys, offsets = choices.keys.copy(), choices.key_offsets
    for option in range(len(scores)):
        scores[option] = _forward(network, choices.numbers[option], hidden)
        scores[option] += score(table, weights, keys[offsets[option] : offsets[option + 1]])
    return scores


@vectorised
def _train_epoch(
    choices: Choices,
    is_right: np.ndarray,
    order: np.ndarray,
    hides_translation: np.ndarray,
    keeps: np.ndarray,
    network: np.ndarray,
    network_squares: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Take a step for each choice in `order`. Here the choices' keys are rows of `weights`.

    weights: (F + 1, 2) each key's weight, and the sum of its squared gradients.
    keeps: a random dropout mask. A key reads the same cell for all the options of a choice.
    """
    offsets, rows, key_offsets = choices.offsets, choices.keys, choices.key_offsets
    most, mask = 1, len(keeps) - 1
    for choice in order:
        most = max(most, offsets[choice + 1] - offsets[choice])
    hidden, scores = np.empty((most, _WIDTH + 1), np.float32), np.empty(most)
    gradient, key_gradients = np.zeros_like(network), np.zeros(len(weights), np.float32)
    back = np.empty(_WIDTH + 1, np.float32)
    for step, choice in enumerate(order):
        first, size = offsets[choice], offsets[choice + 1] - offsets[choice]
        hides, shift = hides_translation[step], step * 7919
        n_numbers = choices.numbers.shape[1] - hides * choices.n_translation_numbers
        for k in range(size):
            option = first + k
            total = _forward(network, choices.numbers[option, :n_numbers], hidden[k])
            end = key_offsets[option + 1] - hides * choices.n_translation_keys[option]
            for i in range(key_offsets[option], end):
                total += weights[rows[i], 0] * keeps[(rows[i] + shift) & mask]
            scores[k] = total
        normalize(scores[:size])
        right = 1e-30
        for k in range(size):
            scores[k] = np.exp(scores[k])
            right += scores[k] * is_right[first + k]
        if right > 0.998:
            continue
        for k in range(size):
            option = first + k
            scores[k] *= is_right[option] / right - 1
            error = np.float32(scores[k])
            if abs(error) < 1e-3:
                continue
            for j in range(_WIDTH):
                gradient[-1, j] += error * max(hidden[k, j], np.float32(0))
                back[j] = error * network[-1, j] * (hidden[k, j] > 0)
            back[_WIDTH] = error
            for i in range(n_numbers):
                for j in range(_WIDTH + 1):
                    gradient[i, j] += choices.numbers[option, i] * back[j]
            end = key_offsets[option + 1] - hides * choices.n_translation_keys[option]
            for i in range(key_offsets[option], end):
                key_gradients[rows[i]] += error * keeps[(rows[i] + shift) & mask]
        for k in range(size):
            if abs(scores[k]) >= 1e-3:
                for row in rows[key_offsets[first + k] : key_offsets[first + k + 1]]:
                    if row >= 0 and key_gradients[row]:
                        weights[row, 1] += key_gradients[row] ** 2
                        weights[row, 0] += _KEY_RATE * key_gradients[row] / np.sqrt(weights[row, 1])
                        key_gradients[row] = 0
        for i in range(len(network)):
            for j in range(_WIDTH + 1):
                network_squares[i, j] += gradient[i, j] * gradient[i, j]
                network[i, j] += (
                    np.float32(_NUMBER_RATE) * gradient[i, j] / np.sqrt(network_squares[i, j])
                )
                gradient[i, j] = 0
