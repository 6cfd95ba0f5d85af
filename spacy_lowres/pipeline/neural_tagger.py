"""`coarse_tagger` and `fine_tagger`."""

from collections.abc import Callable
from itertools import takewhile
from typing import Any, Self

import numpy as np
from spacy.language import Language
from thinc.api import Model

from ..core.errors import LowresError
from ..core.progress import logger
from ..core.softmax import softmax
from ..core.storage import State
from ..core.words import Vectors, Words
from ..documents.batch import Batch
from ..formats.resources.lexicon_setting import LexiconSetting, open_lexicon
from ..neural.network import Encoder, Head
from ..neural.schedule import Schedule
from ..neural.tag_head import TagTargets
from ..neural.training_loop import HeldOutPredictions, Task
from ..tagging.crf import CRF, Decoded
from ..tagging.tagset import Options, Tags, feature_set
from .corrector import Corrector
from .listener import Listener, components_after, components_before
from .tagger import Decoder, Tagger

# A network that has learned its own guesses is about this much surer, in log-odds.
_SELF_TRAINED_OPTIMISM = 0.8
_LEAST_PROBABILITY = np.float32(1e-30)


class NeuralTagger(Tagger):
    listener: Listener
    crf: CRF | None = None
    crf_weight = 0.0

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
        lexicon: LexiconSetting = None,
    ) -> None:
        super().__init__(
            name, coarse_map=coarse_map, lexicon=lexicon, overwrite=overwrite, scorer=scorer
        )
        self.listener = Listener(model, encoder, schedule)
        self._held_out_labels: np.ndarray | None = None

    def learn_labels(self, corpus: Batch) -> None:
        self.learn_tagset(corpus)

    def start_from(self, earlier: Self) -> None:
        self.earlier_calibrations = earlier.calibrations

    def neural_task(self, batch: Batch) -> Task:
        targets = TagTargets.from_tags(self.tagset, batch.tags(), coarse_only=self.coarse_only)
        return Task(self.listener.head, targets.spec(), targets)

    def held_out(self, corpus: Batch, nlp: Language | None, *, seed: int) -> np.ndarray:
        later = takewhile(lambda pipe: not isinstance(pipe, Tagger), components_after(nlp, self))
        # A corrector learns from our errors, and needs all that it can get.
        if any(isinstance(pipe, Corrector) for pipe in later):
            return self.calibration_sentences(corpus, seed=seed, max_words=np.inf)
        return self.calibration_sentences(corpus, seed=seed)

    def fit(self, corpus: Batch, nlp: Language | None, *, seed: int) -> None:
        self.lexicon = open_lexicon(self.lexicon_setting)
        self.listener.use_lexicon(self.lexicon)
        predictions = self.listener.train(
            self, corpus, nlp, seed=seed, start_from=self.pretrained(nlp)
        )
        self._held_out_labels = None
        self.reset_calibrations(corpus)
        if predictions:
            self._learn_from(predictions, corpus, seed=seed)

    def _learn_from(self, predictions: HeldOutPredictions, corpus: Batch, *, seed: int) -> None:
        others = np.setdiff1d(np.arange(corpus.words.n_sentences), predictions.sentences)
        decode = self._decoder(
            predictions.head, predictions.vectors, self.fit_crf(corpus, others, seed=seed)
        )
        optimism = _SELF_TRAINED_OPTIMISM * predictions.precedes_self_training
        tagged = self.calibrate(corpus, predictions.sentences, decode, optimism=optimism)
        self._held_out_labels = np.full(len(corpus.words), -1)
        self._held_out_labels[predictions.rows] = tagged[
            "coarse" if self.coarse_only else "fine"
        ].labels

    def held_out_labels(self, corpus: Batch, *, seed: int) -> np.ndarray | None:
        labels, self._held_out_labels = self._held_out_labels, None
        return labels

    def fit_crf(self, corpus: Batch, sentences: np.ndarray | None, *, seed: int) -> CRF | None:
        """The CRF to blend in, if any, trained on those sentences or on all."""
        return None

    def pretrained(self, nlp: Language | None) -> Encoder | None:
        """The encoder that a private one starts as a copy of."""
        return None

    def decoder(self, batch: Batch, known: Tags) -> Decoder:
        return self._decoder(self.listener.head, self.listener.vectors(batch, self.name), self.crf)

    def _decoder(self, head: Head, vectors: Vectors, crf: CRF | None) -> Decoder:
        def decode(layer: str, words: Words, rows: np.ndarray, prior: np.ndarray) -> Decoded:
            logits = head(vectors[rows], layer)
            probs = softmax(np.add(logits, prior, out=logits))
            if crf and layer == "fine":
                self._blend(probs, crf, words)
            return Decoded(probs.argmax(1), probs)

        return decode

    def _blend(self, probs: np.ndarray, crf: CRF, words: Words) -> None:
        """Rescale the fine tags' probabilities (N, L) to both models' for the main tags."""
        firsts, main_ids = self.tagset.by_main_tag
        own = np.add.reduceat(probs, firsts, 1) + _LEAST_PROBABILITY
        prior = np.where(own > _LEAST_PROBABILITY, (1 - self.crf_weight) * np.log(own), -np.inf)
        blended = crf.decode(words, prior=prior, weight=self.crf_weight).probabilities
        probs *= (blended / own).take(main_ids, 1)

    def state(self) -> State:
        return super().state() | {"network": self.listener.state()}

    def load_state(self, state: State) -> None:
        super().load_state(state)
        self.listener.use_lexicon(self.lexicon)
        self.listener.load_state(state["network"])


class CoarseTagger(NeuralTagger):
    """Sets `token._.lowres_coarse`, and `token.pos_` where that is a UD tag."""

    coarse_only = True


class FineTagger(NeuralTagger):
    """Sets the tag, the morphology and the coarse tag (Steimel et al. 2020, section 4.2.3).

    A `crf` learns the main tags: UPOS, or a corpus's one tag column. The two models' distributions
    over those are multiplied, the CRF's to the power of `crf_weight` and the network's to the rest
    of 1. The network decides FEATS alone, since a CRF knows less of them.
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
        if not 0 <= crf_weight <= 1:
            raise LowresError(f"crf_weight must be from 0 to 1, not {crf_weight}.")
        self._crf_template, self.crf_weight = crf, crf_weight
        self.start_from_coarse = start_from_coarse

    def pretrained(self, nlp: Language | None) -> Encoder | None:
        for pipe in components_before(nlp, self):
            if isinstance(pipe, CoarseTagger) and pipe.listener.own_encoder:
                return pipe.listener.own_encoder if self.start_from_coarse else None
        return None

    def fit(self, corpus: Batch, nlp: Language | None, *, seed: int) -> None:
        super().fit(corpus, nlp, seed=seed)
        self.crf = self.fit_crf(corpus, None, seed=seed)

    def fit_crf(self, corpus: Batch, sentences: np.ndarray | None, *, seed: int) -> CRF | None:
        if not self._crf_template:
            return None
        logger.info("  Training the CRF")
        tagset, (firsts, _) = self.tagset, self.tagset.by_main_tag
        kinds, allowed = tagset.fine_options(corpus.tags())
        labels = Options(kinds, np.logical_or.reduceat(allowed, firsts, 1)).labels()
        words = corpus.words
        if sentences is not None:
            words, rows = words.select(sentences)
            labels = labels[rows]
        if not (labels >= 0).any():
            return None
        crf = self._crf_template.with_lexicon(self.lexicon)
        parts = [tagset.parts[i] - feature_set(tagset.feats[i]) for i in firsts]
        crf.fit(words, labels, parts, seed=seed)
        return crf

    def state(self) -> State:
        return super().state() | {"crf": self.crf.state() if self.crf else None}

    def load_state(self, state: State) -> None:
        super().load_state(state)
        if self._crf_template and state["crf"]:
            self.crf = self._crf_template.with_lexicon(self.lexicon)
            self.crf.load_state(state["crf"])
