"""The dynamic programmes against enumeration, and the spelling model against its definition."""

import numpy as np
import pytest

from spacy_lowres.core.linear import LinearModel
from spacy_lowres.core.words import offsets_of
from spacy_lowres.segmentation.characters import describe, encode_folded
from spacy_lowres.segmentation.lattice import best_joints, word_edges
from spacy_lowres.segmentation.likelihood import marginals
from spacy_lowres.segmentation.trigrams import EDGE, START, log_probability, next_history
from spacy_lowres.segmentation.word_list import fit_word_list, load_word_list

TEXT = describe("abecab ca")
# One joint covers `e`, and adds an `a` to each side. The space and the two ends are certain.
JOINTS = np.array(
    [
        *([0, 0, 0, 1], [1, 1, 0, 0], [2, 2, 0, 0], [2, 3, 1, 0], [3, 3, 0, 0], [4, 4, 0, 0]),
        *([5, 5, 0, 0], [6, 7, 0, 1], [8, 8, 0, 0], [9, 9, 0, 1]),
    ]
)
ADDITIONS = encode_folded(["", "", "a", "a"])
WORD_LIST = load_word_list(fit_word_list([("aba", "ac"), ("ab",), ("ca",)]))


def paths(offsets, targets, node=0):
    """Each path, as the joints and the edges that it takes."""
    joint = node // 2
    if joint == len(JOINTS) - 1:
        return [([joint], [])]
    return [
        (joints if node % 2 else [joint, *joints], [edge, *edges])
        for edge in range(offsets[joint], offsets[joint + 1])
        for joints, edges in paths(offsets, targets, targets[edge])
    ]


@pytest.mark.parametrize("reach", [1, 2, 3, 9])
def test_any_reach_allows_every_way_to_cut(reach):
    counts, (targets, _, _) = word_edges(TEXT, JOINTS, ADDITIONS, WORD_LIST, reach)
    cuts = [tuple(joints) for joints, _ in paths(offsets_of(counts), targets)]
    plain = [joints for joints in cuts if 3 not in joints]
    assert len(plain) == len(set(plain)) == 2**6
    assert len(set(cuts)) == 2**7


@pytest.mark.parametrize("reach", [2, 9])
@pytest.mark.parametrize("seed", range(5))
def test_the_best_path_and_the_marginals_are_those_of_enumeration(reach, seed):
    rng = np.random.default_rng(seed)
    counts, (targets, keys, measures) = word_edges(TEXT, JOINTS, ADDITIONS, WORD_LIST, reach)
    features = np.setdiff1d(keys, [0])
    model = LinearModel({"keys": features, "weights": rng.normal(0, 0.3, len(features))})
    slopes, joint_scores = rng.normal(size=2), rng.normal(size=len(JOINTS))
    edge_scores, offsets = model.scores(keys) + measures @ slopes, offsets_of(counts)
    every = paths(offsets, targets)
    weights = np.exp([joint_scores[j].sum() + edge_scores[e].sum() for j, e in every])

    best = best_joints(
        TEXT, JOINTS, joint_scores, ADDITIONS, WORD_LIST, reach, model.table, model.weights, slopes
    )
    assert np.flatnonzero(best).tolist() == every[weights.argmax()][0]

    of_joints, of_edges = np.zeros(len(JOINTS)), np.zeros(len(targets))
    for (joints, edges), weight in zip(every, weights / weights.sum(), strict=True):
        of_joints[joints] += weight
        of_edges[edges] += weight
    steps = targets - 2 * np.repeat(np.arange(len(JOINTS)), counts)
    found = marginals(offsets, steps, joint_scores, edge_scores)
    for value, expected in zip(found, (np.log(weights.sum()), of_joints, of_edges), strict=True):
        assert value == pytest.approx(expected)


def test_spelling_is_smoothed_as_witten_and_bell_do():
    _, _, grams, values = load_word_list(fit_word_list([("ab",), ("ab",), ("ac",)]))

    def probability(history, code):
        return pytest.approx(np.exp(log_probability(grams, values, history, code)), rel=0.01)

    # The two words have six characters and ends, of four kinds. `a` is followed by two kinds.
    alone = (1 + 4 * np.exp(-5)) / (6 + 4)
    after_a = (1 + 2 * alone) / (2 + 2)
    history = next_history(START, ord("a"))
    assert probability(history, ord("b")) == (1 + 2 * after_a) / (2 + 2)
    assert probability(next_history(ord("x"), ord("a")), ord("b")) == after_a
    assert probability(history, EDGE) == (2 / 4) ** 2 * (2 + 4 * np.exp(-5)) / (6 + 4)
