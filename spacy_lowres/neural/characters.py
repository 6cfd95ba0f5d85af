"""Networks that turn a word's spelling into a vector."""

import numpy as np
from torch import Tensor, nn

from ..core.compiled import compiled
from ..core.words import offsets_of
from .layers import BiRNN, Embedding, Freezable, Rows, join, library, pool_sums, take
from .vocabulary import Vocabulary, clip_form


class CharacterGRU(nn.Module):
    """Gives each of T forms the final states (T, 2 × width) of a BiGRU over its characters."""

    def __init__(self, alphabet: str, width: int) -> None:
        super().__init__()
        self.alphabet = Vocabulary(alphabet)
        self.embedding = Embedding(len(self.alphabet), width, 0.5)
        self.rnn = BiRNN(nn.GRU, width, width)

    def forward(self, types: list[str]) -> Tensor:
        spellings = [clip_form(form) for form in types]
        offsets = offsets_of(list(map(len, spellings)))
        vectors = take(self.embedding.weight, self.alphabet.number_characters("".join(spellings)))
        rightward, leftward = self.rnn(vectors, offsets).chunk(2, 1)
        return join(take(rightward, offsets[1:] - 1), take(leftward, offsets[:-1]))


class CharacterCNN(Freezable):
    """A max-pooled convolution over the character 5-grams of each of T forms: (T, width).

    An alphabet is small, so the response to each character in each place is worked out first.
    """

    _WINDOW = 5
    _INPUTS = 32
    _START, _END = "\t", "\n"

    def __init__(self, alphabet: str, width: int) -> None:
        super().__init__()
        self.alphabet = Vocabulary(self._START + self._END + alphabet)
        self.embedding = Embedding(len(self.alphabet), self._INPUTS, 0.5)
        self.filters = nn.Linear(self._INPUTS * self._WINDOW, width)
        self._frozen: np.ndarray | None = None

    def _responses(self) -> Tensor:
        """Return the filters' responses (alphabet × window, width) to each character and place."""
        filters = self.filters.weight.unflatten(1, (self._WINDOW, -1)).permute(2, 1, 0)
        responses = self.embedding.weight @ filters.flatten(1)
        return responses.view(-1, filters.shape[2]) + self.filters.bias / self._WINDOW

    def freeze(self) -> None:
        self._frozen = self._responses().numpy()

    def forward(self, types: list[str]) -> Rows:
        margin = self._WINDOW // 2
        spellings = list(map(clip_form, types))
        start, end = self._START * margin, self._END * margin
        ids = self.alphabet.number_characters(start + (end + start).join(spellings) + end)
        offsets = offsets_of(list(map(len, spellings)))
        responses = self._responses() if self._frozen is None else self._frozen
        strongest = pool_sums(responses, _grams(ids, offsets, self._WINDOW), offsets)
        return library(strongest).tanh(strongest)


@compiled
def _grams(ids: np.ndarray, offsets: np.ndarray, window: int) -> np.ndarray:
    """Index `_responses` for each character's n-gram. `ids` have margins that `offsets` omit."""
    grams = np.empty((offsets[-1], window), dtype=np.int64)
    for word in range(len(offsets) - 1):
        for i in range(offsets[word], offsets[word + 1]):
            for place in range(window):
                character = ids[i + word * (window - 1) + place]
                grams[i, place] = character * window + place if character else 0
    return grams
