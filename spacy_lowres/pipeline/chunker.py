"""`crf_chunker`."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from thinc.api import Model

from ..core.calibration import MAX_HELD_OUT_WORDS, Calibration, hold_out
from ..core.errors import LowresError, check_choice
from ..core.progress import logger
from ..core.storage import State
from ..core.words import BLANK, Vectors, Words, indices_of, strings
from ..documents.batch import Batch, Column
from ..neural.network import Head
from ..neural.schedule import Schedule
from ..neural.tag_head import TagTargets
from ..neural.training_loop import HeldOutPredictions, Task
from ..tagging.bio import BOUNDARIES, to_iob2
from ..tagging.chunker import Chunker
from ..tagging.fallback_tagger import FallbackTagger
from ..tagging.tagset import Options
from .base import SKIPPED, FittedPipe, Predictions
from .listener import Listener
from .tagger import HELD_OUT_SHARE, BestLabels, log_mask

# The network's scores (n, L) for some rows of a batch.
Logits = Callable[[np.ndarray], np.ndarray]

# Each word has a few dozen feature strings, so this bounds the memory.
_WORDS_AT_ONCE = 5000
# What to expect of a chunker before its held-out sentences are seen.
_USUAL_CALIBRATION = Calibration(0.9, -0.1)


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
        self._tagger, self._tag_column = FallbackTagger(), "upos"
        # For words whose tag is `given`, and for those whose tag is `predicted` and may be wrong.
        self.calibrations: dict[str, Calibration] = {}
        self.earlier_calibrations: dict[str, Calibration] = {}

    @property
    def labels(self) -> tuple[str, ...]:
        """The types of chunk."""
        return tuple(sorted({label[2:] for label in self.chunker.labels} - {BLANK}))

    def can_learn(self, corpus: Batch) -> bool:
        return any(corpus.read("chunk"))

    def learn_labels(self, corpus: Batch) -> None:
        self.chunker.learn_labels(corpus.sentences, corpus.read("chunk"))

    def start_from(self, earlier: "CRFChunker") -> None:
        self.earlier_calibrations = earlier.calibrations

    def held_out(self, corpus: Batch, nlp: Language | None, *, seed: int) -> np.ndarray:
        n_labelled = corpus.words.count(corpus.read("chunk") != BLANK)
        return hold_out(n_labelled, HELD_OUT_SHARE, seed=seed, max_words=MAX_HELD_OUT_WORDS)

    def neural_task(self, batch: Batch) -> Task:
        """Boundaries are to the labels what coarse tags are to fine ones."""
        assert self.listener is not None
        cells = to_iob2(batch.sentences, batch.read("chunk"))
        labels = indices_of(cells, self.chunker.labels)
        boundaries = indices_of([*(label[0] for label in self.chunker.labels), BLANK], BOUNDARIES)
        options = {
            "coarse": Options.exactly(boundaries[labels], len(BOUNDARIES)),
            "fine": Options.exactly(labels, len(self.chunker.labels)),
        }
        targets = TagTargets(options, {"coarse": BOUNDARIES, "fine": self.chunker.labels})
        return Task(self.listener.head, targets.spec(), targets)

    def fit(self, corpus: Batch, nlp: Language | None, *, seed: int) -> None:
        predictions = self.listener.train(self, corpus, nlp, seed=seed) if self.listener else None
        self.learn_labels(corpus)
        self._tag_column = corpus.tags().main_column
        words, gold = corpus.sentences, corpus.read(self._tag_column)
        self._tagger.fit(words, gold, seed=seed)
        taggings = [] if self.train_tags == "predicted" else [self._tagger.fill(words, gold)]
        if self.train_tags != "gold":
            logger.info("  Jackknifing tags")
            taggings.append(self._tagger.jackknife(words, gold, seed=seed))
        usual = dict.fromkeys(("given", "predicted"), _USUAL_CALIBRATION)
        self.calibrations = usual | self.earlier_calibrations
        if predictions:
            self._calibrate(corpus, taggings, predictions.rows, predictions, seed=seed)
        elif not self.listener and len(held_out := self.held_out(corpus, nlp, seed=seed)):
            self._calibrate(corpus, taggings, corpus.words.select(held_out)[1], None, seed=seed)
        self.chunker.fit(words, taggings, corpus.read("chunk"), seed=seed)

    def _calibrate(
        self,
        corpus: Batch,
        taggings: list[np.ndarray],
        held_out: np.ndarray,
        predictions: HeldOutPredictions | None,
        *,
        seed: int,
    ) -> None:
        """Fit the probabilities on the `held_out` rows, with CRFs that learn from the others."""
        sentences, cells = corpus.sentences, corpus.read("chunk")
        seen, seen_tags = cells.copy(), corpus.read(self._tag_column)
        words, rows = corpus.words.select(np.unique(corpus.words.sentence_ids[held_out]))
        given = seen_tags[rows]
        seen[rows] = seen_tags[rows] = BLANK
        if not any(seen):
            return
        logger.info("  Training without the held-out sentences")
        self.chunker.fit(sentences, taggings, seen, seed=seed)
        tagger = FallbackTagger()
        tagger.fit(sentences, seen_tags, seed=seed)
        gold = indices_of(to_iob2(sentences, cells)[rows], self.chunker.labels)
        free, known = np.full(len(rows), -1), gold >= 0
        logits = _logits_of(predictions.head, predictions.vectors) if predictions else None
        for source, tags in {"given": given, "predicted": seen_tags[rows]}.items():
            labels, probs = self._label(words, tagger.fill(words, tags), free, logits)
            prior = self.calibrations[source]
            self.calibrations[source] = prior.fitted(probs[known], (labels == gold)[known])

    def _label(
        self,
        sentences: Words,
        tags: np.ndarray,
        given: np.ndarray,
        logits: Logits | None,
    ) -> BestLabels:
        """The best labels around those `given` (N,), which are -1 where a word has none."""
        options = Options.exactly(given, len(self.chunker.labels))
        labels, probs = np.zeros(len(given), dtype=np.int64), np.zeros(len(given))
        for words, rows in sentences.chunks(_WORDS_AT_ONCE):
            prior = log_mask(options.masks(rows))
            if logits:
                prior += (1 - self.crf_weight) * logits(rows)
            best, marginals = self.chunker.decode(words, tags[rows], prior, self.crf_weight)
            labels[rows], probs[rows] = best, marginals[np.arange(len(best)), best]
        return BestLabels(labels, probs)

    def predict(self, docs: Sequence[Doc]) -> Predictions:
        # Most corpora have no chunks, and `spacy train` leaves us in their pipelines.
        return super().predict([] if self.status == SKIPPED else docs)

    def analyse(self, batch: Batch) -> Mapping[str, Column]:
        names, size = self.chunker.labels, len(batch.words)
        given = np.full(size, -1)
        if not self.overwrite:
            cells = to_iob2(batch.sentences, batch.read("chunk", given_only=True))
            given = indices_of(cells, names)
        tags = self._tagger.fill(batch.sentences, batch.read(self._tag_column))
        logits = None
        if self.listener:
            logits = _logits_of(self.listener.head, self.listener.vectors(batch, self.name))
        labels, probs = self._label(batch.sentences, tags, given, logits)
        if self.calibrations:
            has_tag = batch.read(self._tag_column, given_only=True) != BLANK
            lines = self.calibrations
            probs = np.where(has_tag, lines["given"](probs), lines["predicted"](probs))
        return {"chunk": Column(strings(names)[labels], probs)}

    def state(self) -> State:
        return {
            "chunker": self.chunker.state(),
            "tagger": self._tagger.state(),
            "tag_column": self._tag_column,
            "calibrations": self.calibrations,
            "network": self.listener.state() if self.listener else None,
        }

    def load_state(self, state: State) -> None:
        self.chunker.load_state(state["chunker"])
        self._tagger.load_state(state["tagger"])
        self._tag_column = state["tag_column"]
        lines = state.get("calibrations", {})
        self.calibrations = {source: Calibration(*line) for source, line in lines.items()}
        if self.listener:
            self.listener.load_state(state["network"])


def _logits_of(head: Head, vectors: Vectors) -> Logits:
    return lambda rows: head(vectors[rows], "fine")
