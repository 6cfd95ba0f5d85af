"""`crf_tagger`: a tagger made of conditional random fields, with no network."""

from typing import Any

import numpy as np
from spacy.language import Language

from ..core.progress import logger
from ..core.storage import State
from ..core.words import Words
from ..documents.batch import Batch
from ..formats.resources.lexicon_setting import open_lexicon
from ..tagging.crf import CRF, Decoded, atomic_parts
from ..tagging.tagset import Tags
from .base import calibration_sentences
from .tagger import Decoder, Tagger, log_mask

Features = list[list[str]]

# A perceptron's scores are not log-probabilities. Unscaled, they make nearly every tag certain.
_PERCEPTRON_TEMPERATURE = 3.0


class CRFTagger(Tagger):
    """Sets the tag, the morphology and the coarse tag with a CRF.

    With a `coarse_crf`, its tags are features of the fine CRF, which is trained on jackknifed
    coarse tags (Steimel et al. 2020, section 4.2.3). XPOS gets a CRF like the fine one.
    """

    def __init__(self, name: str, crf: CRF, *, coarse_crf: CRF | None, **settings: Any) -> None:
        super().__init__(name, **settings)
        self._templates = {"fine": crf, "xpos": crf}
        if coarse_crf:
            self._templates["coarse"] = coarse_crf
        self.crfs: dict[str, CRF] = {}
        self.temperature = 1.0

    def _create(self, layer: str) -> CRF:
        self.crfs[layer] = self._templates[layer].with_lexicon(self.lexicon)
        return self.crfs[layer]

    def fit(self, corpus: Batch, nlp: Language | None, *, seed: int) -> None:
        self.learn_labels(corpus)
        tags, words = corpus.tags(), corpus.words
        self.lexicon = open_lexicon(self.lexicon_setting)
        is_perceptron = self._templates["fine"].settings["algorithm"] == "ap"
        self.temperature = _PERCEPTRON_TEMPERATURE if is_perceptron else 1.0
        self.reset_calibrations(corpus)
        coarse = None
        if "coarse" in self._templates and len(self.tagset.coarse_labels) < len(self.tagset):
            logger.info("  Jackknifing the coarse CRF")
            coarse = self._jackknifed_coarse(corpus, seed=seed)
        if len(held_out := calibration_sentences(corpus, self.tagset.column, seed=seed)):
            seen, rows = words.select(np.setdiff1d(np.arange(words.n_sentences), held_out))
            self._fit_crfs(seen, tags.take(rows), coarse and [coarse[i] for i in rows], seed=seed)
            self.calibrate(corpus, held_out, self.decoder(corpus, Tags.blank(len(words))))
        self._fit_crfs(words, tags, coarse, seed=seed)

    def _fit_crfs(self, words: Words, tags: Tags, coarse: Features | None, *, seed: int) -> None:
        logger.info("  Training the CRFs on %d sentences", words.n_sentences)
        tagset, self.crfs = self.tagset, {}
        if coarse:
            labels, parts = tagset.coarse_options(tags).labels(), atomic_parts(tagset.coarse_labels)
            self._create("coarse").fit(words, labels, parts, seed=seed)
        labels = tagset.fine_options(tags).labels()
        self._create("fine").fit(words, labels, tagset.parts, seed=seed, extra=coarse)
        if tagset.xpos:
            labels = tagset.xpos_options(tags).labels()
            self._create("xpos").fit(words, labels, atomic_parts(tagset.xpos), seed=seed)

    def _jackknifed_coarse(self, corpus: Batch, *, seed: int) -> Features:
        labels = self.tagset.coarse_options(corpus.tags()).labels()
        parts = atomic_parts(self.tagset.coarse_labels)
        crf = self._templates["coarse"].with_lexicon(self.lexicon)
        return _coarse_features(crf.jackknife(corpus.words, labels, parts, seed=seed))

    def held_out_labels(self, corpus: Batch, *, seed: int) -> np.ndarray:
        logger.info("  Jackknifing %s", self.name)
        extra = self._jackknifed_coarse(corpus, seed=seed) if "coarse" in self.crfs else None
        labels, parts = self.tagset.fine_options(corpus.tags()).labels(), self.tagset.parts
        return self.crfs["fine"].jackknife(corpus.words, labels, parts, seed=seed, extra=extra)

    def decoder(self, batch: Batch, known: Tags) -> Decoder:
        coarse_options = self.tagset.coarse_options(known)

        def decode(layer: str, words: Words, rows: np.ndarray, prior: np.ndarray) -> Decoded:
            extra = None
            if layer == "fine" and "coarse" in self.crfs:
                mask = log_mask(coarse_options.masks(rows))
                extra = _coarse_features(self.crfs["coarse"].decode(words, prior=mask).labels)
            crf = self.crfs[layer]
            return crf.decode(words, extra=extra, prior=prior, temperature=self.temperature)

        return decode

    def state(self) -> State:
        crfs = {layer: crf.state() for layer, crf in self.crfs.items()}
        return super().state() | {"crfs": crfs, "temperature": self.temperature}

    def load_state(self, state: State) -> None:
        super().load_state(state)
        self.crfs, self.temperature = {}, state.get("temperature", 1.0)
        for layer, crf_state in state["crfs"].items():
            self._create(layer).load_state(crf_state)


def _coarse_features(labels: np.ndarray) -> Features:
    return [[f"coarse={label}"] for label in labels.tolist()]
