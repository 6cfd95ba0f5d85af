"""The ensemble of Green et al. (2012) against its members, on 100 Indonesian sentences.

    python -m benchmarks.green DATA_FOLDER --work FOLDER [--jobs N] [--samples 100]

DATA_FOLDER holds `treebanks/id_csui/train-100.conllu`. Finished runs are kept in FOLDER.
"""

import argparse
import time
from pathlib import Path

from spacy_lowres.evaluation.comparison import Comparison, compare
from spacy_lowres.evaluation.runner import Runner
from spacy_lowres.evaluation.systems import load_system

from .tables import print_table

SVM, VOTE = "SVM", "Vote"
PAPERS_BEST_SPLIT = "70-20-10"


def print_splits(result: Comparison) -> None:
    rows = {}
    for split in [*result.splits, result.overall]:
        members = split.members[SVM]
        means = [split.scores[SVM]["dep_uas"], members.mean, members.over_mean, members.over_best]
        rows[split.split] = [100 * value.mean for value in means]
    print_table("Split", ["SVM", "Mean member", "Over the mean", "Over the best"], rows, digits=2)

    tests = {
        "the mean member": lambda m: m.over_mean.mean > 0 and m.over_mean.is_significant,
        "every member": lambda m: m.beats_each,
    }
    for title, passes in tests.items():
        passed = [split.split for split in result.splits if passes(split.members[SVM])]
        print(f"\nAhead of {title} at p < 0.01 in {len(passed)} splits:", ", ".join(passed))
    members = result.overall.members[SVM].scores
    print_table("Member", ["UAS"], {name: [100 * s.mean] for name, s in members.items()}, digits=2)


def print_vote(result: Comparison) -> None:
    """Is the tuning part better spent on the SVM, or on training the members?"""
    split = result.overall
    rows = {
        name: [100 * split.scores[name]["dep_uas"].mean, 100 * split.members[name].mean.mean]
        for name in result.systems
    }
    print_table(PAPERS_BEST_SPLIT, ["Ensemble", "Mean member"], rows, digits=2)
    lead = split.contrasts[0].lead
    print(f"\nVote − SVM: {100 * lead.mean:+.2f}", end=", ")
    print(f"ahead in {lead.wins} of {lead.pairs} samples (p = {lead.p:.1g})")


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    arguments.add_argument("data", type=Path)
    arguments.add_argument("--work", type=Path, required=True)
    arguments.add_argument("--jobs", type=int, default=1)
    arguments.add_argument("--samples", type=int, default=100)
    settings = arguments.parse_args()
    corpus = settings.data / "treebanks" / "id_csui" / "train-100.conllu"
    shared = {"samples": settings.samples, "runner": Runner(settings.work, settings.jobs)}
    svm = load_system("green2012", name=SVM, gold_tags=True)
    # A vote needs no tuning, so its members learn from the tuning part as well.
    combiner = {"components.ensemble_parser.combiner": {"@misc": "spacy_lowres.Vote.v1"}}
    vote = load_system("green2012", name=VOTE, gold_tags=True, overrides=combiner)

    start = time.perf_counter()
    result = compare(corpus, [svm], **shared)
    minutes = (time.perf_counter() - start) / 60
    print_splits(result)
    n_runs = len(result.splits) * result.samples
    print(f"\n{n_runs} runs took {result.cpu_seconds / n_runs:.2f} CPU seconds each.", end=" ")
    print(f"Those not yet in {settings.work} took {minutes:.1f} minutes by the clock.")
    print_vote(compare(corpus, [svm, vote], splits=[PAPERS_BEST_SPLIT], **shared))


if __name__ == "__main__":
    main()
