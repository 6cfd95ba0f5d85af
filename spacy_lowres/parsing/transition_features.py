"""Feature templates for each transition system: MaltParser's, or a set with word endings."""

from typing import NamedTuple

import numpy as np

from ..core.compiled import inlined
from ..core.hashing import mix
from .transitions import (
    BUFFER,
    FLAGS,
    HEAD,
    LABEL,
    LEFTMOST,
    NONE,
    OTHER_STACK,
    RIGHTMOST,
    SHIFTED,
    STACK,
    STACK_PROJECTIVE,
    peek,
)

# A feature is an attribute and a node: p = tag, w = form, e and f = its last two and three letters,
# d = label, l and r = the labels of the leftmost and rightmost dependents, a = which way the next
# arc's two words are already joined, n = how far apart they are. The nodes are on the stack (s),
# the inactive stack (o) and the buffer (b); h = head of, x = a word swapped back.
_ATTRIBUTES = "pwefdlran"
_NODES = ("s0", "s1", "s2", "o0", "o1", "b0", "b1", "b2", "b3", "x", "hs0", "hb0")
_LABEL, _LEFT_LABEL, _RIGHT_LABEL, _ARC, _DISTANCE = map(_ATTRIBUTES.index, "dlran")
_N_ATTRIBUTES, _N_NODES = len(_ATTRIBUTES), len(_NODES)
# Room for every value of every node, and then for the word at each node.
_WORDS = _N_NODES * _N_ATTRIBUTES
SCRATCH_SIZE = _WORDS + _N_NODES
_S0, _S1, _S2, _O0, _O1, _B0, _B1, _B2, _B3, _X, _HS0, _HB0 = range(_N_NODES)

_BASE = (
    "ps0 ps1 pb0 pb1 pb2 pb3 ps0+pb0 ps1+ps0+pb0 ps0+pb0+pb1 pb0+pb1+pb2 pb1+pb2+pb3 "
    "ws0 wb0 wb1 whs0 ls0 rs0 lb0 ps0+ls0+rs0"
)
_EAGER = f"{_BASE} ds0 ps0+ds0 pb0+lb0"
_PLANAR = f"{_EAGER} db0 phb0 ab0"
_STACK = (
    "ps0 ps1 ps2 pb0 pb1 pb2 ps1+ps0 ps2+ps1+ps0 ps1+ps0+pb0 ps0+pb0+pb1 pb0+pb1+pb2 "
    "ws0 ws1 wb0 ls0 rs0 ps0+ls0+rs0 ls1 rs1 ps1+ls1+rs1"
)
TEMPLATES = {
    "nivreeager": _EAGER,
    "nivrestandard": f"{_BASE} rb0 pb0+lb0+rb0",
    "planar": _PLANAR,
    "2planar": f"{_PLANAR} po0 po1 po0+po1",
    "stackproj": _STACK,
    "stackeager": f"{_STACK} px",
    "stacklazy": f"{_STACK} px",
}
# These suit any system. The next arc would join the nodes L and R, in the sequence K L R S T.
_ENDINGS = (
    "pL pR pS pL+pR pK+pL+pR pL+pR+pS pR+pS+pT wL wR wS pL+dL rL lR pL+lL+rL pR+lR+rR "
    "eL eR fL fR eL+pR pL+eR eL+pL+eR+pR eL+nL eS+pL+pR"
)
FEATURE_SETS = ("maltparser", "endings")


class Templates(NamedTuple):
    """Feature templates, as a program that `extract` runs.

    nodes: the nodes that the templates read.
    seeds: (templates,) the key that each template starts from.
    steps: (steps, 2) a template, and the value to mix into its key. The templates take turns, so
        that no step has to wait for the one before it.
    """

    nodes: np.ndarray
    seeds: np.ndarray
    steps: np.ndarray


def compile_templates(system: str, features: str) -> Templates:
    names = TEMPLATES[system]
    if features == "endings":
        nodes = "s2 s1 s0 b0 b1" if system.startswith("stack") else "s1 s0 b0 b1 b2"
        names = _ENDINGS.translate(dict(zip(map(ord, "KLRST"), nodes.split(), strict=True)))
    turns = sorted(
        (turn, template, _NODES.index(name[1:]) * _N_ATTRIBUTES + _ATTRIBUTES.index(name[0]))
        for template, parts in enumerate(names.split())
        for turn, name in enumerate(parts.split("+"))
    )
    # Unsigned indices spare the compiled loop a test for negative ones.
    steps = np.array([step[1:] for step in turns], dtype=np.uint32)
    seeds = np.array([mix(0, template) for template in range(len(names.split()))])
    return Templates(np.unique(steps[:, 1] // _N_ATTRIBUTES), seeds, steps)


@inlined
def extract(
    state: np.ndarray,
    system: int,
    templates: Templates,
    cells: np.ndarray,
    values: np.ndarray,
    keys: np.ndarray,
) -> None:
    """Fill `keys` with one key a template.

    cells: (n, 4) the keys of each word's tag, form and endings.
    values: (SCRATCH_SIZE,) scratch space.
    """
    nodes, seeds, steps = templates
    swapped = 0
    if system > STACK_PROJECTIVE:
        while 0 < peek(state, BUFFER, swapped) <= state[FLAGS, SHIFTED]:
            swapped += 1
    for depth in range(3):
        values[_WORDS + _S0 + depth] = peek(state, STACK, depth)
    for depth in range(2):
        values[_WORDS + _O0 + depth] = peek(state, OTHER_STACK, depth)
    for depth in range(4):
        values[_WORDS + _B0 + depth] = peek(state, BUFFER, swapped + depth)
    values[_WORDS + _X] = peek(state, BUFFER, 0) if swapped else NONE
    s0, s1, b0 = values[_WORDS + _S0], values[_WORDS + _S1], values[_WORDS + _B0]
    values[_WORDS + _HS0], values[_WORDS + _HB0] = state[HEAD, s0], state[HEAD, b0]

    for i in range(len(nodes)):
        word, first = values[_WORDS + nodes[i]], nodes[i] * _N_ATTRIBUTES
        for attribute in range(_LABEL):
            values[first + attribute] = cells[word - 1, attribute] if word > 0 else NONE
        # A missing word reads the last column of `state`, which has no label and no dependents.
        values[first + _LABEL] = state[LABEL, word]
        values[first + _LEFT_LABEL] = state[LABEL, state[LEFTMOST, word]]
        values[first + _RIGHT_LABEL] = state[LABEL, state[RIGHTMOST, word]]
    values[_B0 * _N_ATTRIBUTES + _ARC] = (state[HEAD, s0] == b0) + 2 * (state[HEAD, b0] == s0)
    values[_S0 * _N_ATTRIBUTES + _DISTANCE] = _distance(s0, b0)
    values[_S1 * _N_ATTRIBUTES + _DISTANCE] = _distance(s1, s0)

    for template in range(len(seeds)):
        keys[template] = seeds[template]
    for step in range(len(steps)):
        keys[steps[step, 0]] = mix(keys[steps[step, 0]], values[steps[step, 1]])


@inlined
def _distance(left: int, right: int) -> int:
    distance = abs(right - left)
    return NONE if left <= 0 else min(distance, 4) + (distance >= 7)
