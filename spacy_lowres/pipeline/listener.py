"""How a neural component gets its vectors: from `lowres_encoder`, or from a private encoder."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from spacy.tokens import Doc
from thinc.api import Model

from ..core.errors import LowresError
from ..core.orthography import Orthography
from ..core.storage import State
from ..core.words import Vectors
from ..documents.batch import Batch
from ..documents.user_data import ENCODED_BY
from ..documents.word_vectors import WordVectors
from ..formats.resources.lexicon_setting import lexicon_state, saved_lexicon
from ..neural.architectures import affix_lstm
from ..neural.encoders import ENCODERS
from ..neural.lexical import give_lexicon
from ..neural.network import Encoder, Head
from ..neural.schedule import Schedule
from ..neural.shim import shim_of
from ..neural.updating import Updater
from ..tagging.lexicon import Lexicon


def encode(encoder: Encoder, batch: Batch) -> WordVectors:
    """The encoder's vectors, in a tensor for each Doc that has zeros for whitespace."""
    vectors = WordVectors.zeros(batch, encoder.width)
    encoder.write_vectors(batch.words, vectors)
    return vectors


def run_on_docs(
    docs: Sequence[Doc],
    orthography: Orthography | None,
    layers: Sequence[Model],
    learning: Sequence[Model],
) -> tuple[list[np.ndarray], Callable]:
    """Run an encoder, and perhaps a head on it, as a thinc Model runs.

    Each Doc gets an array with a row for each token, which is zero for whitespace. Only the
    layers that are also in `learning` run as in training, and get gradients.
    """
    batch, backprops = Batch(docs, orthography), []
    if not len(batch.words):
        return [np.zeros((len(doc), 0), dtype=np.float32) for doc in docs], lambda gradients: []
    inputs: tuple = (batch.words,)
    for layer in layers:
        output, backprop = layer(inputs, layer in learning)
        inputs = output, batch.words
        backprops += [backprop] if layer in learning else []
    rows = np.zeros((batch.n_tokens, output.shape[1]), dtype=np.float32)
    rows[batch.rows] = output

    def backward(gradients: Sequence[np.ndarray]) -> list:
        gradient = np.concatenate(gradients)[batch.rows]
        for backprop in reversed(backprops):
            gradient = backprop(gradient)
        return []

    return [rows[start:end] for start, end in batch.doc_bounds], backward


class Listener:
    """A component's head, and the link to its encoder.

    encoder, schedule: for a private encoder. If `encoder` is set, the component never listens.
    shared: the nearest `lowres_encoder` before the component.
    source: the fingerprint of the shared encoder that the head was trained with, if any.
    """

    def __init__(self, model: Model, encoder: Model | None, schedule: Schedule | None) -> None:
        self.model = model
        self.wants_shared = encoder is None
        self.encoder = encoder or affix_lstm()
        self.schedule = schedule or Schedule()
        self.updater = Updater(shim_of(self.encoder), self.schedule)
        self.shared: Any = None
        self.source: str | None = None
        self._architecture = shim_of(self.encoder).network.blank()
        self._was_shared = False

    @property
    def head(self) -> Head:
        return shim_of(self.model).network

    @property
    def own_encoder(self) -> Encoder | None:
        """The private encoder, if it is trained and in use."""
        network = shim_of(self.encoder).network
        return network if self.source is None and network.is_built else None

    def holder(self, name: str) -> Any:
        """Whatever has the `encoder` and the `updater` that the head works with."""
        if self.source is None:
            return self
        if self.shared is None or self.shared.fingerprint != self.source:
            raise _encoder_is_missing(name)
        return self.shared

    def reset(self, lexicon: Lexicon | None = None) -> None:
        """Make the head and the private encoder blank, to be trained or loaded."""
        shim_of(self.model).renew()
        shim_of(self.encoder).hold(encoder := self._architecture.blank())
        give_lexicon(encoder, lexicon)
        self.updater = Updater(shim_of(self.encoder), self.schedule)
        self.source, self._was_shared = None, False

    def keep(self, shared: Encoder) -> None:
        """Make the shared encoder's network our private one, since it is about to be replaced."""
        shim_of(self.encoder).hold(shared)
        self.source, self._was_shared = None, True

    def vectors(self, batch: Batch, name: str) -> Vectors:
        if self.source is None:
            return encode(shim_of(self.encoder).network, batch)
        width, tensors = self.head.spec["width"], [doc.tensor for doc in batch.docs]
        for doc, tensor, (start, end) in zip(batch.docs, tensors, batch.doc_bounds, strict=True):
            is_ours = doc.user_data.get(ENCODED_BY) == self.source
            if start < end and not (is_ours and tensor.shape == (end - start, width)):
                raise _encoder_is_missing(name)
        return WordVectors(batch, tensors, width)

    def state(self) -> State:
        encoder: Any = self.own_encoder
        state: State = {"head": self.head.state(), "source": self.source}
        state["encoder"] = encoder.state() if encoder else None
        if encoder and self._was_shared:  # Our config does not describe it.
            state["architecture"] = [type(encoder).__name__, encoder.settings]
            state |= lexicon_state(encoder.lexicon)
        return state

    def load_state(self, state: State, lexicon: Lexicon | None = None) -> None:
        self.reset(lexicon)
        self.head.load_state(state["head"])
        self.source = state["source"]
        if "architecture" in state:
            kind, settings = state["architecture"]
            self.keep(encoder := ENCODERS[kind](**settings))
            give_lexicon(encoder, saved_lexicon(state, None))
        if self.source is None:
            shim_of(self.encoder).network.load_state(state["encoder"])


def _encoder_is_missing(name: str) -> LowresError:
    return LowresError(
        f"{name!r} reads doc.tensor from the lowres_encoder that it was trained with. "
        "Keep that encoder enabled and before it, with no tok2vec in between."
    )
