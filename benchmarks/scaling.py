"""The time and memory of each component, format and command, from one sentence to a large corpus.

    python -m benchmarks.scaling DATA_FOLDER --work FOLDER [--parts PART...] [--scale SHARE]

Models are shared with `benchmarks.peers`, and trained if --work lacks them. Keep the machine idle:
`jobs` measures wall time. `stream` and `formats` take the longest.
"""

import argparse
import filecmp
import gc
import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, islice, product
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import process_time

import spacy
import torch
from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch
from spacy.vocab import Vocab
from threadpoolctl import threadpool_limits

import spacy_lowres
from spacy_lowres.core.progress import logger
from spacy_lowres.documents.corpus import as_examples
from spacy_lowres.documents.records import to_sentences
from spacy_lowres.evaluation.scores import score_sentences
from spacy_lowres.formats.registry import FORMATS, write_sentences
from spacy_lowres.formats.sentence import Sentence

from .processes import Usage, run_python
from .speed import PRESETS, TURNS
from .systems import crfsuite, lowres
from .tables import print_table
from .tasks import Task, train_once

TREEBANK = "ug_udt"
# In words. The corpus is ten times the largest in the data folder.
LONG, CORPUS, STREAM = 100_000, 420_000, 10_000_000
# Exact decoding is slow, and so is CRFsuite on a large tagset.
CRF_TEST_WORDS = 2500
BATCH_SIZES = (1, 16, 160)


def timed(action: Callable[[], object]) -> float:
    start = process_time()
    action()
    return process_time() - start


def lowres_command(*arguments: object) -> Usage:
    return run_python("-m", "spacy", "lowres", *arguments)


def up_to(words: int, sentences: Iterable[Sentence]) -> Iterator[Sentence]:
    for sentence in sentences:
        yield sentence
        if (words := words - len(sentence.forms)) <= 0:
            return


def text_of(sentence: Sentence) -> str:
    return "".join(token.form + " " * token.space_after for token in sentence.tokens()).rstrip()


@dataclass(frozen=True)
class Bench:
    data: Path
    work: Path
    scratch: Path
    scale: float

    @property
    def task(self) -> Task:
        return Task(self.data / "treebanks" / TREEBANK / "train.conllu")

    def model(self, system: str, task: Task | None = None) -> Path:
        task = task or self.task
        train_once(task, system, self.work)
        return task.folder(self.work, system) / ("model-best" if system == "spacy" else "model")

    def sentences(self, words: int) -> Iterator[Sentence]:
        """The test file over and over. Each time its rare words are new, as in a real text."""
        gold = self.task.gold()
        counts = Counter(form for sentence in gold for form in sentence.forms)
        letters = sorted({form[0] for form in counts if form.isalpha()})

        def respelled(sentence: Sentence, copy: int) -> Sentence:
            infix = letters[copy % len(letters)] + letters[copy // len(letters) % len(letters)]
            forms = [f[:2] + infix + f[2:] if counts[f] == 1 else f for f in sentence.forms]
            return replace(sentence, forms=forms, comments=[]) if copy else sentence

        endless = (respelled(sentence, copy) for copy in count() for sentence in gold)
        return up_to(int(words * self.scale), endless)

    def corpus(self, words: int) -> Path:
        path = self.scratch / f"{words}.conllu"
        if not path.exists():
            write_sentences(self.sentences(words), path, "conllu")
        return path

    def text(self, words: int, separator: str = "\n\n") -> Path:
        """Raw text, by default with a sentence a paragraph."""
        path = self.scratch / "raw.txt"
        with path.open("w", encoding="utf-8") as file:
            file.writelines(text_of(sentence) + separator for sentence in self.sentences(words))
        return path


def _component_times(nlp: Language, batches: Iterable[list[str]]) -> dict[str, float]:
    """CPU microseconds a token."""
    seconds: Counter[str] = Counter()
    tokens = 0
    for docs in batches:
        for name, pipe in [("tokenizer", nlp.tokenizer), *nlp.pipeline]:
            start = process_time()
            docs = list(pipe.pipe(docs, batch_size=len(docs)))
            seconds[name] += process_time() - start
        tokens += sum(map(len, docs))
    seconds["all"] = seconds.total()
    return {name: 1e6 * own / tokens for name, own in seconds.items()}


def components(bench: Bench) -> None:
    """Each component of each preset, from raw text."""
    texts = [text_of(sentence) for sentence in bench.sentences(CORPUS)]
    inputs = {
        "a sentence a call": [[text] for text in texts[:300]],
        "one Doc, a tenth as long": [[" ".join(map(text_of, bench.sentences(LONG // 10)))]],
        "one long Doc": [[" ".join(map(text_of, bench.sentences(LONG)))]],
        "corpus": list(minibatch(texts, 1000)),
    }
    for preset in PRESETS:
        columns = []
        for batches in inputs.values():
            nlp = spacy.load(bench.model(preset))
            nlp("Warm up.")
            columns.append(_component_times(nlp, batches))
        rows = {name: [column[name] for column in columns] for name in columns[0]}
        print_table(f"`{preset}`, CPU µs a word", list(inputs), rows)


def updates(bench: Bench) -> None:
    """`nlp.update` on batches of one sentence, of the usual 16, and of ten times that."""
    rows: dict[str, list[float]] = {preset: [] for preset in PRESETS}
    for preset, size in product(PRESETS, BATCH_SIZES):
        nlp = spacy.load(bench.model(preset))
        docs = islice(spacy_lowres.read(bench.corpus(LONG), nlp.vocab), size * (TURNS + 1))
        update = partial(nlp.update, sgd=nlp.resume_training(), drop=0.1)
        batches = list(minibatch(as_examples(docs, nlp.vocab), size))
        speeds = [sum(map(len, batch)) / timed(partial(update, batch)) for batch in batches]
        rows[preset].append(median(speeds[1:]))  # The first step copies the network.
    print_table("`nlp.update`, words per CPU second", list(map(str, BATCH_SIZES)), rows, digits=0)


def long_doc(bench: Bench) -> None:
    """A whole process that makes one Doc of a long text."""
    script = (
        "import spacy, sys; spacy.load(sys.argv[1])(open(sys.argv[2], encoding='utf-8').read())"
    )
    text = bench.text(LONG, " ")
    rows = {preset: run_python("-c", script, bench.model(preset), text) for preset in PRESETS}
    print_table("One long Doc", ["CPU s", "wall s", "peak MB"], rows)


def startup(bench: Bench) -> None:
    """From the start of a process to its first parsed sentence, and our share of `spacy.blank`."""
    script = "import spacy, sys; spacy.load(sys.argv[1])(sys.argv[2])"
    # A rare word makes the lemmatizer guess, which has compiled code of its own.
    text = "qzx" + text_of(bench.task.gold()[0])
    rows = {}
    for system in ("spacy", *PRESETS):
        start = partial(run_python, "-c", script, bench.model(system), text)
        caches = [bench.scratch / f"numba-{system}-{turn}" for turn in range(TURNS)]
        first, later = (median(start(NUMBA_CACHE_DIR=own) for own in caches) for _ in range(2))
        rows[system] = [first.cpu, later.cpu, later.megabytes]
    print_table("To the first sentence", ["first time, CPU s", "later", "peak MB"], rows, digits=2)

    # All that `spacy.blank` does for us is to import the module that our entry points name.
    probe = bench.scratch / "seconds"
    script = (
        "import pathlib, spacy, sys, time; start = time.process_time();"
        "import spacy_lowres.factories;"
        "pathlib.Path(sys.argv[1]).write_text(str(time.process_time() - start))"
    )
    run_python("-c", script, probe)
    rows = {"our factories": [1e3 * float(probe.read_text())]}
    print_table("Added to `spacy.blank`", ["CPU ms"], rows)


def formats(bench: Bench) -> None:
    """Each writer, and each reader on what that wrote."""
    vocab = Vocab()
    long_docs = list(spacy_lowres.read(bench.corpus(LONG), vocab))
    inputs = {
        "sentence": list(spacy_lowres.read(bench.corpus(1), vocab)),
        "long Doc": [Doc.from_docs(long_docs)],
        "corpus": list(spacy_lowres.read(bench.corpus(CORPUS), vocab)),
    }
    gc.freeze()  # Or each format would pay for collections among the Docs that we hold.

    def costs(format: str, docs: list[Doc]) -> list[float]:
        path = bench.scratch / f"written.{format}"
        path.unlink(missing_ok=True)
        writing = timed(lambda: spacy_lowres.write(docs, path, format=format))
        reading = timed(lambda: sum(map(len, spacy_lowres.read(path, format=format))))
        return [1e6 * seconds / sum(map(len, docs)) for seconds in (writing, reading)]

    rows = {}
    for format in FORMATS:
        costs(format, inputs["sentence"])  # Imports its library.
        # A workbook of the whole corpus would be past the readers' limit.
        own = inputs | {"corpus": long_docs} if format == "xlsx" else inputs
        rows[format] = [cost for docs in own.values() for cost in costs(format, docs)]
    gc.unfreeze()
    columns = [f"{name}: {action}" for name in inputs for action in ("write", "read")]
    print_table("CPU µs a word", columns, rows)


def commands(bench: Bench) -> None:
    """Each command that trains nothing, with `fast`."""
    model, parsed, out = bench.model("fast"), bench.scratch / "parsed.conllu", bench.scratch / "out"
    rows: dict[str, list[float]] = {}
    for words in (1, CORPUS):
        gold, output = bench.corpus(words), ("-o", out.with_suffix(".conllu"), "--force")
        for name, arguments in {
            "annotate": (model, gold, "--replace-annotations", "-o", parsed, "--force"),
            "evaluate": (model, gold),
            "convert": (gold, "-o", out.with_suffix(".spacy"), "--force"),
            "check": (gold,),
            "suggest": (model, bench.text(words), *output),
            "combine": (parsed, gold, parsed, *output),
            "merge": (gold, parsed, *output),
            "compare": (gold, "--predictions", parsed, "--predictions", gold),
        }.items():
            usage = lowres_command(name, *arguments)
            rows.setdefault(name, []).extend([usage.cpu, usage.megabytes])
    print_table("Command", ["sentence: CPU s", "peak MB", "corpus: CPU s", "peak MB"], rows)


def training(bench: Bench) -> None:
    """One `fast` training on the large corpus, and the commands that train on 100 sentences."""
    small, fast = bench.task.train.with_stem("train-100"), ("--preset", "fast")
    rows = {
        "train, corpus": lowres_command(
            "train", bench.corpus(CORPUS), "-o", bench.scratch / "model", *fast
        ),
        "cross-validate, 100 sentences, 2 folds": lowres_command(
            "cross-validate", small, *fast, "--folds", 2, "--work", bench.scratch / "runs"
        ),
        "audit, 100 sentences, 2 folds": lowres_command(
            "audit", small, "--folds", 2, "--work", bench.scratch / "audits"
        ),
    }
    print_table("Command", ["CPU s", "wall s", "peak MB"], rows)


def _annotate(bench: Bench, preset: str, text: Path, jobs: int) -> tuple[Usage, Path]:
    output = bench.scratch / f"annotated-{jobs}.conllu"
    options = "--jobs", jobs, "--force"
    return lowres_command("annotate", bench.model(preset), text, "-o", output, *options), output


def jobs(bench: Bench) -> None:
    """`annotate --jobs 2` against one job."""
    text = bench.text(2 * CORPUS)
    (one, first), (two, second) = (_annotate(bench, "accurate", text, n) for n in (1, 2))
    if not filecmp.cmp(first, second, shallow=False):
        raise SystemExit("One job and two wrote different files.")
    rows = {"accurate": [one.wall, two.wall, one.wall / two.wall]}
    print_table("`annotate`, wall s", ["1 job", "2 jobs", "ratio"], rows, digits=2)


def stream(bench: Bench) -> None:
    """The memory of `annotate` on a hundred times the words."""
    rows = {
        f"{int(words * bench.scale):,} words": _annotate(bench, "fast", bench.text(words), 1)[0]
        for words in (LONG, STREAM)
    }
    print_table("`annotate` with `fast`", ["CPU s", "wall s", "peak MB"], rows)


def crf(bench: Bench) -> None:
    """`crf_tagger` alone: its speed beside CRFsuite's, and its accuracy beside exact decoding."""
    rows = {}
    for path in ("treebanks/ota_dudu/train.conllu", "tagged/usp_igt/train.tsv"):
        task = Task(bench.data / path)
        gold = list(up_to(int(CRF_TEST_WORDS * bench.scale), task.gold()))
        texts = [sentence.forms for sentence in gold]
        peer = "crfsuite" if path.startswith("treebanks") else "crfsuite-timed"
        train_once(task, peer, bench.work)
        theirs = crfsuite.annotate(task.folder(bench.work, peer), texts)[1]
        model = bench.model("crf_tagger", task)
        runs = [lowres.annotate_with(spacy.load(model), texts) for _ in range(TURNS)]
        ours = median(seconds for _, seconds in runs)
        nlp = spacy.load(model)
        for own in nlp.get_pipe("crf_tagger").crfs.values():
            own.candidates, own.beam = len(own.transitions), float("inf")
        exact = to_sentences(nlp.pipe(lowres.gold_word_docs(nlp, texts)))
        scores = [100 * score_sentences(gold, list(s))["fine_acc"] for s in (runs[0][0], exact)]
        words = sum(map(len, texts))
        rows[task.train.parent.name] = [words / theirs, words / ours, theirs / ours, *scores]
    columns = ["CRFsuite, words/s", "ours", "ratio", "accuracy", "decoded exactly"]
    print_table("`crf_tagger`", columns, rows, digits=2)


PARTS = {
    part.__name__: part
    for part in (
        components,
        updates,
        long_doc,
        startup,
        formats,
        commands,
        crf,
        jobs,
        training,
        stream,
    )
}


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path)
    arguments.add_argument("--work", type=Path, required=True)
    arguments.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    arguments.add_argument("--scale", type=float, default=1.0, help="multiplies the inputs' sizes")
    options = arguments.parse_args()
    logger.setLevel(logging.ERROR)  # Many formats warn that they have no place for trees.
    torch.set_num_threads(1)
    with threadpool_limits(1), TemporaryDirectory() as scratch:
        bench = Bench(options.data, options.work, Path(scratch), options.scale)
        for name in options.parts:
            PARTS[name](bench)


if __name__ == "__main__":
    main()
