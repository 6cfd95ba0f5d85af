"""Compiled loops over the lattice of ways to cut a text into words.

A *joint* is a place at which one word may end and the next begin. It covers the characters between
the two, which are often none. Its rule may add letters to both words: in `cāpi`, a joint covers
`ā`, and adds an `a` to each of `c` and `pi`. Rule 0 adds nothing.

Joint j has two nodes: a word arrives at 2j, and the next leaves from 2j + 1. A word may pass over
`reach` joints of rule 0. A longer one takes a *bridge*, which goes straight to the leaving node of
the last of those. So words have any length, and yet the time is linear in that of the text.
"""

import numpy as np

from ..core.compiled import compiled, inlined, uncounted
from ..core.hashing import find, mix
from .characters import FOLDED
from .trigrams import EDGE, ONE_CHARACTER, START, log_probability, next_history
from .word_list import AFTER_OTHERS, BEFORE_OTHERS, COUNT, WordList

# The columns of a joint. Joints are in the order of their LEFT and then their RIGHT offset.
# No word passes over a certain joint, and the first and the last are certain.
LEFT, RIGHT, RULE, IS_CERTAIN = range(4)

NO_FEATURE = 0
# The later templates name the word, so an unknown one has only the earlier ones.
_N_TEMPLATES, _N_FOR_UNKNOWN = 14, 8
# An unknown word's log probability and its length are features with real values.
N_MEASURES = 2
_BRIDGE = 1

# The letters that rule r adds are text 2r, for the word before it, and text 2r + 1.
Additions = tuple[np.ndarray, np.ndarray]
# A word so far: its key, its length, its first character, its last two, its log probability.
_Word = tuple[int, int, int, int, float]
_EMPTY_WORD: _Word = (0, 0, 0, START, 0.0)
# The target nodes (E,), feature keys (E, templates) and measures (E, measures) of some edges.
_Edges = tuple[np.ndarray, np.ndarray, np.ndarray]


@inlined
def _extend(word: _Word, code: int, grams: np.ndarray, values: np.ndarray) -> _Word:
    key, length, first, history, total = word
    total += log_probability(grams, values, history, code)
    history = next_history(history, code)
    return mix(key, code), length + 1, first if length else code, history, total


@inlined
def _code_at(characters: np.ndarray, i: int) -> int:
    """Whitespace and the ends of the text all read as `EDGE`."""
    is_inside = 0 <= i < len(characters) and characters[i, FOLDED] != ord(" ")
    return characters[i, FOLDED] if is_inside else EDGE


@inlined
def code_pair(characters: np.ndarray, i: int, step: int) -> tuple[int, int]:
    """The character at offset i, and the next in a direction unless whitespace comes first."""
    near = _code_at(characters, i)
    return near, EDGE if near == EDGE else _code_at(characters, i + step)


@inlined
def _measure(measures: np.ndarray, edge: int, total: float, length: int) -> None:
    """Write a log probability and a length, scaled to about the size of the other features."""
    measures[edge, 0], measures[edge, 1] = total / 4, length / 2


@inlined
def _describe_word(
    word: _Word, place: int, around: tuple, word_list: WordList, out: _Edges, edge: int
) -> None:
    """Write a word's features to `out`.

    place: 2 if the joint before it is certain, plus 1 if the one after it is.
    around: the `code_pair` on each side of it.
    """
    key, length, first, history, total = word
    (before, before2), (after, after2) = around
    words, counts, grams, values = word_list
    _, keys, measures = out
    row = find(words, key)
    known, short = 1 if row >= 0 else 0, min(length, 4)
    total += log_probability(grams, values, history, EDGE)
    last = history & ONE_CHARACTER
    uses = mix(counts[row, BEFORE_OTHERS], counts[row, AFTER_OTHERS])
    leads, follows = counts[row, BEFORE_OTHERS] > 0, counts[row, AFTER_OTHERS] > 0
    features = (
        8 * place + 4 * known + 2 * leads + follows,
        mix(mix(0, counts[row, COUNT]), short),
        2 * min(length, 12) + known,
        mix(uses, 2 * place + known),
        mix(first, short),
        mix(last, short),
        mix(mix(0, first), last),
        mix(2 * short + known, int(2 * total / (length + 1))),
        key,
        mix(key, place),
        mix(key, after),
        mix(key, before),
        mix(mix(key, after), after2),
        mix(mix(key, before), before2),
    )
    for template in range(_N_TEMPLATES if known else _N_FOR_UNKNOWN):
        keys[edge, template] = mix(mix(-2, template), features[template])
    if not known:
        _measure(measures, edge, total, length)


@uncounted
def _edges_from(
    source: int,
    characters: np.ndarray,
    joints: np.ndarray,
    additions: Additions,
    word_list: WordList,
    reach: int,
    out: _Edges,
) -> int:
    """Write the edges that leave a joint to `out`, and return how many there are."""
    targets, keys, measures = out
    added, added_offsets = additions
    _, _, grams, values = word_list
    at, rule = joints[source, RIGHT], joints[source, RULE]
    before = code_pair(characters, at - 1, -1)
    stem = _EMPTY_WORD
    for i in range(added_offsets[2 * rule + 1], added_offsets[2 * rule + 2]):
        stem = _extend(stem, added[i], grams, values)
    n_edges = n_passed = 0
    for target in range(source + 1, len(joints)):
        end, rule = joints[target, LEFT], joints[target, RULE]
        if end < at:
            continue
        if n_passed == reach and end > at:
            break
        for i in range(at, end):
            stem = _extend(stem, characters[i, FOLDED], grams, values)
        at, word = end, stem
        for i in range(added_offsets[2 * rule], added_offsets[2 * rule + 1]):
            word = _extend(word, added[i], grams, values)
        length, place = word[1], 2 * joints[source, IS_CERTAIN] + joints[target, IS_CERTAIN]
        if not length and not place:
            continue

        targets[n_edges] = 2 * target
        _clear(keys, measures, n_edges)
        if length:  # No word lies between a token's edge and a rule that respells that edge.
            around = before, code_pair(characters, end, 1)
            _describe_word(word, place, around, word_list, out, n_edges)
        n_edges += 1

        if joints[target, IS_CERTAIN]:
            break
        n_passed += rule == 0
        if n_passed == reach and rule == 0:
            targets[n_edges] = 2 * target + 1
            _clear(keys, measures, n_edges)
            keys[n_edges, 0] = _BRIDGE
            _measure(measures, n_edges, stem[4], length)
            n_edges += 1
    return n_edges


@inlined
def _clear(keys: np.ndarray, measures: np.ndarray, edge: int) -> None:
    for template in range(_N_TEMPLATES):
        keys[edge, template] = NO_FEATURE
    measures[edge, 0] = measures[edge, 1] = 0.0


@inlined
def _room(n_edges: int) -> _Edges:
    keys = np.empty((n_edges, _N_TEMPLATES), dtype=np.int64)
    return np.empty(n_edges, dtype=np.int64), keys, np.empty((n_edges, N_MEASURES))


@inlined
def _most_edges(joints: np.ndarray, reach: int) -> int:
    """An upper bound on the number of edges that leave one joint."""
    count = reach + 2
    for joint in range(len(joints)):
        count += joints[joint, RULE] != 0
    return count


@inlined
def _is_settled(joints: np.ndarray, joint: int) -> bool:
    """Whether only one word can follow a joint, so that it needs no score."""
    return joints[joint, IS_CERTAIN] != 0 and joints[joint + 1, IS_CERTAIN] != 0


@compiled
def word_edges(
    characters: np.ndarray,
    joints: np.ndarray,
    additions: Additions,
    word_list: WordList,
    reach: int,
) -> tuple[np.ndarray, _Edges]:
    """Return all the words and bridges, after the number of them (J,) that leave each joint."""
    targets, keys, measures = _room(len(joints) * _most_edges(joints, reach))
    counts = np.empty(len(joints), dtype=np.int64)
    n = counts[-1] = 0
    for joint in range(len(joints) - 1):
        if _is_settled(joints, joint):
            counts[joint], targets[n] = 1, 2 * joint + 2
            _clear(keys, measures, n)
        else:
            out = targets[n:], keys[n:], measures[n:]
            counts[joint] = _edges_from(joint, characters, joints, additions, word_list, reach, out)
        n += counts[joint]
    return counts, (targets[:n].copy(), keys[:n].copy(), measures[:n].copy())


@compiled
def best_joints(
    characters: np.ndarray,
    joints: np.ndarray,
    joint_scores: np.ndarray,
    additions: Additions,
    word_list: WordList,
    reach: int,
    table: np.ndarray,
    weights: np.ndarray,
    slopes: np.ndarray,
) -> np.ndarray:
    """(J,) whether each joint is on the best path, by Viterbi's algorithm.

    table, weights: those of a `LinearModel` over the words' features.
    slopes: (measures,) the weights of the measures.
    """
    targets, keys, measures = out = _room(_most_edges(joints, reach))
    best, previous = np.empty(2 * len(joints)), np.empty(2 * len(joints), dtype=np.int64)
    for node in range(len(best)):
        best[node], previous[node] = -np.inf, node - 1
    for joint in range(len(joints) - 1):
        node = 2 * joint + 1
        if joints[joint, IS_CERTAIN]:  # Start afresh, so that earlier text cannot affect rounding.
            best[node] = 0.0
        elif best[node - 1] + joint_scores[joint] > best[node]:
            best[node], previous[node] = best[node - 1] + joint_scores[joint], node - 1
        if _is_settled(joints, joint):
            continue
        for edge in range(_edges_from(joint, characters, joints, additions, word_list, reach, out)):
            total = best[node] + slopes[0] * measures[edge, 0] + slopes[1] * measures[edge, 1]
            for template in range(_N_TEMPLATES):
                if keys[edge, template] == NO_FEATURE:
                    break
                total += weights[find(table, keys[edge, template])]
            if total > best[targets[edge]]:
                best[targets[edge]], previous[targets[edge]] = total, node
    is_chosen = np.empty(len(joints), dtype=np.bool_)
    node = len(best) - 2
    for joint in range(len(joints) - 1, -1, -1):
        while node > 2 * joint:
            node = previous[node]
        is_chosen[joint] = node == 2 * joint
    return is_chosen
