"""MaltParser's seven transition systems: their states, their moves and when each is legal.

Words are numbered from 1 and the root is 0. s0 and s1 are the top of the stack, b0 the front of
the buffer. The systems are those of Nivre (2003, 2004, 2009), Nivre, Kuhlmann and Hall (2009)
and Gómez-Rodríguez and Nivre (2010).
"""

import numpy as np

from ..core.compiled import inlined

SYSTEMS = (
    "nivreeager",
    "nivrestandard",
    "planar",
    "2planar",
    "stackproj",
    "stackeager",
    "stacklazy",
)
EAGER, STANDARD, PLANAR, TWO_PLANAR, STACK_PROJECTIVE, STACK_EAGER, STACK_LAZY = range(7)

SHIFT, LEFT_ARC, RIGHT_ARC, REDUCE, SWAP, SWITCH = range(6)
N_MOVES = 6

# A state is one array of shape (8, n + 2). The first three rows are stacks, with their size in
# the last cell; the buffer's top is its front. The next four hold a value for each word.
N_ROWS = 8
STACK, OTHER_STACK, BUFFER, HEAD, LABEL, LEFTMOST, RIGHTMOST, FLAGS = range(N_ROWS)
# The cells of FLAGS: the highest word shifted so far, the last move, and the active plane.
SHIFTED, LAST_MOVE, PLANE = range(3)
NONE = -1


@inlined
def start(n: int) -> np.ndarray:
    """Return the first state: the root on the stack, and all n words in the buffer."""
    state = np.empty((N_ROWS, n + 2), dtype=np.int64)
    restart(state, n)
    return state


@inlined
def restart(state: np.ndarray, n: int) -> None:
    """Make `state` the first one for n words. It may be wider than they need."""
    for row in range(N_ROWS):
        for i in range(n + 1):
            state[row, i] = NONE
        state[row, -1] = NONE
    for row in (STACK, OTHER_STACK):
        state[row, 0], state[row, -1] = 0, 1
    for i in range(n):
        state[BUFFER, i] = n - i
    state[BUFFER, -1] = n
    state[FLAGS, SHIFTED] = state[FLAGS, LAST_MOVE] = state[FLAGS, PLANE] = 0


@inlined
def peek(state: np.ndarray, row: int, depth: int) -> int:
    return state[row, state[row, -1] - 1 - depth] if depth < state[row, -1] else NONE


@inlined
def _push(state: np.ndarray, row: int, word: int) -> None:
    state[row, state[row, -1]] = word
    state[row, -1] += 1


@inlined
def _pop(state: np.ndarray, row: int) -> int:
    state[row, -1] -= 1
    return state[row, state[row, -1]]


@inlined
def _top_ancestor(state: np.ndarray, word: int) -> int:
    while state[HEAD, word] != NONE:
        word = state[HEAD, word]
    return word


@inlined
def _attach(state: np.ndarray, head: int, word: int, label: int) -> None:
    state[HEAD, word], state[LABEL, word] = head, label
    if word < head and (state[LEFTMOST, head] == NONE or word < state[LEFTMOST, head]):
        state[LEFTMOST, head] = word
    if word > head and word > state[RIGHTMOST, head]:
        state[RIGHTMOST, head] = word


@inlined
def is_final(state: np.ndarray, system: int) -> bool:
    return state[BUFFER, -1] == 0 and (system < STACK_PROJECTIVE or state[STACK, -1] == 1)


@inlined
def legal_moves(state: np.ndarray, system: int) -> int:
    """Return a bit mask, in which bit m is set if move m is legal."""
    s0, s1, b0 = peek(state, STACK, 0), peek(state, STACK, 1), peek(state, BUFFER, 0)
    reduce = swap = switch = False
    if system >= STACK_PROJECTIVE:
        left, right = s1 > 0, s1 >= 0
        swap = system != STACK_PROJECTIVE and 0 < s1 < s0
    elif system == STANDARD:
        left, right = s0 > 0, True
    elif system == EAGER:
        left, right = s0 > 0 and state[HEAD, s0] == NONE, True
        reduce = state[HEAD, s0] != NONE
    else:
        apart = _top_ancestor(state, s0) != _top_ancestor(state, b0)
        left = apart and s0 > 0 and state[HEAD, s0] == NONE
        right = apart and state[HEAD, b0] == NONE
        reduce = s0 > 0
        switch = system == TWO_PLANAR and state[FLAGS, LAST_MOVE] != SWITCH
    return (
        (b0 != NONE) << SHIFT
        | left << LEFT_ARC
        | right << RIGHT_ARC
        | reduce << REDUCE
        | swap << SWAP
        | switch << SWITCH
    )


@inlined
def apply(state: np.ndarray, system: int, move: int, label: int) -> None:
    s0, b0 = peek(state, STACK, 0), peek(state, BUFFER, 0)
    state[FLAGS, LAST_MOVE] = move
    if move == SHIFT:
        _push(state, STACK, _pop(state, BUFFER))
        if system == TWO_PLANAR:
            _push(state, OTHER_STACK, b0)
        state[FLAGS, SHIFTED] = max(state[FLAGS, SHIFTED], b0)
    elif move == REDUCE:
        _pop(state, STACK)
    elif move == SWITCH:
        for i in range(state.shape[1]):
            state[STACK, i], state[OTHER_STACK, i] = state[OTHER_STACK, i], state[STACK, i]
        state[FLAGS, PLANE] ^= 1
    elif system >= STACK_PROJECTIVE:
        _pop(state, STACK)
        s1 = _pop(state, STACK)
        _push(state, STACK, s1 if move == RIGHT_ARC else s0)
        if move == SWAP:
            _push(state, BUFFER, s1)
        elif move == LEFT_ARC:
            _attach(state, s0, s1, label)
        else:
            _attach(state, s1, s0, label)
    elif move == LEFT_ARC:
        _attach(state, b0, s0, label)
        if system <= STANDARD:
            _pop(state, STACK)
    else:
        _attach(state, s0, b0, label)
        if system == EAGER:
            _push(state, STACK, _pop(state, BUFFER))
        elif system == STANDARD:
            _pop(state, BUFFER)
            if s0 > 0:
                _push(state, BUFFER, _pop(state, STACK))
