"""The speed of annotating, beside UDPipe's and stock spaCy's.

    python -m benchmarks.speed DATA_FOLDER --work FOLDER [--avx2] [--plot FILE]

Models are shared with `benchmarks.peers`, and trained if --work lacks them. Keep the machine idle.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Mapping, Sequence
from itertools import product
from pathlib import Path
from statistics import geometric_mean, mean, median
from time import process_time

import numpy as np
import spacy
import torch
from spacy.util import minibatch
from thinc.api import use_ops
from threadpoolctl import threadpool_limits

from .peers import measure
from .plot import plot_tradeoff
from .systems import lowres
from .tables import print_table
from .tasks import Task, module_of, train_once, treebank_tasks

PRESETS = ("accurate", "fast")
# spaCy multiplies with BLIS, which has only slow, generic code for a processor that it does not
# know. The same model on NumPy's OpenBLAS is nearer to what spaCy does on one that it knows,
# though the parser's steps still use BLIS.
OPENBLAS = "spacy on OpenBLAS"
STOCK_PEERS = ("udpipe", "spacy")
SYSTEMS = (*STOCK_PEERS, OPENBLAS, *PRESETS)
TURNS = 5
# Each library reads its setting when it is loaded.
AVX2_ONLY = {
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
    "NUMBA_CPU_FEATURES": "",
    "NUMBA_CPU_NAME": "haswell",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
}


def harder_tasks(data: Path, work: Path) -> list[Task]:
    """Turkish has many tags, and is cut in half to make a test file. Coptic has long sentences."""
    text = (data / "treebanks/ota_dudu/donor-tr_imst.conllu").read_text(encoding="utf-8")
    sentences = [sentence + "\n\n" for sentence in text.strip().split("\n\n")]
    turkish, half = Task(work / "tr_imst" / "train.conllu"), len(sentences) // 2
    turkish.train.parent.mkdir(parents=True, exist_ok=True)
    turkish.train.write_text("".join(sentences[:half]), encoding="utf-8")
    turkish.test.write_text("".join(sentences[half:]), encoding="utf-8")
    return [turkish, Task(data / "segmentation/cop_scriptorium/train-100.conllu")]


def words_a_second(task: Task, work: Path) -> dict[str, float]:
    """Each system's median, with a freshly loaded model each time.

    The systems take turns, so that a slow spell of the machine falls on all of them.
    """
    texts = [sentence.forms for sentence in task.gold()]
    seconds: dict[str, list[float]] = {system: [] for system in SYSTEMS}
    for _, system in product(range(TURNS), SYSTEMS):
        trained = "spacy" if system == OPENBLAS else system
        with use_ops("numpy", use_blis=system != OPENBLAS):
            _, own = module_of(trained).annotate(task.folder(work, trained), texts)
        seconds[system].append(own)
    return {system: sum(map(len, texts)) / median(own) for system, own in seconds.items()}


def milliseconds_a_call(task: Task, work: Path) -> dict[str, float]:
    """The median of `nlp(sentence)` on gold words. Each system has a fifth of them in its turn."""
    pipelines = {preset: spacy.load(task.folder(work, preset) / "model") for preset in PRESETS}
    for system in (OPENBLAS, "spacy"):
        with use_ops("numpy", use_blis=system != OPENBLAS):
            pipelines[system] = spacy.load(task.folder(work, "spacy") / "model-best")
    seconds: dict[str, list[float]] = {system: [] for system in SYSTEMS if system in pipelines}
    sentences = [sentence.forms for sentence in task.gold()[:250]]
    for texts, system in product(minibatch(sentences, len(sentences) // TURNS), seconds):
        for doc in lowres.gold_word_docs(pipelines[system], texts):
            start = process_time()
            pipelines[system](doc)
            seconds[system].append(process_time() - start)
    return {system: 1e3 * median(own) for system, own in seconds.items()}


def by_system(results: Sequence[Mapping[str, float]]) -> dict[str, np.ndarray]:
    return {system: np.array([own[system] for own in results]) for system in results[0]}


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path)
    arguments.add_argument("--work", type=Path, required=True)
    arguments.add_argument("--avx2", action="store_true", help="switch off wider vectors")
    arguments.add_argument("--plot", type=Path, help="where to draw accuracy against speed")
    options = arguments.parse_args()
    if options.avx2 and not AVX2_ONLY.items() <= os.environ.items():
        sys.exit(subprocess.call([sys.executable, *sys.orig_argv[1:]], env=os.environ | AVX2_ONLY))
    work = options.work
    small, full = (treebank_tasks(options.data, size) for size in ("train-100", "train"))
    tasks = [*full, *harder_tasks(options.data, work)]
    print("Vector instructions:", torch.backends.cpu.get_cpu_capability())

    def show(title: str, rows: Mapping[str, np.ndarray], digits: int) -> None:
        n, names = len(full), [task.language for task in tasks]
        cells = {name: [*own[:n], geometric_mean(own[:n]), *own[n:]] for name, own in rows.items()}
        print_table(title, [*names[:n], "mean", *names[n:]], cells, digits)

    torch.set_num_threads(1)
    with threadpool_limits(1):
        for task, system in product(tasks, (*STOCK_PEERS, *PRESETS)):
            train_once(task, system, work)
        speeds = by_system([words_a_second(task, work) for task in tasks])
        calls = by_system([milliseconds_a_call(task, work) for task in tasks])

    show("Words per CPU second", speeds, 0)
    for title, peers in {"stock peer": STOCK_PEERS, "of all": (*STOCK_PEERS, OPENBLAS)}.items():
        fastest = np.max([speeds[peer] for peer in peers], axis=0)
        show(f"Times the fastest {title}", {own: speeds[own] / fastest for own in PRESETS}, 2)
    show("CPU ms a call", calls, 2)
    if options.plot:
        # The plot shows spaCy at its quicker.
        speeds["spacy"] = np.maximum(speeds["spacy"], speeds.pop(OPENBLAS))
        points = {
            system: (
                geometric_mean(own[: len(full)]),
                mean(measure(task, system, work)["dep_las"] for task in small),
                mean(measure(task, system, work)["dep_las"] for task in full),
            )
            for system, own in speeds.items()
        }
        plot_tradeoff(points, options.plot)


if __name__ == "__main__":
    main()
