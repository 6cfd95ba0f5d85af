"""Derive coarse tags from composite ones such as `Vt-ANT.DIR-3=CZR`."""

import re
from collections import Counter
from collections.abc import Mapping

import numpy as np

INFLECTION = "INFL"
UNKNOWN = "XXXX"

_BOUNDARY = re.compile("[-=]")
# Under a half, since a verb stem and the ending that it always takes share one unit of weight.
_MIN_STEM_WEIGHT = 0.25
_RIDGE = 0.3


def split_tag(tag: str) -> list[str]:
    """The parts between morpheme and clitic boundaries. A tag such as `-` is its own part."""
    return [part for part in _BOUNDARY.split(tag) if part] or [tag]


def coarse_by_table(tag: str, table: Mapping[str, str]) -> str:
    """Derive a coarse tag by the rule of Steimel et al. (2020), section 4.1.2.

    The first part with a coarse tag in the table decides. A tag of nothing but listed
    inflections is `INFL`, and any other is `XXXX`.
    """
    found = [table.get(part) for part in split_tag(tag)]
    for coarse in found:
        if coarse and coarse != INFLECTION:
            return coarse
    return INFLECTION if all(found) else UNKNOWN


def coarse_like(tag: str, known: Mapping[str, str]) -> str:
    """Derive a new tag's coarse tag from the `known` tags' coarse tags.

    A part that is itself a coarse tag decides. Otherwise the first part does that is new, and so a
    coarse tag of its own, or that has only ever occurred under one coarse tag.
    """
    under: dict[str, set[str]] = {}
    for other, coarse in known.items():
        for part in split_tag(other):
            under.setdefault(part, set()).add(coarse)
    parts = split_tag(tag)
    named = [part for part in parts if part in under.get(part, ())]
    stems = [min(own) for part in parts if len(own := under.get(part, {part})) == 1]
    return [*named, *stems, INFLECTION][0]


def induce_table(counts: Counter[str]) -> dict[str, str]:
    """Induce a table for `coarse_by_table` from the frequency of each tag alone.

    A word has one stem but any number of affixes, on either side. So we give each part a weight
    such that the parts of every tag sum to about one (non-negative least squares). Stem classes
    come out heavy and are their own coarse tags; the rest come out near zero and are `INFL`.
    """
    from scipy.optimize import nnls  # Slow to import, and only training needs it.

    tags = sorted(counts)
    column = {part: i for i, part in enumerate(sorted(set().union(*map(split_tag, tags))))}
    occurs = np.zeros((len(tags), len(column)))
    for row, tag in enumerate(tags):
        occurs[row, [column[part] for part in split_tag(tag)]] = 1
    trust = np.array([counts[tag] for tag in tags]) ** 0.25
    weights, _ = nnls(
        np.vstack([occurs * trust[:, None], _RIDGE * np.eye(len(column))]),
        np.concatenate([trust, np.zeros(len(column))]),
    )
    return {
        part: part if weights[i] >= _MIN_STEM_WEIGHT else INFLECTION for part, i in column.items()
    }
