"""`coarse_tagger` and `fine_tagger`."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from scipy.special import softmax
from spacy.language import Language
from thinc.api import Model

from ..neural.modules import Encoder
from ..neural.tag_head import TagTargets
from ..neural.training import Schedule, Task
from ..progress import logger
from ..storage import State
from ..tagging.crf import CRF, Decoded
from ..tagging.tagset import Tags
from ..words import BLANK, Words
from .base import FITTED
from .batch import Batch
from .listener import Listener, components_before
from .tagger import Decoder, Tagger


class NeuralTagger(Tagger):
    listener: Listener

    def __init__(
        self,
        name: str,
        model: Model,
        *,
        encoder: Model | None,
        schedule: Schedule | None,
        coarse_map: str | None,
        overwrite: bool,
        scorer: Callable | None,
    ) -> None:
        super().__init__(name, coarse_map=coarse_map, overwrite=overwrite, scorer=scorer)
        self.listener = Listener(model, encoder, schedule)

    def neural_task(self, corpus: Batch, *, seed: int) -> Task:
        tags = self.learn_tagset(corpus)
        targets = TagTargets.from_tags(self.tagset, tags, coarse_only=self.coarse_only)
        taught = corpus.words.count((tags.upos != BLANK) | (tags.xpos != BLANK)) > 0
        return Task(self.listener.head, targets.spec(), targets, taught)

    def fit(self, corpus: Batch, nlp: Language | None, *, seed: int) -> None:
        task = self.neural_task(corpus, seed=seed)
        self.listener.train(task, corpus.words, seed=seed, start_from=self.pretrained(nlp))

    def pretrained(self, nlp: Language | None) -> Encoder | None:
        """The encoder that a private one starts as a copy of."""
        return None

    def decoder(self, batch: Batch, known: Tags) -> Decoder:
        vectors = self.listener.vectors(batch, self.name)

        def decode(layer: str, words: Words, rows: np.ndarray, prior: np.ndarray) -> Decoded:
            log_probs = self.listener.model.predict((torch.from_numpy(vectors[rows]), layer))
            probs = self.probabilities(layer, words, log_probs, prior)
            return Decoded(probs.argmax(1), probs)

        return decode

    def probabilities(
        self, layer: str, words: Words, log_probs: np.ndarray, prior: np.ndarray
    ) -> np.ndarray:
        return softmax(log_probs + prior, axis=1)

    def state(self) -> State:
        return super().state() | {"network": self.listener.state()}

    def load_state(self, state: State) -> None:
        super().load_state(state)
        self.listener.load_state(state["network"])


class CoarseTagger(NeuralTagger):
    """Sets `token._.lowres_coarse`, and `token.pos_` where that is a UD tag."""

    coarse_only = True


class FineTagger(NeuralTagger):
    """Sets the tag, the morphology and the coarse tag (Steimel et al. 2020, section 4.2.3).

    With a `crf`, the two models' distributions are multiplied, the CRF's to the power of
    `crf_weight` and the network's to the rest of 1.
    """

    def __init__(
        self,
        name: str,
        model: Model,
        *,
        crf: CRF | None,
        crf_weight: float,
        start_from_coarse: bool,
        **settings: Any,
    ) -> None:
        super().__init__(name, model, **settings)
        self.crf, self.crf_weight = crf, crf_weight
        self.start_from_coarse = start_from_coarse

    def pretrained(self, nlp: Language | None) -> Encoder | None:
        for pipe in components_before(nlp, self):
            if (
                isinstance(pipe, CoarseTagger)
                and pipe.status == FITTED
                and not pipe.listener.source
            ):
                return pipe.listener.encoder.attrs["network"] if self.start_from_coarse else None
        return None

    def fit(self, corpus: Batch, nlp: Language | None, *, seed: int) -> None:
        super().fit(corpus, nlp, seed=seed)
        if self.crf:
            logger.info("  Training the CRF")
            labels = self.tagset.fine_options(corpus.tags()).labels()
            self.crf.fit(corpus.words, labels, self.tagset.parts, seed=seed)

    def probabilities(
        self, layer: str, words: Words, log_probs: np.ndarray, prior: np.ndarray
    ) -> np.ndarray:
        if not self.crf or layer != "fine":
            return super().probabilities(layer, words, log_probs, prior)
        prior = prior + (1 - self.crf_weight) * log_probs
        return self.crf.decode(words, prior=prior, weight=self.crf_weight).probabilities

    def state(self) -> State:
        return super().state() | {"crf": self.crf.state() if self.crf else None}

    def load_state(self, state: State) -> None:
        super().load_state(state)
        if self.crf:
            self.crf.load_state(state["crf"])
