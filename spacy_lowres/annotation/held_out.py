"""An analysis of each sentence of a corpus by a model that has not seen it."""

from typing import NamedTuple

from ..evaluation.resampling import Sampler
from ..evaluation.runner import Runner
from ..evaluation.runs import Run, trained_on
from ..evaluation.systems import System
from ..formats.sentence import Sentence
from .analyses import Analysis, analyses_of


class Fold(NamedTuple):
    """The heads, cells and probabilities of each test sentence."""

    sentences: list[tuple[list[int], dict[str, list[str]], dict[str, list[float]]]]


def held_out_analyses(
    sampler: Sampler, system: System, *, folds: int, runner: Runner
) -> list[Analysis]:
    """In the corpus's order. The models see the words alone."""
    runs = [Run(system, train, test, sampler.seed) for train, test in sampler.folds(folds)]
    analyses = {
        item: Analysis(Sentence(item.sentence.forms, heads, cells), probs)
        for run, fold in zip(runs, runner.map(_predict, runs, Fold), strict=True)
        for item, (heads, cells, probs) in zip(run.test, fold.sentences, strict=True)
    }
    return [analyses[item] for item in sampler.items]


def _predict(run: Run) -> Fold:
    with trained_on(run) as (_, docs, _):
        return Fold([(own.heads, own.cells, probs) for own, probs in analyses_of(docs)])
