"""Transformation rules as text, one a line: `JJ -> NN if tag[+1]=PREP and suffix=lo`."""

import json
import re
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches

from ...core.errors import LowresError, check_choice
from ...tagging.rule_learner import Evidence
from ...tagging.rules import FEATURES, SPELLING_TESTS, Condition, Rule
from ...tagging.tagset import Tagset
from ..faults import parse_entries
from ..text_files import Line

HEADER = """\
# Rules that correct the tagger. They apply from the top down, each to all its matches at once.
# You may edit, reorder, add and delete them. Changes take effect when the model is next loaded.
#
#     OLD -> NEW if CONDITION and CONDITION ...
#
# A condition is word=, prefix=, suffix=, shape=, tag= or coarse= and a value. It tests the word
# itself, or a neighbour as in word[-1]=the or tag[+2]=NOUN. Beyond the sentence, word is "".
# Put a value in double quotes if it has a space, a # or a quote, which is then written \\".
"""

_PLAIN = re.compile(r'[^\s"#]+')
_VALUE = rf'(?:"(?:[^"\\]|\\.)*"|{_PLAIN.pattern})'
_CHANGE = re.compile(rf"\s*({_VALUE})\s+->\s+({_VALUE})")
_CONDITION = re.compile(rf"\s+(?:if|and)\s+(\w+)(?:\[([-+]?[0-9]{{1,3}})\])?\s*=({_VALUE})")
_END = re.compile(r"\s*|\s+#.*")


def _quote(value: str) -> str:
    is_plain = _PLAIN.fullmatch(value)
    return value if is_plain else json.dumps(value, ensure_ascii=False)


def _unquote(text: str) -> str:
    try:
        return json.loads(text) if text.startswith('"') else text
    except ValueError as error:
        raise LowresError(f"Between quotes, write a backslash as \\\\: {text}") from error


def format_rule(rule: Rule) -> str:
    conditions = " and ".join(
        f"{feature}{f'[{offset:+}]' if offset else ''}={_quote(value)}"
        for feature, offset, value in rule.conditions
    )
    change = f"{_quote(rule.source)} -> {_quote(rule.target)}"
    return f"{change} if {conditions}" if conditions else change


def format_rules(learned: Iterable[tuple[Rule, Evidence]]) -> str:
    lines = (
        f"{format_rule(rule)}  # fixed {fixed}, broke {broke}\n" for rule, (fixed, broke) in learned
    )
    return HEADER + "\n" + "".join(lines)


def parse_rules(lines: Iterable[Line], source: str, tagset: Tagset) -> list[Rule]:
    """Parse a rule file. A `CorpusError` lists every faulty line, under the name `source`."""
    rules = (line for line in lines if line[1].strip() and not line[1].lstrip().startswith("#"))
    return parse_entries(source, rules, lambda text: _parse_rule(text, tagset))


def _parse_rule(text: str, tagset: Tagset) -> Rule:
    change = _CHANGE.match(text)
    if not change:
        raise LowresError(f"Expected a rule such as `JJ -> NN if tag[+1]=PREP`, found {text!r}.")
    source, target = (_check_tag(_unquote(tag), tagset.labels) for tag in change.groups())
    conditions, end = [], change.end()
    while match := _CONDITION.match(text, end):
        feature, value, end = match[1], _unquote(match[3]), match.end()
        check_choice("condition", feature, FEATURES)
        if feature in SPELLING_TESTS:
            value = unicodedata.normalize("NFC", value)
        else:
            _check_tag(value, tagset.labels if feature == "tag" else tagset.coarse_labels)
        conditions.append(Condition(feature, int(match[2] or 0), value))
    if not _END.fullmatch(text, end):
        raise LowresError(
            f"Expected `{'and' if conditions else 'if'}` and a condition such as `word[-1]=the`, "
            f"with no space after the =, found {text[end:].strip()!r}."
        )
    return Rule(source, target, tuple(conditions))


def _check_tag(tag: str, tags: list[str]) -> str:
    if tag not in tags:
        similar = get_close_matches(tag, tags)
        hint = f" Did you mean {' or '.join(similar)}?" if similar else ""
        raise LowresError(f"The model has no tag {tag!r}.{hint}")
    return tag
