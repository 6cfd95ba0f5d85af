"""k-fold cross-validation, as in Steimel et al. (2020), and the learning curve."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Unpack

from ..core.errors import LowresError
from ..core.read_options import ReadOptions
from ..documents.corpus import Source
from .mistakes import Mistakes, find_mistakes
from .resampling import Sampler, Units
from .runner import Runner
from .runs import Outcome, Run, first_predictions, score_run
from .scores import LEMMAS_BY_WORD, TAGS_BY_WORD
from .statistics import Spread, expected_gain, spreads
from .systems import System, as_system

MORE_SENTENCES = 100
# The curve's smaller points, as shares of a fold's training part.
_CURVE_SHARES = (1 / 8, 1 / 4, 1 / 2)


@dataclass(frozen=True)
class CurvePoint:
    """The scores after training on so many sentences, on average over the folds."""

    sentences: float
    scores: dict[str, Spread]


@dataclass(frozen=True)
class CrossValidation:
    """The result of `cross_validate`.

    units: how many units of each kind the corpus has.
    curve: empty unless asked for. Its last point is `scores`.
    gains: what another `MORE_SENTENCES` should add to each score, by extending the curve.
    cpu_seconds: the total of all runs, including those loaded from the work folder.
    """

    system: str
    folds: int
    seed: int
    units: dict[str, int]
    words: int
    train_sentences: float
    scores: dict[str, Spread]
    curve: list[CurvePoint]
    gains: dict[str, float]
    mistakes: Mistakes
    cpu_seconds: float


def cross_validate(
    corpus: Source,
    system: System | str | None = None,
    *,
    folds: int = 5,
    curve: bool = False,
    units: Units | None = None,
    seed: int = 0,
    runner: Runner | None = None,
    **reading: Unpack[ReadOptions],
) -> CrossValidation:
    """Train on all folds but one and score on that one's gold words, for each fold in turn.

    system: a preset's name, or the result of `load_system`.
    curve: also train on an eighth, a quarter and half of each training part.
    seed: for the folds and the models. The folds do not depend on the system.
    """
    system = as_system(system)
    sampler = Sampler(corpus, units or Units(), seed=seed, **reading)
    parts = sampler.folds(folds)
    smallest = min(len(train) for train, _ in parts)
    sizes = sorted({int(smallest * share) for share in _CURVE_SHARES} - {0}) if curve else []
    if curve and not sizes:
        raise LowresError("A learning curve needs at least two sentences in each training part.")
    full = [Run(system, train, test, seed) for train, test in parts]
    smaller = [
        Run(system, sampler.subset(train, size), test, seed)
        for size in sizes
        for train, test in parts
    ]
    runs = full + smaller
    outcomes = dict(zip(runs, (runner or Runner())(runs), strict=True))
    last, *points = (_point(runs[i : i + folds], outcomes) for i in range(0, len(runs), folds))
    if not last.scores:
        raise LowresError(f"The tested units have none of the layers that {system.name} predicts.")
    points = [*points, last] if curve else []
    return CrossValidation(
        system.name,
        folds,
        seed,
        sampler.unit_counts,
        sampler.n_words,
        last.sentences,
        last.scores,
        points,
        _gains(points),
        find_mistakes(first_predictions(full, outcomes)),
        sum(outcome.cpu_seconds for outcome in outcomes.values()),
    )


def _point(runs: Sequence[Run], outcomes: Mapping[Run, Outcome]) -> CurvePoint:
    scores = [score_run(run, outcomes[run]) for run in runs]
    return CurvePoint(fmean(len(run.train) for run in runs), spreads(scores))


def _gains(points: Sequence[CurvePoint]) -> dict[str, float]:
    sizes = [point.sentences for point in points]
    return {
        key: expected_gain(sizes, [point.scores[key].mean for point in points], MORE_SENTENCES)
        for key in (points[-1].scores if points else ())
        # The set of known words changes along the curve, so its scores cannot be extended.
        if key not in TAGS_BY_WORD + LEMMAS_BY_WORD and all(key in point.scores for point in points)
    }
