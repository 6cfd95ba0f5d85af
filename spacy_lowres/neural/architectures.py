"""The registered architectures: thinc Models around our PyTorch modules.

An encoder takes `(words,)` and gives vectors (N, width). A head takes `(vectors, words)` and gives
scores (N, options).
"""

from thinc.api import Model

from .biaffine import BiaffineHead
from .encoders import AffixLSTM, CharWordGRU
from .shim import wrap
from .tag_head import TagHead


def affix_lstm(
    word_width: int = 96,
    char_width: int = 128,
    hidden_width: int = 128,
    dropout: float = 0.4,
    affix_dropout: float = 0.5,
) -> Model:
    network = AffixLSTM(
        word_width=word_width,
        char_width=char_width,
        hidden_width=hidden_width,
        dropout=dropout,
        affix_dropout=affix_dropout,
    )
    return wrap("affix_lstm", network)


def char_word_gru(
    word_width: int = 100,
    char_width: int = 50,
    hidden_width: int = 128,
    depth: int = 1,
    dropout: float = 0.4,
) -> Model:
    return wrap(
        "char_word_gru",
        CharWordGRU(
            word_width=word_width,
            char_width=char_width,
            hidden_width=hidden_width,
            depth=depth,
            dropout=dropout,
        ),
    )


def tag_head(
    dropout: float = 0.4, label_smoothing: float = 0.05, score_parts: bool = True
) -> Model:
    return wrap(
        "tag_head",
        TagHead(dropout=dropout, label_smoothing=label_smoothing, score_parts=score_parts),
    )


def biaffine_head(
    hidden_width: int = 128, arc_width: int = 128, label_width: int = 64, dropout: float = 0.4
) -> Model:
    return wrap(
        "biaffine_head",
        BiaffineHead(
            hidden_width=hidden_width, arc_width=arc_width, label_width=label_width, dropout=dropout
        ),
    )
