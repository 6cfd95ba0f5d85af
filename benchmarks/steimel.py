"""The taggers of Steimel et al. (2020), cross-validated on Chaghatay.

    python -m benchmarks.steimel DATA_FOLDER --work FOLDER [--jobs N]

DATA_FOLDER holds `tagged/chg_atmo` and `treebanks/ug_udt`. Finished runs are kept in FOLDER.
"""

import argparse
from pathlib import Path

from spacy_lowres.evaluation.cross_validation import CrossValidation, cross_validate
from spacy_lowres.evaluation.runner import Runner
from spacy_lowres.evaluation.statistics import expected_gain
from spacy_lowres.evaluation.systems import System, load_system

from .tables import print_table

FEATURES = {"@misc": "spacy_lowres.SteimelFeatures.v1"}
# The paper's CRF is one model over whole tags. It gives no number of passes.
COARSE_CRF = {"@misc": "spacy_lowres.CRF.v1", "features": FEATURES, "max_cost": 0}
FINE_CRF = COARSE_CRF | {"algorithm": "ap", "iterations": 20}
CONTRASTS = [("CRF + coarse", "CRF"), ("GRU", "CRF"), ("GRU + coarse", "GRU")]
N_CONFUSIONS = 4


def crf(name: str, coarse_crf: dict | None) -> System:
    block = {"factory": "crf_tagger", "crf": FINE_CRF, "coarse_crf": coarse_crf}
    overrides = {"nlp.pipeline": ["crf_tagger"], "components.crf_tagger": block}
    return load_system("steimel2020", name=name, overrides=overrides)


def pretrained_gru(name: str, extra: str, path: Path) -> System:
    """Section 4.2.4: language modelling on `raw` text or tagging a `donor`, then fine tags."""
    schedule = "components.fine_tagger.schedule"
    overrides = {
        "nlp.pipeline": ["fine_tagger"],
        f"extras.{extra}": str(path),
        f"{schedule}.language_model_epochs": 10,
        f"{schedule}.donor_epochs": 12,
        f"{schedule}.swap_heads": True,
    }
    return load_system("steimel2020", name=name, overrides=overrides)


def gru(name: str, depth: int) -> System:
    overrides = {"nlp.pipeline": ["fine_tagger"], "components.fine_tagger.encoder.depth": depth}
    return load_system("steimel2020", name=name, overrides=overrides)


def print_results(results: list[CrossValidation]) -> None:
    rows = {
        result.system: [
            100 * result.scores["fine_acc"].mean,
            100 * result.scores["fine_acc"].std,
            100 * result.scores["known_acc"].mean,
            100 * result.scores["unknown_acc"].mean,
            result.cpu_seconds / result.folds,
        ]
        for result in results
    }
    print_table("Tagger", ["All", "SD", "Known", "Unknown", "CPU s a fold"], rows, digits=2)

    folds = {result.system: result.scores["fine_acc"].values for result in results}
    leads = {
        f"{ours} − {theirs}": [
            100 * (a - b) for a, b in zip(folds[ours], folds[theirs], strict=True)
        ]
        for ours, theirs in CONTRASTS
    }
    print_table("Lead", [f"Fold {i + 1}" for i in range(results[0].folds)], leads)

    counts = {
        result.system: {f"{c.gold} → {c.predicted}": c.count for c in result.mistakes.confusions}
        for result in results
    }
    commonest = dict.fromkeys(pair for own in counts.values() for pair in [*own][:N_CONFUSIONS])
    confusions = {pair: [own.get(pair, 0) for own in counts.values()] for pair in commonest}
    print_table("Gold → predicted", list(counts), confusions, digits=0)


def print_curve(result: CrossValidation) -> None:
    """The curve, and how well its first three points foretell the last."""
    sizes = [point.sentences for point in result.curve]
    scores = [point.scores["fine_acc"].mean for point in result.curve]
    gain = expected_gain(sizes[:-1], scores[:-1], round(sizes[-1] - sizes[-2]))
    columns = [*(f"{size:.0f}" for size in sizes), "The last, foretold", "Gain of 100 more"]
    row = [100 * value for value in (*scores, scores[-2] + gain, result.gains["fine_acc"])]
    print_table("Training lines", columns, {result.system: row}, digits=2)


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    arguments.add_argument("data", type=Path)
    arguments.add_argument("--work", type=Path, required=True)
    arguments.add_argument("--jobs", type=int, default=1)
    settings = arguments.parse_args()
    corpus = settings.data / "tagged" / "chg_atmo" / "train.tsv"
    runner = Runner(settings.work, settings.jobs)
    systems = [
        crf("CRF", None),
        crf("CRF + coarse", COARSE_CRF),
        gru("GRU", 1),
        load_system("steimel2020", name="GRU + coarse"),
        gru("GRU, 2 layers", 2),
        gru("GRU, 3 layers", 3),
        pretrained_gru("GRU + language model", "raw", corpus.with_name("raw.txt")),
        pretrained_gru("GRU + Uyghur", "donor", settings.data / "treebanks/ug_udt/train.conllu"),
    ]
    print_results([cross_validate(corpus, system, runner=runner) for system in systems])
    print_curve(cross_validate(corpus, systems[0], curve=True, runner=runner))


if __name__ == "__main__":
    main()
