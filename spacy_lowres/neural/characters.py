"""Networks that turn a word's spelling into a vector."""

import numpy as np
import torch
from torch import Tensor, nn

from ..words import offsets_of
from .modules import BiRNN, Linear, Padding, embedding
from .spelling import Vocabulary, characters


class CharacterGRU(nn.Module):
    """The final states of a BiGRU over each word's characters: (T, 2 × width)."""

    def __init__(self, alphabet: str, width: int) -> None:
        super().__init__()
        self.alphabet = Vocabulary(alphabet)
        self.embedding = embedding(len(self.alphabet), width, 0.5)
        self.rnn = BiRNN(nn.GRU, width, width)

    def forward(self, types: list[str]) -> Tensor:
        spellings = [characters(form) for form in types]
        lengths = np.array([len(spelling) for spelling in spellings])
        ids = torch.as_tensor(self.alphabet.number("".join(spellings)))
        rightward, leftward = self.rnn(self.embedding(ids), Padding(lengths)).chunk(2, 1)
        offsets = torch.as_tensor(offsets_of(lengths))
        return torch.cat(
            [rightward.index_select(0, offsets[1:] - 1), leftward.index_select(0, offsets[:-1])], 1
        )


class CharacterCNN(nn.Module):
    """Each filter's strongest response over a word's character 5-grams: (T, width)."""

    _WINDOW = 5
    _INPUTS = 32
    _START, _END = "\t", "\n"

    def __init__(self, alphabet: str, width: int) -> None:
        super().__init__()
        self.alphabet = Vocabulary(self._START + self._END + alphabet)
        self.embedding = embedding(len(self.alphabet), self._INPUTS, 0.5)
        self.filters = Linear(self._INPUTS * self._WINDOW, width)

    def forward(self, types: list[str]) -> Tensor:
        margin = self._WINDOW // 2
        spellings = [characters(form) for form in types]
        lengths = np.array([len(spelling) for spelling in spellings])
        start, end = self._START * margin, self._END * margin
        ids = self.alphabet.number(start + (end + start).join(spellings) + end)
        owners = np.arange(len(types)).repeat(lengths)
        firsts = np.arange(len(owners)) + 2 * margin * owners
        grams = torch.as_tensor(ids[firsts[:, None] + np.arange(self._WINDOW)])
        responses = self.filters(self.embedding(grams).flatten(1))
        places = torch.as_tensor(owners)[:, None].expand_as(responses)
        strongest = responses.new_full((len(types), responses.shape[1]), -torch.inf)
        return strongest.scatter_reduce(0, places, responses, "amax").tanh()
