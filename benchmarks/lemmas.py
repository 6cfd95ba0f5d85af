"""Lemma accuracy on all words and on unknown ones, and how often a wrong lemma is invented.

    python -m benchmarks.lemmas DATA_FOLDER --work FOLDER

An invented lemma is neither the form, nor the form in lowercase, nor a lemma of the training file.
It shares its models with `benchmarks.peers`, and keeps those that it trains.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

import torch
from threadpoolctl import threadpool_limits

from spacy_lowres.evaluation.scores import score_sentences
from spacy_lowres.formats.sentence import Sentence

from .loop import cells_of, sentences_of
from .tables import print_table, size_columns, with_means
from .tasks import module_of, train_once, treebank_tasks


def figures(
    train: Sequence[Sentence], gold: Sequence[Sentence], predicted: Sequence[Sentence]
) -> dict[str, float]:
    """The table's rows, from 0 to 1."""
    scores = score_sentences(gold, predicted, {form for own in train for form in own.forms})
    forms, known = [form for own in gold for form in own.forms], set(cells_of(train, "lemma"))
    words = zip(forms, cells_of(gold, "lemma"), cells_of(predicted, "lemma"), strict=True)
    wrong = [(form, lemma) for form, right, lemma in words if right and lemma != right]
    invented = sum(
        lemma not in known and lemma not in (form, form.lower()) for form, lemma in wrong
    )
    return {
        "Accuracy": scores["lemma_acc"],
        "Accuracy on unknown words": scores["unknown_lemma_acc"],
        "Wrong and invented, of all words": invented / len(forms),
        "Invented, of the wrong lemmas": invented / max(len(wrong), 1),
    }


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path)
    arguments.add_argument("--work", type=Path, required=True)
    arguments.add_argument("--systems", nargs="+", default=["accurate", "fast"])
    options = arguments.parse_args()
    small, full = (
        [task for task in treebank_tasks(options.data, size) if any(cells_of(task.gold(), "lemma"))]
        for size in ("train-100", "train")
    )
    torch.set_num_threads(1)
    for system in options.systems:
        results = []
        for task in small + full:
            gold, folder = task.gold(), task.folder(options.work, system)
            with threadpool_limits(1):
                train_once(task, system, options.work)
                predicted, _ = module_of(system).annotate(folder, [own.forms for own in gold])
            results.append(figures(sentences_of(task.train), gold, predicted))
        rows = {name: with_means([100 * own[name] for own in results]) for name in results[0]}
        print_table(f"Lemmas, {system}", size_columns([task.language for task in small]), rows, 2)


if __name__ == "__main__":
    main()
