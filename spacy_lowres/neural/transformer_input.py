"""What an encoder learns on top of a transformer: adapters, a projection, and scores for arcs."""

import numpy as np
import torch
from torch import Tensor, nn

from ..core.words import MAX_WINDOW, Words
from .adapters import Adapters
from .layers import Dropout, Linear, take
from .transformer import Transformer

# Adam moves every weight alike, so thousands of inputs of size 1 would swamp the rest. Each kind
# of input is scaled down to this length.
_INPUT_LENGTH = 2.5
# Whitened vectors start out this much longer than that.
_WHITENED_SIZE = 1.6


def attention_columns(word_rows: np.ndarray, head_rows: np.ndarray) -> np.ndarray:
    """Return the column, of `MAX_WINDOW`, in which a word holds the score of each of those arcs.

    It is the distance to the head, wrapped around. An arc from the root has the word's own row as
    its head's, and so takes column 0.
    """
    return (head_rows - word_rows) % MAX_WINDOW


class TransformerInput(nn.Module):
    """Turns a transformer's output into word vectors of a given width, and into arc scores.

    Each band of vectors is standardised and partly whitened, since a few directions hold most of
    its variance. An arc's score is a weighted sum, over the attention maps, of the attention that
    each of its two words pays to the other.
    """

    def __init__(self, transformer: Transformer, width: int) -> None:
        super().__init__()
        self.transformer = transformer
        n_bands, inputs = transformer.shape
        self.adapters = Adapters(transformer.adaptable_layers)
        self.mean = nn.Buffer(torch.zeros(n_bands, inputs))
        self.whitening = nn.Buffer(torch.zeros(n_bands, inputs, inputs))
        self.dropout = Dropout(0.45)
        self.linear = Linear(n_bands * inputs, width)
        self.scale = _INPUT_LENGTH / (n_bands * inputs) ** 0.5
        if n_maps := transformer.n_maps:
            self.attention_mean = nn.Buffer(torch.zeros(n_maps))
            self.attention_deviation = nn.Buffer(torch.ones(n_maps))
            self.attention_weights = nn.Parameter(torch.zeros(n_maps, 2))

    def measure(self, words: Words) -> None:
        """Set the statistics from those words, unless an earlier network's were inherited."""
        if self.whitening.any():
            return
        vectors, attention = self.transformer.cached(words, self.adapters)
        self.mean.copy_(vectors.mean(0))
        for band, whitening in zip((vectors - self.mean).unbind(1), self.whitening, strict=True):
            deviations = band.std(0, correction=0) + 1e-2
            standard = band / deviations
            variances, axes = torch.linalg.eigh(standard.T @ standard / len(band))
            matrix = axes * (variances + 1).rsqrt() @ axes.T
            size = (variances / (variances + 1)).mean().clamp(min=0.01).sqrt()
            whitening.copy_(matrix / deviations[:, None] * _WHITENED_SIZE / size)
        if self.transformer.n_maps:
            self.attention_mean.copy_(attention.mean(0))
            self.attention_deviation.copy_(attention.std(0, correction=0) + 1e-3)

    def forward(self, words: Words) -> tuple[Tensor, Tensor]:
        """Return vectors (N, width), and scores (N, `MAX_WINDOW` or 0) by `attention_columns`."""
        encode = self.transformer.cached if self.training else self.transformer
        vectors, attention = encode(words, self.adapters)
        white = ((vectors - self.mean).transpose(0, 1) @ self.whitening).transpose(0, 1)
        projected = self.linear(self.dropout(white.flatten(1) * self.scale))
        if not self.transformer.n_maps:
            return projected, projected[:, :0]
        return projected, self._score_arcs(attention, words)

    def _score_arcs(self, attention: Tensor, words: Words) -> Tensor:
        scale = _INPUT_LENGTH / len(self.attention_mean) ** 0.5 / self.attention_deviation
        weights = self.attention_weights * scale[:, None]
        paid, received = (attention @ weights - self.attention_mean @ weights).unbind(1)
        offsets = words.arc_offsets
        arcs = np.delete(np.arange(offsets[-1]), words.own_arcs)
        word_rows = offsets.searchsorted(arcs, "right") - 1
        heads = arcs - offsets[word_rows]
        head_rows = np.where(heads > 0, words.starts[word_rows] + heads - 1, word_rows)
        # For the root, that is the attention which the word pays to itself.
        reversed_arcs = offsets[head_rows] + words.positions[word_rows] + 1
        cells = torch.as_tensor(word_rows * MAX_WINDOW + attention_columns(word_rows, head_rows))
        scores = take(paid, arcs) + take(received, reversed_arcs)
        table = scores.new_zeros(len(words) * MAX_WINDOW).index_copy(0, cells, scores)
        return table.view(len(words), MAX_WINDOW)
