"""What a person has given of a word's morphemes and glosses, which may have gaps: `dog-_`."""

from collections.abc import Collection

import numpy as np

from ..core.words import BLANK, Words, blanks, strings
from ..formats.morphemes import is_complete, with_gaps
from ..glossing.tiers import line_up, split_tier
from .batch import Batch, Column
from .user_data import GIVEN

# A column of this prefix keeps what was given of the cells that a model completed, for later runs.
_PARTLY = "given "


def given_tier(batch: Batch, name: str) -> np.ndarray:
    """(N,) the given cells of a layer, in which `***` has become a gap."""
    values, probs = batch.column(name)
    values = np.where(probs == GIVEN, values, batch.read(_PARTLY + name))
    return strings(map(with_gaps, values)) if any(values) else values


def completing(batch: Batch, name: str, column: Column, given: np.ndarray) -> dict[str, Column]:
    """Return the columns to write for a layer, and free the given cells whose gaps they fill."""
    old, partly = batch.read(name), blanks(len(given))
    for row in np.flatnonzero(old != BLANK).tolist():
        known, new = given[row], column.values[row]
        if not known or (
            not is_complete(known) and line_up(known, new) and known != with_gaps(new)
        ):
            old[row], partly[row] = BLANK, known
    batch.read_as(name, old)
    if not any(partly) and not batch.has(_PARTLY + name):
        return {name: column}
    return {name: column, _PARTLY + name: Column(partly, np.zeros(len(partly)))}


def adopt_word_glosses(
    sentences: Words, own: np.ndarray, of_morphemes: np.ndarray, known: Collection[str]
) -> np.ndarray:
    """(N,) the morphemes' glosses, with a sentence's only glosses if they are like `known` ones.

    A file that has no morphemes beside its glosses cannot show which kind they are.
    """
    adopted = of_morphemes.copy()
    for span in sentences.spans():
        are_known = [[part in known for part in split_tier(gloss)] for gloss in own[span] if gloss]
        has_affix = any(len(parts) > 1 and any(parts) for parts in are_known)
        if are_known and (has_affix or all(map(all, are_known))) and not any(of_morphemes[span]):
            adopted[span] = own[span]
    return adopted
