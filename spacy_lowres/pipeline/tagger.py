"""What the three taggers share: the tagset, given tags as constraints, and the columns they set."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np

from ..formats.coarse_map import read_coarse_map
from ..storage import State
from ..tagging.crf import MAX_CELLS, Decoded
from ..tagging.lexicon import Lexicon
from ..tagging.tagset import Tags, Tagset
from ..words import BLANK, Words, strings
from .base import FittedPipe, has_tags
from .batch import Batch, Column
from .lexicon import LexiconSetting, lexicon_state, saved_lexicon

# Decodes one layer (`coarse`, `fine` or `xpos`) for some words, given their rows in the batch and
# a log-prior (words, labels) that is -inf for the labels ruled out.
Decoder = Callable[[str, Words, np.ndarray, np.ndarray], Decoded]


class Tagger(FittedPipe):
    layer = "tags"
    coarse_only = False
    tagset: Tagset

    def __init__(
        self,
        name: str,
        *,
        coarse_map: str | None,
        overwrite: bool,
        scorer: Callable | None,
        lexicon: LexiconSetting = None,
    ) -> None:
        super().__init__(name, overwrite=overwrite, scorer=scorer)
        self.coarse_map = coarse_map
        self.lexicon_setting = lexicon
        self.lexicon: Lexicon | None = None
        self.known_words: list[str] = []

    @property
    def labels(self) -> tuple[str, ...]:
        if not self.known_words:
            return ()
        return tuple(self.tagset.coarse_labels if self.coarse_only else self.tagset.labels)

    def can_learn(self, corpus: Batch) -> bool:
        return has_tags(corpus)

    def learn_tagset(self, corpus: Batch) -> Tags:
        """Set `tagset` and `known_words`, and return the corpus's tags."""
        tags = corpus.tags()
        table = read_coarse_map(Path(self.coarse_map)) if self.coarse_map else None
        self.tagset = Tagset.from_corpus(tags, table)
        self.known_words = sorted(
            set(corpus.words.forms[getattr(tags, self.tagset.column) != BLANK])
        )
        return tags

    def held_out_labels(self, corpus: Batch, *, seed: int) -> np.ndarray | None:
        """(N,) the tags that our training corpus gets from a tagger like us that has not seen it.

        They index `labels`, with -1 where there is none. None if we cannot tell for any word.
        """
        return None

    def decoder(self, batch: Batch, known: Tags) -> Decoder:
        raise NotImplementedError

    def analyse(self, batch: Batch) -> Mapping[str, Column]:
        tagset, size = self.tagset, len(batch.words)
        known = Tags.blank(size) if self.overwrite else batch.tags(given_only=True)
        decode = self.decoder(batch, known)
        options = tagset.coarse_options(known) if self.coarse_only else tagset.fine_options(known)
        fine, coarse, xpos = np.zeros((3, size), dtype=np.int64)
        fine_probs, coarse_probs, xpos_probs = np.zeros((3, size))
        has_xpos = bool(tagset.xpos) and not self.coarse_only
        xpos_options = tagset.xpos_options(known)
        for words, rows in batch.words.chunks(MAX_CELLS // len(tagset)):
            each = np.arange(len(words))
            prior = log_mask(options.masks(rows))
            best, probs = decode("coarse" if self.coarse_only else "fine", words, rows, prior)
            if not self.coarse_only:
                fine[rows], fine_probs[rows] = best, probs[each, best]
                best, probs = tagset.coarse_ids[best], probs @ tagset.coarse_matrix
            coarse[rows], coarse_probs[rows] = best, probs[each, best].clip(max=1)
            if has_xpos:
                allowed = xpos_options.masks(rows)
                allowed &= tagset.xpos_fits[best] | ~allowed.all(1, keepdims=True)
                best, probs = decode("xpos", words, rows, log_mask(allowed))
                xpos[rows], xpos_probs[rows] = best, probs[each, best]

        is_derived = tagset.column == "xpos"
        coarse_tags = Column(strings(tagset.coarse_labels)[coarse], coarse_probs)
        columns = {"coarse" if is_derived else "upos": coarse_tags}
        if is_derived and not self.coarse_only:
            columns["xpos"] = Column(strings(tagset.main)[fine], fine_probs)
        if any(tagset.feats) and not self.coarse_only:
            columns["feats"] = Column(strings(tagset.feats)[fine], fine_probs)
        if has_xpos:
            columns["xpos"] = Column(strings(tagset.xpos)[xpos], xpos_probs)
        return columns

    def state(self) -> State:
        state = {"tagset": self.tagset.state(), "known_words": self.known_words}
        return state | lexicon_state(self.lexicon)

    def load_state(self, state: State) -> None:
        self.tagset = Tagset(**state["tagset"])
        self.known_words = state["known_words"]
        self.lexicon = saved_lexicon(state, self.lexicon_setting)


def log_mask(allowed: np.ndarray) -> np.ndarray:
    return np.where(allowed, np.float32(0), np.float32(-np.inf))
