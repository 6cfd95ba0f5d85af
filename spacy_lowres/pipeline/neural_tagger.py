"""`coarse_tagger` and `fine_tagger`."""

from collections.abc import Callable
from itertools import takewhile
from typing import Any

import numpy as np
import torch
from scipy.special import softmax
from spacy.language import Language
from thinc.api import Model

from ..neural.modules import Encoder, inference
from ..neural.tag_head import TagTargets
from ..neural.training import Schedule, Task, Trial
from ..progress import logger
from ..storage import State
from ..tagging.crf import CRF, MAX_CELLS, Decoded
from ..tagging.tagset import Tags
from ..words import BLANK, Words
from .base import FITTED
from .batch import Batch
from .corrector import Corrector
from .lexicon import LexiconSetting, open_lexicon
from .listener import Listener, components_after, components_before
from .tagger import Decoder, Tagger

_HELD_OUT_SHARE = 0.2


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
        self._held_out = np.empty(0, dtype=np.int64)
        self._trial_labels: np.ndarray | None = None

    def neural_task(self, corpus: Batch, *, seed: int) -> Task:
        tags = self.learn_tagset(corpus)
        targets = TagTargets.from_tags(self.tagset, tags, coarse_only=self.coarse_only)
        taught = corpus.words.count((tags.upos != BLANK) | (tags.xpos != BLANK)) > 0
        return Task(self.listener.head, targets.spec(), targets, taught)

    def hold_out(
        self, task: Task, nlp: Language | None, *, seed: int, withheld: np.ndarray | None = None
    ) -> Task:
        """The task, with some sentences held out if a corrector is to learn from our errors.

        withheld: those that are held out already. They serve us too, which costs no more data.
        """
        later = takewhile(lambda pipe: not isinstance(pipe, Tagger), components_after(nlp, self))
        tagged = np.flatnonzero(task.taught)
        if not any(isinstance(pipe, Corrector) for pipe in later):
            self._held_out = tagged[:0]
        elif withheld is not None and task.taught[withheld].any():
            self._held_out = np.intersect1d(tagged, withheld)
        else:
            shuffled = np.random.default_rng(seed).permutation(tagged)
            self._held_out = np.sort(shuffled[: int(len(tagged) * _HELD_OUT_SHARE)])
        return task._replace(held_out=self._held_out)

    def fit(self, corpus: Batch, nlp: Language | None, *, seed: int) -> None:
        self.lexicon = open_lexicon(self.lexicon_setting)
        self.listener.use_lexicon(self.lexicon)
        task = self.neural_task(corpus, seed=seed)
        task = self.hold_out(task, nlp, seed=seed, withheld=self._held_out)
        trial = self.listener.train(task, corpus.words, seed=seed, start_from=self.pretrained(nlp))
        self._trial_labels = None
        if trial and len(self._held_out):
            self._trial_labels = self._tag_held_out(corpus, trial, seed=seed)
        self._held_out = self._held_out[:0]

    def _tag_held_out(self, corpus: Batch, trial: Trial, *, seed: int) -> np.ndarray:
        others = np.setdiff1d(np.arange(corpus.words.n_sentences), self._held_out)
        crf = self.fit_crf(corpus, others, seed=seed)
        labels = np.full(len(corpus.words), -1)
        unseen, unseen_rows = corpus.words.select(self._held_out)
        for words, rows in unseen.chunks(MAX_CELLS // len(self.tagset)):
            layer = "coarse" if self.coarse_only else "fine"
            with inference():
                log_probs = trial.head(trial.encoder(words), layer).numpy()
            probs = self.probabilities(crf, words, log_probs, np.zeros_like(log_probs))
            labels[unseen_rows[rows]] = probs.argmax(1)
        return labels

    def held_out_labels(self, corpus: Batch, *, seed: int) -> np.ndarray | None:
        labels, self._trial_labels = self._trial_labels, None
        return labels

    def fit_crf(self, corpus: Batch, sentences: np.ndarray | None, *, seed: int) -> CRF | None:
        """The CRF to blend in, if any, trained on those sentences or on all."""
        return None

    def pretrained(self, nlp: Language | None) -> Encoder | None:
        """The encoder that a private one starts as a copy of."""
        return None

    def decoder(self, batch: Batch, known: Tags) -> Decoder:
        vectors = self.listener.vectors(batch, self.name)

        def decode(layer: str, words: Words, rows: np.ndarray, prior: np.ndarray) -> Decoded:
            log_probs = self.listener.model.predict((torch.from_numpy(vectors[rows]), layer))
            probs = self.probabilities(
                self.crf if layer == "fine" else None, words, log_probs, prior
            )
            return Decoded(probs.argmax(1), probs)

        return decode

    def probabilities(
        self, crf: CRF | None, words: Words, log_probs: np.ndarray, prior: np.ndarray
    ) -> np.ndarray:
        if not crf:
            return softmax(log_probs + prior, axis=1)
        prior = prior + (1 - self.crf_weight) * log_probs
        return crf.decode(words, prior=prior, weight=self.crf_weight).probabilities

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
        self._crf_template, self.crf_weight = crf, crf_weight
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
        self.crf = self.fit_crf(corpus, None, seed=seed)

    def fit_crf(self, corpus: Batch, sentences: np.ndarray | None, *, seed: int) -> CRF | None:
        if not self._crf_template:
            return None
        logger.info("  Training the CRF")
        words, labels = corpus.words, self.tagset.fine_options(corpus.tags()).labels()
        if sentences is not None:
            words, rows = words.select(sentences)
            labels = labels[rows]
        crf = self._crf_template.with_lexicon(self.lexicon)
        crf.fit(words, labels, self.tagset.parts, seed=seed)
        return crf

    def state(self) -> State:
        return super().state() | {"crf": self.crf.state() if self.crf else None}

    def load_state(self, state: State) -> None:
        super().load_state(state)
        if self._crf_template:
            self.crf = self._crf_template.with_lexicon(self.lexicon)
            self.crf.load_state(state["crf"])
