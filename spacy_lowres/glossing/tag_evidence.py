"""Reweigh a word's analyses by the tags that are given."""

from math import prod

import numpy as np

from .candidates import Candidates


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
