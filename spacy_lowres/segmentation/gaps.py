"""Compiled loops over the gaps between units: the default rule, the features and the scores.

Gap i lies before unit i, and takes in any whitespace there. Its *kind* is the script or the
punctuation mark on each side, whether it has whitespace, and what the rule says. Every feature is
specific to a kind, so that what a corpus shows about hyphens says nothing about commas.
"""

import numpy as np

from ..core.compiled import compiled, inlined
from ..core.hashing import find, mix
from ..core.linear import score
from .characters import (
    ALPHANUMERIC,
    CLOSING,
    DIGIT,
    FLAGS,
    FOLDED,
    IN_NUMBERS,
    IN_WORDS,
    LETTER,
    OPENING,
    SHAPE,
    SPACE,
    SYMBOL,
    TERMINAL,
    UNSPACED,
    describe_units,
    unit_offsets,
)
from .lattice import IS_CERTAIN, LEFT, NO_FEATURE, RIGHT, RULE

MARGIN = 4
NO_GAP = 0
# The kinds of lexicon entry: only a prefix of a token, a token, or a token that is never split.
PREFIX, TOKEN, UNBROKEN = range(3)
MAX_TOKEN_UNITS = 32

_N_TEMPLATES = 29
# The log-odds that it takes to overrule the default.
MIN_EVIDENCE = 0.2


@inlined
def _joins(units: np.ndarray, i: int) -> bool:
    """Whether unit i is punctuation inside a word or a number."""
    before, flags, after = units[i - 1, FLAGS], units[i, FLAGS], units[i + 1, FLAGS]
    if flags & IN_NUMBERS:
        return before & after & DIGIT != 0
    is_inside = before & ALPHANUMERIC != 0 and after & ALPHANUMERIC != 0
    return flags & IN_WORDS != 0 and is_inside and not (before | after) & UNSPACED


@inlined
def _cuts_by_default(units: np.ndarray, i: int) -> bool:
    left, right = units[i - 1, FLAGS], units[i, FLAGS]
    is_alike = units[i - 1, SYMBOL] == units[i, SYMBOL]
    if left & ALPHANUMERIC and right & ALPHANUMERIC:
        return (left | right) & UNSPACED != 0 and not is_alike
    if is_alike:
        return right & (OPENING | CLOSING) != 0
    if left & right & TERMINAL and not (left | right) & IN_WORDS:
        return False  # `?!`
    if units[i, SYMBOL] == units[i - 2, SYMBOL] == ord(".") and left & LETTER:
        return not _joins(units, i - 2)  # The last dot of `e.g.` belongs to it.
    return not (_joins(units, i - 1) or _joins(units, i))


@compiled
def default_cuts(units: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each gap's kind, and whether the rule cuts there. Paragraph breaks always cut."""
    kinds = np.empty(len(units), dtype=np.int64)
    cuts = np.empty(len(units), dtype=np.bool_)
    for i in range(len(units)):
        kinds[i], cuts[i] = NO_GAP, False
    for i in range(MARGIN, len(units) - MARGIN):
        if units[i, FLAGS] & SPACE:
            continue
        spaced = 1 if units[i - 1, FLAGS] & SPACE else 0
        cuts[i] = spaced == 1 or _cuts_by_default(units, i)
        if not units[i - 1 - spaced, FLAGS] & SPACE and units[i - 1, SYMBOL] != ord("\n"):
            sides = mix(mix(0, units[i - 1 - spaced, SYMBOL]), units[i, SYMBOL])
            kinds[i] = mix(sides, 2 * spaced + cuts[i])
    cuts[len(units) - MARGIN] = True
    return kinds, cuts


@compiled
def prefix_keys(units: np.ndarray) -> np.ndarray:
    """The lexicon's key of each prefix of a token."""
    keys = np.empty(len(units), dtype=np.int64)
    key = 0
    for i in range(len(units)):
        keys[i] = key = mix(key, units[i, FOLDED])
    return keys


@inlined
def _match_lexicon(
    units: np.ndarray,
    cuts: np.ndarray,
    learned: np.ndarray,
    lexicon: np.ndarray,
    entries: np.ndarray,
) -> np.ndarray:
    """Measure the known tokens around each gap, counting those that lie between possible cuts.

    The columns of the result (units, 4) are the lengths of the longest token that ends at, starts
    at and spans the gap, and of the longest unbroken one that starts there.
    """
    lengths = np.zeros((len(units), 4), dtype=np.int8)
    for start in range(MARGIN, len(units) - MARGIN):
        if not (cuts[start] or learned[start]):
            continue
        key = 0
        for last in range(start, min(start + MAX_TOKEN_UNITS, len(units) - MARGIN)):
            key = mix(key, units[last, FOLDED])
            entry = find(lexicon, key)
            if entry < 0 or units[last, SYMBOL] == ord("\n"):
                break
            after = last + 2 if units[last + 1, FLAGS] & SPACE else last + 1
            if entries[entry] != PREFIX and (after > last + 1 or cuts[after] or learned[after]):
                length = last + 1 - start
                lengths[after, 0], lengths[start, 1] = max(lengths[after, 0], length), length
                for inside in range(start + 1, last + 1):
                    lengths[inside, 2] = max(lengths[inside, 2], length)
                if entries[entry] == UNBROKEN:
                    lengths[start, 3] = length
    return lengths


@inlined
def _run(units: np.ndarray, i: int, step: int) -> tuple[int, int, int]:
    """Return the key, length and first shape of the word at unit i, skipping one mark."""
    if not units[i, FLAGS] & (ALPHANUMERIC | SPACE):
        i += step
    key = length = 0
    while length < 16 and units[i + length * step, FLAGS] & ALPHANUMERIC:
        length += 1
    first = i if step > 0 else i + 1 - max(length, 1)
    for unit in range(first, first + length):
        key = mix(key, units[unit, FOLDED])
    return key, min(length, 6), units[first, SHAPE]


@inlined
def _fill_keys(keys: np.ndarray, units: np.ndarray, i: int, kind: int, known: np.ndarray) -> None:
    j = i - 2 if units[i - 1, FLAGS] & SPACE else i - 1
    l3, l2, l1 = units[j - 2, FOLDED], units[j - 1, FOLDED], units[j, FOLDED]
    r1, r2, r3 = units[i, FOLDED], units[i + 1, FOLDED], units[i + 2, FOLDED]
    shape_before = mix(units[j, SHAPE], units[j - 1, SHAPE])
    shape_after = mix(units[i, SHAPE], units[i + 1, SHAPE])
    left, left_length, left_shape = _run(units, j, -1)
    right, right_length, right_shape = _run(units, i, 1)
    ending, starting, spanning = min(known[i, 0], 5), min(known[i, 1], 5), min(known[i, 2], 6)
    values = (
        0,
        l1,
        r1,
        l2,
        r2,
        mix(l2, l1),
        mix(l1, r1),
        mix(r1, r2),
        mix(mix(l3, l2), l1),
        mix(mix(l2, l1), r1),
        mix(mix(l1, r1), r2),
        mix(mix(r1, r2), r3),
        shape_before,
        shape_after,
        mix(shape_before, shape_after),
        mix(shape_after, units[i + 2, SHAPE]),
        mix(shape_before, units[j - 2, SHAPE]),
        mix(units[j - 1, SYMBOL], units[i + 1, SYMBOL]),
        left,
        right,
        mix(left, right),
        1 if left == right else 0,
        mix(left_length, left_shape),
        mix(right_length, right_shape),
        mix(left_shape, right_shape),
        ending,
        starting,
        spanning,
        mix(mix(ending, starting), spanning),
    )
    for template in range(_N_TEMPLATES):
        keys[template] = mix(mix(kind, template), values[template])


@inlined
def _are_learned(kinds: np.ndarray, learned_kinds: np.ndarray) -> np.ndarray:
    learned = np.empty(len(kinds), dtype=np.bool_)
    for i in range(len(kinds)):
        is_repeat = i > 0 and kinds[i] == kinds[i - 1]  # As most gaps inside a word are.
        learned[i] = learned[i - 1] if is_repeat else find(learned_kinds, kinds[i]) >= 0
    return learned


@inlined
def _joints(
    units: np.ndarray, offsets: np.ndarray, cuts: np.ndarray, learned: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the gaps (J,) at which a token may start or the text ends, and their joints (J, 4)."""
    gaps = np.empty(len(units), dtype=np.int64)
    count = 0
    for i in range(len(units)):
        gaps[count] = i
        count += cuts[i] or learned[i]
    joints = np.empty((count, 4), dtype=np.int64)
    for row in range(count):
        i = gaps[row]
        spaced = 1 if i > MARGIN and units[i - 1, FLAGS] & SPACE else 0
        joints[row, LEFT], joints[row, RIGHT] = offsets[i - MARGIN - spaced], offsets[i - MARGIN]
        joints[row, RULE], joints[row, IS_CERTAIN] = 0, not learned[i]
    return gaps[:count], joints


@compiled
def gap_keys(
    units: np.ndarray,
    offsets: np.ndarray,
    learned_kinds: np.ndarray,
    lexicon: np.ndarray,
    entries: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return a text's joints (J, 4), their gaps (J,) and their features (J, templates)."""
    kinds, cuts = default_cuts(units)
    learned = _are_learned(kinds, learned_kinds)
    known = _match_lexicon(units, cuts, learned, lexicon, entries)
    gaps, joints = _joints(units, offsets, cuts, learned)
    keys = np.full((len(gaps), _N_TEMPLATES), NO_FEATURE, dtype=np.int64)
    for row, i in enumerate(gaps):
        if learned[i]:
            _fill_keys(keys[row], units, i, kinds[i], known)
    return joints, gaps, keys


@compiled
def score_gaps(
    characters: np.ndarray,
    learned_kinds: np.ndarray,
    lexicon: np.ndarray,
    entries: np.ndarray,
    table: np.ndarray,
    weights: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray, bool]:
    """Return a text's joints (J, 4), their scores (J,), and two more things.

    unbroken: (J,) the offset at which the unbroken token after each joint ends, or 0.
    is_doubtful: whether any joint is uncertain.
    """
    offsets = unit_offsets(characters)
    units = describe_units(characters, offsets, MARGIN)
    kinds, cuts = default_cuts(units)
    learned = _are_learned(kinds, learned_kinds)
    known = _match_lexicon(units, cuts, learned, lexicon, entries)
    gaps, joints = _joints(units, offsets, cuts, learned)
    scores, unbroken = np.empty(len(gaps)), np.empty(len(gaps), dtype=np.int64)
    keys = np.empty(_N_TEMPLATES, dtype=np.int64)
    is_doubtful = False
    for row in range(len(gaps)):
        i = gaps[row]
        scores[row], unbroken[row] = 0.0, offsets[i + known[i, 3] - MARGIN] if known[i, 3] else 0
        if learned[i]:
            _fill_keys(keys, units, i, kinds[i], known)
            against_rule = score(table, weights, keys) - MIN_EVIDENCE
            scores[row], is_doubtful = -against_rule if cuts[i] else against_rule, True
    return joints, scores, unbroken, is_doubtful


@compiled
def token_spans(joints: np.ndarray, is_chosen: np.ndarray, unbroken: np.ndarray) -> np.ndarray:
    """(2, tokens) the offsets of the tokens between the chosen joints. Unbroken ones stay whole."""
    spans = np.empty((2, len(joints)), dtype=np.int64)
    count = row = 0
    while row < len(joints) - 1:
        following = row + 1
        while joints[following, LEFT] < unbroken[row]:
            following += 1
        is_spaced = joints[following, LEFT] < joints[following, RIGHT]
        if joints[following, LEFT] != unbroken[row] or not (is_chosen[following] or is_spaced):
            following = row + 1
        while not is_chosen[following]:
            following += 1
        spans[0, count], spans[1, count] = joints[row, RIGHT], joints[following, LEFT]
        count, row = count + 1, following
    return spans[:, :count]
