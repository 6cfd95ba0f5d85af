import pytest

from spacy_lowres import CorpusError
from spacy_lowres.core.words import strings
from spacy_lowres.formats.resources.rules import format_rules, parse_rules
from spacy_lowres.tagging.rule_learner import Evidence
from spacy_lowres.tagging.rules import Condition, Rule
from spacy_lowres.tagging.tagset import Tags, Tagset

ODD = [
    "#",
    '"',
    "->",
    "if",
    "and",
    "a b",
    "a=b",
    "\\",
    '\\"',
    "[1]",
    "a\nb",
    "\u2028",
    "کی",
    "$array",
]


def parse(text, tags=("JJ", "NN", "PREP")):
    tagset = Tagset.from_corpus(Tags.blank(len(tags))._replace(upos=strings(tags)))
    return parse_rules(enumerate(text.split("\n"), 1), "rules.txt", tagset)


def test_odd_tags_and_words_survive():
    rules = [
        Rule(a, b, (Condition("word", -1, a), Condition("tag", 2, b), Condition("word", 1, "")))
        for a in ODD
        for b in ODD
    ]
    assert parse(format_rules((rule, Evidence(3, 1)) for rule in rules), ODD) == rules


def test_rules_as_a_person_types_them():
    text = "  # mine\n\n JJ  ->\tNN if tag[1]=PREP  and suffix=e\u0301 # why\nNN -> JJ \n"
    conditions = Condition("tag", 1, "PREP"), Condition("suffix", 0, "é")
    assert parse(text) == [Rule("JJ", "NN", conditions), Rule("NN", "JJ", ())]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("JJ NN", "Expected a rule"),
        ("JJ -> NNN if word=a", "no tag 'NNN'. Did you mean NN"),
        ("JJ -> NN if tag[+1]=PERP", "no tag 'PERP'"),
        ("JJ -> NN if ending=a", "Unknown condition 'ending'"),
        ("JJ -> NN when word=a", "Expected `if`"),
        ("JJ -> NN if word=a or word=b", "Expected `and`"),
        ("JJ -> NN if word=C#", "found '#'"),
        ('JJ -> NN if word="a', "Expected `if`"),
        ('JJ -> NN if word="\\q"', "backslash"),
    ],
)
def test_every_bad_line_is_named_with_its_cause(line, cause):
    with pytest.raises(CorpusError, match=cause) as error:
        parse(f"JJ -> NN\n{line}\n\n{line}")
    assert [fault[:2] for fault in error.value.faults] == [("rules.txt", 2), ("rules.txt", 4)]
