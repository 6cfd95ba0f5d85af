"""`fine_tagger`: a neural tagger for full tags."""

from typing import Any

import numpy as np
from spacy.vocab import Vocab

from ..core.errors import LowresError
from ..core.storage import State
from ..documents.batch import Batch
from ..formats.resources.lexicon_setting import open_lexicon
from ..neural.network import Encoder
from ..neural.training_loop import HeldOutPredictions
from ..tagging.crf import CRF
from ..tagging.lexicon import Lexicon
from ..tagging.product import Opinion, multiply
from ..tagging.tag_crfs import TagCRFs
from ..tagging.tagset import Tags, Tagset
from .coarse_tagger import CoarseTagger
from .listener import Listener
from .neural_tagger import NeuralTagger
from .training_run import TrainingRun


class FineTagger(NeuralTagger):
    """Sets the tag, the morphology and the coarse tag (Steimel et al. 2020, section 4.2.3).

    A `crf` acts as a `crf_tagger` with `main_tags_only` would, right after the network. It takes
    the share `crf_weight` of our weight.
    """

    def __init__(
        self,
        vocab: Vocab,
        name: str,
        listener: Listener,
        *,
        crf: CRF | None,
        crf_weight: float,
        start_from_coarse: bool,
        **settings: Any,
    ) -> None:
        super().__init__(vocab, name, listener, **settings)
        if not 0 <= crf_weight <= 1:
            raise LowresError(f"crf_weight must be from 0 to 1, not {crf_weight}.")
        self._crf_template, self.crf_weight = crf, crf_weight
        self.crfs: TagCRFs | None = None
        self.start_from_coarse = start_from_coarse

    def private_encoder_inputs(self, run: TrainingRun) -> tuple[Lexicon | None, Encoder | None]:
        lexicon, _ = super().private_encoder_inputs(run)
        before = run.before(self) if self.start_from_coarse else []
        encoders = (pipe.listener.own_encoder for pipe in before if isinstance(pipe, CoarseTagger))
        return lexicon, next(filter(None, encoders), None)

    def held_out_opinion(
        self, corpus: Batch, run: TrainingRun, predictions: HeldOutPredictions | None
    ) -> Opinion | None:
        opinion = super().held_out_opinion(corpus, run, predictions)
        if not self._crf_template:
            return opinion
        self.lexicon = open_lexicon(self.lexicon_setting)
        self.crfs = TagCRFs(
            {"fine": self._crf_template}, self.tagset.main_tags_only(), self.lexicon
        )
        held_out = predictions.sentences if predictions else np.empty(0, dtype=np.int64)
        crfs = self.crfs.fit(corpus.words, corpus.tags(), held_out, seed=run.seed)
        return opinion and self._with_crf(opinion, crfs)

    def opinion(self, batch: Batch, known: Tags) -> Opinion:
        return self._with_crf(super().opinion(batch, known), self.crfs)

    def _with_crf(self, network: Opinion, crfs: TagCRFs | None) -> Opinion:
        if not crfs:
            return network
        network = network._replace(weight=network.weight * (1 - self.crf_weight))
        return multiply(network, crfs.opinion(Tags.blank(0), self.weight * self.crf_weight, self))

    def state(self) -> State:
        if not self.crfs:
            return super().state() | {"crf": None}
        # Updates may have added to our own tagset since.
        own = {"crf_tagset": self.crfs.tagset.state(), "crf_temperature": self.crfs.temperature}
        return super().state() | {"crf": self.crfs.crfs["fine"].state()} | own

    def load_state(self, state: State) -> None:
        super().load_state(state)
        self.crfs = None
        if self._crf_template and state["crf"]:
            tagset = Tagset(**state.get("crf_tagset") or state["tagset"]).main_tags_only()
            self.crfs = TagCRFs({"fine": self._crf_template}, tagset, self.lexicon)
            temperature = state.get("crf_temperature", 1.0)
            self.crfs.load_state({"crfs": {"fine": state["crf"]}, "temperature": temperature})
