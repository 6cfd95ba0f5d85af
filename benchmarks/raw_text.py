"""Scores from raw text beside UDPipe's, the cost of segmenting, and the output's validity.

    python -m benchmarks.raw_text DATA_FOLDER --work FOLDER

It prints a table for the treebanks, and one for the corpora in `segmentation/`, whose spaces do not
mark the words. It shares its models with `benchmarks.peers`.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path
from time import process_time

import spacy
import torch
from threadpoolctl import threadpool_limits

import spacy_lowres
from spacy_lowres.evaluation.scores import score_sentences

from .systems import udpipe
from .tables import print_table, size_columns, with_means
from .tasks import UDPIPE_TOKENIZER, Task, segmentation_tasks, train_once, treebank_tasks

PRESET = "accurate"
SCORES = {"token_f": "Tokens", "word_f": "Words", "sents_f": "Sentences", "dep_las": "LAS"}
SENTENCES_A_TEXT = 10


def segmenting_share(model: Path, sentences: list[str]) -> float:
    """The tokenizer's and the senter's share of the pipeline's CPU time, in per cent."""
    nlp = spacy.load(model)
    nlp("Warm up. Go.")
    groups = range(0, len(sentences), SENTENCES_A_TEXT)
    texts = [" ".join(sentences[i : i + SENTENCES_A_TEXT]) for i in groups]
    start = process_time()
    docs = list(nlp.get_pipe("lowres_senter").pipe(map(nlp.tokenizer, texts)))
    segmented = process_time()
    list(nlp.pipe(docs, disable=["lowres_senter"]))
    return 100 * (segmented - start) / (process_time() - start)


def is_valid(model: Path, text: str) -> bool:
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, "text.txt"), Path(folder, "output.conllu")
        source.write_text(text, encoding="utf-8")
        spacy_lowres.annotate(model, source, output, format="text")
        validator = [sys.executable, "-m", "udtools.cli", "--lang", "ud", "--level", "2"]
        return subprocess.run([*validator, output], capture_output=True).returncode == 0


def measure(task: Task, work: Path) -> dict:
    for system in (PRESET, "udpipe", UDPIPE_TOKENIZER):
        train_once(task, system, work)
    model, gold = task.folder(work, PRESET) / "model", task.gold()
    sentences = [sentence.text() for sentence in gold]
    text = " ".join(sentences)
    folders = task.folder(work, "udpipe"), task.folder(work, UDPIPE_TOKENIZER)
    return {
        "udpipe": score_sentences(gold, udpipe.annotate_text(*folders, text), raw_text=True),
        PRESET: spacy_lowres.evaluate(model, task.test, raw_text=True),
        "share": segmenting_share(model, sentences),
        "is_valid": is_valid(model, text),
    }


def table_rows(results: list[dict]) -> dict[str, list[float]]:
    rows = {
        f"{title}, {system}": [100 * result[system][key] for result in results]
        for key, title in SCORES.items()
        for system in ("udpipe", PRESET)
    }
    return rows | {"Segmenting, % of our time": [result["share"] for result in results]}


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path)
    arguments.add_argument("--work", type=Path, required=True)
    options = arguments.parse_args()
    small, full = (treebank_tasks(options.data, size) for size in ("train-100", "train"))
    unspaced = segmentation_tasks(options.data)
    torch.set_num_threads(1)
    with threadpool_limits(1):
        results = [measure(task, options.work) for task in (*small, *full)]
        unspaced_results = [measure(task, options.work) for task in unspaced]

    rows = {name: with_means(values) for name, values in table_rows(results).items()}
    print_table("F1", size_columns([task.language for task in full]), rows, digits=2)
    if unspaced:
        columns = [f"{task.language} 100" for task in unspaced]
        print_table("F1", columns, table_rows(unspaced_results), digits=2)
    results += unspaced_results
    n_valid = sum(result["is_valid"] for result in results)
    print(f"\n{n_valid} of {len(results)} outputs pass the UD validator at level 2.")


if __name__ == "__main__":
    main()
