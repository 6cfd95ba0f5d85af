"""Multiword tokens: `bukunya` is `buku` and `nya`, and `del` is `de` and `el`."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Sequence
from difflib import SequenceMatcher
from itertools import accumulate, pairwise
from typing import NamedTuple

from ..core.linear import LinearModel
from ..core.memo import Memo
from ..core.spelling import spelling_key
from ..core.storage import BuiltFromState, State
from .addresses import is_address
from .ambiguous_tokens import Occurrence, choose, fit_chooser
from .characters import describe, unit_offsets
from .folding import fold, fold_case
from .new_tokens import NewTokenSplitter, WordParts, fit_new_tokens
from .saved_clitics import SavedClitics
from .spacing import GoldToken

_MAX_LENGTH = 100
# A second analysis that a token has only once is as likely to be a slip.
_MIN_RARER = 2


class SplitToken(NamedTuple):
    """A token's words, and the offsets in the token of the slices that stand for them."""

    words: WordParts
    offsets: tuple[int, ...]


class _Options(NamedTuple):
    """A token's analyses, the commonest first, and how each lies in it. None leaves it whole."""

    analyses: tuple[WordParts, ...]
    splits: list[SplitToken | None]


class MultiwordSplitter(BuiltFromState):
    """Gives a known token one of the analyses that it had, and searches for a new token's words.

    options: each token's `_Options`, or None if it is always one word.
    """

    def __init__(self, state: State | None = None) -> None:
        self._state = state = state or {"known": {}}
        self._known, self._rarer = state["known"], state.get("rarer", {})
        # Where forms share a key, an unseen variant takes the lowercase one's analysis.
        self._by_key = {spelling_key(form): form for form in sorted(self._known, key=str.islower)}
        self._chooser = LinearModel(state.get("chooser"))
        self._split_new: Callable[[str], WordParts] | None = None
        if state.get("new"):
            self._split_new = NewTokenSplitter(state["new"])
        elif state.get("counts"):
            self._split_new = SavedClitics(state)
        self.options: Memo[str, _Options | None] = Memo(self._options)

    def __bool__(self) -> bool:
        """Whether the corpus had any multiword token."""
        return bool(self._known)

    @classmethod
    def fit(cls, tokens: Sequence[GoldToken]) -> "MultiwordSplitter":
        """Learn from the tokens of running text."""
        if all(len(token.words) == 1 for token in tokens):
            return cls()
        as_spelled: dict[str, Counter[WordParts]] = defaultdict(Counter)
        in_any_case: dict[str, Counter[WordParts]] = defaultdict(Counter)
        for form, words, _ in tokens:
            if len(form) <= _MAX_LENGTH:
                as_spelled[form][_lowered(words)] += 1
                in_any_case[fold_case(form)][_lowered(words)] += 1
        # The forms are sorted, since in the corpus's order they would spell its first sentences.
        ranked = {form: _ranked(seen) for form, seen in sorted((in_any_case | as_spelled).items())}
        forms = ["", *(token.form for token in tokens), ""]
        chooser = fit_chooser(
            (Occurrence(before, after, ranked[form]), ranked[form].index(_lowered(words)))
            for before, (form, words, _), after in zip(forms, tokens, forms[2:], strict=False)
            if len(ranked.get(form, ())) > 1 and _lowered(words) in ranked[form]
        )
        folded = {fold(form): ranked[form][0] for form in ranked}
        return cls(
            {
                "known": {
                    form: best if len(best) > 1 else () for form, (best, *_) in ranked.items()
                },
                "rarer": {form: rarer for form, (_, *rarer) in ranked.items() if rarer},
                "chooser": chooser.state(),
                "new": fit_new_tokens(folded),
            }
        )

    def __call__(
        self, tokens: Sequence[str], breaks: Container[int]
    ) -> list[tuple[int, SplitToken]]:
        """List the index and the words of each multiword token among the tokens of a text.

        breaks: the index of each paragraph's first token, and the number of tokens.
        """
        options = map(self.options.__getitem__, tokens)
        found = [(i, each) for i, each in enumerate(options) if each]
        chosen: dict[int, int] = {}
        if ambiguous := {i: each.analyses for i, each in found if len(each.analyses) > 1}:
            occurrences = [
                Occurrence(
                    "" if i in breaks else tokens[i - 1],
                    "" if i + 1 in breaks else tokens[i + 1],
                    analyses,
                )
                for i, analyses in ambiguous.items()
            ]
            chosen = dict(zip(ambiguous, choose(self._chooser, occurrences), strict=True))
        return [(i, split) for i, each in found if (split := each.splits[chosen.get(i, 0)])]

    def _options(self, token: str) -> _Options | None:
        form: str | None = token if token in self._known else fold_case(token)
        if form not in self._known:
            form = self._by_key.get(spelling_key(token))
        if form is not None:
            best = tuple(self._known[form]) or (fold_case(form),)
            analyses = (best, *map(tuple, self._rarer.get(form, ())))
        elif self._split_new and len(token) <= _MAX_LENGTH and " " not in token:
            analyses = (self._split_new(token),)
        else:
            return None
        if max(map(len, analyses)) < 2 or is_address(token):
            return None
        return _Options(analyses, [_place(token, a) if len(a) > 1 else None for a in analyses])


def _lowered(words: WordParts) -> WordParts:
    return tuple(map(fold_case, words))


def _ranked(counts: Counter[WordParts]) -> tuple[WordParts, ...]:
    """Put the commonest analysis first. A tie leaves the token whole, which does less harm."""
    best, *rarer = sorted(counts, key=lambda words: (-counts[words], len(words)))
    return best, *(words for words in rarer if counts[words] >= _MIN_RARER)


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
