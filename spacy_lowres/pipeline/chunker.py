"""`crf_chunker`: finds chunks with CRFs, optionally blended with a network."""

from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from spacy.vocab import Vocab

from ..core.calibration import Calibration
from ..core.errors import LowresError, check_choice
from ..core.progress import logger
from ..core.softmax import log_mask
from ..core.storage import State
from ..core.words import BLANK, Vectors, Words, distinct, indices_of, strings
from ..documents.batch import Batch, Column
from ..neural.network import Head
from ..neural.tag_head import TagTargets
from ..neural.training_loop import HeldOutPredictions
from ..tagging.bio import BEGIN, BOUNDARIES, INSIDE, label, to_iob2
from ..tagging.chunker import Chunker
from ..tagging.fallback_tagger import FallbackTagger
from ..tagging.tag_decoding import BestLabels
from ..tagging.tagset import Options
from .base import calibration_sentences, load_calibrations
from .listener import Listener
from .neural_pipe import NeuralPipe
from .training_run import TrainingRun

# The network's scores (n, L) for some rows of a batch.
Logits = Callable[[np.ndarray], np.ndarray]

# Each word has a few dozen feature strings, so this bounds the memory.
_WORDS_AT_ONCE = 5000
# The calibration that a chunker usually needs. Held-out sentences then adjust it.
_USUAL_CALIBRATION = Calibration(0.9, -0.1)
# However far updates take the network, the CRF keeps this weight, and so keeps chunks well formed.
_LEAST_CRF_WEIGHT = 0.1


class CRFChunker(NeuralPipe):
    """Sets `doc.spans["chunks"]` from the words and their main tags.

    With a `listener`, a head on the encoder predicts the labels too. The two distributions are
    multiplied, the CRF's to the power of `crf_weight` and the network's to the rest of 1.
    """

    layer = "chunks"
    gold_columns = ("chunk",)

    def __init__(
        self,
        vocab: Vocab,
        name: str,
        chunker: Chunker,
        listener: Listener | None,
        *,
        train_tags: str,
        crf_weight: float,
        **settings: Any,
    ) -> None:
        super().__init__(vocab, name, listener, **settings)
        check_choice("train_tags", train_tags, ("both", "predicted", "gold"))
        if not 0 < crf_weight <= 1:
            raise LowresError(f"crf_weight must be above 0 and at most 1, not {crf_weight}.")
        self.chunker, self.train_tags = chunker, train_tags
        self.crf_weight = crf_weight if listener else 1.0
        self._tagger, self._tag_column = FallbackTagger(), "upos"
        # One is for words whose tag is `given`, and one for those whose tag is `predicted`.
        self.calibrations: dict[str, Calibration] = {}
        self.earlier_calibrations: dict[str, Calibration] = {}

    @property
    def labels(self) -> tuple[str, ...]:
        """The types of chunk."""
        return tuple(sorted({own[2:] for own in self.chunker.labels} - {BLANK}))

    def can_learn(self, corpus: Batch) -> bool:
        return any(corpus.read("chunk"))

    def learn_labels(self, corpus: Batch) -> None:
        self.chunker.reset(_labels_of(corpus))
        self.earlier_calibrations = {}

    def extend_labels(self, batch: Batch) -> None:
        self.chunker.add_labels(_labels_of(batch))

    def include_label(self, chunk_type: str) -> None:
        self.chunker.add_labels([label(BEGIN, chunk_type), label(INSIDE, chunk_type)])

    def start_from(self, earlier: "CRFChunker") -> None:
        self.earlier_calibrations = earlier.calibrations

    def held_out(self, corpus: Batch, run: TrainingRun) -> np.ndarray:
        return calibration_sentences(corpus, "chunk", seed=run.seed)

    def head_spec(self) -> State:
        """A tagger's, whose fine tags are the BIO labels, and coarse tags their B, I or O."""
        return {"layers": {"coarse": list(BOUNDARIES), "fine": self.chunker.labels}, "parts": []}

    def targets(self, batch: Batch) -> TagTargets:
        labels = indices_of(to_iob2(batch.sentences, batch.read("chunk")), self.chunker.labels)
        boundaries = indices_of([*(own[0] for own in self.chunker.labels), BLANK], BOUNDARIES)
        options = {
            "coarse": Options.exactly(boundaries[labels], len(BOUNDARIES)),
            "fine": Options.exactly(labels, len(self.chunker.labels)),
        }
        return TagTargets(options)

    def fit_beside_head(
        self, corpus: Batch, run: TrainingRun, predictions: HeldOutPredictions | None
    ) -> None:
        seed = run.seed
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
            logits = _logits_of(predictions.head, predictions.vectors)
            self._calibrate(corpus, taggings, predictions.sentences, logits, seed=seed)
        elif not self.listener and len(held_out := self.held_out(corpus, run)):
            self._calibrate(corpus, taggings, held_out, None, seed=seed)
        self.chunker.fit(words, taggings, corpus.read("chunk"), seed=seed)

    def _calibrate(
        self,
        corpus: Batch,
        taggings: list[np.ndarray],
        held_out: np.ndarray,
        logits: Logits | None,
        *,
        seed: int,
    ) -> None:
        """Fit the calibrations on the `held_out` sentences, with CRFs trained on the others."""
        sentences, cells = corpus.sentences, corpus.read("chunk")
        seen, seen_tags = cells.copy(), corpus.read(self._tag_column)
        words, rows = corpus.words.select(held_out)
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
        for source, tags in {"given": given, "predicted": seen_tags[rows]}.items():
            labels, probs = self._label(words, tagger.fill(words, tags), free, logits)
            prior = self.calibrations[source]
            self.calibrations[source] = prior.fitted(probs[known], (labels == gold)[known])

    def _label(
        self, sentences: Words, tags: np.ndarray, given: np.ndarray, logits: Logits | None
    ) -> BestLabels:
        """The best labels that agree with the `given` ones (N,), which are -1 where unknown."""
        options = Options.exactly(given, len(self.chunker.labels))
        labels, probs = np.zeros(len(given), dtype=np.int64), np.zeros(len(given))
        fitted = self.crf_weight
        weight = fitted / (fitted + (1 - fitted) / self.updates.fitted_share)
        weight = max(weight, min(fitted, _LEAST_CRF_WEIGHT))
        for words, rows in sentences.chunks(_WORDS_AT_ONCE):
            prior = log_mask(options.masks(rows))
            if logits:
                prior += (1 - weight) * logits(rows)
            best, marginals = self.chunker.decode(words, tags[rows], prior, weight)
            labels[rows], probs[rows] = best, marginals[np.arange(len(best)), best]
        return BestLabels(labels, probs)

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
            if_given, if_predicted = self.calibrations["given"], self.calibrations["predicted"]
            probs = np.where(has_tag, if_given(probs), if_predicted(probs))
        return {"chunk": Column(strings(names)[labels], probs)}

    def state(self) -> State:
        return {
            "chunker": self.chunker.state(),
            "tagger": self._tagger.state(),
            "tag_column": self._tag_column,
            "calibrations": self.calibrations,
            "network": self.network_state(),
        }

    def load_state(self, state: State) -> None:
        self.chunker.load_state(state["chunker"])
        self._tagger.load_state(state["tagger"])
        self._tag_column = state["tag_column"]
        self.calibrations = load_calibrations(state.get("calibrations", {}))
        self.load_network(state["network"])


def _labels_of(batch: Batch) -> list[str]:
    return distinct(to_iob2(batch.sentences, batch.read("chunk")))


def _logits_of(head: Head, vectors: Vectors) -> Logits:
    return lambda rows: head(vectors[rows], "fine")
