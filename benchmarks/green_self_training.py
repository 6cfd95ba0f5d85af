"""The two forms of self-training of Green et al. (2012), on 100 Indonesian sentences.

python -m benchmarks.green_self_training DATA_FOLDER [--runs 12]
"""

import argparse
from pathlib import Path

import numpy as np

import spacy_lowres
from spacy_lowres.documents.batch import Batch
from spacy_lowres.documents.records import to_docs
from spacy_lowres.evaluation.systems import GIVEN_COLUMNS, load_system
from spacy_lowres.formats.sentence import Sentence

from .tables import print_table
from .tasks import Task

TEACHER = "components.ensemble_parser.self_training.teacher"


def attachment_scores(task: Task, teacher: str | None, seed: int) -> dict[str, float]:
    """Each member's UAS with gold tags, and the ensemble's."""
    overrides = {"extras.raw": str(task.train.with_name("raw.txt")), TEACHER: teacher}
    system = load_system("green2012", gold_tags=True, overrides=overrides if teacher else {})
    nlp, gold = system.train(list(spacy_lowres.read(task.train)), seed=seed), task.gold()
    tagged = (Sentence(own.forms, cells={c: own.cells[c] for c in GIVEN_COLUMNS}) for own in gold)
    docs = list(nlp.pipe(to_docs(tagged, nlp.vocab)))
    heads = nlp.get_pipe("ensemble_parser").member_heads(docs) | {"SVM": Batch(docs).heads()}
    right = np.concatenate([sentence.heads for sentence in gold])
    return {name: 100 * float((own == right).mean()) for name, own in heads.items()}


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    arguments.add_argument("data", type=Path)
    arguments.add_argument("--runs", type=int, default=12)
    options = arguments.parse_args()
    task = Task(options.data / "treebanks" / "id_csui" / "train-100.conllu")
    results = [
        [attachment_scores(task, teacher, seed) for seed in range(options.runs)]
        for teacher in (None, "own", "ensemble")
    ]
    rows = {
        name: [np.mean([run[name] for run in runs]) for runs in results] for name in results[0][0]
    }
    print_table("UAS", ["No self-training", "Its own", "The ensemble's"], rows, digits=2)


if __name__ == "__main__":
    main()
