"""Fit the weights of a lattice, so that its right path is likely among all the paths."""

from typing import Any, NamedTuple

import numpy as np

from ..core.compiled import compiled
from .lattice import N_MEASURES

_PENALTY = 2.0
_ITERATIONS = 60


class Paths(NamedTuple):
    """The J joints and E edges of the training texts, one text after another.

    offsets: (J + 1,) where the edges that leave each joint start. A text's last joint has none.
    steps: (E,) each edge's target node, less the first node of the joint that it leaves.
    """

    offsets: np.ndarray
    steps: np.ndarray


def maximize_likelihood(
    paths: Paths,
    joints: Any,
    priors: np.ndarray,
    words: Any,
    measures: np.ndarray,
    is_right: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights and the slopes that maximize the penalized likelihood, by L-BFGS.

    joints, words: sparse (J, features) and (E, features), the joints' and the edges' features.
    priors: (J,) a fixed part of each joint's score.
    measures: (E, measures) the edges' real values, which the slopes multiply.
    is_right: (J,) whether each joint is on the right path.
    """
    from scipy.optimize import minimize

    right_edges = _right_edges(*paths, is_right)

    def loss(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        weights, slopes = parameters[:-N_MEASURES], parameters[-N_MEASURES:]
        joint_scores, edge_scores = joints @ weights + priors, words @ weights + measures @ slopes
        log_total, joint_errors, edge_errors = marginals(*paths, joint_scores, edge_scores)
        joint_errors -= is_right
        edge_errors -= right_edges
        value = log_total - joint_scores[is_right].sum() - edge_scores[right_edges].sum()
        gradient = np.append(joint_errors @ joints + edge_errors @ words, edge_errors @ measures)
        return value + _PENALTY / 2 * parameters @ parameters, gradient + _PENALTY * parameters

    start = np.zeros(words.shape[1] + N_MEASURES)
    options = {"maxiter": _ITERATIONS, "maxcor": 5}
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options=options).x
    return best[:-N_MEASURES], best[-N_MEASURES:]


@compiled
def _right_edges(offsets: np.ndarray, steps: np.ndarray, is_right: np.ndarray) -> np.ndarray:
    """(E,) whether each edge is on the path through the right joints."""
    is_on_path = np.zeros(len(steps), dtype=np.bool_)
    joint = 0
    while joint < len(is_right):
        chosen = -1
        for edge in range(offsets[joint], offsets[joint + 1]):
            if steps[edge] % 2:  # A bridge, which serves if no word ends at a right joint.
                chosen = edge
            elif is_right[joint + steps[edge] // 2]:
                chosen = edge
                break
        if chosen >= 0:
            is_on_path[chosen] = True
        joint += steps[chosen] // 2 if chosen >= 0 else 1
    return is_on_path


@compiled
def marginals(
    offsets: np.ndarray, steps: np.ndarray, joint_scores: np.ndarray, edge_scores: np.ndarray
) -> tuple[float, np.ndarray, np.ndarray]:
    """Return the log of the total weight of all paths, and each joint's and edge's probability.

    This is the forward-backward algorithm. The first two arguments are those of `Paths`.
    """
    n_joints = len(joint_scores)
    forward = np.full(2 * n_joints + 1, -1e30)
    forward[0] = 0.0
    for joint in range(n_joints):
        node = 2 * joint
        forward[node + 1] = np.logaddexp(forward[node + 1], forward[node] + joint_scores[joint])
        if offsets[joint] == offsets[joint + 1]:
            forward[node + 2] = forward[node + 1]
        for edge in range(offsets[joint], offsets[joint + 1]):
            target = node + steps[edge]
            forward[target] = np.logaddexp(forward[target], forward[node + 1] + edge_scores[edge])
    # Each node hands its probability back to what arrives at it, by their shares of its weight.
    nodes, edges = np.zeros(len(forward)), np.empty(len(steps))
    nodes[-1] = 1.0
    for joint in range(n_joints - 1, -1, -1):
        node = 2 * joint
        if offsets[joint] == offsets[joint + 1]:
            nodes[node + 1] = nodes[node + 2]
        for edge in range(offsets[joint], offsets[joint + 1]):
            target = node + steps[edge]
            share = np.exp(forward[node + 1] + edge_scores[edge] - forward[target])
            edges[edge] = nodes[target] * share
            nodes[node + 1] += edges[edge]
        share = np.exp(forward[node] + joint_scores[joint] - forward[node + 1])
        nodes[node] = nodes[node + 1] * share
    return forward[-1], nodes[:-1:2].copy(), edges
