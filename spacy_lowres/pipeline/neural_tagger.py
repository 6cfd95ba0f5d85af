"""What `coarse_tagger` and `fine_tagger` inherit: a tagger that is a head on an encoder."""

from itertools import takewhile
from typing import Any, Self

import numpy as np
from spacy.language import Language

from ..core.calibration import MAX_HELD_OUT_WORDS
from ..core.softmax import softmax
from ..core.storage import State
from ..core.words import Vectors, Words
from ..documents.batch import Batch
from ..formats.resources.lexicon_setting import open_lexicon
from ..neural.network import Encoder, Head
from ..neural.tag_head import TagTargets
from ..neural.training_loop import HeldOutPredictions, Task
from ..tagging.crf import Decoded
from ..tagging.tagset import Tags
from .base import calibration_sentences
from .corrector import Corrector
from .listener import Listener, components_after
from .tagger import Decoder, Tagger

# A self-trained network is surer of itself than it was before, by about this much in log-odds.
_SELF_TRAINED_OPTIMISM = 0.8


class NeuralTagger(Tagger):
    listener: Listener

    def __init__(self, name: str, listener: Listener, **settings: Any) -> None:
        super().__init__(name, **settings)
        self.listener = listener
        self._held_out_labels: np.ndarray | None = None

    def start_from(self, earlier: Self) -> None:
        self.earlier_calibrations = earlier.calibrations

    def neural_task(self, batch: Batch) -> Task:
        targets = TagTargets.from_tags(self.tagset, batch.tags(), coarse_only=self.coarse_only)
        return Task(self.listener.head, targets.spec(), targets)

    def held_out(self, corpus: Batch, nlp: Language | None, *, seed: int) -> np.ndarray:
        later = takewhile(lambda pipe: not isinstance(pipe, Tagger), components_after(nlp, self))
        # A corrector learns from our errors, and needs all that it can get.
        limit = np.inf if any(isinstance(pipe, Corrector) for pipe in later) else MAX_HELD_OUT_WORDS
        return calibration_sentences(corpus, self.tagset.column, seed=seed, max_words=limit)

    def fit(self, corpus: Batch, nlp: Language | None, *, seed: int) -> None:
        self.lexicon = open_lexicon(self.lexicon_setting)
        self.listener.use_lexicon(self.lexicon)
        start = self.starting_encoder(nlp)
        held_out = self.listener.train(self, corpus, nlp, seed=seed, start_from=start)
        self._held_out_labels = None
        self.reset_calibrations(corpus)
        if held_out:
            decode = self.held_out_decoder(corpus, held_out, seed)
            optimism = _SELF_TRAINED_OPTIMISM * held_out.precedes_self_training
            tagged = self.calibrate(corpus, held_out.sentences, decode, optimism=optimism)
            self._held_out_labels = np.full(len(corpus.words), -1)
            self._held_out_labels[held_out.rows] = tagged[self.first_layer].labels

    def held_out_labels(self, corpus: Batch, *, seed: int) -> np.ndarray | None:
        labels, self._held_out_labels = self._held_out_labels, None
        return labels

    def starting_encoder(self, nlp: Language | None) -> Encoder | None:
        """The encoder that our private one starts as a copy of, if any."""
        return None

    def decoder(self, batch: Batch, known: Tags) -> Decoder:
        return _decoder(self.listener.head, self.listener.vectors(batch, self.name))

    def held_out_decoder(self, corpus: Batch, held_out: HeldOutPredictions, seed: int) -> Decoder:
        """A decoder for the held-out sentences, which has not been trained on them."""
        return _decoder(held_out.head, held_out.vectors)

    def state(self) -> State:
        return super().state() | {"network": self.listener.state()}

    def load_state(self, state: State) -> None:
        super().load_state(state)
        self.listener.use_lexicon(self.lexicon)
        self.listener.load_state(state["network"])


def _decoder(head: Head, vectors: Vectors) -> Decoder:
    def decode(layer: str, words: Words, rows: np.ndarray, prior: np.ndarray) -> Decoded:
        logits = head(vectors[rows], layer)
        probs = softmax(np.add(logits, prior, out=logits))
        return Decoded(probs.argmax(1), probs)

    return decode
