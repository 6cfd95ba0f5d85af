"""`lowres_encoder`: the network that the neural components after it share."""

import hashlib
from collections.abc import Sequence
from itertools import takewhile
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.vocab import Vocab
from thinc.api import Model

from ..core.errors import LowresError
from ..core.storage import State
from ..documents.batch import Batch
from ..documents.gold import gold_minibatch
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
from ..neural.shim import NetworkShim, shim_of
from ..neural.updating import HeadGradient, Updater
from ..tagging.lexicon import Lexicon
from .base import FITTED, Predictions, has_tags, has_trees
from .listener import encode
from .network_fitting import fit_networks
from .neural_pipe import NetworkPipe, NeuralPipe
from .tag_notes import drop_notes
from .tagger import Tagger
from .training_run import TrainingRun


class SharedEncoder(NetworkPipe):
    """Trains itself with the heads of its listeners, and sets `doc.tensor` for them to read.

    Its listeners are the enabled neural components between it and the next `lowres_encoder`
    that have no `encoder` of their own.

    fingerprint: tells one fit from another. Updates do not change it.
    listener_map: the components that may listen, by name. spaCy fills it through `find_listeners`.
    """

    layer = "tags or trees"

    def __init__(
        self,
        vocab: Vocab,
        name: str,
        encoder: Model,
        schedule: Schedule,
        lexicon: LexiconSetting = None,
    ) -> None:
        super().__init__(vocab, name)
        self.encoder, self.schedule = encoder, schedule
        self.create_model([encoder])
        self.lexicon_setting = lexicon
        self.listener_map: dict[str, NeuralPipe] = {}
        self._reset(None)

    def _reset(self, lexicon: Lexicon | None) -> Encoder:
        """Forget the network and its updates, and return a blank one."""
        self.lexicon = lexicon
        self.fingerprint: str | None = None
        self.updater = Updater(shim_of(self.encoder), self.schedule)
        # What identifies the latest update's batch, and its gradients for the listeners' heads.
        self._latest: tuple[object, dict[NetworkShim, HeadGradient]] = None, {}
        give_lexicon(network := shim_of(self.encoder).renew(), lexicon)
        return network

    @property
    def own_encoder(self) -> Encoder | None:
        return shim_of(self.encoder).network if self.fingerprint else None

    def layers(self) -> list[Model]:
        return [self.encoder]

    @property
    def listeners(self) -> list[NeuralPipe]:
        """The components whose heads were trained with this encoder."""
        return list(filter(self._is_read_by, self.listener_map.values()))

    @property
    def listening_components(self) -> list[str]:
        return [pipe.name for pipe in self.listeners]

    def _is_read_by(self, pipe: Any) -> bool:
        listener = pipe.listener if isinstance(pipe, NeuralPipe) else None
        return bool(listener and self.fingerprint and listener.source == self.fingerprint)

    def find_listeners(self, component: Any) -> None:
        if isinstance(component, NeuralPipe) and component.listener:
            self.add_listener(component, component.name)

    def add_listener(self, listener: NeuralPipe, component_name: str) -> None:
        self.listener_map[component_name] = listener
        listener.listener.shared = self

    def remove_listener(self, listener: NeuralPipe, component_name: str) -> bool:
        return self.listener_map.pop(component_name, None) is not None

    def can_learn(self, corpus: Batch) -> bool:
        return has_tags(corpus) or has_trees(corpus)

    def train_on(self, corpus: Batch, run: TrainingRun) -> None:
        # With no listener to train, a fitted encoder stays as it is, and so does its orthography.
        if self._pipes_to_fit(corpus, run) or not self.fingerprint:
            super().train_on(corpus, run)

    def _pipes_to_fit(self, corpus: Batch, run: TrainingRun) -> list[Any]:
        """The listeners that can learn from the corpus, and the CRF taggers among them."""
        later = takewhile(lambda pipe: not isinstance(pipe, SharedEncoder), run.after(self))
        pipes = [pipe for pipe in later if _annotates_with_us(pipe) and pipe.can_learn(corpus)]
        while pipes and not pipes[-1].listener:
            pipes.pop()
        return pipes

    def fit(self, corpus: Batch, run: TrainingRun) -> None:
        _check_order(run.nlp, self.name)
        if not (pipes := self._pipes_to_fit(corpus, run)):
            return
        self._leave_copies(run, pipes)
        network = self._reset(open_lexicon(self.lexicon_setting))
        listeners = [pipe for pipe in pipes if pipe.listener]
        for pipe in listeners:
            pipe.prepare(corpus)

        def link() -> None:
            self.fingerprint = _fingerprint(network)
            for pipe in listeners:
                self.add_listener(pipe, pipe.name)
                pipe.listener.source = self.fingerprint

        def fit_rest() -> None:
            link()
            for pipe in pipes:
                pipe.train_on(corpus, run)

        fit_networks(network, self.schedule, [self, *pipes], corpus, run, fit_rest)
        link()  # Self-training has changed the weights.

    def _leave_copies(self, run: TrainingRun, retrained: Sequence[Any]) -> None:
        """Leave our network to the listeners that are not trained anew, so that they still run."""
        pipes: list[Any] = [pipe for _, pipe in run.nlp.components] if run.nlp else []
        for pipe in pipes:
            if pipe not in retrained and self._is_read_by(pipe) and pipe.status == FITTED:
                if self.lexicon and self.lexicon.is_analyser:
                    raise LowresError(
                        f"{pipe.name!r} needs {self.name!r} as it is, and cannot keep a copy of "
                        f"one that calls an analyser. Train both, or remove {pipe.name!r}."
                    )
                pipe.listener.keep(self.own_encoder)

    def learn(self, examples: Sequence[Example], *, drop: float) -> float:
        """Take one step with all the listeners' heads, each of which then claims its gradient.

        A frozen listener claims none, but its loss still keeps our vectors fit for its head.
        """
        batch = gold_minibatch(examples, self.orthography)
        tasks = [pipe.head_task(batch) for pipe in self.listeners if pipe.has_gold(batch)]
        gradients = self.updater.step(batch.words, tasks, dropout=drop, train_encoder=True)
        self._latest = _batch_id(examples, batch), gradients
        return sum(gradient.loss for gradient in gradients.values())

    def claim_gradient(
        self, pipe: NeuralPipe, examples: Sequence[Example], batch: Batch
    ) -> HeadGradient | None:
        """Return the gradient for a listener's head, if we just learned from those examples."""
        self.add_listener(pipe, pipe.name)  # spaCy leaves out those that are disabled as it links.
        latest, gradients = self._latest
        gradient = gradients.pop(shim_of(pipe.listener.model), None)
        return gradient if latest == _batch_id(examples, batch) else None

    def predict_batch(self, batch: Batch) -> Predictions:
        network = self.own_encoder  # There is none if nothing listens.
        return Predictions(batch, {}, network and encode(network, batch).tensors)

    def set_annotations(self, docs: Sequence[Doc], predictions: Predictions) -> None:
        drop_notes(docs, self.listeners)  # They are from an earlier run.
        for doc, tensor in zip(docs, predictions.note or (), strict=False):
            doc.tensor = tensor
            doc.user_data[ENCODED_BY] = self.fingerprint

    def state(self) -> State:
        network = self.own_encoder and self.own_encoder.state()
        return {"fingerprint": self.fingerprint, "network": network} | lexicon_state(self.lexicon)

    def load_state(self, state: State) -> None:
        network = self._reset(saved_lexicon(state, self.lexicon_setting))
        if state["fingerprint"]:
            network.load_state(state["network"])
        self.fingerprint = state["fingerprint"]


def _annotates_with_us(pipe: Any) -> bool:
    """Whether it would listen, or is a CRF tagger, which a later tagger may build on."""
    if isinstance(pipe, NeuralPipe):
        return bool(pipe.listener and pipe.listener.wants_shared)
    return isinstance(pipe, Tagger)


def _batch_id(examples: Sequence[Example], batch: Batch) -> tuple[int, bytes]:
    """Tell one update's examples from another's, without keeping them."""
    return id(examples), batch.words.digests().tobytes()


def _fingerprint(encoder: Encoder) -> str:
    digest = hashlib.blake2b(digest_size=8)
    for weights in encoder.state_dict().values():
        digest.update(weights.numpy().tobytes())
    return digest.hexdigest()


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
