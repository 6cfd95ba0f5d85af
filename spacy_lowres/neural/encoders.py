"""Networks that turn words into vectors in context."""

import numpy as np
import torch
from torch import Tensor, nn

from ..storage import State
from ..words import Words, offsets_of
from .modules import BiRNN, Dropout, Encoder, Padding
from .spelling import Vocabulary, affixes, characters, count_words


def _embedding(size: int, width: int, scale: float) -> nn.Embedding:
    embedding = nn.Embedding(size, width)
    nn.init.normal_(embedding.weight, std=scale)
    return embedding


class CharacterGRU(nn.Module):
    """The final states of a BiGRU over each word's characters: (T, 2 × width)."""

    def __init__(self, alphabet: str, width: int) -> None:
        super().__init__()
        self.alphabet = Vocabulary(alphabet)
        self.embedding = _embedding(len(self.alphabet), width, 0.5)
        self.rnn = BiRNN(nn.GRU, width, width)

    def forward(self, types: list[str]) -> Tensor:
        spellings = [characters(form) for form in types]
        lengths = np.array([len(spelling) for spelling in spellings])
        ids = torch.from_numpy(self.alphabet.number("".join(spellings)))
        rightward, leftward = self.rnn(self.embedding(ids), Padding(lengths)).chunk(2, 1)
        offsets = torch.from_numpy(offsets_of(lengths))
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
        self.embedding = _embedding(len(self.alphabet), self._INPUTS, 0.5)
        self.filters = nn.Linear(self._INPUTS * self._WINDOW, width)

    def forward(self, types: list[str]) -> Tensor:
        margin = self._WINDOW // 2
        spellings = [characters(form) for form in types]
        lengths = np.array([len(spelling) for spelling in spellings])
        start, end = self._START * margin, self._END * margin
        ids = self.alphabet.number(start + (end + start).join(spellings) + end)
        firsts = np.arange(lengths.sum()) + 2 * margin * np.arange(len(types)).repeat(lengths)
        grams = torch.from_numpy(ids[firsts[:, None] + np.arange(self._WINDOW)])
        responses = self.filters(self.embedding(grams).flatten(1))
        offsets = torch.from_numpy(offsets_of(lengths)[:-1])
        rows = torch.arange(len(responses))
        return nn.functional.embedding_bag(rows, responses, offsets, mode="max").tanh()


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
        self.characters = CharacterGRU(spec["alphabet"], self.char_width)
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

    The output joins that to the states of one BiLSTM. Rare words, and any word's affixes, are
    often hidden in training, so that unseen words look familiar.
    """

    def __init__(
        self,
        *,
        word_width: int,
        char_width: int,
        hidden_width: int,
        dropout: float,
        affix_dropout: float,
    ) -> None:
        super().__init__()
        self.word_width, self.char_width, self.hidden_width = word_width, char_width, hidden_width
        self.width = 2 * hidden_width + word_width + char_width
        self.dropout = Dropout(dropout)
        self.affix_dropout = affix_dropout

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
        self.word_dropout = 0.15 + 0.8 / (1 + torch.tensor([0, *spec["words"].values()]))
        self.embedding = _embedding(len(self.vocabulary) + len(self.affixes), self.word_width, 0.1)
        self.characters = CharacterCNN(spec["alphabet"], self.char_width)
        self.context = BiRNN(nn.LSTM, self.word_width + self.char_width, self.hidden_width)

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
        return torch.cat([self.context(vectors, Padding(words.lengths)), vectors], 1)


def _alphabet(words: Words) -> str:
    return "".join(sorted(set("".join(words.types))))
