import networkx as nx
import numpy as np
import pytest

from spacy_lowres.core.words import NO_HEAD, Words
from spacy_lowres.parsing.spanning_tree import best_trees


def best_score_by_networkx(arcs, given):
    """The best tree under each choice of root."""
    n = len(arcs)
    best = -np.inf
    for root in range(1, n + 1):
        graph = nx.DiGraph()
        graph.add_nodes_from(range(n + 1))
        for word in range(1, n + 1):
            heads = [0] if word == root else [h for h in range(1, n + 1) if h != word]
            for head in heads:
                if given[word - 1] in (NO_HEAD, head):
                    # NetworkX is only reliable with positive weights.
                    graph.add_edge(head, word, weight=arcs[word - 1, head] + 100)
        branching = nx.maximum_branching(graph)
        if branching.number_of_edges() == n:
            best = max(best, branching.size("weight") - 100 * n)
    return best


def is_tree(heads):
    graph = nx.DiGraph((head, word) for word, head in enumerate(heads.tolist(), 1))
    return nx.is_arborescence(graph) and (heads == 0).sum() == 1


@pytest.mark.parametrize("given_share", [0, 0.4])
@pytest.mark.parametrize("ties", [False, True])
def test_scores_as_high_as_networkx(given_share, ties):
    random = np.random.default_rng(0)
    words = Words.from_sentences([["w"] * n for n in random.integers(1, 9, 40)])
    scores = random.normal(size=words.arc_offsets[-1])
    scores = scores.round() if ties else scores
    some_trees = best_trees(words, random.normal(size=len(scores)))
    given = np.where(random.random(len(words)) < given_share, some_trees, NO_HEAD)

    heads = best_trees(words, scores, given)

    assert (heads == given)[given != NO_HEAD].all()
    for span in words.spans():
        n = span.stop - span.start
        arcs = scores[words.arc_offsets[span.start] : words.arc_offsets[span.stop]].reshape(n, -1)
        assert is_tree(heads[span])
        found = arcs[np.arange(n), heads[span]].sum()
        assert found == pytest.approx(best_score_by_networkx(arcs, given[span]))


def test_keeps_one_root_when_every_word_wants_to_be_one():
    words = Words.from_sentences([["w"] * 150])
    scores = np.random.default_rng(0).random((150, 151))
    scores[:, 0] = 50
    before = scores.copy()
    assert is_tree(best_trees(words, scores.ravel()))
    assert (scores == before).all()
