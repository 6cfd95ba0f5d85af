"""What the three taggers share: the tagset, given tags as constraints, and the columns they set."""

from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..calibration import MAX_HELD_OUT_WORDS, Calibration, hold_out
from ..formats.coarse_map import read_coarse_map
from ..storage import State
from ..tagging.crf import MAX_CELLS, Decoded
from ..tagging.lexicon import Lexicon
from ..tagging.tagset import Options, Tags, Tagset
from ..tagging.unfinished_features import unfinished_words
from ..words import BLANK, NO_FEATURES, Words
from .base import FittedPipe, has_tags
from .batch import Batch, Column
from .lexicon import LexiconSetting, lexicon_state, saved_lexicon

# Decodes one layer (`coarse`, `fine` or `xpos`) for some words, given their rows in the batch and
# a log-prior (words or 1, labels) that is -inf for the labels ruled out.
Decoder = Callable[[str, Words, np.ndarray, np.ndarray], Decoded]

# Copies of more words' vectors need fresh pages, which cost more than the arithmetic.
_MAX_WORDS = 2000
_HELD_OUT_SHARE = 0.2


class Tagging(NamedTuple):
    """A layer's best labels and their probabilities, both (N,)."""

    labels: np.ndarray
    probs: np.ndarray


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
        self.coarse_map: str | Mapping[str, str] | None = coarse_map
        self.lexicon_setting = lexicon
        self.lexicon: Lexicon | None = None
        self.known_words: list[str] = []
        self.calibrations: dict[str, Calibration] = {}
        self.earlier_calibrations: dict[str, Calibration] = {}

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
        table = self.coarse_map
        if isinstance(table, str):
            table = read_coarse_map(Path(table)) if table else None
        self.tagset = Tagset.from_corpus(tags, table)
        self.known_words = sorted(
            set(corpus.words.forms[getattr(tags, self.tagset.column) != BLANK])
        )
        return tags

    def calibration_sentences(
        self, corpus: Batch, *, seed: int, max_words: float = MAX_HELD_OUT_WORDS
    ) -> np.ndarray:
        n_tagged = corpus.words.count(corpus.read(self.tagset.column) != BLANK)
        return hold_out(n_tagged, _HELD_OUT_SHARE, seed=seed, max_words=max_words)

    def calibrate(
        self, corpus: Batch, held_out: np.ndarray, decode: Decoder, *, optimism: float = 0.0
    ) -> dict[str, Tagging]:
        """Fit the probabilities on sentences that the decoder has not learned, and tag those.

        optimism: how much surer of itself the final tagger is than the decoder, in log-odds.
        """
        tagset, tags = self.tagset, corpus.tags()
        words, rows = corpus.words.select(held_out)
        tagged = self.tag(words, Tags.blank(len(words)), decode)
        answers = {
            "coarse": tagset.coarse_options,
            "fine": tagset.fine_options,
            "xpos": tagset.xpos_options,
        }
        for layer, (labels, probs) in tagged.items():
            gold = answers[layer](tags).labels()
            prior = self.earlier_calibrations.get(layer) or _usual_calibration(gold)
            known = gold[rows] >= 0
            slope, shift = prior.fitted(probs[known], (labels == gold[rows])[known])
            self.calibrations[layer] = Calibration(slope, shift - optimism)
        return tagged

    def held_out_labels(self, corpus: Batch, *, seed: int) -> np.ndarray | None:
        """(N,) the tags that our training corpus gets from a tagger like us that has not seen it.

        They index `labels`, with -1 where there is none. None if we cannot tell for any word.
        """
        return None

    def decoder(self, batch: Batch, known: Tags) -> Decoder:
        raise NotImplementedError

    def tag(self, words: Words, known: Tags, decode: Decoder) -> dict[str, Tagging]:
        """Each layer that we predict, around the `known` cells."""
        tagset = self.tagset
        layers = (
            ["coarse"] if self.coarse_only else ["coarse", "fine", *["xpos"][: len(tagset.xpos)]]
        )
        tagged = {
            layer: Tagging(np.zeros(len(words), dtype=np.int64), np.zeros(len(words)))
            for layer in layers
        }
        options = tagset.coarse_options(known) if self.coarse_only else tagset.fine_options(known)
        xpos_options = tagset.xpos_options(known) if "xpos" in tagged else None

        def keep(layer: str, rows: np.ndarray, best: np.ndarray, probs: np.ndarray) -> None:
            tagged[layer].labels[rows] = best
            tagged[layer].probs[rows] = probs[np.arange(len(rows)), best]

        for chunk, rows, prior in self._chunks(words, options):
            best, probs = decode("coarse" if self.coarse_only else "fine", chunk, rows, prior)
            if not self.coarse_only:
                keep("fine", rows, best, probs)
                best, probs = tagset.coarse_ids[best], probs @ tagset.coarse_matrix
            keep("coarse", rows, best, probs)
            if xpos_options:
                allowed = xpos_options.masks(rows)
                allowed &= tagset.xpos_fits[best] | ~allowed.all(1, keepdims=True)
                keep("xpos", rows, *decode("xpos", chunk, rows, log_mask(allowed)))
        return tagged

    def _chunks(
        self, words: Words, options: Options
    ) -> Iterator[tuple[Words, np.ndarray, np.ndarray]]:
        """Some sentences at a time, with their rows and the log-prior that `options` give."""
        priors = log_mask(options.allowed)
        for chunk, rows in words.chunks(min(MAX_CELLS // len(self.tagset), _MAX_WORDS)):
            yield chunk, rows, priors[options.kinds[rows]] if len(priors) > 1 else priors

    def _given_tags(self, batch: Batch) -> Tags:
        """The cells to keep. FEATS `_` is not one where the model is nearly sure of features."""
        given = batch.tags(given_only=True)
        is_bare = given.feats == NO_FEATURES
        if not is_bare.any():
            return given
        others = given._replace(feats=np.where(is_bare, BLANK, given.feats))
        if self.coarse_only or not any(self.tagset.feats):
            return others
        decode, chances = self.decoder(batch, others), np.zeros(len(is_bare))
        has_none = self.tagset.names["feats"] == NO_FEATURES
        for chunk, rows, prior in self._chunks(batch.words, self.tagset.fine_options(others)):
            chances[rows] = decode("fine", chunk, rows, prior).probabilities[:, has_none].sum(1)
        unfinished = unfinished_words(batch.sentences, given.feats, chances)
        batch.read_as("feats", np.where(unfinished, BLANK, batch.read("feats")))
        return batch.tags(given_only=True)

    def analyse(self, batch: Batch) -> Mapping[str, Column]:
        tagset = self.tagset
        known = Tags.blank(len(batch.words)) if self.overwrite else self._given_tags(batch)
        tagged = self.tag(batch.words, known, self.decoder(batch, known))

        def column(layer: str, side: str) -> Column:
            labels, probs = tagged[layer]
            return Column(
                tagset.names[side][labels], self.calibrations.get(layer, Calibration())(probs)
            )

        is_derived = tagset.column == "xpos"
        columns = {"coarse" if is_derived else "upos": column("coarse", "coarse_labels")}
        if is_derived and "fine" in tagged:
            columns["xpos"] = column("fine", "main")
        if any(tagset.feats) and "fine" in tagged:
            columns["feats"] = column("fine", "feats")
        if "xpos" in tagged:
            columns["xpos"] = column("xpos", "xpos")
        return columns

    def state(self) -> State:
        state = {
            "tagset": self.tagset.state(),
            "known_words": self.known_words,
            "calibrations": self.calibrations,
        }
        return state | lexicon_state(self.lexicon)

    def load_state(self, state: State) -> None:
        self.tagset = Tagset(**state["tagset"])
        self.known_words = state["known_words"]
        self.calibrations = {
            layer: Calibration(*line) for layer, line in state["calibrations"].items()
        }
        self.lexicon = saved_lexicon(state, self.lexicon_setting)


def _usual_calibration(labels: np.ndarray) -> Calibration:
    """What to expect of a tagger trained on those labels (N,), from experience with small corpora.

    The share of tags seen once foretells that of unseen ones (Good-Turing), which no model doubts.
    """
    counts = np.bincount(labels[labels >= 0])
    return Calibration(0.8, -0.2 - 5 * float((counts == 1).sum() / max(counts.sum(), 1)))


def log_mask(allowed: np.ndarray) -> np.ndarray:
    return np.where(allowed, np.float32(0), np.float32(-np.inf))
