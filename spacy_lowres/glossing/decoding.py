"""From the probabilities of a word's options to its likeliest analyses."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.words import BLANK
from .candidates import Candidates
from .new_stems import Offers, StemGlosses
from .ranker import Ranker
from .spelling import lowered
from .tiers import Morphs

# A guess at a new stem's gloss is shown if it is at least this likely, once the rest is right.
_LIKELY = 0.1
# An analysis with `***` comes before a whole one only if that is less than this share as likely.
_GAP_WEIGHT = 0.1
# No gloss is sought for the stem of an analysis that is less likely than this.
_MIN_PROB_TO_GUESS = 0.04
# Options with less than this share of the best one's probability cannot change which is first.
_NEGLIGIBLE = 0.04


class Reading(NamedTuple):
    """One analysis of a word. `prob` is not calibrated, and covers all that have its gloss."""

    morphs: Morphs
    prob: float


def spell_out(candidates: Candidates, option: int) -> Morphs:
    """Return an option's morphemes, with all that was given of them."""
    word = candidates.word_ids[option]
    letters, steps = candidates.letters(word), candidates.paths.of(candidates.path_ids[option])
    # A capital that starts a sentence is no part of the stem.
    letters = lowered(letters) if candidates.words.are_first[word] else letters
    morphs = candidates.knowledge.inventory.morphs(steps, letters)
    if not (given := candidates.given[word]):
        return morphs
    return tuple(
        own._replace(
            form=own.form or morph.form,
            gloss=own.gloss or morph.gloss,
            tag=own.tag or morph.tag,
            place=own.place if own.form else morph.place,
        )
        for own, morph in zip(given, morphs, strict=True)
    )


def new_stem(candidates: Candidates, option: int, morphs: Morphs) -> int | None:
    """Return which morpheme is a stem with no gloss, if there is just one."""
    steps = candidates.paths.of(candidates.path_ids[option])
    is_stem = candidates.knowledge.inventory.is_stem
    gaps = [k for k, morph in enumerate(morphs) if not morph.gloss and is_stem[steps[k][0]]]
    return gaps[0] if len(gaps) == 1 else None


def stem_as_written(candidates: Candidates, option: int, morphs: Morphs, stem: int) -> str:
    form = morphs[stem].form
    is_capitalised = stem == 0 and candidates.context.are_capitalised[candidates.word_ids[option]]
    return form[:1].upper() + form[1:] if is_capitalised else form


def decode(
    candidates: Candidates,
    probs: np.ndarray,
    stem_glosses: StemGlosses,
    guesser: Ranker,
    n: int,
) -> list[list[Reading]]:
    """Return up to `n` readings of each word, the best first, from its options' `probs` (O,)."""
    is_path = candidates.path_ids >= 0
    probs = np.where(is_path, probs + 1e-12, 0)
    best = np.maximum.reduceat(probs, candidates.offsets[:-1])[candidates.word_ids]
    is_leading = probs > best * _NEGLIGIBLE
    analyses = _spell_out_all(candidates, np.flatnonzero(is_leading if n == 1 else is_path))
    stems = {}
    for option in np.flatnonzero(probs >= _MIN_PROB_TO_GUESS).tolist():
        if (stem := new_stem(candidates, option, analyses[option])) is not None:
            stems[option] = stem
    written = [stem_as_written(candidates, i, analyses[i], k) for i, k in stems.items()]
    offers = stem_glosses.offer(candidates, np.array(list(stems), np.int64), written)
    guesses = dict(zip(stems, _likely_glosses(offers, guesser), strict=True))
    groups: list[dict[tuple, Reading]] = [{} for _ in range(len(candidates.words))]
    options = np.array(list(analyses))
    order = options[np.argsort(-probs[options], kind="stable")]
    columns = order, candidates.word_ids[order], probs[order], is_leading[order]
    for option, word, prob, leads in zip(*(own.tolist() for own in columns), strict=True):
        morphs, rest = analyses[option], 1.0
        for gloss, share in guesses.get(option, ()):
            k = stems[option]
            stem_morph = morphs[k]._replace(gloss=gloss)
            if gloss.istitle() and not candidates.given[word]:
                name = stem_as_written(candidates, option, morphs, k)
                stem_morph = stem_morph._replace(form=name)
            _add(groups[word], (*morphs[:k], stem_morph, *morphs[k + 1 :]), prob * share, leads)
            rest -= share
        _add(groups[word], morphs, prob * max(rest, 0), leads)
    return [sorted(group.values(), key=_merit, reverse=True)[:n] for group in groups]


def _spell_out_all(candidates: Candidates, options: np.ndarray) -> dict[int, Morphs]:
    """Like `spell_out`, but once for all the words that are written alike."""
    words, word_ids = candidates.words, candidates.word_ids[options]
    columns = candidates.path_ids[options], words.type_ids[word_ids], words.are_first[word_ids]
    keys = list(zip(*(own.tolist() for own in columns), strict=True))
    examples = dict(zip(keys, options.tolist(), strict=True))
    spelled = {key: spell_out(candidates, option) for key, option in examples.items()}
    return dict(zip(options.tolist(), map(spelled.__getitem__, keys), strict=True))


def _merit(reading: Reading) -> float:
    return reading.prob * (1 if all(morph.gloss for morph in reading.morphs) else _GAP_WEIGHT)


def _add(group: dict[tuple, Reading], morphs: Morphs, prob: float, leads: bool) -> None:
    """Add an analysis to its word's readings. Of those with one gloss, the first is kept."""
    key = tuple([morph.gloss or (morph.form,) for morph in morphs])
    if key not in group:
        group[key] = Reading(morphs, prob)
    elif leads:  # So that the first reading and its probability do not depend on `n`.
        group[key] = Reading(group[key].morphs, group[key].prob + prob)


def _likely_glosses(offers: Offers, guesser: Ranker) -> Iterator[list[tuple[str, float]]]:
    """Yield each stem's likely glosses, with their probabilities."""
    probs, offsets = guesser.probs(offers.choices), offers.choices.offsets
    totals: list[dict[str, float]] = [{} for _ in offsets[1:]]
    rows = np.flatnonzero(probs > 0.01)
    for row, stem in zip(
        rows.tolist(), (offsets.searchsorted(rows, "right") - 1).tolist(), strict=True
    ):
        gloss = offers.glosses[row]
        totals[stem][gloss] = totals[stem].get(gloss, 0.0) + float(probs[row])
    for own in totals:
        yield [(gloss, prob) for gloss, prob in own.items() if gloss != BLANK and prob >= _LIKELY]
