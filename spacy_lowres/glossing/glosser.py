"""Split words into morphemes and gloss them.

1. `alignment` finds how each training word spells its morphemes, and `inventory` counts that.
2. `lattice` offers a word the analyses that it had in training, and the best others.
3. A `ranker` chooses among them by their `features`, with the translation's `evidence`.
4. A second ranker looks in the translation for the glosses of `new_stems`.
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from ..core.calibration import MAX_HELD_OUT_WORDS, Calibration
from ..core.errors import LowresError
from ..core.garbage_collection import collector_paused
from ..core.storage import BuiltFromState, State, are_indices, check_arrays
from ..core.words import BLANK, Words, blanks, has_alphanumeric, offsets_of
from . import features, new_stems
from .alignment import AlignedWord
from .candidates import Candidates, Knowledge
from .decoding import Reading, decode
from .inventory import Stem
from .jackknife import Corpus, Fold
from .ranker import Ranker
from .tiers import Morph, Morphs, read_tiers, write_tiers
from .translations import TranslationModel

# The rankers are calibrated on one in so many folds at a time.
_CALIBRATION_STRIDE = 5
# A fit stays near its prior, and we have no measured prior, so each starts from the one before.
_CALIBRATION_ROUNDS = 4
_BATCH_WORDS = 2000


class Tiers(NamedTuple):
    """Arrays of strings (N,) such as `mira-ta`, `run-PST` and `v-tns`. Any may be missing.

    A cell may be blank, or have `_` or `***` for one of its morphemes. One is ignored if it has
    another number of parts than the word's morphemes, and so are tags that stand alone.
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

    entries: for each morpheme the id of its stem in the dictionary, or a blank. An infix is listed
        before its host.
    prob: the chance that the whole gloss is right, which is 0 if it has a `***`. If the corpus has
        no glosses, it is the chance that the morphemes are right.
    """

    morphemes: str
    gloss: str
    tags: str
    entries: tuple[str, ...]
    prob: float


class Glosser(BuiltFromState):
    """A fitted model. Make one with `fit`, or from the `state()` of another.

    The state holds the analysed words of the training sentences, in their order.
    """

    def __init__(self, state: State) -> None:
        self._state = state
        words = [
            AlignedWord(spelling, tuple(Morph(*m) for m in morphs), tuple(map(tuple, spans)))
            for spelling, morphs, spans in state["words"]
        ]
        check_arrays(are_indices(state["tokens"], len(words)))
        tokens = [words[i] for i in state["tokens"].tolist()]
        check_arrays(*(0 <= a <= b <= len(word.spelling) for word in words for a, b in word.spans))
        self._knowledge = Knowledge(
            [tokens[start:end] for start, end in pairwise(state["offsets"].tolist())],
            [Stem(*stem) for stem in state["dictionary"]],
            TranslationModel(state["translation_model"]),
            state["letter_marks"],
        )
        self._stem_glosses = new_stems.StemGlosses(self._knowledge)
        self._ranker = Ranker(state["ranker"], features.N_NUMBERS)
        self._guesser = Ranker(state["guesser"], new_stems.N_NUMBERS)
        self._calibration = Calibration(*state["calibration"])
        self.has_morphemes: bool = state["has_morphemes"]
        self.has_glosses: bool = state["has_glosses"]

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
        gold = tiers.read(len(words))
        if not any(gold):
            raise LowresError("No word has morphemes or a gloss to learn from.")
        dictionary = [stem for stem in dictionary if stem.form]
        with collector_paused():
            corpus = Corpus(words, gold, _texts(words, translations))
            folds, halves = corpus.folds(dictionary, seed), corpus.halves(dictionary, seed)
            has_glosses = any(morph.gloss for morphs in gold for morph in morphs)
            calibration = _calibrate(folds, halves, has_glosses, seed)
            ranker, guesser = _fit_rankers(folds + halves, seed)
        index: dict[AlignedWord, int] = {}
        tokens = [index.setdefault(word, len(index)) for own in corpus.sentences for word in own]
        is_mark = ~np.array(list(map(has_alphanumeric, words.types)))[words.type_ids]
        is_done = np.array(list(map(bool, gold)))
        in_done_sentence = words.count(is_done)[words.sentence_ids] > 0
        return cls(
            {
                "words": list(index),
                "tokens": np.array(tokens, np.int32),
                "offsets": offsets_of([len(own) for own in corpus.sentences if own]),
                "dictionary": dictionary,
                "letter_marks": corpus.letter_marks,
                "translation_model": corpus.translation_model(corpus.sentences).state(),
                "ranker": ranker.state(),
                "guesser": guesser.state(),
                "calibration": list(calibration),
                "has_morphemes": any(morph.form for morphs in gold for morph in morphs),
                "has_glosses": has_glosses,
                "analyses_punctuation": bool(
                    2 * (is_mark & is_done).sum() > (is_mark & in_done_sentence).sum()
                ),
            }
        )

    def analyses(
        self,
        words: Words,
        translations: Sequence[str] | None = None,
        *,
        given: Tiers | None = None,
        n: int = 1,
    ) -> list[list[Analysis]]:
        """Return up to `n` analyses of each word, the best first, that keep what is `given`.

        They differ in their glosses. Punctuation gets none if the corpus leaves it blank.
        """
        texts, morphs = _texts(words, translations), (given or Tiers()).read(len(words))
        analyses: list[list[Analysis]] = [[] for _ in morphs]
        with collector_paused():
            for batch, rows in words.chunks(_BATCH_WORDS):
                own_texts = [texts[i] for i in words.sentence_ids[rows[batch.offsets[:-1]]]]
                candidates = Candidates(
                    self._knowledge, batch, own_texts, [morphs[i] for i in rows]
                )
                probs = self._ranker.probs(features.describe(candidates))
                readings = decode(candidates, probs, self._stem_glosses, self._guesser, n)
                for row, own in zip(
                    rows.tolist(), self._present(readings, candidates.given), strict=True
                ):
                    form = words.forms[row]
                    if self._state["analyses_punctuation"] or morphs[row] or has_alphanumeric(form):
                        analyses[row] = own
        return analyses

    def _present(
        self, readings: list[list[Reading]], given: Sequence[Morphs]
    ) -> list[list[Analysis]]:
        written: dict[Morphs, tuple[str, str, str, tuple[str, ...]]] = {}
        flat = [reading for own in readings for reading in own]
        calibrated = iter(self._calibration(np.array([reading.prob for reading in flat])).tolist())
        analyses = []
        for own, known in zip(readings, given, strict=True):
            found, rest = [], 1.0
            is_given = bool(known) and all(m.gloss if self.has_glosses else m.form for m in known)
            for morphs, _ in own:
                if morphs not in written:
                    entries = tuple(map(self._knowledge.inventory.entry, morphs))
                    written[morphs] = *write_tiers(morphs), entries
                morphemes, gloss, tags, entries = written[morphs]
                prob = min(max(next(calibrated), is_given), rest)
                if self.has_glosses and not all(morph.gloss for morph in morphs):
                    prob = 0.0
                rest -= prob
                if not (self.has_morphemes or any(morph.form for morph in known)):
                    morphemes = BLANK
                if not (self.has_glosses or any(morph.gloss for morph in known)):
                    gloss = BLANK
                found.append(Analysis(morphemes, gloss, tags, entries, float(prob)))
            analyses.append(found)
        return analyses


def _texts(words: Words, translations: Sequence[str] | None) -> Sequence[str]:
    if translations is not None and len(translations) != words.n_sentences:
        raise ValueError(f"Expected {words.n_sentences} translations, not {len(translations)}.")
    return [BLANK] * words.n_sentences if translations is None else translations


def _fit_rankers(folds: Sequence[Fold], seed: int) -> tuple[Ranker, Ranker]:
    return (
        Ranker.fit([fold.examples for fold in folds], features.PRIOR, seed=seed),
        Ranker.fit([fold.stem_examples for fold in folds], new_stems.PRIOR, seed=seed),
    )


def _calibrate(folds: list[Fold], halves: list[Fold], has_glosses: bool, seed: int) -> Calibration:
    """Fit to the best analyses of some folds, by rankers trained on the others and the halves."""
    probs: list[float] = []
    are_right = []
    for first in range(_CALIBRATION_STRIDE):
        held_out = folds[first::_CALIBRATION_STRIDE]
        rest = [fold for fold in folds if fold not in held_out]
        if not (held_out and rest) or len(probs) >= MAX_HELD_OUT_WORDS:
            break
        ranker, guesser = _fit_rankers(rest + halves, seed)
        for fold in held_out:
            option_probs = ranker.probs(fold.examples[0])
            readings = decode(fold.candidates, option_probs, fold.stem_glosses, guesser, 1)
            for [(morphs, prob)], gold in zip(readings, fold.gold, strict=True):
                predicted, wanted = (
                    [m.gloss if has_glosses else m.form for m in own] for own in (morphs, gold)
                )
                if gold and all(wanted) and all(predicted):
                    probs.append(prob)
                    are_right.append(predicted == wanted)
    calibration = Calibration()
    for _ in range(_CALIBRATION_ROUNDS):
        calibration = calibration.fitted(np.array(probs), np.array(are_right, bool))
    return calibration
