"""What the three taggers share: the tagset, given tags as constraints, and the columns they set.

A tagger that was fitted after others multiplies its distribution with theirs.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc

from ..core.calibration import MAX_HELD_OUT_WORDS, NO_UPDATES, Calibration, Updates
from ..core.errors import LowresError
from ..core.storage import State
from ..core.words import BLANK, NO_FEATURES, Words
from ..documents.batch import Batch, Column
from ..formats.resources.coarse_map import read_coarse_map
from ..formats.resources.lexicon_setting import LexiconSetting, lexicon_state, saved_lexicon
from ..tagging.crf import Decoded
from ..tagging.form_classes import FormClasses
from ..tagging.lexicon import Lexicon
from ..tagging.optional_xpos import OptionalXpos
from ..tagging.product import Opinion, multiply
from ..tagging.tag_decoding import best_tags, chunks_with_priors, ranked_tags
from ..tagging.tagset import Tags, Tagset
from ..tagging.unfinished_features import unfinished_words
from .base import (
    FITTED,
    FittedPipe,
    Predictions,
    calibration_sentences,
    has_tags,
    load_calibrations,
)
from .tag_notes import Note, Origin, leave_note, origin_of, read_note
from .training_run import TrainingRun


class HeldOutTagging(NamedTuple):
    """What the taggers up to one make of sentences that they have not been trained on.

    opinion: their product, whose decoder takes the words' rows in the corpus.
    tags: (N,) its tags for the corpus, which are blank outside those sentences.
    """

    sentences: np.ndarray
    opinion: Opinion
    tags: Tags


class Tagger(FittedPipe):
    """A tagger but for its model, which a subclass trains in `fit` and offers in `opinion`.

    weight: how much it counts in a product of taggers.
    place, is_followed: how many taggers were before it in training, and whether any was after it.
    """

    layer = "tags"
    coarse_only = False
    tagset: Tagset
    form_classes: FormClasses
    optional_xpos: OptionalXpos

    def __init__(
        self,
        *arguments: Any,
        weight: float,
        coarse_map: str | None,
        lexicon: LexiconSetting,
        **settings: Any,
    ) -> None:
        super().__init__(*arguments, **settings)
        if not 0 <= weight < np.inf:
            raise LowresError(f"A tagger's weight must be 0 or more, not {weight}.")
        self.weight, self.place, self.is_followed = weight, 0, False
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
        """The coarse tags, or else the fine tags and then any other XPOS tags."""
        if not self.known_words:
            return ()
        tagset = self.tagset
        labels = tagset.coarse_labels if self.coarse_only else [*tagset.labels, *tagset.xpos]
        return tuple(dict.fromkeys(labels))

    def can_learn(self, corpus: Batch) -> bool:
        return has_tags(corpus)

    def tagset_of(self, tags: Tags) -> Tagset:
        table = self.coarse_map
        if isinstance(table, str):
            table = read_coarse_map(Path(table)) if table else None
        return Tagset.from_corpus(tags, table)

    def learn_labels(self, corpus: Batch) -> None:
        """Set `tagset`, `form_classes`, `optional_xpos` and `known_words` from the corpus."""
        tags = corpus.tags()
        self.tagset, self.earlier_calibrations = self.tagset_of(tags), {}
        self.form_classes = FormClasses.from_corpus(corpus.sentences, tags, self.tagset)
        self.optional_xpos = OptionalXpos.from_corpus(corpus.sentences, tags, self.tagset)
        main_tags = getattr(tags, self.tagset.column)
        self._n_analysed = dict(Counter(main_tags[tags.feats != BLANK]))
        self.known_words = sorted(set(corpus.words.forms[main_tags != BLANK]))

    def held_out(self, corpus: Batch, run: TrainingRun) -> np.ndarray:
        # A corrector learns from our errors, and needs all that it can get.
        is_corrected = any(getattr(pipe, "corrects_tags", False) for pipe in run.after(self))
        limit = np.inf if is_corrected else MAX_HELD_OUT_WORDS
        return calibration_sentences(corpus, self.tagset.column, seed=run.seed, max_words=limit)

    def calibrate(
        self,
        corpus: Batch,
        run: TrainingRun,
        held_out: np.ndarray,
        opinion: Opinion | None,
        *,
        optimism: float = 0.0,
    ) -> None:
        """Join the earlier taggers, and calibrate the product on the held-out sentences.

        opinion: ours of the corpus, from a model that was not trained on those sentences.
        optimism: how much surer of itself the final tagger is than that model, in log-odds.
        """
        earlier = [p for p in run.before(self) if isinstance(p, Tagger) and p.status == FITTED]
        self.place = max((tagger.place + 1 for tagger in earlier), default=0)
        for tagger in earlier:
            tagger.is_followed = True
        if opinion and (left := next(filter(None, map(run.taggings.get, earlier)), None)):
            held_out = np.intersect1d(held_out, left.sentences)
            opinion = multiply(left.opinion.as_left(), opinion)
        lead = opinion.tagger if opinion else self
        gold = lead._gold_labels(corpus.tags())
        self.calibrations = {
            layer: self.earlier_calibrations.get(layer) or _usual_calibration(labels)
            for layer, labels in gold.items()
        }
        if not opinion or not len(held_out):
            return
        words, rows = corpus.words.select(held_out)
        blank, decode = Tags.blank(len(words)), opinion.decode
        of_selection = opinion._replace(
            decode=lambda layer, words, places, *rest: decode(layer, words, rows[places], *rest)
        )
        classes = lead.form_classes.of(words, blank)
        tagged = best_tags(of_selection, lead.form_classes, words, blank, classes)
        for layer, all_answers in gold.items():
            (labels, probs), answers = tagged[layer], all_answers[rows]
            known, is_right = answers >= 0, labels == answers
            if known.any():
                run.report(**dict.fromkeys(lead._score_names(layer), float(is_right[known].mean())))
            if layer == "xpos":  # Errors of the coarse tag are counted in `xpos_fits` instead.
                coarse = gold["coarse"][rows]
                known &= (coarse < 0) | lead.tagset.xpos_fits[coarse, labels]
            slope, shift = self.calibrations[layer].fitted(probs[known], is_right[known])
            self.calibrations[layer] = Calibration(slope, shift - optimism)
        labels = np.full(len(corpus.words), -1)
        labels[rows] = tagged[opinion.first_layer].labels
        tags = lead.tagset.cells(labels, coarse_only=lead.coarse_only)
        run.taggings[self] = HeldOutTagging(held_out, opinion, tags)

    def _gold_labels(self, tags: Tags) -> dict[str, np.ndarray]:
        """(N,) the gold labels of each layer that we write, with -1 where they are unknown."""
        tagset = self.tagset
        gold = {"coarse": tagset.coarse_options(tags).labels()}
        if not self.coarse_only:
            fine = tagset.fine_options(tags).labels()
            if tagset.has_feats or tagset.column == "xpos":
                gold["fine"] = fine
            if tagset.has_feats:
                gold["feats"] = np.where(fine >= 0, tagset.feats_ids[fine], -1)
            if tagset.xpos:
                gold["xpos"] = tagset.xpos_options(tags).labels()
        return gold

    def _score_names(self, layer: str) -> list[str]:
        """The scores that are a layer's accuracy."""
        names = {"fine": ["fine_acc"], "feats": ["morph_acc"], "xpos": ["tag_acc"]}
        return names.get(layer, ["pos_acc"] if self.tagset.column == "upos" else [])

    def held_out_tags(self, corpus: Batch, run: TrainingRun) -> Tags | None:
        """(N,) tags for the training corpus from models that were not trained on those words.

        A word that has none is blank. None means that no word has any.
        """
        return run.taggings[self].tags if self in run.taggings else None

    def opinion(self, batch: Batch, known: Tags) -> Opinion:
        """Our own opinion of a batch, whose `known` cells are to be kept."""
        raise NotImplementedError

    def _given_tags(self, batch: Batch) -> Tags:
        """The cells to keep. FEATS `_` counts as blank where the word surely has features."""
        given = batch.tags(given_only=True)
        is_bare = given.feats == NO_FEATURES
        if not is_bare.any():
            return given
        others = given._replace(feats=np.where(is_bare, BLANK, given.feats))
        if self.coarse_only or not self.tagset.has_feats:
            return others
        opinion, chances = self.opinion(batch, others), np.zeros(len(is_bare))
        has_none = self.tagset.names["feats"] == NO_FEATURES
        known = self.form_classes, batch.words, others, self.form_classes.of(batch.words, others)
        for chunk, rows, prior in chunks_with_priors(opinion, *known):
            probs = opinion.decode("fine", chunk, rows, prior).probabilities
            chances[rows] = probs[:, has_none].sum(1)
        # A few examples of a tag cannot rule out empty FEATS, so the chance is at least 1/(n+2).
        counts = [self._n_analysed.get(tag, np.inf) for tag in getattr(given, self.tagset.column)]
        chances = np.maximum(chances, 1 / (np.array(counts) + 2))
        unfinished = unfinished_words(batch.sentences, given.feats, chances)
        batch.read_as("feats", np.where(unfinished, BLANK, batch.read("feats")))
        return batch.tags(given_only=True)

    @property
    def _is_factor(self) -> bool:
        """Whether we were fitted as one of several taggers."""
        return self.place > 0 or self.is_followed

    def _builds_on(self, origin: Origin) -> bool:
        """Whether a note is from our fellow taggers, and not from an earlier run of a pipeline."""
        if self.place in origin.places:
            return False
        ours, theirs = self.orthography, origin.tagger.orthography
        return origin.places[-1] < self.place or bool(
            ours and theirs and ours.digest == theirs.digest
        )

    def batches(self, docs: list[Doc]) -> Iterable[list[Doc]]:
        """Keep Docs apart that have different notes, so that none depends on its batch."""
        return (list(group) for _, group in groupby(docs, origin_of)) if self._is_factor else [docs]

    def _product(self, batch: Batch) -> tuple[Tags, Opinion, tuple[int, ...]]:
        """The cells to keep, the opinion of the taggers up to us, and the places of those."""
        known = self._known_tags(batch)
        opinion = self.opinion(batch, known)
        places: tuple[int, ...] = (self.place,)
        if self._is_factor and (note := read_note(batch.docs)) and self._builds_on(note.origin):
            places = note.origin.places + places
            opinion = multiply(self._opinion_in(note, batch, known, opinion.updates), opinion)
        lead = opinion.tagger
        if (
            lead is not self
            and opinion.tagset.has_feats
            and not (self.overwrite or lead.coarse_only)
        ):
            known = lead._given_tags(batch)  # Only it can tell which FEATS are unfinished.
        return known, opinion, places

    def likeliest(self, doc: Doc, layer: str, word: int) -> list[str]:
        batch = self.batch_of([doc])
        known, opinion, _ = self._product(batch)
        return ranked_tags(opinion, opinion.tagger.form_classes, batch.words, known, layer, word)

    def predict_batch(self, batch: Batch) -> Predictions:
        known, opinion, places = self._product(batch)
        lead, updates, probs = opinion.tagger, opinion.updates, None
        if self.is_followed:
            probs = np.empty((len(batch.words), opinion.n_labels), dtype=np.float32)
            opinion = opinion.recording(probs)
        calibrations = {
            layer: calibration.towards(_updated_calibration(updates), 1 - updates.fitted_share)
            for layer, calibration in (lead.calibrations | self.calibrations).items()
        }
        columns = lead._columns(batch, known, opinion, calibrations)
        own = Note(Origin(places, lead, opinion.weight, updates), probs)
        return Predictions(
            batch, columns, own if self._is_factor or updates != NO_UPDATES else None
        )

    def set_annotations(self, docs: Sequence[Doc], predictions: Predictions) -> None:
        super().set_annotations(docs, predictions)
        leave_note(predictions.batch, predictions.note)

    def _known_tags(self, batch: Batch) -> Tags:
        return Tags.blank(len(batch.words)) if self.overwrite else self._given_tags(batch)

    def _opinion_in(self, note: Note, batch: Batch, known: Tags, own: Updates) -> Opinion:
        """The earlier taggers' opinion. What the note lacks, such as XPOS, is decoded again."""
        (_, lead, weight, updates), probs = note
        if probs is not None and self.overwrite and not lead.overwrite:
            # They kept the very tags that we replace.
            probs[np.any([cells != BLANK for cells in batch.tags(given_only=True)], 0)] = 1
        if probs is not None and own != NO_UPDATES:
            # Updates have taught us tags for these forms that the earlier taggers rule out.
            taught = set(self.form_classes.learned) - set(lead.form_classes.learned)
            probs[np.array([form in taught for form in batch.words.forms], dtype=bool)] = 1

        def decode(
            layer: str, words: Words, rows: np.ndarray, prior: np.ndarray, power: float = 1.0
        ) -> Decoded:
            return lead.opinion(batch, known).decode(layer, words, rows, prior, power)

        return Opinion(lead.tagset, lead.coarse_only, decode, weight, updates, lead).as_left(probs)

    def _columns(
        self, batch: Batch, known: Tags, opinion: Opinion, calibrations: Mapping[str, Calibration]
    ) -> Mapping[str, Column]:
        tagset = self.tagset
        classes = self.form_classes.of(batch.words, known)
        tagged = best_tags(opinion, self.form_classes, batch.words, known, classes)

        def chances(layer: str, calibration: str) -> np.ndarray:
            return calibrations.get(calibration, Calibration())(tagged[layer].probs)

        is_derived = tagset.column == "xpos"
        coarse = tagset.names["coarse_labels"][tagged["coarse"].labels]
        columns = {"coarse" if is_derived else "upos": Column(coarse, chances("coarse", "coarse"))}
        if is_derived and "fine" in tagged:
            main = tagset.names["main"][tagged["fine"].labels]
            columns["xpos"] = Column(main, chances("fine", "fine"))
        if "feats" in tagged:
            feats = tagset.names["feats"][tagged["fine"].labels]
            # A model of format 1 has no calibration for FEATS alone.
            calibration = "feats" if "feats" in calibrations else "fine"
            columns["feats"] = Column(feats, chances("feats", calibration))
            # `fine` must be written first, or the tokens' new tags would look like a user's edits.
            columns = {"fine": Column(feats.copy(), chances("fine", "fine"))} | columns
        if "xpos" in tagged:
            probs = np.where(coarse == known.upos, 1, chances("xpos_fits", "coarse"))
            if not tagset.xpos_is_copy:
                probs *= chances("xpos", "xpos")
            xpos = tagset.names["xpos"][tagged["xpos"].labels]
            blank_chances = self.optional_xpos.blank_chances[tagged["fine"].labels]
            has_none = blank_chances > 0.5
            xpos[has_none] = BLANK
            probs = np.where(has_none, blank_chances, probs * (1 - blank_chances))
            columns["xpos"] = Column(xpos, probs)
        if classes.any():
            self.form_classes.override(columns, classes)
        return columns

    def state(self) -> State:
        state = {
            "tagset": self.tagset.state(),
            "form_classes": self.form_classes.state(),
            "optional_xpos": self.optional_xpos.rows,
            "known_words": self.known_words,
            "n_analysed": self._n_analysed,
            "calibrations": self.calibrations,
            "place": self.place,
            "is_followed": self.is_followed,
        }
        return state | lexicon_state(self.lexicon)

    def load_state(self, state: State) -> None:
        self.tagset = Tagset(**state["tagset"])
        self.known_words = state["known_words"]
        self._n_analysed = state.get("n_analysed", {})
        self.optional_xpos = OptionalXpos(self.tagset, state.get("optional_xpos", ()))
        if "form_classes" in state:
            self.form_classes = FormClasses(self.tagset, **state["form_classes"])
        else:
            self.form_classes = FormClasses.from_tagset(self.tagset, self.known_words)
        self.calibrations = load_calibrations(state["calibrations"])
        # The taggers of format 1 were trained and calibrated apart.
        self.place, self.is_followed = state.get("place", 0), state.get("is_followed", False)
        self.lexicon = saved_lexicon(state, self.lexicon_setting)


def _usual_calibration(labels: np.ndarray) -> Calibration:
    """The calibration that a tagger trained on those labels (N,) usually needs.

    The share of tags seen once estimates that of unseen tags (Good-Turing), which a model ignores.
    """
    counts = np.bincount(labels[labels >= 0])
    return Calibration(0.8, -0.2 - 5 * float((counts == 1).sum() / max(counts.sum(), 1)))


def _updated_calibration(updates: Updates) -> Calibration:
    """The calibration that a network usually needs if it has learned all it knows from updates."""
    return Calibration(1.0, 0.5 - 0.25 * updates.log_passes)
