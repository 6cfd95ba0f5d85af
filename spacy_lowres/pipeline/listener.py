"""How a neural component gets its vectors: from `lowres_encoder`, or from a private encoder."""

import hashlib
from collections.abc import Callable, Sequence

import numpy as np
from spacy.language import Language
from spacy.pipeline import Pipe
from thinc.api import Model

from ..core.errors import LowresError
from ..core.storage import State
from ..core.words import Vectors
from ..documents.batch import Batch
from ..documents.user_data import ENCODED_BY
from ..neural.architectures import affix_lstm
from ..neural.lexical import give_lexicon
from ..neural.network import Encoder, Head
from ..neural.schedule import Schedule
from ..neural.training_loop import HeldOutPredictions
from ..tagging.lexicon import Lexicon
from .neural_pipe import NeuralPipe, fit_networks


class _WordRows:
    """The words' rows of a tensor over tokens, without copying a long Doc's whole tensor."""

    def __init__(self, tensor: np.ndarray, rows: np.ndarray) -> None:
        self._tensor, self._rows = tensor, rows

    def __getitem__(self, words: np.ndarray) -> np.ndarray:
        return self._tensor.take(self._rows[words], 0)


def encode(model: Model, batch: Batch) -> np.ndarray:
    """(tokens, width) the encoder's vectors, with zeros for whitespace."""
    encoder = model.attrs["network"]
    vectors = np.zeros((batch.n_tokens, encoder.width), dtype=np.float32)
    encoder.write_vectors(batch.words, vectors, batch.rows)
    return vectors


def fingerprint(encoder: Encoder) -> str:
    digest = hashlib.blake2b(digest_size=8)
    for weights in encoder.state_dict().values():
        digest.update(weights.numpy().tobytes())
    return digest.hexdigest()


def components_before(nlp: Language | None, component: Pipe) -> Sequence[Callable]:
    """All earlier components, nearest first, including sourced ones that training has disabled."""
    components = [pipe for _, pipe in nlp.components] if nlp else []
    return components[: components.index(component)][::-1] if component in components else []


def components_after(nlp: Language | None, component: Pipe) -> Sequence[Callable]:
    """The later components that are enabled, nearest first."""
    pipes = [pipe for _, pipe in nlp.pipeline] if nlp else []
    return pipes[pipes.index(component) + 1 :] if component in pipes else []


class Listener:
    """A component's head, and the link to its encoder.

    encoder, schedule: for a private encoder. If `encoder` is set, the component never listens.
    source: the fingerprint of the shared encoder that the head was trained with, if any.
    """

    def __init__(self, model: Model, encoder: Model | None, schedule: Schedule | None) -> None:
        self.model = model
        self.wants_shared = encoder is None
        self.encoder = encoder or affix_lstm()
        self.schedule = schedule or Schedule()
        self.source: str | None = None
        # From `adopt` until `train`: a tuple of the held-out predictions, which may be None.
        self._trained: tuple[HeldOutPredictions | None] | None = None

    @property
    def head(self) -> Head:
        return self.model.attrs["network"]

    @property
    def own_encoder(self) -> Encoder | None:
        """The private encoder, if it is trained and in use."""
        network = self.encoder.attrs["network"]
        return network if self.source is None and hasattr(network, "spec") else None

    def use_lexicon(self, lexicon: Lexicon | None) -> None:
        """Give the private encoder its lexicon, which must happen before it trains or loads."""
        give_lexicon(self.encoder.attrs["network"], lexicon)

    def adopt(self, source: str | None, predictions: HeldOutPredictions | None) -> None:
        """Note that the head was trained: with the shared encoder `source`, or the private one."""
        self.source, self._trained = source, (predictions,)

    def train(
        self,
        pipe: NeuralPipe,
        corpus: Batch,
        nlp: Language | None,
        *,
        seed: int,
        start_from: Encoder | None = None,
    ) -> HeldOutPredictions | None:
        """Train the head with a private encoder, unless the shared one has just done so."""
        if self._trained is None:
            fit_networks(
                pipe,
                self.encoder.attrs["network"],
                [pipe],
                corpus,
                nlp,
                self.schedule,
                seed=seed,
                adopt=lambda all_predictions: self.adopt(None, *all_predictions),
                start_from=start_from,
            )
        assert self._trained is not None
        (predictions,), self._trained = self._trained, None
        return predictions

    def vectors(self, batch: Batch, name: str) -> Vectors:
        if self.source is None:
            return _WordRows(encode(self.encoder, batch), batch.rows)
        docs = [doc for doc in batch.docs if len(doc)]
        width = self.head.spec["width"]
        for doc in docs:
            shape = len(doc), width
            if doc.user_data.get(ENCODED_BY) != self.source or doc.tensor.shape != shape:
                raise LowresError(
                    f"{name!r} reads doc.tensor from the lowres_encoder that it was trained with. "
                    "Keep that encoder enabled and before it, with no tok2vec in between."
                )
        empty = np.empty((0, width), dtype=np.float32)
        tensors: list[np.ndarray] = [doc.tensor for doc in docs] or [empty]
        return _WordRows(np.concatenate(tensors) if len(tensors) > 1 else tensors[0], batch.rows)

    def state(self) -> State:
        private = None if self.source else self.encoder.attrs["network"].state()
        return {"head": self.head.state(), "source": self.source, "encoder": private}

    def load_state(self, state: State) -> None:
        self.head.load_state(state["head"])
        self.source = state["source"]
        if self.source is None:
            self.encoder.attrs["network"].load_state(state["encoder"])
