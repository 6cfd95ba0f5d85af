"""The time to gloss, merge and review an interlinear text in each format, at any size.

    python -m benchmarks.interlinear DATA_FOLDER [--words 1 4200 42000] [--formats elan cldf]

The text is the Uspanteko training file, repeated as needed. The model is a glosser trained on the
development file, so many of the text's words are new to it.
"""

import argparse
import logging
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

from spacy.language import Language

import spacy_lowres
from spacy_lowres.core.progress import logger
from spacy_lowres.editor.corpus import Corpus
from spacy_lowres.editor.session import Session
from spacy_lowres.formats.registry import read_sentences, write_sentences
from spacy_lowres.formats.sentence import Sentence

from .glossing import GLOSSER_ALONE
from .scaling import timed, up_to
from .tables import print_table

EXTENSIONS = {
    "toolbox": "sfm",
    "flextext": "flextext",
    "elan": "eaf",
    "cldf": "csv",
    "xlsx": "xlsx",
    "conllu": "conllu",
}


def jobs(nlp: Language, text: list[Sentence], format: str, folder: Path) -> dict[str, Callable]:
    """What to time, in order. Every other sentence of the file is still to be glossed."""
    source, glossed, merged = (folder / f"{name}.{EXTENSIONS[format]}" for name in "abc")
    half_done = (
        Sentence(own.forms, cells=own.cells if i % 2 else {}, comments=own.comments)
        for i, own in enumerate(text)
    )
    write_sentences(half_done, source, format)
    sessions: list[Session] = []

    def show_first() -> None:
        sessions[0].shown(sessions[0].corpus.entries[:1])

    return {
        "annotate": lambda: spacy_lowres.annotate(nlp, source, glossed),
        "merge": lambda: spacy_lowres.merge(source, glossed, merged),
        "review: open": lambda: sessions.append(Session(Corpus(source, None, {}, nlp), nlp)),
        "predict": show_first,
        "accept": lambda: sessions[0].accept(sessions[0].corpus.entries[0]),
    }


def seconds(nlp: Language, text: list[Sentence], format: str) -> dict[str, float]:
    with TemporaryDirectory() as folder:
        return {name: timed(job) for name, job in jobs(nlp, text, format, Path(folder)).items()}


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path)
    arguments.add_argument("--words", nargs="+", type=int, default=[1, 4200])
    arguments.add_argument("--formats", nargs="+", choices=EXTENSIONS, default=list(EXTENSIONS))
    options = arguments.parse_args()
    logger.setLevel(logging.ERROR)
    folder = options.data / "glossed" / "usp"
    nlp = spacy_lowres.train(folder / "dev.txt", overrides=GLOSSER_ALONE)
    corpus = list(read_sentences(folder / "train.txt", {}))
    for format in options.formats:
        seconds(nlp, corpus[:20], format)  # Imports its library, and compiles the loops.
    for n_words in options.words:
        text = list(up_to(n_words, cycle(corpus)))
        results = {format: seconds(nlp, text, format) for format in options.formats}
        rows = {format: list(own.values()) for format, own in results.items()}
        title = f"CPU s, {sum(map(len, text)):,} words"
        print_table(title, list(results[options.formats[0]]), rows, digits=3)


if __name__ == "__main__":
    main()
