"""Sentences together with how sure a model was of the cells that it filled."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..core.layers import PREDICTED
from ..core.words import BLANK
from ..documents.batch import Batch, Column
from ..documents.records import batches, to_docs, to_sentences
from ..documents.user_data import GIVEN
from ..formats.sentence import Sentence


class Analysis(NamedTuple):
    """An annotated sentence, and the probabilities of the cells that a model filled.

    probs: for each column with a predicted cell, each word's probability or else `GIVEN`.
    """

    sentence: Sentence
    probs: dict[str, list[float]]


def analyses_of(docs: Iterable[Doc]) -> Iterator[Analysis]:
    """Yield the analysis of each sentence in Docs that a pipeline has run on."""
    for group in batches(docs):
        batch = Batch(group)
        columns = {}
        for name in PREDICTED:
            column = batch.column(name)
            columns[name] = np.where(column.values == BLANK, GIVEN, column.probs).tolist()
        for span, sentence in zip(batch.sentences.spans(), to_sentences(group), strict=True):
            probs = {name: row[span] for name, row in columns.items() if max(row[span]) != GIVEN}
            yield Analysis(sentence, probs)


def docs_of(analyses: Sequence[Analysis], vocab: Vocab) -> list[Doc]:
    """Make a Doc of each sentence, with the probabilities of its predicted cells."""
    docs = list(to_docs((sentence for sentence, _ in analyses), vocab))
    batch = Batch(docs)
    columns = {}
    for name in {name for _, probs in analyses for name in probs}:
        lists = (probs.get(name, [GIVEN] * len(sentence)) for sentence, probs in analyses)
        values = batch.heads() if name == "head" else batch.read(name)
        columns[name] = Column(values, np.concatenate(list(lists)))
    batch.write(columns, overwrite=True)
    return docs
