"""What the three taggers share: the tagset, given tags as constraints, and the columns they set."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..core.calibration import MAX_HELD_OUT_WORDS, Calibration, hold_out
from ..core.storage import State
from ..core.words import BLANK, NO_FEATURES, Words
from ..documents.batch import Batch, Column
from ..formats.resources.coarse_map import read_coarse_map
from ..formats.resources.lexicon_setting import LexiconSetting, lexicon_state, saved_lexicon
from ..tagging.crf import MAX_CELLS, Decoded
from ..tagging.form_classes import FormClasses
from ..tagging.lexicon import Lexicon
from ..tagging.tagset import Options, Tags, Tagset
from ..tagging.unfinished_features import unfinished_words
from .base import FittedPipe, has_tags

# Decodes one layer (`coarse`, `fine` or `xpos`) for some words, given their rows in the batch and
# a log-prior (words or 1, labels) that is -inf for the labels ruled out.
Decoder = Callable[[str, Words, np.ndarray, np.ndarray], Decoded]

# Copies of more words' vectors need fresh pages, which cost more than the arithmetic.
_MAX_WORDS = 2000
HELD_OUT_SHARE = 0.2


class BestLabels(NamedTuple):
    """A layer's best labels and their probabilities, both (N,).

    The layers are `coarse`, `fine`, `feats` (numbered as in `Tagset.feats_ids`) and `xpos`. An
    XPOS tag is chosen among those that fit the coarse tag, so its probability is one of two
    factors. The other is in the layer `xpos_fits`: that the true coarse tag is one that it fits.
    """

    labels: np.ndarray
    probs: np.ndarray


class Tagger(FittedPipe):
    layer = "tags"
    coarse_only = False
    tagset: Tagset
    form_classes: FormClasses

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
        # How many words with known FEATS each main tag had.
        self._n_analysed: dict[str, int] = {}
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
        """Set `tagset`, `form_classes` and `known_words`, and return the corpus's tags."""
        tags = corpus.tags()
        table = self.coarse_map
        if isinstance(table, str):
            table = read_coarse_map(Path(table)) if table else None
        self.tagset = Tagset.from_corpus(tags, table)
        self.form_classes = FormClasses.from_corpus(corpus.sentences, tags, self.tagset)
        self._n_analysed = dict(Counter(getattr(tags, self.tagset.column)[tags.feats != BLANK]))
        self.known_words = sorted(
            set(corpus.words.forms[getattr(tags, self.tagset.column) != BLANK])
        )
        return tags

    def calibration_sentences(
        self, corpus: Batch, *, seed: int, max_words: float = MAX_HELD_OUT_WORDS
    ) -> np.ndarray:
        n_tagged = corpus.words.count(corpus.read(self.tagset.column) != BLANK)
        return hold_out(n_tagged, HELD_OUT_SHARE, seed=seed, max_words=max_words)

    def reset_calibrations(self, corpus: Batch) -> None:
        """Start from an earlier model's lines, or else from what such taggers usually need."""
        self.calibrations = {
            layer: self.earlier_calibrations.get(layer) or _usual_calibration(labels)
            for layer, labels in self._gold_labels(corpus.tags()).items()
        }

    def calibrate(
        self, corpus: Batch, held_out: np.ndarray, decode: Decoder, *, optimism: float = 0.0
    ) -> dict[str, BestLabels]:
        """Fit the probabilities on sentences that the decoder has not learned, and tag those.

        optimism: how much surer of itself the final tagger is than the decoder, in log-odds.
        """
        words, rows = corpus.words.select(held_out)
        blank, gold = Tags.blank(len(words)), self._gold_labels(corpus.tags().take(rows))
        tagged = self.tag(words, blank, self.form_classes.of(words, blank), decode)
        for layer, answers in gold.items():
            (labels, probs), known = tagged[layer], answers >= 0
            if layer == "xpos":  # Its line is for the words whose coarse tag leaves it open.
                known &= (gold["coarse"] < 0) | self.tagset.xpos_fits[gold["coarse"], labels]
            slope, shift = self.calibrations[layer].fitted(probs[known], (labels == answers)[known])
            self.calibrations[layer] = Calibration(slope, shift - optimism)
        return tagged

    def _gold_labels(self, tags: Tags) -> dict[str, np.ndarray]:
        """(N,) for each layer that we predict, with -1 where a word's cells do not tell."""
        tagset = self.tagset
        gold = {"coarse": tagset.coarse_options(tags).labels()}
        if not self.coarse_only:
            gold["fine"] = fine = tagset.fine_options(tags).labels()
            if any(tagset.feats):
                gold["feats"] = np.where(fine >= 0, tagset.feats_ids[fine], -1)
            if tagset.xpos:
                gold["xpos"] = tagset.xpos_options(tags).labels()
        return gold

    def held_out_labels(self, corpus: Batch, *, seed: int) -> np.ndarray | None:
        """(N,) the tags that our training corpus gets from a tagger like us that has not seen it.

        They index `labels`, with -1 where there is none. None if we cannot tell for any word.
        """
        return None

    def decoder(self, batch: Batch, known: Tags) -> Decoder:
        raise NotImplementedError

    def tag(
        self, words: Words, known: Tags, classes: np.ndarray, decode: Decoder
    ) -> dict[str, BestLabels]:
        """Each layer that we predict, around the `known` cells and the words' (N,) form classes."""
        tagset = self.tagset
        layers = ["coarse"]
        if not self.coarse_only:
            layers.append("fine")
            layers += ["feats"] if any(tagset.feats) else []
            layers += ["xpos", "xpos_fits"] if tagset.xpos else []
        tagged = {
            layer: BestLabels(np.zeros(len(words), dtype=np.int64), np.zeros(len(words)))
            for layer in layers
        }

        def keep(layer: str, rows: np.ndarray, best: np.ndarray, probs: np.ndarray) -> None:
            tagged[layer].labels[rows], tagged[layer].probs[rows] = best, probs

        xpos_options = tagset.xpos_options(known) if "xpos" in tagged else None
        for chunk, rows, prior in self._chunks(words, self._options(known, classes)):
            each = np.arange(len(rows))
            best, probs = decode("coarse" if self.coarse_only else "fine", chunk, rows, prior)
            if not self.coarse_only:
                keep("fine", rows, best, probs[each, best])
                if "feats" in tagged:
                    keep("feats", rows, tagset.feats_ids[best], tagset.feats_probs(probs, best))
                best, probs = tagset.coarse_ids[best], probs @ tagset.coarse_matrix
            keep("coarse", rows, best, probs[each, best])
            if xpos_options:
                allowed = xpos_options.masks(rows)
                fitting = self.form_classes.xpos_masks[classes[rows], best]
                allowed &= fitting | ~allowed.all(1, keepdims=True)
                xpos, xpos_probs = decode("xpos", chunk, rows, log_mask(allowed))
                keep("xpos", rows, xpos, xpos_probs[each, xpos])
                keep("xpos_fits", rows, xpos, (probs * tagset.xpos_fits.T[xpos]).sum(1))
        return tagged

    def _options(self, known: Tags, classes: np.ndarray) -> Options:
        """The labels of the first layer that we decode."""
        options = self.form_classes.narrow(self.tagset.fine_options(known), classes)
        return self.tagset.coarsened(options) if self.coarse_only else options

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
        options = self._options(others, self.form_classes.of(batch.words, others))
        for chunk, rows, prior in self._chunks(batch.words, options):
            chances[rows] = decode("fine", chunk, rows, prior).probabilities[:, has_none].sum(1)
        # A tag that had features on all of five words may well have none on the sixth.
        counts = [self._n_analysed.get(tag, np.inf) for tag in getattr(given, self.tagset.column)]
        chances = np.maximum(chances, 1 / (np.array(counts) + 2))
        unfinished = unfinished_words(batch.sentences, given.feats, chances)
        batch.read_as("feats", np.where(unfinished, BLANK, batch.read("feats")))
        return batch.tags(given_only=True)

    def analyse(self, batch: Batch) -> Mapping[str, Column]:
        tagset = self.tagset
        known = Tags.blank(len(batch.words)) if self.overwrite else self._given_tags(batch)
        classes = self.form_classes.of(batch.words, known)
        tagged = self.tag(batch.words, known, classes, self.decoder(batch, known))

        def chances(layer: str, line: str) -> np.ndarray:
            return self.calibrations.get(line, Calibration())(tagged[layer].probs)

        is_derived = tagset.column == "xpos"
        coarse = tagset.names["coarse_labels"][tagged["coarse"].labels]
        columns = {"coarse" if is_derived else "upos": Column(coarse, chances("coarse", "coarse"))}
        if is_derived and "fine" in tagged:
            main = tagset.names["main"][tagged["fine"].labels]
            columns["xpos"] = Column(main, chances("fine", "fine"))
        if "feats" in tagged:
            feats = tagset.names["feats"][tagged["fine"].labels]
            # A model of format 1 has no line for FEATS alone.
            line = "feats" if "feats" in self.calibrations else "fine"
            columns["feats"] = Column(feats, chances("feats", line))
            # It is written first: on tokens that show new tags, it would seem to have been edited.
            columns = {"fine": Column(feats.copy(), chances("fine", "fine"))} | columns
        if "xpos" in tagged:
            probs = np.where(coarse == known.upos, 1, chances("xpos_fits", "coarse"))
            if not tagset.xpos_is_copy:
                probs *= chances("xpos", "xpos")
            columns["xpos"] = Column(tagset.names["xpos"][tagged["xpos"].labels], probs)
        if classes.any():
            self.form_classes.override(columns, classes)
        return columns

    def state(self) -> State:
        state = {
            "tagset": self.tagset.state(),
            "form_classes": self.form_classes.state(),
            "known_words": self.known_words,
            "n_analysed": self._n_analysed,
            "calibrations": self.calibrations,
        }
        return state | lexicon_state(self.lexicon)

    def load_state(self, state: State) -> None:
        self.tagset = Tagset(**state["tagset"])
        self.known_words = state["known_words"]
        self._n_analysed = state.get("n_analysed", {})
        if "form_classes" in state:
            self.form_classes = FormClasses(self.tagset, **state["form_classes"])
        else:
            self.form_classes = FormClasses.from_tagset(self.tagset, self.known_words)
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
