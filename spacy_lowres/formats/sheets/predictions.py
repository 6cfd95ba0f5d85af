"""What a model tells a sheet about its predictions, so that they are easier to correct."""

from collections.abc import Mapping

from ..sentence import Sentence

# The key in a sentence's `source` for each layer's probabilities, with None for a given cell.
PROBS = "predicted_probs"
# The key for the labels that the model knows in each layer. The first sentence speaks for all.
MODEL_LABELS = "model_labels"

# The columns that may hold either of two layers.
_SHARED_COLUMNS = {"tag": ("upos", "xpos"), "gloss": ("gloss", "morpheme_glosses")}


class PredictedCell(str):
    """A cell that a model filled, with the chance that it is right."""

    prob: float


def with_probs(sentence: Sentence, columns: Mapping[str, list[str]]) -> dict[str, list[str]]:
    """The sentence's columns, with a `PredictedCell` for each cell that a model filled."""
    probs = sentence.source.get(PROBS, {})
    # The Doc may have been retokenized since.
    probs = {layer: own for layer, own in probs.items() if len(own) == len(sentence)}
    marked = dict(columns)
    for role, cells in columns.items() if probs else ():
        if role in _SHARED_COLUMNS:
            marked[role] = list(map(_cell, cells, _shared_probs(sentence, role, cells, probs)))
        elif role in probs:
            marked[role] = list(map(_cell, cells, probs[role]))
    return marked


def _shared_probs(
    sentence: Sentence, role: str, cells: list[str], probs: Mapping[str, list[float | None]]
) -> list[float | None]:
    """A cell takes the probability of the layer that it shows. It is given if either one is."""
    given = [None] * len(cells)
    layers = [(sentence.values(name), probs.get(name, given)) for name in _SHARED_COLUMNS[role]]
    shown = ([own[i] for values, own in layers if values[i] == c] for i, c in enumerate(cells))
    return [None if None in own else next(iter(own), None) for own in shown]


def _cell(text: str, prob: float | None) -> str:
    if prob is None:
        return text
    cell = PredictedCell(text)
    cell.prob = prob
    return cell
