"""Networks that turn words into vectors in context."""

import numpy as np
import torch
from torch import Tensor, nn

from ..storage import State
from ..words import Words
from .modules import BiRNN, Dropout, Encoder, Padding
from .spelling import Vocabulary, affixes, characters, count_words


def _embedding(size: int, width: int, scale: float) -> nn.Embedding:
    embedding = nn.Embedding(size, width)
    nn.init.normal_(embedding.weight, std=scale)
    return embedding


class CharacterRNN(nn.Module):
    """The final states of a bidirectional network over each word's characters: (T, 2 × width)."""

    def __init__(
        self, alphabet: str, cell: type[nn.LSTM] | type[nn.GRU], inputs: int, width: int
    ) -> None:
        super().__init__()
        self.alphabet = Vocabulary(alphabet)
        self.embedding = _embedding(len(self.alphabet), inputs, 0.5)
        self.rnn = BiRNN(cell, inputs, width)
        self.width = width

    def forward(self, types: list[str]) -> Tensor:
        spellings = [characters(form) for form in types]
        lengths = np.array([len(spelling) for spelling in spellings])
        ids = torch.from_numpy(self.alphabet.number("".join(spellings)))
        states = self.rnn(self.embedding(ids), Padding(lengths))
        ends = torch.from_numpy(np.cumsum(lengths))
        rightward = states[:, : self.width].index_select(0, ends - 1)
        leftward = states[:, self.width :].index_select(0, ends - torch.from_numpy(lengths))
        return torch.cat([rightward, leftward], 1)


class CharacterCNN(nn.Module):
    def __init__(self, alphabet: str, inputs: int, width: int, window: int) -> None:
        super().__init__()
        self.alphabet = Vocabulary(" \n" + alphabet)
        self.embedding = _embedding(len(self.alphabet), inputs, 0.5)
        self.filters = nn.Linear(inputs * window, width)
        self.window = window

    def forward(self, types: list[str]) -> Tensor:
        pad = " " * (self.window // 2)
        spellings = [pad + characters(form) + "\n" * len(pad) for form in types]
        lengths = np.array([len(spelling) for spelling in spellings]) - self.window + 1
        ids = self.alphabet.number("".join(spellings))
        owner = np.arange(len(types)).repeat(lengths)
        starts = np.arange(len(owner)) + owner * (self.window - 1)
        grams = torch.from_numpy(ids[starts[:, None] + np.arange(self.window)])
        hidden = self.filters(self.embedding(grams).flatten(1))
        offsets = torch.from_numpy(np.cumsum(lengths) - lengths)
        return nn.functional.embedding_bag(
            torch.arange(len(owner)), hidden, offsets, mode="max"
        ).tanh()


class CharWordGRU(Encoder):
    """Steimel et al. (2020), section 4.2.2: word and character vectors under a stack of BiGRUs."""

    def __init__(
        self, *, word_width: int, char_width: int, hidden_width: int, depth: int, dropout: float
    ) -> None:
        super().__init__()
        self.word_width, self.char_width = word_width, char_width
        self.hidden_width, self.depth = hidden_width, depth
        self.width = 2 * hidden_width
        self.dropout = Dropout(dropout)

    def describe_corpus(self, words: Words) -> State:
        return {"words": list(count_words(words)), "alphabet": _alphabet(words)}

    def build(self, spec: State) -> None:
        self.spec = spec
        self.vocabulary = Vocabulary(spec["words"])
        self.words = _embedding(len(self.vocabulary), self.word_width, 0.1)
        self.characters = CharacterRNN(spec["alphabet"], nn.GRU, self.char_width, self.char_width)
        inputs = [self.word_width + 2 * self.char_width] + [self.width] * (self.depth - 1)
        self.layers = nn.ModuleList(BiRNN(nn.GRU, size, self.hidden_width) for size in inputs)

    def forward(self, words: Words) -> Tensor:
        ids = torch.from_numpy(self.vocabulary.number(form.lower() for form in words.types))
        types = torch.cat([self.words(ids), self.characters(words.types)], 1)
        vectors = types.index_select(0, torch.from_numpy(words.type_ids))
        padding = Padding(words.lengths)
        for layer in self.layers:
            vectors = layer(self.dropout(vectors), padding)
        return vectors


class AffixLSTM(Encoder):
    """A word is the sum of its word, affix and shape embeddings, joined to a character vector.

    One BiLSTM reads those, and its output is added to a projection of the word's own vector.
    Rare words and their affixes are often hidden in training, so that unseen words look familiar.
    """

    def __init__(
        self,
        *,
        word_width: int,
        char_width: int,
        hidden_width: int,
        dropout: float,
        chars: str = "gru",
        concat: bool = False,
        affix_dropout: float = 0.3,
    ) -> None:
        super().__init__()
        self.word_width, self.char_width = word_width, char_width
        self.hidden_width = hidden_width
        self.width = 2 * hidden_width + concat * (word_width + 2 * char_width)
        self.chars, self.concat, self.affix_dropout = chars, concat, affix_dropout
        self.dropout = Dropout(dropout)

    def describe_corpus(self, words: Words) -> State:
        return {
            "words": count_words(words),
            "affixes": Vocabulary(key for form in words.types for key in affixes(form)).keys(),
            "alphabet": _alphabet(words),
        }

    def build(self, spec: State) -> None:
        self.spec = spec
        self.vocabulary = Vocabulary(spec["words"])
        self.affixes = Vocabulary(spec["affixes"])
        counts = torch.tensor([0, *spec["words"].values()])
        self.word_dropout = 0.15 + 0.8 / (1 + counts)
        self.embedding = _embedding(len(self.vocabulary) + len(self.affixes), self.word_width, 0.1)
        if self.chars == "cnn":
            self.characters: nn.Module = CharacterCNN(spec["alphabet"], 32, 2 * self.char_width, 5)
        else:
            self.characters = CharacterRNN(
                spec["alphabet"], nn.GRU if self.chars == "gru" else nn.LSTM, 48, self.char_width
            )
        inputs = self.word_width + 2 * self.char_width
        self.context = BiRNN(nn.LSTM, inputs, self.hidden_width)
        self.shortcut = nn.Linear(inputs, 2 * self.hidden_width)

    def forward(self, words: Words) -> Tensor:
        type_ids = torch.from_numpy(words.type_ids)
        word_ids = self.vocabulary.number(form.lower() for form in words.types)
        affix_ids = self.affixes.number(key for form in words.types for key in affixes(form))
        ids = torch.from_numpy(np.c_[word_ids, affix_ids.reshape(len(word_ids), -1)])[type_ids]
        present = ids > 0
        if self.training:
            chances = torch.full(ids.shape, self.affix_dropout)
            chances[:, 0] = self.word_dropout[ids[:, 0]]
            present &= torch.rand(ids.shape) >= chances
        ids[:, 1:] += len(self.vocabulary)
        summed = nn.functional.embedding_bag(
            ids, self.embedding.weight, per_sample_weights=present.float(), mode="sum"
        )
        spelled = self.characters(words.types).index_select(0, type_ids)
        vectors = self.dropout(torch.cat([summed, spelled], 1))
        if self.concat:
            return torch.cat([self.context(vectors, Padding(words.lengths)), vectors], 1)
        return self.context(vectors, Padding(words.lengths)) + self.shortcut(vectors)


def _alphabet(words: Words) -> str:
    return "".join(sorted(set("".join(words.types))))
