"""`lowres_encoder`: the network that the neural components after it share."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import Model

from ..core.errors import LowresError
from ..core.storage import State
from ..documents.batch import Batch, Column
from ..documents.user_data import ENCODED_BY
from ..formats.resources.lexicon_setting import (
    LexiconSetting,
    lexicon_state,
    open_lexicon,
    saved_lexicon,
)
from ..neural.lexical import give_lexicon
from ..neural.network import Encoder
from ..neural.schedule import Schedule
from ..neural.training_loop import HeldOutPredictions
from ..tagging.lexicon import Lexicon
from .base import FittedPipe, Predictions, has_tags, has_trees
from .listener import components_after, encode, fingerprint
from .neural_pipe import fit_networks


class SharedEncoder(FittedPipe):
    """Trains itself with the heads of its listeners, and sets `doc.tensor` for them to read.

    Its listeners are the enabled neural components between it and the next `lowres_encoder`
    that have no `encoder` of their own.
    """

    layer = "tags or trees"

    def __init__(
        self, name: str, model: Model, schedule: Schedule, lexicon: LexiconSetting = None
    ) -> None:
        super().__init__(name)
        self.model, self.schedule = model, schedule
        self.lexicon_setting = lexicon
        self.lexicon: Lexicon | None = None
        self._fingerprint: str | None = None

    @property
    def own_encoder(self) -> Encoder | None:
        return self.model.attrs["network"] if self._fingerprint else None

    def can_learn(self, corpus: Batch) -> bool:
        return has_tags(corpus) or has_trees(corpus)

    def _listeners(self, nlp: Language | None, corpus: Batch) -> list[Any]:
        later = components_after(nlp, self)
        return [
            pipe
            for pipe in takewhile(lambda pipe: not isinstance(pipe, SharedEncoder), later)
            if isinstance(pipe, FittedPipe)
            and pipe.listener is not None
            and pipe.listener.wants_shared
            and pipe.can_learn(corpus)
        ]

    def fit(self, corpus: Batch, nlp: Language | None, *, seed: int) -> None:
        _check_order(nlp, self.name)
        listeners = self._listeners(nlp, corpus)
        if not listeners:
            return
        network = self.model.attrs["network"]
        self.lexicon = open_lexicon(self.lexicon_setting)
        give_lexicon(network, self.lexicon)

        def adopt(all_predictions: list[HeldOutPredictions | None]) -> None:
            self._fingerprint = fingerprint(network)
            for pipe, predictions in zip(listeners, all_predictions, strict=True):
                pipe.listener.adopt(self._fingerprint, predictions)

        fit_networks(self, network, listeners, corpus, nlp, self.schedule, seed=seed, adopt=adopt)

    def analyse(self, batch: Batch) -> Mapping[str, Column]:
        if self._fingerprint is None:  # Nothing listens.
            return {}
        return {"vectors": Column(encode(self.model, batch), np.empty(0))}

    def set_annotations(self, docs: Sequence[Doc], predictions: Predictions) -> None:
        batch, columns = predictions
        if not columns:
            return
        vectors = columns["vectors"].values
        for doc, (start, end) in zip(docs, batch.doc_bounds, strict=True):
            # A copy, so that keeping one Doc does not keep its whole batch's vectors.
            doc.tensor = vectors[start:end].copy() if len(docs) > 1 else vectors
            doc.user_data[ENCODED_BY] = self._fingerprint

    def state(self) -> State:
        network = self.model.attrs["network"].state() if self._fingerprint else None
        return {"fingerprint": self._fingerprint, "network": network} | lexicon_state(self.lexicon)

    def load_state(self, state: State) -> None:
        self._fingerprint = state["fingerprint"]
        self.lexicon = saved_lexicon(state, self.lexicon_setting)
        give_lexicon(self.model.attrs["network"], self.lexicon)
        if self._fingerprint:
            self.model.attrs["network"].load_state(state["network"])


def _check_order(nlp: Language | None, name: str) -> None:
    """Refuse to stand between a `tok2vec` and its listeners, whose `doc.tensor` we overwrite."""
    if nlp is None or name not in (names := nlp.component_names):
        return
    place = names.index(name)
    for earlier, pipe in nlp.components[:place]:
        if set(getattr(pipe, "listening_components", ())) & set(names[place:]):
            raise LowresError(
                f"{name!r} stands between {earlier!r} and a component that listens to it. Move "
                f"{earlier!r} and its listeners together, before or after our components."
            )
