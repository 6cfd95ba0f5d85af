"""How quickly the review page answers, and how many edits its predicting again saves.

    python -m benchmarks.review DATA_FOLDER --work FOLDER [--parts speed edits]

It shares its models with `benchmarks.peers`. The speed part needs Chromium and an idle machine.
"""

import argparse
import tempfile
from itertools import cycle, islice
from pathlib import Path
from time import perf_counter

import numpy as np
import spacy
from spacy.language import Language

import spacy_lowres
from scripts.browser import chromium
from spacy_lowres.annotation.corrections import cells_of
from spacy_lowres.documents.records import to_sentences
from spacy_lowres.editor.corpus import Corpus
from spacy_lowres.editor.drafts import Cell, Draft
from spacy_lowres.editor.prediction import predicted
from spacy_lowres.editor.review import serving
from spacy_lowres.editor.session import Session
from spacy_lowres.formats.registry import write_sentences
from spacy_lowres.formats.sentence import Sentence

from .tables import print_table
from .tasks import Task, train_once, treebank_tasks

N_SENTENCES, N_EDITS = 5000, 40
GLOSSED = ("ddo", "usp")
GLOSSED_TRAINING_SENTENCES = 500
GLOSSES = ["morphemes", "morpheme_glosses"]
TREES = ["upos", "xpos", "feats", "lemma", "head", "deprel"]
# The milliseconds from a key's going down until the page next shows a sentence.
_TIMER = """() => {
    window.times = [];
    let start;
    addEventListener("keydown", () => { start = performance.now(); }, true);
    document.addEventListener("sentence", () => times.push(performance.now() - start));
}"""


def blanked(sentence: Sentence) -> Sentence:
    """Its words and its translation."""
    return Sentence(sentence.forms, comments=sentence.comments)


def speed(nlp: Language, gold: list[Sentence]) -> list[float]:
    """Seconds to open, then the median and the slowest milliseconds to edit and to accept."""
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        path, page = Path(folder, "corpus.conllu"), browser.new_page()
        # The sentences to edit are left to the model. So is every other one after them, so that
        # ranking goes on during the edits.
        sentences = enumerate(islice(cycle(gold), N_SENTENCES))
        corpus = (own if i % 2 and i > N_EDITS else blanked(own) for i, own in sentences)
        write_sentences(corpus, path, "conllu")
        predicted(nlp, [Draft(blanked(gold[0]))], TREES)
        start = perf_counter()
        with serving(Session(Corpus(path, None, {}, nlp), nlp)) as address:
            page.goto(address)
            page.wait_for_selector("#commands button")
            seconds = perf_counter() - start
            page.evaluate(_TIMER)
            for i in range(N_EDITS):
                page.locator('.head[data-word="0"]').click()
                page.keyboard.type("0\n")
                page.wait_for_function("n => times.length >= n", arg=3 * i + 1)
                page.keyboard.press("Control+Enter")  # It shows this sentence, and then the next.
                page.wait_for_function("n => times.length >= n", arg=3 * i + 3)
            edits, _, accepts = np.reshape(page.evaluate("times"), (-1, 3)).T
    return [seconds, np.median(edits), edits.max(), np.median(accepts), accepts.max()]


def errors(draft: Draft, gold: Sentence, layers: list[str]) -> dict[Cell, str]:
    """The right value of each wrong cell that a person has not set, from the first word on."""
    columns = {name: (cells_of(draft.sentence, name), cells_of(gold, name)) for name in layers}
    return {
        (name, word): right[word]
        for word in range(len(gold))
        for name, (own, right) in columns.items()
        if own[word] != right[word] and (right[word] or name == "feats")
    }


def edits_needed(nlp: Language, gold: list[Sentence], layers: list[str]) -> list[float]:
    """Edits for each 100 words: with one prediction, and with another after each edit."""
    layers = [name for name in layers if any(sentence.has(name) for sentence in gold)]
    pending, counts = [(Draft(blanked(own)), own) for own in gold], []
    n_at_first = None
    while pending:
        shown = predicted(nlp, [draft for draft, _ in pending], layers)
        wrong = [errors(draft, own, layers) for draft, (_, own) in zip(shown, pending, strict=True)]
        n_at_first = n_at_first or sum(map(len, wrong))
        pending = [
            (draft.confirming(dict(islice(cells.items(), 1))), own)
            for (draft, own), cells in zip(pending, wrong, strict=True)
            if cells
        ]
        counts.append(len(pending))
        if len(counts) > len(layers) * max(map(len, gold)) + 1:
            raise SystemExit("A person's cell has changed, so the edits never end.")
    without, with_it = 100 * np.array([n_at_first, sum(counts)]) / sum(map(len, gold))
    return [without, with_it, 100 * (1 - with_it / without)]


def model(task: Task, work: Path) -> Language:
    train_once(task, "accurate", work)
    return spacy.load(task.folder(work, "accurate") / "model")


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path)
    arguments.add_argument("--work", type=Path, required=True)
    arguments.add_argument("--parts", nargs="+", default=["speed", "edits"])
    options = arguments.parse_args()
    if "speed" in options.parts:
        tasks = treebank_tasks(options.data, "train")
        rows = {task.language: speed(model(task, options.work), task.gold()) for task in tasks}
        columns = ["Open, s", "Edit, median ms", "slowest", "Accept, median ms", "slowest"]
        print_table("Corpus", columns, rows)
    if "edits" in options.parts:
        rows = {
            task.language: edits_needed(model(task, options.work), task.gold(), TREES)
            for task in treebank_tasks(options.data, "train-100")
        }
        for name in GLOSSED:
            folder = options.data / "glossed" / name
            corpus = islice(spacy_lowres.read(folder / "train.txt"), GLOSSED_TRAINING_SENTENCES)
            nlp = spacy_lowres.train(corpus, overrides={"nlp.pipeline": ["lowres_glosser"]})
            gold = list(to_sentences(spacy_lowres.read(folder / "test.txt")))
            rows[name] = edits_needed(nlp, gold, GLOSSES)
        print_table("Edits a 100 words", ["Predicting once", "After each edit", "Saved, %"], rows)


if __name__ == "__main__":
    main()
