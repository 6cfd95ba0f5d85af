"""Train the members and their combiner, and turn what they propose into one labelled tree."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from ..errors import LowresError
from ..progress import logger, track
from ..storage import State
from ..tagging.tagset import Tags
from ..words import NO_HEAD, Words, is_punctuation
from .combiners import Combiner
from .member import Member, Proposal, Sentences, Treebank
from .relations import Relations
from .spanning_tree import best_trees
from .trees import join_windows, single_rooted

_CHUNK_WORDS = 2000
# The combiner has a few dozen weights: more tuning data than this would only cost time.
_MAX_TUNING_WORDS = 3000
# A member's label for another head than the chosen one counts only where nothing else does.
_OTHER_HEAD_WEIGHT = 0.01
# A word labelled as a dependent is the root only if every word of its sentence is so labelled.
_WRONG_ROOT_COST = 1e4


class Parse(NamedTuple):
    """Trees as a file has them, with the probability of each head and label. All are (N,)."""

    heads: np.ndarray
    labels: np.ndarray
    head_probs: np.ndarray
    label_probs: np.ndarray


class Ensemble:
    """tuning_share: the share of the trees held out to fit the combiner.
    refit: whether the members then learn from those trees as well.
    """

    relations: Relations

    def __init__(
        self, members: Mapping[str, Member], combiner: Combiner, *, tuning_share: float, refit: bool
    ) -> None:
        if not members:
            raise LowresError("An ensemble needs at least one member.")
        if not 0 <= tuning_share < 1:
            raise LowresError(f"tuning_share must be from 0 to below 1, not {tuning_share}.")
        self.names, self.members = list(members), list(members.values())
        self.combiner = combiner
        self.tuning_share, self.refit = tuning_share, refit
        self.sharpness = 1.0

    @property
    def trust(self) -> np.ndarray:
        return np.array([member.trust for member in self.members])

    def hold_out(self, treebank: Treebank, *, seed: int) -> np.ndarray:
        """The sentences on which the combiner will be fitted."""
        if len(self.members) == 1 or not self.combiner.needs_tuning:
            return np.empty(0, dtype=np.int64)
        n_heads = treebank.words.count(treebank.heads != NO_HEAD)
        trees = np.random.default_rng(seed).permutation(np.flatnonzero(n_heads))
        trees = trees[: int(len(trees) * self.tuning_share)]
        return np.sort(
            trees[np.cumsum(n_heads[trees]) <= _MAX_TUNING_WORDS] if self.refit else trees
        )

    def fit(
        self, treebank: Treebank, taggings: list[np.ndarray], *, tags_given: bool, seed: int
    ) -> None:
        """Members learn each tree under each of `taggings`; the first is what run time is like.

        tags_given: whether people will supply the tags at run time.
        """
        held_out = self.hold_out(treebank, seed=seed)
        trees = np.flatnonzero(treebank.words.count(treebank.heads != NO_HEAD))

        def fit_members(sentences: np.ndarray, description: str) -> None:
            rows = treebank.words.select(sentences)[1]
            training = treebank.select(sentences).repeated([tags[rows] for tags in taggings])
            for member in track(self.members, description):
                member.fit(training, seed=seed)

        if len(held_out):
            fit_members(np.setdiff1d(trees, held_out), "Training the parsers to tune on")
            tuning = replace(treebank, sentences=replace(treebank.sentences, tags=taggings[0]))
            self.tune(tuning.select(held_out), tags_given=tags_given, seed=seed)
        if self.refit or not len(held_out):
            fit_members(trees, "Training the parsers")

    def tune(self, tuning: Treebank, *, tags_given: bool, seed: int) -> None:
        """Fit the combiner on trees that the members have not seen."""
        sentences, words = tuning.sentences, tuning.words
        if not tags_given:
            sentences = replace(sentences, known=Tags.blank(len(words)))
        proposals = [
            self._settle_roots(words, member.parse_held_out(sentences)) for member in self.members
        ]
        self.combiner.fit(words, proposals, self.trust, tuning.heads, seed=seed)
        scores = self.combiner.score(words, proposals, self.trust)
        known = tuning.heads != NO_HEAD

        def surprise(sharpness: float) -> float:
            probs = _head_probabilities(words, sharpness * scores, tuning.heads.clip(0))
            return -np.log(probs[known] + 1e-6).sum()

        self.sharpness = float(minimize_scalar(surprise, bounds=(0.1, 10)).x)
        logger.info("  Tuned the combiner on %d held-out words", known.sum())

    def member_heads(self, sentences: Sentences) -> dict[str, np.ndarray]:
        heads = np.empty((len(self.members), len(sentences.words)), dtype=np.int64)
        for words, rows in sentences.words.chunks(_CHUNK_WORDS):
            heads[:, rows] = [
                member.parse(sentences.take(words, rows)).heads for member in self.members
            ]
        return dict(zip(self.names, heads, strict=True))

    def parse(
        self, whole: Words, sentences: Sentences, heads: np.ndarray, labels: np.ndarray
    ) -> Parse:
        """Parse `whole`, whose windows are `sentences`, around the given `heads` and `labels`."""
        windows = sentences.words
        root_sides = self.relations.root_sides(labels)
        given = np.where((root_sides > 0) & (heads == NO_HEAD), 0, heads)
        fixed, _ = single_rooted(whole, given)
        fixed_in_window = windows.renumber(fixed, whole)
        heads = np.empty(len(whole), dtype=np.int64)
        head_probs = np.empty(len(whole))
        label_scores = np.empty((len(whole), len(self.relations.names)), dtype=np.float32)
        for words, rows in windows.chunks(_CHUNK_WORDS):
            chunk = sentences.take(words, rows)
            proposals = [self._settle_roots(words, member.parse(chunk)) for member in self.members]
            scores = self.combiner.score(words, proposals, self.trust)
            scores[words.arc_offsets[:-1][root_sides[rows] < 0]] -= _WRONG_ROOT_COST
            trees = best_trees(words, scores, fixed_in_window[rows])
            heads[rows] = _attach_strays(words, trees, proposals, fixed_in_window[rows])
            head_probs[rows] = _head_probabilities(words, self.sharpness * scores, heads[rows])
            label_scores[rows] = self._score_labels(proposals, heads[rows])
        joined = join_windows(whole, windows, heads, fixed)
        head_probs[joined != whole.renumber(heads, windows)] = 0

        label_scores[~self.relations.allowed(whole, joined, given)] = -np.inf
        best = label_scores.argmax(1)
        label_probs = 1 / np.exp(label_scores - label_scores.max(1, keepdims=True)).sum(1)
        joined[self.relations.is_extra_root[best] | (given == 0)] = 0
        return Parse(joined, self.relations.file_labels[best], head_probs, label_probs)

    def _settle_roots(self, words: Words, proposal: Proposal) -> Proposal:
        """Keep punctuation, and words labelled as further roots, from rivalling the main root."""
        single, moved = single_rooted(words, proposal.heads)
        for row in np.flatnonzero(moved):
            label = -1 if proposal.labels is None else proposal.labels[row]
            is_extra = label >= 0 and self.relations.is_extra_root[label]
            moved[row] = is_extra or is_punctuation(words.forms[row])
        return proposal._replace(heads=np.where(moved, single, proposal.heads))

    def _score_labels(self, proposals: Sequence[Proposal], heads: np.ndarray) -> np.ndarray:
        """(N, R) the members' log-probabilities and votes, averaged by trust."""
        scores = np.zeros((len(heads), len(self.relations.names)), dtype=np.float32)
        total = 0.0
        for i, (trust, proposal) in enumerate(zip(self.trust.tolist(), proposals, strict=True)):
            if proposal.score_labels is not None:
                scores += trust * proposal.score_labels(heads)
                total += trust
            elif proposal.labels is not None:
                rows = np.flatnonzero(proposal.labels >= 0)
                weights = np.where(proposal.heads == heads, trust, trust * _OTHER_HEAD_WEIGHT)
                # As with heads, the earlier member wins a tie.
                scores[rows, proposal.labels[rows]] += weights[rows] * (1 + 1e-3 * 0.5**i)
        if not total:  # Among labels with no vote, the commonest wins.
            prior = 1e-4 * np.log1p(self.relations.on_root + self.relations.elsewhere)
            np.copyto(scores, prior, where=scores == 0)
        # With votes alone, a unanimous one is worth a lead of 6 in log-probability.
        return scores / (total or self.trust.sum() / 6)

    def state(self) -> State:
        relations = self.relations
        return {
            "relations": [relations.names, relations.on_root, relations.elsewhere],
            "members": {
                name: member.state() for name, member in zip(self.names, self.members, strict=True)
            },
            "combiner": self.combiner.state(),
            "sharpness": self.sharpness,
        }

    def load_state(self, state: State) -> None:
        members, saved = dict(zip(self.names, self.members, strict=True)), list(state["members"])
        if set(saved) != set(members):
            raise LowresError(f"The config lists the members {self.names}, but {saved} were saved.")
        # The combiner's weights are in the saved order, and spaCy sorts a config as it saves it.
        self.names, self.members = saved, [members[name] for name in saved]
        self.relations = Relations(*state["relations"])
        for name, member in members.items():
            member.load_state(state["members"][name])
        self.combiner.load_state(state["combiner"])
        self.sharpness = state["sharpness"]


def _attach_strays(
    words: Words, heads: np.ndarray, proposals: Sequence[Proposal], given: np.ndarray
) -> np.ndarray:
    """Votes leave all other arcs tied. Where the tree needs one, take the arc from the root."""
    if any(proposal.arcs is not None for proposal in proposals):
        return heads
    is_backed = np.any([heads == 0, heads == given, *(p.heads == heads for p in proposals)], 0)
    roots = words.positions[heads == 0] + 1
    return np.where(is_backed, heads, roots[words.sentence_ids])


def _head_probabilities(words: Words, scores: np.ndarray, heads: np.ndarray) -> np.ndarray:
    """(N,) the softmax over each word's arcs, at its head."""
    firsts = words.arc_offsets[:-1]
    scores = scores.copy()
    scores[firsts + words.positions + 1] = -np.inf
    sizes = words.arc_offsets[1:] - firsts
    masses = np.exp(scores - np.maximum.reduceat(scores, firsts).repeat(sizes))
    return masses[firsts + heads] / np.add.reduceat(masses, firsts)
