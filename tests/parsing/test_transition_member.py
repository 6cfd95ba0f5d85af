from dataclasses import replace

import numpy as np
import pytest

from spacy_lowres import LowresError
from spacy_lowres.core.words import NO_HEAD, Words, strings
from spacy_lowres.parsing.member import Sentences, Treebank
from spacy_lowres.parsing.transition_member import VARIANTS, TransitionMember
from spacy_lowres.parsing.transitions import SYSTEMS
from spacy_lowres.tagging.tagset import Tags


def treebank_of(seed, n_labels=2):
    """Chains of unique words with one tag. Only the endings show which way a chain runs."""
    random = np.random.default_rng(seed)
    sentences, heads = [], []
    for n in random.integers(1, 9, 80):
        ending = random.choice(["ka", "mo"])
        sentences.append([f"{random.integers(10**9)}{ending}" for _ in range(n)])
        heads += range(n) if ending == "ka" else [*range(2, n + 1), 0]
    words, heads = Words.from_sentences(sentences), np.array(heads)
    labels = np.where(heads == 0, 0, random.integers(1, n_labels, len(heads)))
    sentences = Sentences(words, strings("X" * len(words)), Tags.blank(len(words)))
    return Treebank(sentences, heads, labels, list(map(str, range(n_labels))), 0)


@pytest.mark.parametrize("backward", [False, True])
@pytest.mark.parametrize("system", SYSTEMS)
def test_endings_parse_unknown_words_in_either_direction(system, backward):
    member, test = TransitionMember(system, features="endings", backward=backward), treebank_of(1)
    member.fit(treebank_of(0), seed=0)
    proposal = member.parse(test.sentences)
    assert (proposal.heads == test.heads).mean() > 0.95
    assert (proposal.labels == test.labels).mean() > 0.95


@pytest.mark.parametrize("system", SYSTEMS)
def test_a_sentence_gets_the_same_tree_alone_and_in_a_batch(system):
    member, test = TransitionMember(system), treebank_of(1)
    member.fit(treebank_of(0, n_labels=9), seed=0)
    alone = [member.parse(test.select(np.array([i])).sentences) for i in range(80)]
    together = member.parse(test.sentences)
    assert together.heads.tolist() == [head for own in alone for head in own.heads]
    assert together.labels.tolist() == [label for own in alone for label in own.labels]


def test_a_variant_proposes_only_heads_and_learns_few_labels():
    member, train = VARIANTS["backward:nivrestandard"](), treebank_of(0, n_labels=60)
    member.fit(train, seed=0)
    proposal = member.parse(train.sentences)
    assert proposal.labels is None
    assert (proposal.heads == train.heads).mean() > 0.9
    assert len(member.state()["classifier"]["classes"]) <= 32


def test_a_variant_with_no_complete_tree_abstains():
    member, train = VARIANTS["backward:stacklazy"](), treebank_of(0)
    member.fit(replace(train, heads=np.full(len(train.words), NO_HEAD)), seed=0)
    assert (member.parse(train.sentences).heads == NO_HEAD).all()


@pytest.mark.parametrize("setting", [{"features": "endings"}, {"backward": True}])
def test_weights_for_other_settings_are_refused(setting):
    member = TransitionMember("planar", **setting)
    member.fit(treebank_of(0), seed=0)
    TransitionMember("planar", **setting).load_state(member.state())
    with pytest.raises(LowresError, match="trained with other"):
        TransitionMember("planar").load_state(member.state())


@pytest.mark.parametrize("setting", [{"features": "suffixes"}, {"trust": 0}])
def test_bad_settings_are_refused(setting):
    with pytest.raises(LowresError):
        TransitionMember("planar", **setting)
