"""What a model keeps of its teacher's accuracy, and its speed and size beside its preset's.

    python -m benchmarks.distillation DATA_FOLDER --work FOLDER

It shares its models with `benchmarks.peers` and `benchmarks.extras`, and downloads XLM-R.
"""

import argparse
from collections.abc import Iterable
from pathlib import Path
from statistics import median
from unittest.mock import patch

import spacy
import torch
from threadpoolctl import threadpool_limits

from spacy_lowres import evaluate
from spacy_lowres.pipeline import network_fitting

from .calibration import calibration_error, outcomes, words_only
from .systems import lowres
from .tables import print_table
from .tasks import Task, train_once

COLUMNS = ["LAS", "Fine tag", "Error of heads' probabilities", "Thousand words/s", "MB"]
SYSTEMS = {
    "`accurate`": "accurate",
    "`accurate --encoder`": "accurate+encoder",
    "`accurate --encoder --distill`": "accurate+distill",
    "`fast`": "fast",
    "`fast --encoder --distill`": "fast+distill",
    "`fast --distill`": "fast+distill-ensemble",
}
BY_RAW_WORDS = {
    "0": "accurate",
    "4,000": "accurate+distill-least",
    "15,000": "accurate+distill-less",
    "52,000": "accurate+distill",
}
TIMINGS = 5
# A model with an encoder is so slow that a few sentences show its speed.
SLOW_SENTENCES = 30


def train_with_one_teacher(task: Task, systems: Iterable[str], work: Path) -> None:
    """Train models that differ only in their raw text. The teacher does not depend on that."""
    train_teachers, teachers = network_fitting.train_teachers, []

    def reused(*arguments, **settings):
        teachers[:] = teachers or train_teachers(*arguments, **settings)
        return teachers

    with patch.object(network_fitting, "train_teachers", reused):
        for system in systems:
            train_once(task, system, work)


def speeds(task: Task, work: Path) -> dict[str, float]:
    """Each system's median of a few turns, in words per CPU second."""
    sentences = [sentence.forms for sentence in task.gold()]
    turns: dict[str, list[float]] = {system: [] for system in SYSTEMS.values()}
    for _ in range(TIMINGS):
        for system, own in turns.items():
            texts = sentences[:SLOW_SENTENCES] if system.endswith("+encoder") else sentences
            own.append(sum(map(len, texts)) / lowres.annotate(task.folder(work, system), texts)[1])
    return {system: median(own) for system, own in turns.items()}


def figures(task: Task, model: Path, speed: float) -> list[float]:
    nlp, gold = spacy.load(model), task.gold()
    scores = evaluate(nlp, task.test)
    error = calibration_error(*outcomes(nlp, gold, words_only(gold))["head"])
    size = sum(file.stat().st_size for file in model.rglob("*") if file.is_file())
    return [100 * scores["dep_las"], 100 * scores["fine_acc"], error, speed / 1000, size / 1e6]


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path)
    arguments.add_argument("--work", type=Path, required=True)
    options = arguments.parse_args()
    work, task = options.work, Task(options.data / "treebanks" / "id_csui" / "train-100.conllu")
    torch.set_num_threads(1)
    with threadpool_limits(1):
        train_with_one_teacher(task, reversed(BY_RAW_WORDS.values()), work)
        for system in SYSTEMS.values():
            train_once(task, system, work)
        speed = speeds(task, work)
        rows = {
            name: figures(task, task.folder(work, system) / "model", speed[system])
            for name, system in SYSTEMS.items()
        }
        scores = [
            evaluate(task.folder(work, own) / "model", task.test) for own in BY_RAW_WORDS.values()
        ]
    print_table("id 100", COLUMNS, rows)
    print_table("Raw words", list(BY_RAW_WORDS), {"LAS": [100 * own["dep_las"] for own in scores]})


if __name__ == "__main__":
    main()
