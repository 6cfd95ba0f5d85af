"""Which tokens of a batch are words, how they are spelled, and where their sentences start."""

from collections.abc import Mapping, Sequence
from itertools import compress
from typing import Any

import numpy as np
from spacy.strings import StringStore

from ..core.orthography import Orthography
from ..core.words import Words, strings

Stores = Sequence[StringStore]
# Not a class attribute: while Python 3.11 replaces one, another thread can read the freed value.
_latest: tuple[object, "TokenLayout"] | None = None


class TokenLayout:
    """Where the N words and the sentences lie among T tokens. Batches share it unchanged.

    texts, text_ids: the distinct true forms, and (T,) each token's index among them.
    rows, spaces: the places among the tokens of the words (N,) and of the whitespace (T - N,).
    token_sentences: (T,) each token's sentence, from 1. A sentence of whitespace alone counts too.
    """

    @classmethod
    def of(
        cls, orths: np.ndarray, forms: Mapping[int, str], starts: np.ndarray, stores: Stores
    ) -> "TokenLayout":
        """Make a layout, or reuse the latest: components see the same tokens one after another.

        orths, starts: (T,) each token's text id, and whether it starts a sentence.
        forms: the true forms of the tokens that have one.
        """
        global _latest
        key, latest = (orths.tobytes(), starts.tobytes(), forms), _latest
        if latest is None or latest[0] != key:
            latest = _latest = key, cls(orths, forms, starts, stores)
        return latest[1]

    def __init__(
        self, orths: np.ndarray, forms: Mapping[int, str], starts: np.ndarray, stores: Stores
    ) -> None:
        keys = orths.tolist()
        for token, form in forms.items():
            keys[token] = form
        numbers: dict[int | str, int] = {}
        self.text_ids = np.array([numbers.setdefault(key, len(numbers)) for key in keys], np.int64)
        texts = look_up(list(numbers), stores)
        self.texts = strings(texts)
        is_word = ~np.fromiter(map(str.isspace, texts), bool, len(texts))
        self.rows = is_word[self.text_ids].nonzero()[0]
        self.spaces = (~is_word)[self.text_ids].nonzero()[0]
        self.token_sentences = starts.cumsum()
        sizes = np.bincount(self.token_sentences[self.rows], minlength=1)
        offsets = np.concatenate([sizes[:1], sizes[sizes > 0].cumsum()])
        types = Words.from_forms(compress(texts, is_word.tolist()), offsets)
        type_ids = types.type_ids[(is_word.cumsum() - 1)[self.text_ids[self.rows]]]
        self.sentences = Words(types.types, type_ids, offsets)
        self.words = self.sentences.windows()
        self._restored: dict[bytes, tuple[Words, Words]] = {}

    def restored(self, orthography: Orthography) -> tuple[Words, Words]:
        """`sentences` and `words` in that orthography, which a pipeline's components share."""
        if orthography.digest not in self._restored:
            sentences = orthography.restore(self.sentences)
            self._restored[orthography.digest] = sentences, sentences.windows()
        return self._restored[orthography.digest]


def look_up(keys: Sequence[Any], stores: Stores) -> list[str]:
    """The string of each id. Docs may come from several vocabularies, so any store may have it."""
    if len(stores) == 1:
        return list(map(stores[0].as_string, keys))
    return [next((s for s in stores if key in s), stores[0]).as_string(key) for key in keys]
