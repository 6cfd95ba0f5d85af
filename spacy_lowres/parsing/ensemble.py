"""Train the members and their combiner, and turn what they propose into one labelled tree."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from ..core.calibration import MAX_HELD_OUT_WORDS, NO_UPDATES, Calibration, Updates, hold_out
from ..core.errors import LowresError
from ..core.progress import track
from ..core.storage import State, check_setting
from ..core.words import NO_HEAD, Words, blanks, is_punctuation, strings
from .combiners import Combiner, Vote
from .confidence import Choices, Confidence, Scale
from .member import Member, Proposal, Sentences, Treebank
from .relations import Relations
from .self_training import SelfTraining
from .spanning_tree import best_trees
from .trees import join_windows, single_rooted

_CHUNK_WORDS = 1500
# A label that a member proposed with a different head only breaks ties.
_OTHER_HEAD_WEIGHT = 0.01
# A word labelled as a dependent is the root only if every word of its sentence is so labelled.
_WRONG_ROOT_COST = 1e4


class Parse(NamedTuple):
    """Heads and labels, with a file's extra roots restored, and their probabilities, all (N,).

    label_scores: (N, R) for those heads, with -inf for the labels that do not fit.
    """

    heads: np.ndarray
    labels: np.ndarray
    head_probs: np.ndarray
    label_probs: np.ndarray
    label_scores: np.ndarray


class Tuning(NamedTuple):
    """The held-out trees, on which the combiner and the probabilities are fitted.

    sentences, trees: their numbers in the treebank, and the trees with the tags of run time.
    ready: the proposals for them of any member that is trained apart from the others.
    trust: (M,) the weights that tuning starts from.
    """

    sentences: np.ndarray
    trees: Treebank
    ready: Mapping[Member, Proposal]
    trust: np.ndarray


class Ensemble:
    """Parsers, called its members, and a combiner that makes one tree of their proposals.

    tuning_share: the share of the trees held out to fit the combiner and the probabilities.
    refit: whether the members then learn from those trees as well.
    """

    relations: Relations

    def __init__(
        self,
        members: Mapping[str, Member],
        combiner: Combiner,
        *,
        tuning_share: float,
        refit: bool,
        self_training: SelfTraining | None = None,
    ) -> None:
        if all(member.revises for member in members.values()):
            raise LowresError("An ensemble needs at least one member that is not a reviser.")
        if not 0 <= tuning_share < 1:
            raise LowresError(f"tuning_share must be from 0 to below 1, not {tuning_share}.")
        self.names, self.members = list(members), list(members.values())
        self.combiner = combiner
        self.tuning_share, self.refit = tuning_share, refit
        self.self_training = self_training
        self.confidence = Confidence()
        self.earlier_confidence: Confidence | None = None

    @property
    def trust(self) -> np.ndarray:
        return np.array([member.trust for member in self.members])

    def start_from(self, earlier: "Ensemble") -> None:
        """Keep the tuning of an ensemble of the same members, in case there are few new trees."""
        if (earlier.names, earlier._kinds()) == (self.names, self._kinds()):
            self.earlier_confidence = earlier.confidence
            self.combiner.load_state(earlier.combiner.state())

    def _expected_confidence(self) -> Confidence:
        has_reviser = any(member.revises for member in self.members)
        usual = Confidence.usual(float(self.trust.sum()), has_reviser=has_reviser)
        return self.earlier_confidence or usual

    def hold_out(self, words: Words, heads: np.ndarray, *, seed: int) -> np.ndarray:
        """Choose the sentences on which the combiner and the probabilities will be fitted."""
        # Without a refit the members lose those trees, which calibration alone does not justify.
        is_worth_it = self.refit or (len(self.members) > 1 and self.combiner.needs_tuning)
        return hold_out(
            words.count(heads != NO_HEAD),
            self.tuning_share * is_worth_it,
            seed=seed,
            max_words=MAX_HELD_OUT_WORDS if self.refit else np.inf,
        )

    def fit(
        self,
        treebank: Treebank,
        taggings: list[np.ndarray],
        tuning: Tuning,
        raw: Sentences | None,
        *,
        seed: int,
    ) -> dict[str, float]:
        """Train the members and tune the combiner. Return the scores on any held-out trees.

        taggings: versions (N,) of the tags. The members learn each tree once under each version.
        raw: sentences for `self_training`. They are never tuned on.
        """
        self.confidence = self._expected_confidence()
        trees = np.flatnonzero(treebank.words.count(treebank.heads != NO_HEAD))
        parsed: list[list[Treebank]] = []

        def fit_members(sentences: np.ndarray) -> None:
            rows = treebank.words.select(sentences)[1]
            gold = treebank.select(sentences).repeated([tags[rows] for tags in taggings])
            for i, member in enumerate(track(self.members, "Training the parsers")):
                member.fit(reduce(Treebank.joined, (own[i] for own in parsed), gold), seed=seed)

        def train() -> dict[str, float]:
            fit_members(np.setdiff1d(trees, tuning.sentences))
            if not len(tuning.sentences):
                return {}
            return self.tune(tuning.trees, tuning.trust, seed=seed, ready=tuning.ready)

        scores = train()
        for batch in self.self_training.batches(raw) if self.self_training and raw else ():
            parsed.append(self._parse_for_members(batch, like=treebank))
            scores = train()
        if self.refit and len(tuning.sentences):
            fit_members(trees)
        return scores

    def _parse_for_members(self, raw: Sentences, *, like: Treebank) -> list[Treebank]:
        """Parse raw sentences for each member to learn from, with the ensemble or with itself."""
        teachers = [self] * len(self.members)
        for i, member in enumerate(self.members):
            if self.self_training and self.self_training.teacher == "own" and not member.revises:
                teachers[i] = Ensemble({"": member}, Vote(), tuning_share=0, refit=False)
                teachers[i].relations = self.relations
        parses = {teacher: teacher.annotate(raw, like=like) for teacher in set(teachers)}
        return [parses[teacher] for teacher in teachers]

    def annotate(self, sentences: Sentences, *, like: Treebank) -> Treebank:
        """Parse the sentences into a treebank that has the labels of `like`."""
        words = sentences.words
        no_heads, no_labels = np.full(len(words), NO_HEAD), blanks(len(words))
        parse = self.parse(words, sentences, no_heads, no_labels)
        heads, labels = self.relations.number(words, parse.heads, parse.labels)
        return replace(like, sentences=sentences, heads=heads, labels=labels)

    def tune(
        self,
        trees: Treebank,
        trust: np.ndarray,
        *,
        seed: int,
        ready: Mapping[Member, Proposal] | None = None,
    ) -> dict[str, float]:
        """Fit the combiner and the probabilities as `Tuning` says. Return attachment scores."""
        words, proposals = trees.words, self._propose(trees.sentences, ready=ready)
        proposals = [self._settle_roots(words, proposal) for proposal in proposals]
        if len(self.members) > 1:
            self.combiner.fit(words, proposals, trust, trees.heads, seed=seed)
        scores = self.combiner.score(words, proposals, self.trust)
        heads, no_heads = best_trees(words, scores), np.full(len(words), NO_HEAD)
        label_scores = self._score_labels(proposals, heads)
        labels = self._label_choices(words, label_scores, heads, no_heads)
        self.confidence = self._expected_confidence().fitted(
            Choices.of_heads(words, scores, heads, trees.heads),
            labels._replace(gold=trees.labels),
        )
        types = strings(name.partition(":")[0] for name in self.relations.file_labels)
        is_attached = heads == trees.heads
        is_labelled = is_attached & (types[labels.chosen] == types[trees.labels])
        return {
            name: float(is_right[gold >= 0].mean())
            for name, is_right, gold in (
                ("dep_uas", is_attached, trees.heads),
                ("dep_las", is_labelled, trees.labels),
            )
            if (gold >= 0).any()
        }

    def _propose(
        self,
        sentences: Sentences,
        given: np.ndarray | None = None,
        *,
        ready: Mapping[Member, Proposal] | None = None,
    ) -> list[Proposal]:
        """Collect the members' proposals. Revisers go last, with `given` heads in their draft."""
        proposals: dict[int, Proposal] = {}
        for i, member in sorted(enumerate(self.members), key=lambda item: item[1].revises):
            if member.revises and not sentences.draft:
                draft = next(iter(proposals.values()))
                if given is not None:
                    draft = draft._replace(heads=np.where(given == NO_HEAD, draft.heads, given))
                sentences = sentences.with_draft(draft)
            proposals[i] = (ready or {}).get(member) or member.parse(sentences)
        return [proposals[i] for i in range(len(proposals))]

    def member_heads(self, sentences: Sentences) -> dict[str, np.ndarray]:
        heads = np.empty((len(self.members), len(sentences.words)), dtype=np.int64)
        for words, rows in sentences.words.chunks(_CHUNK_WORDS):
            heads[:, rows] = [own.heads for own in self._propose(sentences.take(words, rows))]
        return dict(zip(self.names, heads, strict=True))

    def parse(
        self,
        whole: Words,
        sentences: Sentences,
        heads: np.ndarray,
        labels: np.ndarray,
        updates: Updates = NO_UPDATES,
    ) -> Parse:
        """Parse `whole`, whose windows are `sentences`, keeping the given `heads` and `labels`.

        updates: the network's. The tuned ensemble gives `updates.fitted_share` of each score, and
            the network alone gives the rest, since the other members know only the fit.
        """
        fitted_share = updates.fitted_share
        scales = list(zip(self.confidence, Confidence.updated(updates), strict=True))
        confidence = Confidence(*(own.towards(other, 1 - fitted_share) for own, other in scales))
        arc_share, label_share = ((1 - fitted_share) * b.sharpness / a.sharpness for a, b in scales)
        windows = sentences.words
        root_sides = self.relations.root_sides(labels)
        given = np.where((root_sides > 0) & (heads == NO_HEAD), 0, heads)
        fixed, _ = single_rooted(whole, given)
        fixed_in_window = windows.renumber(fixed, whole)
        heads = np.empty(len(whole), dtype=np.int64)
        head_probs = np.empty(len(whole))
        label_scores = np.empty((len(whole), len(self.relations.names)), dtype=np.float32)
        for words, rows in windows.chunks(_CHUNK_WORDS):
            proposals = self._propose(sentences.take(words, rows), fixed_in_window[rows])
            proposals = [self._settle_roots(words, proposal) for proposal in proposals]
            scores = self.combiner.score(words, proposals, self.trust)
            network = self._network_proposal(proposals) if fitted_share < 1 else None
            if network and network.arcs is not None:
                scores = fitted_share * scores + arc_share * network.arcs
            scores[words.arc_offsets[:-1][root_sides[rows] < 0]] -= _WRONG_ROOT_COST
            trees = best_trees(words, scores, fixed_in_window[rows])
            heads[rows] = _attach_unvoted(words, trees, proposals, fixed_in_window[rows])
            head_probs[rows] = confidence.heads(Choices.of_heads(words, scores, heads[rows]))
            label_scores[rows] = self._score_labels(proposals, heads[rows])
            if network and network.score_labels:
                own = label_share * network.score_labels(heads[rows])
                label_scores[rows] = fitted_share * label_scores[rows] + own
        joined = join_windows(whole, windows, heads, fixed)
        head_probs[joined != whole.renumber(heads, windows)] = 0
        choices = self._label_choices(whole, label_scores, joined, given)
        joined[self.relations.is_extra_root[choices.chosen] | (given == 0)] = 0
        label_probs = confidence.of_labels(choices, np.where(given == NO_HEAD, head_probs, 1))
        labels = self.relations.file_labels[choices.chosen]
        return Parse(joined, labels, head_probs, label_probs, label_scores)

    def _network_proposal(self, proposals: Sequence[Proposal]) -> Proposal:
        pairs = zip(self.members, proposals, strict=True)
        return next(proposal for member, proposal in pairs if member.is_trainable)

    def _label_choices(
        self, words: Words, scores: np.ndarray, heads: np.ndarray, given: np.ndarray
    ) -> Choices:
        """Choose among the labels that fit the tree. This changes `scores` (N, R) in place."""
        scores[~self.relations.allowed(words, heads, given)] = -np.inf
        return Choices.of_labels(scores)

    def _settle_roots(self, words: Words, proposal: Proposal) -> Proposal:
        """Hang a proposal's extra roots from its main one, if punctuation or labelled as extra."""
        single, moved = single_rooted(words, proposal.heads)
        for row in moved.nonzero()[0]:
            label = -1 if proposal.labels is None else proposal.labels[row]
            is_extra = label >= 0 and self.relations.is_extra_root[label]
            moved[row] = is_extra or is_punctuation(words.forms[row])
        return proposal._replace(heads=np.where(moved, single, proposal.heads))

    def _score_labels(self, proposals: Sequence[Proposal], heads: np.ndarray) -> np.ndarray:
        """Return label scores (N, R): the members' logits and votes, averaged by trust."""
        scores = np.zeros((len(heads), len(self.relations.names)), dtype=np.float32)
        total = 0.0
        for i, (trust, proposal) in enumerate(zip(self.trust.tolist(), proposals, strict=True)):
            if proposal.score_labels is not None:
                logits = proposal.score_labels(heads)
                n_known = logits.shape[1]
                scores[:, :n_known] += trust * logits
                if n_known < scores.shape[1]:
                    # For a label added since its fit, it repeats the network's log-odds.
                    own = self._network_proposal(proposals).score_labels(heads)  # type: ignore[misc]
                    odds = own[:, n_known:] - own[:, :n_known].max(1, keepdims=True)
                    scores[:, n_known:] += trust * (logits.max(1, keepdims=True) + odds)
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
        relations, members = self.relations, zip(self.names, self.members, strict=True)
        return {
            "relations": [relations.names, relations.on_root, relations.elsewhere],
            "members": {name: member.state() for name, member in members},
            "combiner": self.combiner.state(),
            "kinds": self._kinds(),
            "confidence": self.confidence,
        }

    def _kinds(self) -> list[str]:
        return [type(part).__name__ for part in (*self.members, self.combiner)]

    def load_state(self, state: State) -> None:
        members, saved = dict(zip(self.names, self.members, strict=True)), list(state["members"])
        if set(saved) != set(members):
            raise LowresError(f"The config lists the members {self.names}, but {saved} were saved.")
        # The combiner's weights are in the saved order, and spaCy sorts a config as it saves it.
        self.names, self.members = saved, [members[name] for name in saved]
        check_setting("members or another combiner", state["kinds"], self._kinds())
        self.relations = Relations(*state["relations"])
        for name, member in members.items():
            member.load_state(state["members"][name])
        self.combiner.load_state(state["combiner"])
        scales = (Scale(sharpness, Calibration(*line)) for sharpness, line in state["confidence"])
        self.confidence = Confidence(*scales)


def _attach_unvoted(
    words: Words, heads: np.ndarray, proposals: Sequence[Proposal], given: np.ndarray
) -> np.ndarray:
    """Hang a word from the root word if no member voted for its arc, since such arcs all tie."""
    if any(proposal.arcs is not None for proposal in proposals):
        return heads
    is_backed = np.any([heads == 0, heads == given, *(p.heads == heads for p in proposals)], 0)
    roots = words.positions[heads == 0] + 1
    return np.where(is_backed, heads, roots[words.sentence_ids])
