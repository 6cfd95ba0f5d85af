"""Lay out the report's plots and heat maps. The template only draws them."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .comparison import Comparison
from .cross_validation import CrossValidation
from .mistakes import Confusion
from .statistics import Spread
from .tables import Result, headline_keys, score_keys, score_title

_HEAT_MAP_TAGS = 14
_MAX_TICKS = 7


class Point(NamedTuple):
    """A point and its error bar. All four coordinates run from 0 to 1 across the plot."""

    x: float
    y: float
    low: float
    high: float
    caption: str


class Plot(NamedTuple):
    """A plot of scores. It is `joined` by lines if its x axis is a quantity."""

    title: str
    note: str
    x_title: str
    x_ticks: list[tuple[float, str]]
    y_ticks: list[tuple[float, str]]
    series: dict[str, list[Point]]
    joined: bool


class HeatMap(NamedTuple):
    """The number of words for each gold tag (a row) and predicted tag (a column)."""

    rows: list[str]
    columns: list[str]
    counts: dict[tuple[str, str], int]
    highest: int


def plots(result: Result) -> list[Plot]:
    if isinstance(result, CrossValidation) and result.curve:
        return [_learning_curve(result)]
    if isinstance(result, Comparison):
        keys = headline_keys(score_keys(result.overall.scores.values()))
        return [_split_plot(result, key) for key in keys]
    return []


def heat_map(confusions: Sequence[Confusion]) -> HeatMap:
    """Lay out the tags that are most often missed against those most often given wrongly."""
    missed: Counter[str] = Counter()
    given: Counter[str] = Counter()
    for confusion in confusions:
        missed[confusion.gold] += confusion.count
        given[confusion.predicted] += confusion.count
    rows, columns = (
        [tag for tag, _ in tags.most_common(_HEAT_MAP_TAGS)] for tags in (missed, given)
    )
    counts = {(c.gold, c.predicted): c.count for c in confusions}
    return HeatMap(rows, columns, counts, max(counts.values(), default=0))


def _learning_curve(result: CrossValidation) -> Plot:
    end = 1.05 * result.curve[-1].sentences
    ticks = [(point.sentences / end, f"{point.sentences:,.0f}") for point in result.curve]
    keys = [*headline_keys(result.scores), *({"unknown_acc"} & set(result.scores))]
    series = {score_title(key): [point.scores.get(key) for point in result.curve] for key in keys}
    note = "Bars are one standard deviation over the folds."
    return _plot("Learning curve", note, "Training units", ticks, series, joined=True)


def _split_plot(result: Comparison, key: str) -> Plot:
    splits = result.splits
    ticks = [((i + 0.5) / len(splits), split.split) for i, split in enumerate(splits)]
    series: dict[str, list[Spread | None]] = {}
    for name in result.systems:
        series[name] = [split.scores[name].get(key) for split in splits]
        if key == "dep_uas":
            members = [split.members.get(name) for split in splits]
            series[f"{name}: best member"] = [m.best if m else None for m in members]
            series[f"{name}: mean member"] = [m.mean if m else None for m in members]
    title, note = f"{score_title(key)} by split", "Bars are one standard error over the samples."
    return _plot(title, note, "Training, tuning and test percentages", ticks, series, joined=False)


def _plot(
    title: str,
    note: str,
    x_title: str,
    x_ticks: list[tuple[float, str]],
    series: Mapping[str, Sequence[Spread | None]],
    *,
    joined: bool,
) -> Plot:
    def bar(spread: Spread) -> tuple[float, float, float]:
        n = sum(value is not None for value in spread.values)
        reach = (spread.std or 0) / (1 if joined else math.sqrt(n))
        return spread.mean, max(spread.mean - reach, 0), min(spread.mean + reach, 1)

    series = {name: spreads for name, spreads in series.items() if any(spreads)}
    heights = [h for spreads in series.values() for s in spreads if s for h in bar(s)]
    ticks = _round_percentages(100 * min(heights), 100 * max(heights))

    def height(percent: float) -> float:
        return (percent - ticks[0]) / (ticks[-1] - ticks[0])

    # Shift the series sideways, or they would hide each other's bars.
    gap = 0 if joined else min(0.6 / len(x_ticks) / len(series), 0.03)
    points: dict[str, list[Point]] = {name: [] for name in series}
    for i, (name, spreads) in enumerate(series.items()):
        shift = gap * (i - (len(series) - 1) / 2)
        for (x, label), spread in zip(x_ticks, spreads, strict=True):
            if spread:
                y, low, high = (height(100 * value) for value in bar(spread))
                caption = f"{name}, {label}: {100 * spread.mean:.2f}"
                points[name].append(Point(x + shift, y, low, high, caption))
    return Plot(title, note, x_title, x_ticks, [(height(t), str(t)) for t in ticks], points, joined)


def _round_percentages(low: float, high: float) -> range:
    """Two or more evenly spaced ticks that cover the range from `low` to `high`."""
    step = next(step for step in (1, 2, 5, 10, 20) if high - low <= step * _MAX_TICKS)
    first = min(math.floor(low / step) * step, 100 - step)
    return range(first, max(math.ceil(high / step) * step, first + step) + 1, step)
