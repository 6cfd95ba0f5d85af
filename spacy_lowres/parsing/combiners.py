"""Ways to turn the members' proposals into one score for every arc."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from ..core.compiled import compiled
from ..core.linear import fit_svm
from ..core.storage import State
from ..core.words import NO_HEAD, Words
from .member import Proposal


class Combiner:
    """Scores arcs from the members' proposals.

    To write your own, subclass this and register it under `spacy.registry.misc`. Each method takes
    M proposals for N words, and the members' `trust` (M,).
    """

    needs_tuning = False

    def fit(
        self,
        words: Words,
        proposals: Sequence[Proposal],
        trust: np.ndarray,
        heads: np.ndarray,
        *,
        seed: int,
    ) -> None:
        """Learn from sentences that the members have not seen. `heads` (N,) may have gaps."""

    def score(self, words: Words, proposals: Sequence[Proposal], trust: np.ndarray) -> np.ndarray:
        """Return the score of every arc, laid out by `words.arc_offsets`."""
        raise NotImplementedError

    def state(self) -> State:
        return {}

    def load_state(self, state: State) -> None:
        pass


def _choices(proposals: Sequence[Proposal]) -> np.ndarray:
    """Return each member's head (N, M) for each word."""
    return np.array([proposal.heads for proposal in proposals]).T


@cache
def _pairs(n_members: int) -> tuple[np.ndarray, ...]:
    return np.triu_indices(n_members, 1)


def _tally(words: Words, choices: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Sum for each arc the `weights`, (M,) or (N, M), of the members that chose it."""
    arcs = words.arc_offsets[:-1, None] + np.maximum(choices, 0)
    votes = weights * (choices != NO_HEAD)
    return np.bincount(arcs.ravel(), votes.ravel(), minlength=words.arc_offsets[-1])


@compiled
def _tally_pairs(arc_offsets: np.ndarray, choices: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Sum for each arc the `weights` (M, M) of the pairs of members that both chose it."""
    scores = np.zeros(arc_offsets[-1])
    for word in range(len(choices)):
        for member in range(len(weights)):
            head, total = choices[word, member], 0.0
            for other in range(member, len(weights)):
                total += weights[member, other] * (choices[word, other] == head)
            if 0 <= head < arc_offsets[word + 1] - arc_offsets[word]:
                scores[arc_offsets[word] + head] += total
    return scores


class Vote(Combiner):
    """Gives each member one vote (Sagae and Lavie 2006). The earlier member wins a tie."""

    def score(self, words: Words, proposals: Sequence[Proposal], trust: np.ndarray) -> np.ndarray:
        return _tally(words, _choices(proposals), 1 + 1e-3 * 0.5 ** np.arange(len(proposals)))


class AgreementSVM(Combiner):
    """Picks for each word the member to follow (Green et al. 2012, section 5.1.3).

    An SVM sees which pairs of members agree on the word's head. It learns from one example for each
    member that was right. If the picked arcs do not form a tree, the members' votes decide how to
    mend it. The paper names no kernel: ours is linear. `cost` is its C.
    """

    needs_tuning = True

    def __init__(self, cost: float = 1.0) -> None:
        self.cost = cost
        self._state: State = {}

    @staticmethod
    def _agreement(choices: np.ndarray) -> np.ndarray:
        first, second = _pairs(choices.shape[1])
        return (choices[:, first] == choices[:, second]).astype(np.float64)

    def fit(
        self,
        words: Words,
        proposals: Sequence[Proposal],
        trust: np.ndarray,
        heads: np.ndarray,
        *,
        seed: int,
    ) -> None:
        choices = _choices(proposals)
        rows, members = np.nonzero((choices == heads[:, None]) & (choices != NO_HEAD))
        self._state = {}
        if len(rows):
            agreement = self._agreement(choices[rows])
            weights, biases = fit_svm(agreement, members, seed=seed, C=self.cost)
            self._state = {"members": np.unique(members), "weights": weights, "biases": biases}

    def score(self, words: Words, proposals: Sequence[Proposal], trust: np.ndarray) -> np.ndarray:
        votes = Vote().score(words, proposals, trust)
        if not self._state:
            return votes
        choices = _choices(proposals)
        margins = self._agreement(choices) @ self._state["weights"] + self._state["biases"]
        # Rounded, so that members with equal margins tie whatever the batch.
        picked = self._state["members"][margins.round(9).argmax(1)]
        return _tally(words, choices, np.eye(len(proposals))[picked]) + 1e-4 * votes

    def state(self) -> State:
        return self._state

    def load_state(self, state: State) -> None:
        self._state = state


class ArcSVM(Combiner):
    """Scores each arc from the members' log-probabilities, their votes and their agreement.

    An arc has a feature for each member that chose it, for each pair that agreed on it (as in
    Green et al.), and for each log-probability. A ranking SVM learns to put the right head above
    its strongest rivals. It corrects the weights that `trust` gives instead of starting from
    zero, so a tuning set of a few sentences does no harm. `cost` is its C.
    """

    needs_tuning = True
    _RIVALS = 3
    _FLOOR = -12.0
    # The score under the prior is a feature too, scaled up so that the penalty barely touches it.
    _PRIOR_SCALE = 30.0

    def __init__(self, cost: float = 0.00005) -> None:
        self.cost = cost
        self._weights: np.ndarray | None = None

    def _log_probs(self, proposals: Sequence[Proposal]) -> list[np.ndarray]:
        return [np.maximum(p.arcs, self._FLOOR) for p in proposals if p.arcs is not None]

    @staticmethod
    def _prior(proposals: Sequence[Proposal], trust: np.ndarray) -> np.ndarray:
        """Return the untuned weights of the votes, the pairs and the log-probabilities, in turn."""
        has_arcs = np.array([proposal.arcs is not None for proposal in proposals])
        n_pairs = len(trust) * (len(trust) - 1) // 2
        return np.concatenate([trust * ~has_arcs, np.zeros(n_pairs), trust[has_arcs]])

    def fit(
        self,
        words: Words,
        proposals: Sequence[Proposal],
        trust: np.ndarray,
        heads: np.ndarray,
        *,
        seed: int,
    ) -> None:
        self._weights = None
        scores = self.score(words, proposals, trust)
        contests = []
        for row in np.flatnonzero(heads != NO_HEAD):
            own_scores = scores[words.arc_offsets[row] : words.arc_offsets[row + 1]]
            ranked = np.argsort(-own_scores, kind="stable")
            rivals = ranked[(ranked != heads[row]) & (ranked != words.positions[row] + 1)]
            contests += [(row, rival) for rival in rivals[: self._RIVALS]]
        if not contests:
            return
        rows, rivals = np.array(contests).T

        def features(candidates: np.ndarray) -> np.ndarray:
            votes = _choices(proposals)[rows] == candidates[:, None]
            first, second = _pairs(len(proposals))
            pairs, arcs = votes[:, first] & votes[:, second], words.arc_offsets[rows] + candidates
            log_probs = [own[arcs] for own in self._log_probs(proposals)]
            return np.column_stack([votes, pairs, *log_probs]).astype(np.float64)

        prior = self._PRIOR_SCALE * self._prior(proposals, trust)
        leads = features(heads[rows]) - features(rivals)
        leads = np.column_stack([leads, leads @ prior])
        examples, classes = np.vstack([leads, -leads]), np.repeat([1, 0], len(leads))
        weights, _ = fit_svm(examples, classes, seed=seed, C=self.cost, fit_intercept=False)
        *corrections, scale = weights[:, 1]
        if scale > 0:
            self._weights = (prior + np.array(corrections) / scale) / self._PRIOR_SCALE

    def score(self, words: Words, proposals: Sequence[Proposal], trust: np.ndarray) -> np.ndarray:
        if len(proposals) == 1 and proposals[0].arcs is not None:  # There is nothing to weigh.
            return trust[0] * self._log_probs(proposals)[0]
        weights = self._prior(proposals, trust) if self._weights is None else self._weights
        choices = _choices(proposals)
        n_members, pairs = len(proposals), _pairs(len(proposals))
        end = n_members + len(pairs[0])
        # Each member brings its own vote, and its agreement with each later member.
        matrix = np.diag(weights[:n_members])
        matrix[pairs] = weights[n_members:end]
        scores = _tally_pairs(words.arc_offsets, choices, matrix)
        for weight, arcs in zip(weights[end:], self._log_probs(proposals), strict=True):
            scores += weight * arcs
        return scores

    def state(self) -> State:
        return {"weights": self._weights}

    def load_state(self, state: State) -> None:
        self._weights = state["weights"]
