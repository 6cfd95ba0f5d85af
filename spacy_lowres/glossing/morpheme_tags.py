"""The tags of a word's morphemes, given which morphemes they are."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from math import prod

from ..core.memo import Memo
from ..core.words import BLANK

# A word's morphemes, as indices in the inventory, and a tag for each.
Path = tuple[int, ...]
Tags = tuple[str, ...]

# A stem with at most so many analyses shows what tags new stems have.
_MAX_RARE_TYPES = 2
# How many observations each estimate's fallback is worth.
_WORD_SMOOTHING, _MORPHEME_SMOOTHING, _CONTEXT_SMOOTHING = 1.0, 0.2, 2.0
_ANY = -1


class TagModel:
    """P(tags | morphemes), which backs off from the word to its morphemes.

    A stem's tag backs off further, to those of rare stems between the same affixes.
    """

    def __init__(
        self,
        counts: Mapping[tuple[Path, Tags], int],
        listed: Mapping[int, str],
        is_stem: Sequence[bool],
        n_types: Sequence[int],
    ) -> None:
        """`listed` has the dictionary's tags, and `n_types` each morpheme's number of analyses."""
        self._is_stem = is_stem
        self._of_words: defaultdict[Path, Counter[Tags]] = defaultdict(Counter)
        self._of_morphemes: defaultdict[int, Counter[str]] = defaultdict(Counter)
        self._of_contexts: defaultdict[tuple[int, int], Counter[str]] = defaultdict(Counter)
        self._overall: Counter[str] = Counter()
        for (path, tags), count in counts.items():
            if all(tags):
                self._of_words[path][tags] += count
            for k, (morpheme, tag) in enumerate(zip(path, tags, strict=True)):
                if not tag:
                    continue
                self._of_morphemes[morpheme][tag] += count
                self._overall[tag] += 1
                if is_stem[morpheme] and n_types[morpheme] <= _MAX_RARE_TYPES:
                    for context in _contexts(_neighbours(path, k)):
                        self._of_contexts[context][tag] += 1
        for morpheme, tag in listed.items():
            self._of_morphemes.setdefault(morpheme, Counter([tag]))
        self.has_tags = bool(self._overall)
        self._n_tags = self._overall.total()
        self._totals = {context: own.total() for context, own in self._of_contexts.items()}
        self._new_stem_tags = Memo(self._find_new_stem_tag)
        # Maps a path to its likeliest tags, which may have blanks, and their probability.
        self.best = Memo(self._find_best)

    def commonest(self, morpheme: int) -> str:
        own = self._of_morphemes.get(morpheme)
        return max(own, key=own.__getitem__) if own else BLANK

    def known(self, tags: Iterable[str]) -> Tags:
        """Blank the tags that the corpus lacks, which say nothing about the morphemes."""
        return tuple(tag if tag in self._overall else BLANK for tag in tags)

    def prior(self, tag: str) -> float:
        return (self._overall[tag] + 0.5) / (self._n_tags + 1)

    def prob(self, path: Path, tags: Tags) -> float:
        """Return P(tags | path). A blank stands for any tag."""
        prob = prod(self._prob_at(path, k, tag) for k, tag in enumerate(tags) if tag)
        if all(tags) and (own := self._of_words.get(path)):
            return (own[tags] + _WORD_SMOOTHING * prob) / (own.total() + _WORD_SMOOTHING)
        return prob

    def _prob_at(self, path: Path, k: int, tag: str) -> float:
        fallback = 0.01 * self.prior(tag)
        if self._is_stem[path[k]]:
            fallback += 0.99 * self._new_stem_prob(_neighbours(path, k), tag)
        if own := self._of_morphemes.get(path[k]):
            return (own[tag] + _MORPHEME_SMOOTHING * fallback) / (own.total() + _MORPHEME_SMOOTHING)
        return fallback

    def _new_stem_prob(self, neighbours: tuple[int, int], tag: str) -> float:
        prob, weight = 0.0, 0.0
        for context in _contexts(neighbours):
            if total := self._totals.get(context):
                prob = (self._of_contexts[context].get(tag, 0) + weight * prob) / (total + weight)
                weight = _CONTEXT_SMOOTHING
        return prob

    def _find_new_stem_tag(self, neighbours: tuple[int, int]) -> str:
        counts = filter(None, map(self._of_contexts.get, _contexts(neighbours)))
        rivals = dict.fromkeys(max(own, key=own.__getitem__) for own in counts)
        return max(rivals, key=lambda tag: self._new_stem_prob(neighbours, tag), default=BLANK)

    def _find_best(self, path: Path) -> tuple[Tags, float]:
        if not self._of_morphemes:
            return (BLANK,) * len(path), 0.0
        tags = []
        for k, morpheme in enumerate(path):
            tag = self.commonest(morpheme)
            is_new = not tag and self._is_stem[morpheme]
            tags.append(self._new_stem_tags[_neighbours(path, k)] if is_new else tag)
        rivals = dict.fromkeys((*self._of_words.get(path, ()), tuple(tags)))
        probs = {own: self.prob(path, own) for own in rivals}
        best = max(probs, key=lambda own: probs[own] * all(own))
        return best, probs[best] * all(best)


def _neighbours(path: Path, k: int) -> tuple[int, int]:
    """The edge of the word is -2, which is neither a morpheme nor `_ANY`."""
    return path[k - 1] if k else -2, path[k + 1] if k + 1 < len(path) else -2


def _contexts(neighbours: tuple[int, int]) -> tuple[tuple[int, int], ...]:
    """From the most general to the most specific."""
    left, right = neighbours
    return (_ANY, _ANY), (_ANY, right), (left, _ANY), (left, right)
