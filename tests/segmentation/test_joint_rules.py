import random

import pytest

from spacy_lowres.segmentation.joint_rules import PLAIN, JointRules, find_joints


@pytest.mark.parametrize(
    ("token", "words", "expected"),
    [
        ("buku", "buku", []),
        ("kubukunya", "ku buku nya", [(2, 2, "", "|"), (6, 6, "", "|")]),
        ("rameti", "rama iti", [(3, 4, "e", "a|i")]),
        ("del", "de el", [(2, 3, "l ", "|el|")]),
        ("llkitab", "l alkitab", [(0, 1, " l", "|l|a")]),
        ("xy", "a b", [(0, 2, " xy ", "|a|b|")]),
        ("gatasimha", "gatah simha", [(3, 4, "a", "ah|")]),
    ],
)
def test_a_joint_covers_what_the_words_do_not_spell(token, words, expected):
    joints = find_joints(token, words.split())
    assert [(a, b, rule.written, "|".join(rule.parts)) for a, b, rule in joints] == expected


def test_a_tokens_joints_fit_it_and_give_back_its_words():
    rng = random.Random(0)
    for _ in range(2000):
        token, *words = ("".join(rng.choices("abc", k=rng.randint(1, 7))) for _ in range(4))
        joints = find_joints(token, words)
        rules = JointRules({rule for *_, rule in joints} - {PLAIN})
        numbered = [(start, end, rules.rules.index(rule)) for start, end, rule in joints]
        assert rules.words(token, numbered) == tuple(words)
        assert {joint for joint in numbered if joint[2]} <= set(rules.matches(token))


def test_a_rule_fits_only_where_it_leaves_a_word_on_each_side():
    rules = JointRules([("-", ("", "")), ("a", ("a", "a")), ("ab ", ("", "ob", ""))])
    assert rules.matches("-ab-ab") == [(1, 2, 2), (3, 4, 1), (4, 5, 2), (4, 6, 3)]
