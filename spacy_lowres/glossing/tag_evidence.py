"""Reweigh a word's analyses by the tags that are given, or that a tagger finds likely."""

from collections.abc import Sequence
from math import prod
from typing import NamedTuple

import numpy as np

from ..core.memo import Memo
from .candidates import Candidates
from .morpheme_tags import Tags
from .tiers import read_tiers

# The log-odds of a tagger's tags are a line in our log-odds and the tagger's. The weights are under
# 1 because the two learned from the same words.
_OWN_WEIGHT, _TAGGER_WEIGHT, _SHIFT = 0.6, 0.4, 0.3
_MAX_PROB = 0.999
# A tagger cannot lift an option that is less likely than this.
_MIN_PROB_TO_LIFT = 0.003


def _read_tags(cell: str) -> Tags:
    return tuple(morph.tag for morph in read_tiers("", "", cell))


_split_tags = Memo(_read_tags)


class Tagged(NamedTuple):
    """The options' probabilities (O,), and the tags of those that the evidence bears on.

    tags: from an option to its likeliest tags, and their probability if the option is right.
    """

    probs: np.ndarray
    tags: dict[int, tuple[Tags, float]]


def weigh_given_tags(candidates: Candidates, probs: np.ndarray) -> np.ndarray:
    """Apply Bayes' rule to the options' `probs` (O,)."""
    model = candidates.knowledge.inventory.tags
    wanted = [model.known(morph.tag for morph in query.given) for query in candidates.queries]
    if not any(map(any, wanted)):
        return probs
    fits, offsets = np.ones(len(candidates.paths.counts)), candidates.paths.offsets.tolist()
    for query, tags in enumerate(wanted):
        if any(tags):
            # The option that none is right keeps a fit of 1, as if its tags were drawn at random.
            chance = max(prod(map(model.prior, filter(None, tags))), 1e-100)
            for path in range(offsets[query], offsets[query + 1]):
                fits[path] = model.prob(candidates.morphemes(path), tags) / chance
    weights = probs * np.append(fits, 1)[candidates.path_ids] + 1e-300
    return weights / np.add.reduceat(weights, candidates.offsets[:-1])[candidates.word_ids]


def weigh_likely_tags(
    candidates: Candidates, probs: np.ndarray, cells: Sequence[str], tagger_probs: np.ndarray
) -> Tagged:
    """Move each word's chance of having the tagger's tags towards the tagger's (Jeffrey's rule)."""
    model, word_ids = candidates.knowledge.inventory.tags, candidates.word_ids
    is_open = np.array([not any(m.tag for m in query.given) for query in candidates.queries])
    is_open = is_open[candidates.query_ids] & (tagger_probs > 0)
    options = np.flatnonzero(
        (probs > _MIN_PROB_TO_LIFT) & (candidates.path_ids >= 0) & is_open[word_ids]
    )
    own_cells = [cells[word] for word in word_ids[options].tolist()]
    pairs = list(zip(candidates.path_ids[options].tolist(), own_cells, strict=True))
    found = {}
    for path_id, cell in set(pairs):
        path, tags = candidates.morphemes(path_id), _split_tags[cell]
        fit = model.prob(path, tags) if model.allows(path, tags) else 0.0
        found[path_id, cell] = fit, tags, *model.best[path]
    fits = np.zeros(len(probs))
    fits[options] = [found[pair][0] for pair in pairs]
    own = _log_odds(np.add.reduceat(probs * fits, candidates.offsets[:-1]))
    pooled = _OWN_WEIGHT * own + _TAGGER_WEIGHT * _log_odds(tagger_probs) + _SHIFT
    lifts = np.exp(pooled - own)[word_ids]
    scales = 1 + (lifts - 1) * fits
    chosen = {}
    columns = options.tolist(), pairs, lifts[options].tolist(), scales[options].tolist()
    for option, pair, lift, scale in zip(*columns, strict=True):
        fit, tags, usual, prob = found[pair]
        is_better = fit > 0 and (tags == usual or lift * fit > prob)
        chosen[option] = (tags, lift * fit / scale) if is_better else (usual, prob / scale)
    weights = probs * scales
    return Tagged(weights / np.add.reduceat(weights, candidates.offsets[:-1])[word_ids], chosen)


def _log_odds(probs: np.ndarray) -> np.ndarray:
    probs = np.clip(np.nan_to_num(probs), 1 - _MAX_PROB, _MAX_PROB)
    return np.log(probs / (1 - probs))
