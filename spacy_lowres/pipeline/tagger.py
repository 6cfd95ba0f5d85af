"""What the three taggers share: the tagset, given tags as constraints, and the columns they set."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..core.calibration import Calibration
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
from .base import FittedPipe, has_tags, load_calibrations

# Decodes one layer (`coarse`, `fine` or `xpos`) for some words, given their rows in the batch and
# a log-prior (words or 1, labels) that is -inf for the labels ruled out.
Decoder = Callable[[str, Words, np.ndarray, np.ndarray], Decoded]

# With more words at a time, allocating memory for their vectors costs more than the arithmetic.
_MAX_WORDS = 2000


class BestLabels(NamedTuple):
    """A layer's best labels and their probabilities, both (N,).

    The layers are `coarse`, `fine`, `feats` (numbered as in `Tagset.feats_ids`), `xpos` and
    `xpos_fits`. XPOS is chosen among the tags that fit the predicted coarse tag, so it is right
    with the probability in `xpos` times that in `xpos_fits`: that it fits the true coarse tag.
    """

    labels: np.ndarray
    probs: np.ndarray


class Tagger(FittedPipe):
    """A tagger but for its model, which a subclass trains in `fit` and offers in `decoder`."""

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
        lexicon: LexiconSetting,
    ) -> None:
        super().__init__(name, overwrite=overwrite, scorer=scorer)
        # A file's name. `train` may put the table itself here instead.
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

    @property
    def first_layer(self) -> str:
        """The layer that is decoded first. The others follow from it, or are constrained by it."""
        return "coarse" if self.coarse_only else "fine"

    def can_learn(self, corpus: Batch) -> bool:
        return has_tags(corpus)

    def learn_labels(self, corpus: Batch) -> None:
        """Set `tagset`, `form_classes` and `known_words` from the corpus."""
        tags = corpus.tags()
        table = self.coarse_map
        if isinstance(table, str):
            table = read_coarse_map(Path(table)) if table else None
        self.tagset = Tagset.from_corpus(tags, table)
        self.form_classes = FormClasses.from_corpus(corpus.sentences, tags, self.tagset)
        main_tags = getattr(tags, self.tagset.column)
        self._n_analysed = dict(Counter(main_tags[tags.feats != BLANK]))
        self.known_words = sorted(set(corpus.words.forms[main_tags != BLANK]))

    def reset_calibrations(self, corpus: Batch) -> None:
        """Start from an earlier model's calibrations, or else from what such taggers need."""
        self.calibrations = {
            layer: self.earlier_calibrations.get(layer) or _usual_calibration(labels)
            for layer, labels in self._gold_labels(corpus.tags()).items()
        }

    def calibrate(
        self, corpus: Batch, held_out: np.ndarray, decode: Decoder, *, optimism: float = 0.0
    ) -> dict[str, BestLabels]:
        """Tag the held-out sentences, fit the calibrations on them, and return their tags.

        optimism: how much surer of itself the final tagger is than the decoder, in log-odds.
        """
        words, rows = corpus.words.select(held_out)
        blank, gold = Tags.blank(len(words)), self._gold_labels(corpus.tags().take(rows))
        tagged = self.tag(words, blank, self.form_classes.of(words, blank), decode)
        for layer, answers in gold.items():
            (labels, probs), known = tagged[layer], answers >= 0
            if layer == "xpos":  # Errors of the coarse tag are counted in `xpos_fits` instead.
                known &= (gold["coarse"] < 0) | self.tagset.xpos_fits[gold["coarse"], labels]
            slope, shift = self.calibrations[layer].fitted(probs[known], (labels == answers)[known])
            self.calibrations[layer] = Calibration(slope, shift - optimism)
        return tagged

    def _gold_labels(self, tags: Tags) -> dict[str, np.ndarray]:
        """(N,) the gold labels of each layer that we predict, with -1 where they are unknown."""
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
        """(N,) tags for the training corpus from a model that was not trained on those words.

        They index `labels`, with -1 for a word that has none. None means that no word has one.
        """
        raise NotImplementedError

    def decoder(self, batch: Batch, known: Tags) -> Decoder:
        raise NotImplementedError

    def tag(
        self, words: Words, known: Tags, classes: np.ndarray, decode: Decoder
    ) -> dict[str, BestLabels]:
        """Predict each layer, in keeping with the `known` cells and the (N,) form `classes`."""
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
            best, probs = decode(self.first_layer, chunk, rows, prior)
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
        """The labels that each word may have in `first_layer`."""
        options = self.form_classes.narrow(self.tagset.fine_options(known), classes)
        return self.tagset.coarsened(options) if self.coarse_only else options

    def _chunks(
        self, words: Words, options: Options
    ) -> Iterator[tuple[Words, np.ndarray, np.ndarray]]:
        """Yield a few sentences at a time, with their rows and the log-prior from `options`."""
        priors = log_mask(options.allowed)
        for chunk, rows in words.chunks(min(MAX_CELLS // len(self.tagset), _MAX_WORDS)):
            yield chunk, rows, priors[options.kinds[rows]] if len(priors) > 1 else priors

    def _given_tags(self, batch: Batch) -> Tags:
        """The cells to keep. FEATS `_` counts as blank where the word surely has features."""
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
        # A few examples of a tag cannot rule out empty FEATS, so the chance is at least 1/(n+2).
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

        def chances(layer: str, calibration: str) -> np.ndarray:
            return self.calibrations.get(calibration, Calibration())(tagged[layer].probs)

        is_derived = tagset.column == "xpos"
        coarse = tagset.names["coarse_labels"][tagged["coarse"].labels]
        columns = {"coarse" if is_derived else "upos": Column(coarse, chances("coarse", "coarse"))}
        if is_derived and "fine" in tagged:
            main = tagset.names["main"][tagged["fine"].labels]
            columns["xpos"] = Column(main, chances("fine", "fine"))
        if "feats" in tagged:
            feats = tagset.names["feats"][tagged["fine"].labels]
            # A model of format 1 has no calibration for FEATS alone.
            calibration = "feats" if "feats" in self.calibrations else "fine"
            columns["feats"] = Column(feats, chances("feats", calibration))
            # `fine` must be written first, or the tokens' new tags would look like a user's edits.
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
        self.calibrations = load_calibrations(state["calibrations"])
        self.lexicon = saved_lexicon(state, self.lexicon_setting)


def _usual_calibration(labels: np.ndarray) -> Calibration:
    """The calibration that a tagger trained on those labels (N,) usually needs.

    The share of tags seen once estimates that of unseen tags (Good-Turing), which a model ignores.
    """
    counts = np.bincount(labels[labels >= 0])
    return Calibration(0.8, -0.2 - 5 * float((counts == 1).sum() / max(counts.sum(), 1)))


def log_mask(allowed: np.ndarray) -> np.ndarray:
    return np.where(allowed, np.float32(0), np.float32(-np.inf))
