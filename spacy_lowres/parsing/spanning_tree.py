"""The best tree under arc scores: Chu-Liu-Edmonds in Tarjan's O(n²) form, with a single root."""

import numpy as np

from ..core.compiled import compiled, inlined
from ..core.words import NO_HEAD, Words

# Real scores must be far below the root's cost, which in turn is far below a given arc's bonus.
_ROOT_COST = 1e6
_GIVEN_BONUS = 1e9


def best_trees(words: Words, scores: np.ndarray, given: np.ndarray | None = None) -> np.ndarray:
    """Return the heads (N,) of each sentence's best tree with one root. It may be non-projective.

    scores: arcs laid out by `words.arc_offsets`; not changed.
    given: (N,) heads to keep, `NO_HEAD` elsewhere.
    """
    if given is None:
        given = np.full(len(words), NO_HEAD)
    return _best_trees(scores.astype(np.float64), words.offsets, words.arc_offsets, given)


@compiled
def _best_trees(
    scores: np.ndarray, offsets: np.ndarray, arc_offsets: np.ndarray, given: np.ndarray
) -> np.ndarray:
    heads = np.empty(offsets[-1], dtype=np.int64)
    for sentence in range(len(offsets) - 1):
        start, end = offsets[sentence], offsets[sentence + 1]
        for word in range(start, end):
            first = arc_offsets[word]
            scores[first + word - start + 1] = -np.inf
            if given[word] != NO_HEAD:
                scores[first + given[word]] += _GIVEN_BONUS
            best, top = 0, scores[first]
            for head in range(1, end - start + 1):
                score = scores[first + head]
                best, top = (head, score) if score > top else (best, top)
            heads[word] = best
        if not _is_tree(heads[start:end]):
            _contract_and_expand(scores[arc_offsets[start] :], heads[start:end])
    return heads


@inlined
def _is_tree(heads: np.ndarray) -> bool:
    visited_from = np.zeros(len(heads) + 1, dtype=np.int64)
    n_roots = 0
    for start in range(1, len(heads) + 1):
        n_roots += heads[start - 1] == 0
        word = start
        while word and not visited_from[word]:
            visited_from[word] = start
            word = heads[word - 1]
        if visited_from[word] == start:
            return False
    return n_roots == 1


@inlined
def _contract_and_expand(arcs: np.ndarray, heads: np.ndarray) -> None:
    """Fill `heads` (n,) from `arcs`, which has the scores of each word's n + 1 heads in turn.

    Nodes 1 to n are words. Each cycle of best arcs is contracted into a further node.
    """
    n = len(heads)
    gain = np.empty((2 * n + 1, n + 1))  # The best arc into each node from each word...
    entry = np.empty((2 * n + 1, n + 1), dtype=np.int64)  # ...and the word that it enters at.
    outermost = np.zeros(n + 1, dtype=np.int64)
    for word in range(1, n + 1):
        for head in range(n + 1):
            gain[word, head] = arcs[(word - 1) * (n + 1) + head]
            entry[word, head] = word
        # Every root costs more than any tree can gain by it, so only one is left.
        gain[word, 0] -= _ROOT_COST
        outermost[word] = word
    source = np.zeros(2 * n + 1, dtype=np.int64)
    container = np.zeros(2 * n + 1, dtype=np.int64)
    node, last = 1, n
    while node <= last:
        for head in range(1, n + 1):
            if outermost[head] != node and gain[node, head] > gain[node, source[node]]:
                source[node] = head
        ancestor = outermost[source[node]]
        while 0 < ancestor < node:
            ancestor = outermost[source[ancestor]]
        if ancestor == node:
            last += 1
            for head in range(n + 1):
                gain[last, head] = -np.inf
            while not container[ancestor]:
                container[ancestor] = last
                for head in range(n + 1):
                    change = gain[ancestor, head] - gain[ancestor, source[ancestor]]
                    if change > gain[last, head]:
                        gain[last, head] = change
                        entry[last, head] = entry[ancestor, head]
                ancestor = outermost[source[ancestor]]
            for word in range(1, n + 1):
                if container[outermost[word]] == last:
                    outermost[word] = last
        node += 1

    entered = np.zeros(last + 1, dtype=np.int64)
    for node in range(last, 0, -1):
        if not entered[node]:
            inner = entry[node, source[node]]
            heads[inner - 1] = source[node]
            while inner != node:
                entered[inner] = 1
                inner = container[inner]
