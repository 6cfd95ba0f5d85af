"""Train the ranker of lemmas by AdaGrad (Duchi et al. 2011), with dropout on its keys."""

from typing import NamedTuple

import numpy as np

from ..core.compiled import compiled, inlined
from ..core.hashing import build_table, extend, find_all
from ..core.softmax import normalize
from .lemma_candidates import copy_row, describe_candidates, make_room
from .lemma_edits import LEMMA, MAX_CANDIDATES, Examples, Tables
from .lemma_features import N_NUMBERS, N_TEMPLATES, PRIOR

# The most candidates to learn from, which bounds training's memory.
_MAX_ROWS = 400_000
_EPOCHS = 6
_KEY_RATE, _NUMBER_RATE = 0.08, 0.05
_KEY_DROPOUT = 0.25
# A candidate with a smaller gradient is not worth a step.
_MIN_ERROR = 1e-3


class _Choices(NamedTuple):
    """C forms with R candidates in all."""

    offsets: np.ndarray  # (C + 1,) each form's candidates
    keys: np.ndarray  # (R, N_TEMPLATES)
    numbers: np.ndarray  # (R, N_NUMBERS)
    is_right: np.ndarray  # (R,)


def fit_weights(
    examples: Examples, contexts: np.ndarray, tables: Tables, *, seed: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the keys (F,), their weights (F,), and the weights of the numbers (N_NUMBERS,).

    contexts: (E, 3) the keys of each example's tag, fine tag and shape.
    """
    rng = np.random.default_rng(seed)
    # Each example is also shown with another word's tag, since taggers err most on new words.
    mistagged = np.column_stack([rng.permutation(contexts)[:, :2], contexts[:, 2]])
    choices = _choices(
        examples,
        np.stack([contexts, mistagged], axis=1),
        rng.permutation(len(contexts)),
        tables._replace(counts=tables.counts.copy()),
    )
    known = np.unique_counts(choices.keys).values
    rows = find_all(build_table(known), choices.keys.ravel()).reshape(choices.keys.shape)
    return known, *_run_epochs(choices._replace(keys=rows), len(known), rng)


def _run_epochs(
    choices: _Choices, n_keys: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights of the keys and of the numbers, averaged over the later epochs."""
    weights = np.zeros((n_keys + N_NUMBERS, 3))
    weights[n_keys:, 0], weights[:, 1] = PRIOR, 1
    total, n_choices = np.zeros(len(weights)), len(choices.offsets) - 1
    for epoch in range(_EPOCHS):
        keeps = (rng.random((n_choices, N_TEMPLATES)) >= _KEY_DROPOUT) / (1 - _KEY_DROPOUT)
        _train_epoch(choices, rng.permutation(n_choices), keeps, weights)
        total += weights[:, 0] * (epoch >= _EPOCHS // 2)
    total /= _EPOCHS - _EPOCHS // 2
    return total[:n_keys], total[n_keys:]


@inlined
def _same_form(examples: Examples, i: int, j: int) -> bool:
    codes, offsets = examples.codes, examples.offsets
    return 0 <= j < len(examples.lemmas) and (
        extend(0, codes, offsets[i], offsets[i + 1]) == extend(0, codes, offsets[j], offsets[j + 1])
    )


@inlined
def _count_form(examples: Examples, example: int, counts: np.ndarray, change: int) -> None:
    """Change the counts by all the examples that have this one's form."""
    first = last = example
    while _same_form(examples, example, first - 1):
        first -= 1
    while _same_form(examples, example, last + 1):
        last += 1
    for i in range(examples.counted_offsets[first], examples.counted_offsets[last + 1]):
        counts[examples.counted[i]] += change


@compiled
def _choices(
    examples: Examples, contexts: np.ndarray, order: np.ndarray, tables: Tables
) -> _Choices:
    """Describe the examples' candidates in each of their contexts (E, K, 3), while there is room.

    Meanwhile the example's form is taken out of `tables.counts`, so that it looks like a new word.
    """
    offsets = np.zeros(contexts.shape[0] * contexts.shape[1] + 1, np.int64)
    keys = np.empty((_MAX_ROWS, N_TEMPLATES), np.int64)
    numbers, is_right = np.empty((_MAX_ROWS, N_NUMBERS)), np.empty(_MAX_ROWS, np.bool_)
    spellings, found = make_room(examples.offsets, tables)
    n_choices, no_weights = 0, np.zeros(N_NUMBERS)  # With no weights, no candidate is dropped.
    for example in order:
        form = examples.codes[examples.offsets[example] : examples.offsets[example + 1]]
        _count_form(examples, example, tables.counts, -1)
        for k in range(contexts.shape[1]):
            count = describe_candidates(
                form, contexts[example, k], tables, spellings, no_weights, found
            )
            first, is_usable = offsets[n_choices], False
            if first + count > _MAX_ROWS:
                break
            for i in range(count):
                copy_row(found.keys[i], keys[first + i])
                copy_row(found.numbers[i], numbers[first + i])
                is_right[first + i] = found.edits[i, LEMMA] == examples.lemmas[example]
                is_usable |= is_right[first + i]
            if is_usable:
                n_choices += 1
                offsets[n_choices] = first + count
        _count_form(examples, example, tables.counts, 1)
    row = offsets[n_choices]
    return _Choices(offsets[: n_choices + 1], keys[:row], numbers[:row], is_right[:row])


@inlined
def _step(weights: np.ndarray, row: int, rate: float) -> None:
    gradient = weights[row, 2]
    if gradient != 0:
        weights[row, 1] += gradient * gradient
        weights[row, 0] += rate * gradient / np.sqrt(weights[row, 1])
        weights[row, 2] = 0


@compiled
def _train_epoch(
    choices: _Choices, order: np.ndarray, keeps: np.ndarray, weights: np.ndarray
) -> None:
    """For each choice in `order`, raise the summed probability of its right candidates.

    keeps: (C, N_TEMPLATES) each choice's dropout mask.
    weights: (F + N_NUMBERS, 3) each weight, the sum of its squared gradients, and room for its
        gradient. The choices' keys are rows of this, and the numbers have its last rows.
    """
    offsets, rows, numbers, is_right = choices
    n_keys, scores = len(weights) - N_NUMBERS, np.empty(MAX_CANDIDATES)
    for choice in order:
        first, size = offsets[choice], offsets[choice + 1] - offsets[choice]
        for i in range(size):
            total = 0.0
            for j in range(N_TEMPLATES):
                total += weights[rows[first + i, j], 0] * keeps[choice, j]
            for j in range(N_NUMBERS):
                total += weights[n_keys + j, 0] * numbers[first + i, j]
            scores[i] = total
        normalize(scores[:size])
        right = 1e-30
        for i in range(size):
            scores[i] = np.exp(scores[i])
            right += scores[i] * is_right[first + i]
        for i in range(size):
            error = scores[i] = scores[i] * (is_right[first + i] / right - 1)
            if abs(error) > _MIN_ERROR:
                for j in range(N_TEMPLATES):
                    weights[rows[first + i, j], 2] += error * keeps[choice, j]
                for j in range(N_NUMBERS):
                    weights[n_keys + j, 2] += error * numbers[first + i, j]
        for i in range(size):
            if abs(scores[i]) > _MIN_ERROR:
                for j in range(N_TEMPLATES):
                    _step(weights, rows[first + i, j], _KEY_RATE)
        for j in range(N_NUMBERS):
            _step(weights, n_keys + j, _NUMBER_RATE)
