"""Annotated Docs as the components learn from them."""

from collections.abc import Sequence

from spacy.tokens import Doc

from ..tagging.tag_columns import settle_columns
from ..tagging.unfinished_features import settle_features
from .batch import Batch


def gold_batch(docs: Sequence[Doc]) -> Batch:
    """A batch with what only a whole corpus can tell about its cells. The Docs do not change."""
    batch = Batch(docs)
    if len(batch.words):
        tags = settle_features(batch.sentences, settle_columns(batch.sentences, batch.tags()))
        for column, values in tags._asdict().items():
            batch.read_as(column, values)
    return batch
