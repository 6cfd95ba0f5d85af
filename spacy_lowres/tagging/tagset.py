"""The labels that a corpus uses, and which of them fit what is known about a word."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, fields
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from ..core.storage import State
from ..core.words import BLANK, NO_FEATURES, blanks, distinct, indices_of, strings
from .coarse import coarse_by_table, coarse_like, induce_table, split_tag

# Features as UD writes them, such as `Case=Nom|Number=Sing`.
FEATS = re.compile(r"[^=|]+=[^=|]+(\|[^=|]+=[^=|]+)*")


class Tags(NamedTuple):
    """The three tag columns, each (N,)."""

    upos: np.ndarray
    xpos: np.ndarray
    feats: np.ndarray

    @classmethod
    def blank(cls, size: int) -> "Tags":
        return cls(blanks(size), blanks(size), blanks(size))

    @property
    def are_blank(self) -> bool:
        return not any(any(column.tolist()) for column in self)

    def take(self, rows: np.ndarray) -> "Tags":
        return Tags(*(column[rows] for column in self))

    @property
    def main_column(self) -> str:
        """UPOS where a corpus has any, or else its one tag column."""
        return "upos" if any(self.upos) else "xpos"


class Options(NamedTuple):
    """The labels open to each word: `allowed[kinds[i]]` is word i's mask of shape (L,)."""

    kinds: np.ndarray
    allowed: np.ndarray

    @classmethod
    def exactly(cls, labels: np.ndarray, n_labels: int) -> "Options":
        """Allow each word only its own label, or any label if its own is -1."""
        return cls(labels, _each_or_any(n_labels))

    def masks(self, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        return self.allowed[self.kinds[rows]]

    def labels(self) -> np.ndarray:
        """(N,) the label of each word that has just one option, or -1."""
        return np.where(self.allowed.sum(1) == 1, self.allowed.argmax(1), -1)[self.kinds]


@lru_cache(maxsize=16)
def _each_or_any(n_labels: int) -> np.ndarray:
    """Return masks (L + 1, L) in which row i allows only label i, and the last row allows all."""
    allowed = np.eye(n_labels + 1, n_labels, dtype=bool)
    allowed[-1], allowed.flags.writeable = True, False
    return allowed


def feature_set(feats: str) -> frozenset[str]:
    """FEATS in a form that ignores their order."""
    return frozenset(feats.split("|")) - {NO_FEATURES, BLANK}


@dataclass(frozen=True, eq=False)
class Tagset:
    """A corpus's L fine tags, each a main tag with its FEATS, and its XPOS tags.

    column: the main tag's column. Under `xpos` the coarse tags are derived, not annotated.
    main, feats, coarse: the three sides of each fine tag. `feats` are blank in a corpus with none.
    xpos: the labels of the separate XPOS column, if there is one.
    xpos_fits: (C, X) whether each XPOS tag may go with each coarse tag.
    """

    column: str
    main: list[str]
    feats: list[str]
    coarse: list[str]
    xpos: list[str]
    xpos_fits: np.ndarray

    @classmethod
    def from_corpus(cls, tags: Tags, coarse_map: Mapping[str, str] | None = None) -> "Tagset":
        column = tags.main_column
        tagged = getattr(tags, column) != BLANK
        pairs = Counter(zip(getattr(tags, column)[tagged], tags.feats[tagged], strict=True))
        counts = Counter(getattr(tags, column)[tagged])
        spellings: dict[tuple[str, frozenset[str]], str] = {}
        for (tag, feats), _ in pairs.most_common():
            if feats:
                spellings.setdefault((tag, feature_set(feats)), feats)
        fine = {(tag, feats) for (tag, _), feats in spellings.items()}
        bare = NO_FEATURES if fine else BLANK
        fine |= {(tag, bare) for tag in counts.keys() - {tag for tag, _ in fine}}
        main = [tag for tag, _ in sorted(fine)]

        coarse = main
        if column == "xpos":
            table = induce_table(counts) if coarse_map is None else coarse_map
            coarse = [coarse_by_table(tag, table) for tag in main]

        xpos = distinct(tags.xpos) if column == "upos" else []
        fits = np.zeros((len(set(coarse)), len(xpos)), dtype=bool)
        _add_fits(fits, indices_of(tags.upos, distinct(coarse)), indices_of(tags.xpos, xpos))
        return cls(column, main, [feats for _, feats in sorted(fine)], coarse, xpos, fits)

    def extended(self, tags: Tags) -> "Tagset":
        """Return this tagset with any new tags added, or itself. Fine tags keep their places."""
        has_feats, main, feats = self.has_feats, list(self.main), list(self.feats)
        known = set(zip(*self._main_and_feats, strict=True))
        cells = set(zip(getattr(tags, self.column), tags.feats, strict=True))
        # A tag without FEATS gets a label of its own only if it has no other, so it goes last.
        for tag, own in sorted(cells, key=lambda cell: (not cell[1], cell)):
            is_new = (tag, feature_set(own)) not in known if own and has_feats else tag not in main
            if tag and is_new:
                main.append(tag)
                feats.append((own or NO_FEATURES) if has_feats else BLANK)
                known.add((tag, feature_set(own)))
        coarse = main
        if self.column == "xpos":
            table = dict(zip(self.main, self.coarse, strict=True))
            coarse = [table.get(tag) or coarse_like(tag, table) for tag in main]
        xpos = distinct([*self.xpos, *tags.xpos]) if self.xpos else []
        fits = np.zeros((len(set(coarse)), len(xpos)), dtype=bool)
        old = indices_of(self.coarse_labels, distinct(coarse)), indices_of(self.xpos, xpos)
        fits[np.ix_(*old)] = self.xpos_fits
        _add_fits(fits, indices_of(tags.upos, distinct(coarse)), indices_of(tags.xpos, xpos))
        if len(main) == len(self) and np.array_equal(fits, self.xpos_fits):
            return self
        return Tagset(self.column, main, feats, coarse, xpos, fits)

    def main_tags_only(self) -> "Tagset":
        """Return the tagset without FEATS and without a separate XPOS column."""
        table = dict(sorted(zip(self.main, self.coarse, strict=True)))
        sides = list(table), [BLANK] * len(table), list(table.values())
        return Tagset(self.column, *sides, [], self.xpos_fits[:, :0])

    def state(self) -> State:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def __len__(self) -> int:
        return len(self.main)

    @cached_property
    def has_feats(self) -> bool:
        return any(self.feats)

    @cached_property
    def labels(self) -> list[str]:
        return [
            f"{tag}|{feats}" if feature_set(feats) else tag
            for tag, feats in zip(self.main, self.feats, strict=True)
        ]

    @cached_property
    def label_ids(self) -> dict[str, int]:
        return {label: i for i, label in enumerate(self.labels)}

    @cached_property
    def coarse_labels(self) -> list[str]:
        return distinct(self.coarse)

    @cached_property
    def coarse_ids(self) -> np.ndarray:
        """(L,) each fine tag's index in `coarse_labels`."""
        return indices_of(self.coarse, self.coarse_labels)

    @cached_property
    def coarse_matrix(self) -> np.ndarray:
        """(L, C) one-hot `coarse_ids`: sums fine probabilities into coarse ones."""
        return np.eye(len(self.coarse_labels), dtype=np.float32)[self.coarse_ids]

    @cached_property
    def feats_ids(self) -> np.ndarray:
        """(L,) a number for each fine tag, the same for those that have the same FEATS."""
        index: dict[frozenset[str], int] = {}
        return np.array([index.setdefault(feats, len(index)) for feats in self._main_and_feats[1]])

    @cached_property
    def _same_feats(self) -> np.ndarray:
        """(L, K) the fine tags that share each one's FEATS, padded with -1."""
        groups = [np.flatnonzero(self.feats_ids == i) for i in range(self.feats_ids.max() + 1)]
        table = np.full((len(groups), max(map(len, groups))), -1)
        for row, group in zip(table, groups, strict=True):
            row[: len(group)] = group
        return table[self.feats_ids]

    def feats_probs(self, probs: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """(N,) sum `probs` (N, L) over the fine tags with the same FEATS as each word's label."""
        same = self._same_feats[labels]
        return (probs[np.arange(len(labels))[:, None], same] * (same >= 0)).sum(1)

    @cached_property
    def xpos_is_copy(self) -> bool:
        """Whether the corpus has one tag, which stands in both columns."""
        identity = np.eye(len(self.xpos), dtype=bool)
        return self.xpos == self.coarse_labels and np.array_equal(self.xpos_fits, identity)

    @cached_property
    def parts(self) -> list[frozenset[str]]:
        """What each fine tag is made of: its coarse tag, its morphemes' tags and its features."""
        return [
            feature_set(feats) | {coarse, *(split_tag(tag) if self.column == "xpos" else ())}
            for tag, feats, coarse in zip(self.main, self.feats, self.coarse, strict=True)
        ]

    @cached_property
    def names(self) -> dict[str, np.ndarray]:
        """The lists of strings as arrays, to be indexed by many labels at once."""
        sides = "coarse_labels", "main", "feats", "xpos"
        return {side: strings(getattr(self, side)) for side in sides}

    @cached_property
    def _main_and_feats(self) -> tuple[np.ndarray, np.ndarray]:
        return self.names["main"], np.fromiter(map(feature_set, self.feats), dtype=object)

    def fine_options(self, tags: Tags) -> Options:
        """The fine tags that agree with each word's cells. A cell that none fits is ignored."""
        main, feats = self._main_and_feats
        kinds, known = _group(getattr(tags, self.column), tags.feats, tags.xpos)
        allowed = np.ones((len(known), len(self)), dtype=bool)
        for row, (word_tag, word_feats, word_xpos) in zip(allowed, known, strict=True):
            if word_tag:
                _narrow(row, main == word_tag)
            if word_feats:
                _narrow(row, feats == feature_set(word_feats))
            if not word_tag and word_xpos in self.xpos:
                _narrow(row, self.xpos_fits[self.coarse_ids, self.xpos.index(word_xpos)])
        return Options(kinds, allowed)

    def identify(self, tags: Tags) -> np.ndarray:
        """Return each word's fine tag (N,), or -1 where its cells do not match one exactly."""
        index = {cells: i for i, cells in enumerate(zip(*self._main_and_feats, strict=True))}
        kinds, known = _group(getattr(tags, self.column), tags.feats)
        has_feats = self.has_feats
        labels = [
            index.get((tag, feature_set(feats if has_feats else BLANK)), -1)
            if feats or not has_feats
            else -1
            for tag, feats in known
        ]
        return np.array(labels, dtype=np.int64)[kinds]

    def cells(self, labels: np.ndarray, *, coarse_only: bool = False) -> Tags:
        """The columns that hold those fine or coarse labels (N,), blank for -1."""
        tags = Tags.blank(len(labels))
        if coarse_only:  # A derived coarse tag has no column.
            upos = strings([*self.coarse_labels, BLANK])[labels]
            return tags._replace(upos=upos) if self.column == "upos" else tags
        main, feats = (strings([*side, BLANK])[labels] for side in (self.main, self.feats))
        return tags._replace(**{self.column: main}, feats=feats)

    def coarse_options(self, tags: Tags) -> Options:
        return self.coarsened(self.fine_options(tags))

    def coarsened(self, fine: Options) -> Options:
        return Options(fine.kinds, fine.allowed @ self.coarse_matrix > 0)

    def xpos_options(self, tags: Tags) -> Options:
        return Options.exactly(indices_of(tags.xpos.tolist(), self.xpos), len(self.xpos))


def _add_fits(fits: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> None:
    """Mark in `fits` the pairs of tags that words have. A tag in no pair fits everything."""
    both = (rows >= 0) & (columns >= 0)
    fits[rows[both], columns[both]] = True
    fits[~fits.any(1)] = True
    fits[:, ~fits.any(0)] = True


def _group(*columns: np.ndarray) -> tuple[np.ndarray, list[tuple[str, ...]]]:
    """Return each word's index among the distinct rows of cells, and those rows."""
    cells = [column.tolist() for column in columns]
    if not any(map(any, cells)):
        return np.zeros(len(cells[0]), dtype=np.int64), [(BLANK,) * len(cells)]
    index: dict[tuple[str, ...], int] = {}
    kinds = [index.setdefault(row, len(index)) for row in zip(*cells, strict=True)]
    return np.array(kinds, dtype=np.int64), list(index)


def _narrow(allowed: np.ndarray, fits: np.ndarray) -> None:
    """Restrict `allowed` to `fits` in place, unless that would leave nothing."""
    if (allowed & fits).any():
        allowed &= fits
