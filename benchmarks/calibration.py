"""How far each layer's probabilities are from the share of its predictions that are right.

    python -m benchmarks.calibration DATA_FOLDER --work FOLDER

It shares its models with `benchmarks.peers`, and keeps those that it trains.
"""

import argparse
import random
from collections.abc import Callable
from pathlib import Path
from statistics import mean

import numpy as np
import torch
from spacy.language import Language
from threadpoolctl import threadpool_limits

from spacy_lowres.annotation.analyses import analyses_of
from spacy_lowres.core.layers import PREDICTED
from spacy_lowres.core.words import BLANK, NO_HEAD
from spacy_lowres.documents.records import to_docs
from spacy_lowres.documents.user_data import GIVEN
from spacy_lowres.formats.sentence import Sentence

from .loop import cells_of, model_of, partly_given, save, sentences_of
from .tables import print_table
from .tasks import Task, treebank_tasks

BINS = 10
CHUNK_CORPORA = ("te_ltrc", "ur_udtb")
FINE_TAG = "fine tag"


def words_only(gold: list[Sentence]) -> list[Sentence]:
    return [Sentence(sentence.forms) for sentence in gold]


def with_main_tags(gold: list[Sentence]) -> list[Sentence]:
    column = "upos" if all(cells_of(gold, "upos")) else "xpos"
    return [Sentence(own.forms, cells={column: list(own.cells[column])}) for own in gold]


INPUTS: dict[str, Callable[[list[Sentence]], list[Sentence]]] = {
    "Words alone": words_only,
    "UPOS or the one tag given": with_main_tags,
    "30% of the cells given": partly_given,
}


def outcomes(
    nlp: Language, gold: list[Sentence], inputs: list[Sentence]
) -> dict[str, tuple[np.ndarray, np.ndarray]]:
    """For each layer, the probabilities of the cells that were filled, and which are right."""
    docs = list(nlp.pipe(to_docs(inputs, nlp.vocab)))
    analyses = list(analyses_of(docs))
    predicted, layers = [analysis.sentence for analysis in analyses], {}
    for name in PREDICTED:
        probs = np.concatenate([own.get(name, [GIVEN] * len(words)) for words, own in analyses])
        cells = np.array([cell for sentence in gold for cell in sentence.values(name)], object)
        is_known = (cells != BLANK) & (cells != NO_HEAD)
        # A treebank may give XPOS only to some kinds of word, and then a blank is an answer too.
        is_scored = (probs != GIVEN) & (is_known.any() if name == "xpos" else is_known)
        layers[name] = probs, cells_of(gold, name) == cells_of(predicted, name), is_scored
    (_, upos, has_upos), (_, feats, has_feats) = layers["upos"], layers["feats"]
    probs = np.array([token._.lowres_tag_prob for doc in docs for token in doc], dtype=float)
    layers[FINE_TAG] = probs, upos & feats, has_upos & has_feats
    return {
        name: (probs[rows], right[rows])
        for name, (probs, right, rows) in layers.items()
        if rows.any()
    }


def calibration_error(probs: np.ndarray, is_right: np.ndarray) -> float:
    """The expected calibration error over equal bins of probability, in points."""
    bins = (probs * BINS).astype(int).clip(max=BINS - 1)
    return 100 * np.abs(np.bincount(bins, probs - is_right)).sum() / len(probs)


def chunk_task(corpus: Path, work: Path) -> Task:
    """100 of a corpus's sentences, drawn as those of the treebanks were."""
    sentences, folder = sentences_of(corpus / "train.tsv"), work / "samples" / corpus.name
    drawn = sorted(random.Random(1).sample(range(len(sentences)), 100))
    save(sentences_of(corpus / "test.tsv"), folder / "test.tsv")
    return Task(save((sentences[i] for i in drawn), folder / "train-100.tsv"))


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path)
    arguments.add_argument("--work", type=Path, required=True)
    arguments.add_argument("--system", default="accurate", help="a preset, or crf_tagger")
    arguments.add_argument("--full", action="store_true", help="train on all the sentences")
    options = arguments.parse_args()
    tasks = treebank_tasks(options.data, "train" if options.full else "train-100")
    for corpus in (options.data / "tagged" / name for name in CHUNK_CORPORA):
        tasks.append(
            Task(corpus / "train.tsv") if options.full else chunk_task(corpus, options.work)
        )
    errors: dict[str, dict[str, dict[str, float]]] = {title: {} for title in INPUTS}
    torch.set_num_threads(1)
    with threadpool_limits(1):
        for task in tasks:
            nlp, gold = model_of(task, options.system, options.work), task.gold()
            for title, inputs in INPUTS.items():
                for layer, own in outcomes(nlp, gold, inputs(gold)).items():
                    errors[title].setdefault(layer, {})[task.name] = calibration_error(*own)
    for title, layers in errors.items():
        rows = {
            layer: [*(own.get(task.name, np.nan) for task in tasks), mean(own.values())]
            for layer, own in layers.items()
        }
        print_table(title, [*(task.train.parent.name for task in tasks), "mean"], rows)


if __name__ == "__main__":
    main()
