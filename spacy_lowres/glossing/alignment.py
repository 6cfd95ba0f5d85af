"""Find the stretch of a word's spelling that each of its morphemes stands for.

Morphemes are underlying forms, so `debex` may be `mi-x`. Expectation maximisation over all the
ways to cut each word (Ristad and Yianilos 1998) learns how each morpheme is spelled.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np

from ..core.compiled import compiled
from ..core.hashing import encode
from ..core.words import BLANK, commonest
from .spelling import MAX_LETTERS, lowered, unaccented
from .tiers import Morph, Morphs

_ROUNDS = 6
# Each edit that turns a form into its stretch makes the pair so much less likely.
_EDIT_FACTOR = 0.2
# Without a form to go by, a stretch that is empty is this much less likely.
_EMPTY_FACTOR = 0.01


class AlignedWord(NamedTuple):
    """A lowercase spelling, its morphemes, and the start and end of each in the spelling.

    The span of an infix lies inside that of its host.
    """

    spelling: str
    morphs: Morphs
    spans: tuple[tuple[int, int], ...]

    def stretches(self) -> list[str]:
        stretches = [self.spelling[start:end] for start, end in self.spans]
        for i, morph in enumerate(self.morphs):
            if morph.is_infix:
                (start, end), (host_start, host_end) = self.spans[i : i + 2]
                stretches[i + 1] = self.spelling[host_start:start] + self.spelling[end:host_end]
        return stretches


def align(words: Sequence[tuple[str, Morphs]]) -> list[AlignedWord]:
    """Align distinct pairs of a spelling and its morphemes, and fill in what they lack."""
    units: dict[tuple[str, str, str], int] = {}
    arcs, first_nodes = [], [0]
    for spelling, morphs in words:
        hosts, first, width = list(_hosts(morphs)), first_nodes[-1], len(spelling) + 1
        for i, start, end in _possible_spans(spelling, [form for form, _ in hosts]):
            unit = units.setdefault((*hosts[i], spelling[start:end]), len(units))
            arcs.append((first + i * width + start, first + (i + 1) * width + end, unit))
        first_nodes.append(first + (len(hosts) + 1) * width)
    sources: dict[tuple[str, str], int] = {}
    source_ids = np.array([sources.setdefault(unit[:2], len(sources)) for unit in units], np.int64)
    edits = _edit_distances(
        *encode([unaccented(form) for form, _, _ in units]),
        *encode([unaccented(stretch) for _, _, stretch in units]),
    )
    has_form = np.array([bool(form) for form, _, _ in units], bool)
    priors = np.where(has_form, _EDIT_FACTOR ** np.minimum(edits, 20), 1.0)
    priors[~has_form & (edits == 0)] = _EMPTY_FACTOR
    graph = np.array(arcs, np.int64).reshape(-1, 3), np.array(first_nodes)
    weights = priors
    for _ in range(_ROUNDS):
        counts = _expected_counts(*graph, weights) + 1e-6
        weights = priors * counts / np.bincount(source_ids, counts)[source_ids]
    previous = _best_predecessors(*graph, weights).tolist()
    aligned = []
    for (spelling, morphs), (first, last) in zip(words, pairwise(first_nodes), strict=True):
        nodes = [last - 1]
        while nodes[-1] != first:
            nodes.append(previous[nodes[-1]])
        cuts = [(node - first) % (len(spelling) + 1) for node in reversed(nodes)]
        aligned.append(AlignedWord(spelling, morphs, _spans(spelling, morphs, cuts)))
    return _completed(aligned)


def _hosts(morphs: Morphs) -> Iterator[tuple[str, str]]:
    """Yield each morpheme's form with any infix in it, or else its gloss, as (form, gloss)."""
    for before, morph in pairwise((Morph(), *morphs)):
        if not morph.is_infix:
            form = morph.form
            if form and before.is_infix:
                form = form[: before.place] + before.form + form[before.place :]
            yield (lowered(form), BLANK) if form else (BLANK, morph.gloss)


def _possible_spans(spelling: str, forms: list[str]) -> Iterator[tuple[int, int, int]]:
    """Yield each morpheme's index, with each start and end that it may have."""
    size = len(spelling)
    if size > MAX_LETTERS or (all(forms) and "".join(forms) == spelling):
        cuts = [min(cut, size) for cut in accumulate(map(len, forms[:-1]), initial=0)]
        yield from ((i, start, end) for i, (start, end) in enumerate(pairwise([*cuts, size])))
        return
    for i in range(len(forms)):
        for start in range(size + 1 if i else 1):
            for end in range(size if i == len(forms) - 1 else start, size + 1):
                yield i, start, end


def _spans(spelling: str, morphs: Morphs, cuts: list[int]) -> tuple[tuple[int, int], ...]:
    spans, host = [], 0
    for morph in morphs:
        start, end = cuts[host : host + 2]
        if morph.is_infix:
            start = min(start + morph.place, end)
            end = min(start + len(morph.form), end)
        else:
            host += 1
        spans.append((start, end))
    return tuple(spans)


def _completed(words: list[AlignedWord]) -> list[AlignedWord]:
    """Fill the gaps of half-done words from the morphemes that are done elsewhere."""
    glosses: defaultdict[str, Counter[str]] = defaultdict(Counter)
    forms: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for word in words:
        for morph, stretch in zip(word.morphs, word.stretches(), strict=True):
            if morph.form and morph.gloss:
                glosses[morph.form][morph.gloss] += 1
                forms[stretch, morph.gloss][morph.form] += 1

    def complete(morph: Morph, stretch: str) -> Morph:
        form = morph.form or commonest(forms[stretch, morph.gloss].elements(), stretch)
        gloss = morph.gloss or commonest(glosses[form].elements(), BLANK)
        return morph._replace(form=form, gloss=gloss)

    return [w._replace(morphs=tuple(map(complete, w.morphs, w.stretches()))) for w in words]


@compiled
def _edit_distances(
    codes: np.ndarray, offsets: np.ndarray, other_codes: np.ndarray, other_offsets: np.ndarray
) -> np.ndarray:
    """Return Levenshtein's distance between each pair of texts that `encode` has packed."""
    distances = np.empty(len(offsets) - 1, np.int64)
    for pair in range(len(distances)):
        other = other_codes[other_offsets[pair] : other_offsets[pair + 1]]
        row = np.arange(len(other) + 1)
        for code in codes[offsets[pair] : offsets[pair + 1]]:
            diagonal = row[0]
            row[0] += 1
            for j in range(len(other)):
                cost = min(diagonal + (code != other[j]), row[j] + 1, row[j + 1] + 1)
                diagonal, row[j + 1] = row[j + 1], cost
        distances[pair] = row[-1]
    return distances


@compiled
def _expected_counts(arcs: np.ndarray, first_nodes: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Count units by forward-backward. `arcs` (A, 3) are sorted rows of source, target and unit."""
    forward, backward = np.zeros(first_nodes[-1]), np.zeros(first_nodes[-1])
    for word in range(len(first_nodes) - 1):
        forward[first_nodes[word]] = 1
    for arc in range(len(arcs)):
        forward[arcs[arc, 1]] += forward[arcs[arc, 0]] * weights[arcs[arc, 2]]
    for end in first_nodes[1:]:
        backward[end - 1] = 1 / max(forward[end - 1], 1e-300)
    counts = np.zeros(len(weights))
    for arc in range(len(arcs) - 1, -1, -1):
        onward = backward[arcs[arc, 1]] * weights[arcs[arc, 2]]
        backward[arcs[arc, 0]] += onward
        counts[arcs[arc, 2]] += forward[arcs[arc, 0]] * onward
    return counts


@compiled
def _best_predecessors(
    arcs: np.ndarray, first_nodes: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return the node before each node on the best path to it."""
    scores, previous = np.full(first_nodes[-1], -np.inf), np.zeros(first_nodes[-1], np.int64)
    for word in range(len(first_nodes) - 1):
        scores[first_nodes[word]] = 0
    for arc in range(len(arcs)):
        score = scores[arcs[arc, 0]] + np.log(weights[arcs[arc, 2]])
        if score > scores[arcs[arc, 1]]:
            scores[arcs[arc, 1]], previous[arcs[arc, 1]] = score, arcs[arc, 0]
    return previous
