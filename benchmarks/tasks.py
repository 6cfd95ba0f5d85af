"""The corpora in a data folder, and the models trained on them, each trained once and kept."""

import json
from collections.abc import Callable
from functools import partial
from importlib import import_module
from pathlib import Path
from time import perf_counter, process_time
from types import ModuleType
from typing import NamedTuple

import spacy_lowres
from spacy_lowres.documents.records import to_sentences
from spacy_lowres.formats.sentence import Sentence

from .systems import lowres

PEERS = {"udpipe": "udpipe", "spacy": "stock_spacy", "crfsuite": "crfsuite"}
UDPIPE_TOKENIZER = "udpipe-tokenizer"


class Task(NamedTuple):
    train: Path

    @property
    def name(self) -> str:
        return f"{self.train.parent.name}/{self.train.stem}"

    @property
    def language(self) -> str:
        return self.train.parent.name.partition("_")[0]

    @property
    def test(self) -> Path:
        return self.train.with_stem("test")

    def gold(self) -> list[Sentence]:
        return list(to_sentences(spacy_lowres.read(self.test)))

    def folder(self, work: Path, system: str) -> Path:
        return work / system / self.name


def treebank_tasks(data: Path, size: str, languages: list[str] | None = None) -> list[Task]:
    tasks = map(Task, sorted(data.glob(f"treebanks/*/{size}.conllu")))
    return [task for task in tasks if not languages or task.language in languages]


def segmentation_tasks(data: Path) -> list[Task]:
    """The corpora in whose scripts spaces do not mark the words."""
    return [Task(path) for path in sorted(data.glob("segmentation/*/train-100.conllu"))]


def module_of(system: str) -> ModuleType:
    """The module in `systems` that runs it. A peer need not be installed until it is used."""
    return import_module(f".systems.{PEERS.get(system, 'lowres')}", __package__)


def _trainer(system: str) -> Callable[[Path, Path], None]:
    if system == UDPIPE_TOKENIZER:
        return module_of("udpipe").train_tokenizer
    if system == "crfsuite-timed":  # A pass over a large tagset takes minutes.
        return partial(module_of("crfsuite").train, passes=1)
    if system == "crf_tagger":
        return lowres.train_crf_tagger
    if system in PEERS:
        return module_of(system).train
    name, _, seed = system.partition("@")
    preset, _, extra = name.partition("+")
    return partial(lowres.train, preset=preset, seed=int(seed or 0), extra=extra)


def train_once(task: Task, system: str, work: Path) -> dict[str, float]:
    """Train and time a peer or a preset: `accurate`, `accurate+raw`, `accurate@2` for seed 2."""
    folder = task.folder(work, system)
    times = folder / "training.json"
    if not times.exists():
        folder.mkdir(parents=True, exist_ok=True)
        cpu, wall = process_time(), perf_counter()
        _trainer(system)(task.train, folder)
        seconds = {"cpu_seconds": process_time() - cpu, "wall_seconds": perf_counter() - wall}
        times.write_text(json.dumps(seconds), encoding="utf-8")
    return json.loads(times.read_text(encoding="utf-8"))
