"""Split words into morphemes and gloss them.

1. `alignment` finds how each training word spells its morphemes, and `inventory` counts that.
2. `lattice` offers a word the analyses that it had in training, and the best others.
3. A `ranker` chooses among them by their `features`, with the translation's `evidence`.
4. `tag_evidence` reweighs them by any tags that are given or likely.
5. A second ranker looks in the translation for the glosses of `new_stems`.

Marks of `punctuation` are set aside first, and glossed by a table.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ..core.calibration import Calibration
from ..core.errors import LowresError
from ..core.garbage_collection import collector_paused
from ..core.memo import Memo
from ..core.storage import BuiltFromState, State
from ..core.words import BLANK, Words, blanks, has_alphanumeric
from . import features, new_stems
from .calibrations import Calibrations
from .candidates import Candidates
from .decoding import Reading, decode
from .inventory import Stem
from .jackknife import Corpus, fit_rankers
from .knowledge import Knowledge
from .punctuation import MarkGlosses, Text
from .ranker import Ranker
from .spelling import find_letter_marks
from .tag_evidence import weigh_given_tags
from .tiers import Morph, Morphs, read_tiers, with_tags, write_tiers

_BATCH_WORDS = 2000
# By how many log-odds a tagger must be surer than we are to overrule us, if none of the tagged
# words were glossed, and if all were.
_TAGGER_LEADS = (-1.5, 2.0)


class Tiers(NamedTuple):
    """Arrays of strings (N,) such as `mira-ta`, `run-PST` and `v-tns`. Any may be missing.

    A cell may be blank, or have `_` or `***` for one of its morphemes. One is ignored if it has
    another number of parts than the word's morphemes.
    """

    morphemes: np.ndarray | None = None
    glosses: np.ndarray | None = None
    tags: np.ndarray | None = None

    def read(self, size: int) -> list[Morphs]:
        cells = list(zip(*(blanks(size) if tier is None else tier for tier in self), strict=True))
        morphs = {own: read_tiers(*own) for own in set(cells)}
        return [morphs[own] for own in cells]


class Analysis(NamedTuple):
    """A word's tiers. A tier that the corpus lacks is blank.

    prob: the chance that the whole gloss is right, which is 0 if it has a `***`. If the corpus has
        no glosses, it is the chance that the morphemes are right.
    morphemes_prob, tags_prob: the chance that those are right, whatever the gloss. It is 0 for a
        tier that is blank or has a gap.
    """

    morphemes: str
    gloss: str
    tags: str
    prob: float
    morphemes_prob: float
    tags_prob: float


class Glosser(BuiltFromState):
    """A fitted model. Make one with `fit`, or from the `state()` of another.

    The state has the training words with their counts, and phrases only if they recur.
    """

    def __init__(self, state: State) -> None:
        self._state = state
        with collector_paused():
            self._knowledge = Knowledge.from_state(state["knowledge"])
        self._marks = MarkGlosses(state["marks"])
        self._stem_glosses = new_stems.StemGlosses(self._knowledge)
        self._ranker = Ranker(state["ranker"], features.N_NUMBERS)
        self._guesser = Ranker(state["guesser"], new_stems.N_NUMBERS)
        self._calibrations = Calibrations(*(Calibration(*line) for line in state["calibrations"]))
        self._mark_analyses = Memo(self._analyse_mark)
        self.has_morphemes: bool = state["has_morphemes"]
        self.has_glosses: bool = state["has_glosses"]
        self.has_tags: bool = self._knowledge.inventory.tags.has_tags

    @property
    def glosses(self) -> set[str]:
        """The glosses of the morphemes in the corpus and the dictionary."""
        return set(self._knowledge.inventory.glosses) - {BLANK}

    @classmethod
    def fit(
        cls,
        words: Words,
        tiers: Tiers,
        translations: Sequence[str] | None = None,
        *,
        dictionary: Sequence[Stem] = (),
        seed: int = 0,
    ) -> Self:
        """Learn from the words that have morphemes or glosses. `translations` (S,) may be blank."""
        read = tiers.read(len(words))
        cells = [own if any(morph.form or morph.gloss for morph in own) else () for own in read]
        done = dict.fromkeys(pair for pair in zip(words.forms, cells, strict=True) if pair[1])
        letter_marks = find_letter_marks(done)
        text = Text.from_words(words, _texts(words, translations), letter_marks)
        gold = [cells[row] for row in text.rows]
        if not any(gold):
            raise LowresError("No word has morphemes or a gloss to learn from.")
        dictionary = [stem for stem in dictionary if stem.form]
        with collector_paused():
            corpus = Corpus(text, gold)
            folds, halves = corpus.folds(dictionary, seed), corpus.halves(dictionary, seed)
            calibrations = Calibrations.fit(folds, halves, seed)
            ranker, guesser = fit_rankers(folds, halves, seed)
            knowledge = Knowledge.fit(corpus.sentences, corpus.translations, dictionary)
        return cls(
            {
                "knowledge": knowledge.state(),
                "letter_marks": letter_marks,
                "marks": MarkGlosses.fit(words, cells).state(),
                "ranker": ranker.state(),
                "guesser": guesser.state(),
                "calibrations": calibrations,
                "share_glossed": _share_glossed(read),
                "has_morphemes": any(morph.form for morphs in gold for morph in morphs),
                "has_glosses": any(morph.gloss for morphs in gold for morph in morphs),
            }
        )

    def analyses(
        self,
        words: Words,
        translations: Sequence[str] | None = None,
        *,
        given: Tiers | None = None,
        likely_tags: tuple[np.ndarray, np.ndarray] | None = None,
        n: int = 1,
    ) -> list[list[Analysis]]:
        """Return up to `n` analyses of each word, the best first, that keep what is `given`.

        They differ in their glosses. A mark of punctuation gets one, or none if the corpus leaves
        it blank.

        likely_tags: a tagger's best tags for each word (N,), such as `v-tns`, and their
            probabilities (N,). Where it is surer than we are, the analyses are made to fit them.
        """
        morphs: list[Morphs] = [()] * len(words) if given is None else given.read(len(words))
        texts = _texts(words, translations)
        analyses = self._analyses(words, texts, morphs, n)
        if likely_tags is None or not self.has_tags:
            return analyses
        tags, probs = (own.tolist() for own in likely_tags)
        # The more of the tagger's corpus we have learned from too, the less it can tell us.
        lead = np.interp(self._state["share_glossed"], (0, 1), _TAGGER_LEADS)
        weighed = Calibration(shift=-lead)(likely_tags[1]).tolist()
        overruled = np.zeros(len(words), bool)
        for row, own in enumerate(analyses):
            if not (own and tags[row] and probs[row]):
                continue
            if tags[row] == own[0].tags:
                own[0] = own[0]._replace(tags_prob=max(own[0].tags_prob, probs[row]))
            elif weighed[row] > own[0].tags_prob and (
                tagged := _with_likely_tags(morphs[row], tags[row])
            ):
                morphs[row], overruled[row] = tagged, has_alphanumeric(words.forms[row])
        sentences = np.flatnonzero(words.count(overruled))
        again, rows = words.select(sentences)
        found = self._analyses(
            again, [texts[i] for i in sentences.tolist()], [morphs[i] for i in rows], n
        )
        for row, own in zip(rows.tolist(), found, strict=True):
            if overruled[row]:
                analyses[row] = [_provided(analysis, probs[row]) for analysis in own]
        return analyses

    def _analyses(
        self, words: Words, texts: Sequence[str], morphs: list[Morphs], n: int
    ) -> list[list[Analysis]]:
        text = Text.from_words(words, texts, self._state["letter_marks"])
        analyses: list[list[Analysis]] = [[] for _ in morphs]
        with collector_paused():
            for batch in text.batches(_BATCH_WORDS):
                rows = batch.rows.tolist()
                candidates = Candidates(self._knowledge, batch, [morphs[i] for i in rows])
                probs = self._ranker.probs(features.describe(candidates))
                probs = weigh_given_tags(candidates, probs)
                readings = decode(candidates, probs, self._stem_glosses, self._guesser, n)
                for row, own in zip(
                    rows, self._calibrated(readings, candidates.given), strict=True
                ):
                    analyses[row] = own
        for row, form in enumerate(words.forms):
            if not has_alphanumeric(form):
                analyses[row] = list(self._mark_analyses[form, morphs[row]])
        return analyses

    def _analyse_mark(self, query: tuple[str, Morphs]) -> list[Analysis]:
        mark, given = query
        usual, prob = self._marks.analyse(mark)
        if len(given) == 1:
            form, gloss, tag, _, _ = given[0]
            usual = Morph(form or usual.form, gloss or usual.gloss, tag or usual.tag)
        morphs = given if len(given) > 1 else (usual,)
        if not any(morph.form or morph.gloss for morph in morphs):
            return []
        return [self._present(morphs, given, (prob, prob, prob))]

    def _calibrated(
        self, readings: list[list[Reading]], given: Sequence[Morphs]
    ) -> list[list[Analysis]]:
        probs = self._calibrations.apply([reading for own in readings for reading in own])
        analyses = []
        for own, known in zip(readings, given, strict=True):
            found, rest = [], 1.0
            for reading in own:
                analysis = self._present(reading.morphs, known, next(probs))
                found.append(analysis if analysis.prob <= rest else analysis._replace(prob=rest))
                rest -= found[-1].prob
            analyses.append(found)
        return analyses

    def _present(self, morphs: Morphs, given: Morphs, probs: tuple[float, ...]) -> Analysis:
        """`probs` are those of the gloss, the morphemes and the tags."""
        morphemes, gloss, tags, has_forms, has_glosses, has_tags = _written[morphs]
        prob, morphemes_prob, tags_prob = probs
        shows_morphemes, shows_gloss = self.has_morphemes, self.has_glosses
        if given:
            forms, glosses, labels, _, _ = zip(*given, strict=True)
            prob, morphemes_prob = max(prob, all(glosses)), max(morphemes_prob, all(forms))
            tags_prob = max(tags_prob, all(labels))
            shows_morphemes, shows_gloss = (
                shows_morphemes or any(forms),
                shows_gloss or any(glosses),
            )
        morphemes_prob = float(morphemes_prob * has_forms * shows_morphemes)
        return Analysis(
            morphemes if shows_morphemes else BLANK,
            gloss if shows_gloss else BLANK,
            tags,
            float(prob * has_glosses) if self.has_glosses else morphemes_prob,
            morphemes_prob,
            float(tags_prob * has_tags),
        )


def _write(morphs: Morphs) -> tuple[str, str, str, bool, bool, bool]:
    """Return the three tiers, and whether each is without gaps."""
    forms, glosses, tags, _, _ = zip(*morphs, strict=True)
    return *write_tiers(morphs), all(forms), all(glosses), all(tags)


_written = Memo(_write)


def _share_glossed(cells: Sequence[Morphs]) -> float:
    """The share of the tagged words that also have morphemes or glosses."""
    tagged = [morphs for morphs in cells if any(morph.tag for morph in morphs)]
    return sum(any(m.form or m.gloss for m in morphs) for morphs in tagged) / max(len(tagged), 1)


def _with_likely_tags(given: Morphs, tags: str) -> Morphs:
    """What is given of a word, and a tagger's tags. It is empty if the two do not fit."""
    tagged = read_tiers(BLANK, BLANK, tags)
    if not given:
        return tagged
    fits = len(given) == len(tagged) and not any(morph.tag for morph in given)
    return with_tags(given, tuple(morph.tag for morph in tagged)) if fits else ()


def _provided(analysis: Analysis, tags_prob: float) -> Analysis:
    """Weigh an analysis that was made to fit some tags by the chance that those are right."""
    prob, morphemes_prob = analysis.prob * tags_prob, analysis.morphemes_prob * tags_prob
    return analysis._replace(prob=prob, morphemes_prob=morphemes_prob, tags_prob=tags_prob)


def _texts(words: Words, translations: Sequence[str] | None) -> Sequence[str]:
    if translations is not None and len(translations) != words.n_sentences:
        raise ValueError(f"Expected {words.n_sentences} translations, not {len(translations)}.")
    return [BLANK] * words.n_sentences if translations is None else translations
