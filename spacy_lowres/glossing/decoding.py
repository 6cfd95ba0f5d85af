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
_NEGLIGIBLE = 0.02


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
    steps, inventory = (
        candidates.paths.of(candidates.path_ids[option]),
        candidates.knowledge.inventory,
    )
    gaps = [
        k for k, morph in enumerate(morphs) if not morph.gloss and inventory.is_stem[steps[k][0]]
    ]
    return gaps[0] if len(gaps) == 1 else None


def stem_as_written(candidates: Candidates, option: int, morphs: Morphs, stem: int) -> str:
    form = morphs[stem].form
    is_capitalised = stem == 0 and candidates.context.are_capitalised[candidates.word_ids[option]]
    return form[:1].upper() + form[1:] if is_capitalised else form


def decode(
    candidates: Candidates,
    drafts: np.ndarray,
    probs: np.ndarray,
    stem_glosses: StemGlosses,
    guesser: Ranker,
    n: int,
) -> list[list[Reading]]:
    """Return up to `n` readings of each word, the best first, from its options' `probs` (O,)."""
    is_path = candidates.path_ids >= 0
    probs = np.where(is_path, probs + 1e-12, 0)
    best = np.maximum.reduceat(probs, candidates.offsets[:-1])[candidates.word_ids]
    options = np.flatnonzero(probs > best * _NEGLIGIBLE if n == 1 else is_path)
    is_leading = probs > best * _NEGLIGIBLE
    spelled: dict[tuple[int, int, bool], Morphs] = {}
    words = candidates.words
    word_ids = candidates.word_ids[options]
    keys = zip(
        candidates.path_ids[options].tolist(),
        words.type_ids[word_ids].tolist(),
        words.are_first[word_ids].tolist(),
        strict=True,
    )
    analyses, stems = {}, {}
    for option, key in zip(options.tolist(), keys, strict=True):
        if key not in spelled:
            spelled[key] = spell_out(candidates, option)
        analyses[option] = morphs = spelled[key]
        if probs[option] >= _MIN_PROB_TO_GUESS and not all(morph.gloss for morph in morphs):
            stem = new_stem(candidates, option, morphs)
            if stem is not None:
                stems[option] = stem
    written = [stem_as_written(candidates, i, analyses[i], k) for i, k in stems.items()]
    offers = stem_glosses.offer(candidates, drafts, np.array(list(stems), np.int64), written)
    guesses = dict(zip(stems, _likely_glosses(offers, guesser), strict=True))
    groups: list[dict[tuple, list]] = [{} for _ in range(len(words))]
    order = options[np.argsort(-probs[options], kind="stable")]
    columns = (
        column.tolist()
        for column in (order, candidates.word_ids[order], probs[order], is_leading[order])
    )
    for option, word, prob, counts in zip(*columns, strict=True):
        morphs, rest = analyses[option], 1.0
        for gloss, share in guesses.get(option, ()):
            k = stems[option]
            form = morphs[k].form
            if gloss.istitle() and not candidates.given[word]:
                form = stem_as_written(candidates, option, morphs, k)
            guess = (*morphs[:k], morphs[k]._replace(form=form, gloss=gloss), *morphs[k + 1 :])
            _add(groups[word], guess, prob * share, counts)
            rest -= share
        _add(groups[word], morphs, prob * max(rest, 0), counts)
    return [
        [Reading(morphs, prob) for _, prob, morphs in sorted(group.values(), key=_merit)[:n]]
        for group in groups
    ]


def _merit(entry: list) -> float:
    return -entry[0]


def _add(group: dict[tuple, list], morphs: Morphs, prob: float, counts: bool) -> None:
    """Add an analysis to those of its word, which are [merit, probability, morphemes] by gloss."""
    glosses = tuple([morph.gloss for morph in morphs])
    is_whole = all(glosses)
    merit = prob if is_whole else prob * _GAP_WEIGHT
    key = glosses if is_whole else tuple([morph.gloss or morph[:1] for morph in morphs])
    if key not in group:
        group[key] = [merit, prob, morphs]
    elif counts:  # So that the first analysis and its probability do not depend on `n`.
        group[key][0] += merit
        group[key][1] += prob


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
