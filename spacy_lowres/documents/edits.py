"""Put edited sentences back on their Docs, which may have annotation that no sentence holds."""

from collections.abc import Sequence

import numpy as np
from spacy.tokens import Doc

from ..core.layers import PREDICTED, TIERS
from ..core.words import strings
from ..formats.sentence import Sentence
from .batch import Batch, Column
from .translations import TRANSLATION, translations_of
from .user_data import GIVEN


def update_docs(docs: Sequence[Doc], sentences: Sequence[Sentence]) -> None:
    """Set the cells and translations in which the Docs differ from these, their sentences."""
    batch, columns = Batch(docs), {}
    for name in dict.fromkeys((*PREDICTED, *TIERS)):
        if name == "head":
            old, new = batch.heads(), np.array([head for s in sentences for head in s.heads])
        else:
            old, new = batch.read(name), strings(cell for s in sentences for cell in s.values(name))
        columns[name] = (
            Column(new, np.where(old == new, batch.column(name).probs, GIVEN)),
            (old != new).any(),
        )
    changed = {name for name, (_, differs) in columns.items() if differs}
    changed |= {"head"} if "deprel" in changed else set()  # Tokens show their labels with the tree.
    batch.write(
        {name: own for name, (own, _) in columns.items() if name in changed}, overwrite=True
    )
    firsts, ends = batch.sentences.offsets[:-1], batch.rows[batch.sentences.offsets[1:] - 1] + 1
    pairs = zip(translations_of(batch, firsts.tolist()), sentences, strict=True)
    for i, (old_text, sentence) in enumerate(pairs):
        if (text := sentence.value("translation")) != old_text:
            owner = batch.doc_offsets.searchsorted(start := batch.rows[firsts[i]], "right") - 1
            offset = batch.doc_offsets[owner]
            docs[owner][start - offset : ends[i] - offset]._.set(TRANSLATION, text)
