"""Viterbi and forward-backward over each word's few likeliest labels."""

import numpy as np

from ..core.compiled import compiled, inlined


@compiled
def score_attributes(
    ids: np.ndarray,
    starts: np.ndarray,
    bundles: np.ndarray,
    weight_starts: np.ndarray,
    weight_labels: np.ndarray,
    weights: np.ndarray,
    factors: np.ndarray,
    totals: np.ndarray,
    scale: float,
    scores: np.ndarray,
) -> None:
    """Add `scale` × the emissions to `scores` (N, L), from `Attributes` and weights in CSR form.

    The weights score the labels of factors, and `factors` (F, L) sums those into tags. `totals`
    is scratch space for those labels. Indices are unsigned, so that none is checked for wrapping.
    """
    for word in range(len(bundles)):
        for label in range(len(totals)):
            totals[label] = 0
        for column in range(bundles.shape[1]):
            bundle = bundles[word, column]
            for feature in range(starts[bundle], starts[bundle + 1]):
                attribute = ids[feature]
                if attribute >= 0:
                    for i in range(weight_starts[attribute], weight_starts[attribute + 1]):
                        totals[weight_labels[i]] += weights[i]
        for label in range(len(totals)):
            totals[label] *= np.float32(scale)
        for factor in range(factors.shape[0]):
            for tag in range(factors.shape[1]):
                scores[word, tag] += totals[factors[factor, tag]]


@inlined
def _best_labels(scores: np.ndarray, floor: float, out: np.ndarray) -> int:
    """Fill `out` with the best labels that score at least `floor`, and return their number."""
    count = 0
    for label in range(len(scores)):
        score = scores[label]
        if score < floor:
            continue
        if count == len(out):
            floor = scores[out[-1]]
            if score <= floor:
                continue
        count = min(count + 1, len(out))
        place = count - 1
        while place > 0 and scores[out[place - 1]] < score:
            out[place] = out[place - 1]
            place -= 1
        out[place] = label
    return count


def decode(
    emissions: np.ndarray,
    transitions: np.ndarray,
    offsets: np.ndarray,
    width: int,
    beam: float,
    scale: float = 1.0,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the best path (N,) and the marginals (N, L) for the sentences of a batch.

    emissions: (N, L), with -inf for labels that are ruled out.
    transitions: (L, L), [from, to], which count `scale` times.
    Each word keeps at most `width` labels, those within `beam` of its best emission, so this
    takes O(N (L + width²)) time. With `width` = L and an infinite beam it is exact.
    """
    return _decode(emissions, transitions, offsets, width, emissions.max(1) - beam, float(scale))


@compiled
def _decode(
    emissions: np.ndarray,
    transitions: np.ndarray,
    offsets: np.ndarray,
    width: int,
    floors: np.ndarray,
    scale: float,
) -> tuple[np.ndarray, np.ndarray]:
    best = np.empty(len(emissions), dtype=np.int64)
    marginals = np.zeros(emissions.shape, dtype=np.float32)
    longest = 0
    for sentence in range(len(offsets) - 1):
        longest = max(longest, offsets[sentence + 1] - offsets[sentence])
    labels = np.empty((longest, width), dtype=np.int64)
    counts = np.empty(longest, dtype=np.int64)
    back = np.empty((longest, width), dtype=np.int64)
    path_scores = np.empty((longest, width))
    forward = np.empty((longest, width))
    backward = np.empty((longest, width))
    potentials = np.empty((longest, width, width))
    for sentence in range(len(offsets) - 1):
        start, length = offsets[sentence], offsets[sentence + 1] - offsets[sentence]
        for t in range(length):
            scores = emissions[start + t]
            counts[t] = _best_labels(scores, floors[start + t], labels[t])
            if t == 0:
                for j in range(counts[0]):
                    path_scores[0, j] = scores[labels[0, j]]
                    forward[0, j] = np.exp(path_scores[0, j] - path_scores[0, 0])
                continue
            top = -np.inf
            for j in range(counts[t]):
                path_scores[t, j] = -np.inf
                back[t, j] = 0
                for i in range(counts[t - 1]):
                    step = scale * transitions[labels[t - 1, i], labels[t, j]]
                    step += scores[labels[t, j]]
                    potentials[t, i, j] = step
                    top = max(top, step)
                    if path_scores[t - 1, i] + step > path_scores[t, j]:
                        path_scores[t, j] = path_scores[t - 1, i] + step
                        back[t, j] = i
            total = 0.0
            for j in range(counts[t]):
                forward[t, j] = 0
                for i in range(counts[t - 1]):
                    # The floor keeps a perceptron's huge scores from leaving no mass at all.
                    potentials[t, i, j] = np.exp(max(potentials[t, i, j] - top, -300.0))
                    forward[t, j] += forward[t - 1, i] * potentials[t, i, j]
                total += forward[t, j]
            for j in range(counts[t]):
                forward[t, j] /= total

        choice = 0
        for j in range(counts[length - 1]):
            backward[length - 1, j] = 1
            if path_scores[length - 1, j] > path_scores[length - 1, choice]:
                choice = j
        for t in range(length - 1, -1, -1):
            best[start + t] = labels[t, choice]
            choice = back[t, choice]
            total = 0.0
            for j in range(counts[t]):
                total += forward[t, j] * backward[t, j]
            for j in range(counts[t]):
                backward[t, j] /= total
                marginals[start + t, labels[t, j]] = forward[t, j] * backward[t, j]
            for i in range(counts[t - 1] if t else 0):
                backward[t - 1, i] = 0
                for j in range(counts[t]):
                    backward[t - 1, i] += potentials[t, i, j] * backward[t, j]
    return best, marginals
