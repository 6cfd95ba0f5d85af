"""Rules for sentence ends from Unicode's classes, for marks that a corpus has too seldom."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from ..core.compiled import compiled, inlined
from ..core.hashing import mix
from .characters import CLOSING, OPENING, TERMINAL
from .word_table import (
    CAPITALS,
    CASE,
    FORM,
    IS_DOT,
    IS_PAUSE,
    LEANING,
    LENGTH,
    NO_CASE,
    ROLE,
    SMALL,
    WordTable,
)

ENDS, UNSURE, GOES_ON = 1, 0, -1
# A gap's setting: straight after the final mark, before a further mark that closes or ends, after
# a closing quote or bracket, or between one and a capital.
_BARE, _BEFORE_MARK, _CLOSED, _CLOSED_THEN_CAPITAL = _SETTINGS = range(4)
# In this further setting the verdict is a guess, so any corpus that has the mark overrules it.
_DOUBTFUL = 4
# A corpus overrules a verdict if it has this many examples of the context, or this many exceptions.
_MIN_EXAMPLES, _MIN_EXCEPTIONS = 20, 2
# How many marks may stand between a gap and the word whose case counts.
_MAX_MARKS = 8


class CandidateEnds(NamedTuple):
    """The G gaps that follow final punctuation.

    gaps: (G,) the word after each.
    marks: (G,) the final mark before each.
    contexts: (G,) the key of that mark in its setting.
    verdicts: (G,) `ENDS`, `GOES_ON` or `UNSURE`.
    """

    gaps: np.ndarray
    marks: np.ndarray
    contexts: np.ndarray
    verdicts: np.ndarray


def quoted_full_stops() -> list[int]:
    """The contexts of a full stop at the end of a quotation, of which a small corpus has few."""
    return [mix(mix(0, ord(".")), setting) for setting in _SETTINGS if setting != _BARE]


def rare_contexts(text: WordTable, ends: CandidateEnds, is_start: np.ndarray) -> list[int]:
    """List the contexts in which a corpus has a mark too seldom to overrule the verdicts."""
    examples = Counter(ends.contexts.tolist())
    is_wrong = ends.verdicts == np.where(is_start[ends.gaps], GOES_ON, ENDS)
    exceptions = Counter(ends.contexts[is_wrong].tolist())
    forms = text.types[text.types[:, ROLE] & TERMINAL != 0, FORM].tolist()
    return sorted(
        context
        for context in {mix(form, setting) for form in forms for setting in _SETTINGS}
        if examples[context] < _MIN_EXAMPLES and exceptions[context] < _MIN_EXCEPTIONS
    )


@compiled
def candidate_ends(table: WordTable, is_informative: np.ndarray) -> CandidateEnds:
    """Judge each gap after final punctuation. `is_informative` (N,) flags the cases to trust."""
    types, type_ids, offsets, spaced, roles, after_terminal, _ = table
    ends, count = np.empty((4, len(type_ids)), dtype=np.int64), 0
    for text in range(len(offsets) - 1):
        start, end, mark = offsets[text], offsets[text + 1], -1
        for i in range(start, end):
            if mark >= 0:
                # A straight quote that stands apart may as well open the next sentence.
                closer = type_ids[i - 1 if after_terminal[i] else i]
                may_open = spaced[mark] and types[closer, LEANING] != CLOSING
                if after_terminal[i]:
                    word = i
                    while word + 1 < min(end, i + _MAX_MARKS) and roles[word]:
                        word += 1
                    case = types[type_ids[word], CASE] if is_informative[word] else NO_CASE
                    verdict = _verdict(table, start, mark, i, case)
                    setting = _setting(verdict, case, mark < i - 1, may_open)
                else:
                    verdict, setting = (UNSURE if may_open else GOES_ON), _BEFORE_MARK
                ends[0, count], ends[1, count], ends[3, count] = i, mark, verdict
                ends[2, count] = mix(types[type_ids[mark], FORM], setting)
                count += 1
            mark = i if roles[i] & TERMINAL else -1 if after_terminal[i] else mark
    return CandidateEnds(ends[0, :count], ends[1, :count], ends[2, :count], ends[3, :count])


@inlined
def _verdict(table: WordTable, start: int, mark: int, gap: int, case: int) -> int:
    """Decide whether a sentence ends before the word `gap`, after the final punctuation `mark`.

    `start` is the text's first word. `case` is that of the next word that is not punctuation.
    """
    types, type_ids, _, spaced, roles, _, _ = table
    before = type_ids[mark - 1] if mark > start else -1
    is_closed, is_dot = mark < gap - 1, types[type_ids[mark], IS_DOT] != 0
    is_aside = is_closed and mark > start and roles[mark - 1] & OPENING != 0  # `(?)`, `[...]`.
    is_in_word = not spaced[gap - 1] and types[type_ids[gap], CASE] == SMALL  # `ma?af`.
    is_continued = case == SMALL and (is_closed or is_dot)  # `"Why?" she asked`, `etc. and`.
    if is_aside or is_in_word or is_continued or types[type_ids[gap], IS_PAUSE]:
        return GOES_ON
    is_ellipsis = types[type_ids[mark], LENGTH] > 1
    is_initial = types[before, LENGTH] == 1 and types[before, CASE] == CAPITALS
    return UNSURE if is_dot and (is_initial or (is_ellipsis and case == NO_CASE)) else ENDS


@inlined
def _setting(verdict: int, case: int, is_closed: bool, may_open: bool) -> int:
    if verdict == ENDS and (case == SMALL or (is_closed and may_open)):
        return _DOUBTFUL
    if not is_closed:
        return _BARE
    return _CLOSED_THEN_CAPITAL if case > SMALL else _CLOSED
