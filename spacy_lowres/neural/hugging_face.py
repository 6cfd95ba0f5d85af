"""Read an encoder and its tokenizer with the transformers library, running none of their code."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..core.installation import needing_extra
from ..core.storage import State

# A config can name code for transformers to download. These settings overrule it.
_BUILT_IN_CODE = {"attn_implementation": "eager", "dtype": torch.float32}
# A setting whose name has one of these words may name such code.
_CODE_SETTINGS = ("implementation", "auto_map", "quantization", "kernel", "backbone")
# Settings that may have an item for each layer, besides those with "layer" in their names.
_PER_LAYER_SETTINGS = ("attention_window",)
# Given no files, transformers makes up a vocabulary of special pieces and at most this many others.
_MAX_MADE_UP_PIECES = 2
_TOKENIZER_FILES = ("tokenizer.json", "*vocab*", "*.model")
_NO_TOKENIZER = "it has no tokenizer files, such as tokenizer.json, vocab.txt or spiece.model"


@contextmanager
def _transformers() -> Iterator[Any]:
    """Import the library, and keep it from reporting the layers that we leave out on purpose."""
    with needing_extra("transformers", "A pretrained encoder"):
        import transformers
    logger = logging.getLogger("transformers")
    level, shows_bars = logger.level, transformers.logging.is_progress_bar_enabled()
    logger.setLevel(logging.ERROR)
    transformers.logging.disable_progress_bar()
    try:
        yield transformers
    finally:
        logger.setLevel(level)
        if shows_bars:
            transformers.logging.enable_progress_bar()


def read_config(name: str) -> Any:
    with _transformers() as library:
        return library.AutoConfig.from_pretrained(name, trust_remote_code=False)


def read_model(name: str, config: Any, n_layers: int) -> Any:
    """Load the encoder's lowest `n_layers` layers."""
    if getattr(config, "languages", None) and not getattr(config, "default_language", True):
        raise ValueError(
            "it has an adapter for each language. In a copy of its folder, set default_language "
            f"in config.json to one of: {', '.join(config.languages)}"
        )
    for key, value in config.to_dict().items():
        is_per_layer = "layer" in key or key in _PER_LAYER_SETTINGS
        if is_per_layer and isinstance(value, list) and len(value) == config.num_hidden_layers:
            setattr(config, key, value[:n_layers])
    config.num_hidden_layers = n_layers
    with _transformers() as library:
        model, report = library.AutoModel.from_pretrained(
            name,
            config=_plain_config(library, config.to_dict()),
            trust_remote_code=False,
            output_loading_info=True,
            **_BUILT_IN_CODE,
        )
    # Transformers would fill these in at random. We do not use the pooler, which many files lack.
    if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
        raise ValueError(f"its files lack {len(missing)} of its weights, such as {missing[0]}")
    return model


def rebuild_model(settings: State, weights: dict[str, Tensor]) -> Any:
    with _transformers() as library:
        config = _plain_config(library, settings)
        return library.MODEL_MAPPING[type(config)].from_pretrained(
            None, config=config, state_dict=weights, **_BUILT_IN_CODE
        )


def _plain_config(library: Any, settings: State) -> Any:
    return library.AutoConfig.for_model(**_without_code(settings))


def _without_code(value: Any) -> Any:
    """Drop the settings, at any depth, that could have transformers fetch and run code."""
    if isinstance(value, dict):
        return {key: _without_code(own) for key, own in value.items() if _is_plain(str(key), own)}
    return [_without_code(own) for own in value] if isinstance(value, list) else value


def _is_plain(key: str, value: Any) -> bool:
    # A size, such as `conv_kernel_size`, names no code whatever it is called.
    is_size = all(type(own) is int for own in (value if isinstance(value, list) else [value]))
    return not key.startswith("_") and (is_size or not any(word in key for word in _CODE_SETTINGS))


def read_tokenizer(name: str) -> Any:
    """Load a tokenizer whose `backend_tokenizer` splits a lone word as it would after a space."""
    with _transformers() as library:
        try:
            tokenizer = library.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        except Exception as error:
            folder = Path(name)
            if folder.is_dir() and not any(any(folder.glob(file)) for file in _TOKENIZER_FILES):
                raise ValueError(_NO_TOKENIZER) from error
            # Without these, transformers takes a SentencePiece file for another kind.
            with needing_extra("transformers", "A SentencePiece tokenizer"):
                import_module("sentencepiece")
                import_module("google.protobuf")
            raise
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise ValueError(f"its {type(tokenizer).__name__} cannot be saved as a tokenizer.json")
    if len(tokenizer) - len(tokenizer.get_added_vocab()) <= _MAX_MADE_UP_PIECES:
        raise ValueError(_NO_TOKENIZER)
    tokenizer.backend_tokenizer.no_padding()
    _mark_word_starts(tokenizer.backend_tokenizer)
    return tokenizer


def _mark_word_starts(tokenizer: Any) -> None:
    """Byte-level tokenizers know a word's start by the space before it, which a lone word lacks."""
    from tokenizers import normalizers

    once, twice = (tokenizer.encode(text, add_special_tokens=False).ids for text in ("a", "a a"))
    if twice != once + once:
        steps = [tokenizer.normalizer] if tokenizer.normalizer is not None else []
        tokenizer.normalizer = normalizers.Sequence([normalizers.Prepend(" "), *steps])
