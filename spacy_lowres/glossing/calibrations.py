"""From the rankers' probabilities to the chances that a gloss, morphemes and tags are right."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np

from ..core.calibration import MAX_HELD_OUT_WORDS, Calibration
from .decoding import Reading, decode
from .jackknife import Fold, fit_rankers
from .tiers import Morphs

# The rankers are calibrated on one in so many folds at a time.
_STRIDE = 5
# A corpus of a few pages is one text, whose folds are far more alike than the next text will be.
# So its calibrations start from more doubt, which counts for half at so many words.
_DOUBTFUL, _SMALL_CORPUS = Calibration(0.7, 0.2), 2000
# In a large corpus a full correction overshoots, since later texts meet better rankers than folds.
_SHARE_OF_CORRECTION = 0.5


class Calibrations(NamedTuple):
    """A guess has its own, since the product of the two rankers' probabilities is too low."""

    gloss: Calibration = Calibration()
    guess: Calibration = Calibration(1.1, 0.45)
    morphemes: Calibration = Calibration()
    tags: Calibration = Calibration()

    @classmethod
    def fit(cls, folds: list[Fold], halves: list[Fold], seed: int) -> Self:
        outcomes: dict[str, list[tuple[float, bool]]] = {name: [] for name in cls._fields}
        for reading, gold in _held_out_readings(folds, halves, seed):
            for name, prob, tier in (
                ("guess" if reading.is_guess else "gloss", reading.prob, "gloss"),
                ("morphemes", reading.morphemes_prob, "form"),
                ("tags", reading.tags_prob, "tag"),
            ):
                found, wanted = ([getattr(m, tier) for m in own] for own in (reading.morphs, gold))
                if all(found) and all(wanted):
                    outcomes[name].append((prob, found == wanted))
        smallness = _SMALL_CORPUS / (_SMALL_CORPUS + sum(len(fold.gold) for fold in folds))
        share = _SHARE_OF_CORRECTION + (1 - _SHARE_OF_CORRECTION) * smallness
        doubt = Calibration().towards(_DOUBTFUL, smallness)
        unshifted = doubt._replace(shift=0.0)
        priors, lines = cls(gloss=doubt, morphemes=unshifted, tags=unshifted), []
        for prior, own in zip(priors, outcomes.values(), strict=True):
            probs, are_right = np.array(own).reshape(-1, 2).T
            lines.append(prior.towards(prior.fitted(probs, are_right > 0), share))
        return cls(*lines)

    def apply(self, readings: Sequence[Reading]) -> Iterator[tuple[float, float, float]]:
        """Yield the chances of each reading's gloss, morphemes and tags."""
        probs, of_morphemes, of_tags, are_guesses = np.array([own[1:] for own in readings]).T
        return zip(
            np.where(are_guesses, self.guess(probs), self.gloss(probs)).tolist(),
            self.morphemes(of_morphemes).tolist(),
            self.tags(of_tags).tolist(),
            strict=True,
        )


def _held_out_readings(
    folds: list[Fold], halves: list[Fold], seed: int
) -> list[tuple[Reading, Morphs]]:
    """Analyse some folds with rankers trained on the others and the halves. Add each one's gold."""
    found: list[tuple[Reading, Morphs]] = []
    for first in range(_STRIDE):
        held_out = folds[first::_STRIDE]
        rest = [fold for fold in folds if fold not in held_out]
        if not (held_out and rest) or len(found) >= MAX_HELD_OUT_WORDS:
            break
        ranker, guesser = fit_rankers(rest, halves, seed)
        for fold in held_out:
            probs = ranker.probs(fold.examples[0])
            readings = decode(fold.candidates, probs, fold.stem_glosses, guesser, 1)
            found += [(own, gold) for [own], gold in zip(readings, fold.gold, strict=True) if gold]
    return found
