"""The spread of a score, paired tests, and the slope of a learning curve."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy import stats

# The level at which Green et al. (2012) call a difference significant.
ALPHA = 0.01


@dataclass(frozen=True)
class Spread:
    """A score over several runs, from 0 to 1. A run with nothing to score has the value None.

    std: the sample standard deviation; None for one run.
    """

    mean: float
    std: float | None
    values: list[float | None]

    @classmethod
    def of(cls, values: Iterable[float | None]) -> "Spread":
        values = list(values)
        scored = [value for value in values if value is not None]
        std = float(np.std(scored, ddof=1)) if len(scored) > 1 else None
        return cls(float(np.mean(scored)), std, values)


def spreads(runs: Sequence[Mapping[str, float]]) -> dict[str, Spread]:
    keys = dict.fromkeys(key for scores in sorted(runs, key=len, reverse=True) for key in scores)
    return {key: Spread.of(scores.get(key) for scores in runs) for key in keys}


@dataclass(frozen=True)
class Difference:
    """By how much one side leads another, on average over pairs of scores.

    wins, losses: the number of pairs in which it is ahead, and behind.
    p: from the two-sided Wilcoxon signed-rank test, which leaves out ties.
    """

    mean: float
    wins: int
    losses: int
    pairs: int
    p: float

    @property
    def is_significant(self) -> bool:
        return self.p < ALPHA


def difference(ours: Iterable[float | None], theirs: Iterable[float | None]) -> Difference:
    pairs = zip(ours, theirs, strict=True)
    # Rounded, so that equal differences tie in rank whatever their floating-point error.
    leads = np.round([a - b for a, b in pairs if a is not None and b is not None], 12)
    p = float(stats.wilcoxon(leads).pvalue) if leads.any() else 1.0
    mean = float(leads.mean()) if len(leads) else 0.0
    return Difference(mean, int((leads > 0).sum()), int((leads < 0).sum()), len(leads), p)


@dataclass(frozen=True)
class Contrast:
    """The lead of `system` over `baseline` in one score."""

    system: str
    baseline: str
    score: str
    lead: Difference


def contrasts_of(
    scores: Mapping[str, Collection[str]], values: Callable[[str, str], Iterable[float | None]]
) -> list[Contrast]:
    """Test each system against each earlier one, on `values(system, key)` for each shared key."""
    return [
        Contrast(system, baseline, key, difference(values(system, key), values(baseline, key)))
        for baseline, system in combinations(scores, 2)
        for key in scores[system]
        if key in scores[baseline]
    ]


def expected_gain(sizes: Sequence[float], scores: Sequence[float], more: int) -> float:
    """Estimate what `more` training sentences would add to the last score.

    The error is taken to fall as a power of the size, fitted to the last three points.
    """
    errors = 1 - np.array(scores[-3:])
    if errors.min() <= 0:
        return 0.0
    exponent = stats.linregress(np.log(sizes[-3:]), np.log(errors)).slope
    return float(errors[-1] * (1 - (1 + more / sizes[-1]) ** min(exponent, 0)))
