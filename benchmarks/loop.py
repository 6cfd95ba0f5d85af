"""The annotation loop's figures, one part at a time.

    python -m benchmarks.loop DATA_FOLDER PART... --work FOLDER

It shares its models with `benchmarks.peers`, and keeps those that it trains.
"""

import argparse
import json
import random
from collections.abc import Callable, Iterable
from copy import deepcopy
from pathlib import Path
from statistics import mean

import numpy as np
import spacy
import torch
from spacy.language import Language
from spacy.vocab import Vocab
from threadpoolctl import threadpool_limits

import spacy_lowres
from spacy_lowres.annotation.selection import STRATEGIES
from spacy_lowres.core.words import BLANK, NO_HEAD
from spacy_lowres.documents.records import pipe_in_batches, to_docs, to_sentences
from spacy_lowres.evaluation.scores import score_sentences
from spacy_lowres.formats.sentence import Sentence
from spacy_lowres.tagging.tagset import feature_set

from .systems import lowres
from .tables import print_table
from .tasks import Task, train_once, treebank_tasks

Rows = dict[str, float]

GIVEN_SHARE = 0.3
CORRUPTED_SHARE = 0.03
TOP = 100
COLUMNS = ("lemma", "upos", "xpos", "feats", "deprel")


def sentences_of(path: Path) -> list[Sentence]:
    return list(to_sentences(spacy_lowres.read(path)))


def save(sentences: Iterable[Sentence], path: Path) -> Path:
    spacy_lowres.write(to_docs(sentences, Vocab()), path)
    return path


def model_of(task: Task, preset: str, work: Path) -> Language:
    train_once(task, preset, work)
    return spacy.load(task.folder(work, preset) / "model")


def remaining_sentences(task: Task) -> list[Sentence]:
    """Those of the full training file that `train-100` lacks."""
    known = {tuple(sentence.forms) for sentence in sentences_of(task.train)}
    full = sentences_of(task.train.with_stem("train"))
    return [sentence for sentence in full if tuple(sentence.forms) not in known]


def predict(nlp: Language, sentences: Iterable[Sentence]) -> list[Sentence]:
    return list(to_sentences(pipe_in_batches(nlp, to_docs(sentences, nlp.vocab))))


def scores_of(nlp: Language, gold: list[Sentence]) -> dict[str, float]:
    return score_sentences(gold, lowres.annotate_with(nlp, [own.forms for own in gold])[0])


def cells_of(sentences: list[Sentence], column: str) -> np.ndarray:
    """(N,) a column, in a form that is equal where the cells mean the same."""
    if column == "head":
        return np.array([head for sentence in sentences for head in sentence.heads])
    cells = (cell for sentence in sentences for cell in sentence.values(column))
    return np.fromiter(map(feature_set, cells) if column == "feats" else cells, dtype=object)


def partly_given(gold: list[Sentence]) -> list[Sentence]:
    """The sentences with a random `GIVEN_SHARE` of their cells."""
    chance, partial = random.Random(0), []
    for sentence in gold:
        heads = [head if chance.random() < GIVEN_SHARE else NO_HEAD for head in sentence.heads]
        cells = {
            column: [cell * (chance.random() < GIVEN_SHARE) for cell in sentence.cells[column]]
            for column in COLUMNS
        }
        partial.append(Sentence(sentence.forms, heads, cells))
    return partial


def given_cells(task: Task, options: argparse.Namespace) -> Rows:
    """Accuracy on the cells that were not given, with and without the others."""
    nlp, gold = model_of(task, options.preset, options.work), task.gold()
    partial = partly_given(gold)
    outputs = {
        "without": predict(nlp, (Sentence(sentence.forms) for sentence in gold)),
        "with": predict(nlp, deepcopy(partial)),
    }
    rows = {"Given cells changed": 0.0}
    for column in ("upos", "feats", "head", "deprel", "lemma", "xpos"):
        if column == "head":
            is_given = cells_of(partial, column) != NO_HEAD
        else:
            is_given = np.array([cell != BLANK for own in partial for cell in own.cells[column]])
        right = {
            name: cells_of(gold, column) == cells_of(own, column) for name, own in outputs.items()
        }
        rows["Given cells changed"] += (is_given & ~right["with"]).sum()
        if column not in ("lemma", "xpos"):  # Some treebanks have none.
            rows |= {
                f"{column}, {name}": 100 * own[~is_given].mean() for name, own in right.items()
            }
    return rows


def tags_only(task: Task, options: argparse.Namespace) -> Rows:
    """LAS before and after adding the other training sentences with their tags alone."""
    folder = task.folder(options.work, f"tags-only-{options.preset}")
    if not (folder / "model").exists():
        tagged = [
            Sentence(own.forms, cells={name: own.cells[name] for name in ("upos", "xpos", "feats")})
            for own in remaining_sentences(task)
        ]
        corpus = save([*sentences_of(task.train), *tagged], folder / "train.conllu")
        lowres.train(corpus, folder, preset=options.preset, seed=0)
    models = model_of(task, options.preset, options.work), spacy.load(folder / "model")
    before, after = (100 * scores_of(nlp, task.gold())["dep_las"] for nlp in models)
    return {"LAS, 100 trees": before, "LAS, with the tagged rest": after, "Gain": after - before}


def corrupt(task: Task, work: Path) -> tuple[Path, set[int]]:
    """The full training file with some UPOS tags swapped for others, and the lines of those."""
    sentences, chance = sentences_of(task.train.with_stem("train")), random.Random(0)
    tags = sorted({tag for sentence in sentences for tag in sentence.cells["upos"]})
    words = [(sentence, i) for sentence in sentences for i in range(len(sentence))]
    lines = set()
    for sentence, i in chance.sample(words, round(CORRUPTED_SHARE * len(words))):
        upos = sentence.cells["upos"]
        upos[i] = chance.choice([tag for tag in tags if tag != upos[i]])
        lines.add(sentence.lines[i])
    return save(sentences, task.folder(work, "audit") / "corrupted.conllu"), lines


def audit(task: Task, options: argparse.Namespace) -> Rows:
    """How many of the top findings are corrupted tags."""
    corpus, lines = corrupt(task, options.work)
    runner = spacy_lowres.Runner(options.work / "audit" / "runs")
    findings = spacy_lowres.audit(corpus, "fast", runner=runner)
    tags = [finding for finding in findings if finding.column in ("upos", "xpos", "feats")]
    rows = {"Tags corrupted": float(len(lines))}
    for title, own in {"all findings": findings, "tag findings": tags}.items():
        hits = [finding.column == "upos" and finding.line in lines for finding in own]
        rows[f"In the top {TOP} of {title}"] = sum(hits[:TOP])
    return rows | {"Found at any rank, %": 100 * sum(hits) / len(lines)}


def simulate(task: Task, strategy: str, seed: int, work: Path) -> dict[str, float]:
    """Annotate as many words again as `train-100` has, retrain, and score.

    A third of the remaining training sentences is held out, and the rest are the pool.
    """
    result = task.folder(work, "suggest") / f"{strategy}-{seed}.json"
    if not result.exists():
        start, rest = sentences_of(task.train), remaining_sentences(task)
        random.Random(seed).shuffle(rest)
        held_out, pool = rest[: len(rest) // 3], rest[len(rest) // 3 :]
        unseen = save((Sentence(own.forms) for own in pool), result.with_name("pool.conllu"))
        picks = spacy_lowres.suggest(
            model_of(task, "fast", work),
            unseen,
            words=sum(map(len, start)),
            exclude=to_docs(held_out, Vocab()),
            strategy=strategy,
            seed=seed,
        )
        gold = {tuple(sentence.forms): sentence for sentence in pool}
        annotated = [gold[tuple(pick.forms)] for pick in to_sentences(picks)]
        corpus = save([*start, *annotated], result.with_name("train.conllu"))
        nlp = spacy_lowres.train(corpus, "fast", seed=seed)
        scores = {"Words annotated": sum(map(len, annotated))}
        for part, sentences in {"held out": held_out, "test": task.gold()}.items():
            own = scores_of(nlp, sentences)
            scores[f"LAS, {part}"] = 100 * own["dep_las"]
            scores[f"Fine tag, {part}"] = 100 * own["fine_acc"]
        result.write_text(json.dumps(scores), encoding="utf-8")
    return json.loads(result.read_text(encoding="utf-8"))


def suggest(task: Task, options: argparse.Namespace) -> Rows:
    """Each strategy's scores, as the mean over the seeds."""
    rows = {}
    for strategy in STRATEGIES:
        results = [simulate(task, strategy, seed, options.work) for seed in range(options.seeds)]
        rows |= {f"{key}, {strategy}": mean(own[key] for own in results) for key in results[0]}
    return dict(sorted(rows.items()))


PARTS: dict[str, Callable[[Task, argparse.Namespace], Rows]] = {
    "given-cells": given_cells,
    "tags-only": tags_only,
    "audit": audit,
    "suggest": suggest,
}


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path)
    arguments.add_argument("parts", nargs="+", choices=PARTS)
    arguments.add_argument("--work", type=Path, required=True)
    arguments.add_argument("--preset", default="accurate", help="audit and suggest use fast")
    arguments.add_argument("--seeds", type=int, default=2, help="for suggest")
    arguments.add_argument("--languages", nargs="+", help="by default all")
    options = arguments.parse_args()
    tasks = treebank_tasks(options.data, "train-100", options.languages)
    torch.set_num_threads(1)
    with threadpool_limits(1):
        for part in options.parts:
            results = [PARTS[part](task, options) for task in tasks]
            rows = {key: [own[key] for own in results] for key in results[0]}
            rows = {key: [*values, mean(values)] for key, values in rows.items()}
            print_table(part, [*(task.language for task in tasks), "mean"], rows)


if __name__ == "__main__":
    main()
