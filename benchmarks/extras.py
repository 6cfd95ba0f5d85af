"""What raw text, a donor corpus, a pretrained encoder and an earlier model gain, and cost.

    python -m benchmarks.extras DATA_FOLDER --work FOLDER

It shares its models with `benchmarks.peers`, and downloads XLM-R.
"""

import argparse
from pathlib import Path
from time import process_time

import spacy
import torch
from spacy.language import Language
from threadpoolctl import threadpool_limits

import spacy_lowres

from .tables import print_table
from .tasks import Task, train_once, treebank_tasks

COLUMNS = ["LAS without", "LAS with", "Fine tag without", "Fine tag with", "CPU s without", "with"]
# Each extra, and the languages and sizes on which it is tried.
TRIALS = {
    "raw": ["id 100", "ota 100", "te 100", "ug 100"],
    "donor": ["ota 100"],
    "unrelated": ["ug 100"],
    "encoder": ["id 100", "ota 100", "ug 100", "id", "ug"],
}


def figures(nlp: Language, task: Task, seconds: float) -> list[float]:
    scores = spacy_lowres.evaluate(nlp, task.test)
    return [100 * scores["dep_las"], 100 * scores["fine_acc"], seconds]


def measure(task: Task, system: str, work: Path) -> list[float]:
    seconds = train_once(task, system, work)["cpu_seconds"]
    return figures(spacy.load(task.folder(work, system) / "model"), task, seconds)


def retrained(task: Task, earlier: Path) -> list[float]:
    start = process_time()
    nlp = spacy_lowres.train(task.train, init_from=earlier)
    return figures(nlp, task, process_time() - start)


def side_by_side(without: list[float], with_it: list[float]) -> list[float]:
    return [value for pair in zip(without, with_it, strict=True) for value in pair]


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    arguments.add_argument("data", type=Path)
    arguments.add_argument("--work", type=Path, required=True)
    options = arguments.parse_args()
    work = options.work
    tasks = {f"{task.language} 100": task for task in treebank_tasks(options.data, "train-100")}
    tasks |= {task.language: task for task in treebank_tasks(options.data, "train")}
    rows = {}
    torch.set_num_threads(1)
    with threadpool_limits(1):
        for extra, names in TRIALS.items():
            for name in names:
                systems = "accurate", f"accurate+{extra}"
                rows[f"{extra}, {name}"] = side_by_side(
                    *(measure(tasks[name], system, work) for system in systems)
                )
        earlier = tasks["ota 100"].folder(work, "accurate") / "model"
        rows["from ota 100, ota"] = side_by_side(
            measure(tasks["ota"], "accurate", work), retrained(tasks["ota"], earlier)
        )
    print_table("Extra", COLUMNS, rows)


if __name__ == "__main__":
    main()
