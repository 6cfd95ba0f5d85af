"""Transformation rules, and the search for them."""

import numpy as np
import pytest

from spacy_lowres import LowresError
from spacy_lowres.core.words import Words, indices_of, strings
from spacy_lowres.tagging.rule_learner import RuleLearner
from spacy_lowres.tagging.rules import Condition, Rule, TaggedWords
from spacy_lowres.tagging.tagset import Tags, Tagset

TAGS = ["A", "B", "C"]
TAGSET = Tagset.from_corpus(Tags.blank(3)._replace(upos=strings(TAGS)))


def tagging(*sentences):
    pairs = [[item.split("/") for item in sentence.split()] for sentence in sentences]
    words = Words.from_sentences([[form for form, _ in sentence] for sentence in pairs])
    return TaggedWords(words, TAGSET, indices_of((t for s in pairs for _, t in s), TAGS))


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        (("word", 0, "to"), "BAAAA"),
        (("word", -1, ""), "BAABA"),
        (("word", 1, "Ann"), "AAAAA"),
        (("suffix", 0, "ing"), "ABAAB"),
        (("prefix", 1, "si"), "BAABA"),
        (("shape", 0, "LuLl"), "AAABA"),
        (("tag", -1, "A"), "ABBAB"),
        (("coarse", 2, "A"), "BAAAA"),
    ],
)
def test_a_rule_changes_all_its_matches_at_once_and_stays_in_the_sentence(condition, expected):
    state = tagging("to/A sing/A well/A", "Ann/A sitting/A")
    state.apply([Rule("A", "B", (Condition(*condition),))])
    assert "".join(strings(TAGS)[state.labels]) == expected


def test_later_rules_see_what_earlier_ones_did():
    state = tagging("x/A y/A z/?")
    rules = [
        Rule("A", "B", (Condition("word", 0, "x"),)),
        Rule("A", "C", (Condition("tag", -1, "B"),)),
    ]
    assert state.apply(rules).tolist() == [0, 1, -1]
    assert state.labels.tolist() == [1, 2, -1]


def test_finds_a_lexical_and_a_contextual_rule_the_better_first():
    state = tagging(
        *(f"{i}w{i}ing/A" for i in range(9)),
        *(f"{i}p{i}/C {i}q{i}/B" for i in range(7)),
        *(f"{i}r{i}/B {i}s{i}/B {i}t{i}/A" for i in range(9)),
        *(f"{i}u{i}/A {i}v{i}/B" for i in range(9)),
    )
    gold = state.labels.copy()
    gold[:9], gold[10:23:2] = 2, 0
    learned = RuleLearner(5, 0.75, 10).learn(state, gold)
    assert learned == [
        (Rule("A", "C", (Condition("suffix", 0, "ing"),)), (9, 0)),
        (Rule("B", "A", (Condition("tag", -1, "C"),)), (7, 0)),
    ]
    assert state.labels.tolist() == gold.tolist()


@pytest.mark.parametrize("seed", range(3))
def test_on_noise_each_rules_evidence_is_true_and_within_the_limits(seed):
    random = np.random.default_rng(seed)
    words = Words.from_sentences(random.choice(["a", "ab", "ba", "c"], (60, 5)).tolist())
    labels, gold = random.integers(-1, 3, (2, len(words)))
    learned = RuleLearner(2, 0.6, 25).learn(TaggedWords(words, TAGSET, labels), gold)
    assert 5 < len(learned) <= 25
    replay = TaggedWords(words, TAGSET, labels)
    for rule, (fixed, broke) in learned:
        before = replay.labels == gold
        replay.apply([rule])
        after = replay.labels == gold
        assert ((after & ~before).sum(), (before & ~after).sum()) == (fixed, broke)
        assert fixed - broke >= 2
        assert fixed / (fixed + broke) >= 0.6


def test_a_gain_that_would_never_stop_is_refused():
    with pytest.raises(LowresError, match="min_gain"):
        RuleLearner(0, 0.5, 10)
