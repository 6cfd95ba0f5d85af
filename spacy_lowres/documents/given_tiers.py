"""What a person has given of a word's morphemes and glosses, which may have gaps: `dog-_`."""

from collections.abc import Mapping

import numpy as np

from ..core.words import BLANK, blanks, strings
from ..formats.morphemes import NAMES_OWN_GLOSSES, is_complete, with_gaps
from ..glossing.tiers import line_up
from .batch import Batch, Column
from .cells import record_of
from .user_data import GIVEN

# A column of this prefix keeps what was given of the cells that a model completed, for later runs.
_PARTLY = "given "


def given_tier(batch: Batch, name: str) -> np.ndarray:
    """(N,) the given cells of a layer, in which `***` has become a gap."""
    values, probs = batch.column(name)
    values = np.where(probs == GIVEN, values, batch.read(_PARTLY + name))
    return strings(map(with_gaps, values)) if any(values) else values


def keeping(given: str, predicted: str) -> str:
    """A word's cell: the prediction if that only fills gaps, and otherwise what was given."""
    fills_gaps = not is_complete(given) and line_up(given, predicted)
    return predicted if not given or fills_gaps else given


def completing(batch: Batch, name: str, column: Column, given: np.ndarray) -> dict[str, Column]:
    """Return the columns to write for a layer, and free the cells that they are to replace."""
    (values, probs), partly = column, blanks(len(given))
    for row in np.flatnonzero(given != BLANK).tolist():
        if keeping(given[row], values[row]) != values[row] or is_complete(given[row]):
            values[row], probs[row] = given[row], GIVEN
        else:
            partly[row] = given[row]
    batch.read_as(name, np.where(probs == GIVEN, batch.read(name, given_only=True), BLANK))
    if not any(partly) and not batch.has(_PARTLY + name):
        return {name: column}
    return {name: column, _PARTLY + name: Column(partly, np.zeros(len(partly)))}


def unnamed_glosses(batch: Batch, given: Mapping[str, np.ndarray]) -> np.ndarray:
    """(N,) flag the words' glosses that may as well be their morphemes'.

    They are a sentence's only glosses, with no morphemes beside them, in a file that does not say
    which kind they are.
    """
    has_own, sentences = given["gloss"] != BLANK, batch.sentences
    is_known = (given["morpheme_glosses"] != BLANK) | (has_own & (given["morphemes"] != BLANK))
    records = map(record_of, batch.docs)
    is_unnamed = np.array(
        [r is not None and not r["source"].get(NAMES_OWN_GLOSSES) for r in records]
    )
    owners = batch.doc_offsets.searchsorted(batch.rows, "right") - 1
    return has_own & is_unnamed[owners] & (sentences.count(is_known) == 0)[sentences.sentence_ids]
