"""The morphemes of a corpus and a dictionary: how they are spelled, and how they combine."""

import math
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ..core.compiled import inlined
from ..core.hashing import build_table, encode, hash_strings, text_keys
from ..core.memo import Memo
from ..core.words import BLANK, offsets_of
from .alignment import AlignedWord
from .allomorphs import spelling_probs
from .concordance import gloss_name
from .morpheme_tags import TagModel
from .spelling import bare_letters, lowered
from .tiers import MARKS, REDUPLICATION, Morph, Morphs, as_bare_part, with_tags

# Two pseudo-morphemes: a stem that is not in the inventory, and either end of a word.
UNKNOWN, EDGE = 0, 1
# The form of a reduplicant, which copies its neighbour's letters.
COPY = "\0copy"
# Added to a stretch's key to look it up without its accents, as an underlying form, or both.
UNACCENTED, UNDERLYING = 1, 2
# Letters are counted in so many bins, by their code points.
LETTER_BINS = 251
# Columns of `Tables.keys`.
IDENTITY, FORM, GLOSS, CLASS, USUAL_NEXT, USUAL_PREVIOUS = range(6)
# Columns of `Tables.statistics`.
LOG_TOKENS, LOG_TYPES, LOG_SHARE_OF_FORM, IS_STEM, IS_CAPITALISED = range(5)

_MAX_CLASSES = 400
_WRONG_ACCENT = math.log(0.03)
_Key = TypeVar("_Key", bound=Hashable)
_Value = TypeVar("_Value")


class Stem(NamedTuple):
    """A stem in a dictionary."""

    form: str
    gloss: str
    tag: str = BLANK


class Tables(NamedTuple):
    """What compiled loops know of M morphemes in K classes, their U units and W analysed words.

    A unit is a morpheme with one of its spellings. A `*_table` is for `core.hashing.find`.
    """

    keys: np.ndarray  # (M, 6)
    statistics: np.ndarray  # (M, 5)
    classes: np.ndarray  # (M,)
    class_shares: np.ndarray  # (M,) P(morpheme | class)
    class_bigrams: np.ndarray  # (K, K) P(column | row)
    backoffs: np.ndarray  # (M,) the weight of the classes after each morpheme
    bigram_table: np.ndarray  # From `pair_key` to an index of `bigram_probs`.
    bigram_probs: np.ndarray
    letter_bigrams: (
        np.ndarray
    )  # (bins + 1, bins + 1) log P(column | row) in stems; the edge is last
    unit_table: np.ndarray  # From a stretch's key to its run of units.
    unit_offsets: np.ndarray
    unit_morphemes: np.ndarray  # (U,)
    unit_scores: np.ndarray  # (U,) log P(stretch | morpheme)
    reduplicants: np.ndarray
    infixes: np.ndarray
    word_table: np.ndarray  # From a spelling's key to its run of words, the commonest first.
    word_offsets: np.ndarray
    word_counts: np.ndarray  # (W,)
    word_scores: np.ndarray  # (W,) the sum of its units' scores
    step_offsets: np.ndarray  # (W + 1,)
    steps: np.ndarray  # (steps, 3) morpheme, start and end


@inlined
def pair_key(left: Any, right: Any) -> Any:
    """Return the key of two morphemes, or the keys of two arrays of them."""
    return left * 0x1234567_89AB + right * 40503


class Inventory:
    """A morpheme is a form with a gloss. Its tag and marks follow from the words that have it."""

    def __init__(self, words: Mapping[AlignedWord, int], dictionary: Sequence[Stem]) -> None:
        """`words` has the number of times that each occurs."""
        ids = {(BLANK, "\0unknown"): UNKNOWN, (BLANK, "\0edge"): EDGE}
        paths = [
            tuple(ids.setdefault(pair, len(ids)) for pair in _identities(word.morphs))
            for word in words
        ]
        stems = [(unicodedata.normalize("NFC", stem.form), stem.gloss) for stem in dictionary]
        listed = {
            ids.setdefault(pair, len(ids)): stem
            for pair, stem in zip(reversed(stems), reversed(dictionary), strict=True)
        }
        self.forms = [form for form, _ in ids]
        self.glosses = [BLANK, BLANK, *(gloss for _, gloss in list(ids)[2:])]
        self._tokens = np.zeros(len(ids))
        analyses: Counter[tuple[tuple[int, ...], Morphs]] = Counter()
        for path, (word, count) in zip(paths, words.items(), strict=True):
            analyses[path, word.morphs] += count
            for morpheme in path:
                self._tokens[morpheme] += count
        self._attested = _commonest_of(analyses)
        # Counting each analysis once describes new words better than counting tokens does.
        distinct = [*self._attested, *((i,) for i in listed if not self._tokens[i])]
        self._types = np.bincount([EDGE, *(i for path in distinct for i in path)], None, len(ids))
        self.is_stem = self._find_stems(distinct)
        self.is_stem[list(listed)] = True
        self.tags = TagModel(
            _tally(((path, tuple(m.tag for m in own)), n) for (path, own), n in analyses.items()),
            {i: stem.tag for i, stem in listed.items() if stem.tag},
            self.is_stem.tolist(),
            self._types.tolist(),
        )
        self._learn_marks()
        self._boundaries = Memo(self._boundary)
        self.tables = self._tabulate(words, paths, distinct)

    def morphs(self, steps: Sequence[Sequence[int]], letters: str) -> Morphs:
        """Spell out a path of (morpheme, start, end) through a word's letters."""
        path = tuple([step[0] for step in steps])
        tags, forms, infixes = self.tags.best[path][0], self.forms, self._infix_marks
        if path in self._attested and all(forms[i] != COPY for i in path):
            return with_tags(self._attested[path], tags)
        morphs, previous = [], EDGE
        for k, (morpheme, start, end) in enumerate(steps):
            form, place = forms[morpheme], 0
            if morpheme == UNKNOWN or form == COPY:
                form = letters[start:end]
                if k and path[k - 1] in infixes and steps[k - 1][1] >= start:
                    form = letters[start : steps[k - 1][1]] + letters[steps[k - 1][2] : end]
                form = as_bare_part(form) if form.strip(MARKS) else BLANK
            if morpheme in infixes and k + 1 < len(steps):
                mark, place = infixes[morpheme], max(start - steps[k + 1][1], 0)
            else:
                mark, previous = self._boundaries[previous, morpheme], morpheme
            morphs.append(Morph(form, self.glosses[morpheme], tags[k], mark, place))
        return tuple(morphs)

    def _boundary(self, pair: tuple[int, int]) -> str:
        left, right = pair
        if left == EDGE:
            return BLANK
        # A mark belongs to the affix or clitic, and a stem takes whichever comes with that.
        marks = [
            self._marks.get((i, is_before), "-")
            for i, is_before in ((right, True), (left, False))
            if not self.is_stem[i]
        ]
        is_suffix = not self.is_stem[right] and self._side[right] > 0
        return marks[0 if is_suffix else -1] if marks else "-"

    def _find_stems(self, paths: list[tuple[int, ...]]) -> np.ndarray:
        """A stem is a morpheme that is most often the rarest in its word. Note affixes' sides."""
        rarity = [(n, -len(form)) for n, form in zip(self._types.tolist(), self.forms, strict=True)]
        wins, self._side = np.zeros(len(rarity)), [0] * len(rarity)
        for path in paths:
            stem = min(path, key=lambda i: (self.forms[i] == COPY, rarity[i]))
            wins[stem] += 1
            for k, morpheme in enumerate(path):
                self._side[morpheme] += 1 if k > path.index(stem) else -1
        return 2 * wins >= self._types

    def _learn_marks(self) -> None:
        infix_marks: Counter[tuple[int, str]] = Counter()
        marks: Counter[tuple[tuple[int, bool], str]] = Counter()
        for path, morphs in self._attested.items():
            previous = EDGE
            for morpheme, morph in zip(path, morphs, strict=True):
                if morph.is_infix:
                    infix_marks[morpheme, morph.mark] += 1
                    continue
                if morph.mark:
                    marks[(morpheme, True), morph.mark] += 1
                    marks[(previous, False), morph.mark] += 1
                previous = morpheme
        self._marks, self._infix_marks = _commonest_of(marks), _commonest_of(infix_marks)

    def _class_names(self) -> list[str]:
        """Stems are grouped by their tags, and affixes by their glosses."""
        names = ["unknown", "edge"]
        for i in range(2, len(self.forms)):
            if self.is_stem[i]:
                names.append(f"stem {self.tags.commonest(i)}")
            elif self._types[i] > 1:
                names.append(f"affix {self.glosses[i] or self.forms[i]}")
            else:
                names.append("affix")
        return names

    def _tabulate(
        self,
        words: Mapping[AlignedWord, int],
        paths: list[tuple[int, ...]],
        distinct: list[tuple[int, ...]],
    ) -> Tables:
        size, names = len(self.forms), self._class_names()
        lower = [lowered(form) for form in self.forms]
        bigrams = Counter(pair for path in distinct for pair in pairwise((EDGE, *path, EDGE)))
        usual_next = _commonest_of(_tally(((a, names[b]), n) for (a, b), n in bigrams.items()))
        usual_previous = _commonest_of(_tally(((b, names[a]), n) for (a, b), n in bigrams.items()))
        columns: list[Iterable[str]] = [
            map("\t".join, zip(self.forms, self.glosses, strict=True)),
            lower,
            map(gloss_name, self.forms, self.glosses),
            names,
            (usual_next.get(i, BLANK) for i in range(size)),
            (usual_previous.get(i, BLANK) for i in range(size)),
        ]
        keys = np.stack([hash_strings(column) for column in columns], axis=1)
        tokens = np.maximum(self._tokens, self._types)
        form_ids = np.unique(keys[:, FORM], return_inverse=True)[1]
        statistics = [
            np.log1p(tokens),
            np.log1p(self._types),
            np.log((tokens + 0.5) / (np.bincount(form_ids, tokens)[form_ids] + 0.5)),
            self.is_stem,
            [gloss.istitle() for gloss in self.glosses],
        ]
        stretches = [word.stretches() for word in words]
        units = Counter(
            (lower[morpheme], stretch)
            for path, own in zip(paths, stretches, strict=True)
            for morpheme, stretch in zip(path, own, strict=True)
        )
        probs = spelling_probs(units, set(lower))
        scores = [
            sum(math.log(probs[lower[i]][stretch]) for i, stretch in zip(path, own, strict=True))
            for path, own in zip(paths, stretches, strict=True)
        ]
        arrays = (
            keys,
            np.array(statistics, np.float64).T.copy(),
            *self._bigram_model(bigrams, names),
            _letter_bigrams([lower[i] for i in np.flatnonzero(self.is_stem)]),
            *_unit_tables(lower, probs),
            np.flatnonzero([form == COPY for form in self.forms]),
            np.array(list(self._infix_marks), np.int64),
            *_word_tables(words, paths, scores),
        )
        return Tables(*arrays)

    def _bigram_model(
        self, bigrams: Counter[tuple[int, int]], names: list[str]
    ) -> tuple[np.ndarray, ...]:
        """Morpheme bigrams that back off to class bigrams (Witten and Bell 1991)."""
        common = [name for name, _ in Counter(names[2:]).most_common(_MAX_CLASSES)]
        index = {name: i for i, name in enumerate([*names[:2], *common])}
        classes = np.array([index.get(name, len(index)) for name in names])
        size = len(index) + 1
        left, right = np.array(list(bigrams), np.int64).reshape(-1, 2).T
        counts = np.array(list(bigrams.values()), np.float64)
        matrix = np.zeros((size, size))
        np.add.at(matrix, (classes[left], classes[right]), counts)
        # The stems of only one word show how often a stem is new, and what goes with it.
        is_rare = self.is_stem & (self._types == 1)
        np.add.at(matrix[UNKNOWN], classes[right], counts * is_rare[left])
        np.add.at(matrix[:, UNKNOWN], classes[left], counts * is_rare[right])
        unigrams = (matrix.sum(0) + 0.5) / (matrix.sum() + 0.5 * size)
        smoothing = 0.3 * (matrix > 0).sum(1, keepdims=True) + 0.5
        matrix = (matrix + smoothing * unigrams) / (matrix.sum(1, keepdims=True) + smoothing)
        types = np.maximum(self._types, 1)
        shares = types / np.bincount(classes, types)[classes]
        novelty = 2.0 * np.bincount(left, minlength=len(names)) + 1
        totals = np.bincount(left, counts, len(names)) + novelty
        table = build_table(pair_key(left, right))
        return classes, shares, matrix, novelty / totals, table, counts / totals[left]


def _identities(morphs: Morphs) -> list[tuple[str, str]]:
    """Return each morpheme's form and gloss, with `COPY` as the form of a reduplicant."""
    pairs = [(morph.form, morph.gloss) for morph in morphs]
    for k, (left, right) in enumerate(pairwise(morphs)):
        if right.mark == REDUPLICATION:
            if left.gloss.isupper() and right.form.startswith(left.form):
                pairs[k] = COPY, left.gloss
            elif right.gloss.isupper() and left.form.endswith(right.form):
                pairs[k + 1] = COPY, right.gloss
    return pairs


def _tally(counts: Iterable[tuple[_Key, int]]) -> Counter[_Key]:
    total: Counter[_Key] = Counter()
    for key, count in counts:
        total[key] += count
    return total


def _commonest_of(counts: Counter[tuple[_Key, _Value]]) -> dict[_Key, _Value]:
    """Return each key's commonest value, from counts of (key, value)."""
    best: dict[_Key, _Value] = {}
    for (key, value), _ in counts.most_common():
        best.setdefault(key, value)
    return best


def _letter_bigrams(stems: list[str]) -> np.ndarray:
    codes, offsets = encode(stems)
    bins = np.insert(codes % LETTER_BINS, offsets, LETTER_BINS)
    counts = np.zeros((LETTER_BINS + 1, LETTER_BINS + 1))
    np.add.at(counts, (bins[:-1], bins[1:]), 1)
    unigrams = (counts.sum(0) + 0.1) / (counts.sum() + 0.1 * len(counts))
    return np.log((counts + 10 * unigrams) / (counts.sum(1, keepdims=True) + 10))


def _runs(keys: np.ndarray, merits: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Group rows by key, best first. Return the order, a table of the runs and their offsets."""
    order = np.lexsort((-merits, keys))
    distinct, lengths = np.unique(keys, return_counts=True)
    return order, build_table(distinct), offsets_of(lengths)


def _unit_tables(forms: list[str], probs: dict[str, dict[str, float]]) -> tuple[np.ndarray, ...]:
    real = [i for i in range(2, len(forms)) if forms[i] != COPY]
    stretches = [stretch for i in real for stretch in probs[forms[i]]]
    morphemes = np.array([i for i in real for _ in probs[forms[i]]], np.int64)
    scores = np.log([prob for i in real for prob in probs[forms[i]].values()])
    texts = [*stretches, *(forms[i] for i in real)]
    kinds = UNDERLYING * (np.arange(len(texts)) >= len(stretches))
    keys = [
        text_keys(*encode(texts)) + kinds,
        text_keys(*encode(list(map(bare_letters, texts)))) + kinds + UNACCENTED,
    ]
    morphemes = np.tile(np.append(morphemes, np.array(real, np.int64)), 2)
    scores = np.append(scores, np.zeros(len(real)))
    scores = np.append(scores, scores + _WRONG_ACCENT)
    order, table, offsets = _runs(np.concatenate(keys), scores)
    return table, offsets, morphemes[order], scores[order]


def _word_tables(
    words: Mapping[AlignedWord, int], paths: list[tuple[int, ...]], scores: list[float]
) -> tuple[np.ndarray, ...]:
    # Words that differ only in their tags or marks are one path.
    counts: defaultdict[tuple[str, tuple[int, ...]], int] = defaultdict(int)
    details = {}
    for (word, count), path, score in zip(words.items(), paths, scores, strict=True):
        counts[word.spelling, path] += count
        details[word.spelling, path] = score, word.spans
    rows, merits = list(counts), np.array(list(counts.values()), np.int64)
    order, table, offsets = _runs(text_keys(*encode([spelling for spelling, _ in rows])), merits)
    rows = [rows[i] for i in order]
    steps = [(i, *span) for row in rows for i, span in zip(row[1], details[row][1], strict=True)]
    return (
        table,
        offsets,
        merits[order],
        np.array([details[row][0] for row in rows], np.float64),
        offsets_of([len(path) for _, path in rows]),
        np.array(steps, np.int64).reshape(-1, 3),
    )
