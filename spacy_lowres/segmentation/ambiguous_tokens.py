"""Choose by its neighbours among the analyses of a known token, such as French `des`."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..core.hashing import hash_strings
from ..core.linear import LinearModel
from .folding import fold

_COST = 0.1
# A neighbour counts only if it recurs, so that the weights do not record the corpus's sentences.
_MIN_CONTEXTS = 2


class Occurrence(NamedTuple):
    """A token's two neighbours, and the words of each of its analyses, the commonest first."""

    before: str
    after: str
    analyses: tuple[tuple[str, ...], ...]


def fit_chooser(examples: Iterable[tuple[Occurrence, int]]) -> LinearModel:
    """Learn to rank analyses, from occurrences and the index of the right one for each."""
    keys: list[np.ndarray] = []
    pairs = []
    contexts: Counter[int] = Counter()
    for (occurrence, right), count in Counter(examples).items():
        rows = range(len(keys), len(keys) + len(occurrence.analyses))
        pairs += [(rows[right], row) for row in rows if row != rows[right]] * count
        keys.extend(own := _keys([occurrence]))
        contexts.update(set(own.ravel().tolist()))
    if not pairs:
        return LinearModel()
    table = np.array(keys)
    rare = [key for key, count in contexts.items() if count < _MIN_CONTEXTS]
    table[np.isin(table, rare)] = 0
    better, worse = np.array(pairs).T
    return LinearModel.fit_ranking(table, better, worse, cost=_COST)


def choose(chooser: LinearModel, occurrences: Sequence[Occurrence]) -> list[int]:
    """Return the index of each occurrence's best analysis. A tie goes to the commonest."""
    scores = iter(chooser.scores(_keys(occurrences)).tolist())
    own_scores = ([next(scores) for _ in each.analyses] for each in occurrences)
    return [own.index(max(own)) for own in own_scores]


def _keys(occurrences: Sequence[Occurrence]) -> np.ndarray:
    """(analyses, templates) the features of each analysis of each occurrence."""
    rows = []
    for before, after, analyses in occurrences:
        is_capital, before, after = after[:1].isupper(), fold(before), fold(after)
        context = ["", f"-1 {before}", f"-1 end {before[-1:]}", f"-1 end2 {before[-2:]}"]
        context += [f"+1 {after}", f"+1 start {after[:2]}", f"+1 end {after[-2:]}"]
        context += [f"+1 capital {is_capital}"]
        for rank, words in enumerate(analyses):
            # Tokens that end in the same clitic share what is learned of its neighbours.
            names = " ".join(words), f"+{words[-1]}" if len(words) > 1 else "+"
            rows.append([f"rank {rank}", *(f"{n}\t{value}" for n in names for value in context)])
    return hash_strings(feature for row in rows for feature in row).reshape(len(rows), -1)
