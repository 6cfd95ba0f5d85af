"""A model's scores on a test file whose capitals are changed in several ways.

python -m benchmarks.spelling MODEL TEST_FILE
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import spacy

import spacy_lowres
from spacy_lowres.documents.records import to_sentences
from spacy_lowres.evaluation.scores import score_sentences

from .systems import lowres
from .tables import print_table

WAYS: dict[str, Callable[[str], str]] = {
    "As in the treebank": str,
    "ALL IN CAPITALS": str.upper,
    "all in lowercase": str.lower,
    "A Capital On Each Word": lambda form: form[0].upper() + form[1:],
}
METRICS = {"fine_acc": "Fine tag", "lemma_acc": "Lemma", "dep_las": "LAS"}


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("model", type=Path)
    arguments.add_argument("test", type=Path)
    options = arguments.parse_args()
    nlp, gold = spacy.load(options.model), list(to_sentences(spacy_lowres.read(options.test)))
    rows = {}
    for name, retype in WAYS.items():
        retyped = [replace(own, forms=list(map(retype, own.forms))) for own in gold]
        predicted, _ = lowres.annotate_with(nlp, [own.forms for own in retyped])
        scores = score_sentences(retyped, predicted)
        rows[name] = [100 * scores[metric] for metric in METRICS]
    print_table("Text", list(METRICS.values()), rows, digits=2)


if __name__ == "__main__":
    main()
