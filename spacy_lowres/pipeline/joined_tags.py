"""How a glosser sets the words' tags, in a corpus where those are their morphemes' joined."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np

from ..core.memo import Memo
from ..core.storage import State
from ..core.words import BLANK, strings
from ..documents.batch import Batch, Column
from ..documents.user_data import GIVEN
from ..formats.morphemes import is_complete
from ..tagging.coarse import coarse_like


class JoinedTags:
    """columns: the tag columns that follow the morphemes.
    coarse: the coarse tag of each tag, if the taggers derive those.
    """

    def __init__(self, columns: Sequence[str], coarse: Mapping[str, str]) -> None:
        self.columns, self._coarse = columns, coarse
        self._new_coarse = Memo(partial(coarse_like, known=coarse))

    def predicted(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """(N,) the taggers' tags and their probabilities. Given tags are left out."""
        values, probs = batch.column(self.columns[0])
        return np.where(probs == GIVEN, BLANK, values), np.maximum(probs, 0)

    def replaced(self, batch: Batch, ours: Column, given: np.ndarray) -> dict[str, Column]:
        """The taggers' columns, with our tags wherever we have one for each morpheme."""
        is_ours = np.fromiter(map(is_complete, ours.values), bool) & (given == BLANK)
        tags = ours.values[is_ours]
        new = dict.fromkeys(self.columns, tags)
        if self._coarse:
            new["coarse"] = strings(self._coarse.get(tag) or self._new_coarse[tag] for tag in tags)
        columns = {name: batch.column(name) for name in new}
        for name, (values, probs) in columns.items():
            values[is_ours], probs[is_ours] = new[name], ours.probs[is_ours]
        return columns

    def state(self) -> State:
        return {"columns": self.columns, "coarse": self._coarse}
