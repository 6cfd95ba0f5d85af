"""Multiword tokens: `bukunya` is `buku` and `nya`, and `del` is `de` and `el`."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, pairwise
from typing import NamedTuple

from ..core.memo import Memo
from ..core.spelling import spelling_key
from ..core.storage import BuiltFromState, State
from .addresses import is_address
from .characters import describe, unit_offsets
from .clitics import MIN_HOST, CliticExample, CliticSplitter, WordParts
from .folding import Folding, fold, fold_case
from .spacing import GoldToken

_MAX_LENGTH = 100


class SplitToken(NamedTuple):
    """A token's words, and the offsets in the token of the slices that stand for them."""

    words: WordParts
    offsets: tuple[int, ...]


class MultiwordSplitter(BuiltFromState):
    """Gives a known token its most frequent analysis, and looks for clitics on the others.

    splits: each token's `SplitToken`, or None if it is one word.
    """

    def __init__(self, state: State | None = None) -> None:
        self._state = state or {"known": {}, "counts": {}, "enclitics": None, "proclitics": None}
        self._known, counts = self._state["known"], self._state["counts"]
        # Where forms share a key, an unseen variant takes the lowercase one's analysis.
        self._by_key = {
            spelling_key(f): self._known[f] for f in sorted(self._known, key=str.islower)
        }
        folding = Folding("".join(counts))
        self._enclitics = CliticSplitter(self._state["enclitics"], counts, folding)
        self._proclitics = CliticSplitter(
            self._state["proclitics"], _mirror_counts(counts), folding
        )
        self.splits: Memo[str, SplitToken | None] = Memo(self._split)

    def __bool__(self) -> bool:
        """Whether the corpus had any multiword token."""
        return bool(self._known)

    @classmethod
    def fit(cls, tokens: Sequence[GoldToken]) -> "MultiwordSplitter":
        if all(len(token.words) == 1 for token in tokens):
            return cls()
        as_spelled: dict[str, Counter[WordParts]] = defaultdict(Counter)
        in_any_case: dict[str, Counter[WordParts]] = defaultdict(Counter)
        for form, words, _ in tokens:
            if len(form) <= _MAX_LENGTH:
                as_spelled[form][tuple(map(fold_case, words))] += 1
                in_any_case[fold_case(form)][tuple(map(fold_case, words))] += 1
        counts = Counter(fold(word) for token in tokens for word in token.words)
        # A tie leaves the token whole, which does less harm.
        known = {
            form: max(seen, key=lambda words: (seen[words], -len(words)))
            for form, seen in (in_any_case | as_spelled).items()
        }
        ends, starts = [], []
        for form in {fold_case(form): form for form in as_spelled}.values():
            own: Counter[str] = Counter()
            for words, count in in_any_case[fold_case(form)].items():
                own.update(dict.fromkeys(map(fold, words), count))
            if examples := _clitic_examples(form, known[form], own):
                ends.append(examples[0])
                starts.append(examples[1])
        return cls(
            {
                "known": {form: words if len(words) > 1 else () for form, words in known.items()},
                "counts": dict(counts),
                "enclitics": CliticSplitter.fit(ends, counts).state(),
                "proclitics": CliticSplitter.fit(starts, _mirror_counts(counts)).state(),
            }
        )

    def _split(self, token: str) -> SplitToken | None:
        words = self._known.get(token)
        if words is None:
            words = self._known.get(fold_case(token))
        if words is None:
            words = self._by_key.get(spelling_key(token))
        if words is None and len(token) <= _MAX_LENGTH and " " not in token:
            host, *enclitics = self._enclitics(token)
            words = (*_mirror(self._proclitics(host[::-1])), *enclitics)
        is_split = words and len(words) > 1 and not is_address(token)
        return _place(token, words) if is_split else None


def _mirror(words: Sequence[str]) -> WordParts:
    return tuple([word[::-1] for word in reversed(words)])


def _mirror_counts(counts: Mapping[str, int]) -> dict[str, int]:
    return {word[::-1]: count for word, count in counts.items()}


def _clitic_examples(
    token: str, words: WordParts, own: Mapping[str, int]
) -> tuple[CliticExample, CliticExample] | None:
    """Make a token's training examples: one for enclitics, and a mirrored one for proclitics.

    Its host is the word that keeps the longest stretch of it. None if no word keeps enough.
    """
    if len(words) == 1:
        return CliticExample(token, 0, (), own), CliticExample(
            token[::-1], 0, (), _mirror_counts(own)
        )
    matches = [
        SequenceMatcher(None, fold(token), fold(w), False).find_longest_match() for w in words
    ]
    i = max(range(len(words)), key=lambda i: matches[i].size)
    start, at, size = matches[i]
    if size < MIN_HOST:
        return None
    after = (words[i][at + size :], *words[i + 1 :]) if i + 1 < len(words) else ()
    before = _mirror([*words[:i], words[i][:at]]) if i else ()
    rest = token[: start + size] + after[0] if after else token
    return (
        CliticExample(token, start + size, after, own),
        CliticExample(rest[::-1], len(rest) - start, before, _mirror_counts(own)),
    )


def _place(token: str, words: Sequence[str]) -> SplitToken | None:
    """Give each word a slice of the token, and the token's case. None if it is too short."""
    units = unit_offsets(describe(token)).tolist()
    n_units = len(units) - 1
    if n_units < len(words):
        return None
    folded, spelled = fold(token), fold("".join(words))
    wanted = list(accumulate(map(len, words), initial=0))
    if folded == spelled:
        words = [token[start:end] for start, end in pairwise(wanted)]
    else:
        blocks = SequenceMatcher(None, spelled, folded, False).get_matching_blocks()
        letters = list("".join(words))
        # Letters that the words share with the token are copied from it, as they were typed.
        for here, there, size in blocks:
            letters[here : here + size] = fold_case(token)[there : there + size]
        words = ["".join(letters[start:end]) for start, end in pairwise(wanted)]
        wanted = [
            max(
                (there + min(at - here, size) for here, there, size in blocks if here <= at),
                default=0,
            )
            for at in wanted
        ]
        if token.isupper():
            words = [word.upper() for word in words]
        elif token[0].isupper():
            words = [words[0][0].upper() + words[0][1:], *words[1:]]
    cuts = [0]
    for i, offset in enumerate(wanted[1:-1], 1):
        nearest = bisect_left(units, offset)
        cuts.append(min(max(nearest, cuts[-1] + 1), n_units - (len(words) - i)))
    return SplitToken(tuple(words), (*(units[cut] for cut in cuts), len(token)))
