"""Stock spaCy: the `efficiency` config, stopped early on every tenth training sentence."""

from pathlib import Path

import spacy
from spacy.cli.init_config import init_config
from spacy.cli.train import train as spacy_train
from spacy.tokens import DocBin
from spacy.training.converters import conllu_to_docs

from spacy_lowres.formats.sentence import Sentence

from .lowres import annotate_with


def train(corpus: Path, folder: Path) -> None:
    docs = list(conllu_to_docs(corpus.read_text(encoding="utf-8"), n_sents=1, no_print=True))
    DocBin(docs=[doc for i, doc in enumerate(docs) if i % 10]).to_disk(folder / "train.spacy")
    DocBin(docs=docs[::10]).to_disk(folder / "dev.spacy")
    pipeline = ["morphologizer", "trainable_lemmatizer", "parser"]
    init_config(lang="xx", pipeline=pipeline, optimize="efficiency").to_disk(folder / "config.cfg")
    overrides = {
        "paths.train": str(folder / "train.spacy"),
        "paths.dev": str(folder / "dev.spacy"),
        "corpora.train.gold_preproc": True,
        "corpora.dev.gold_preproc": True,
        "components.parser.min_action_freq": 1,
        "training.max_steps": 1000 if len(docs) <= 100 else 3000,
    }
    spacy_train(folder / "config.cfg", folder, overrides=overrides)


def annotate(folder: Path, texts: list[list[str]]) -> tuple[list[Sentence], float]:
    return annotate_with(spacy.load(folder / "model-best"), texts)
