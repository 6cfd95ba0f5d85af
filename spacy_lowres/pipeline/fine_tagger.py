"""`fine_tagger`: a neural tagger for full tags, optionally blended with a CRF."""

from typing import Any

import numpy as np
from spacy.language import Language

from ..core.errors import LowresError
from ..core.progress import logger
from ..core.storage import State
from ..core.words import Words
from ..documents.batch import Batch
from ..neural.network import Encoder
from ..neural.training_loop import HeldOutPredictions
from ..tagging.crf import CRF, Decoded
from ..tagging.tagset import Options, Tags, feature_set
from .coarse_tagger import CoarseTagger
from .listener import Listener, components_before
from .neural_tagger import NeuralTagger
from .tagger import Decoder

_LEAST_PROBABILITY = np.float32(1e-30)


class FineTagger(NeuralTagger):
    """Sets the tag, the morphology and the coarse tag (Steimel et al. 2020, section 4.2.3).

    A `crf` learns the main tags: UPOS, or a corpus's one tag column. The two models' distributions
    over those are multiplied, the CRF's to the power of `crf_weight` and the network's to the rest
    of 1. The network decides FEATS alone, since a CRF knows less of them.
    """

    def __init__(
        self,
        name: str,
        listener: Listener,
        *,
        crf: CRF | None,
        crf_weight: float,
        start_from_coarse: bool,
        **settings: Any,
    ) -> None:
        super().__init__(name, listener, **settings)
        if not 0 <= crf_weight <= 1:
            raise LowresError(f"crf_weight must be from 0 to 1, not {crf_weight}.")
        self._crf_template, self.crf_weight = crf, crf_weight
        self.crf: CRF | None = None
        self.start_from_coarse = start_from_coarse

    def starting_encoder(self, nlp: Language | None) -> Encoder | None:
        for pipe in components_before(nlp, self):
            if isinstance(pipe, CoarseTagger) and pipe.listener.own_encoder:
                return pipe.listener.own_encoder if self.start_from_coarse else None
        return None

    def fit(self, corpus: Batch, nlp: Language | None, *, seed: int) -> None:
        super().fit(corpus, nlp, seed=seed)
        self.crf = self._fit_crf(corpus, None, seed=seed)

    def _fit_crf(self, corpus: Batch, held_out: np.ndarray | None, *, seed: int) -> CRF | None:
        """Train the CRF to blend in, if there is one, on all sentences but the `held_out` ones."""
        if not self._crf_template:
            return None
        logger.info("  Training the CRF")
        tagset, (firsts, _) = self.tagset, self.tagset.by_main_tag
        kinds, allowed = tagset.fine_options(corpus.tags())
        labels = Options(kinds, np.logical_or.reduceat(allowed, firsts, 1)).labels()
        words = corpus.words
        if held_out is not None:
            words, rows = words.select(np.setdiff1d(np.arange(words.n_sentences), held_out))
            labels = labels[rows]
        if not (labels >= 0).any():
            return None
        crf = self._crf_template.with_lexicon(self.lexicon)
        parts = [tagset.parts[i] - feature_set(tagset.feats[i]) for i in firsts]
        crf.fit(words, labels, parts, seed=seed)
        return crf

    def decoder(self, batch: Batch, known: Tags) -> Decoder:
        return self._blended(super().decoder(batch, known), self.crf)

    def held_out_decoder(self, corpus: Batch, held_out: HeldOutPredictions, seed: int) -> Decoder:
        crf = self._fit_crf(corpus, held_out.sentences, seed=seed)
        return self._blended(super().held_out_decoder(corpus, held_out, seed), crf)

    def _blended(self, network: Decoder, crf: CRF | None) -> Decoder:
        """Rescale the network's fine tags, so that each main tag has both models' probability."""

        def decode(layer: str, words: Words, rows: np.ndarray, prior: np.ndarray) -> Decoded:
            _, probs = decoded = network(layer, words, rows, prior)
            if not crf or layer != "fine":
                return decoded
            firsts, main_ids = self.tagset.by_main_tag
            own = np.add.reduceat(probs, firsts, 1) + _LEAST_PROBABILITY
            prior = np.where(own > _LEAST_PROBABILITY, (1 - self.crf_weight) * np.log(own), -np.inf)
            blended = crf.decode(words, prior=prior, weight=self.crf_weight).probabilities
            probs *= (blended / own).take(main_ids, 1)
            return Decoded(probs.argmax(1), probs)

        return decode

    def state(self) -> State:
        return super().state() | {"crf": self.crf.state() if self.crf else None}

    def load_state(self, state: State) -> None:
        super().load_state(state)
        if self._crf_template and state["crf"]:
            self.crf = self._crf_template.with_lexicon(self.lexicon)
            self.crf.load_state(state["crf"])
