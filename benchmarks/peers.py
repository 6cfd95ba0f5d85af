"""Accuracy and training time beside UDPipe, stock spaCy and CRFsuite.

    python -m benchmarks.peers DATA_FOLDER --work FOLDER [--jobs 2]

Delete a system's folder under --work to train it again.
"""

import argparse
from itertools import product
from pathlib import Path
from statistics import mean

import torch
from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits

from spacy_lowres.evaluation.scores import score_sentences

from .tables import print_table, size_columns, with_means
from .tasks import PEERS, Task, module_of, train_once, treebank_tasks

TAGGED_CORPORA = ("chg_atmo", "usp_igt")


def measure(task: Task, system: str, work: Path) -> dict[str, float]:
    """Scores in per cent, and the time that training took."""
    times, gold = train_once(task, system, work), task.gold()
    texts = [sentence.forms for sentence in gold]
    predicted, _ = module_of(system).annotate(task.folder(work, system), texts)
    scores = {name: 100 * score for name, score in score_sentences(gold, predicted).items()}
    return scores | times


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path)
    arguments.add_argument("--work", type=Path, required=True)
    arguments.add_argument("--presets", nargs="*", default=["accurate", "fast"])
    arguments.add_argument("--jobs", type=int, default=1, help="trainings at once")
    arguments.add_argument("--seeds", type=int, default=3, help="for our presets at 100 sentences")
    options = arguments.parse_args()
    work, presets = options.work, options.presets
    more_seeds = [f"@{seed}" for seed in range(1, options.seeds)]
    systems = [*PEERS, *presets]
    small, full = (treebank_tasks(options.data, size) for size in ("train-100", "train"))
    tagged = [Task(options.data / "tagged" / name / "train.tsv") for name in TAGGED_CORPORA]
    runs = [(task, system) for system in systems for task in (*full, *small)]
    runs += [(task, preset) for preset in presets for task in tagged]
    runs += [(task, preset + seed) for preset in presets for seed in more_seeds for task in small]

    torch.set_num_threads(1)
    with threadpool_limits(1), parallel_config("loky", inner_max_num_threads=1):
        Parallel(options.jobs, batch_size=1)(delayed(train_once)(*run, work) for run in runs)
        results = {run: measure(*run, work) for run in sorted(runs)}
    for task, preset in product(small, presets):
        seeds = [results[task, preset + seed] for seed in ("", *more_seeds)]
        results[task, preset] = {key: mean(own[key] for own in seeds) for key in seeds[0]}

    names = [task.language for task in full]
    columns = size_columns(names)
    tasks = [*small, *full]
    for title, key in {
        "LAS": "dep_las",
        "Fine tag": "fine_acc",
        "Training CPU seconds": "cpu_seconds",
        "Training wall seconds": "wall_seconds",
    }.items():
        rows = {
            system: with_means([results[task, system][key] for task in tasks])
            for system in systems
            if key in results[tasks[0], system]
        }
        print_table(title, columns, rows, digits=int(not key.endswith("seconds")))

    lemmatized = [task for task in tasks if "lemma_acc" in results[task, presets[0]]]
    rows = {
        system: with_means([results[task, system]["lemma_acc"] for task in lemmatized])
        for system in systems
        if "lemma_acc" in results[lemmatized[0], system]
    }
    print_table("Lemma", size_columns([task.language for task in full if task in lemmatized]), rows)

    rows = {preset: [results[task, preset]["fine_acc"] for task in tagged] for preset in presets}
    print_table("Tag accuracy", TAGGED_CORPORA, rows)


if __name__ == "__main__":
    main()
