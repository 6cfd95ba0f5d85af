"""One run of an experiment: train on some sentences, and predict others."""

import hashlib
import io
import json
import logging
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, redirect_stderr
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..core.progress import logger
from ..documents.records import pipe_in_batches, to_docs, to_sentences
from ..formats.sentence import NO_SPACE_AFTER, Sentence
from ..pipeline.parser import EnsembleParser
from .systems import GIVEN_COLUMNS, System

# Training seeds generators that a whole process shares, and a Dask worker may have many threads.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True, eq=False)
class CorpusUnit:
    """A sentence of the corpus, and its kind of unit."""

    sentence: Sentence
    unit: str

    @cached_property
    def digest(self) -> str:
        """Of what a model can see: moving a file or editing a comment changes nothing."""
        sentence = self.sentence
        return _digest(
            [sentence.forms, sentence.heads, sentence.cells, sentence.multiwords, sentence.format]
        )


class Outcome(NamedTuple):
    """What a run predicted, as JSON values. Each list has an item a test word.

    cells: the columns that were predicted.
    members: each parser member's own heads, where there are several.
    """

    heads: list[int]
    cells: dict[str, list[str]]
    members: dict[str, list[int]]
    cpu_seconds: float


@dataclass(frozen=True, eq=False)
class Run:
    system: System
    train: Sequence[CorpusUnit]
    test: Sequence[CorpusUnit]
    seed: int

    @cached_property
    def key(self) -> str:
        """A digest of everything that the outcome depends on."""
        system = self.system
        settings = [system.text, system.overrides, system.gold_tags, system.files_digest]
        data = [[item.digest for item in items] for items in (self.train, self.test)]
        return _digest([_code_digest(), settings, data, self.seed])

    @property
    def gold(self) -> list[Sentence]:
        return [item.sentence for item in self.test]

    def sentences(self, heads: list[int], cells: dict[str, list[str]]) -> list[Sentence]:
        """The test sentences with an outcome's annotation, and no other."""
        rest = iter(heads)
        columns = {column: iter(values) for column, values in cells.items()}
        return [
            Sentence(
                gold.forms,
                list(islice(rest, len(gold))),
                {column: list(islice(values, len(gold))) for column, values in columns.items()},
            )
            for gold in self.gold
        ]


@contextmanager
def trained_on(run: Run, given: Sequence[str] = ()) -> Iterator[tuple[Language, list[Doc], float]]:
    """Yield the model, its analysis of the test words and `given` columns, and the start time."""
    with _ONE_AT_A_TIME, _quietly():
        start = time.process_time()
        corpus = list(to_docs((item.sentence for item in run.train), _vocab()))
        nlp = run.system.train(corpus, seed=run.seed)
        inputs = (_blanked(gold, given) for gold in run.gold)
        yield nlp, list(pipe_in_batches(nlp, to_docs(inputs, nlp.vocab))), start


def train_and_test(run: Run) -> Outcome:
    given = GIVEN_COLUMNS if run.system.gold_tags else ()
    with trained_on(run, given) as (nlp, docs, start):
        predicted = list(to_sentences(docs))
        cells = {
            column: [cell for sentence in predicted for cell in sentence.cells[column]]
            for column in predicted[0].cells
            if column not in (*given, "misc")
        }
        members = {}
        for _, pipe in nlp.pipeline:
            if isinstance(pipe, EnsembleParser):
                if not pipe.labelled:
                    cells.pop("deprel", None)
                if len(pipe.ensemble.members) > 1:
                    members = {name: own.tolist() for name, own in pipe.member_heads(docs).items()}
        return Outcome(
            [head for sentence in predicted for head in sentence.heads],
            {column: values for column, values in cells.items() if any(values)},
            members,
            time.process_time() - start,
        )


def _blanked(gold: Sentence, given: Sequence[str]) -> Sentence:
    """The words, their spacing, and the given columns."""
    spacing = [NO_SPACE_AFTER * (NO_SPACE_AFTER in misc) for misc in gold.cells["misc"]]
    cells = {column: gold.cells[column] for column in given}
    return replace(gold, heads=[], cells=cells | {"misc": spacing})


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide training's log and bars, which parallel runs would jumble. Warnings come afterwards."""
    level, warnings = logger.level, io.StringIO()
    logger.setLevel(logging.ERROR)
    try:
        with redirect_stderr(warnings):
            yield
    finally:
        logger.setLevel(level)
        sys.stderr.write(warnings.getvalue())


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:32]


@cache
def _vocab() -> Vocab:
    """One for the training Docs of all a process's runs, which are mostly the same words."""
    return Vocab()


@cache
def _code_digest() -> str:
    """The version number would not do: it stays the same while a checkout is edited."""
    sources = sorted(Path(__file__).parent.parent.rglob("*.py"))
    return _digest([file.read_text(encoding="utf-8") for file in sources])
