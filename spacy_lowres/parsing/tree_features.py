"""Features of an arc among the other arcs of a draft: siblings, grandparent, children, crossings.

They reach as far as a third-order parser's, but need no search, since the draft is fixed.
"""

import numpy as np

from ..core.compiled import compiled, inlined
from ..core.hashing import mix
from .arc_features import FORM, TAG, TAG_ENDING

N_TREE_KEYS = 30
# A draft's columns: a word's head, its outermost children and its subtree's ends, as rows or -1.
# The last two link each word's children from left to right.
_HEAD, _FIRST_CHILD, _LAST_CHILD, _START, _END, _CHILDREN, _NEXT_SIBLING = range(7)
NO_DRAFT = np.empty((0, _NEXT_SIBLING + 1), dtype=np.int64)


@compiled
def describe_draft(heads: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Tabulate heads (N,), which may have gaps and cycles, as (N + 1, 7). The root comes last."""
    draft = np.empty((len(heads) + 1, _NEXT_SIBLING + 1), dtype=np.int64)
    for word in range(len(draft)):
        has_head = word < len(heads) and heads[word] > 0
        draft[word, _HEAD] = starts[word] + heads[word] - 1 if has_head else -1
        draft[word, _FIRST_CHILD] = draft[word, _LAST_CHILD] = -1
        draft[word, _START], draft[word, _END] = word, -1
        draft[word, _CHILDREN] = draft[word, _NEXT_SIBLING] = -1
    for word in range(len(heads) - 1, -1, -1):
        head_row = draft[word, _HEAD]
        if head_row >= 0:
            draft[word, _NEXT_SIBLING] = draft[head_row, _CHILDREN]
            draft[head_row, _CHILDREN] = word
    for word in range(len(heads)):
        head_row = draft[word, _HEAD]
        if head_row > word and draft[head_row, _FIRST_CHILD] < 0:
            draft[head_row, _FIRST_CHILD] = word
        if 0 <= head_row < word:
            draft[head_row, _LAST_CHILD] = word
        ancestor = word
        while ancestor >= 0 and draft[ancestor, _END] != word:
            draft[ancestor, _START] = min(draft[ancestor, _START], word)
            draft[ancestor, _END] = word
            ancestor = draft[ancestor, _HEAD]
    return draft


@inlined
def tree_keys(
    views: np.ndarray,
    draft: np.ndarray,
    first: int,
    length: int,
    word: int,
    head: int,
    keys: np.ndarray,
) -> None:
    """Fill `N_TREE_KEYS` keys for one arc of a sentence of `length` words, as `arc_keys` does."""
    tags, forms, endings = views[0, :, TAG], views[0, :, FORM], views[0, :, TAG_ENDING]
    head_row = first + head - 1 if head else -1
    side = (1 if head_row > word else -1) if head else 0
    low, high = (min(word, head_row), max(word, head_row)) if head else (word, word)
    # The word's nearest siblings, towards the head and away from it.
    inner = outer = -1
    n_inner = n_crossings = has_twin = child_tags = sibling_tags = 0
    other = draft[word, _CHILDREN]
    while other >= 0:
        child_tags |= (other != word) << ((tags[other] + (other < word)) & 63)
        other = draft[other, _NEXT_SIBLING]
    other = draft[head_row, _CHILDREN]
    while other >= 0:
        if other != word:
            is_between = low < other < high
            sibling_tags |= 1 << ((tags[other] + (other < head_row)) & 63)
            has_twin |= endings[other] == endings[word]
            n_inner += is_between
            if is_between and (inner < 0 or side < 0):
                inner = other
            elif (other - word) * side < 0 and (outer < 0 or side > 0):
                outer = other
        other = draft[other, _NEXT_SIBLING]
    # An arc can cross ours only if one of its ends is between our two words.
    for between in range(low + 1, high):
        its_head = draft[between, _HEAD]
        n_crossings += (its_head >= 0) & ((its_head < low) | (its_head > high))
        other = draft[between, _CHILDREN]
        while other >= 0:
            n_crossings += (other < low) | (other > high)
            other = draft[other, _NEXT_SIBLING]

    grand = draft[head_row, _HEAD]
    grand_side = 0 if grand < 0 else 3 if grand == word else 1 if grand > head_row else 2
    start, end = draft[word, _START], draft[word, _END]
    before = start - 1 if start > first else -1
    after = end + 1 if end + 1 < first + length else -1
    edge = after if side > 0 else before
    left, right = draft[word, _FIRST_CHILD], draft[word, _LAST_CHILD]
    # These may be the word itself, which lends some weight to the draft's own arc.
    head_left, head_right = draft[head_row, _FIRST_CHILD], draft[head_row, _LAST_CHILD]
    tag, head_tag, crossings = tags[word], tags[head_row], min(n_crossings, 2)
    pair = mix(head_tag, tag)
    values = (
        (pair, tags[inner], 0),
        (tag, tags[inner], 0),
        (pair, tags[outer], 0),
        (endings[word], endings[inner], 0),
        (endings[word], endings[outer], 0),
        (pair, forms[inner], 0),
        (pair, forms[outer], 0),
        (pair, min(n_inner, 4), 0),
        (endings[word], head_tag, has_twin),
        (pair, sibling_tags, 0),
        (pair, tags[grand], grand_side),
        (forms[word], head_tag, grand_side),
        (endings[word], tags[grand], grand_side),
        (endings[head_row], tag, grand_side),
        (crossings, 0, 0),
        (crossings, tag, 0),
        (crossings, head_tag, 0),
        (pair, child_tags, 0),
        (pair, tags[left], 0),
        (pair, tags[right], 0),
        (pair, forms[left], 0),
        (pair, forms[right], 0),
        (forms[head_row], forms[left], 0),
        (pair, forms[left], forms[head_left]),
        (pair, forms[head_left], 0),
        (pair, forms[head_right], 0),
        (pair, tags[edge], int(edge == head_row)),
        (pair, tags[before], tags[after]),
        (pair, min(end - start, 5), 0),
        (pair, forms[start], tags[end]),
    )
    for i in range(N_TREE_KEYS):
        a, b, c = values[i]
        keys[i] = mix(mix(mix(a, 4 * i + side), b), c)
