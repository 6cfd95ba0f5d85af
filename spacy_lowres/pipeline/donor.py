"""Prepare the corpus of a related language for a network to learn from."""

import numpy as np
from spacy.vocab import Vocab

from ..formats.sentence import Sentence
from ..neural.tag_head import TagHead, TagTargets
from ..neural.training import Task
from ..tagging.tagset import Tagset
from ..words import is_punctuation
from .batch import Batch
from .gold import gold_batch
from .records import to_docs, to_sentences

_HARDLY_ANY = 0.01


def punctuated_like(corpus: Batch, donor: Batch) -> Batch:
    """Manuscripts and transcripts often have no punctuation, and then the donor's would mislead."""
    if np.mean([is_punctuation(form) for form in corpus.words.forms]) > _HARDLY_ANY:
        return donor
    sentences = (_without_punctuation(sentence) for sentence in to_sentences(donor.docs))
    return gold_batch(list(to_docs(filter(len, sentences), Vocab())))


def _without_punctuation(sentence: Sentence) -> Sentence:
    """Marks that head other words stay."""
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


def tasks_on_own_tags(donor: Batch) -> list[Task]:
    """A head for the donor's tagset, which is thrown away after training."""
    tags = donor.tags()
    if not any(getattr(tags, tags.main_column)):
        return []
    targets = TagTargets.from_tags(Tagset.from_corpus(tags), tags, coarse_only=False)
    head = TagHead(dropout=0.4, label_smoothing=0.05, score_parts=True)
    return [Task(head, targets.spec(), targets)]
