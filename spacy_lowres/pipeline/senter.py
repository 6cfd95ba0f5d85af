"""`lowres_senter`: splits text into sentences."""

from collections.abc import Mapping, Sequence

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ..core.storage import State
from ..core.words import Words
from ..documents.batch import Batch, Column
from ..documents.cells import record_of
from ..segmentation.sentences import CONTINUES, STARTS, UNKNOWN, SentenceSplitter, default_starts
from .base import FITTED, NOTHING, FittedPipe, Predictions, is_annotated
from .tokenizer import has_gold_tokens, is_for_another_task, surface_tokens


class Senter(FittedPipe):
    """Sets `is_sent_start` wherever it is unknown. Boundaries that are set always stay.

    A blank line ends a sentence, and none ends inside a multiword token.
    """

    layer = "second sentence"
    reads_typed_words = True
    splitter: SentenceSplitter

    def can_learn(self, corpus: Batch) -> bool:
        """Once it is trained, it learns again only from sentences that are meant as gold."""
        if corpus.sentences.n_sentences < 2:
            return False
        return self.status != FITTED or has_gold_tokens(corpus) or _is_only_split(corpus)

    def fit(self, corpus: Batch, nlp: Language | None, *, seed: int) -> None:
        self.splitter = SentenceSplitter.fit(surface_tokens(corpus), seed=seed)

    def predict(self, docs: Sequence[Doc]) -> Predictions:
        """Analyse only the Docs whose sentence boundaries are not all set."""
        unsettled = [doc for doc in docs if not has_sentences(doc)]
        if not unsettled and self.status == FITTED:
            return NOTHING
        return super().predict(unsettled)

    def analyse(self, batch: Batch) -> Mapping[str, Column]:
        starts = self.splitter(batch.sentences, batch.space_after, _known_starts(batch))
        return {"start": Column(starts, np.empty(0))}

    def set_annotations(self, docs: Sequence[Doc], predictions: Predictions) -> None:
        if predictions.columns:
            predictions.batch.write_starts(predictions.columns["start"].values)

    def state(self) -> State:
        return self.splitter.state()

    def load_state(self, state: State) -> None:
        self.splitter = SentenceSplitter(state)


def _is_only_split(corpus: Batch) -> bool:
    """Whether the Docs have sentences and nothing else, as the examples for any senter do."""
    return (
        corpus.sentences.n_sentences > len(corpus.docs)
        and not is_annotated(corpus)
        and not is_for_another_task(corpus)
    )


def _known_starts(batch: Batch) -> np.ndarray:
    """(N,) the boundaries that are set, and those that blank lines and multiword tokens decide."""
    given = batch.given_starts()
    for first, texts in batch.multiwords.items():
        inner = given[first + 1 : first + len(texts)]
        inner[inner == UNKNOWN] = CONTINUES
    given[batch.after_blank_line & (given == UNKNOWN)] = STARTS
    return given


def split_unmarked(batch: Batch) -> None:
    """Split by the default rule each Doc in which nobody has started a second sentence.

    Only the batch changes. The Docs get these boundaries when trees are written to them.
    """
    given = batch.given_starts()
    if given.all():
        return
    owners = batch.doc_offsets.searchsorted(batch.rows, "right") - 1
    is_inner = np.diff(owners, prepend=-1) == 0
    is_unmarked = np.zeros(len(batch.docs), dtype=bool)
    is_unmarked[owners[is_inner & (given == UNKNOWN)]] = True
    is_unmarked[owners[is_inner & (batch.sentences.positions == 0)]] = False
    for i in np.flatnonzero(is_unmarked).tolist():
        is_unmarked[i] = not has_sentences(batch.docs[i])
    if is_unmarked.any():
        # The rule reads capitals, which `batch.sentences` may have changed.
        typed = batch.typed_words
        texts = Words(typed.types, typed.type_ids, batch.sentences.offsets)
        starts = default_starts(texts, batch.space_after, _known_starts(batch))
        batch.split(starts & is_unmarked[owners])


def has_sentences(doc: Doc) -> bool:
    """Whether all of a Doc's boundaries are set: it was read from a file, parsed, or marked."""
    return (
        record_of(doc) is not None
        or doc.has_annotation("SENT_START", require_complete=True)
        or doc.has_annotation("DEP", require_complete=True)
    )
