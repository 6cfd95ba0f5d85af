"""The tagger, the rules and the chunker of Avinesh and Karthik (2007), and our default chunker.

    python -m benchmarks.avinesh DATA_FOLDER [--tables ladder chunks rules]

DATA_FOLDER holds `tagged/NAME/train.tsv` and `test.tsv`, and `tagged/te_ltrc/lexicon.tsv`.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from spacy.language import Language

from spacy_lowres import evaluate, read, train
from spacy_lowres.documents.records import to_docs, to_sentences
from spacy_lowres.evaluation.scores import score_sentences

from .tables import print_table

PAPER = "avinesh2007"
CHUNKED = ("te_ltrc", "ur_udtb")
FEATURES = "components.crf_tagger.crf.features"
# Each step's window, longest suffix, longest prefix, and whether it has the word's length.
LADDER = {
    "Window of 2": (2, 0, 0, False),
    "Window of 6": (6, 0, 0, False),
    "Window of 4": (4, 0, 0, False),
    "+ suffixes": (4, 4, 0, False),
    "+ prefixes": (4, 4, 7, False),
    "+ length": (4, 4, 7, True),
}
# Brill's own settings: any rule that gains two tags.
BRILL = {"components.tbl_corrector.min_gain": 2, "components.tbl_corrector.min_precision": 0.5}


def fit(folder: Path, preset: str, pipeline: list[str], overrides: dict, **settings) -> Language:
    """Only the components that are scored. Words are given, so the tokenizer is the stock one."""
    lean = {"nlp.pipeline": pipeline, "nlp.tokenizer": {"@tokenizers": "spacy.Tokenizer.v1"}}
    return train(folder / "train.tsv", preset, overrides=lean | overrides, **settings)


def accuracies(nlp: Language, folder: Path) -> list[float]:
    scores = evaluate(nlp, folder / "test.tsv")
    return [100 * scores[name] for name in ("fine_acc", "known_acc", "unknown_acc")]


def n_rules(nlp: Language) -> int:
    return len(nlp.get_pipe("tbl_corrector").rules)


def ladder(tagged: Path) -> None:
    folder, rows = tagged / "te_ltrc", {}
    for step, values in LADDER.items():
        names = ("window", "suffix_length", "prefix_length", "word_length")
        overrides = {f"{FEATURES}.{name}": value for name, value in zip(names, values, strict=True)}
        rows[step] = accuracies(fit(folder, PAPER, ["crf_tagger"], overrides), folder)
    lexicon = folder / "lexicon.tsv"
    rows["+ lexicon"] = accuracies(fit(folder, PAPER, ["crf_tagger"], {}, lexicon=lexicon), folder)
    for step, overrides in (("+ rules", {}), ("or with Brill's threshold", BRILL)):
        nlp = fit(folder, PAPER, ["crf_tagger", "tbl_corrector"], overrides, lexicon=lexicon)
        rows[f"{step} ({n_rules(nlp)})"] = accuracies(nlp, folder)
    print_table("Tag accuracy, te_ltrc", ["All", "Known words", "Unknown words"], rows, 2)


def chunk_scores(nlp: Language, folder: Path) -> list[float]:
    """F1 and the accuracy of the labels, with predicted tags and then with gold tags."""
    gold = list(to_sentences(read(folder / "test.tsv")))
    tagged = (replace(sentence, cells={"xpos": sentence.cells["xpos"]}) for sentence in gold)
    given_tags = score_sentences(gold, list(to_sentences(nlp.pipe(to_docs(tagged, nlp.vocab)))))
    both = evaluate(nlp, folder / "test.tsv"), given_tags
    return [100 * scores[name] for scores in both for name in ("chunk_f", "chunk_acc")]


def chunks(tagged: Path) -> None:
    crfs = ["crf_tagger", "tbl_corrector", "crf_chunker"]
    neural = ["lowres_encoder", "fine_tagger", "crf_chunker"]
    default = ["lowres_encoder", "coarse_tagger", "crf_tagger", "fine_tagger", "crf_chunker"]
    no_hmm = {"components.crf_chunker.templates": [f"tag[{i}]" for i in range(-3, 3)]}
    systems = {
        "`avinesh2007`": (PAPER, crfs, {}),
        "without the HMM": (PAPER, crfs, no_hmm),
        "`fast`": ("fast", neural, {}),
        "`accurate`": ("accurate", default, {}),
    }
    for corpus in CHUNKED:
        folder = tagged / corpus
        rows = {name: chunk_scores(fit(folder, *how), folder) for name, how in systems.items()}
        columns = ["F1", "Labels", "F1, gold tags", "Labels, gold tags"]
        print_table(f"Chunks, {corpus}", columns, rows, 2)


def rules(tagged: Path) -> None:
    rows = {}
    for folder in sorted(file.parent for file in tagged.glob("*/train.tsv")):
        nlp = fit(folder, PAPER, ["crf_tagger", "tbl_corrector"], {})
        with nlp.select_pipes(disable="tbl_corrector"):
            before = accuracies(nlp, folder)[0]
        after = accuracies(nlp, folder)[0]
        rows[f"`{folder.name}` ({n_rules(nlp)})"] = [before, after, after - before]
    print_table(f"After `{PAPER}`'s tagger (rules)", ["Before", "After", "Change"], rows, 2)


TABLES = {table.__name__: table for table in (ladder, chunks, rules)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    arguments = parser.parse_args()
    for name in arguments.tables:
        TABLES[name](arguments.data / "tagged")


if __name__ == "__main__":
    main()
