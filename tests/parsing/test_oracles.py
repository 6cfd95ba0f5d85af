from itertools import combinations

import networkx as nx
import numpy as np
import pytest

from spacy_lowres.parsing import transitions
from spacy_lowres.parsing.oracles import gold_array, oracle
from spacy_lowres.parsing.transition_features import compile_templates
from spacy_lowres.parsing.transitions import SYSTEMS


def random_tree(random):
    n = random.integers(1, 12)
    order = random.permutation(n) + 1
    heads = np.zeros(n, dtype=np.int64)
    for i in range(1, n):
        earlier = order[:i]
        # Mostly near heads, so that projective trees are common enough.
        nearest = earlier[np.abs(earlier - order[i]).argmin()]
        heads[order[i] - 1] = nearest if random.random() < 0.7 else random.choice(earlier)
    return heads


def crossings(heads):
    arcs = [tuple(sorted((word, head))) for word, head in enumerate(heads.tolist(), 1)]
    return nx.Graph((a, b) for a, b in combinations(sorted(arcs), 2) if a[0] < b[0] < a[1] < b[1])


def can_build(system, heads):
    if system in ("stackeager", "stacklazy"):
        return True
    graph = crossings(heads)
    return nx.is_bipartite(graph) if system == "2planar" else not graph.edges


def follow_oracle(system, heads, labels):
    number = SYSTEMS.index(system)
    state, gold = transitions.start(len(heads)), gold_array(heads, labels)
    moves = []
    while not transitions.is_final(state, number):
        move, label = oracle(state, gold, number)
        assert transitions.legal_moves(state, number) >> move & 1
        transitions.apply(state, number, move, label)
        moves.append(move)
    return state[transitions.HEAD, 1:-1], state[transitions.LABEL, 1:-1], moves


@pytest.mark.parametrize("system", SYSTEMS)
def test_oracle_rebuilds_every_tree_of_its_class(system):
    random = np.random.default_rng(0)
    trees = [tree for tree in (random_tree(random) for _ in range(600)) if can_build(system, tree)]
    assert len(trees) > 200
    is_projective = system not in ("2planar", "stackeager", "stacklazy")
    assert is_projective or sum(bool(crossings(tree).edges) for tree in trees) > 50
    for heads in trees:
        labels = random.integers(0, 5, len(heads))
        built_heads, built_labels, _ = follow_oracle(system, heads, labels)
        assert built_heads.tolist() == heads.tolist()
        assert built_labels.tolist() == labels.tolist()


def test_lazy_oracle_swaps_less_than_eager():
    random = np.random.default_rng(1)
    swaps = np.array(
        [
            [
                follow_oracle(system, heads, heads)[2].count(transitions.SWAP)
                for system in ("stackeager", "stacklazy")
            ]
            for heads in (random_tree(random) for _ in range(300))
        ]
    )
    assert (swaps[:, 1] <= swaps[:, 0]).all()
    assert swaps[:, 1].sum() < swaps[:, 0].sum()


@pytest.mark.parametrize("system", SYSTEMS)
def test_any_legal_moves_end_without_a_cycle(system):
    random, number = np.random.default_rng(2), SYSTEMS.index(system)
    for n in random.integers(1, 12, 100):
        state = transitions.start(n)
        while not transitions.is_final(state, number):
            legal = transitions.legal_moves(state, number)
            moves = [move for move in range(transitions.N_MOVES) if legal >> move & 1]
            transitions.apply(state, number, random.choice(moves), 0)
        heads = state[transitions.HEAD, 1:-1].clip(0)
        assert nx.is_arborescence(nx.DiGraph((h, w) for w, h in enumerate(heads.tolist(), 1)))


def test_systems_have_as_many_templates_as_maltparser():
    counts = [len(compile_templates(system, "maltparser").seeds) for system in SYSTEMS]
    assert counts == [22, 21, 25, 28, 20, 21, 21]
