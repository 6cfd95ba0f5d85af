"""Our own presets."""

from pathlib import Path
from time import process_time

import spacy
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

import spacy_lowres
from spacy_lowres.documents.records import to_sentences
from spacy_lowres.formats.sentence import Sentence


def train(corpus: Path, folder: Path, *, preset: str, seed: int, extra: str = "") -> None:
    raw, texts = corpus.with_name("raw.txt"), sorted(corpus.parent.glob("raw*.txt"))
    donor = {"donor": sorted(corpus.parent.glob("donor-*.conllu"))}
    encoder = {"encoder": "FacebookAI/xlm-roberta-base"}
    distill = encoder | {"distill": True}
    extras = {
        "": {},
        "raw": {"raw": raw},
        "donor": donor,
        "unrelated": {"donor": corpus.parent.with_name("id_csui") / "train.conllu"},
        "encoder": encoder,
        "distill": distill | {"raw": texts},
        "distill-less": distill | {"raw": raw},
        "distill-least": distill | {"raw": raw, "overrides": {"extras.max_raw_words": 4000}},
        "distill-donor": distill | donor | {"raw": texts},
        "distill-ensemble": {"distill": True, "raw": texts},
    }
    spacy_lowres.train(corpus, preset, seed=seed, **extras[extra]).to_disk(folder / "model")


def train_crf_tagger(corpus: Path, folder: Path) -> None:
    """That component alone, with its defaults."""
    nlp = spacy.blank("xx")
    nlp.add_pipe("crf_tagger")
    docs = list(spacy_lowres.read(corpus, nlp.vocab))
    nlp.initialize(lambda: [Example(doc, doc) for doc in docs])
    nlp.to_disk(folder / "model")


def gold_word_docs(nlp: Language, texts: list[list[str]]) -> list[Doc]:
    return [
        Doc(nlp.vocab, words=forms, sent_starts=[True] + [False] * (len(forms) - 1))
        for forms in texts
    ]


def annotate_with(nlp: Language, texts: list[list[str]]) -> tuple[list[Sentence], float]:
    """The analyses, and the CPU seconds of `nlp.pipe`. Compiled code is warm, word caches cold."""
    list(nlp.pipe(gold_word_docs(nlp, [["warm", "up", "."], ["go"]])))
    docs = gold_word_docs(nlp, texts)
    start = process_time()
    docs = list(nlp.pipe(docs))
    seconds = process_time() - start
    return list(to_sentences(docs)), seconds


def annotate(folder: Path, texts: list[list[str]]) -> tuple[list[Sentence], float]:
    return annotate_with(spacy.load(folder / "model"), texts)
