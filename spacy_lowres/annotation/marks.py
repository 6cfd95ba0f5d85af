"""The item in MISC that says which cells a model filled, and how sure it was."""

import re
from pathlib import Path

from ..core.errors import LowresError
from ..core.layers import PREDICTED
from ..documents.user_data import GIVEN
from ..formats.digests import MARK_KEY
from ..formats.sentence import Sentence
from .analyses import Analysis

FORMATS_WITH_MISC = ("conllu", "conllup", "csv", "tsv", "xlsx")
_CELL = rf"(?:{'|'.join(PREDICTED)}):[01]\.\d\d"
_MARK = re.compile(rf"{MARK_KEY}{_CELL}(?:,{_CELL})*")


def check_format(path: Path, format: str) -> None:
    if format not in FORMATS_WITH_MISC:
        raise LowresError(
            f"--mark writes in the MISC column, which {path} would not have. Write CoNLL-U, CSV "
            "or xlsx."
        )


def marked_cells(sentence: Sentence) -> dict[tuple[str, int], float]:
    """The probability of each cell that a mark names, by layer and word."""
    if MARK_KEY not in "".join(misc := sentence.cells["misc"]):
        return {}
    return {
        (name, word): float(prob)
        for word, cell in enumerate(misc)
        for item in filter(_MARK.fullmatch, cell.split("|"))
        for name, prob in (pair.split(":") for pair in item.removeprefix(MARK_KEY).split(","))
    }


def unmark(sentence: Sentence) -> Sentence:
    """Remove an earlier run's marks, in place: a person may since have changed any cell."""
    misc = sentence.cells["misc"]
    if MARK_KEY in "".join(misc):
        misc[:] = (
            "|".join(item for item in cell.split("|") if not _MARK.fullmatch(item)) for cell in misc
        )
    return sentence


def mark(analysis: Analysis) -> Sentence:
    """Add marks such as `Predicted=upos:0.98,head:0.61` in place, and return the sentence."""
    misc = unmark(analysis.sentence).cells["misc"]
    for i, probs in enumerate(zip(*analysis.probs.values(), strict=True)):
        pairs = zip(analysis.probs, probs, strict=True)
        if cells := ",".join(f"{name}:{prob:.2f}" for name, prob in pairs if prob != GIVEN):
            misc[i] = f"{misc[i]}|{MARK_KEY}{cells}" if misc[i] else MARK_KEY + cells
    return analysis.sentence
