"""Networks that turn words into vectors in context."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ..storage import State
from ..words import Words
from .characters import CharacterCNN, CharacterGRU
from .lexical import LexicalEncoder, hiding_chances
from .modules import BiRNN, Dropout, Padding, embedding
from .respelling import respell
from .spelling import Vocabulary, affixes, describe_spelling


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

    def describe_corpus(self, words: Words, others: Sequence[Words], earlier: State) -> State:
        spec = describe_spelling(words, others, earlier) | self.describe_entries(words)
        del spec["affixes"]
        return spec

    def build(self, spec: State) -> None:
        self.spec = spec
        self.vocabulary = Vocabulary(spec["words"])
        self.words = embedding(len(self.vocabulary), self.word_width, 0.1)
        self.characters = CharacterGRU(spec["alphabet"], self.char_width)
        inputs = [self.word_width + 2 * self.char_width] + [self.width] * (self.depth - 1)
        self.layers = nn.ModuleList(BiRNN(nn.GRU, size, self.hidden_width) for size in inputs)
        self.build_outside(spec, inputs[0])

    def named_axes(self) -> dict[str, tuple[int, Sequence[str]]]:
        return super().named_axes() | {
            "words.weight": (0, self.vocabulary.rows),
            "characters.embedding.weight": (0, self.characters.alphabet.rows),
        }

    def forward(self, words: Words) -> Tensor:
        forms = respell(words.types, self.spec["respelling"])
        ids = torch.as_tensor(self.vocabulary.number(map(str.lower, forms)))
        types = torch.cat([self.words(ids), self.characters(words.types)], 1)
        vectors = self.add_outside(types.index_select(0, torch.as_tensor(words.type_ids)), words)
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

    def describe_corpus(self, words: Words, others: Sequence[Words], earlier: State) -> State:
        return describe_spelling(words, others, earlier) | self.describe_entries(words)

    def build(self, spec: State) -> None:
        self.spec = spec
        self.vocabulary = Vocabulary(spec["words"])
        self.affixes = Vocabulary(spec["affixes"])
        self.word_dropout = hiding_chances(spec["words"])
        self.embedding = embedding(len(self.vocabulary) + len(self.affixes), self.word_width, 0.1)
        self.characters = CharacterCNN(spec["alphabet"], self.char_width)
        self.context = BiRNN(nn.LSTM, self.word_width + self.char_width, self.hidden_width)
        self.build_outside(spec, self.word_width + self.char_width)

    def named_axes(self) -> dict[str, tuple[int, Sequence[str]]]:
        # No word holds a tab, so the two kinds of key cannot clash.
        keys = [*self.vocabulary.rows, *("\t" + key for key in self.affixes.rows)]
        return super().named_axes() | {
            "embedding.weight": (0, keys),
            "characters.embedding.weight": (0, self.characters.alphabet.rows),
        }

    def forward(self, words: Words) -> Tensor:
        type_ids = torch.as_tensor(words.type_ids)
        forms = respell(words.types, self.spec["respelling"])
        wholes = self.vocabulary.number(map(str.lower, forms))[:, None]
        parts = self.affixes.number_names(affixes(forms)).reshape(len(wholes), -1)
        ids = torch.as_tensor(np.concatenate([wholes, parts], 1)[words.type_ids])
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
        vectors = self.dropout(self.add_outside(torch.cat([summed, spelled], 1), words))
        return torch.cat([self.context(vectors, Padding(words.lengths)), vectors], 1)
