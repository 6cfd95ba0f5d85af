"""Track what a conversion leaves out, so that the user can be warned."""

from collections.abc import Collection

from ..core.layers import LAYERS, PREDICTED
from ..core.progress import logger
from .digests import merged_cells
from .sentence import Sentence


class Losses:
    """What an output has lost so far. `holds` lists the layers that its format can store."""

    def __init__(self, format: str, holds: Collection[str]) -> None:
        self._format = format
        self._unheld = [name for name in LAYERS if name not in holds]
        self._lost: dict[str, None] = {}  # An ordered set.

    def note_rebuilt(self, sentence: Sentence) -> None:
        """Note what a sentence loses when it is written from its layers, without its source."""
        self._note_layers(sentence, self._unheld)
        self.add(*sentence.unread)

    def note_given_back(self, sentence: Sentence) -> None:
        """Note the losses of a sentence written into its source: only predicted layers."""
        self._note_layers(sentence, [name for name in self._unheld if name in PREDICTED])

    def _note_layers(self, sentence: Sentence, names: Collection[str]) -> None:
        self.add(*(name for name in names if name not in self._lost and _has(sentence, name)))

    def add(self, *names: str) -> None:
        """Note lost layers by name, and anything else by its description for the warning."""
        self._lost |= dict.fromkeys(names)

    def report(self) -> None:
        message = f"Left out of the {self._format} output: %s."
        if titles := [layer.title for name, layer in LAYERS.items() if name in self._lost]:
            logger.warning(message + " CoNLL-U would keep them.", ", ".join(titles))
        if others := [name for name in self._lost if name not in LAYERS]:
            logger.warning(message, ", ".join(others))


def _has(sentence: Sentence, name: str) -> bool:
    """Whether it has a layer. The marks of predicted cells are no loss to anyone's work."""
    return sentence.has(name) and (name != "misc" or any(merged_cells(sentence, name)))
