"""Make the corpus of a related language, the donor, look like the training corpus."""

import numpy as np
from spacy.vocab import Vocab

from ..core.words import is_punctuation
from ..formats.sentence import Sentence
from .batch import Batch
from .gold import gold_batch
from .records import to_docs, to_sentences

_HARDLY_ANY = 0.01


def punctuated_like(corpus: Batch, donor: Batch) -> Batch:
    """Drop the donor's punctuation if the corpus has hardly any, as in many transcripts."""
    if np.mean([is_punctuation(form) for form in corpus.words.forms]) > _HARDLY_ANY:
        return donor
    sentences = (_without_punctuation(sentence) for sentence in to_sentences(donor.docs))
    return gold_batch(list(to_docs(filter(len, sentences), Vocab())))


def _without_punctuation(sentence: Sentence) -> Sentence:
    """Drop a sentence's punctuation, except for marks that are the heads of other words."""
    heads = sentence.heads
    kept = [
        i for i, form in enumerate(sentence.forms) if i + 1 in heads or not is_punctuation(form)
    ]
    numbers = {old + 1: new + 1 for new, old in enumerate(kept)}
    return Sentence(
        [sentence.forms[i] for i in kept],
        [numbers.get(heads[i], heads[i]) for i in kept],
        {column: [cells[i] for i in kept] for column, cells in sentence.cells.items()},
    )
