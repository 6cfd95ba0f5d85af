"""What each tagger and each parser of the default pipeline adds.

    python -m benchmarks.parts DATA_FOLDER --work FOLDER

It shares its models with `benchmarks.peers`, and keeps those that it trains.
"""

import argparse
from pathlib import Path

from spacy_lowres import evaluate
from spacy_lowres.parsing.transition_member import TransitionMember

from .loop import model_of
from .tables import print_table, size_columns, with_means
from .tasks import Task, treebank_tasks

COARSE, CRF, FINE = TAGGERS = "coarse_tagger", "crf_tagger", "fine_tagger"
CHAINS = [(COARSE,), (CRF,), (FINE,), (COARSE, CRF), (COARSE, FINE), (CRF, FINE), TAGGERS]


def measure(task: Task, work: Path) -> dict[str, dict[str, float]]:
    """For each table, the score of each row."""
    nlp = model_of(task, "accurate", work)
    tables: dict[str, dict[str, float]] = {"UPOS": {}, "Fine tag": {}, "UAS": {}, "LAS": {}}
    for chain in CHAINS:
        with nlp.select_pipes(enable=["lowres_encoder", *chain]):
            scores, row = evaluate(nlp, task.test), " × ".join(f"`{name}`" for name in chain)
        tables["UPOS"][row] = scores["pos_acc"]
        if FINE in chain:
            tables["Fine tag"][row] = scores["fine_acc"]
    whole = evaluate(nlp, task.test, parts=True)
    ensemble = nlp.get_pipe("ensemble_parser").ensemble
    for name in ensemble.names:
        tables["UAS"][f"`{name}`"] = whole[f"ensemble_parser/member {name}/dep_uas"]
    # The SVM was tuned for all the members, so the others vote with their untuned weights.
    ensemble.members = [own for own in ensemble.members if not isinstance(own, TransitionMember)]
    ensemble.combiner.load_state({"weights": None})
    rows = {"Vote without the Malt systems": evaluate(nlp, task.test), "Vote of all": whole}
    for row, scores in rows.items():
        tables["UAS"][row], tables["LAS"][row] = scores["dep_uas"], scores["dep_las"]
    return tables


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("data", type=Path)
    arguments.add_argument("--work", type=Path, required=True)
    options = arguments.parse_args()
    small, full = (treebank_tasks(options.data, size) for size in ("train-100", "train"))
    results = [measure(task, options.work) for task in (*small, *full)]
    for title, first in results[0].items():
        rows = {row: with_means([100 * own[title][row] for own in results]) for row in first}
        print_table(title, size_columns([task.language for task in full]), rows, digits=2)


if __name__ == "__main__":
    main()
