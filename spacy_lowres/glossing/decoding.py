"""From the probabilities of a word's options to its likeliest analyses."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..core.words import BLANK
from .candidates import Candidates
from .morpheme_tags import Tags
from .new_stems import Offers, StemGlosses
from .ranker import Ranker
from .spelling import lowered
from .tiers import Morphs

# A guess at a new stem's gloss is kept if the analysis with it is at least this likely.
_MIN_GUESS_PROB = 0.015
# An analysis with `***` comes before a whole one only if that is less than this share as likely.
_GAP_WEIGHT = 0.15
# No gloss is sought for the stem of an analysis that is less likely than this.
_MIN_PROB_TO_GUESS = 0.04
# Options with less than this share of the best one's probability cannot change which is first.
_NEGLIGIBLE = 0.04
# When no option is right, the morphemes and the tags still are in about this share of the cases.
_DOUBT_OF_GLOSS_ALONE = 0.4


class Reading(NamedTuple):
    """One analysis of a word, with probabilities that are not calibrated.

    They cover all the analyses that have its gloss, its morphemes and its tags.
    `is_guess` is whether the gloss of a new stem was guessed.
    """

    morphs: Morphs
    prob: float
    morphemes_prob: float
    tags_prob: float
    is_guess: bool


class _Spelled(NamedTuple):
    """An option's morphemes, and the keys by which it agrees with others."""

    morphs: Morphs
    glosses: tuple
    forms: tuple[str, ...]
    tags: Tags
    is_whole: bool
    is_guess: bool


def _spelled(morphs: Morphs, *, is_guess: bool = False) -> _Spelled:
    forms, glosses, tags, _, _ = zip(*morphs, strict=True)
    if all(glosses):
        return _Spelled(morphs, glosses, forms, tags, True, is_guess)
    keys = tuple([gloss or (form,) for form, gloss in zip(forms, glosses, strict=True)])
    return _Spelled(morphs, keys, forms, tags, False, is_guess)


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
    all_probs: np.ndarray,
    stem_glosses: StemGlosses,
    guesser: Ranker,
    n: int,
) -> list[list[Reading]]:
    """Return up to `n` readings of each word, the best first, from its options' probabilities."""
    is_path, word_ids = candidates.path_ids >= 0, candidates.word_ids
    probs = np.where(is_path, all_probs + 1e-12, 0)
    is_leading = probs > np.maximum.reduceat(probs, candidates.offsets[:-1])[word_ids] * _NEGLIGIBLE
    options = np.flatnonzero(is_leading if n == 1 else is_path)
    analyses = _spell_out_all(candidates, options)
    stems = {}
    for option in np.flatnonzero(is_leading & (probs >= _MIN_PROB_TO_GUESS)).tolist():
        own = analyses[option][0]
        if not own.is_whole and (stem := new_stem(candidates, option, own.morphs)) is not None:
            stems[option] = stem
    written = [stem_as_written(candidates, i, analyses[i][0].morphs, k) for i, k in stems.items()]
    offers = stem_glosses.offer(candidates, np.array(list(stems), np.int64), written)
    guesses = dict(zip(stems, _likely_glosses(offers, guesser, probs[list(stems)]), strict=True))
    found: list[list[tuple[_Spelled, float, float, bool]]] = [[] for _ in candidates.given]
    order = options[np.argsort(-probs[options], kind="stable")]
    columns = order, word_ids[order], probs[order], is_leading[order]
    for option, word, prob, leads in zip(*(own.tolist() for own in columns), strict=True):
        (own, tags_share), rest = analyses[option], 1.0
        for gloss, share in guesses.get(option, ()):
            morphs, k = list(own.morphs), stems[option]
            morphs[k] = morphs[k]._replace(gloss=gloss)
            if gloss.istitle() and not candidates.queries[candidates.query_ids[word]].is_segmented:
                name = stem_as_written(candidates, option, own.morphs, k)
                morphs[k] = morphs[k]._replace(form=name)
            guess = _spelled(tuple(morphs), is_guess=True)
            found[word].append((guess, prob * share, tags_share, leads))
            rest -= share
        found[word].append((own, prob * max(rest, 0), tags_share, leads))
    doubts = all_probs[candidates.offsets[1:] - 1].tolist()
    return [_readings(own, doubt, n) for own, doubt in zip(found, doubts, strict=True)]


def _spell_out_all(
    candidates: Candidates, options: np.ndarray
) -> dict[int, tuple[_Spelled, float]]:
    """Like `spell_out`, but once for words that are written alike, and with the tags' chance."""
    words, word_ids = candidates.words, candidates.word_ids[options]
    columns = candidates.path_ids[options], words.type_ids[word_ids], words.are_first[word_ids]
    keys = list(zip(*(own.tolist() for own in columns), strict=True))
    model, spelled = candidates.knowledge.inventory.tags, {}
    for key, option in dict(zip(keys, options.tolist(), strict=True)).items():
        own, share = _spelled(spell_out(candidates, option)), 0.0
        if all(own.tags):
            path, given = (
                candidates.morphemes(key[0]),
                candidates.given[candidates.word_ids[option]],
            )
            if any(morph.tag for morph in given):
                left = tuple(BLANK if m.tag else t for m, t in zip(given, own.tags, strict=True))
                share = model.prob(path, left)
            else:
                share = model.best[path][1]
        spelled[key] = own, share
    return dict(zip(options.tolist(), map(spelled.__getitem__, keys), strict=True))


def _readings(
    found: list[tuple[_Spelled, float, float, bool]], doubt: float, n: int
) -> list[Reading]:
    """Sum a word's analyses, of which the first with each gloss is kept.

    found: each with its probability, its tags' share of that, and whether it is a leading one.
        Only those are summed, so that the first reading and its probabilities do not depend on `n`.
    doubt: the probability that none is right.
    """
    scale = 1 / (1 - _DOUBT_OF_GLOSS_ALONE * doubt)
    if len(found) == 1:
        own, prob, tags_share, _ = found[0]
        return [Reading(own.morphs, prob, prob * scale, prob * tags_share * scale, own.is_guess)]
    firsts: dict[tuple, tuple[_Spelled, float, float]] = {}
    glosses: dict[tuple, float] = {}
    forms: dict[tuple, float] = {}
    tags: dict[tuple, float] = {}
    for own, prob, tags_share, leads in found:
        firsts.setdefault(own.glosses, (own, prob, prob * tags_share))
        if leads:
            glosses[own.glosses] = glosses.get(own.glosses, 0.0) + prob
            forms[own.forms] = forms.get(own.forms, 0.0) + prob
            tags[own.tags] = tags.get(own.tags, 0.0) + prob * tags_share

    def merit(first: tuple[_Spelled, float, float]) -> tuple[bool, float]:
        own, prob, _ = first
        weight = 1 if own.is_whole else _GAP_WEIGHT
        return own.glosses in glosses, glosses.get(own.glosses, prob) * weight

    return [
        Reading(
            own.morphs,
            glosses.get(own.glosses, prob),
            forms.get(own.forms, prob) * scale,
            tags.get(own.tags, tags_prob) * scale,
            own.is_guess,
        )
        for own, prob, tags_prob in sorted(firsts.values(), key=merit, reverse=True)[:n]
    ]


def _likely_glosses(
    offers: Offers, guesser: Ranker, option_probs: np.ndarray
) -> Iterator[list[tuple[str, float]]]:
    """Yield each stem's likely glosses, with their probabilities if its option is right."""
    probs, offsets = guesser.probs(offers.choices), offers.choices.offsets
    totals: list[dict[str, float]] = [{} for _ in offsets[1:]]
    rows = np.flatnonzero(probs * option_probs.repeat(np.diff(offsets)) > _MIN_GUESS_PROB / 3)
    for row, stem in zip(
        rows.tolist(), (offsets.searchsorted(rows, "right") - 1).tolist(), strict=True
    ):
        gloss = offers.glosses[row]
        totals[stem][gloss] = totals[stem].get(gloss, 0.0) + float(probs[row])
    for own, least in zip(totals, (_MIN_GUESS_PROB / option_probs).tolist(), strict=True):
        yield [(gloss, prob) for gloss, prob in own.items() if gloss != BLANK and prob >= least]
