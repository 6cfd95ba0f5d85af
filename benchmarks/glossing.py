"""Glossing on the corpora of the 2023 SIGMORPHON shared task, from words and translations alone.

python -m benchmarks.glossing DATA_FOLDER [--split dev] [--languages git lez] [--tags]

The glosses are scored as the shared task scores them: in the Toolbox file that `annotate` writes,
item by item between the spaces.
"""

import argparse
import logging
import re
import tempfile
import unicodedata
from collections import defaultdict
from pathlib import Path
from statistics import median
from time import process_time
from xml.sax.saxutils import escape

import numpy as np
import spacy
from spacy.language import Language

import spacy_lowres
from spacy_lowres.core.words import BLANK, commonest, strings
from spacy_lowres.documents.records import words_only
from spacy_lowres.glossing.tiers import read_tiers

from .calibration import calibration_error
from .tables import print_table

LANGUAGES = ("ddo", "git", "lez", "nyb", "usp")
GLOSSER_ALONE = {
    "nlp.pipeline": ["lowres_glosser"],
    "nlp.tokenizer": {"@tokenizers": "spacy.Tokenizer.v1"},
}
_TURNS = 5


def records_of(path: Path) -> list[str]:
    return re.split(r"\n\s*\n", path.read_text("utf-8").strip())


def items(path: Path, marker: str) -> np.ndarray:
    """A tier's item for each word. A record whose tier has too few or too many is all wrong."""
    found = []
    for record in records_of(path):
        lines = unicodedata.normalize("NFC", record).split("\n")
        tiers = {line[1:2]: line[2:].split() for line in lines}
        own = tiers.get(marker, [])
        found += own if len(own) == len(tiers["t"]) else [BLANK] * len(tiers["t"])
    return strings(found)


def annotated(nlp: Language, gold: Path, markers: str, folder: Path) -> Path:
    """Annotate a copy of the file that has only those tiers."""
    lines = gold.read_text("utf-8").split("\n")
    source, output = folder / "covered.sfm", folder / f"{markers}.sfm"
    source.write_text("\n".join(line for line in lines if line[1:2] in markers), "utf-8")
    spacy_lowres.annotate(nlp, source, output, force=True)
    return output


def commonest_glosses(train: Path, test: Path) -> np.ndarray:
    """Each word's commonest gloss in training, whatever its case and the punctuation on it."""
    seen = defaultdict(list)
    for form, gloss in zip(items(train, "t"), items(train, "g"), strict=True):
        seen[plain(form)].append(gloss)
    return strings(commonest(seen[plain(form)], BLANK) for form in items(test, "t"))


def plain(form: str) -> str:
    return form.lower().strip('.,;:!?"«»“”()') or form


def accuracy(predicted: Path, gold: Path, marker: str = "g") -> float:
    return 100 * float(np.mean(items(predicted, marker) == items(gold, marker)))


def calibration(nlp: Language, test: Path) -> float:
    gold = list(spacy_lowres.read(test, nlp.vocab))
    predicted = nlp.pipe(words_only(doc, nlp.vocab) for doc in gold)
    cells = [
        (ours._.lowres_gloss_prob, ours._.lowres_gloss == right._.lowres_gloss)
        for docs in zip(predicted, gold, strict=True)
        for ours, right in zip(*docs, strict=True)
        if right._.lowres_gloss
    ]
    return calibration_error(*map(np.array, zip(*cells, strict=True)))


def words_a_second(model: Path, test: Path) -> float:
    """Through `nlp.pipe`. The model is loaded for each turn, so that its caches start empty."""
    seconds = []
    for _ in range(_TURNS):
        nlp = spacy.load(model)
        docs = [words_only(doc, nlp.vocab) for doc in spacy_lowres.read(test, nlp.vocab)]
        start = process_time()
        list(nlp.pipe(docs))
        seconds.append(process_time() - start)
    return len(items(test, "t")) / median(seconds)


def measure(train: Path, test: Path, folder: Path) -> dict[str, float]:
    few = list(spacy_lowres.read(train))[:10]
    list(spacy_lowres.train(few, overrides=GLOSSER_ALONE).pipe(["Compile the loops."]))
    start = process_time()
    nlp = spacy_lowres.train(train, overrides=GLOSSER_ALONE)
    seconds = process_time() - start
    nlp.to_disk(folder / "model")
    output = annotated(nlp, test, "tl", folder)
    return {
        "Each word's commonest analysis": 100
        * np.mean(commonest_glosses(train, test) == items(test, "g")),
        "Ours": accuracy(output, test),
        "Ours with no translation": accuracy(annotated(nlp, test, "t", folder), test),
        "Ours with the morphemes given": accuracy(annotated(nlp, test, "tml", folder), test),
        "Words with all their morphemes right": accuracy(output, test, "m"),
        "Calibration error, %": calibration(nlp, test),
        "Words a second": words_a_second(folder / "model", test),
        "Training, CPU seconds": seconds,
    }


def measure_dictionary(train: Path, test: Path, folder: Path) -> dict[str, list[float]]:
    """Train on the first tenth of a corpus, with the stems of the rest as a LIFT dictionary."""
    records = records_of(train)
    tenth, rest, lift = folder / "tenth.sfm", folder / "rest.sfm", folder / "stems.lift"
    tenth.write_text("\n\n".join(records[: len(records) // 10]), "utf-8")
    rest.write_text("\n\n".join(records[len(records) // 10 :]), "utf-8")
    morphs = (m for word in map(read_tiers, items(rest, "m"), items(rest, "g")) for m in word)
    # By the Leipzig rules, the glosses of affixes are in capitals.
    stems = sorted({(m.form, m.gloss) for m in morphs if m.form and m.gloss != m.gloss.upper()})
    entries = (
        f'<entry><lexical-unit><form lang="qaa"><text>{escape(form)}</text></form></lexical-unit>'
        f'<sense><gloss lang="en"><text>{escape(gloss)}</text></gloss></sense></entry>'
        for form, gloss in stems
    )
    lift.write_text(f"<lift>{''.join(entries)}</lift>", "utf-8")
    rows = {}
    for name, lexicon in {"No dictionary": None, f"{len(stems):,} stems": lift}.items():
        nlp = spacy_lowres.train(tenth, lexicon=lexicon, overrides=GLOSSER_ALONE)
        rows[name] = [accuracy(annotated(nlp, test, tiers, folder), test) for tiers in ("tl", "t")]
    return rows


def measure_tags(train: Path, test: Path, folder: Path) -> dict[str, list[float]]:
    """The default pipeline on a corpus whose tags are those of its morphemes joined."""
    nlp, rows = spacy_lowres.train(train), {}
    for name, disabled in {"The taggers alone": ["lowres_glosser"], "With the glosser": []}.items():
        with nlp.select_pipes(disable=disabled):
            outputs = [annotated(nlp, test, tiers, folder) for tiers in ("tl", "t")]
        rows[name] = [accuracy(output, test, "p") for output in outputs]
    return rows | {"Glosses": [accuracy(output, test) for output in outputs]}


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path)
    arguments.add_argument("--split", choices=("dev", "test"), default="test")
    arguments.add_argument("--languages", nargs="*", default=LANGUAGES)
    arguments.add_argument("--tags", action="store_true", help="train the taggers on usp too")
    options = arguments.parse_args()
    logging.getLogger("spacy_lowres").setLevel(logging.ERROR)

    def files(language: str) -> list[Path]:
        return [options.data / "glossed" / language / f"{n}.txt" for n in ("train", options.split)]

    columns = "With translations", "Without"
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if results := [measure(*files(language), folder) for language in options.languages]:
            rows = {row: [result[row] for result in results] for row in results[0]}
            print_table(f"Word gloss accuracy, {options.split}", options.languages, rows)
        if "ddo" in options.languages:
            print_table("A tenth of ddo", columns, measure_dictionary(*files("ddo"), folder))
        if options.tags:
            print_table("Tag accuracy on usp", columns, measure_tags(*files("usp"), folder))


if __name__ == "__main__":
    main()
