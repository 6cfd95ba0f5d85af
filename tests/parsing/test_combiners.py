import numpy as np
import pytest

from spacy_lowres.core.storage import state_from_bytes, state_to_bytes
from spacy_lowres.core.words import NO_HEAD, Words
from spacy_lowres.parsing.combiners import AgreementSVM, ArcSVM, Vote
from spacy_lowres.parsing.member import Proposal
from spacy_lowres.parsing.spanning_tree import best_trees

TRUST = np.full(3, 0.2)


def two_bad_twins(seed):
    """Gold trees, and three members: two that err alike and often, and a third that is right."""
    random = np.random.default_rng(seed)
    words = Words.from_sentences([["w"] * 8] * 300)
    scores = random.normal(size=words.arc_offsets[-1])
    gold = best_trees(words, scores)
    twin = best_trees(words, scores + random.normal(scale=0.7, size=len(scores)))
    return words, gold, [Proposal(twin), Proposal(twin), Proposal(gold)]


def combine(combiner, words, proposals):
    return best_trees(words, combiner.score(words, proposals, TRUST[: len(proposals)]))


def test_vote_follows_the_majority():
    words, _, proposals = two_bad_twins(0)
    assert (combine(Vote(), words, proposals) == proposals[0].heads).all()


def test_vote_gives_ties_to_the_earlier_member_and_ignores_abstentions():
    words = Words.from_sentences([["a", "b"]])
    left, right = Proposal(np.array([0, 1])), Proposal(np.array([2, 0]))
    silent = Proposal(np.full(2, NO_HEAD))
    assert combine(Vote(), words, [silent, left, right]).tolist() == [0, 1]
    assert combine(Vote(), words, [silent, right, left]).tolist() == [2, 0]


@pytest.mark.parametrize("make", [AgreementSVM, ArcSVM])
def test_svm_learns_to_overrule_a_wrong_majority(make):
    words, gold, proposals = two_bad_twins(0)
    combiner = make()
    combiner.fit(words, proposals, TRUST, gold, seed=0)
    reloaded = make()
    reloaded.load_state(state_from_bytes(state_to_bytes(combiner.state()), "test"))

    words, gold, proposals = two_bad_twins(1)
    assert (proposals[0].heads == gold).mean() < 0.7
    assert (combine(reloaded, words, proposals) == gold).mean() > 0.95


@pytest.mark.parametrize("make", [AgreementSVM, ArcSVM])
def test_svm_with_nothing_to_learn_from_votes(make):
    words, _, proposals = two_bad_twins(0)
    combiner = make()
    combiner.fit(words, proposals, TRUST, np.full(len(words), NO_HEAD), seed=0)
    assert (combine(combiner, words, proposals) == proposals[0].heads).all()


def test_arc_svm_can_choose_a_head_that_no_member_chose():
    words = Words.from_sentences([["a", "b", "c", "d"]])

    def member(first_word):
        probs = np.full((4, 5), 1e-3)
        probs[0], probs[1, 0], probs[2, 2], probs[3, 2] = first_word, 1, 1, 1
        return Proposal(probs.argmax(1), arcs=np.log(probs).ravel())

    proposals = [member([0.01, 0.01, 0.45, 0.5, 0.03]), member([0.01, 0.01, 0.45, 0.03, 0.5])]
    assert combine(ArcSVM(), words, proposals).tolist() == [2, 0, 2, 2]
