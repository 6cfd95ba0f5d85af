"""`crf_chunker`."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import Model

from ..errors import LowresError, check_choice
from ..neural.schedule import Schedule
from ..neural.tag_head import TagTargets
from ..neural.training import Task
from ..progress import logger
from ..storage import State
from ..tagging.bio import BOUNDARIES, with_beginnings
from ..tagging.chunker import Chunker
from ..tagging.stand_in import StandInTagger
from ..tagging.tagset import Options
from ..words import BLANK, indices_of, strings
from .base import SKIPPED, FittedPipe, Predictions
from .batch import Batch, Column
from .listener import Listener
from .tagger import log_mask

# Each word has a few dozen feature strings, so this bounds the memory.
_WORDS_AT_ONCE = 5000


class CRFChunker(FittedPipe):
    """Sets `doc.spans["chunks"]` from the words and their main tags.

    With a `model`, a head on the encoder predicts the labels too. The two distributions are
    multiplied, the CRF's to the power of `crf_weight` and the network's to the rest of 1.
    """

    layer = "chunks"

    def __init__(
        self,
        name: str,
        chunker: Chunker,
        *,
        train_tags: str,
        model: Model | None,
        crf_weight: float,
        encoder: Model | None,
        schedule: Schedule | None,
        overwrite: bool,
        scorer: Callable | None,
    ) -> None:
        super().__init__(name, overwrite=overwrite, scorer=scorer)
        check_choice("train_tags", train_tags, ("both", "predicted", "gold"))
        if not 0 < crf_weight <= 1:
            raise LowresError(f"crf_weight must be above 0 and at most 1, not {crf_weight}.")
        self.chunker, self.train_tags = chunker, train_tags
        self.listener = Listener(model, encoder, schedule) if model else None
        self.crf_weight = crf_weight if model else 1.0
        self._tagger, self._tag_column = StandInTagger(), "upos"

    @property
    def labels(self) -> tuple[str, ...]:
        """The types of chunk."""
        return tuple(sorted({label[2:] for label in self.chunker.labels} - {BLANK}))

    def can_learn(self, corpus: Batch) -> bool:
        return any(corpus.read("chunk"))

    def learn_labels(self, corpus: Batch) -> None:
        self.chunker.learn_labels(corpus.sentences, corpus.read("chunk"))

    def start_from(self, earlier: "CRFChunker") -> None:
        pass

    def held_out(self, corpus: Batch, nlp: Language | None, *, seed: int) -> np.ndarray:
        return np.empty(0, dtype=np.int64)

    def neural_task(self, batch: Batch) -> Task:
        """Boundaries are to the labels what coarse tags are to fine ones."""
        assert self.listener is not None
        cells = with_beginnings(batch.sentences, batch.read("chunk"))
        labels = indices_of(cells, self.chunker.labels)
        boundaries = indices_of([*(label[0] for label in self.chunker.labels), BLANK], BOUNDARIES)
        options = {
            "coarse": Options.exactly(boundaries[labels], len(BOUNDARIES)),
            "fine": Options.exactly(labels, len(self.chunker.labels)),
        }
        targets = TagTargets(options, {"coarse": BOUNDARIES, "fine": self.chunker.labels})
        return Task(self.listener.head, targets.spec(), targets)

    def fit(self, corpus: Batch, nlp: Language | None, *, seed: int) -> None:
        if self.listener:
            self.listener.train(self, corpus, nlp, seed=seed)
        self._tag_column = corpus.tags().main_column
        words, gold = corpus.sentences, corpus.read(self._tag_column)
        self._tagger.fit(words, gold, seed=seed)
        taggings = [] if self.train_tags == "predicted" else [self._tagger.fill(words, gold)]
        if self.train_tags != "gold":
            logger.info("  Jackknifing tags")
            taggings.append(self._tagger.jackknife(words, gold, seed=seed))
        self.chunker.fit(words, taggings, corpus.read("chunk"), seed=seed)

    def predict(self, docs: Sequence[Doc]) -> Predictions:
        # Most corpora have no chunks, and `spacy train` leaves us in their pipelines.
        return super().predict([] if self.status == SKIPPED else docs)

    def analyse(self, batch: Batch) -> Mapping[str, Column]:
        names, size = self.chunker.labels, len(batch.words)
        given = np.full(size, -1)
        if not self.overwrite:
            cells = with_beginnings(batch.sentences, batch.read("chunk", given_only=True))
            given = indices_of(cells, names)
        options = Options.exactly(given, len(names))
        tags = self._tagger.fill(batch.sentences, batch.read(self._tag_column))
        vectors = self.listener.vectors(batch, self.name) if self.listener else np.empty(0)
        labels, probs = np.zeros(size, dtype=np.int64), np.zeros(size)
        for words, rows in batch.sentences.chunks(_WORDS_AT_ONCE):
            prior = log_mask(options.masks(rows))
            if self.listener:
                prior += (1 - self.crf_weight) * self.listener.head(vectors[rows], "fine")
            best, marginals = self.chunker.decode(words, tags[rows], prior, self.crf_weight)
            labels[rows], probs[rows] = best, marginals[np.arange(len(best)), best]
        return {"chunk": Column(strings(names)[labels], probs)}

    def state(self) -> State:
        return {
            "chunker": self.chunker.state(),
            "tagger": self._tagger.state(),
            "tag_column": self._tag_column,
            "network": self.listener.state() if self.listener else None,
        }

    def load_state(self, state: State) -> None:
        self.chunker.load_state(state["chunker"])
        self._tagger.load_state(state["tagger"])
        self._tag_column = state["tag_column"]
        if self.listener:
            self.listener.load_state(state["network"])
