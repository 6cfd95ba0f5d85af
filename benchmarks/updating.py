"""What spaCy's own training makes of our models: `nlp.update`, fine-tuning, and an NER beside ours.

    python -m benchmarks.updating DATA_FOLDER --work FOLDER [--jobs 2]

It shares its models with `benchmarks.peers`, and keeps those that it trains.
"""

import argparse
import random
from importlib.resources import files
from itertools import groupby
from pathlib import Path
from statistics import mean

import spacy
from joblib import Parallel, delayed, parallel_config
from spacy.cli.train import train as spacy_train
from spacy.language import Language
from spacy.tokens import Span
from spacy.util import fix_random_seed, load_config, minibatch

import spacy_lowres
from spacy_lowres.documents.corpus import as_examples

from .calibration import calibration_error, outcomes, words_only
from .loop import model_of
from .tables import print_table
from .tasks import Task, train_once, treebank_tasks

PRESET = "accurate"
EPOCHS, NER_STEPS = 30, 1000
CONFIGS = Path(str(files("spacy_lowres.configs")))
SMALL, FULL = "Trained on 100", "Trained on all"
EARLY, UPDATED, FINETUNED = "`nlp.update`, 3 epochs", "`nlp.update`, 30 epochs", "`spacy train`"


def update(small: Task, full: Task, work: Path) -> None:
    """The loop of spaCy's manual, on the model's own optimizer."""
    if (full.folder(work, "updated") / str(EPOCHS)).exists():
        return
    fix_random_seed(0)
    nlp = model_of(small, PRESET, work)
    examples = list(as_examples(spacy_lowres.read(full.train, nlp.vocab), nlp.vocab))
    optimizer = nlp.resume_training()
    full.folder(work, "updated").mkdir(parents=True, exist_ok=True)
    for epoch in range(1, EPOCHS + 1):
        random.shuffle(examples)
        for batch in minibatch(examples, 16):
            nlp.update(batch, sgd=optimizer, drop=0.1)
        if epoch in (3, EPOCHS):
            nlp.to_disk(full.folder(work, "updated") / str(epoch))


def finetune(small: Task, full: Task, work: Path) -> None:
    if not (output := full.folder(work, "finetuned")).exists():
        paths = {"paths.model": small.folder(work, PRESET) / "model", "paths.train": full.train}
        limits = {"training.max_epochs": EPOCHS, "training.max_steps": 0}
        spacy_train(
            CONFIGS / "finetune.cfg",
            output,
            overrides={k: str(v) for k, v in paths.items()} | limits,
        )


def train_with_ner(task: Task, work: Path) -> None:
    """Source all our components and add an NER, with spaCy's default settings for training."""
    if (output := task.folder(work, "with-ner")).exists():
        return
    output.mkdir(parents=True)
    docs = list(spacy_lowres.read(task.train))
    for doc in docs:
        runs = [list(run) for is_name, run in groupby(doc, lambda t: t.pos_ == "PROPN") if is_name]
        doc.ents = [Span(doc, run[0].i, run[-1].i + 1, "NAME") for run in runs]
    spacy_lowres.write(docs, output / "train.spacy")
    model, config = task.folder(work, PRESET) / "model", load_config(CONFIGS / f"{PRESET}.cfg")
    names = spacy.load(model).pipe_names
    config["nlp"]["pipeline"] = [*names, "ner"]
    config["components"] = {name: {"source": str(model)} for name in names}
    config["components"]["ner"] = {"factory": "ner"}
    config["training"] = {"seed": 0, "gpu_allocator": None, "max_steps": NER_STEPS}
    config.to_disk(output / "ner.cfg")
    spacy_train(output / "ner.cfg", output, overrides={"paths.train": str(output / "train.spacy")})


def measure(nlp: Language, task: Task) -> dict[str, float]:
    scores, gold = spacy_lowres.evaluate(nlp, task.test), task.gold()
    layers = outcomes(nlp, gold, words_only(gold))
    errors = {layer: calibration_error(*own) for layer, own in layers.items()}
    return {"LAS": 100 * scores["dep_las"], "Fine tag": 100 * scores["fine_acc"]} | errors


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path)
    arguments.add_argument("--work", type=Path, required=True)
    arguments.add_argument("--jobs", type=int, default=1, help="trainings at once")
    arguments.add_argument("--languages", nargs="+", help="by default all")
    options = arguments.parse_args()
    work = options.work
    small, full = (
        treebank_tasks(options.data, size, options.languages) for size in ("train-100", "train")
    )
    pairs, named = list(zip(small, full, strict=True)), [small[0], full[0]]
    with parallel_config("loky", inner_max_num_threads=1):
        run = Parallel(options.jobs, batch_size=1)
        run(delayed(train_once)(task, PRESET, work) for task in (*full, *small))
        jobs = [delayed(way)(*pair, work) for way in (update, finetune) for pair in pairs]
        run([*(delayed(train_with_ner)(task, work) for task in named), *jobs])

    folders = {
        SMALL: [task.folder(work, PRESET) / "model" for task in small],
        EARLY: [task.folder(work, "updated") / "3" for task in full],
        UPDATED: [task.folder(work, "updated") / str(EPOCHS) for task in full],
        FINETUNED: [task.folder(work, "finetuned") / "model-last" for task in full],
        FULL: [task.folder(work, PRESET) / "model" for task in full],
    }
    results = {
        name: [measure(spacy.load(folder), task) for folder, task in zip(own, full, strict=True)]
        for name, own in folders.items()
    }
    columns = [*(task.language for task in full), "mean"]
    for key in ("LAS", "Fine tag"):
        rows = {name: [scores[key] for scores in own] for name, own in results.items()}
        for name in (UPDATED, FINETUNED):
            ends = zip(rows[SMALL], rows[name], rows[FULL], strict=True)
            rows[f"% of the gap, {name}"] = [100 * (b - a) / (c - a) for a, b, c in ends]
        print_table(key, columns, {name: [*own, mean(own)] for name, own in rows.items()})
    layers = ["upos", "xpos", "feats", "lemma", "head", "deprel"]
    rows = {
        name: [mean(scores[layer] for scores in own if layer in scores) for layer in layers]
        for name, own in results.items()
    }
    print_table("Calibration error", layers, rows)
    rows = {
        title: [measure(spacy.load(t.folder(work, system) / name), t)["LAS"] for t in named]
        for title, system, name in (
            ("Before", PRESET, "model"),
            ("After", "with-ner", "model-last"),
        )
    }
    print_table("LAS beside an NER", [task.name for task in named], rows, digits=2)


if __name__ == "__main__":
    main()
