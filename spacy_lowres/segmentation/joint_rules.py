"""Rules for the joints at which a token does not spell its words, as in `cāpi` for `ca api`."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

from .characters import encode_folded
from .folding import fold

MAX_CLITIC_LENGTH = 3
# A rule that one token shows belongs to a contraction such as `del`, and says nothing of others.
_MIN_TOKENS = 2
# Each rule that fits a token makes its lattice larger, so only the commonest are kept.
_MAX_RULES = 300


class JointRule(NamedTuple):
    """What a token has at a joint, and what its words have there.

    written: the token's letters, folded. A space stands for the start or the end of the token.
    parts: the end of the word before, any whole words, and the start of the word after.
    """

    written: str
    parts: tuple[str, ...]


PLAIN = JointRule("", ("", ""))
# The offsets in a token of the letters that a joint covers, and its rule.
Joint = tuple[int, int, JointRule]
# Some letters' offset in a token and in its words, both padded with spaces, and their number.
_Stretch = tuple[int, int, int]


def find_joints(token: str, words: Sequence[str]) -> list[Joint]:
    """Return the joints inside a folded token.

    Each word keeps its longest stretch that the token spells. The joints are what lies between.
    """
    text, spelled = f" {token} ", " ".join(["", *words, ""])
    stretches = [
        (0, 0, 0),
        *_stretches(token, list(map(fold, words))),
        (len(text), len(spelled), 0),
    ]
    joints: list[Joint] = []
    while len(joints) < len(stretches) - 1:
        (start, at, size), (end, until, _) = stretches[len(joints) : len(joints) + 2]
        rule = JointRule(text[start + size : end], tuple(spelled[at + size : until].split(" ")))
        if rule.written.strip() or rule.parts == PLAIN.parts:
            joints.append((*_unpadded(start + size, end, token), rule))
        else:
            # A rule that only adds letters would fit everywhere, so it takes in some beside it.
            _shorten(stretches, len(joints))
            joints = []
    return [joint for joint in joints if joint[2] != (" ", PLAIN.parts)]


def _shorten(stretches: list[_Stretch], before: int) -> None:
    """Drop the shorter stretch beside a joint, in place. A long one loses only one letter."""
    size, i = min((stretches[i][2], i) for i in (before, before + 1) if stretches[i][2])
    (start, at, _), step = stretches.pop(i), i - before
    if size > MAX_CLITIC_LENGTH:
        stretches.insert(i, (start + step, at + step, size - 1))


def _stretches(token: str, words: Sequence[str]) -> list[_Stretch]:
    """Find each word's longest stretch that the token spells, if it has any."""
    joined = "".join(words)
    blocks = [(0, 0, len(token))] if token == joined else None
    matches = blocks or SequenceMatcher(None, token, joined, False).get_matching_blocks()
    stretches, start = [], 0
    for n_spaces, word in enumerate(words, 1):
        end = start + len(word)
        size, at, shift = max(
            (min(end, there + size) - max(start, there), max(start, there), here - there)
            for here, there, size in matches
        )
        if size > 0:
            stretches.append((at + shift + 1, at + n_spaces, size))
        start = end
    return stretches


def _unpadded(start: int, end: int, token: str) -> tuple[int, int]:
    return max(start - 1, 0), min(end - 1, len(token))


def common_rules(rules: Iterable[JointRule]) -> list[JointRule]:
    """Choose the rules to keep from those of all the distinct tokens' joints."""
    counts = Counter(sorted(rule for rule in rules if rule != PLAIN))
    return [rule for rule, count in counts.most_common(_MAX_RULES) if count >= _MIN_TOKENS]


class JointRules:
    """Some rules, numbered from 1 after `PLAIN`.

    additions: the letters that they add to words, as the lattice reads them.
    """

    def __init__(self, rules: Iterable[Sequence]) -> None:
        self.rules = [PLAIN, *(JointRule(written, tuple(parts)) for written, parts in rules)]
        self.additions = encode_folded(
            [fold(rule.parts[i]) for rule in self.rules for i in (0, -1)]
        )
        by_written = defaultdict(list)
        for number, rule in enumerate(self.rules[1:], 1):
            by_written[rule.written].append(number)
        # The pattern finds the longest match at each offset, and so also the shorter ones.
        longest_first = sorted(by_written, key=len, reverse=True)
        self._pattern = re.compile(f"(?=({'|'.join(map(re.escape, longest_first)) or '(?!)'}))")
        self._numbers = {
            text: [n for end in range(len(text)) for n in by_written.get(text[: end + 1], ())]
            for text in by_written
        }

    def matches(self, token: str) -> list[tuple[int, int, int]]:
        """List the offsets and the number of each rule that fits a folded token, in order."""
        found = []
        for match in self._pattern.finditer(f" {token} "):
            for number in self._numbers[match[1]]:
                written, parts = self.rules[number]
                start, end = _unpadded(match.start(), match.start() + len(written), token)
                has_word_before = start > 0 or parts[0] or written[0] == " "
                has_word_after = end < len(token) or parts[-1] or written[-1] == " "
                if has_word_before and has_word_after:
                    found.append((start, end, number))
        return sorted(found)

    def words(self, token: str, joints: Iterable[Sequence[int]]) -> tuple[str, ...]:
        """Cut a token at some joints, each given as its offsets and the number of its rule."""
        text, done = "", 0
        for start, end, number, *_ in joints:
            text += token[done:start] + " ".join(self.rules[number].parts)
            done = end
        return tuple((text + token[done:]).split())
