"""`audit`: the cells of a corpus that are most likely to be errors."""

from typing import NamedTuple, Unpack

from ..core.errors import LowresError
from ..core.read_options import ReadOptions
from ..documents.corpus import Source
from ..evaluation.resampling import Sampler, Units
from ..evaluation.runner import Runner
from ..evaluation.systems import System, as_system
from ..formats.sentence import Sentence
from .contradictions import fault_at
from .error_ranking import Disagreement, rank
from .held_out import held_out_analyses

DEFAULT_PRESET = "fast"
# The words shown on each side of a finding.
_CONTEXT = 6


class Finding(NamedTuple):
    """A cell that a model which had not seen its sentence would fill otherwise.

    column: `upos`, `feats`, `xpos`, `head` or `deprel`. A head is shown with its word.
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
    """Every disagreement between the corpus and its cross-validation, the most suspect first.

    system: a preset's name (by default `fast`), or the result of `load_system`.
    runner: where the folds are trained, as for `cross_validate`.
    """
    system = as_system(system or DEFAULT_PRESET)
    if system.gold_tags:
        raise LowresError("An audit predicts the tags too, so it takes no gold tags.")
    sampler = Sampler(corpus, Units(), seed=seed, **reading)
    analyses = held_out_analyses(sampler, system, folds=folds, runner=runner or Runner())
    sentences = [item.sentence for item in sampler.items]
    return [_finding(sentences[own.sentence], own, odds) for odds, own in rank(sentences, analyses)]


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
