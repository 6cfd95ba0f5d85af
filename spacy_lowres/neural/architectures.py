"""The registered architectures: thinc Models around our PyTorch modules.

They only predict. `trainer.train_heads` trains the module in `model.attrs["network"]`.
thinc's own PyTorch wrapper would save pickles, and turns dropout back on after every call.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from thinc.api import Model

from .biaffine import BiaffineHead
from .encoders import AffixLSTM, CharWordGRU
from .layers import leave_inherited_threads
from .network import Network
from .tag_head import TagHead


def _wrap(name: str, network: Network) -> Model:
    return Model(name, _forward, attrs={"network": network})


def _forward(model: Model, inputs: Any, is_train: bool) -> tuple[Any, Callable]:
    leave_inherited_threads()
    return np.asarray(model.attrs["network"](*inputs)), _backward


def _backward(gradient: Any) -> None:
    raise NotImplementedError(
        "spacy-lowres networks are trained by nlp.initialize, not nlp.update."
    )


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
    return _wrap("affix_lstm", network)


def char_word_gru(
    word_width: int = 100,
    char_width: int = 50,
    hidden_width: int = 128,
    depth: int = 1,
    dropout: float = 0.4,
) -> Model:
    return _wrap(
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
    return _wrap(
        "tag_head",
        TagHead(dropout=dropout, label_smoothing=label_smoothing, score_parts=score_parts),
    )


def biaffine_head(
    hidden_width: int = 128, arc_width: int = 128, label_width: int = 64, dropout: float = 0.4
) -> Model:
    return _wrap(
        "biaffine_head",
        BiaffineHead(
            hidden_width=hidden_width, arc_width=arc_width, label_width=label_width, dropout=dropout
        ),
    )
