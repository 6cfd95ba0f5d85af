"""How well a sentence's translation supports each analysis of each of its words.

A gloss claims a word of the translation by a learned link, or by resembling it. A word counts for
less if the drafts of the sentence's other words claim it too.
"""

import numpy as np

from ..core.compiled import compiled, inlined
from .candidates import Context
from .inventory import GLOSS, Tables
from .lattice import Paths
from .translations import link_prob, resemblance

# The measures of support for one morpheme.
(
    _MATCH,
    _UNCLAIMED_MATCH,
    _NEAR_MATCH,
    _NEAR_SHARE,
    _STRONG_SHARE,
    _LIKELIHOOD_GAIN,
    _LINK,
    _MISSING_LINK,
) = range(8)
_N_MEASURES = 8
# Those of the stem, those of the rest, the stem's lag behind the best, and a flag that is 1.
N_NUMBERS = 3 * _N_MEASURES + 1
# Rows of the claims on a translation's words.
BY_LINK, BY_MATCH = range(2)
_MIN_ANCHOR = 0.05


@inlined
def add_claims(
    tables: Tables,
    paths: Paths,
    context: Context,
    word: int,
    types: np.ndarray,
    claims: np.ndarray,
    sign: int,
) -> None:
    """Add the claims (2, words) of a word's draft on a translation's `types`, or subtract them."""
    keys, letters, path = (
        context.translation_keys,
        context.translation_letters,
        context.drafts[word],
    )
    for step in range(paths.step_offsets[path], paths.step_offsets[path + 1]):
        morpheme = paths.steps[step, 0]
        gloss = tables.keys[morpheme, GLOSS]
        for t, word_type in enumerate(types):
            match = resemblance(context.gloss_letters, morpheme, letters, word_type)
            claims[BY_LINK, t] += sign * link_prob(context.links, gloss, keys[word_type])
            claims[BY_MATCH, t] += sign * match


@compiled
def weigh_options(
    tables: Tables, paths: Paths, context: Context, stems: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the options' numbers (O, N_NUMBERS), and their anchors (O,).

    An anchor is the word of the translations that the stem goes with best, or -1.
    `stems` (P,) has each path's stem, and `offsets` (N + 1,) each word's options.
    """
    numbers, anchors = np.zeros((offsets[-1], N_NUMBERS), np.float32), np.full(offsets[-1], -1)
    size, best = len(tables.keys), np.zeros(_N_MEASURES)
    # A word's options share most of their morphemes, so each is measured once for the word.
    measures, places = np.zeros((size, _N_MEASURES)), np.zeros(size, np.int64)
    measured_for = np.full(size, -1)
    for sentence in range(len(context.offsets) - 1):
        start, end = context.offsets[sentence], context.offsets[sentence + 1]
        limits = context.translation_offsets[sentence : sentence + 2]
        types = context.translation_ids[limits[0] : limits[1]]
        if not len(types):
            continue
        claims, nearness = np.zeros((2, len(types))), np.empty(len(types))
        for word in range(start, end):
            add_claims(tables, paths, context, word, types, claims, 1)
        for word in range(start, end):
            add_claims(tables, paths, context, word, types, claims, -1)
            for t in range(len(types)):
                distance = (word - start + 0.5) / (end - start) - (t + 0.5) / len(types)
                nearness[t] = 1 / (1 + 16 * distance * distance)
            best[:] = 0
            for option in range(offsets[word], offsets[word + 1] - 1):
                path = paths.offsets[context.queries[word]] + option - offsets[word]
                for step in range(paths.step_offsets[path], paths.step_offsets[path + 1]):
                    morpheme = paths.steps[step, 0]
                    if measured_for[morpheme] != word:
                        measured_for[morpheme], gloss = word, tables.keys[morpheme, GLOSS]
                        places[morpheme] = _measure(
                            context, morpheme, gloss, types, claims, nearness, measures[morpheme]
                        )
                    first = 0 if morpheme == stems[path] else _N_MEASURES
                    for k in range(_N_MEASURES):
                        numbers[option, first + k] += measures[morpheme, k]
                if places[stems[path]] >= 0:
                    anchors[option] = limits[0] + places[stems[path]]
                for k in range(_N_MEASURES):
                    best[k] = max(best[k], numbers[option, k])
            for option in range(offsets[word], offsets[word + 1]):
                for k in range(_N_MEASURES):
                    numbers[option, 2 * _N_MEASURES + k] = best[k] - numbers[option, k]
                numbers[option, -1] = 1
            add_claims(tables, paths, context, word, types, claims, 1)
    return numbers, anchors


@inlined
def _measure(
    context: Context,
    morpheme: int,
    gloss: int,
    types: np.ndarray,
    claims: np.ndarray,
    nearness: np.ndarray,
    out: np.ndarray,
) -> int:
    """Write the measures of a morpheme, and return the word that supports it best, or -1."""
    out[:] = 0
    anchor, strongest = -1, _MIN_ANCHOR
    for t, word_type in enumerate(types):
        match = resemblance(context.gloss_letters, morpheme, context.translation_letters, word_type)
        link = link_prob(context.links, gloss, context.translation_keys[word_type])
        strength = match * nearness[t]
        if match:
            unclaimed = match / (1 + 2 * max(claims[BY_MATCH, t], 0))
            out[_MATCH] = max(out[_MATCH], match)
            out[_UNCLAIMED_MATCH] = max(out[_UNCLAIMED_MATCH], unclaimed)
            out[_NEAR_MATCH] = max(out[_NEAR_MATCH], unclaimed * nearness[t])
        if link:
            rivals = max(claims[BY_LINK, t], 0) + 2 * context.translation_frequencies[word_type]
            share = link / (link + rivals)
            out[_NEAR_SHARE] = max(out[_NEAR_SHARE], share * nearness[t])
            out[_STRONG_SHARE] = max(out[_STRONG_SHARE], share * np.sqrt(link))
            out[_LIKELIHOOD_GAIN] += np.log1p(link / rivals) / 5
            out[_LINK] = max(out[_LINK], link)
            strength += share * np.sqrt(link) * nearness[t]
        if strength > strongest:
            anchor, strongest = t, strength
    out[_MISSING_LINK] = context.peaks[morpheme] - out[_LINK]
    return anchor
