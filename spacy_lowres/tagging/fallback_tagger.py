"""A small tagger inside a parser or a chunker, so that these work without a tagger component."""

import numpy as np

from ..core.storage import State
from ..core.words import BLANK, Words, strings
from .crf import CRF
from .tagset import Tags, Tagset


class FallbackTagger:
    """Supplies jackknifed tags to train on, and tags any word that arrives without one."""

    def __init__(self) -> None:
        self._crf = CRF(iterations=30)
        self._names = strings([])

    @property
    def knows_tags(self) -> bool:
        return len(self._names) > 0

    def _targets(self, tags: np.ndarray) -> tuple[np.ndarray, list[frozenset[str]]]:
        columns = Tags.blank(len(tags))._replace(xpos=tags)
        tagset = Tagset.from_corpus(columns)
        self._names = strings(tagset.main)
        return tagset.identify(columns), tagset.parts

    def fit(self, words: Words, tags: np.ndarray, *, seed: int) -> None:
        """Learn `tags`, which are (N,) strings. If all are blank, it will predict only blanks."""
        self._names = strings([])
        if any(tags):
            self._crf.fit(words, *self._targets(tags), seed=seed)

    def jackknife(self, words: Words, tags: np.ndarray, *, seed: int) -> np.ndarray:
        if not any(tags):
            return tags
        return self._names[self._crf.jackknife(words, *self._targets(tags), seed=seed)]

    def fill(self, words: Words, tags: np.ndarray) -> np.ndarray:
        """Return the tags with predictions in the place of the blanks."""
        tags = tags.copy()
        untagged = np.flatnonzero(words.count(tags == BLANK))
        if len(untagged) and self.knows_tags:
            some, rows = words.select(untagged)
            tags[rows] = np.where(tags[rows] == BLANK, self._names[self._crf.tag(some)], tags[rows])
        return tags

    def state(self) -> State:
        names = self._names.tolist()
        return {"tag_names": names, "crf": self._crf.state() if names else None}

    def load_state(self, state: State) -> None:
        self._names = strings(state["tag_names"])
        if state["crf"]:
            self._crf.load_state(state["crf"])
