"""The features of a candidate lemma: keys about its edit, and numbers about its result."""

import numpy as np

from ..core.compiled import inlined
from ..core.hashing import extend, mix
from .lemma_edits import (
    BACK,
    END,
    ENDING_MODEL,
    FRONT,
    LEMMA,
    LEMMA_MODEL,
    LOOKAHEAD,
    START,
    Tables,
    count_keys,
    ending_key,
    front_keys,
)
from .lemma_letters import Spelling, count_of, restart, score_spelling

# Room for the two letter models, by their numbers.
Spellings = tuple[Spelling, Spelling]

N_TEMPLATES = 27
# The numbers' weights before training, which are about those that several treebanks lead to.
PRIOR = np.array(
    [
        0.7,  # How many forms have the lemma.
        0.2,  # Whether any form has this edit of its ending.
        0.5,  # How much the lemma's letters look like a lemma's,
        0.5,  # and its last letters like a lemma's end.
        0.75,  # How much the letters that it removes look like an ending.
        0.45,  # The length of the lemma,
        0.1,  # of the ending
        0.3,  # and of the prefix.
        0.3,  # How usual the edit of the front is for forms that begin like this one.
    ]
)
# The number that is 0 if the corpus lacks the lemma.
FAMILIARITY = 0
# The probability of a front's edit before any counts, and how many examples that is worth.
_FRONT_PROB, _SMOOTHING = 0.1, 2
N_NUMBERS = len(PRIOR)


@inlined
def _bucket(count: int) -> int:
    """Return 0, 1, 2 or 3 for none, one, a few or many."""
    return count if count < 2 else 2 if count < 5 else 3


@inlined
def fill_keys(
    keys: np.ndarray, form: np.ndarray, context: np.ndarray, candidate: np.ndarray, tables: Tables
) -> None:
    """Write a candidate's features into `keys` (N_TEMPLATES,).

    context: the keys of the word's tag, its fine tag and its shape.
    """
    tag, fine_tag, shape = context[0], context[1], context[2]
    start, end, back, size = candidate[START], candidate[END], candidate[BACK], len(form)
    front = extend(candidate[FRONT], form, 0, start)
    ending = ending_key(form, end)
    rule = mix(ending, back)
    lemma_key, tagged_key, rule_key = count_keys(candidate[LEMMA], tag, ending, back)
    known = _bucket(count_of(tables.counted, tables.counts, lemma_key))
    tagged = min(count_of(tables.counted, tables.counts, tagged_key), 1) if known else 0
    usual = _bucket(count_of(tables.counted, tables.counts, rule_key))
    added = tables.addition_offsets[back + 1] - tables.addition_offsets[back]
    length, removed = min(end - start + added, 9), min(size - end, 9)
    stem1, stem2 = form[end - 1], extend(0, form, max(end - 2, start), end)
    cut1 = extend(back, form, end, min(end + 1, size))
    cut2 = extend(back, form, end, min(end + 2, size))
    changes = (start + candidate[FRONT] > 0) + 2 * (back > 0) + 4 * (end < size)
    values = (
        mix(front, tag),
        mix(front, fine_tag),
        mix(front, form[start]),
        extend(front, form, start, min(start + 2, end)),
        mix(front, rule),
        rule,
        mix(rule, tag),
        mix(rule, fine_tag),
        mix(rule, stem1),
        mix(cut1, fine_tag),
        mix(cut2, tag),
        extend(back, form, end, min(end + 3, size)),
        extend(back, form, end, min(end + 4, size)),
        mix(cut1, stem1),
        mix(cut2, stem1),
        mix(cut2, stem2),
        mix(mix(stem1, back), tag),
        mix(mix(stem2, back), tag),
        extend(back, form, max(end - 3, start), end),
        mix(removed, fine_tag),
        mix(length, tag),
        mix(min(known, 1), length),
        mix(mix(known, tagged), changes),
        mix(mix(usual, min(known, 1)), min(removed, 4)),
        mix(mix(changes, shape), tag),
        mix(usual, changes),
        candidate[LEMMA],
    )
    for template in range(N_TEMPLATES):
        keys[template] = mix(mix(0, template), values[template])


@inlined
def fill_numbers(
    out: np.ndarray, form: np.ndarray, candidates: np.ndarray, tables: Tables, spellings: Spellings
) -> None:
    """Write the numbers of a form's C candidates into the first rows of `out` (rows, N_NUMBERS).

    They are scaled to vary about equally, since they share one learning rate.
    """
    for model in (LEMMA_MODEL, ENDING_MODEL):
        restart(tables.counted, tables.counts, model, spellings[model])
    # Neighbouring candidates often share their front or their ending.
    scored_front, front_score, scored_end, ending_score = (-1, -1), 0.0, -1, 0.0
    for i in range(len(candidates)):
        candidate, numbers = candidates[i], out[i]
        start, end, front, back = (
            candidate[START],
            candidate[END],
            candidate[FRONT],
            candidate[BACK],
        )
        if (start, front) != scored_front:
            scored_front, front_score = (start, front), _score_front(form, start, front, tables)
        if end != scored_end:
            scored_end = end
            ending_score = _score_ending(form, end, tables, spellings[ENDING_MODEL])
        lemma_key, _, rule_key = count_keys(candidate[LEMMA], 0, ending_key(form, end), back)
        n_forms = count_of(tables.counted, tables.counts, lemma_key)
        letters, stop, size = _score_lemma(form, candidate, tables, spellings[LEMMA_MODEL])
        numbers[FAMILIARITY] = 2 * np.log1p(n_forms) if n_forms else 0
        numbers[1] = 2 * (count_of(tables.counted, tables.counts, rule_key) > 0)
        numbers[2], numbers[3] = letters / 2, stop
        numbers[4] = ending_score / 2
        numbers[5], numbers[6], numbers[7] = 2 * np.log(size), (len(form) - end) / 2, start / 2
        numbers[8] = front_score


@inlined
def _score_front(form: np.ndarray, start: int, front: int, tables: Tables) -> float:
    """Return the log-probability of an edit of the front, given the prefix and the next letters."""
    above, below = _FRONT_PROB, 1.0
    for size in range(start, min(start + LOOKAHEAD, len(form)) + 1):
        beginning, edit = front_keys(form, size, start, front)
        above = count_of(tables.counted, tables.counts, edit) * below + _SMOOTHING * above
        below *= count_of(tables.counted, tables.counts, beginning) + _SMOOTHING
    return np.log(above / below)


@inlined
def _score_lemma(
    form: np.ndarray, candidate: np.ndarray, tables: Tables, lemma: Spelling
) -> tuple[float, float, int]:
    """Return the scores of the lemma's letters and of its stopping there, and its length."""
    start, end, front, back = candidate[START], candidate[END], candidate[FRONT], candidate[BACK]
    codes, offsets = tables.addition_codes, tables.addition_offsets
    size = _append(lemma.letters, 0, codes, offsets[front], offsets[front + 1])
    size = _append(lemma.letters, size, form, start, end)
    size = _append(lemma.letters, size, codes, offsets[back], offsets[back + 1])
    letters, stop = score_spelling(tables.counted, tables.counts, LEMMA_MODEL, lemma, size)
    return letters, stop, size


@inlined
def _score_ending(form: np.ndarray, end: int, tables: Tables, ending: Spelling) -> float:
    """Score `form[end:]` as an ending. A new chain of known suffixes scores well."""
    size = len(form) - end
    for i in range(size):
        ending.letters[i] = form[len(form) - 1 - i]
    letters, stop = score_spelling(tables.counted, tables.counts, ENDING_MODEL, ending, size)
    return letters + stop


@inlined
def _append(letters: np.ndarray, size: int, codes: np.ndarray, start: int, end: int) -> int:
    """Write `codes[start:end]` after the first `size` letters, and return the new size."""
    for i in range(start, end):
        letters[size + i - start] = codes[i]
    return size + end - start
