"""MaltParser's default feature templates for each transition system."""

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

# A feature is an attribute and a node: p = tag, w = form, d = label, l and r = the labels of the
# leftmost and rightmost dependents, a = which way the arc between s0 and b0 goes. The nodes are on
# the stack (s), the inactive stack (o) and the buffer (b); h = head of, x = a word swapped back.
_ATTRIBUTES = "pwdlra"
_NODES = ("s0", "s1", "s2", "o0", "o1", "b0", "b1", "b2", "b3", "x", "hs0", "hb0")
N_NODES = len(_NODES)
_TAG, _FORM, _LABEL, _LEFT_LABEL, _RIGHT_LABEL, _ARC = range(len(_ATTRIBUTES))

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


def compile_templates(system: str) -> np.ndarray:
    """Return up to three (attribute, node) pairs for each template: (templates, 3, 2), or -1."""
    templates = TEMPLATES[system].split()
    table = np.full((len(templates), 3, 2), -1, dtype=np.int64)
    for row, template in zip(table, templates, strict=True):
        for i, feature in enumerate(template.split("+")):
            row[i] = _ATTRIBUTES.index(feature[0]), _NODES.index(feature[1:])
    return table


@inlined
def extract(
    state: np.ndarray,
    system: int,
    templates: np.ndarray,
    forms: np.ndarray,
    tags: np.ndarray,
    nodes: np.ndarray,
    keys: np.ndarray,
) -> None:
    """Fill `keys` with one key a template. `nodes` (N_NODES,) is scratch space."""
    for depth in range(3):
        nodes[depth] = peek(state, STACK, depth)
    nodes[3], nodes[4] = peek(state, OTHER_STACK, 0), peek(state, OTHER_STACK, 1)
    swapped = 0
    if system > STACK_PROJECTIVE:
        while 0 < peek(state, BUFFER, swapped) <= state[FLAGS, SHIFTED]:
            swapped += 1
    for depth in range(4):
        nodes[5 + depth] = peek(state, BUFFER, swapped + depth)
    nodes[9] = peek(state, BUFFER, 0) if swapped else NONE
    s0, b0 = nodes[0], nodes[5]
    nodes[10], nodes[11] = state[HEAD, s0], state[HEAD, b0]

    for template in range(len(templates)):
        key = mix(0, template)
        for part in range(3):
            attribute = templates[template, part, 0]
            if attribute < 0:
                break
            word = nodes[templates[template, part, 1]]
            if word >= 0 and _LEFT_LABEL <= attribute <= _RIGHT_LABEL:
                word = state[LEFTMOST if attribute == _LEFT_LABEL else RIGHTMOST, word]
            if word <= 0:
                value = NONE
            elif attribute == _TAG:
                value = tags[word - 1]
            elif attribute == _FORM:
                value = forms[word - 1]
            elif attribute == _ARC:
                value = (state[HEAD, s0] == b0) + 2 * (state[HEAD, b0] == s0)
            else:
                value = state[LABEL, word]
            key = mix(key, value)
        keys[template] = key
