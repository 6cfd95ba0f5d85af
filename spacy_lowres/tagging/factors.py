"""Split a large tagset into a few small ones, since CRFsuite costs the square of the tagset."""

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
    return np.stack(factors, 1)
