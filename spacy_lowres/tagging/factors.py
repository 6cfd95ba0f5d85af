"""Split a large tagset into a few small ones, since CRFsuite's time is quadratic in its size."""

from collections import Counter
from collections.abc import Sequence

import numpy as np


def factorize(parts: Sequence[frozenset[str]], counts: np.ndarray, max_labels: int) -> np.ndarray:
    """Return (L, F): each tag's label in each of F factors of at most `max_labels` labels.

    A factor is a group of tag parts, and a tag's label there is the subset of them that it has.
    The commonest parts are placed first, each where it adds the fewest labels, which puts
    alternatives such as the cases of a noun together. `counts` (L,) are the tags' frequencies.
    """
    if len(parts) <= max_labels:
        return np.arange(len(parts))[:, None]
    frequency: Counter[str] = Counter()
    for tag_parts, count in zip(parts, counts.tolist(), strict=True):
        frequency.update(dict.fromkeys(sorted(tag_parts), count))
    factors: list[np.ndarray] = []
    for part, _ in frequency.most_common():
        has_part = np.array([part in tag_parts for tag_parts in parts], dtype=np.int64)
        refined = [np.unique(2 * labels + has_part, return_inverse=True)[1] for labels in factors]
        growth = {
            i: new.max() - old.max()
            for i, (old, new) in enumerate(zip(factors, refined, strict=True))
            if new.max() < max_labels
        }
        if growth:
            best = min(growth, key=growth.__getitem__)
            factors[best] = refined[best]
        else:
            factors.append(has_part)
    # Tags such as `A-B`, `B-A` and `A-A-B` have the same parts. One more factor tells them apart.
    twins: Counter[frozenset[str]] = Counter()
    ranks = np.zeros(len(parts), dtype=np.int64)
    for tag in np.argsort(-counts, kind="stable"):
        ranks[tag] = min(twins[parts[tag]], max_labels - 1)
        twins[parts[tag]] += 1
    return np.stack([*factors, ranks] if ranks.any() else factors, 1)
