"""What `coarse_tagger` and `fine_tagger` inherit: a tagger that is a head on an encoder."""

import warnings
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from spacy.vocab import Vocab

from ..core.softmax import softmax
from ..core.storage import State
from ..core.words import BLANK, Words
from ..documents.batch import Batch
from ..formats.resources.lexicon_setting import open_lexicon
from ..neural.network import Encoder, Head
from ..neural.tag_head import TagTargets, describe_tagset
from ..neural.training_loop import HeldOutPredictions
from ..tagging.crf import Decoded
from ..tagging.lexicon import Lexicon
from ..tagging.product import Opinion
from ..tagging.tag_columns import in_columns_of, tags_of_label
from ..tagging.tagset import Tags
from ..tagging.unfinished_features import has_features
from .listener import Listener
from .neural_pipe import NeuralPipe
from .tagger import Tagger
from .training_run import TrainingRun

# A self-trained network is surer of itself than it was before, by about this much in log-odds.
_SELF_TRAINED_OPTIMISM = 0.8


class NeuralTagger(Tagger, NeuralPipe):
    listener: Listener
    gold_columns = Tags._fields

    def __init__(self, vocab: Vocab, name: str, listener: Listener, **settings: Any) -> None:
        super().__init__(vocab, name, listener, **settings)

    def start_from(self, earlier: Self) -> None:
        self.earlier_calibrations = earlier.calibrations

    def private_encoder_inputs(self, run: TrainingRun) -> tuple[Lexicon | None, Encoder | None]:
        self.lexicon = open_lexicon(self.lexicon_setting)
        return self.lexicon, None

    def extend_labels(self, batch: Batch) -> None:
        tags, tagset = batch.tags(), self.tagset
        kept = in_columns_of(tagset, tags)
        is_dropped = (tags.xpos != kept.xpos) & (tags.xpos != tags.upos)
        lacking = {
            "UPOS": tagset.column == "xpos" and any(tags.upos[tags.xpos == BLANK]),
            "XPOS": any(tag[:1] not in "!" for tag in tags.xpos[is_dropped]),
            "FEATS": has_features(tags.feats[tags.feats != kept.feats]).any(),
        }
        for column in () if self.coarse_only else filter(lacking.get, lacking):
            warnings.warn(
                f"{self.name!r} was fitted without {column}, and an update cannot add a column. "
                "To learn it, train again on the whole corpus.",
                stacklevel=2,
            )
        self._extend(batch.words, kept)

    def include_label(self, label: str) -> None:
        self.tagset = self.tagset.extended(tags_of_label(self.tagset, label, self.coarse_only))
        self._extend(Words.from_sentences([]), Tags.blank(0))

    def _extend(self, words: Words, tags: Tags) -> None:
        self.tagset = self.tagset.extended(tags)
        self.form_classes = self.form_classes.extended(words, tags, self.tagset)
        self.optional_xpos = self.optional_xpos.extended(words, tags, self.tagset)
        tagged = words.forms[getattr(tags, self.tagset.column).astype(bool)]
        self.known_words = sorted({*self.known_words, *tagged})

    def head_spec(self) -> State:
        return describe_tagset(self.tagset, coarse_only=self.coarse_only)

    def targets(self, batch: Batch) -> TagTargets:
        return TagTargets.from_tags(self.tagset, batch.tags(), coarse_only=self.coarse_only)

    def update_targets(self, batch: Batch) -> TagTargets:
        tags = in_columns_of(self.tagset, batch.tags())
        return TagTargets.from_tags(self.tagset, tags, coarse_only=self.coarse_only)

    def fit_beside_head(
        self, corpus: Batch, run: TrainingRun, predictions: HeldOutPredictions | None
    ) -> None:
        opinion = self.held_out_opinion(corpus, run, predictions)
        if predictions and opinion:
            optimism = _SELF_TRAINED_OPTIMISM * predictions.precedes_self_training
            self.calibrate(corpus, run, predictions.sentences, opinion, optimism=optimism)
        else:
            self.calibrate(corpus, run, np.empty(0, dtype=np.int64), None)

    def held_out_opinion(
        self, corpus: Batch, run: TrainingRun, predictions: HeldOutPredictions | None
    ) -> Opinion | None:
        """Our opinion of the held-out sentences, from before we were trained on them."""
        return predictions and self._opinion_of(predictions.head, predictions.vectors_at)

    def opinion(self, batch: Batch, known: Tags) -> Opinion:
        vectors = self.listener.vectors(batch, self.name)
        return self._opinion_of(self.listener.head, vectors.__getitem__)

    def _opinion_of(self, head: Head, vectors: Callable[[np.ndarray], np.ndarray]) -> Opinion:
        def decode(
            layer: str, words: Words, rows: np.ndarray, prior: np.ndarray, power: float = 1.0
        ) -> Decoded:
            logits = head(vectors(rows), layer)
            if power != 1:
                logits *= power
            probs = softmax(np.add(logits, prior, out=logits))
            return Decoded(probs.argmax(1), probs)

        updates = self.updates
        weight = self.weight / updates.fitted_share
        return Opinion(self.tagset, self.coarse_only, decode, weight, updates, self)

    def state(self) -> State:
        return super().state() | {"network": self.network_state()}

    def load_state(self, state: State) -> None:
        super().load_state(state)
        self.load_network(state["network"], self.lexicon)
