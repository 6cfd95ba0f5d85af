"""An experiment's results as tables of text, which the terminal and the report both show."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from ..core.layers import LAYERS
from .comparison import Comparison, SplitResult
from .cross_validation import MORE_SENTENCES, CrossValidation
from .mistakes import Confusion, Mistakes
from .predictions import FileComparison
from .statistics import ALPHA, Contrast, Difference, Spread

Result = CrossValidation | Comparison | FileComparison

N_CONFUSIONS = 10
SCORE_TITLES = {
    **{layer.score: str(layer.score_title) for layer in LAYERS.values() if layer.score},
    "token_f": "Tokens",
    "word_f": "Words",
    "sents_f": "Sentences",
    "fine_acc": "Fine tag",
    "known_acc": "Known words",
    "unknown_acc": "Unknown words",
    "known_lemma_acc": "Lemma if known",
    "unknown_lemma_acc": "Lemma if unknown",
    "chunk_p": "Chunk precision",
    "chunk_r": "Chunk recall",
    "chunk_f": "Chunk F1",
}
_HEADLINES = ("fine_acc", "gloss_acc", "word_gloss_acc")
_DETAIL_SUFFIXES = ("_acc", "_p", "_r")
_STAR_NOTE = f"* marks p < {ALPHA} in a Wilcoxon signed-rank test."


class TextTable(NamedTuple):
    """A table of text. Its first `n_labels` columns hold names, and the rest numbers."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    note: str = ""
    n_labels: int = 1


def score_title(key: str) -> str:
    return SCORE_TITLES.get(key, key)


def score_keys(scores: Iterable[Mapping[str, object]]) -> list[str]:
    return list(dict.fromkeys(key for by_key in scores for key in by_key))


def headline_keys(keys: Iterable[str]) -> list[str]:
    """The scores that stand for a whole layer, if there are any."""
    keys = list(keys)
    return [key for key in keys if key in _HEADLINES or not key.endswith(_DETAIL_SUFFIXES)] or keys


def describe(result: Result) -> str:
    """Say in a sentence or two what the experiment did."""
    if isinstance(result, FileComparison):
        return f"{len(result.scores)} files, on {result.sentences:,} gold sentences."
    units = ", ".join(f"{kind}: {n:,}" for kind, n in result.units.items())
    corpus = f"{result.words:,} words ({units})"
    cost = f"Seed {result.seed}, {result.cpu_seconds:,.0f} CPU seconds."
    if isinstance(result, CrossValidation):
        size = f"each model trained on {result.train_sentences:,.0f} units"
        return f"{result.system} in {result.folds} folds of {corpus}, {size}. {cost}"
    names = ", ".join(name + " (gold tags)" * (name in result.gold_tags) for name in result.systems)
    splits = f"{len(result.splits)} splits" if result.splits[1:] else result.splits[0].split
    return f"{names} on {splits} × {result.samples} samples of {corpus}. {cost}"


def mistakes_of(result: Result) -> Mapping[str, Mistakes]:
    if isinstance(result, CrossValidation):
        return {result.system: result.mistakes}
    return result.mistakes


def score_tables(result: Result) -> list[TextTable]:
    if isinstance(result, CrossValidation):
        tables = [_fold_scores(result), _curve(result)]
    elif isinstance(result, Comparison):
        tables = _comparison(result)
    else:
        rows = [
            [score_title(key), *(_percent(by_key.get(key)) for by_key in result.scores.values())]
            for key in score_keys(result.scores.values())
        ]
        tables = [
            TextTable("Scores", ["Score", *result.scores], rows),
            _contrasts(result.contrasts, "sentences"),
        ]
    return [table for table in tables if table.rows]


def confusion_tables(name: str, mistakes: Mistakes) -> list[tuple[TextTable, list[Confusion]]]:
    """A table of the tags' confusions and one of the glosses', each with all of them."""
    kinds = {"confusions": mistakes.confusions, "gloss confusions": mistakes.gloss_confusions}
    tables = []
    for kind, found in kinds.items():
        rows = [[c.gold, c.predicted, str(c.count)] for c in found[:N_CONFUSIONS]]
        table = TextTable(
            f"Commonest {kind} of {name}", ["Gold", "Predicted", "Words"], rows, "", 2
        )
        tables += [(table, found)] if found else []
    return tables


def _percent(value: float | None) -> str:
    return "–" if value is None else f"{100 * value:.2f}"


def _mean(spread: Spread | None) -> str:
    return _percent(spread.mean if spread else None)


def _mean_and_std(spread: Spread | None) -> str:
    if spread is None or spread.std is None:
        return _mean(spread)
    return f"{_mean(spread)} ± {_percent(spread.std)}"


def _lead(lead: Difference) -> str:
    return f"{100 * lead.mean:+.2f}{'*' if lead.is_significant else ' '}"


def _test_cells(lead: Difference) -> list[str]:
    p = f"{lead.p:.2g}" if lead.p >= 1e-4 else "< 0.0001"
    return [_lead(lead), str(lead.wins), str(lead.losses), p]


def _fold_scores(result: CrossValidation) -> TextTable:
    rows = []
    for key, spread in result.scores.items():
        values = [value for value in spread.values if value is not None]
        figures = spread.mean, spread.std, min(values), max(values)
        rows.append([score_title(key), *map(_percent, figures)])
    return TextTable("Scores over the folds", ["Score", "Mean", "SD", "Lowest", "Highest"], rows)


def _curve(result: CrossValidation) -> TextTable:
    more = f"+{MORE_SENTENCES}"
    rows = [
        [
            score_title(key),
            *(_mean(point.scores.get(key)) for point in result.curve),
            f"{100 * result.gains[key]:+.2f}" if key in result.gains else "–",
        ]
        for key in (result.scores if result.curve else ())
    ]
    return TextTable(
        "Learning curve, by training units",
        ["Score", *(f"{point.sentences:,.0f}" for point in result.curve), more],
        rows,
        f"{more} is an estimate of what {MORE_SENTENCES} more would add, if the curve goes on.",
    )


def _contrasts(contrasts: Sequence[Contrast], pairs: str) -> TextTable:
    return TextTable(
        "Differences",
        ["System", "Against", "Score", "Lead", "Wins", "Losses", "p"],
        [[c.system, c.baseline, score_title(c.score), *_test_cells(c.lead)] for c in contrasts],
        f"Wins and losses count {pairs}. {_STAR_NOTE}",
        n_labels=3,
    )


def _comparison(result: Comparison) -> list[TextTable]:
    overall = result.overall
    keys = score_keys(overall.scores.values())
    rows = [
        [score_title(key), *(_mean_and_std(by_key.get(key)) for by_key in overall.scores.values())]
        for key in keys
    ]
    tables = [
        TextTable("Scores over all samples", ["Score", *result.systems], rows, "Mean ± SD."),
        _contrasts(overall.contrasts, "samples"),
    ]
    several = len(result.splits) > 1
    splits = [*result.splits, overall] if several else result.splits
    for key in headline_keys(keys) if several else ():
        if len(result.systems) > 1 or key != "dep_uas" or not overall.members:
            tables.append(_by_split(splits, key))
    for name in overall.members:
        tables += [_members_by_split(splits, name), _each_member(overall, name)]
    return tables


def _by_split(splits: Sequence[SplitResult], key: str) -> TextTable:
    """Tabulate one score by split, with each later system's lead over the first."""
    names = [name for name, by_key in splits[-1].scores.items() if key in by_key]
    rows = []
    for split in splits:
        leads = {
            c.system: c.lead for c in split.contrasts if (c.baseline, c.score) == (names[0], key)
        }
        rows.append(
            [
                split.split,
                *(_mean(split.scores[name].get(key)) for name in names),
                *(_lead(leads[name]) if name in leads else "–" for name in names[1:]),
            ]
        )
    header = ["Split", *names, *(f"{name} − {names[0]}" for name in names[1:])]
    return TextTable(f"{score_title(key)} by split", header, rows, _STAR_NOTE if names[1:] else "")


def _members_by_split(splits: Sequence[SplitResult], name: str) -> TextTable:
    rows = [
        [
            split.split,
            *map(_mean, (split.scores[name].get("dep_uas"), members.mean, members.best)),
            *map(_lead, (members.over_mean, members.over_best)),
            "yes" if members.beats_each else "no",
        ]
        for split in splits
        if (members := split.members.get(name))
    ]
    return TextTable(
        f"UAS of {name} and its members, by split",
        ["Split", "Ensemble", "Mean", "Best", "Over mean", "Over best", "Beats each"],
        rows,
        f"Best is the member with the highest average in that split. {_STAR_NOTE}",
    )


def _each_member(overall: SplitResult, name: str) -> TextTable:
    members = overall.members[name]
    return TextTable(
        f"Each member of {name}, over all samples",
        ["Member", "UAS", "Ensemble's lead", "Wins", "Losses", "p"],
        [
            [member, _mean_and_std(spread), *_test_cells(members.over_each[member])]
            for member, spread in members.scores.items()
        ],
    )
