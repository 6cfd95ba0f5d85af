"""A word's own gloss, such as `ran`, as opposed to its morphemes' glosses, `run-PST`.

A second `Glosser` learns them from the words. Of the glosses that it offers, those gain that agree
with the morphemes' glosses. Showing it those in the place of the words was three points worse.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from ..core.storage import BuiltFromState, State
from ..core.words import BLANK, Words, has_alphanumeric, strings
from .glosser import Analysis, Glosser, Tiers
from .inventory import Stem
from .spelling import lowered
from .tiers import as_one_part, as_typed, line_up, split_tier

_N_OFFERS = 5
# How much of its probability a gloss loses if it disagrees with a sure analysis of the morphemes.
_DISAGREEMENT = 0.95
# Two glosses agree if they start with so many of the same letters, as `dog` and `dogs` do.
_SHARED_LETTERS = 3


class WordGloss(NamedTuple):
    gloss: str
    prob: float


class WordGlosser(BuiltFromState):
    """`pairs` in its state has the word glosses of each analysis, the commonest first."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._glosser = Glosser(state["glosser"])
        self._pairs: dict[str, list[str]] = state["pairs"]

    @classmethod
    def fit(
        cls,
        words: Words,
        glosses: np.ndarray,
        morpheme_glosses: np.ndarray,
        translations: Sequence[str],
        *,
        dictionary: Sequence[Stem],
        seed: int,
    ) -> Self:
        """Learn the words' own `glosses` (N,). The `morpheme_glosses` (N,) may be blank."""
        is_cut = _are_of_parts(glosses, morpheme_glosses)
        tiers = Tiers(glosses=glosses) if is_cut else _whole_words(words, glosses, glosses != BLANK)
        glosser = Glosser.fit(words, tiers, translations, dictionary=dictionary, seed=seed)
        pairs = defaultdict(list)
        counts = Counter(zip(morpheme_glosses, glosses, strict=True))
        # They are sorted, so that the order of the corpus's words is not saved.
        for analysis, gloss in sorted(counts, key=lambda pair: (pair[0], -counts[pair], pair[1])):
            if analysis and gloss and all(split_tier(gloss)):
                pairs[analysis].append(gloss)
        return cls({"glosser": glosser.state(), "pairs": dict(pairs), "is_cut": is_cut})

    def glosses(
        self,
        words: Words,
        analyses: Sequence[Analysis],
        translations: Sequence[str],
        given: np.ndarray,
    ) -> list[list[WordGloss]]:
        """Return each word's likeliest glosses, the best first, given its morphemes' analysis."""
        tiers = Tiers(glosses=given)
        if not self._state["is_cut"]:
            tiers = _whole_words(
                words, given, np.fromiter(map(has_alphanumeric, words.forms), bool)
            )
        offers = self._glosser.analyses(words, translations, given=tiers, n=_N_OFFERS)
        return list(map(self._agreeing, offers, analyses, given))

    def _agreeing(self, offers: list[Analysis], analysis: Analysis, given: str) -> list[WordGloss]:
        probs = {as_typed(offer.gloss): offer.prob for offer in offers}
        usual = self._pairs.get(analysis.gloss, [])
        if usual and not given and not any(probs.values()):  # The word is new, but not its parts.
            return [WordGloss(usual[0], analysis.prob / (1 + len(usual)))]
        starts = _starts(analysis.gloss)
        kept = 1 - _DISAGREEMENT * analysis.prob if analysis.gloss and not given else 1
        weights = {
            gloss: prob
            if gloss in usual or (not usual and starts & _starts(gloss))
            else prob * kept
            for gloss, prob in probs.items()
        }
        # What the offers leave over stands for other glosses, of which we cannot tell.
        total = sum(weights.values()) + 1 - sum(probs.values())
        ranked = sorted(weights, key=weights.__getitem__, reverse=True) if kept < 1 else weights
        return [WordGloss(gloss, weights[gloss] / total) for gloss in ranked]


def _are_of_parts(glosses: np.ndarray, morpheme_glosses: np.ndarray) -> bool:
    """Whether hyphens part morphemes, as in `dog-PL`, or only words, as in `brother-in-law`."""
    pairs = [pair for pair in zip(glosses, morpheme_glosses, strict=True) if pair[0]]
    if votes := [line_up(*pair) for pair in pairs if len(split_tier(pair[1])) > 1]:
        return 2 * sum(votes) > len(votes)
    cut = [parts for parts in map(split_tier, glosses) if len(parts) > 1]
    return 2 * sum(any(map(str.isupper, parts)) for parts in cut) > len(cut)


def _whole_words(words: Words, glosses: np.ndarray, is_word: np.ndarray) -> Tiers:
    """Tiers in which each word that is flagged (N,) is one morpheme."""
    forms = strings(as_one_part(lowered(form)) for form in words.types)[words.type_ids]
    return Tiers(np.where(is_word, forms, BLANK), strings(map(as_one_part, glosses)))


def _starts(gloss: str) -> set[str]:
    parts = (part for part in split_tier(gloss) if part != BLANK and not part.isupper())
    return {word[:_SHARED_LETTERS].lower() for part in parts for word in part.split()}
