"""Static oracles: the move that leads each transition system to a gold tree."""

import numpy as np

from ..core.compiled import inlined
from .transitions import (
    BUFFER,
    EAGER,
    FLAGS,
    HEAD,
    LAST_MOVE,
    LEFT_ARC,
    NONE,
    OTHER_STACK,
    PLANE,
    REDUCE,
    RIGHT_ARC,
    SHIFT,
    STACK,
    STACK_EAGER,
    STACK_LAZY,
    STACK_PROJECTIVE,
    STANDARD,
    SWAP,
    SWITCH,
    TWO_PLANAR,
    peek,
)

# A gold tree is one array of shape (5, n + 1), with a value for the root and each word: its head,
# its label, its place in the in-order walk, its maximal projective component, and its arc's plane.
GOLD_HEAD, GOLD_LABEL, ORDER, COMPONENT, ARC_PLANE = range(5)
_ANY_PLANE, _NO_PLANE = -1, 2


@inlined
def gold_array(heads: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Build the gold array of one tree from its heads and labels (n,)."""
    n = len(heads)
    gold = np.full((5, n + 1), NONE, dtype=np.int64)
    for word in range(n):
        gold[GOLD_HEAD, word + 1], gold[GOLD_LABEL, word + 1] = heads[word], labels[word]
    _number_in_order(gold)
    _find_components(gold)
    return gold


@inlined
def _number_in_order(gold: np.ndarray) -> None:
    pending = [(0, False)]
    count = 0
    while pending:
        word, expanded = pending.pop()
        if expanded:
            gold[ORDER, word] = count
            count += 1
            continue
        for other in range(gold.shape[1] - 1, -1, -1):
            if other == word or gold[GOLD_HEAD, other] == word:
                pending.append((other, other == word))


@inlined
def _find_components(gold: np.ndarray) -> None:
    """Parse without swaps. Each subtree that is left over is a maximal projective component."""
    heads = gold[GOLD_HEAD]
    missing = np.zeros(len(heads), dtype=np.int64)
    for word in range(1, len(heads)):
        missing[heads[word]] += 1
    attached = np.zeros(len(heads), dtype=np.bool_)
    stack = [0]
    for word in range(1, len(heads)):
        stack.append(word)
        while len(stack) > 1:
            if heads[stack[-2]] == stack[-1] and not missing[stack[-2]]:
                done = stack.pop(-2)
            elif heads[stack[-1]] == stack[-2] and not missing[stack[-1]]:
                done = stack.pop()
            else:
                break
            attached[done] = True
            missing[heads[done]] -= 1
    for word in range(len(heads)):
        top = word
        while attached[top]:
            top = heads[top]
        gold[COMPONENT, word] = top


@inlined
def _is_complete(state: np.ndarray, gold: np.ndarray, word: int, first: int) -> bool:
    """Whether the word has all its gold dependents from word `first` on."""
    for other in range(first, gold.shape[1]):
        if gold[GOLD_HEAD, other] == word and state[HEAD, other] == NONE:
            return False
    return True


@inlined
def _open_arc(state: np.ndarray, gold: np.ndarray, a: int, b: int, plane: int) -> int:
    """Return the dependent of an unbuilt gold arc between `a` and `b` on `plane`, or NONE."""
    word = a if gold[GOLD_HEAD, a] == b else b if gold[GOLD_HEAD, b] == a else NONE
    if word == NONE or state[HEAD, word] != NONE:
        return NONE
    is_free = gold[ARC_PLANE, word] == _ANY_PLANE and plane == state[FLAGS, PLANE]
    return word if is_free or gold[ARC_PLANE, word] == plane else NONE


@inlined
def _is_pending(state: np.ndarray, gold: np.ndarray, row: int, plane: int) -> bool:
    """Whether b0 still needs an arc on `plane` to a word left of the top of that stack."""
    b0 = peek(state, BUFFER, 0)
    word = peek(state, row, 0) - 1
    while word >= 0 and _open_arc(state, gold, word, b0, plane) == NONE:
        word -= 1
    return word >= 0


@inlined
def _fix_plane(gold: np.ndarray, word: int, plane: int) -> None:
    """Put an arc on a plane, the arcs that cross it on the other, and so on."""
    if gold[ARC_PLANE, word] != _ANY_PLANE:
        return
    gold[ARC_PLANE, word] = plane
    pending = [word]
    while pending:
        arc = pending.pop()
        if gold[ARC_PLANE, arc] == _NO_PLANE:
            continue
        low, high = min(arc, gold[GOLD_HEAD, arc]), max(arc, gold[GOLD_HEAD, arc])
        for other in range(1, gold.shape[1]):
            first, last = min(other, gold[GOLD_HEAD, other]), max(other, gold[GOLD_HEAD, other])
            if low < first < high < last or first < low < last < high:
                if gold[ARC_PLANE, other] == _ANY_PLANE:
                    gold[ARC_PLANE, other] = 1 - gold[ARC_PLANE, arc]
                    pending.append(other)
                elif gold[ARC_PLANE, other] == gold[ARC_PLANE, arc]:
                    gold[ARC_PLANE, other] = _NO_PLANE


@inlined
def _stack_oracle(state: np.ndarray, gold: np.ndarray, system: int) -> tuple[int, int]:
    s0, s1, b0 = peek(state, STACK, 0), peek(state, STACK, 1), peek(state, BUFFER, 0)
    if s1 == NONE:
        return SHIFT, 0
    if system >= STACK_EAGER and gold[ORDER, s1] > gold[ORDER, s0]:
        waits = system == STACK_LAZY and b0 != NONE and gold[COMPONENT, s0] == gold[COMPONENT, b0]
        if not waits:
            return SWAP, 0
    is_projective = system == STACK_PROJECTIVE
    if gold[GOLD_HEAD, s1] == s0 and (is_projective or _is_complete(state, gold, s1, 1)):
        return LEFT_ARC, gold[GOLD_LABEL, s1]
    if gold[GOLD_HEAD, s0] == s1 and _is_complete(state, gold, s0, s0 if is_projective else 1):
        return RIGHT_ARC, gold[GOLD_LABEL, s0]
    return SHIFT, 0


@inlined
def oracle(state: np.ndarray, gold: np.ndarray, system: int) -> tuple[int, int]:
    """Return the next move and its label. For 2planar this also fixes planes in `gold`.

    Where a system cannot build the tree, this may be a SHIFT from an empty buffer.
    """
    if system >= STACK_PROJECTIVE:
        return _stack_oracle(state, gold, system)
    s0, b0, plane = peek(state, STACK, 0), peek(state, BUFFER, 0), state[FLAGS, PLANE]
    word = _open_arc(state, gold, s0, b0, plane)
    if word == s0 or (word == b0 and (system != STANDARD or _is_complete(state, gold, b0, b0))):
        if system == TWO_PLANAR:
            _fix_plane(gold, word, plane)
        return LEFT_ARC if word == s0 else RIGHT_ARC, gold[GOLD_LABEL, word]
    if system == STANDARD:
        return SHIFT, 0
    may_switch = system == TWO_PLANAR and state[FLAGS, LAST_MOVE] != SWITCH
    if may_switch and _open_arc(state, gold, peek(state, OTHER_STACK, 0), b0, 1 - plane) != NONE:
        return SWITCH, 0
    if (system != EAGER or state[HEAD, s0] != NONE) and _is_pending(state, gold, STACK, plane):
        return REDUCE, 0
    if may_switch and _is_pending(state, gold, OTHER_STACK, 1 - plane):
        return SWITCH, 0
    return SHIFT, 0
