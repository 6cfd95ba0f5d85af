"""What the components with a network inherit: spaCy's contract for learning a batch at a time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer

from ..core.calibration import Updates
from ..core.errors import LowresError
from ..core.storage import State
from ..core.words import BLANK
from ..documents.batch import Batch
from ..documents.gold import annotation_digests, gold_minibatch
from ..neural.network import Encoder
from ..neural.shim import shim_of
from ..neural.training_loop import HeldOutPredictions
from ..neural.updating import HeadTask, learner_for
from ..tagging.lexicon import Lexicon
from .base import FITTED, FittedPipe
from .listener import Listener, run_on_docs
from .network_fitting import fit_networks
from .training_run import TrainingRun
from .update_history import UpdateHistory


class NetworkPipe(FittedPipe, TrainablePipe):
    """A component that `initialize` fits, and that `update` then goes on training.

    model: takes Docs, and gives each an array with a row for each token.
    """

    def __init__(self, vocab: Vocab, name: str, **settings: Any) -> None:
        TrainablePipe.__init__(self, vocab, None, name)
        super().__init__(name, **settings)

    @property
    def is_trainable(self) -> bool:
        return self.model is not None

    def layers(self) -> list[Model]:
        """The encoder, and any head, that `model` runs."""
        raise NotImplementedError

    def learn(self, examples: Sequence[Example], *, drop: float) -> float:
        """Keep the gradients of a batch for `finish_update`, and return its loss."""
        raise NotImplementedError

    def create_model(self, owned: Sequence[Model]) -> None:
        """Make `model`. An optimizer's step on it moves the `owned` layers, and no others."""
        self.model: Model = Model(type(self).__name__, self._forward, layers=owned)

    def _forward(self, model: Model, docs: Sequence[Doc], is_train: bool) -> tuple[list, Callable]:
        self.require_fitted()
        return run_on_docs(docs, self.orthography, self.layers(), model.layers if is_train else ())

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn from the examples' reference Docs. Those with no gold for us change nothing."""
        losses = {} if losses is None else losses
        if not self.is_trainable:
            return losses
        examples = examples if isinstance(examples, list) else list(examples)
        validate_examples(examples, f"{type(self).__name__}.update")
        if not 0 <= drop < 1:
            raise LowresError(f"The dropout must be from 0 to below 1, not {drop}.")
        losses.setdefault(self.name, 0.0)
        if self.status == FITTED:
            losses[self.name] += self.learn(examples, drop=drop)
        elif self.can_learn(gold_minibatch(examples, None)):
            raise LowresError(
                f"The component {self.name!r} has never seen {self.layer}, so there is nothing to "
                "update. First fit it with `nlp.initialize(lambda: examples)`."
            )
        if sgd:
            self.finish_update(sgd)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        if self.is_trainable:
            self.model.finish_update(sgd)

    def use_params(self, params: dict) -> Iterator[None]:
        if self.is_trainable:
            yield from super().use_params(params)


class NeuralPipe(NetworkPipe):
    """A component that has a head on an encoder, unless its `listener` is None.

    What it has beside the head, such as a CRF, stays as fitted. So that this does not hold back a
    head that has moved on, it counts for less as `updates.fitted_share` falls.
    """

    # The columns that the head learns to predict.
    gold_columns: tuple[str, ...]

    def __init__(self, vocab: Vocab, name: str, listener: Listener | None, **settings: Any) -> None:
        super().__init__(vocab, name, **settings)
        self.listener = listener
        if listener:
            self.create_model([listener.model, listener.encoder])
        # Labels from `add_label`, which a fit gives us as well as the corpus's.
        self._added_labels: list[str] = []
        self._history = UpdateHistory()

    def learn_labels(self, corpus: Batch) -> None:
        """Set the labels that we can predict to the corpus's."""
        raise NotImplementedError

    def extend_labels(self, batch: Batch) -> None:
        """Add the labels that a batch has and we lack."""
        raise NotImplementedError

    def include_label(self, label: str) -> None:
        """Add a label, written as in `labels`."""
        raise NotImplementedError

    def head_spec(self) -> State:
        """The head's `spec` for our labels."""
        raise NotImplementedError

    def targets(self, batch: Batch) -> Any:
        """What the head learns from a batch. Annotation outside our labels counts as blank."""
        raise NotImplementedError

    def update_targets(self, batch: Batch) -> Any:
        """The same for an update, whose batch is too small to show which tag column is which."""
        return self.targets(batch)

    def held_out(self, corpus: Batch, run: TrainingRun) -> np.ndarray:
        """The numbers of the sentences on which we want `HeldOutPredictions`."""
        raise NotImplementedError

    def fit_beside_head(
        self, corpus: Batch, run: TrainingRun, predictions: HeldOutPredictions | None
    ) -> None:
        """Train and calibrate all else, once the labels are set and any head is trained."""
        raise NotImplementedError

    def start_from(self, earlier: Self) -> None:
        """Take over what is worth keeping of an earlier model's component, besides its head."""

    def private_encoder_inputs(self, run: TrainingRun) -> tuple[Lexicon | None, Encoder | None]:
        """The lexicon that a private encoder reads, and the encoder that it starts as a copy of."""
        return None, None

    def prepare(self, corpus: Batch, lexicon: Lexicon | None = None) -> None:
        """Begin a fit: set the labels, and forget the networks and their updates."""
        self.learn_labels(corpus)
        for label in self._added_labels:
            self.include_label(label)
        if self.listener:
            self.listener.reset(lexicon)

    def record_fit(self, corpus: Batch, targets: Any) -> None:
        """Remember the sentences that the head is being fitted on, given its `targets` for them."""
        digests = np.unique(annotation_digests(corpus.docs, self.gold_columns))
        self._history = UpdateHistory(digests, int(targets.known.sum()))

    def fit(self, corpus: Batch, run: TrainingRun) -> None:
        def fit_rest() -> None:
            self.fit_beside_head(corpus, run, run.predictions.get(self))

        if self in run.predictions:  # A shared encoder has trained our head.
            fit_rest()
        elif self.listener:
            lexicon, start = self.private_encoder_inputs(run)
            self.prepare(corpus, lexicon)
            encoder, schedule = shim_of(self.listener.encoder).network, self.listener.schedule
            fit_networks(encoder, schedule, [self], corpus, run, fit_rest, start_from=start)
        else:
            self.prepare(corpus)
            fit_rest()

    @property
    def updates(self) -> Updates:
        return self._history.updates

    @property
    def is_resizable(self) -> bool:
        return self.is_trainable

    def add_label(self, label: str) -> int:
        """Add a label for `update` to teach. Return 0 if we have it already, and otherwise 1."""
        if not self.listener:
            raise LowresError(f"{self.name!r} has no network, so only a fit can give it labels.")
        if not isinstance(label, str) or not label.strip():
            raise LowresError(f"A label must be a string that is not blank, not {label!r}.")
        self.vocab.strings.add(label)
        if self.status != FITTED:
            is_new = label not in self._added_labels
            self._added_labels.append(label)
            return int(is_new)
        n_labels = len(self.labels)
        self.include_label(label)
        self._grow_head()
        return int(len(self.labels) > n_labels)

    def _grow_head(self) -> None:
        shim = shim_of(self.listener.model)
        before = shim.latest
        if learner_for(shim, self.head_spec()) is not before:
            shim.mark_changed()

    def layers(self) -> list[Model]:
        return [self.listener.holder(self.name).encoder, self.listener.model]

    def has_gold(self, batch: Batch) -> bool:
        """Whether any of the head's columns is filled, which is less than a fit would need."""
        return any((batch.read(column) != BLANK).any() for column in self.gold_columns)

    def head_task(self, batch: Batch) -> HeadTask:
        targets = self.update_targets(batch)
        sizes = batch.words.count(targets.known)
        new_share = sizes[self._new_sentences(batch)[0]].sum() / max(sizes.sum(), 1)
        return HeadTask(shim_of(self.listener.model), self.head_spec(), targets, float(new_share))

    def learn(self, examples: Sequence[Example], *, drop: float) -> float:
        batch = gold_minibatch(examples, self.orthography)
        if not self.has_gold(batch):
            return 0.0
        holder, shim = self.listener.holder(self.name), shim_of(self.listener.model)
        is_private = holder is self.listener
        gradient = None if is_private else holder.claim_gradient(self, examples, batch)
        is_new, digests = self._new_sentences(batch)
        if is_new.any() or self._history.fitted_on is None:
            self.extend_labels(batch)
            self._grow_head()
        if gradient is None or gradient.head is not shim.latest:
            task = self.head_task(batch)
            gradients = holder.updater.step(
                batch.words, [task], dropout=drop, train_encoder=is_private
            )
            if not (gradient := gradients.get(shim)):
                return 0.0
        shim.add_gradients(gradient.weights, gradient.weight_decay)
        if is_new.any():
            sizes = batch.words.count(self.update_targets(batch).known)
            self._history.expect(digests[is_new & (sizes > 0)], sizes[is_new & (sizes > 0)])
        return gradient.loss

    def finish_update(self, sgd: Optimizer) -> None:
        super().finish_update(sgd)
        self._history.finish_update(has_learned=sgd.learn_rate != 0)

    def _new_sentences(self, batch: Batch) -> tuple[np.ndarray, np.ndarray]:
        """Flag the sentences that the fit lacked or had annotated otherwise, and give digests."""
        digests, history = annotation_digests(batch.docs, self.gold_columns), self._history
        if history.fitted_on is not None:
            return ~np.isin(digests, history.fitted_on), digests
        # In format 1 only the encoder knows of the fit, and only its words.
        spec = shim_of(self.listener.holder(self.name).encoder).latest.spec
        history.n_fitted_words = history.n_fitted_words or sum(spec["words"].values())
        return ~np.isin(batch.words.digests(), spec["seen"]), digests

    def network_state(self) -> State | None:
        return self.listener.state() | {"history": self._history.state()} if self.listener else None

    def load_network(self, state: State, lexicon: Lexicon | None = None) -> None:
        if self.listener:
            self.listener.load_state(state, lexicon)
            self._history = UpdateHistory.from_state(state.get("history"))
