"""Split clitics off unseen tokens: rules propose splits, and a classifier chooses among them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..core.hashing import hash_strings
from ..core.linear import LinearModel
from ..core.storage import State
from .folding import Folding, fold

WordParts = tuple[str, ...]

MIN_HOST = 2
# A shorter host belongs to a contraction such as `del`, which says nothing about other words.
_MIN_HOST_FOR_RULE = 3
_COST = 0.3


class CliticExample(NamedTuple):
    """A training token, and how it splits.

    end: the offset in the token at which the host word's spelling ends.
    tail: the rest of the host, then the clitics, in lowercase. Empty if there are none.
    own: the token's own share of the word counts, which is left out to imitate an unseen token.
    """

    token: str
    end: int
    tail: WordParts
    own: Mapping[str, int]


class CliticSplitter:
    """Splits words off the end of a token. Given mirrored text, it splits them off the start.

    counts: how often the corpus has each word, as `fold` spells it.
    """

    def __init__(self, state: State | None, counts: Mapping[str, int], fold: Folding) -> None:
        self._state = state or {"rules": {}}
        self._rules: dict[str, list[WordParts]] = self._state["rules"]
        self._scorer = LinearModel(self._state.get("scorer"))
        self._counts, self._fold = counts, fold
        self._endings = tuple(self._rules)
        self._lengths = sorted(set(map(len, self._rules)))

    @classmethod
    def fit(cls, examples: Sequence[CliticExample], counts: Mapping[str, int]) -> "CliticSplitter":
        tails: dict[str, dict[WordParts, WordParts]] = defaultdict(dict)
        for token, end, tail, _ in examples:
            if tail and _MIN_HOST_FOR_RULE <= end < len(token):
                tails[fold(token[end:])].setdefault(_folded(tail), tail)
        rules = {ending: sorted(options.values()) for ending, options in tails.items()}
        proposer = cls({"rules": rules}, counts, fold)
        keys, labels = [], []
        for token, end, tail, own in examples:
            right = _folded([token[:end] + tail[0], *tail[1:]]) if tail else None
            for rule, words in proposer._candidates(token):
                keys.append(proposer._keys(rule, words[0], own))
                labels.append(_folded(words) == right)
        if not keys:
            return proposer
        scorer = LinearModel.fit_binary(np.array(keys), np.array(labels), cost=_COST)
        return cls({"rules": rules, "scorer": scorer.state()}, counts, fold)

    def state(self) -> State:
        return self._state

    def __call__(self, token: str) -> WordParts:
        """Return the host and its clitics, or the token alone."""
        if not self._fold(token).endswith(self._endings):
            return (token,)
        candidates = list(self._candidates(token))
        if not candidates:
            return (token,)
        keys = np.array([self._keys(rule, words[0], {}) for rule, words in candidates])
        best, (_, words) = max(zip(self._scorer.scores(keys).tolist(), candidates, strict=True))
        return words if best > 0 else (token,)

    def _candidates(self, token: str) -> Iterator[tuple[str, WordParts]]:
        """Yield each way to split a token, as the rule's name and the resulting words."""
        for length in self._lengths:
            if len(token) - length >= MIN_HOST:
                ending = self._fold(token[-length:])
                for rest, *clitics in self._rules.get(ending, ()):
                    yield " ".join([ending, rest, *clitics]), (token[:-length] + rest, *clitics)

    def _keys(self, rule: str, host: str, own: Mapping[str, int]) -> np.ndarray:
        host = self._fold(host)
        is_known = self._counts.get(host, 0) > own.get(host, 0)
        length = min(len(host), 7)
        # Case is ignored. `lower True` keeps its name so that the weights of model format 1 apply.
        shared = [f"known {is_known} {length}", f"lower True {is_known}"]
        shared += [f"length {length}", f"-2 {host[-2:]}", f"-3 {host[-3:]}", f"+2 {host[:2]}"]
        specific = ["", f"known {is_known}", f"length {length}"]
        specific += [f"-1 {host[-1:]}", f"-2 {host[-2:]}", f"+2 {host[:2]}"]
        return hash_strings(shared + [f"{rule}\t{feature}" for feature in specific])


def _folded(words: Sequence[str]) -> WordParts:
    return tuple(map(fold, words))
