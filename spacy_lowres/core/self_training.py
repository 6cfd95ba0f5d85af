"""The loop of self-training, which the networks and the ensemble's parsers share."""

from collections.abc import Callable, Iterable
from typing import TypeVar

_Text = TypeVar("_Text")
_Labelled = TypeVar("_Labelled")


def self_train(
    train: Callable[[list[_Labelled]], None],
    label: Callable[[_Text], _Labelled],
    texts: Iterable[_Text],
) -> list[_Labelled]:
    """Train a model. Then, for each raw text, have the model label it and train the model again.

    `train` is given the labelled texts so far, oldest first. They are also returned.
    """
    labelled: list[_Labelled] = []
    train(labelled)
    for text in texts:
        labelled.append(label(text))
        train(labelled)
    return labelled
