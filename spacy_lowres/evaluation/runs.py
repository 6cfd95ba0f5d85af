"""One run of an experiment: train on some sentences, predict others, and score the outcome."""

import hashlib
import io
import json
import sys
import threading
import time
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stderr
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc
from spacy.vocab import Vocab

from ..core.progress import errors_only
from ..documents.records import pipe_in_batches, to_docs, to_sentences
from ..formats.sentence import NO_SPACE_AFTER, Sentence
from ..pipeline.parser import EnsembleParser
from .mistakes import Pair
from .scores import Scores, score_predictions, score_sentences
from .systems import GIVEN_COLUMNS, System

# Training seeds the process's global random generators, and a Dask worker may have many threads.
_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True, eq=False)
class CorpusUnit:
    """A sentence of the corpus, and its kind of unit."""

    sentence: Sentence
    unit: str

    @cached_property
    def digest(self) -> str:
        """A digest of what a model can see, so moving a file or editing a comment keeps it."""
        sentence = self.sentence
        layers = [
            sentence.heads,
            sentence.cells,
            sentence.multiwords,
            sentence.value("translation"),
        ]
        return _digest([sentence.forms, *layers, sentence.format])


class Outcome(NamedTuple):
    """What a run predicted, as JSON values. Each list has one item for each test word.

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
    """Train, then yield the model, the annotated test Docs and the CPU time at the start.

    given: the gold columns that the test sentences keep.
    """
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
            if column not in given
        }
        members = {}
        for _, pipe in nlp.pipeline:
            if isinstance(pipe, EnsembleParser):
                if not pipe.labelled:
                    cells.pop("deprel", None)
                if len(pipe.ensemble.members) > 1:
                    members = {name: h.tolist() for name, h in pipe.member_heads(docs).items()}
        return Outcome(
            [head for sentence in predicted for head in sentence.heads],
            {column: values for column, values in cells.items() if any(values)},
            members,
            time.process_time() - start,
        )


def _words_with(run: Run, *columns: str) -> set[str]:
    """The training words, in NFC, that have a value in any of these columns."""
    return {
        unicodedata.normalize("NFC", form)
        for sentence in (item.sentence for item in run.train)
        for form, *cells in zip(sentence.forms, *map(sentence.values, columns), strict=True)
        if any(cells)
    }


def score_run(run: Run, outcome: Outcome) -> Scores:
    known_words = _words_with(run, "upos", "xpos") or _words_with(run, "lemma")
    return score_predictions(run.gold, run.sentences(outcome.heads, outcome.cells), known_words)


def score_members(run: Run, outcome: Outcome) -> Scores:
    """Each parser member's UAS."""
    scores = {
        name: score_sentences(run.gold, run.sentences(heads, {})).get("dep_uas")
        for name, heads in outcome.members.items()
    }
    return {name: score for name, score in scores.items() if score is not None}


def first_predictions(runs: Iterable[Run], outcomes: Mapping[Run, Outcome]) -> list[Pair]:
    """Pair each tested sentence with its prediction in the first run that tested it."""
    pairs: dict[CorpusUnit, Pair] = {}
    for run in runs:
        if not all(item in pairs for item in run.test):
            predictions = run.sentences(outcomes[run].heads, outcomes[run].cells)
            for item, predicted in zip(run.test, predictions, strict=True):
                pairs.setdefault(item, Pair(item.sentence, predicted))
    return list(pairs.values())


def _blanked(gold: Sentence, given: Sequence[str]) -> Sentence:
    """Copy a sentence with only its words, their spacing, its translation and the given columns."""
    spacing = [NO_SPACE_AFTER * (NO_SPACE_AFTER in misc) for misc in gold.cells["misc"]]
    cells = {column: gold.cells[column] for column in given}
    return replace(gold, heads=[], cells=cells | {"misc": spacing})


@contextmanager
def _quietly() -> Iterator[None]:
    """Hide training's log and bars, which parallel runs would jumble. Warnings come afterwards."""
    warnings = io.StringIO()
    try:
        with errors_only(), redirect_stderr(warnings):
            yield
    finally:
        sys.stderr.write(warnings.getvalue())


def _digest(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, default=str).encode()).hexdigest()[:32]


@cache
def _vocab() -> Vocab:
    """One Vocab for the training Docs of all of a process's runs, which share most words."""
    return Vocab()


@cache
def _code_digest() -> str:
    """A digest of our source. The version would stay the same while a checkout is edited."""
    sources = sorted(Path(__file__).parent.parent.rglob("*.py"))
    return _digest([file.read_text(encoding="utf-8") for file in sources])
