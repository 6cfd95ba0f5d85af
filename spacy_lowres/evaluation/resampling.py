"""Divide a corpus into folds, or into random training, tuning and test parts."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress, groupby
from typing import NamedTuple, Unpack

import numpy as np

from ..core.errors import LowresError, check_seed
from ..core.read_options import ReadOptions
from ..documents.copies import copy_groups
from ..documents.corpus import PathLike, Source
from ..documents.records import to_sentences
from ..training.units import check_units, choose_units, read_units, unit_of
from .runs import CorpusUnit


class Split(NamedTuple):
    """The percentages of a corpus for training, for tuning a combiner, and for testing."""

    train: int
    tune: int
    test: int

    def __str__(self) -> str:
        return f"{self.train}-{self.tune}-{self.test}"

    @property
    def tuning_share(self) -> float:
        """The tuning part's share of the untested units, nudged up as the ensemble rounds down."""
        return self.tune / (self.train + self.tune) * (1 + 1e-9)

    @classmethod
    def parse(cls, text: str) -> "Split":
        if match := re.fullmatch(r"(\d+)-(\d+)-(\d+)", text):
            split = cls(*map(int, match.groups()))
            if sum(split) == 100 and split.train and split.test:
                return split
        raise LowresError(
            "A split is the percentages for training, tuning and testing, such as 70-20-10. They "
            f"add up to 100, and only tuning may be 0. Got {text!r}."
        )


# Green et al. (2012) name their test shares and two of their 18 splits. These 18 include those.
GREEN_SPLITS = tuple(
    Split(100 - tune - test, tune, test)
    for test in (5, 10, 20, 30)
    for tune in (5, 10, 15, 20, 25)
    if tune + test < 50
)


@dataclass(frozen=True)
class Units:
    """Which kinds of unit an experiment trains and tests on. By default, all that there are.

    files: the kind in some of the corpus's files or folders. A `# unit = ...` comment overrules it.
    train, balance, limit: select from each run's training part, as `select_units` does.
    test: the one kind to divide and test on. The other kinds always go in the training part,
        except for copies of tested units.
    """

    files: Mapping[PathLike, str] = field(default_factory=dict)
    train: Collection[str] = ()
    test: str | None = None
    balance: bool = False
    limit: int | None = None


class TrainTest(NamedTuple):
    train: list[CorpusUnit]
    test: list[CorpusUnit]


class Sampler:
    """Draws the parts of a corpus. Each part keeps the corpus's order.

    Copies of a sentence are drawn as one, or a model would be tested on what it was trained on.
    """

    def __init__(
        self, corpus: Source, units: Units, *, seed: int, **reading: Unpack[ReadOptions]
    ) -> None:
        check_seed(seed)
        self.units, self.seed = units, seed
        docs = read_units(corpus, units.files, **reading)
        self.items = [
            CorpusUnit(sentence, unit)
            for unit, group in groupby(docs, unit_of)
            for sentence in to_sentences(group)
        ]
        if not self.items:
            raise LowresError("The corpus has no sentences.")
        self.unit_counts = dict(Counter(item.unit for item in self.items))
        check_units([*units.train, *filter(None, [units.test])], self.unit_counts)
        self.n_words = sum(len(item.sentence) for item in self.items)
        self._groups = copy_groups([item.sentence for item in self.items])
        self._is_testable = np.array([units.test in (None, item.unit) for item in self.items])
        self._testable = np.unique(self._groups[self._is_testable])

    def folds(self, n: int) -> list[TrainTest]:
        """Divide the corpus into `n` random, unstratified folds, which test each unit once."""
        if not 2 <= n <= len(self._testable):
            raise LowresError(
                f"The folds must number from 2 to the {len(self._testable)} units that can be "
                f"tested, not {n}. Copies of a unit count as one."
            )
        shuffled = np.random.default_rng(self.seed).permutation(self._testable)
        return [self._divide(fold) for fold in np.array_split(shuffled, n)]

    def sample(self, split: Split, number: int) -> tuple[TrainTest, int]:
        """Draw a split's sample and a seed for its models. Training includes the tuning part."""
        size = round(len(self._testable) * split.test / 100)
        if not 0 < size < len(self._testable):
            raise LowresError(
                f"{len(self._testable)} units are too few for the split {split}. Copies of a unit "
                "count as one."
            )
        random = np.random.default_rng([self.seed, *split, number])
        division = self._divide(random.permutation(self._testable)[:size])
        return division, int(random.integers(2**31))

    def subset(self, items: Sequence[CorpusUnit], limit: int | None) -> list[CorpusUnit]:
        """Select the units to train on. A lower `limit` gives a subset of a higher one's."""
        units = self.units
        kinds = [item.unit for item in items]
        # With the folds' own seed, this shuffle would be correlated with theirs.
        rows = choose_units(
            kinds, units.train, balance=units.balance, limit=limit, seed=self.seed + 1
        )
        if not rows:
            raise LowresError("Once the test part is taken out, no unit is left to train on.")
        return [items[row] for row in rows]

    def _divide(self, tested_groups: np.ndarray) -> TrainTest:
        is_held_out = np.isin(self._groups, tested_groups)
        train = self.subset(list(compress(self.items, ~is_held_out)), self.units.limit)
        return TrainTest(train, list(compress(self.items, is_held_out & self._is_testable)))
