"""Describe each analysis of each word to the ranker: by itself, in context and by the translation.

A word's neighbours are represented by their drafts. Ranking twice, with the first results as the
drafts, gained nothing.
"""

import numpy as np

from ..core.compiled import compiled, inlined
from ..core.hashing import extend, find, mix
from ..core.softmax import normalize_runs
from . import concordance, evidence
from .candidates import Candidates, Context
from .inventory import (
    CLASS,
    EDGE,
    FORM,
    GLOSS,
    IDENTITY,
    IS_CAPITALISED,
    IS_STEM,
    LOG_SHARE_OF_FORM,
    LOG_TOKENS,
    LOG_TYPES,
    UNKNOWN,
    USUAL_NEXT,
    USUAL_PREVIOUS,
    Tables,
    pair_key,
)
from .lattice import Paths, transition
from .ranker import Choices

# An option's numbers are of its path, its word, the concordance and the translation, in that order.
_N_PATH_NUMBERS = 22
_N_WORD_NUMBERS = 5
N_NUMBERS = _N_PATH_NUMBERS + _N_WORD_NUMBERS + concordance.N_NUMBERS + evidence.N_NUMBERS
_LAG, _SHARE_OF_WORD, _LOG_COUNT, _LATTICE_PROB = range(4)
_NONE_IS_RIGHT, _STEM_MATCH = _N_PATH_NUMBERS, N_NUMBERS - evidence.N_NUMBERS
# The weights that training starts from, which rank well enough for a corpus of a few words.
PRIOR = np.zeros(N_NUMBERS)
PRIOR[[_LAG, _SHARE_OF_WORD, _LOG_COUNT, _NONE_IS_RIGHT, _STEM_MATCH]] = 3, 2, 1, -2, 2
# Columns of a path's summary: the keys of all its glosses, of its classes, and of single glosses.
GLOSSES, SHAPE, STEM_GLOSS, FIRST_CLASS, LAST_CLASS, STEM = range(6)
# So many words on each side count as a bag.
_WINDOW = 4
# So many words of the translation, about where the word should be, are paired with each gloss.
_TRANSLATION_WINDOW = 16
# No step has more keys than this, with those of its whole path. Compiled loops do not check.
_KEYS_PER_STEP = 72 + 6 * _WINDOW + _TRANSLATION_WINDOW


def describe(candidates: Candidates) -> Choices:
    tables, paths = candidates.knowledge.inventory.tables, candidates.paths
    context, offsets, path_ids = candidates.context, candidates.offsets, candidates.path_ids
    path_numbers, summaries, scores = _describe_paths(tables, paths)
    best = np.maximum.reduceat(scores, paths.offsets[:-1]).repeat(np.diff(paths.offsets))
    path_numbers[:, _LAG] = np.maximum(scores - best, -20) / 5
    path_numbers[:, _LATTICE_PROB] = np.exp(normalize_runs(scores, paths.offsets))
    totals, word_ids = paths.totals[candidates.query_ids], candidates.word_ids
    is_name = context.are_capitalised & ~candidates.words.are_first
    of_words = np.stack([np.log1p(totals) / 3, totals == 0, is_name, context.are_capitalised], 1)
    analyses = concordance.analysis_keys(tables.keys[paths.steps[:, 0], GLOSS], paths.step_offsets)
    glosses = (np.append(own, 0)[path_ids] for own in (analyses, summaries[:, STEM_GLOSS]))
    support, anchors = evidence.weigh_options(
        tables, paths, context, summaries[:, STEM].copy(), offsets
    )
    is_none = path_ids[:, None] < 0
    columns = [
        path_numbers[path_ids] * ~is_none,
        is_none,
        of_words[word_ids],
        candidates.knowledge.concordance.describe(
            context.spellings, context.offsets, word_ids, *glosses
        ),
        support,
    ]
    numbers = np.hstack(columns, dtype=np.float32)
    n_steps = np.diff(paths.step_offsets)[path_ids]
    keys = np.empty(_KEYS_PER_STEP * int(n_steps.sum()), np.int64)
    key_offsets, n_translation_keys = _fill_keys(tables, paths, context, summaries, anchors, keys)
    keys.resize(key_offsets[-1], refcheck=False)
    return Choices(offsets, numbers, keys, key_offsets, n_translation_keys, evidence.N_NUMBERS)


@compiled
def _describe_paths(tables: Tables, paths: Paths) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return what does not depend on context: numbers (P, 22), summaries (P, 6) and scores (P,)."""
    n_paths, keys, statistics = len(paths.counts), tables.keys, tables.statistics
    numbers = np.zeros((n_paths, _N_PATH_NUMBERS), np.float32)
    summaries, scores = np.zeros((n_paths, 6), np.int64), np.empty(n_paths)
    for query in range(len(paths.totals)):
        n_letters = paths.code_offsets[query + 1] - paths.code_offsets[query]
        for path in range(paths.offsets[query], paths.offsets[query + 1]):
            first, end = paths.step_offsets[path], paths.step_offsets[path + 1]
            previous, stem_step, log_prob, weakest, rarest = EDGE, first, 0.0, 0.0, 10.0
            n_new_pairs, n_stems, n_silent, shares = 0, 0.0, 0, 0.0
            for step in range(first, end + 1):
                morpheme = paths.steps[step, 0] if step < end else EDGE
                term = transition(tables, previous, morpheme)
                log_prob += term
                n_new_pairs += find(tables.bigram_table, pair_key(previous, morpheme)) < 0
                previous = morpheme
                if step == end or not statistics[morpheme, IS_STEM]:
                    weakest = min(weakest, term)
                if step == end:
                    break
                if (
                    statistics[morpheme, LOG_TYPES]
                    < statistics[paths.steps[stem_step, 0], LOG_TYPES]
                ):
                    stem_step = step
                n_stems += statistics[morpheme, IS_STEM]
                n_silent += paths.steps[step, 1] == paths.steps[step, 2]
                shares += statistics[morpheme, LOG_SHARE_OF_FORM]
                if morpheme != UNKNOWN:
                    rarest = min(rarest, statistics[morpheme, LOG_TOKENS])
                summaries[path, GLOSSES] = mix(summaries[path, GLOSSES], keys[morpheme, GLOSS])
                summaries[path, SHAPE] = mix(summaries[path, SHAPE], keys[morpheme, CLASS])
            stem, count = paths.steps[stem_step, 0], paths.counts[path]
            summaries[path, STEM], summaries[path, STEM_GLOSS] = stem, keys[stem, GLOSS]
            summaries[path, FIRST_CLASS] = keys[paths.steps[first, 0], CLASS]
            summaries[path, LAST_CLASS] = keys[paths.steps[end - 1, 0], CLASS]
            scores[path] = log_prob + paths.spelling_scores[path]
            own = numbers[path]  # Each number is scaled to be about 1 in size.
            own[_SHARE_OF_WORD] = count / (paths.totals[query] + 0.5)
            own[_LOG_COUNT] = np.log1p(count) / 2
            own[4] = count > 0
            own[5] = log_prob / 15
            own[6] = max(paths.spelling_scores[path], -60) / 10
            own[7] = weakest / 5
            own[8] = min(end - first, 10) / 3
            own[9] = min(n_new_pairs, 6) / 2
            own[10] = min(n_stems, 4) - 1
            own[11] = n_silent
            own[12] = stem == UNKNOWN
            own[13] = min(paths.steps[stem_step, 2] - paths.steps[stem_step, 1], 15) / 5
            own[14] = statistics[stem, LOG_TOKENS] / 3
            own[15] = statistics[stem, LOG_TYPES] / 3
            own[16] = statistics[stem, LOG_SHARE_OF_FORM] / 2
            own[17] = (shares - statistics[stem, LOG_SHARE_OF_FORM]) / 3
            own[18] = statistics[stem, IS_CAPITALISED]
            own[19] = rarest / 4 if rarest < 10 else 0
            own[20] = min(n_letters, 20) / 8
            own[21] = np.log((count + 0.1) / (paths.totals[query] + 0.2)) / 3
    return numbers, summaries, scores


@inlined
def _put(keys: np.ndarray, n: int, subject: int, values: tuple) -> int:
    """Write a key for the subject with each of the values, from index `n`. Return the next."""
    for template, value in enumerate(values):
        keys[n + template] = mix(subject + template, value)
    return n + len(values)


@inlined
def _around(context: Context, anchor: int, start: int, end: int) -> tuple:
    """Return keys for a word of a translation and its neighbours, which show its tense or case."""
    keys, ids, marks = context.translation_keys, context.translation_ids, context.translation_marks
    if anchor < 0:
        return 0, 0, 0, 0, 0, 0, 0, 0, 0
    letters = context.translation_letters[ids[anchor]]
    clause, clause_end = anchor, anchor
    while clause > start and marks[clause - 1] == 0:
        clause -= 1
    while clause_end < end - 1 and marks[clause_end] == 0:
        clause_end += 1
    return (
        keys[ids[anchor]],
        extend(0, letters, max(letters[-1] - 2, 0), letters[-1]),
        keys[ids[anchor - 1]] if anchor - 1 >= start else 0,
        keys[ids[anchor - 2]] if anchor - 2 >= start else 0,
        keys[ids[anchor - 3]] if anchor - 3 >= start else 0,
        keys[ids[anchor + 1]] if anchor + 1 < end else 0,
        keys[ids[clause]],
        marks[clause_end],
        mix(min(end - anchor, 12) // 2, marks[anchor]),
    )


@compiled
def _fill_keys(
    tables: Tables,
    paths: Paths,
    context: Context,
    summaries: np.ndarray,
    anchors: np.ndarray,
    keys: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the offsets of each option's keys, and how many of them come from the translation."""
    n_options = 0
    for query in context.queries:
        n_options += paths.offsets[query + 1] - paths.offsets[query] + 1
    key_offsets, n_translated = np.zeros(n_options + 1, np.int64), np.zeros(n_options, np.int64)
    names, steps, spellings = tables.keys, paths.steps, context.spellings
    n, option, outside = 0, 0, np.zeros(summaries.shape[1], np.int64)
    for sentence in range(len(context.offsets) - 1):
        start, end = context.offsets[sentence], context.offsets[sentence + 1]
        limits = context.translation_offsets[sentence : sentence + 2]
        for word in range(start, end):
            query = context.queries[word]
            codes = paths.codes[paths.code_offsets[query] : paths.code_offsets[query + 1]]
            left = summaries[context.drafts[word - 1]] if word > start else outside
            right = summaries[context.drafts[word + 1]] if word + 1 < end else outside
            left_word = spellings[word - 1] if word > start else 0
            right_word = spellings[word + 1] if word + 1 < end else 0
            before, after = context.gaps[word, 0], context.gaps[word, 1]
            surroundings = (
                0,
                left_word,
                right_word,
                left[LAST_CLASS],
                right[FIRST_CLASS],
                left[SHAPE],
                right[SHAPE],
                left[STEM_GLOSS],
                right[STEM_GLOSS],
                mix(before, context.are_capitalised[word]),
                after,
                mix(after, right[LAST_CLASS]),
                spellings[word - 2] if word - 2 >= start else 0,
                spellings[word + 2] if word + 2 < end else 0,
                mix(mix(after, before), min(end - word, 8)),
                mix(left_word, right_word),
                mix(left[FIRST_CLASS], before),
                mix(right[LAST_CLASS], right[FIRST_CLASS]),
                mix(left[SHAPE], before),
                mix(left[SHAPE], right[SHAPE]),
                mix(after, summaries[context.drafts[end - 1], LAST_CLASS] if word + 1 < end else 0),
            )
            middle = limits[0] + (limits[1] - limits[0]) * (word - start) // (end - start)
            low = max(
                min(middle - _TRANSLATION_WINDOW // 2, limits[1] - _TRANSLATION_WINDOW), limits[0]
            )
            nearby = context.translation_ids[low : min(low + _TRANSLATION_WINDOW, limits[1])]
            for path in range(paths.offsets[query], paths.offsets[query + 1]):
                first, last = paths.step_offsets[path], paths.step_offsets[path + 1] - 1
                stem, shape = summaries[path, STEM], summaries[path, SHAPE]
                n = _put(keys, n, mix(shape, 1), surroundings[:7] + surroundings[9:11])
                if paths.counts[path]:
                    n = _put(
                        keys, n, mix(summaries[path, GLOSSES], spellings[word]), surroundings[:5]
                    )
                for step in range(first, last + 1):
                    morpheme, head, tail = steps[step, 0], steps[step, 1], steps[step, 2]
                    previous = steps[step - 1, 0] if step > first else EDGE
                    following = steps[step + 1, 0] if step < last else EDGE
                    gloss = names[morpheme, GLOSS]
                    letter_before = codes[head - 1] if head else 0
                    letter_after = codes[tail] if tail < len(codes) else 0
                    n = _put(keys, n, mix(gloss, 2), surroundings)
                    if morpheme == UNKNOWN:
                        ending = extend(0, codes, max(tail - 2, head), tail)
                        inside = (
                            extend(0, codes, head, min(head + 1, tail)),
                            extend(0, codes, head, min(head + 2, tail)),
                            extend(0, codes, max(tail - 1, head), tail),
                            ending,
                            mix(ending, names[following, GLOSS]),
                            tail - head,
                        )
                        n = _put(keys, n, 3, inside)
                        continue
                    stretch = extend(0, codes, head, tail)
                    n = _put(
                        keys,
                        n,
                        mix(names[morpheme, FORM], stretch),
                        (
                            letter_before,
                            letter_after,
                            names[following, FORM],
                            names[previous, FORM],
                        ),
                    )
                    within = (
                        stretch,
                        names[previous, GLOSS],
                        names[following, GLOSS],
                        names[stem, GLOSS],
                        names[stem, USUAL_NEXT],
                        names[stem, USUAL_PREVIOUS],
                    )
                    n = _put(keys, n, names[morpheme, IDENTITY], within)
                    for other in range(max(word - _WINDOW, start), min(word + _WINDOW + 1, end)):
                        if other != word:
                            draft = summaries[context.drafts[other]]
                            keys[n] = mix(mix(gloss, 4), draft[STEM_GLOSS])
                            keys[n + 1] = mix(mix(gloss, 5 + (other > word)), draft[LAST_CLASS])
                            keys[n + 2] = mix(mix(gloss, 10 + (other > word)), draft[FIRST_CLASS])
                            n += 3
                untranslated = n
                around = _around(context, anchors[option], limits[0], limits[1])
                if anchors[option] >= 0:
                    n = _put(keys, n, mix(shape, 8), around)
                elif len(nearby):
                    n = _put(keys, n, 9, (names[stem, GLOSS], names[stem, CLASS]))
                for step in range(first, last + 1):
                    subject = mix(names[steps[step, 0], GLOSS], 7)
                    if anchors[option] >= 0:
                        n = _put(keys, n, subject + 1, around)
                    for type_id in nearby:
                        keys[n] = mix(subject, context.translation_keys[type_id])
                        n += 1
                key_offsets[option + 1], n_translated[option] = n, n - untranslated
                option += 1
            key_offsets[option + 1] = n
            option += 1
    return key_offsets, n_translated
