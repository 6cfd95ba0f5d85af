"""A sentence under review: which of its cells are a person's, and which are only guesses."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

from ..annotation import marks
from ..annotation.analyses import Analysis
from ..annotation.corrections import GLOSSES, TAG, TAG_COLUMNS, cells_of, copy_of, edited
from ..core.layers import PREDICTED, TIERS
from ..core.words import BLANK, NO_FEATURES, is_punctuation
from ..documents.user_data import GIVEN
from ..formats.morphemes import is_complete
from ..formats.sentence import Sentence

# A layer, and a word counted from 0.
Cell = tuple[str, int]


@dataclass(frozen=True, eq=False)
class Draft:
    """One state of a sentence. An edit makes a new draft.

    sentence: all its cells, without marks.
    guesses: the cells that nobody has confirmed, with their probabilities. A file's cell that a
        person has released has None.
    left_blank: the cells that a person wants empty, which a model must not fill.
    """

    sentence: Sentence
    guesses: Mapping[Cell, float | None] = field(default_factory=dict)
    left_blank: frozenset[Cell] = frozenset()

    @classmethod
    def of_marked(cls, sentence: Sentence) -> "Draft":
        """A file's sentence, whose cells are a person's unless they have a mark."""
        if not (marked := marks.marked_cells(sentence)):
            return cls(sentence)
        plain = marks.unmark(copy_of(sentence))
        return cls(plain, as_guesses(plain, marked))

    def marked(self) -> Sentence:
        """The sentence for a file that holds marks. Released cells go back as they came."""
        probs: dict[str, list[float]] = {}
        for (layer, word), prob in self.guesses.items():
            if prob is not None:
                column = "xpos" if layer == TAG else layer
                probs.setdefault(column, [GIVEN] * len(self.sentence))[word] = prob
        in_order = {name: probs[name] for name in PREDICTED if name in probs}
        return marks.mark(Analysis(copy_of(self.sentence), in_order)) if probs else self.sentence

    def unguessed(self) -> Sentence:
        """The sentence for a file that holds no marks, in which a guess would seem confirmed."""
        return self.clearing({c for c, prob in self.guesses.items() if prob is not None}).sentence

    def knowing(self, earlier: "Draft") -> "Draft":
        """Add what a file cannot say: the cells that are meant to be empty, and unknown FEATS."""
        unknown = {("feats", i) for i, own in enumerate(earlier.sentence.cells["feats"]) if not own}
        return replace(self, left_blank=earlier.left_blank).clearing(unknown - earlier.left_blank)

    def values(self, cells: Iterable[Cell]) -> dict[Cell, str]:
        cells = list(cells)
        columns = {layer: cells_of(self.sentence, layer) for layer in {name for name, _ in cells}}
        return {(layer, word): columns[layer][word] for layer, word in cells}

    def confirming(self, values: Mapping[Cell, str]) -> "Draft":
        """Set these cells as a person's."""
        sentence = edited(self.sentence, values)
        blank = {cell for cell, value in values.items() if not value}
        return Draft(sentence, self._guesses_but(values), self.left_blank - values.keys() | blank)

    def clearing(self, cells: Collection[Cell]) -> "Draft":
        """Empty these cells, so that a model may fill them."""
        sentence = edited(self.sentence, dict.fromkeys(cells, BLANK))
        left_blank, columns = self.left_blank - set(cells), sentence.cells
        for word, feats in enumerate(columns["feats"]):
            # Beside a tag, empty FEATS would say that the word has none.
            is_untagged = not (columns["upos"][word] or columns["xpos"][word])
            is_unknown = ("feats", word) in cells or (feats == NO_FEATURES and is_untagged)
            if is_unknown and ("feats", word) not in left_blank:
                columns["feats"][word] = BLANK
        return Draft(sentence, self._guesses_but(cells), left_blank)

    def releasing(self, cells: Iterable[Cell], prob: float | None = None) -> "Draft":
        """Make guesses of these cells, so that a model may change them."""
        values = self.values(cells)
        filled = {
            (layer, word): prob
            for (layer, word), value in values.items()
            if value or (layer == "feats" and self.sentence.cells[layer][word])
        }
        return replace(
            self,
            guesses={**filled, **self.guesses} if prob is None else {**self.guesses, **filled},
            left_blank=self.left_blank - values.keys(),
        )

    def given(self) -> Sentence:
        """The sentence with a person's cells alone."""
        return self.clearing(self.guesses.keys()).sentence if self.guesses else self.sentence

    def is_finished(self, layers: Iterable[str]) -> bool:
        """Whether nothing is left to do in those layers. Punctuation needs only its arc."""
        layers = set(layers)
        if any(layer in layers for layer, _ in self.guesses):
            return False
        sentence = self.sentence
        return all(
            (layer, word) in self.left_blank
            or (layer not in ("head", "deprel") and is_punctuation(sentence.forms[word]))
            for layer in layers
            for word, value in enumerate(sentence.tags if layer == TAG else sentence.values(layer))
            if not (is_complete(value) if layer in TIERS else value)
        )

    def _guesses_but(self, cells: Collection[Cell]) -> dict[Cell, float | None]:
        return {cell: prob for cell, prob in self.guesses.items() if cell not in cells}


def layers_of(sentence: Sentence, layers: Iterable[str]) -> list[str]:
    """Those layers as a sentence has them: with one tag a word, that stands for UPOS and XPOS."""
    names = (TAG if sentence.tags and name in TAG_COLUMNS else name for name in layers)
    return list(dict.fromkeys(names))


def as_guesses(sentence: Sentence, probs: Mapping[Cell, float]) -> dict[Cell, float | None]:
    """Key a model's probabilities by the cells that hold its values in this sentence."""
    columns = {name: sentence.values(name) for name in {*GLOSSES, *(n for n, _ in probs)}}
    guesses: dict[Cell, float | None] = {}
    for (layer, word), prob in probs.items():
        value = columns[layer][word]
        if sentence.tags and layer in TAG_COLUMNS:
            # A file's one tag is its XPOS. A UPOS that a model adds does not make it a guess.
            if sentence.tags[word] and (layer == "xpos" or value == sentence.tags[word]):
                guesses[TAG, word] = prob
        elif value:
            guesses[layer, word] = prob
        elif layer in GLOSSES:  # A lone line of glosses may read as either kind.
            guesses |= {(other, word): prob for other in GLOSSES if columns[other][word]}
    return guesses
