"""Corpora that mix sentences with other units, such as manuscript lines (Steimel et al. 2020)."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import starmap
from pathlib import Path
from typing import Unpack

import numpy as np
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..core.errors import LowresError, chain_faults, check_choice
from ..core.read_options import ReadOptions, check_options
from ..documents.corpus import PathLike, Source, annotated_files, corpus_files, items_of, read
from ..documents.user_data import FILE_UNIT, RECORD

DEFAULT_UNIT = "sentence"
_COMMENT = re.compile(r"#\s*unit\s*=\s*(\S.*?)\s*")


def unit_of(doc: Doc) -> str:
    """The Doc's kind of unit: from its `# unit = line` comment, its file, or else `sentence`."""
    for comment in doc.user_data.get(RECORD, {}).get("comments", ()):
        if match := _COMMENT.fullmatch(comment):
            return match[1]
    return doc.user_data.get(FILE_UNIT, DEFAULT_UNIT)


def read_units(
    corpus: Source,
    files: Mapping[PathLike, str] | None = None,
    **reading: Unpack[ReadOptions],
) -> list[Doc]:
    """Read a corpus as Docs. `files` gives the kind of unit in some of its files or folders."""
    check_options(reading)
    kinds = {
        file.resolve(): kind for path, kind in (files or {}).items() for file in corpus_files(path)
    }
    vocab = Vocab()
    items = list(items_of(corpus))
    paths = (item for item in items if not isinstance(item, Doc))
    if unread := kinds.keys() - {file.resolve() for path in paths for file in corpus_files(path)}:
        raise LowresError(f"{min(unread)} is given a kind of unit, but is not in the corpus.")

    def read_with_kind(file: Path, options: ReadOptions) -> Iterator[Doc]:
        kind = kinds.get(file.resolve())
        for doc in read(file, vocab, **options):
            if kind:
                doc.user_data[FILE_UNIT] = kind
            yield doc

    def docs_of(item: PathLike | Doc) -> Iterable[Doc]:
        if isinstance(item, Doc):
            return [item]
        return chain_faults(starmap(read_with_kind, annotated_files(item, reading)))

    return list(chain_faults(map(docs_of, items)))


def check_units(wanted: Iterable[str], units: Collection[str]) -> None:
    for kind in wanted:
        check_choice("unit", kind, sorted(set(units)))


def choose_units(
    units: Sequence[str],
    kinds: Collection[str] = (),
    *,
    balance: bool = False,
    limit: int | None = None,
    seed: int = 0,
) -> list[int]:
    """Given each unit's kind, return the sorted positions of those that `select_units` keeps.

    With one seed, a lower `limit` gives a subset of what a higher one gives.
    """
    if limit is not None and limit < 1:
        raise LowresError(f"The limit on units must be 1 or more, not {limit}.")
    shuffled = np.random.default_rng(seed).permutation(len(units)).tolist()
    chosen = [i for i in shuffled if not kinds or units[i] in kinds]
    if balance and chosen:
        by_kind = [[i for i in chosen if units[i] == kind] for kind in sorted(set(units))]
        # Take the kinds in turn until the rarest runs out, so that `limit` keeps the balance.
        chosen = [i for turn in zip(*filter(None, by_kind), strict=False) for i in turn]
    return sorted(chosen[:limit])


def select_units(
    docs: Iterable[Doc],
    kinds: Collection[str] = (),
    *,
    balance: bool = False,
    limit: int | None = None,
    seed: int = 0,
) -> list[Doc]:
    """Select Docs by their kind of unit, keeping their order.

    kinds: the kinds of unit to keep; by default all.
    balance: draw as many of each kind as there are of the rarest.
    limit: draw at most this many in all.
    """
    docs = list(docs)
    units = [unit_of(doc) for doc in docs]
    check_units(kinds, units)
    return [docs[i] for i in choose_units(units, kinds, balance=balance, limit=limit, seed=seed)]
