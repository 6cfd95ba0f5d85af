"""All that is counted from a corpus, as opposed to the weights that are trained on it."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import Self

import numpy as np

from ..core.storage import State, check_arrays
from .alignment import AlignedWord
from .concordance import Concordance
from .inventory import Inventory, Stem
from .tiers import Morph
from .translations import TranslationModel, Translations, gloss_letters


class Knowledge:
    """Nothing here keeps the corpus's order of words, so a shared model does not share its text."""

    def __init__(
        self,
        words: dict[AlignedWord, int],
        dictionary: Sequence[Stem],
        concordance: Concordance,
        translation_model: TranslationModel,
    ) -> None:
        self._words, self._dictionary = words, dictionary
        self.inventory = Inventory(words, dictionary)
        self.concordance, self.translation_model = concordance, translation_model
        self.peaks = np.array([translation_model.peaks.get(g, 0.0) for g in self.inventory.glosses])
        self.gloss_letters = gloss_letters(self.inventory.glosses)

    @classmethod
    def fit(
        cls,
        sentences: Sequence[Sequence[AlignedWord]],
        translations: Translations,
        dictionary: Sequence[Stem],
    ) -> Self:
        """Any of the sentences may be empty."""
        glosses = [[m.gloss for word in own for m in word.morphs if m.gloss] for own in sentences]
        return cls(
            dict(sorted(Counter(chain.from_iterable(sentences)).items())),
            dictionary,
            Concordance.fit(sentences),
            TranslationModel.fit(glosses, translations),
        )

    def state(self) -> State:
        return {
            "words": list(self._words),
            "counts": np.array(list(self._words.values()), np.int32),
            "dictionary": self._dictionary,
            "concordance": self.concordance.state(),
            "translation_model": self.translation_model.state(),
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        words = [
            AlignedWord(spelling, tuple(Morph(*m) for m in morphs), tuple(map(tuple, spans)))
            for spelling, morphs, spans in state["words"]
        ]
        check_arrays(
            state["counts"].shape == (len(words),),
            (state["counts"] > 0).all(),
            all(0 < len(word.morphs) == len(word.spans) for word in words),
            all(0 <= a <= b <= len(word.spelling) for word in words for a, b in word.spans),
        )
        return cls(
            dict(zip(words, state["counts"].tolist(), strict=True)),
            [Stem(*stem) for stem in state["dictionary"]],
            Concordance(state["concordance"]),
            TranslationModel(state["translation_model"]),
        )
