"""Compare several systems on the same repeated random splits, as in Green et al. (2012)."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import product
from statistics import fmean
from typing import NamedTuple, Unpack

from ..core.errors import LowresError
from ..core.read_options import ReadOptions
from ..documents.corpus import Source
from .mistakes import Mistakes, find_mistakes
from .resampling import GREEN_SPLITS, Sampler, Split, Units
from .runner import Runner
from .runs import Outcome, Run, first_predictions, score_members, score_run
from .scores import Scores
from .statistics import Contrast, Difference, Spread, contrasts_of, difference, spreads
from .systems import System, as_system

ALL_SPLITS = "all"


@dataclass(frozen=True)
class Members:
    """The UAS of an ensemble's members, and the ensemble's lead over them.

    mean: the members' mean UAS in each sample.
    best: the UAS of the member with the highest average in each split, chosen in hindsight.
    """

    scores: dict[str, Spread]
    mean: Spread
    best: Spread
    over_each: dict[str, Difference]
    over_mean: Difference
    over_best: Difference

    @property
    def beats_each(self) -> bool:
        """Green et al.'s test of an ensemble: a significant lead over every member."""
        return all(lead.mean > 0 and lead.is_significant for lead in self.over_each.values())


@dataclass(frozen=True)
class SplitResult:
    """One split's results. `scores` and `members` are by system. Only ensembles have members."""

    split: str
    scores: dict[str, dict[str, Spread]]
    members: dict[str, Members]
    contrasts: list[Contrast]


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`.

    gold_tags: the systems that were given gold tags.
    overall: the samples of all the splits together.
    mistakes: by system, with each sentence as it came out the first time that it was tested.
    cpu_seconds: the total of all runs, including those loaded from the work folder.
    """

    systems: list[str]
    samples: int
    seed: int
    gold_tags: list[str]
    units: dict[str, int]
    words: int
    splits: list[SplitResult]
    overall: SplitResult
    mistakes: dict[str, Mistakes]
    cpu_seconds: float


class _Sample(NamedTuple):
    """One run's scores, its members' UAS, and that of its split's best member."""

    scores: Scores
    members: Scores
    best_member: float | None


def compare(
    corpus: Source,
    systems: Iterable[System | str],
    *,
    splits: Iterable[str] | None = None,
    samples: int = 10,
    units: Units | None = None,
    seed: int = 0,
    runner: Runner | None = None,
    **reading: Unpack[ReadOptions],
) -> Comparison:
    """Train and score each system on the same random samples of each split, with gold words.

    systems: presets' names, or results of `load_system`. One is enough to compare an ensemble
        with its members.
    splits: such as `70-20-10`, for training, tuning and testing; by default `GREEN_SPLITS`. An
        ensemble fits its combiner on the tuning part. Anything else trains on that part too.
    samples: how often each split is drawn. Raising it later keeps the earlier samples.
    """
    loaded = [as_system(system) for system in ([systems] if isinstance(systems, str) else systems)]
    names = [system.name for system in loaded]
    if not names or len(set(names)) < len(names):
        raise LowresError(f"Give one or more systems, each with a name of its own, not {names}.")
    if samples < 1:
        raise LowresError(f"The samples must number 1 or more, not {samples}.")
    grid = list(dict.fromkeys(map(Split.parse, splits or ()))) or GREEN_SPLITS
    sampler = Sampler(corpus, units or Units(), seed=seed, **reading)

    runs: dict[tuple[Split, str], list[Run]] = {key: [] for key in product(grid, names)}
    for split, number in product(grid, range(samples)):
        (train, test), run_seed = sampler.sample(split, number)
        for system in loaded:
            tuned = system.tuning_on(split.tuning_share)
            runs[split, system.name].append(Run(tuned, train, test, run_seed))
    all_runs = [run for group in runs.values() for run in group]
    outcomes = dict(zip(all_runs, (runner or Runner())(all_runs), strict=True))

    scored = {key: _score(group, outcomes) for key, group in runs.items()}
    pooled_runs = {name: [run for split in grid for run in runs[split, name]] for name in names}
    pooled = {name: [s for split in grid for s in scored[split, name]] for name in names}
    for name in names:
        if not any(sample.scores for sample in pooled[name]):
            raise LowresError(f"The tested units have none of the layers that {name} predicts.")
    return Comparison(
        names,
        samples,
        seed,
        [system.name for system in loaded if system.gold_tags],
        sampler.unit_counts,
        sampler.n_words,
        [_summarise(str(split), {name: scored[split, name] for name in names}) for split in grid],
        _summarise(ALL_SPLITS, pooled),
        {name: find_mistakes(first_predictions(pooled_runs[name], outcomes)) for name in names},
        sum(outcome.cpu_seconds for outcome in outcomes.values()),
    )


def _score(runs: Sequence[Run], outcomes: Mapping[Run, Outcome]) -> list[_Sample]:
    members = [score_members(run, outcomes[run]) for run in runs]
    averages = {name: spread.mean for name, spread in spreads(members).items()}
    best = max(averages, key=averages.__getitem__, default="")
    return [
        _Sample(score_run(run, outcomes[run]), uas, uas.get(best))
        for run, uas in zip(runs, members, strict=True)
    ]


def _summarise(split: str, samples: Mapping[str, Sequence[_Sample]]) -> SplitResult:
    scores = {name: spreads([sample.scores for sample in samples[name]]) for name in samples}
    ensembles = [name for name in samples if any(sample.members for sample in samples[name])]
    members = {name: _members(samples[name]) for name in ensembles}
    contrasts = contrasts_of(scores, lambda system, key: scores[system][key].values)
    return SplitResult(split, scores, members, contrasts)


def _members(samples: Sequence[_Sample]) -> Members:
    ensemble = [sample.scores.get("dep_uas") for sample in samples]
    scores = spreads([sample.members for sample in samples])
    mean = Spread.of(fmean(s.members.values()) if s.members else None for s in samples)
    best = Spread.of(sample.best_member for sample in samples)
    return Members(
        scores,
        mean,
        best,
        {name: difference(ensemble, spread.values) for name, spread in scores.items()},
        difference(ensemble, mean.values),
        difference(ensemble, best.values),
    )
