"""Choose among options: a small network over numbers, plus a linear model over hashed keys.

An option with numbers x scores `direct @ x + output @ relu(x @ hidden) + its keys' weights`, and
a softmax runs over each choice's options. Training is by AdaGrad (Duchi et al. 2011), with dropout
on the keys.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ..core.compiled import compiled, vectorised, vectorised_helper
from ..core.hashing import build_table, find, prefetch_slot
from ..core.linear import LinearModel, score
from ..core.softmax import normalize, normalize_runs
from ..core.storage import State, check_arrays
from ..core.words import offsets_of

_N_MEMBERS = 3
# With the direct weights, a row of a network fills whole vector registers.
_WIDTH = 31
_INITIAL_DEVIATION = 0.2
# A key gets a weight if it is right for so many words. One word's keys would give its phrase away.
_MIN_KEY_COUNT = 2
_EPOCHS = 5
_NUMBER_RATE = 0.05
_KEY_RATE = 0.04
# What the sum of a key's squared gradients starts from. It slows the keys that are rare.
_KEY_INERTIA = 4.0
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
    """The mean of several such scorers, which differ in their random starts and orders.

    networks: (members, D + 1, width + 1), each as `_forward` reads it.
    """

    def __init__(self, state: State, n_numbers: int) -> None:
        networks = self._networks = state["networks"]
        check_arrays(networks.shape[1:] == (n_numbers + 1, _WIDTH + 1))
        self._hidden = np.hstack(networks[:, :-1, :-1])
        self._output = networks[:, -1, :-1].ravel() / len(networks)
        self._direct = networks[:, :-1, -1].mean(0)
        self._linear = LinearModel(state["linear"])

    def state(self) -> State:
        return {"networks": self._networks, "linear": self._linear.state()}

    @classmethod
    def fit(
        cls,
        examples: Sequence[tuple[Choices, np.ndarray]],
        repeats: Sequence[tuple[Choices, np.ndarray]],
        prior: np.ndarray,
        *,
        seed: int,
    ) -> Self:
        """Maximise the summed probability of the right options, which are flagged (O,).

        A choice with no right option is skipped. `prior` (D,) has the direct weights to start from.
        `repeats` are more examples that are made from the same words.
        """
        supported = [_right_keys(choices, is_right) for choices, is_right in examples]
        examples = [*examples, *repeats]
        parts = [choices for choices, _ in examples]
        known, counts = np.unique(np.concatenate(supported), return_counts=True)
        known = known[counts >= _MIN_KEY_COUNT]
        table = build_table(known)
        rows, sizes = zip(*(_known_rows(table, part) for part in parts), strict=True)
        n_plain, n_translated = np.concatenate(sizes).T
        choices = Choices(
            offsets_of(np.concatenate([np.diff(part.offsets) for part in parts])),
            np.concatenate([part.numbers for part in parts]),
            np.concatenate(rows),
            offsets_of(n_plain + n_translated),
            n_translated.copy(),
            parts[0].n_translation_numbers,
        )
        is_right = np.concatenate([right for _, right in examples])
        rng = np.random.default_rng(seed)
        members = [
            _fit_member(choices, is_right, prior, len(known), rng) for _ in range(_N_MEMBERS)
        ]
        weights = np.mean([weights for _, weights in members], axis=0)
        used = np.abs(weights) > _MIN_WEIGHT
        linear = {"keys": known[used], "weights": weights[used].astype(np.float16)}
        networks = np.stack([network for network, _ in members])
        return cls({"networks": networks, "linear": linear}, len(prior))

    def probs(self, choices: Choices) -> np.ndarray:
        """Return each option's probability (O,)."""
        linear, hidden = self._linear, choices.numbers @ self._hidden
        scores = _score_keys(linear.table, linear.weights, choices.keys.copy(), choices.key_offsets)
        scores += np.maximum(hidden, 0, out=hidden) @ self._output + choices.numbers @ self._direct
        return np.exp(normalize_runs(scores, choices.offsets))


def _fit_member(
    choices: Choices, is_right: np.ndarray, prior: np.ndarray, n_keys: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return a network and the keys' weights, averaged over the later epochs."""
    network = rng.normal(0, _INITIAL_DEVIATION, (len(prior) + 1, _WIDTH + 1)).astype(np.float32)
    network[-1] *= 0.1
    network[:-1, -1] = prior
    squares, weights = np.full_like(network, 0.1), np.zeros((n_keys, 2), np.float32)
    weights[:, 1] = _KEY_INERTIA
    usable = np.flatnonzero(np.diff(offsets_of(is_right)[choices.offsets]))
    snapshots = []
    for _ in range(_EPOCHS):
        order = rng.permutation(usable)
        hides = rng.random(len(order)) < _TRANSLATION_DROPOUT
        keeps = (rng.random(2**13) >= _KEY_DROPOUT) / np.float32(1 - _KEY_DROPOUT)
        _train_epoch(choices, is_right, order, hides, keeps, network, squares, weights)
        snapshots.append((network.copy(), weights[:, 0].copy()))
    networks, key_weights = zip(*snapshots[_EPOCHS // 2 :], strict=True)
    return np.mean(networks, axis=0), np.mean(key_weights, axis=0)


@compiled
def _right_keys(choices: Choices, is_right: np.ndarray) -> np.ndarray:
    """Return the keys of the right options, each once for each choice."""
    keys, n = np.empty(len(choices.keys), np.int64), 0
    for choice in range(len(choices.offsets) - 1):
        seen = {0}
        for option in range(choices.offsets[choice], choices.offsets[choice + 1]):
            if is_right[option]:
                for i in range(choices.key_offsets[option], choices.key_offsets[option + 1]):
                    if choices.keys[i] not in seen:
                        seen.add(choices.keys[i])
                        keys[n] = choices.keys[i]
                        n += 1
    return keys[:n].copy()


@compiled
def _known_rows(table: np.ndarray, choices: Choices) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of the keys that a table has, and each option's numbers of them (O, 2).

    The second number is of those that come from the translation.
    """
    keys, offsets = choices.keys, choices.key_offsets
    rows, sizes, n = np.empty(len(keys), np.int32), np.zeros((len(offsets) - 1, 2), np.int64), 0
    for option in range(len(sizes)):
        first_translated = offsets[option + 1] - choices.n_translation_keys[option]
        for i in range(offsets[option], offsets[option + 1]):
            rows[n] = find(table, keys[i])
            sizes[option, int(i >= first_translated)] += rows[n] >= 0
            n += rows[n] >= 0
    return rows[:n].copy(), sizes


@vectorised_helper
def _forward(network: np.ndarray, numbers: np.ndarray, hidden: np.ndarray) -> float:
    """The network's last column has the direct weights, and its last row the output weights."""
    for j in range(len(hidden)):
        hidden[j] = 0
    for i in range(len(numbers)):
        number = numbers[i]
        if number:
            for j in range(len(hidden)):
                hidden[j] += number * network[i, j]
    total = hidden[_WIDTH]
    for j in range(_WIDTH):
        total += max(hidden[j], np.float32(0)) * network[-1, j]
    return total


@compiled
def _score_keys(
    table: np.ndarray, weights: np.ndarray, keys: np.ndarray, offsets: np.ndarray
) -> np.ndarray:
    """Sum the weights of each option's keys. This overwrites `keys`."""
    scores = np.empty(len(offsets) - 1)
    for option in range(len(scores)):
        # Loading the next option's slots now overlaps the waits for memory.
        for i in range(offsets[option + 1], offsets[min(option + 2, len(scores))]):
            prefetch_slot(table, keys[i])
        scores[option] = score(table, weights, keys[offsets[option] : offsets[option + 1]])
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

    weights: (F, 2) each key's weight, and the sum of its squared gradients.
    keeps: a random dropout mask. A key reads the same cell for all the options of a choice.
    """
    offsets, rows, key_offsets = choices.offsets, choices.keys, choices.key_offsets
    numbers = choices.numbers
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
            total = _forward(network, numbers[option, :n_numbers], hidden[k])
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
                number = numbers[option, i]
                for j in range(len(back)):
                    gradient[i, j] += number * back[j]
            end = key_offsets[option + 1] - hides * choices.n_translation_keys[option]
            for i in range(key_offsets[option], end):
                key_gradients[rows[i]] += error * keeps[(rows[i] + shift) & mask]
        for k in range(size):
            if abs(scores[k]) >= 1e-3:
                for row in rows[key_offsets[first + k] : key_offsets[first + k + 1]]:
                    if key_gradients[row]:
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
