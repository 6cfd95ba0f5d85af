"""Split unseen tokens as model format 1 did, which took clitics off each end of one host word.

Its weights are over hashed strings, and no lattice can read them. Nothing is trained this way now.
"""

from collections.abc import Iterator, Mapping

import numpy as np

from ..core.hashing import hash_strings
from ..core.linear import LinearModel
from ..core.storage import State
from .folding import Folding
from .new_tokens import WordParts

_MIN_HOST = 2


class SavedClitics:
    """Gives the words of a token. Rules propose splits, and a classifier chooses among them."""

    def __init__(self, state: State) -> None:
        counts = state["counts"]
        folding = Folding("".join(counts))
        mirrored = {word[::-1]: count for word, count in counts.items()}
        self._enclitics = _EncliticSplitter(state["enclitics"], counts, folding)
        self._proclitics = _EncliticSplitter(state["proclitics"], mirrored, folding)

    def __call__(self, token: str) -> WordParts:
        host, *enclitics = self._enclitics(token)
        return (*(word[::-1] for word in reversed(self._proclitics(host[::-1]))), *enclitics)


class _EncliticSplitter:
    """Splits words off the end of a token. Given mirrored text, it splits them off the start.

    counts: how often the corpus has each word, as `fold` spells it.
    """

    def __init__(self, state: State | None, counts: Mapping[str, int], fold: Folding) -> None:
        state = state or {"rules": {}}
        self._rules: dict[str, list[WordParts]] = state["rules"]
        self._scorer = LinearModel(state.get("scorer"))
        self._counts, self._fold = counts, fold
        self._endings = tuple(self._rules)
        self._lengths = sorted(set(map(len, self._rules)))

    def __call__(self, token: str) -> WordParts:
        """Return the host and its clitics, or the token alone."""
        if not self._fold(token).endswith(self._endings):
            return (token,)
        candidates = list(self._candidates(token))
        if not candidates:
            return (token,)
        keys = np.array([self._keys(rule, words[0]) for rule, words in candidates])
        best, (_, words) = max(zip(self._scorer.scores(keys).tolist(), candidates, strict=True))
        return words if best > 0 else (token,)

    def _candidates(self, token: str) -> Iterator[tuple[str, WordParts]]:
        """Yield each way to split a token, as the rule's name and the resulting words."""
        for length in self._lengths:
            if len(token) - length >= _MIN_HOST:
                ending = self._fold(token[-length:])
                for rest, *clitics in self._rules.get(ending, ()):
                    yield " ".join([ending, rest, *clitics]), (token[:-length] + rest, *clitics)

    def _keys(self, rule: str, host: str) -> np.ndarray:
        host = self._fold(host)
        is_known = host in self._counts
        length = min(len(host), 7)
        # Case is now ignored, so every host gets the weights of a lowercase one.
        shared = [f"known {is_known} {length}", f"lower True {is_known}"]
        shared += [f"length {length}", f"-2 {host[-2:]}", f"-3 {host[-3:]}", f"+2 {host[:2]}"]
        specific = ["", f"known {is_known}", f"length {length}"]
        specific += [f"-1 {host[-1:]}", f"-2 {host[-2:]}", f"+2 {host[:2]}"]
        return hash_strings(shared + [f"{rule}\t{feature}" for feature in specific])
