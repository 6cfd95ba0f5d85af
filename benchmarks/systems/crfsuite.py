"""CRFsuite on whole fine tags: Steimel et al.'s features and 15 perceptron passes."""

from pathlib import Path
from time import process_time

import pycrfsuite
import sklearn_crfsuite

import spacy_lowres
from spacy_lowres.documents.records import to_sentences
from spacy_lowres.formats.sentence import Sentence
from spacy_lowres.tagging.features import SteimelFeatures


def _items(forms: list[str]) -> list[list[str]]:
    features, padded = SteimelFeatures(), ["<edge>", *forms, "<edge>"]
    return [
        [
            f"{offset}:{name}"
            for offset in features.offsets
            for name in features.describe(padded[i + offset], offset)
        ]
        for i in range(1, len(forms) + 1)
    ]


def _labels(sentence: Sentence) -> list[str]:
    cells = zip(*(sentence.cells[column] for column in ("upos", "xpos", "feats")), strict=True)
    return [f"{upos}\t\t{feats}" if upos else f"\t{xpos}\t" for upos, xpos, feats in cells]


def train(corpus: Path, folder: Path, passes: int = 15) -> None:
    sentences = list(to_sentences(spacy_lowres.read(corpus)))
    crf = sklearn_crfsuite.CRF(
        "ap", max_iterations=passes, model_filename=str(folder / "model.crfsuite")
    )
    crf.fit([_items(sentence.forms) for sentence in sentences], list(map(_labels, sentences)))


def annotate(folder: Path, texts: list[list[str]]) -> tuple[list[Sentence], float]:
    tagger = pycrfsuite.Tagger()
    tagger.open(str(folder / "model.crfsuite"))
    start = process_time()
    tagged = [tagger.tag(_items(forms)) for forms in texts]
    seconds = process_time() - start
    sentences = []
    for forms, labels in zip(texts, tagged, strict=True):
        columns = map(list, zip(*(label.split("\t") for label in labels), strict=True))
        sentences.append(
            Sentence(forms, cells=dict(zip(("upos", "xpos", "feats"), columns, strict=True)))
        )
    return sentences, seconds
