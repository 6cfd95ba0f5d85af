"""Clitics on tokens that the corpus does not have: rules offer splits, and a classifier decides."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..parsing.hashing import hash_strings
from ..storage import State
from ..tagging.key_scorer import KeyScorer
from .characters import fold_case

Analysis = tuple[str, ...]

MIN_HOST = 2
# A shorter word shows a contraction such as `del`, which says nothing about other words.
_MIN_WITNESS = 3
_COST = 0.3


class Example(NamedTuple):
    """A token, and where its host word's spelling ends.

    tail: the rest of the host, then the clitics, in lowercase. Empty if there are none.
    own: what the token adds to the counts of words, which a new token cannot rely on.
    """

    token: str
    end: int
    tail: Analysis
    own: Mapping[str, int]


class CliticSplitter:
    """Splits words off the end of a token. Given mirrored text, it splits them off the start.

    counts: how often the corpus has each word, in lowercase.
    """

    def __init__(self, state: State | None, counts: Mapping[str, int]) -> None:
        self._state = state or {"rules": {}}
        self._rules: dict[str, list[Analysis]] = self._state["rules"]
        self._scorer = KeyScorer(self._state.get("scorer"))
        self._counts = counts
        self._endings = tuple(self._rules)
        self._lengths = sorted(set(map(len, self._rules)))

    @classmethod
    def fit(cls, examples: Sequence[Example], counts: Mapping[str, int]) -> "CliticSplitter":
        tails = defaultdict(set)
        for token, end, tail, _ in examples:
            if tail and _MIN_WITNESS <= end < len(token):
                tails[fold_case(token[end:])].add(tail)
        rules = {ending: sorted(options) for ending, options in tails.items()}
        proposer = cls({"rules": rules}, counts)
        keys, labels = [], []
        for token, end, tail, own in examples:
            right = (token[:end] + tail[0], *tail[1:]) if tail else None
            for rule, words in proposer._candidates(token):
                keys.append(proposer._keys(token, rule, words[0], own))
                labels.append(words == right)
        if not keys:
            return proposer
        scorer = KeyScorer.fit(np.array(keys), np.array(labels), cost=_COST)
        return cls({"rules": rules, "scorer": scorer.state()}, counts)

    def state(self) -> State:
        return self._state

    def __call__(self, token: str) -> Analysis:
        """The host and its clitics, or the token alone."""
        if not fold_case(token).endswith(self._endings):
            return (token,)
        candidates = list(self._candidates(token))
        if not candidates:
            return (token,)
        keys = np.array([self._keys(token, rule, words[0], {}) for rule, words in candidates])
        best, (_, words) = max(zip(self._scorer.scores(keys).tolist(), candidates, strict=True))
        return words if best > 0 else (token,)

    def _candidates(self, token: str) -> Iterator[tuple[str, Analysis]]:
        """The rule's name and the words, for each way to split."""
        for length in self._lengths:
            if len(token) - length >= MIN_HOST:
                ending = fold_case(token[-length:])
                for rest, *clitics in self._rules.get(ending, ()):
                    yield " ".join([ending, rest, *clitics]), (token[:-length] + rest, *clitics)

    def _keys(self, token: str, rule: str, host: str, own: Mapping[str, int]) -> np.ndarray:
        host = fold_case(host)
        is_known = self._counts.get(host, 0) > own.get(host, 0)
        length = min(len(host), 7)
        shared = [f"known {is_known} {length}", f"lower {token.islower()} {is_known}"]
        shared += [f"length {length}", f"-2 {host[-2:]}", f"-3 {host[-3:]}", f"+2 {host[:2]}"]
        specific = ["", f"known {is_known}", f"length {length}"]
        specific += [f"-1 {host[-1:]}", f"-2 {host[-2:]}", f"+2 {host[:2]}"]
        return hash_strings(shared + [f"{rule}\t{feature}" for feature in specific])
