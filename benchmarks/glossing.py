"""Glossing on the corpora of the 2023 SIGMORPHON shared task, from words and translations alone.

python -m benchmarks.glossing DATA_FOLDER [--split dev] [--languages git lez]
"""

import argparse
import unicodedata
from collections import defaultdict
from pathlib import Path
from time import process_time
from typing import NamedTuple

import numpy as np

from spacy_lowres.core.words import BLANK, Words, commonest, strings
from spacy_lowres.glossing.glosser import Analysis, Glosser, Tiers

from .calibration import calibration_error
from .tables import print_table

LANGUAGES = ("ddo", "git", "lez", "nyb", "usp")
# What some of the files have in the place of a translation.
MISSING = "nan"


class Corpus(NamedTuple):
    words: Words
    tiers: Tiers
    translations: list[str]


def read(path: Path, n_sentences: int | None = None) -> Corpus:
    """Read backslash tiers. Words are what spaces part, as in the shared task."""
    blocks = (
        unicodedata.normalize("NFC", path.read_text("utf-8")).strip().split("\n\n")[:n_sentences]
    )
    records = [{line[1]: line[3:] for line in block.split("\n") if line} for block in blocks]
    words = Words.from_sentences([record["t"].split() for record in records])
    tiers = [strings(c for record in records for c in record.get(m, "").split()) for m in "mgp"]
    translations = [record.get("l", MISSING) for record in records]
    translations = [BLANK if text == MISSING else text for text in translations]
    return Corpus(words, Tiers(*(tier if len(tier) else None for tier in tiers)), translations)


def commonest_glosses(train: Corpus, words: Words) -> np.ndarray:
    """Each word's commonest gloss in training, whatever its case and the punctuation on it."""
    seen = defaultdict(list)
    for form, gloss in zip(train.words.forms, train.tiers.glosses, strict=True):
        seen[plain(form)].append(gloss)
    return strings(commonest(seen[plain(form)], BLANK) for form in words.types)[words.type_ids]


def plain(form: str) -> str:
    return form.lower().strip('.,;:!?"«»“”()') or form


def column(analyses: list[list[Analysis]], field: str) -> np.ndarray:
    """A field of each word's best analysis. Punctuation that has none stays blank."""
    blank = Analysis(BLANK, BLANK, BLANK, (), 0.0)
    return np.array([getattr(own[0] if own else blank, field) for own in analyses])


def measure(folder: Path, split: str) -> dict[str, float]:
    train, test = read(folder / "train.txt"), read(folder / f"{split}.txt")
    few = read(folder / "train.txt", 10)
    Glosser.fit(*few).analyses(few.words, few.translations)  # Compiles the loops.
    start = process_time()
    glosser = Glosser.fit(*train)
    trained = process_time()
    analyses = glosser.analyses(test.words, test.translations)
    finished = process_time()
    untranslated = glosser.analyses(test.words)
    segmented = glosser.analyses(test.words, test.translations, given=Tiers(test.tiers.morphemes))
    gold = test.tiers.glosses
    is_right = column(analyses, "gloss") == gold
    return {
        "Each word's commonest analysis": 100
        * np.mean(commonest_glosses(train, test.words) == gold),
        "Ours": 100 * is_right.mean(),
        "Ours with no translation": 100 * np.mean(column(untranslated, "gloss") == gold),
        "Ours with the morphemes given": 100 * np.mean(column(segmented, "gloss") == gold),
        "Words with all their morphemes right": 100
        * np.mean(column(analyses, "morphemes") == test.tiers.morphemes),
        "Calibration error, %": calibration_error(column(analyses, "prob"), is_right),
        "Words a second": len(test.words) / (finished - trained),
        "Training, CPU seconds": trained - start,
    }


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path)
    arguments.add_argument("--split", choices=("dev", "test"), default="test")
    arguments.add_argument("--languages", nargs="+", default=LANGUAGES)
    options = arguments.parse_args()
    results = [measure(options.data / "glossed" / own, options.split) for own in options.languages]
    rows = {name: [result[name] for result in results] for name in results[0]}
    print_table(f"Word gloss accuracy, {options.split}", options.languages, rows)


if __name__ == "__main__":
    main()
