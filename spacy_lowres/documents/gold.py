"""Annotated Docs as the components learn from them."""

from collections.abc import Iterable, Sequence

import numpy as np
from spacy.tokens import Doc
from spacy.training import Example

from ..core.orthography import Orthography
from ..core.words import BLANK, strings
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


def gold_minibatch(examples: Iterable[Example], orthography: Orthography | None) -> Batch:
    """The gold of one update. Which tag column is which is left for a trained tagger to say."""
    batch = Batch([example.reference for example in examples], orthography)
    if len(batch.words):
        batch.read_as("feats", blank_unfinished_features(batch.sentences, batch.tags()).feats)
        _blank_split_words(batch)
    return batch


def annotation_digests(docs: Sequence[Doc], columns: Sequence[str]) -> np.ndarray:
    """A checksum of the words and those columns of each sentence, or window of a long one.

    It is of the cells as they are on the Docs, so it is the same in any batch.
    """
    batch = Batch(docs)
    cells = [map(str, batch.read(name)) for name in ("form", *columns)]
    return batch.words.digests(strings(map("\t".join, zip(*cells, strict=True))))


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
