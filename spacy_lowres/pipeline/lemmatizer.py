"""`lowres_lemmatizer`: finds lemmas by editing forms."""

from collections.abc import Iterator, Mapping
from unicodedata import normalize

import numpy as np

from ..core.calibration import Calibration
from ..core.spelling import visible
from ..core.storage import State
from ..core.words import BLANK, blanks, has_alphanumeric, strings
from ..documents.batch import Batch, Column
from ..documents.user_data import GIVEN
from ..tagging.lemma_calibration import FORMAT_1_CALIBRATIONS, calibrated, fit_calibrations
from ..tagging.lemma_casing import Word
from ..tagging.lemmas import Lemmatizer, is_own_lemma
from .base import FITTED, FittedPipe, load_calibrations
from .training_run import TrainingRun


class EditLemmatizer(FittedPipe):
    """Sets each word's lemma from its form, its main tag and its features.

    It belongs after the tagger. Without tags it still works, from the form alone.
    """

    layer = "lemmas"
    lemmatizer: Lemmatizer
    calibrations: Mapping[str, Calibration]
    _tag_column = "upos"
    _has_features = True

    @property
    def known_words(self) -> list[str]:
        """The forms that have a lemma in the corpus."""
        return list(self.lemmatizer.state()["known"]) if self.status == FITTED else []

    def can_learn(self, corpus: Batch) -> bool:
        return any(corpus.read("lemma"))

    def _words(self, batch: Batch) -> Iterator[Word]:
        words = batch.sentences
        feats = batch.read("feats") if self._has_features else blanks(len(words))
        columns = words.forms, batch.read(self._tag_column), feats, words.are_first
        return zip(*(column.tolist() for column in columns), strict=True)

    def fit(self, corpus: Batch, run: TrainingRun) -> None:
        self._tag_column = corpus.tags().main_column
        self._has_features = any(corpus.read("feats"))
        words, cells = list(self._words(corpus)), corpus.read("lemma")
        spelled = {cell: self._spelled(cell) for cell in set(cells)}
        lemmas = strings(map(spelled.__getitem__, cells))
        self.lemmatizer = Lemmatizer.fit(words, lemmas.tolist(), seed=run.seed)
        sentence_ids = corpus.sentences.sentence_ids
        self.calibrations = fit_calibrations(words, lemmas, sentence_ids, seed=run.seed)

    def _spelled(self, lemma: str) -> str:
        """Give a lemma the quotes and dashes that forms have, so that no edit changes those."""
        lemma = normalize("NFC", lemma)
        if self.orthography and has_alphanumeric(lemma):
            return self.orthography.marks.restore(lemma)
        return lemma

    def analyse(self, batch: Batch) -> Mapping[str, Column]:
        lemmas = self.lemmatizer(self._words(batch))
        self._keep_as_typed(batch, lemmas.values)
        tags, probs = batch.column(self._tag_column)
        tag_probs = np.where(probs == GIVEN, tags != BLANK, probs)
        return {"lemma": Column(lemmas.values, calibrated(lemmas, tag_probs, self.calibrations))}

    def _keep_as_typed(self, batch: Batch, lemmas: np.ndarray) -> None:
        """An address that is its own lemma keeps its spelling. So do unseen quotes and dashes, if
        those of the corpus are their own lemmas.
        """
        kept_apart = self.orthography.marks.kept_apart if self.orthography else ()
        typed, forms = batch.typed_words.forms, batch.words.forms
        for row in np.flatnonzero(typed != forms).tolist():
            if lemmas[row] == forms[row] and (forms[row] in kept_apart or is_own_lemma(forms[row])):
                lemmas[row] = visible(typed[row]) or typed[row]

    def state(self) -> State:
        return {
            "tag_column": self._tag_column,
            "has_features": self._has_features,
            "lemmatizer": self.lemmatizer.state(),
            "calibrations": self.calibrations,
        }

    def load_state(self, state: State) -> None:
        self._tag_column, self.lemmatizer = state["tag_column"], Lemmatizer(state["lemmatizer"])
        self._has_features = state.get("has_features", True)
        self.calibrations = load_calibrations(state.get("calibrations", FORMAT_1_CALIBRATIONS))
