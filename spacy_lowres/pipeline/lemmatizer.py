"""`lowres_lemmatizer`."""

from collections.abc import Iterator, Mapping
from unicodedata import normalize

from spacy.language import Language

from ..storage import State
from ..tagging.lemmas import Lemmatizer, Word
from .base import FittedPipe
from .batch import Batch, Column


class EditLemmatizer(FittedPipe):
    """Sets each word's lemma from its form, its main tag and its features.

    It belongs after the tagger. Without tags it still works, from the form alone.
    """

    layer = "lemmas"
    lemmatizer: Lemmatizer
    _tag_column = "upos"

    def can_learn(self, corpus: Batch) -> bool:
        return any(corpus.read("lemma"))

    def _words(self, batch: Batch) -> Iterator[Word]:
        columns = batch.words.forms, batch.read(self._tag_column), batch.read("feats")
        return zip(*(column.tolist() for column in columns), strict=True)

    def fit(self, corpus: Batch, nlp: Language | None, *, seed: int) -> None:
        self._tag_column = corpus.tags().main_column
        lemmas = [normalize("NFC", lemma) for lemma in corpus.read("lemma")]
        self.lemmatizer = Lemmatizer.fit(list(self._words(corpus)), lemmas, seed=seed)

    def analyse(self, batch: Batch) -> Mapping[str, Column]:
        return {"lemma": Column(*self.lemmatizer(self._words(batch)))}

    def state(self) -> State:
        return {"tag_column": self._tag_column, "lemmatizer": self.lemmatizer.state()}

    def load_state(self, state: State) -> None:
        self._tag_column, self.lemmatizer = state["tag_column"], Lemmatizer(state["lemmatizer"])
