"""The best few paths through the lattice of a word's possible morphemes, by beam search."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from ..core.compiled import compiled, inlined
from ..core.hashing import encode, extend, find, hash_strings, mix, text_keys
from ..core.words import offsets_of
from .inventory import (
    EDGE,
    FORM,
    GLOSS,
    LETTER_BINS,
    UNACCENTED,
    UNDERLYING,
    UNKNOWN,
    Tables,
    pair_key,
)
from .spelling import MAX_LETTERS, lowered, unaccented
from .tiers import Morphs

_BEAM = 16
# The most paths to keep that training did not have, without and with an unknown stem.
_MAX_KNOWN, _MAX_UNKNOWN = 16, 5
# Paths are dropped if their log-probability is this far below the best. The margin shrinks with a
# word's log count, since a common word seldom has an analysis that training lacked.
_MARGIN, _MIN_MARGIN, _MARGIN_SLOPE = 11.0, 5.0, 1.5
# Within a beam the margin is so much narrower.
_BEAM_NARROWING = 3.5
_MAX_ARCS = 4096
_COPY_SCORE = -1.0
# Columns of the arcs. A host arc has a hole for an infix, and may only follow that infix.
_MORPHEME, _START, _END, _TARGET, _AFTER = range(5)
# Columns of the hypotheses.
_KEY, _BACK, _ARC, _DEPTH = range(4)


class Query(NamedTuple):
    """A word's lowercase spelling, and whatever is given of its analysis."""

    spelling: str
    given: Morphs = ()

    @property
    def is_segmented(self) -> bool:
        return bool(self.given) and all(morph.form for morph in self.given)

    @property
    def letters(self) -> str:
        """What the lattice runs over: the given morphemes, or else the spelling."""
        if self.is_segmented:
            return lowered("".join(morph.form for morph in self.given))
        return self.spelling


class Paths(NamedTuple):
    """P analyses of Q queries. Each query has at least one, and its first is the best guess."""

    offsets: np.ndarray  # (Q + 1,) each query's paths
    step_offsets: np.ndarray  # (P + 1,) each path's steps
    steps: np.ndarray  # (steps, 3) morpheme, start and end
    counts: np.ndarray  # (P,) how often training gave the word this analysis
    spelling_scores: np.ndarray  # (P,) log P(spelling | morphemes)
    totals: np.ndarray  # (Q,) how often training had the word
    codes: np.ndarray  # The code points of the queries' letters.
    code_offsets: np.ndarray  # (Q + 1,)

    def of(self, path: int) -> list[list[int]]:
        return self.steps[self.step_offsets[path] : self.step_offsets[path + 1]].tolist()


def search(tables: Tables, queries: Sequence[Query]) -> Paths:
    """Find each word's attested analyses, and the best others, that fit what is given."""
    letters = [query.letters for query in queries]
    codes, code_offsets = encode(letters)
    given = [morph for query in queries for morph in query.given]
    slots = np.zeros((len(given), 3), np.int64)
    for column, cells in enumerate(([lowered(m.form) for m in given], [m.gloss for m in given])):
        slots[:, column] = hash_strings(cells) * np.array(list(map(bool, cells)), bool)
    slots[:, 2] = [
        end * query.is_segmented
        for query in queries
        for end in accumulate(len(morph.form) for morph in query.given)
    ]
    offsets, step_offsets, steps, counts, scores, totals = _search_all(
        tables,
        text_keys(*encode([query.spelling for query in queries])),
        codes,
        encode([unaccented(text) for text in letters])[0],
        code_offsets,
        slots,
        offsets_of([len(query.given) for query in queries]),
    )
    return Paths(offsets, step_offsets, steps, counts, scores, totals, codes, code_offsets)


@inlined
def transition(tables: Tables, left: int, right: int) -> float:
    """Return log P(right | left)."""
    prob = tables.class_bigrams[tables.classes[left], tables.classes[right]]
    prob *= tables.backoffs[left] * tables.class_shares[right]
    bigram = find(tables.bigram_table, pair_key(left, right))
    return np.log(prob + tables.bigram_probs[bigram] if bigram >= 0 else prob)


@inlined
def _new_stem_score(letter_bigrams: np.ndarray, codes: np.ndarray, start: int, end: int) -> float:
    score, previous = 0.0, LETTER_BINS
    for i in range(start, end):
        score += letter_bigrams[previous, codes[i] % LETTER_BINS]
        previous = codes[i] % LETTER_BINS
    return score + letter_bigrams[previous, LETTER_BINS]


@inlined
def _fits(keys: np.ndarray, slots: np.ndarray, depth: int, morpheme: int, any_form: bool) -> bool:
    """Whether a morpheme agrees with the form and gloss that are given for its place, if any."""
    if not len(slots):
        return True
    if depth >= len(slots):
        return False
    form, gloss = slots[depth, 0], slots[depth, 1]
    return morpheme == UNKNOWN or (
        (form == 0 or any_form or form == keys[morpheme, FORM])
        and (gloss == 0 or gloss == keys[morpheme, GLOSS])
    )


@inlined
def _is_among(value: int, values: np.ndarray) -> bool:
    found = False
    for other in values:
        found |= other == value
    return found


@inlined
def _add_arc(
    arcs: np.ndarray, scores: np.ndarray, n: int, arc: tuple[int, int, int, int, int], score: float
) -> int:
    if n == len(arcs):
        return n
    for column in range(5):
        arcs[n, column] = arc[column]
    scores[n] = score
    return n + 1


@compiled
def _add_arcs_from(
    tables: Tables,
    codes: np.ndarray,
    bare: np.ndarray,
    slots: np.ndarray,
    start: int,
    arcs: np.ndarray,
    scores: np.ndarray,
    n: int,
) -> int:
    """Add the arcs that leave a position to the first `n`, and return their new number.

    Those that stay at the position come first: infixes, and morphemes that are not spelled.
    """
    table, offsets = tables.unit_table, tables.unit_offsets
    morphemes, unit_scores = tables.unit_morphemes, tables.unit_scores
    is_segmented, first_arc = len(slots) > 0 and slots[0, 2] > 0, n
    first, last = start, len(codes)
    if is_segmented:
        if start == last or not (start == 0 or _is_among(start, slots[:, 2])):
            return n
        for slot in range(len(slots)):
            if slots[slot, 2] > start:
                last = min(last, slots[slot, 2])
        first = last
    elif len(tables.infixes):
        for left in range(start + 1, last):
            for right in range(left + 1, last):
                run = find(table, extend(0, codes, left, right))
                for unit in range(offsets[run], offsets[run + 1] if run >= 0 else 0):
                    if _is_among(morphemes[unit], tables.infixes):
                        arc = morphemes[unit], left, right, start, -1
                        n = _add_arc(arcs, scores, n, arc, unit_scores[unit])
    n_infixes, bare_key = n - first_arc, 0
    for i in range(start, first - 1):
        if bare[i]:
            bare_key = mix(bare_key, bare[i])
    for end in range(first, last + 1):
        key, same_span = extend(0, codes, start, end), n
        if end > start and bare[end - 1]:
            bare_key = mix(bare_key, bare[end - 1])
        for is_bare in range(1 if end == start else 2):
            own_key = bare_key + UNACCENTED if is_bare else key
            run = find(table, own_key + UNDERLYING * is_segmented)
            for unit in range(offsets[run], offsets[run + 1] if run >= 0 else 0):
                morpheme = morphemes[unit]
                if not (
                    (not is_segmented and _is_among(morpheme, tables.infixes))
                    or _is_among(morpheme, arcs[same_span:n, _MORPHEME])
                ):
                    n = _add_arc(
                        arcs, scores, n, (morpheme, start, end, end, -1), unit_scores[unit]
                    )
        if end == start or not (bare_key or is_segmented):  # A hyphen alone is no stem.
            continue
        new_stem = _new_stem_score(tables.letter_bigrams, codes, start, end)
        n = _add_arc(arcs, scores, n, (UNKNOWN, start, end, end, -1), new_stem)
        size = end - start
        if (end + size <= len(codes) and key == extend(0, codes, end, end + size)) or (
            start >= size and key == extend(0, codes, start - size, start)
        ):
            for morpheme in tables.reduplicants:
                n = _add_arc(arcs, scores, n, (morpheme, start, end, end, -1), _COPY_SCORE)
        for infix in range(first_arc, first_arc + n_infixes):
            left, right = arcs[infix, _START], arcs[infix, _END]
            if right < end:
                score = new_stem * (size - right + left) / size
                n = _add_arc(arcs, scores, n, (UNKNOWN, start, end, end, infix), score)
                run = find(table, extend(extend(0, codes, start, left), codes, right, end))
                for unit in range(offsets[run], offsets[run + 1] if run >= 0 else 0):
                    arc = morphemes[unit], start, end, end, infix
                    n = _add_arc(arcs, scores, n, arc, unit_scores[unit])
    return n


@compiled
def _fill_beams(
    tables: Tables,
    codes: np.ndarray,
    bare: np.ndarray,
    slots: np.ndarray,
    margin: float,
    arcs: np.ndarray,
    arc_scores: np.ndarray,
    hypotheses: np.ndarray,
    scores: np.ndarray,
) -> None:
    """Search one word. `hypotheses` and `scores` have `_BEAM` rows for each of its beams.

    Beam `4 * position + 2 * stayed + has_unknown` holds the paths that end at a position, by
    whether their last arc stayed there, and whether they have an unknown stem.
    """
    # The arcs of a segmented word have the given forms already, but for their accents.
    is_segmented = len(slots) > 0 and slots[0, 2] > 0
    n_beams = 4 * (len(codes) + 1)
    sizes, worst = np.zeros(n_beams, np.int64), np.zeros(n_beams, np.int64)
    floors = np.full(n_beams, -np.inf)  # The least that a path needs to enter each beam.
    scores[: n_beams * _BEAM] = -np.inf
    scores[0], sizes[0], n_arcs = 0.0, 1, 0
    hypotheses[0, _KEY], hypotheses[0, _ARC], hypotheses[0, _DEPTH] = 0, -1, 0
    keys, reduplicants, backoffs = tables.keys, tables.reduplicants, tables.backoffs
    classes, class_shares, class_bigrams = tables.classes, tables.class_shares, tables.class_bigrams
    bigram_table, bigram_probs = tables.bigram_table, tables.bigram_probs
    for position in range(len(codes) + 1):
        first_arc = n_arcs
        n_arcs = _add_arcs_from(tables, codes, bare, slots, position, arcs, arc_scores, n_arcs)
        for beam in range(4 * position, 4 * position + 4):
            stayed, has_unknown = beam // 2 % 2, beam % 2
            for row in range(beam * _BEAM, beam * _BEAM + sizes[beam]):
                if scores[row] < floors[beam]:
                    continue
                last, depth = hypotheses[row, _ARC], hypotheses[row, _DEPTH]
                previous = arcs[last, _MORPHEME] if last >= 0 else EDGE
                infix = last if stayed and arcs[last, _START] > position else -1
                for arc in range(first_arc, n_arcs):
                    morpheme, stays = arcs[arc, _MORPHEME], arcs[arc, _TARGET] == position
                    is_unknown = morpheme == UNKNOWN
                    if (stays and stayed) or arcs[arc, _AFTER] != infix:
                        continue
                    if is_unknown and has_unknown and not len(slots):
                        continue
                    target = 4 * arcs[arc, _TARGET] + 2 * stays + (has_unknown | is_unknown)
                    first, is_full = target * _BEAM, sizes[target] == _BEAM
                    floor = floors[target]
                    score = scores[row] + arc_scores[arc]
                    if score <= floor:
                        continue
                    if len(slots) and not _fits(
                        keys,
                        slots,
                        depth,
                        morpheme,
                        is_segmented or _is_among(morpheme, reduplicants),
                    ):
                        continue
                    bigram = find(bigram_table, pair_key(previous, morpheme))
                    if bigram < 0 and arcs[arc, _START] == arcs[arc, _END]:
                        continue  # A morpheme that is not spelled could otherwise go anywhere.
                    # This is `transition`, which takes several times as long with its `tables`.
                    prob = class_bigrams[classes[previous], classes[morpheme]]
                    prob *= backoffs[previous] * class_shares[morpheme]
                    score += np.log(prob + bigram_probs[bigram] if bigram >= 0 else prob)
                    if score <= floor:
                        continue
                    key = mix(hypotheses[row, _KEY], morpheme)
                    if is_unknown or arcs[arc, _START] > position:
                        key = mix(mix(key, arcs[arc, _START]), arcs[arc, _END])
                    place = first + (worst[target] if is_full else sizes[target])
                    for other in range(first, first + sizes[target]):
                        if hypotheses[other, _KEY] == key:
                            place = other
                    if score <= scores[place]:
                        continue
                    sizes[target] = max(sizes[target], place - first + 1)
                    scores[place], hypotheses[place, _KEY] = score, key
                    hypotheses[place, _BACK], hypotheses[place, _ARC] = row, arc
                    hypotheses[place, _DEPTH] = depth + 1
                    if sizes[target] == _BEAM:
                        for other in range(_BEAM):
                            if scores[first + other] < scores[first + worst[target]]:
                                worst[target] = other
                        floor = max(floor, scores[first + worst[target]])
                    floors[target] = max(floor, score - margin)
    for row in range((n_beams - 4) * _BEAM, n_beams * _BEAM):
        if scores[row] > -np.inf:
            depth = hypotheses[row, _DEPTH]
            if depth == 0 or depth < len(slots):
                scores[row] = -np.inf
            else:
                scores[row] += transition(tables, arcs[hypotheses[row, _ARC], _MORPHEME], EDGE)


@compiled
def _search_all(
    tables: Tables,
    spelling_keys: np.ndarray,
    codes: np.ndarray,
    bare: np.ndarray,
    code_offsets: np.ndarray,
    all_slots: np.ndarray,
    slot_offsets: np.ndarray,
) -> tuple[np.ndarray, ...]:
    """`all_slots` (given morphemes, 3) has each one's form, gloss and end, or 0 if not given."""
    arcs, arc_scores = np.empty((_MAX_ARCS, 5), np.int64), np.empty(_MAX_ARCS)
    scores = np.empty(4 * (MAX_LETTERS + 1) * _BEAM)
    hypotheses = np.empty((len(scores), 4), np.int64)
    offsets, totals = np.zeros(len(code_offsets), np.int64), np.zeros(len(spelling_keys), np.int64)
    step_offsets, steps, counts, spelling_scores = [0], [0][:0], [0][:0], [0.0][:0]
    for query in range(len(spelling_keys)):
        start, end = code_offsets[query], code_offsets[query + 1]
        slots = all_slots[slot_offsets[query] : slot_offsets[query + 1]]
        is_segmented = len(slots) > 0 and slots[0, 2] > 0
        found, run = [0][:0], find(tables.word_table, spelling_keys[query])
        for word in range(
            tables.word_offsets[run], tables.word_offsets[run + 1] if run >= 0 else 0
        ):
            totals[query] += tables.word_counts[word]
            own = tables.steps[tables.step_offsets[word] : tables.step_offsets[word + 1]]
            key, fits = 0, len(slots) == 0 or len(slots) == len(own)
            for k in range(len(own)):
                key = mix(key, own[k, 0])
                is_copy = _is_among(own[k, 0], tables.reduplicants)
                fits &= _fits(tables.keys, slots, k, own[k, 0], is_copy)
            if fits:
                for k in range(len(own)):
                    steps.append(own[k, 0])
                    steps.append((slots[k - 1, 2] if k else 0) if is_segmented else own[k, 1])
                    steps.append(slots[k, 2] if is_segmented else own[k, 2])
                found.append(key)
                step_offsets.append(len(steps) // 3)
                counts.append(tables.word_counts[word])
                spelling_scores.append(0.0 if is_segmented else tables.word_scores[word])
        if end - start <= MAX_LETTERS:
            letters, margin, beam_margin = codes[start:end], _MARGIN, np.inf
            if not len(slots):  # Otherwise the best paths so far may not fit what is given later.
                margin = max(_MARGIN - _MARGIN_SLOPE * np.log1p(totals[query]), _MIN_MARGIN)
                beam_margin = margin - _BEAM_NARROWING
            _fill_beams(
                tables,
                letters,
                bare[start:end],
                slots,
                beam_margin,
                arcs,
                arc_scores,
                hypotheses,
                scores,
            )
            first, n_known, n_unknown, best = 4 * len(letters) * _BEAM, 0, 0, -np.inf
            while True:
                row = first + int(np.argmax(scores[first : first + 4 * _BEAM]))
                score, has_unknown = scores[row], row // _BEAM % 2
                if score == -np.inf:
                    break
                scores[row], best = -np.inf, max(best, score)
                is_needed = has_unknown and n_unknown < 2 and totals[query] == 0
                is_spare = n_unknown == _MAX_UNKNOWN if has_unknown else n_known == _MAX_KNOWN
                if is_spare or (score < best - margin and not is_needed):
                    continue
                if hypotheses[row, _KEY] in found:
                    continue
                found.append(hypotheses[row, _KEY])
                n_known, n_unknown = n_known + 1 - has_unknown, n_unknown + has_unknown
                depth, spelling_score = hypotheses[row, _DEPTH], 0.0
                for _ in range(3 * depth):
                    steps.append(0)
                for k in range(depth):
                    for column in range(3):
                        steps[len(steps) - 3 * k - 3 + column] = arcs[hypotheses[row, _ARC], column]
                    spelling_score += arc_scores[hypotheses[row, _ARC]]
                    row = hypotheses[row, _BACK]
                step_offsets.append(len(steps) // 3)
                counts.append(0)
                spelling_scores.append(spelling_score)
        if not found:  # The word is too long, or nothing fits what is given.
            for _ in range(max(len(slots), 1)):
                steps.append(UNKNOWN)
                steps.append(0)
                steps.append(0 if len(slots) > 1 else end - start)
            step_offsets.append(len(steps) // 3)
            counts.append(0)
            spelling_scores.append(0.0)
        offsets[query + 1] = len(counts)
    return (
        offsets,
        np.array(step_offsets),
        np.array(steps).reshape(-1, 3),
        np.array(counts),
        np.array(spelling_scores),
        totals,
    )
