"""`lowres_senter`: splits text into sentences."""

from collections.abc import Mapping, Sequence

import numpy as np
from spacy.tokens import Doc

from ..core.storage import State
from ..documents.batch import Batch, Column
from ..documents.sentence_starts import has_sentences, known_starts
from ..segmentation.sentences import SentenceSplitter
from .base import FITTED, NOTHING, FittedPipe, Predictions, is_annotated
from .tokenizer import has_gold_tokens, is_for_another_task, surface_tokens
from .training_run import TrainingRun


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

    def fit(self, corpus: Batch, run: TrainingRun) -> None:
        self.splitter = SentenceSplitter.fit(surface_tokens(corpus), seed=run.seed)

    def predict(self, docs: Sequence[Doc]) -> Predictions:
        """Analyse only the Docs whose sentence boundaries are not all set."""
        unsettled = [doc for doc in docs if not has_sentences(doc)]
        if not unsettled and self.status == FITTED:
            return NOTHING
        return super().predict(unsettled)

    def analyse(self, batch: Batch) -> Mapping[str, Column]:
        starts = self.splitter(batch.sentences, batch.space_after, known_starts(batch))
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
