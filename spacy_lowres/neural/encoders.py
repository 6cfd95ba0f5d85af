"""Networks that turn words into vectors in context."""

from collections import Counter

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import LowresError
from ..memo import Memo
from ..storage import State
from ..tagging.lexicon import Lexicon, entry_features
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


class EntryEmbedding(nn.Module):
    """The sum of the embeddings of each word's root and expected tags: (N, width).

    In training a root is hidden as a rare word is, and now and then the whole entry, so that the
    network copes with words that the lexicon lacks.
    """

    _ENTRY_DROPOUT = 0.1

    def __init__(self, counts: dict[str, int], width: int) -> None:
        super().__init__()
        self.vocabulary = Vocabulary(counts)
        self.chances = 0.15 + 0.8 / (1 + torch.tensor([0, *counts.values()]))
        self.embedding = _embedding(len(self.vocabulary), width, 0.1)

    def forward(self, words: Words, lexicon: Lexicon) -> Tensor:
        keys = (key for form in words.types for key in entry_features(lexicon[form]))
        by_type = self.vocabulary.number(keys).reshape(len(words.types), -1)
        ids = torch.from_numpy(by_type[words.type_ids])
        present = ids > 0
        if self.training:
            present &= torch.rand(ids.shape) >= self.chances[ids]
            present &= torch.rand(len(ids), 1) >= self._ENTRY_DROPOUT
        return nn.functional.embedding_bag(
            ids, self.embedding.weight, per_sample_weights=present.float(), mode="sum"
        )


class LexicalEncoder(Encoder):
    """An encoder whose word vectors draw on a lexicon, if it has one by the time it is built."""

    lexicon: Lexicon | None = None
    word_width: int
    entries: EntryEmbedding | None

    def describe_entries(self, words: Words) -> State:
        if not self.lexicon:
            return {}
        keys = [entry_features(self.lexicon[form]) for form in words.types]
        return {"entries": Counter(key for i in words.type_ids.tolist() for key in keys[i])}

    def build_entries(self, spec: State) -> None:
        if ("entries" in spec) != bool(self.lexicon):
            raise LowresError(
                "A fine_tagger that starts from a coarse_tagger needs a lexicon just if that has "
                "one. Give both the same `lexicon`, or set start_from_coarse = false."
            )
        self.entries = EntryEmbedding(spec["entries"], self.word_width) if self.lexicon else None

    def add_entries(self, vectors: Tensor, words: Words) -> Tensor:
        """`vectors` is (N, `word_width`)."""
        return vectors if self.entries is None else vectors + self.entries(words, self.lexicon)


def give_lexicon(encoder: Encoder, lexicon: Lexicon | None) -> None:
    """An architecture that is not a `LexicalEncoder` does without."""
    if isinstance(encoder, LexicalEncoder):
        encoder.lexicon = lexicon


class CharWordGRU(LexicalEncoder):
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
        spec = {"words": list(count_words(words)), "alphabet": _alphabet(words)}
        return spec | self.describe_entries(words)

    def build(self, spec: State) -> None:
        self.spec = spec
        self.vocabulary = Vocabulary(spec["words"])
        self.words = _embedding(len(self.vocabulary), self.word_width, 0.1)
        self.characters = CharacterGRU(spec["alphabet"], self.char_width)
        inputs = [self.word_width + 2 * self.char_width] + [self.width] * (self.depth - 1)
        self.layers = nn.ModuleList(BiRNN(nn.GRU, size, self.hidden_width) for size in inputs)
        self.build_entries(spec)

    def forward(self, words: Words) -> Tensor:
        ids = torch.from_numpy(self.vocabulary.number(form.lower() for form in words.types))
        types = torch.cat([self.words(ids), self.characters(words.types)], 1)
        vectors = types.index_select(0, torch.from_numpy(words.type_ids))
        if self.entries is not None:
            embedded, spelled = vectors.tensor_split([self.word_width], 1)
            vectors = torch.cat([self.add_entries(embedded, words), spelled], 1)
        padding = Padding(words.lengths)
        for layer in self.layers:
            vectors = layer(self.dropout(vectors), padding)
        return vectors


class AffixLSTM(LexicalEncoder):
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
            **self.describe_entries(words),
        }

    def build(self, spec: State) -> None:
        self.spec = spec
        self.vocabulary = Vocabulary(spec["words"])
        self.affixes = Vocabulary(spec["affixes"])
        self._numbers = Memo(self._number)
        self.word_dropout = 0.15 + 0.8 / (1 + torch.tensor([0, *spec["words"].values()]))
        self.embedding = _embedding(len(self.vocabulary) + len(self.affixes), self.word_width, 0.1)
        self.characters = CharacterCNN(spec["alphabet"], self.char_width)
        self.context = BiRNN(nn.LSTM, self.word_width + self.char_width, self.hidden_width)
        self.build_entries(spec)

    def _number(self, form: str) -> list[int]:
        return self.vocabulary.numbers([form.lower()]) + self.affixes.numbers(affixes(form))

    def forward(self, words: Words) -> Tensor:
        type_ids = torch.from_numpy(words.type_ids)
        numbers = np.array([self._numbers[form] for form in words.types])
        ids = torch.from_numpy(numbers[words.type_ids])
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
        vectors = self.dropout(torch.cat([self.add_entries(summed, words), spelled], 1))
        return torch.cat([self.context(vectors, Padding(words.lengths)), vectors], 1)


def _alphabet(words: Words) -> str:
    return "".join(sorted(set("".join(words.types))))
