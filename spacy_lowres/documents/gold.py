"""Annotated Docs as the components learn from them."""

from collections.abc import Sequence

import numpy as np
from spacy.tokens import Doc

from ..core.words import BLANK
from ..tagging.tag_columns import assign_tag_columns
from ..tagging.unfinished_features import blank_unfinished_features
from .batch import Batch


def is_later_part(relation: str) -> bool:
    """Whether the relation, of any subtype, joins a wrongly split word's part to its first."""
    return relation.partition(":")[0] == "goeswith"


def gold_batch(docs: Sequence[Doc]) -> Batch:
    """A batch with what only a whole corpus can tell about its cells. The Docs do not change."""
    batch = Batch(docs)
    if len(batch.words):
        tags = blank_unfinished_features(
            batch.sentences, assign_tag_columns(batch.sentences, batch.tags())
        )
        for column, values in tags._asdict().items():
            batch.read_as(column, values)
        _blank_split_words(batch)
    return batch


def _blank_split_words(batch: Batch) -> None:
    """UD gives the first part of a wrongly split word the whole word's lemma and features.

    A part may be a word in its own right, which must not learn them.
    """
    later = np.flatnonzero(list(map(is_later_part, batch.read("deprel"))))
    if not len(later):
        return
    heads = batch.heads()[later]
    parts = np.append(later, (batch.sentences.starts[later] + heads - 1)[heads > 0])
    for column in ("lemma", "feats"):
        values = batch.read(column)
        values[parts] = BLANK
        batch.read_as(column, values)
