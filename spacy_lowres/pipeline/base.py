"""What all our components inherit: they are fitted in `initialize`, and save JSON and arrays."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from spacy.language import Language
from spacy.pipeline import Pipe
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch
from threadpoolctl import threadpool_limits

from ..core.calibration import MAX_HELD_OUT_WORDS, Calibration, hold_out
from ..core.errors import LowresError
from ..core.garbage_collection import collector_paused
from ..core.orthography import Orthography
from ..core.progress import logger
from ..core.storage import State, read_saved, restore, state_to_bytes
from ..core.words import BLANK
from ..documents.batch import Batch, Column
from ..documents.extra_data import check_use
from ..documents.gold import gold_batch
from ..documents.gold_tiers import is_glossed
from ..documents.sentence_starts import split_unmarked
from .saved_orthography import orthography_of_tagger
from .training_run import TrainingRun, training_seed

STATE_FILE = "model.npz"
UNFITTED, SKIPPED, FITTED = "unfitted", "skipped", "fitted"
_HELD_OUT_SHARE = 0.2


class Predictions(NamedTuple):
    """A component's analysis of a batch, and any `note` for later components, such as vectors."""

    batch: Batch
    columns: Mapping[str, Column]
    note: Any = None


NOTHING = Predictions(Batch([]), {})


class FittedPipe(Pipe):
    """A component that learns from the whole corpus at once.

    status: `unfitted` until it sees annotation, then `fitted`. If the corpus lacks its layer, it is
        `skipped` and does nothing.
    orthography: the training corpus's. The component sees all words respelled in it.
    """

    # What the corpus must have, for the message when it does not.
    layer: str
    # The `Listener` of a component that has a network. Such a component is a `NeuralPipe`.
    listener: Any = None
    orthography: Orthography | None = None
    # Whether it sees the text as it was typed: not respelled, and not split into sentences.
    reads_typed_words = False

    def __init__(
        self, name: str, *, overwrite: bool = False, scorer: Callable | None = None
    ) -> None:
        self.name = name
        self.overwrite = overwrite
        self.scorer = scorer
        self.status = UNFITTED

    def can_learn(self, corpus: Batch) -> bool:
        raise NotImplementedError

    def fit(self, corpus: Batch, run: TrainingRun) -> None:
        raise NotImplementedError

    def analyse(self, batch: Batch) -> Mapping[str, Column]:
        """The columns that this component predicts. The batch may have no words."""
        raise NotImplementedError

    def state(self) -> State:
        raise NotImplementedError

    def load_state(self, state: State) -> None:
        raise NotImplementedError

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        corpus: Callable[[Language], Iterable[Example]] | None = None,
    ) -> None:
        """Fit on all the examples, or on the reader `corpus`, since `spacy assemble` has none."""
        examples = corpus(nlp) if corpus and nlp else get_examples()
        batch = gold_batch([example.reference for example in examples])
        ours = [pipe for _, pipe in nlp.pipeline if isinstance(pipe, FittedPipe)] if nlp else []
        with TrainingRun.joined(nlp, self, batch, is_last=self not in ours[:-1]) as run:
            if not self.can_learn(batch):
                if self.status != FITTED and is_annotated(batch):
                    logger.warning("Skipping %s: the corpus has no %s", self.name, self.layer)
                    self.status = SKIPPED
            elif self not in run.fitted:
                learners = [pipe for pipe in ours if pipe.can_learn(batch)]
                if nlp and learners[:1] == [self]:  # The first to train checks for all.
                    check_use(nlp, learners)
                # Our products are small, and BLAS's threads would mostly wait for one another.
                with threadpool_limits(1, "blas"):
                    self.train_on(batch, run)

    def train_on(self, corpus: Batch, run: TrainingRun) -> None:
        """Fit on a corpus that has our layer."""
        training_seed(run.nlp)  # Refuses a config that would show us part of the corpus.
        size = corpus.sentences.n_sentences, len(corpus.words)
        logger.info("Training %s on %d sentences, %d words", self.name, *size)
        # A pretrained parser is also initialized on a dummy Doc, which shows no orthography.
        if corpus.orthography is None and not self.reads_typed_words and is_annotated(corpus):
            corpus.spell(Orthography.of_corpus(corpus.sentences))
        self.orthography = corpus.orthography
        self.fit(corpus, run)
        self.status = FITTED
        run.fitted.add(self)

    def require_fitted(self) -> None:
        if self.status != FITTED:
            raise LowresError(
                f"The component {self.name!r} is not trained. Train it with `spacy lowres train`, "
                "`spacy train`, or `nlp.initialize` on annotated examples."
            )

    def predict(self, docs: Sequence[Doc]) -> Predictions:
        """Analyse Docs without changing them."""
        if self.status == SKIPPED:
            return NOTHING
        self.require_fitted()
        return self.predict_batch(self.batch_of(docs))

    def batch_of(self, docs: Sequence[Doc]) -> Batch:
        """The Docs as we see them. Those that nobody has split into sentences get the default."""
        batch = Batch(docs, self.orthography)
        if not self.reads_typed_words:
            split_unmarked(batch)
        return batch

    def predict_batch(self, batch: Batch) -> Predictions:
        return Predictions(batch, self.analyse(batch))

    def set_annotations(self, docs: Sequence[Doc], predictions: Predictions) -> None:
        if predictions.columns:
            predictions.batch.write(predictions.columns, overwrite=self.overwrite)

    def likeliest(self, doc: Doc, layer: str, word: int) -> list[str]:
        """The values that we would give a blank cell, the likeliest first, or none if we cannot.

        doc: a sentence that the components before us have just annotated. It does not change.
        """
        return []

    def __call__(self, doc: Doc) -> Doc:
        self.set_annotations([doc], self.predict([doc]))
        return doc

    def batches(self, docs: list[Doc]) -> Iterable[list[Doc]]:
        """Split Docs, in their order, into those that can be analysed together."""
        return [docs]

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in chain.from_iterable(map(self.batches, minibatch(stream, batch_size))):
            try:
                with collector_paused():
                    self.set_annotations(docs, self.predict(docs))
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from docs

    def score(self, examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
        return self.scorer(examples) if self.scorer else {}

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        fitted = self.state() if self.status == FITTED else None
        state = {"kind": type(self).__name__, "status": self.status, "fitted": fitted}
        orthography = self.orthography.state() if self.orthography else None
        return state_to_bytes(state | {"orthography": orthography})

    def from_bytes(self, data: bytes, *, exclude: Iterable[str] = ()) -> Self:
        return self._load(data, f"The data for {self.name!r}")

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        Path(path).mkdir(parents=True, exist_ok=True)
        Path(path, STATE_FILE).write_bytes(self.to_bytes())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> Self:
        file = Path(path, STATE_FILE)
        return self._load(read_saved(file), str(file), file)

    def _load(self, data: bytes, source: str, file: Path | None = None) -> Self:
        def load(state: State) -> None:
            # If loading fails halfway, the component must not run on a mixture of two models.
            self.status, self.orthography = UNFITTED, None
            if state["status"] == FITTED:
                self.load_state(state["fitted"])
                if state.get("orthography"):
                    self.orthography = Orthography(**state["orthography"])
                elif "orthography" not in state and not self.reads_typed_words:
                    self.orthography = orthography_of_tagger(state["fitted"], file)
            self.status = state["status"]

        restore(data, source, type(self).__name__, load)
        return self


def calibration_sentences(
    corpus: Batch, column: str, *, seed: int, max_words: float = MAX_HELD_OUT_WORDS
) -> np.ndarray:
    """The sentences to hold out for calibration, among those with annotation in that column."""
    n_annotated = corpus.words.count(corpus.read(column) != BLANK)
    return hold_out(n_annotated, _HELD_OUT_SHARE, seed=seed, max_words=max_words)


def load_calibrations(saved: Mapping[str, Sequence[float]]) -> dict[str, Calibration]:
    return {name: Calibration(*numbers) for name, numbers in saved.items()}


def has_tags(corpus: Batch) -> bool:
    return any(corpus.read("upos")) or any(corpus.read("xpos"))


def has_trees(corpus: Batch) -> bool:
    return bool((corpus.heads() >= 0).any())


def is_annotated(corpus: Batch) -> bool:
    """Whether it has any layer. The dummy Doc that a bare `nlp.initialize()` passes has none."""
    columns = ("upos", "xpos", "lemma", "chunk")
    return (
        any(any(corpus.read(column)) for column in columns)
        or has_trees(corpus)
        or is_glossed(corpus)
    )
