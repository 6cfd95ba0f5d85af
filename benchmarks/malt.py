"""The real MaltParser against the wrapper, `combine` and the embedded systems.

    python -m benchmarks.malt DATA_FOLDER [--treebank id_csui]

DATA_FOLDER holds `treebanks/NAME/{train,train-100,test}.conllu` and `maltparser-scores.tsv`.
SPACY_LOWRES_MALT_JAR names the jar. All parsers get gold tags. The exit status is 1 if the wrapper
or `combine` differs from MaltParser run by hand.
"""

import argparse
import csv
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import spacy
from spacy.tokens import Doc
from spacy.vocab import Vocab

import spacy_lowres
from spacy_lowres.documents.batch import Batch
from spacy_lowres.documents.corpus import as_examples
from spacy_lowres.parsing.malt_java import JAR_VARIABLE, malt_command
from spacy_lowres.parsing.malt_member import MaltMember
from spacy_lowres.parsing.transitions import SYSTEMS
from spacy_lowres.pipeline.parser import EnsembleParser

REAL = [f"malt:{system}" for system in SYSTEMS]
# Green et al.'s ensemble, but labelled, so that labels are compared too.
GREEN = {"combiner": {"@misc": "spacy_lowres.AgreementSVM.v1"}, "refit": False}
VOTE = {"combiner": {"@misc": "spacy_lowres.Vote.v1"}}
TIMED_PASSES = 3


def train(docs: list[Doc], members: Sequence[str], settings: dict) -> EnsembleParser:
    nlp = spacy.blank("xx")
    config = {"members": list(members), "train_tags": "gold", "overwrite": True, **settings}
    parser = nlp.add_pipe("ensemble_parser", config=config)
    nlp.initialize(lambda: list(as_examples(docs, nlp.vocab)))
    return parser


def read(path: Path) -> list[Doc]:
    return list(spacy_lowres.read(path, Vocab()))


def trees(docs: list[Doc]) -> tuple[np.ndarray, np.ndarray]:
    batch = Batch(docs)
    return batch.heads(), batch.read("deprel")


def write_for_malt(docs: list[Doc], path: Path) -> Path:
    """CoNLL-X with UPOS in the fifth column, which MaltParser's default features read."""
    spacy_lowres.write(docs, path)
    rows = [line.split("\t") for line in path.read_text(encoding="utf-8").split("\n")]
    lines = ("\t".join(row[:4] + row[3:4] + row[5:]) for row in rows)
    path.write_text("\n".join(lines), encoding="utf-8")
    return path


def by_hand(folder: Path, *arguments: object) -> None:
    command = ["java", "-jar", os.environ[JAR_VARIABLE], "-w", folder, "-v", "error", *arguments]
    subprocess.run([str(part) for part in command], check=True)


def compare_with_hand(parser: EnsembleParser, corpus: list[Doc], test_file: Path) -> bool:
    """Repeat the component's training with MaltParser's own commands and `combine`."""
    batch = Batch(corpus)
    held_out = set(parser.ensemble.hold_out(batch.words, batch.heads(), seed=0).tolist())
    test = read(test_file)
    member_heads = parser.member_heads(test)
    differences = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        parts = {
            "train": [doc for i, doc in enumerate(corpus) if i not in held_out],
            "tune": [doc for i, doc in enumerate(corpus) if i in held_out],
            "test": test,
        }
        files = {
            part: write_for_malt(docs, folder / f"{part}.conll") for part, docs in parts.items()
        }
        outputs = {
            part: [folder / f"{s}.{part}.conll" for s in SYSTEMS] for part in ("tune", "test")
        }
        print("\nHeads that differ between each member and MaltParser run by hand")
        for i, system in enumerate(SYSTEMS):
            learn = ["-m", "learn", "-a", system, "-grl", "root", "-i", files["train"]]
            by_hand(folder, "-c", system, *learn)
            for part, paths in outputs.items():
                by_hand(folder, "-c", system, "-m", "parse", "-i", files[part], "-o", paths[i])
            heads, _ = trees(read(outputs["test"][i]))
            differences.append((heads != member_heads[REAL[i]]).sum())
            print(f"  {system:<14}{differences[-1]:>6} of {len(heads)}")
        combined = folder / "combined.conll"
        spacy_lowres.combine(outputs["test"], combined, gold=files["tune"], tuning=outputs["tune"])
        heads, labels = trees(read(combined))
    own_heads, own_labels = trees(list(parser.pipe(test)))
    differences.append((heads != own_heads).sum())
    print("\nWords that differ between `combine` on those files and the component")
    print(f"  {'head':<14}{differences[-1]:>6} of {len(heads)}")
    print(f"  {'label':<14}{(labels != own_labels).sum():>6} of {len(heads)}")
    return not any(differences)


def seconds(parser: EnsembleParser) -> np.ndarray:
    """The CPU time of Python and of the parser's Java processes, and the clock."""
    cpu, clock = time.process_time(), time.perf_counter()
    for member in parser.ensemble.members:
        if isinstance(member, MaltMember):
            stat = Path(f"/proc/{member.process.pid}/stat")
            if not stat.exists():  # Only Linux shows the time of a running child.
                return np.array([np.nan, clock])
            user, system = stat.read_text().rpartition(")")[2].split()[11:13]
            cpu += (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")
    return np.array([cpu, clock])


def compare_speed(parsers: dict[str, EnsembleParser], test_file: Path) -> None:
    """The best of several passes, in turns, after one that warms both Java and numba."""
    print("\nWords a second, with Java started and warm")
    print(f"  {'':<36}{'by CPU time':>12}{'by the clock':>14}")
    tasks = {
        "seven members": lambda parser, docs: parser.member_heads(docs),
        "whole component": lambda parser, docs: list(parser.pipe(docs, batch_size=1000)),
    }
    for title, task in tasks.items():
        speeds: dict[str, list] = {name: [] for name in parsers}
        for _ in range(1 + TIMED_PASSES):
            for name, parser in parsers.items():
                docs = read(test_file)
                start = seconds(parser)
                task(parser, docs)
                speeds[name].append(sum(map(len, docs)) / (seconds(parser) - start))
        best = {name: np.max(passes[1:], axis=0) for name, passes in speeds.items()}
        for name, (cpu, clock) in best.items():
            print(f"  {f'{title}, {name}':<36}{cpu:>12,.0f}{clock:>14,.0f}")
        cpu, clock = best["embedded"] / best["real"]
        print(f"  {f'{title}, ratio':<36}{cpu:>11.1f}×{clock:>13.1f}×")


def compare_accuracy(data: Path) -> None:
    with (data / "maltparser-scores.tsv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if row["system"] in SYSTEMS]
    real = {(row["treebank"], row["train"], row["system"]): float(row["UAS"]) for row in rows}
    tasks = sorted({key[:2] for key in real})
    scores: dict[str, list] = {system: [] for system in SYSTEMS}
    for treebank, size in tasks:
        folder = data / "treebanks" / treebank
        test = read(folder / "test.conllu")
        gold, _ = trees(test)
        parser = train(read(folder / f"{size}.conllu"), SYSTEMS, VOTE)
        for system, heads in parser.member_heads(test).items():
            scores[system].append((100 * (heads == gold).mean(), real[treebank, size, system]))
    print(f"\nUAS, mean of {len(tasks)} tasks")
    print(f"  {'':<14}{'embedded':>10}{'MaltParser':>12}{'difference':>12}  widest on one task")
    for system, pairs in scores.items():
        ours, theirs = np.array(pairs).T
        widest = np.abs(ours - theirs).argmax()
        print(
            f"  {system:<14}{ours.mean():>10.2f}{theirs.mean():>12.2f}"
            f"{(ours - theirs).mean():>+12.2f}  {(ours - theirs)[widest]:+.2f}",
            *tasks[widest],
        )


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    arguments.add_argument("data", type=Path)
    arguments.add_argument("--treebank", default="id_csui", help="for the runs that need Java")
    settings = arguments.parse_args()
    malt_command()
    folder = settings.data / "treebanks" / settings.treebank
    corpus, test_file = read(folder / "train.conllu"), folder / "test.conllu"
    print(f"Green et al.'s ensemble, labelled, on {settings.treebank}")
    real = train(corpus, REAL, GREEN)
    is_equal = compare_with_hand(real, corpus, test_file)
    compare_speed({"embedded": train(corpus, SYSTEMS, GREEN), "real": real}, test_file)
    del real
    compare_accuracy(settings.data)
    sys.exit(not is_equal)


if __name__ == "__main__":
    main()
