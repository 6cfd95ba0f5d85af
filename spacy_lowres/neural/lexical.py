"""The base of our encoders, which adds a lexicon's entries and a transformer's vectors to words."""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Self

import numpy as np
from torch import Tensor, nn

from ..core.errors import LowresError
from ..core.storage import State
from ..core.words import MAX_WINDOW, Words, blanks
from ..tagging.lexicon import Lexicon, entry_features
from .characters import CharacterCNN, CharacterGRU
from .layers import Dropout, Embedding, Rows, join, like, pool_sums, uniform
from .network import Encoder, Network
from .transformer import Transformer
from .transformer_input import TransformerInput
from .vocabulary import Vocabulary, describe_spelling

# A word takes 60 kB while the whitening is fitted, and a larger sample gains nothing.
_MAX_MEASURED_WORDS = 15_000


def dropout_rates(counts: dict[str, int]) -> np.ndarray:
    """Return the dropout rate (1 + keys,) of each row of a vocabulary. Rare keys get more."""
    return 0.15 + 0.8 / (1 + np.array([0, *counts.values()]))


class EntryEmbedding(nn.Module):
    """Sums the embeddings (N, width) of the root and the tags that a lexicon gives each word.

    In training a root is dropped as a rare word is, and now and then the whole entry, so that the
    network copes with words that the lexicon lacks.
    """

    _ENTRY_DROPOUT = 0.1

    def __init__(self, counts: dict[str, int], width: int) -> None:
        super().__init__()
        self.vocabulary = Vocabulary(counts)
        self.dropout_rates = dropout_rates(counts)
        self.embedding = Embedding(len(self.vocabulary), width, 0.1)

    def forward(self, words: Words, lexicon: Lexicon) -> Tensor:
        keys = (key for form in words.types for key in entry_features(lexicon[form]))
        by_type = self.vocabulary.number(keys).reshape(len(words.types), -1)
        ids = by_type[words.type_ids]
        if self.training:
            ids *= uniform(*ids.shape) >= self.dropout_rates[ids]
            ids *= uniform(len(ids), 1) >= self._ENTRY_DROPOUT
        return pool_sums(self.embedding.weight, ids)


class LexicalEncoder(Encoder):
    """An encoder of words and characters. It also uses a lexicon and a transformer, if given."""

    lexicon: Lexicon | None = None
    transformer: Transformer | None = None
    characters: CharacterCNN | CharacterGRU

    def __init__(self, word_width: int, char_width: int, hidden_width: int, dropout: float) -> None:
        super().__init__()
        self.word_width, self.char_width, self.hidden_width = word_width, char_width, hidden_width
        self.dropout = Dropout(dropout)

    @property
    def n_arc_scores(self) -> int:
        return MAX_WINDOW if self.transformer and self.transformer.n_maps else 0

    def blank(self) -> Self:
        network = super().blank()
        network.lexicon, network.transformer = self.lexicon, self.transformer
        return network

    def describe_corpus(
        self, words: Words, tags: np.ndarray, others: Sequence[Words], earlier: State
    ) -> State:
        spec = describe_spelling(words, others, earlier)
        if self.lexicon:
            keys = [entry_features(self.lexicon[form]) for form in words.types]
            spec["entries"] = Counter(key for i in words.type_ids.tolist() for key in keys[i])
        return spec

    def describe_more(self, words: Words) -> State:
        spec = super().describe_more(words)
        own = LexicalEncoder.describe_corpus(
            self, words, blanks(len(words)), [], {"respelling": spec["respelling"]}
        )
        # The counts add up, so that a word is dropped less often as it becomes common.
        counted = own.keys() & {"words", "entries"}
        return spec | {key: Counter(self.spec[key]) + Counter(own[key]) for key in counted}

    def build_external(self, spec: State) -> None:
        """Build the layers for the lexicon and the transformer, which must be set by now."""
        self.entries = EntryEmbedding(spec["entries"], self.word_width) if self.lexicon else None
        self.projection = (
            TransformerInput(self.transformer, self.input_width) if self.transformer else None
        )

    def in_context(
        self, vectors: Rows, words: Words, moves: Tensor | None, read: Callable[[Rows], Rows]
    ) -> Rows:
        """Add the entries, the transformer's vectors and the adversary's moves, and `read` the sum.

        Any scores that the transformer gives to arcs are put after the result.
        """
        if self.entries:
            entries = self.entries(words, self.lexicon)
            margin = 0, vectors.shape[1] - self.word_width  # A vector starts with its embedding.
            vectors = vectors + like(vectors, nn.functional.pad(entries, margin))
        if moves is not None:
            vectors = vectors + moves
        if not self.projection:
            return read(vectors)
        projected, arc_scores = self.projection(words)
        states = read(vectors + like(vectors, projected))
        return join(states, like(states, arc_scores))

    def named_axes(self) -> dict[str, tuple[int, Sequence[str]]]:
        axes = {"characters.embedding.weight": self.characters.alphabet}
        if self.entries:
            axes["entries.embedding.weight"] = self.entries.vocabulary
        return {name: (0, vocabulary.rows) for name, vocabulary in axes.items()}

    def inherit(self, earlier: Network) -> None:
        if type(earlier) is not type(self):
            raise LowresError("The network to start from is of another architecture.")
        super().inherit(earlier)

    def fitting(self) -> AbstractContextManager:
        return self.transformer.fitting() if self.transformer else nullcontext()

    def measure(self, words: Words) -> None:
        if self.projection:
            step = -(-len(words) // _MAX_MEASURED_WORDS)
            sample, _ = words.select(np.arange(0, words.n_sentences, step))
            self.projection.measure(sample)

    def tune_transformer(self, is_tuned: bool) -> None:
        if self.projection:
            self.projection.adapters.requires_grad_(is_tuned)

    def state(self) -> State:
        return super().state() | {"transformer": self.transformer and self.transformer.state()}

    def load_state(self, state: State) -> None:
        self.transformer = state["transformer"] and Transformer.from_state(state["transformer"])
        super().load_state(state)


def give_lexicon(encoder: Encoder, lexicon: Lexicon | None) -> None:
    """Set the encoder's lexicon, if its architecture can use one."""
    if isinstance(encoder, LexicalEncoder):
        encoder.lexicon = lexicon
