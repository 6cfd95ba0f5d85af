"""Annotated Docs as the components learn from them."""

from collections.abc import Sequence

import numpy as np
from spacy.tokens import Doc

from ..core.words import BLANK
from ..tagging.tag_columns import assign_tag_columns
from ..tagging.unfinished_features import blank_unfinished_features
from .batch import Batch


def is_later_part(relation: str) -> bool:
    """Whether the relation is `goeswith`, which joins a wrongly split word's parts to its first."""
    return relation.partition(":")[0] == "goeswith"


def gold_batch(docs: Sequence[Doc]) -> Batch:
    """A batch of gold Docs, with ambiguous cells read in the light of the whole corpus."""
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
    """Blank the lemma and features of each part of a wrongly split word.

    UD gives the first part those of the whole word, but that part may be a word in its own right.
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
