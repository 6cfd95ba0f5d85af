"""What a conversion leaves out, so that it can be named."""

from collections.abc import Collection

from ..core.layers import LAYERS, PREDICTED
from ..core.progress import logger
from .sentence import Sentence


class Losses:
    """holds: the layers that the output's format has a place for."""

    def __init__(self, format: str, holds: Collection[str]) -> None:
        self._format = format
        self._unheld = [name for name in LAYERS if name not in holds]
        self._layers: set[str] = set()
        self._others: dict[str, None] = {}

    def note_rebuilt(self, sentence: Sentence) -> None:
        """Note all that is lost of a sentence which is written from its layers alone."""
        self._note_layers(sentence, self._unheld)
        self.add(*sentence.unread)

    def note_given_back(self, sentence: Sentence) -> None:
        """A sentence that goes back into its own source can lose only what a model has added."""
        self._note_layers(sentence, [name for name in self._unheld if name in PREDICTED])

    def _note_layers(self, sentence: Sentence, names: Collection[str]) -> None:
        self._layers.update(n for n in names if n not in self._layers and sentence.has(n))

    def add(self, *names: str) -> None:
        """Note layers by their names, and anything else as a message should name it."""
        for name in names:
            if name in LAYERS:
                self._layers.add(name)
            else:
                self._others[name] = None

    def report(self) -> None:
        if titles := [layer.title for name, layer in LAYERS.items() if name in self._layers]:
            logger.warning(
                "Left out of the %s output: %s. CoNLL-U would keep them.",
                self._format,
                ", ".join(titles),
            )
        if self._others:
            logger.warning("Left out of the %s output: %s.", self._format, ", ".join(self._others))
