"""`audit`: the cells of a corpus that are most likely to be errors."""

from typing import NamedTuple, Unpack

from ..core.errors import LowresError
from ..core.read_options import ReadOptions
from ..documents.corpus import Source
from ..evaluation.resampling import Sampler, Units
from ..evaluation.runner import Runner
from ..evaluation.runs import Run, trained_on
from ..evaluation.systems import System, as_system
from ..formats.sentence import Sentence
from .analyses import Analysis, analyses_of
from .contradictions import fault_at
from .error_ranking import Disagreement, rank

DEFAULT_PRESET = "fast"
# The words shown on each side of a finding.
_CONTEXT = 6


class Finding(NamedTuple):
    """A cell that a model fills differently when it was not trained on that sentence.

    column: a layer's name, such as `upos` or `morpheme_glosses`. A head is shown with its word.
    score: higher is more suspect. It ranks findings, and is not a probability.
    """

    path: str
    line: int
    word: str
    column: str
    given: str
    proposed: str
    score: float
    context: str


def audit(
    corpus: Source,
    system: System | str | None = None,
    *,
    folds: int = 3,
    seed: int = 0,
    runner: Runner | None = None,
    **reading: Unpack[ReadOptions],
) -> list[Finding]:
    """Cross-validate the corpus, and return the cells that the models dispute, worst first.

    system: a preset's name (by default `fast`), or the result of `load_system`.
    runner: where the folds are trained, as for `cross_validate`.
    """
    system = as_system(system or DEFAULT_PRESET)
    if system.gold_tags:
        raise LowresError("An audit predicts the tags too, so it takes no gold tags.")
    sampler = Sampler(corpus, Units(), seed=seed, **reading)
    analyses = _held_out_analyses(sampler, system, folds=folds, runner=runner or Runner())
    sentences = [item.sentence for item in sampler.items]
    return [_finding(sentences[at.sentence], at, odds) for odds, at in rank(sentences, analyses)]


class Fold(NamedTuple):
    """What one fold's model predicted: the heads, cells and probabilities of each sentence."""

    sentences: list[tuple[list[int], dict[str, list[str]], dict[str, list[float]]]]


def _held_out_analyses(
    sampler: Sampler, system: System, *, folds: int, runner: Runner
) -> list[Analysis]:
    """Analyse each sentence, from its words alone, with a model that was not trained on it."""
    runs = [Run(system, train, test, sampler.seed) for train, test in sampler.folds(folds)]
    analyses = {
        item: Analysis(Sentence(item.sentence.forms, heads, cells), probs)
        for run, fold in zip(runs, runner.map(_predict, runs, Fold), strict=True)
        for item, (heads, cells, probs) in zip(run.test, fold.sentences, strict=True)
    }
    return [analyses[item] for item in sampler.items]


def _predict(run: Run) -> Fold:
    with trained_on(run) as (_, docs, _):
        return Fold([(found.heads, found.cells, probs) for found, probs in analyses_of(docs)])


def _finding(sentence: Sentence, found: Disagreement, score: float) -> Finding:
    forms, at = sentence.forms, found.word
    values = [found.given, found.proposed]
    if found.column == "head":
        values = [f"{head} {forms[int(head) - 1]}" if int(head) else head for head in values]
    before, after = forms[max(at - _CONTEXT, 0) : at], forms[at + 1 : at + 1 + _CONTEXT]
    context = " ".join([*before, f"[{forms[at]}]", *after])
    path, line, _ = fault_at(sentence, at, "")
    given, proposed = values
    return Finding(path, line, forms[at], found.column, given, proposed, round(score, 2), context)
