"""Networks that turn words into vectors in context."""

from collections.abc import Sequence

import numpy as np
from torch import Tensor, nn

from ..core.storage import State
from ..core.words import Words
from .characters import CharacterCNN, CharacterGRU
from .layers import BiLSTM, BiRNN, Embedding, Rows, join, pool_sums, take, uniform
from .lexical import LexicalEncoder, dropout_rates
from .respelling import respell
from .stems import Stems
from .vocabulary import Vocabulary, describe_parts
from .word_parts import WHOLE, word_parts


class CharWordGRU(LexicalEncoder):
    """Word and character vectors under a stack of BiGRUs (Steimel et al. 2020, section 4.2.2)."""

    def __init__(
        self, *, word_width: int, char_width: int, hidden_width: int, depth: int, dropout: float
    ) -> None:
        super().__init__(word_width, char_width, hidden_width, dropout)
        self.input_width, self.state_width = word_width + 2 * char_width, 2 * hidden_width
        self.depth = depth

    def build(self, spec: State) -> None:
        self.spec = spec
        self.vocabulary = Vocabulary(spec["words"])
        self.words = Embedding(len(self.vocabulary), self.word_width, 0.1)
        self.characters = CharacterGRU(spec["alphabet"], self.char_width)
        inputs = [self.input_width] + [self.state_width] * (self.depth - 1)
        self.layers = nn.ModuleList(BiRNN(nn.GRU, size, self.hidden_width) for size in inputs)
        self.build_external(spec)

    def named_axes(self) -> dict[str, tuple[int, Sequence[str]]]:
        return super().named_axes() | {"words.weight": (0, self.vocabulary.rows)}

    def forward(self, words: Words, moves: Tensor | None = None) -> Tensor:
        forms = respell(words.types, self.spec["respelling"])
        ids = self.vocabulary.number(map(str.lower, forms))
        types = join(take(self.words.weight, ids), self.characters(words.types))

        def read(vectors: Tensor) -> Tensor:
            for layer in self.layers:
                vectors = layer(self.dropout(vectors), words.offsets)
            return vectors

        return self.in_context(take(types, words.type_ids), words, moves, read)


class AffixLSTM(LexicalEncoder):
    """A BiLSTM over the summed embeddings of each word's `word_parts`, and a character CNN.

    The output is the LSTM's states followed by its inputs. Rare words, and any word's affixes, are
    often dropped in training, so that the network learns to cope with unseen words.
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
        super().__init__(word_width, char_width, hidden_width, dropout)
        self.input_width = word_width + char_width
        self.state_width = 2 * hidden_width + self.input_width
        self.affix_dropout = affix_dropout

    def describe_corpus(
        self, words: Words, tags: np.ndarray, others: Sequence[Words], earlier: State
    ) -> State:
        spec = super().describe_corpus(words, tags, others, earlier)
        return spec | describe_parts(words, tags, others, earlier)

    def build(self, spec: State) -> None:
        self.spec = spec
        self.vocabulary = Vocabulary([*(WHOLE + word for word in spec["words"]), *spec["parts"]])
        self.stems = Stems(spec["stems"])
        self.dropout_rates = np.full(len(self.vocabulary), self.affix_dropout)
        self.dropout_rates[: 1 + len(spec["words"])] = dropout_rates(spec["words"])
        self.embedding = Embedding(len(self.vocabulary), self.word_width, 0.1)
        self.characters = CharacterCNN(spec["alphabet"], self.char_width)
        self.context = BiLSTM(self.input_width, self.hidden_width)
        self.build_external(spec)

    def named_axes(self) -> dict[str, tuple[int, Sequence[str]]]:
        return super().named_axes() | {"embedding.weight": (0, self.vocabulary.rows)}

    def forward(self, words: Words, moves: Tensor | None = None) -> Rows:
        parts = word_parts(respell(words.types, self.spec["respelling"]), self.stems)
        ids = self.vocabulary.number_names(parts).reshape(len(words.types), -1)
        spelled = self.characters(words.types)
        if type(spelled) is np.ndarray and not (self.entries or self.projection):
            # With no dropout and nothing added, a word has the same input wherever it stands.
            types = join(pool_sums(self.embedding.rows, ids), spelled)
            states = self.context.run_on_types(types, words.type_ids, words.offsets)
            return join(states, take(types, words.type_ids))
        ids = ids[words.type_ids]
        if self.training:
            ids *= uniform(*ids.shape) >= self.dropout_rates[ids]
        vectors = join(pool_sums(self.embedding.rows, ids), take(spelled, words.type_ids))

        def read(inputs: Rows) -> Rows:
            inputs = self.dropout(inputs)
            return join(self.context(inputs, words.offsets), inputs)

        return self.in_context(vectors, words, moves, read)


ENCODERS = {kind.__name__: kind for kind in (CharWordGRU, AffixLSTM)}
