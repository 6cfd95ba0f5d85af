"""Training examples in which each sentence is analysed with what the other sentences teach.

So the rankers meet unknown words and stems as often as they will later (Collins and Koo 2005).
"""

from collections.abc import Sequence

import numpy as np

from . import features, new_stems
from .alignment import align
from .candidates import Candidates
from .decoding import new_stem, spell_out, stem_as_written
from .features import describe
from .inventory import COPY, UNKNOWN, Stem
from .knowledge import Knowledge
from .new_stems import StemGlosses
from .punctuation import Text
from .ranker import Choices, Ranker
from .spelling import lowered
from .tiers import Morphs
from .translations import Translations

_N_FOLDS = 10
_STRETCHES_PER_FOLD = 4
# The rankers train on at most about so many words of the folds, and of the halves, to bound memory.
# All the words are counted in any case.
_MAX_FOLD_WORDS, _MAX_HALF_WORDS = 60_000, 20_000


class Fold:
    """Some sentences, their candidates from the rest of the corpus, and which of those are right.

    examples, stem_examples: for the ranker of analyses, and for that of new stems' glosses.
    """

    def __init__(self, candidates: Candidates, gold: Sequence[Morphs]) -> None:
        self.candidates, self.gold = candidates, gold
        self.stem_glosses = StemGlosses(candidates.knowledge)
        is_right = self._find_right_options()
        self.examples = describe(candidates), is_right
        self.stem_examples = self._find_new_stems(is_right)

    def _find_right_options(self) -> np.ndarray:
        """Flag each word's closest options to the gold (O,), or else its last."""
        candidates, flags = self.candidates, []
        done: dict[tuple[int, Morphs], list[bool]] = {}
        for query, gold in zip(candidates.query_ids.tolist(), self.gold, strict=True):
            if (query, gold) not in done:
                paths = range(*candidates.paths.offsets[query : query + 2])
                grades = [self._grade(query, path, gold) for path in paths]
                best = max(grades)
                done[query, gold] = [
                    *(0 < best == grade for grade in grades),
                    bool(gold) and not best,
                ]
            flags += done[query, gold]
        return np.array(flags, bool)

    def _grade(self, query: int, path: int, gold: Morphs) -> int:
        """Return 0 for a wrong gloss. More is for a known stem, and then for the right forms."""
        steps, inventory = self.candidates.paths.of(path), self.candidates.knowledge.inventory
        if len(steps) != len(gold):
            return 0
        is_known = has_forms = True
        for (morpheme, start, end), morph in zip(steps, gold, strict=True):
            form, gloss = inventory.forms[morpheme], inventory.glosses[morpheme]
            if morpheme == UNKNOWN or form == COPY:
                form = self.candidates.queries[query].spelling[start:end]
            is_same_form = not morph.form or lowered(form) == lowered(morph.form)
            if morpheme == UNKNOWN:
                is_known = False
            elif gloss != morph.gloss if gloss and morph.gloss else not is_same_form:
                return 0
            has_forms &= is_same_form
        return 1 + 2 * is_known + has_forms

    def _find_new_stems(self, is_right: np.ndarray) -> tuple[Choices, np.ndarray]:
        candidates, options, stems, answers = self.candidates, [], [], []
        paths, inventory = candidates.paths, candidates.knowledge.inventory
        is_blank = np.array([not gloss for gloss in inventory.glosses])
        has_gap = np.logical_or.reduceat(is_blank[paths.steps[:, 0]], paths.step_offsets[:-1])
        is_path = candidates.path_ids >= 0
        for option in np.flatnonzero(is_right & is_path & has_gap[candidates.path_ids]).tolist():
            morphs, gold = spell_out(candidates, option), self.gold[candidates.word_ids[option]]
            stem = new_stem(candidates, option, morphs)
            if stem is not None and gold[stem].gloss:
                options.append(option)
                stems.append(stem_as_written(candidates, option, morphs, stem))
                answers.append(gold[stem].gloss)
        offers = self.stem_glosses.offer(candidates, np.array(options, np.int64), stems)
        offsets = offers.choices.offsets
        is_answer = offers.glosses == np.array(answers, object).repeat(np.diff(offsets))
        is_answer[offsets[1:] - 1] = ~np.logical_or.reduceat(is_answer, offsets[:-1])
        return offers.choices, is_answer


def fit_rankers(folds: list[Fold], halves: list[Fold], seed: int) -> tuple[Ranker, Ranker]:
    """Return the ranker of analyses, and that of new stems' glosses."""
    examples = [[fold.examples for fold in own] for own in (folds, halves)]
    stem_examples = [[fold.stem_examples for fold in own] for own in (folds, halves)]
    return (
        Ranker.fit(examples[0], examples[1], features.PRIOR, seed=seed),
        Ranker.fit(stem_examples[0], stem_examples[1], new_stems.PRIOR, seed=seed),
    )


class Corpus:
    """The training sentences, with each word that is done aligned with its morphemes."""

    def __init__(self, text: Text, gold: list[Morphs]) -> None:
        self.text, self.gold, words = text, gold, text.words
        self.translations = Translations.from_texts(text.translations)
        tokens = list(zip(map(lowered, words.forms), gold, strict=True))
        pairs = [pair for pair in dict.fromkeys(tokens) if pair[1]]
        aligned = dict(zip(pairs, align(pairs), strict=True))
        self.sentences = [[aligned[pair] for pair in tokens[s] if pair[1]] for s in words.spans()]
        self.done = np.flatnonzero([len(own) for own in self.sentences])
        self.n_words = int(words.lengths[self.done].sum())

    def folds(self, dictionary: Sequence[Stem], seed: int) -> list[Fold]:
        """Cut the corpus into stretches, so that a fold is almost as new as a later text."""
        stretches = np.array_split(self.done, min(_N_FOLDS * _STRETCHES_PER_FOLD, len(self.done)))
        share, rng = _MAX_FOLD_WORDS / self.n_words, np.random.default_rng(seed)
        return [
            self._fold(np.concatenate(stretches[first::_N_FOLDS]), share, dictionary, rng)
            for first in range(min(_N_FOLDS, len(stretches)))
        ]

    def halves(self, dictionary: Sequence[Stem], seed: int) -> list[Fold]:
        """Return two more folds, each of which knows only the other half of the corpus.

        They have more new words and stems, as has a text that is unlike the corpus.
        """
        if len(self.done) < 2:
            return []
        share, rng = _MAX_HALF_WORDS / self.n_words, np.random.default_rng(seed)
        rotated = np.roll(self.done, rng.integers(len(self.done)))
        return [self._fold(half, share, dictionary, rng) for half in np.array_split(rotated, 2)]

    def _fold(
        self,
        held_out: np.ndarray,
        share: float,
        dictionary: Sequence[Stem],
        rng: np.random.Generator,
    ) -> Fold:
        ranked = np.sort(rng.permutation(held_out)[: 1 + int(share * len(held_out))])
        rest = self.sentences.copy()
        for sentence in held_out:
            rest[sentence] = []
        text, rows = self.text.select(ranked)
        knowledge = Knowledge.fit(rest, self.translations, dictionary)
        candidates = Candidates(knowledge, text, [()] * len(rows))
        return Fold(candidates, [self.gold[row] for row in rows])
