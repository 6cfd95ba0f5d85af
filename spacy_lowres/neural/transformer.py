"""A frozen Hugging Face encoder as a source of word vectors."""

import json
import logging
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from ..errors import LowresError
from ..progress import track
from ..storage import State
from ..words import Words, offsets_of
from .respelling import familiar_spelling, respell

_BANDS = 3
_MAX_WINDOW = 512
# A word with more pieces keeps those at its two ends.
_MAX_WORD_PIECES = 16
_PIECES_AT_ONCE = 1024
# A config can name attention code for transformers to download. These settings overrule it.
_BUILT_IN_CODE = {"attn_implementation": "eager", "dtype": torch.float32}


@contextmanager
def _transformers() -> Iterator[Any]:
    """The library, kept from reporting the layers that we leave out on purpose."""
    try:
        import transformers
    except ImportError as error:
        raise LowresError(
            "A pretrained encoder needs an extra: pip install 'spacy-lowres[transformers]'"
        ) from error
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


class Transformer:
    """A word gets the mean of its pieces' states in each of a few bands of layers, and the state of
    its last piece, which is where a suffix shows.

    The bands cover layers 5 to 10 of 12, which know the most syntax. Those above are never run.

    settings: its `name`, the `first_layer` of the bands, the `window` in pieces, the `unknown`
        piece's id, and a `respelling` of letters.
    """

    def __init__(self, model: Any, tokenizer: Any, settings: State) -> None:
        self.model, self.tokenizer, self.settings = model.eval(), tokenizer, settings
        tokenizer.no_padding()
        tokenizer.no_truncation()
        probe = tokenizer.encode("a")
        inner = [i for i, sequence in enumerate(probe.sequence_ids) if sequence is not None]
        self._before, self._after = probe.ids[: inner[0]], probe.ids[inner[-1] + 1 :]
        self._remembered: dict[tuple[str, ...], Tensor] = {}

    @classmethod
    def from_name(cls, name: str, corpus: Words) -> Self:
        """`name` is a model's on the Hugging Face hub, or a folder's."""
        with _transformers() as library:
            try:
                config = library.AutoConfig.from_pretrained(name, trust_remote_code=False)
                if config.is_encoder_decoder:
                    raise ValueError("it has a decoder, and we take encoders such as XLM-R")
                depth = config.num_hidden_layers
                config.num_hidden_layers = -(-5 * depth // 6)
                if getattr(config, "layer_types", None):
                    config.layer_types = config.layer_types[: config.num_hidden_layers]
                tokenizer = library.AutoTokenizer.from_pretrained(
                    name, add_prefix_space=True, trust_remote_code=False
                )
                model = library.AutoModel.from_pretrained(
                    name, config=config, trust_remote_code=False, **_BUILT_IN_CODE
                )
                pieces = tokenizer.backend_tokenizer
            except (OSError, ValueError, AttributeError) as error:
                raise LowresError(f"Cannot use {name!r} as an encoder: {error}") from error
        # RoBERTa's positions start at 2.
        positions = getattr(config, "max_position_embeddings", _MAX_WINDOW) - 2
        settings = {
            "name": Path(name).name,
            "first_layer": depth // 3 + 1,
            "window": min(tokenizer.model_max_length, positions, _MAX_WINDOW),
            "unknown": tokenizer.unk_token_id or 0,
        }
        for weights in model.parameters():  # As saving does, so that a reloaded model is the same.
            weights.data = weights.data.half().float()
        loaded = cls(model, pieces, settings)
        settings["respelling"] = familiar_spelling(
            corpus, lambda forms: sum(map(len, loaded._pieces(forms)))
        )
        return loaded

    @property
    def shape(self) -> tuple[int, int]:
        """The number of vectors that a word gets, and their width."""
        config = self.model.config
        n_layers = config.num_hidden_layers + 1 - self.settings["first_layer"]
        return min(_BANDS, n_layers) + 1, config.hidden_size

    def __deepcopy__(self, memo: dict) -> Self:
        return self

    @contextmanager
    def remembering(self, texts: Sequence[Words]) -> Iterator[None]:
        """Encode those sentences once, on the default device, for all the epochs of training."""
        # In older versions, `get_default_device` overlooks `with torch.device(...)`.
        self.model.to(torch.empty(0).device)
        try:
            remembered: dict[tuple[str, ...], Tensor] = {}
            for words in texts:
                for chunk, _ in track(list(words.chunks(_PIECES_AT_ONCE)), "Encoding"):
                    vectors = self(chunk).half().split(chunk.lengths.tolist())
                    remembered |= zip(_keys(chunk), vectors, strict=True)
            self._remembered = remembered
            yield
        finally:
            self._remembered = {}
            self.model.cpu()

    def __call__(self, words: Words) -> Tensor:
        """(N, *shape)"""
        if self._remembered:
            return torch.cat([self._remembered[key] for key in _keys(words)]).float()
        by_type = self._pieces(respell(words.types, self.settings["respelling"]))
        pieces = [by_type[i] for i in words.type_ids.tolist()]
        sizes = np.array([len(own) for own in pieces])
        room = self.settings["window"] - len(self._before) - len(self._after)
        windows = Words(words.types, words.type_ids, _window_offsets(words, sizes, room))
        vectors = torch.empty(len(words), math.prod(self.shape))
        for chunk, rows in windows.chunks(max(_PIECES_AT_ONCE * len(words) // sizes.sum(), 1)):
            runs = [[i for row in rows[span] for i in pieces[row]] for span in chunk.spans()]
            states, offsets = self._states(runs), torch.as_tensor(offsets_of(sizes[rows]))
            means = torch.nn.functional.embedding_bag(
                torch.arange(len(states)), states.flatten(1), offsets[:-1]
            )
            vectors[rows] = torch.cat([means, states[offsets[1:] - 1].mean(1)], 1)
        return vectors.unflatten(1, self.shape)

    def _pieces(self, forms: list[str]) -> list[list[int]]:
        half, pieces = _MAX_WORD_PIECES // 2, []
        for form in forms:
            ids = self.tokenizer.encode([form], is_pretokenized=True, add_special_tokens=False).ids
            pieces.append(ids[:half] + ids[half:][-half:] or [self.settings["unknown"]])
        return pieces

    def _states(self, runs: list[list[int]]) -> Tensor:
        """(pieces, bands, width) for all the runs' pieces in order."""
        rows = [torch.tensor(self._before + run + self._after) for run in runs]
        pad = self.model.config.pad_token_id or 0
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=pad)
        steps, lengths = torch.arange(ids.shape[1]), torch.tensor([[len(row)] for row in rows])
        with torch.no_grad():
            output = self.model(ids, attention_mask=steps < lengths, output_hidden_states=True)
        layers = torch.stack(output.hidden_states[self.settings["first_layer"] :])
        states = torch.stack([band.mean(0) for band in layers.tensor_split(self.shape[0] - 1)], 2)
        return states[(steps >= len(self._before)) & (steps < lengths - len(self._after))]

    def state(self) -> State:
        config = self.model.config.to_dict()
        config.pop("_name_or_path", None)
        return {
            "settings": self.settings,
            "config": json.dumps(config),
            "tokenizer": self.tokenizer.to_str(),
            "weights": {
                name: (value.half() if value.is_floating_point() else value).cpu().numpy()
                for name, value in self.model.state_dict().items()
            },
        }

    @classmethod
    def from_state(cls, state: State) -> Self:
        with _transformers() as library:
            from tokenizers import Tokenizer

            config = library.AutoConfig.for_model(**_plain_settings(json.loads(state["config"])))
            weights = {name: torch.from_numpy(value) for name, value in state["weights"].items()}
            model = library.MODEL_MAPPING[type(config)].from_pretrained(
                None, config=config, state_dict=weights, **_BUILT_IN_CODE
            )
        return cls(model, Tokenizer.from_str(state["tokenizer"]), state["settings"])


def _plain_settings(config: State) -> State:
    """A saved config, less anything that could have transformers fetch and run code."""
    risky = ("implementation", "auto_map", "quantization", "kernel")
    return {
        key: value
        for key, value in config.items()
        if not key.startswith("_") and not any(word in key for word in risky)
    }


def _keys(words: Words) -> list[tuple[str, ...]]:
    return [tuple(words.forms[span]) for span in words.spans()]


def _window_offsets(words: Words, sizes: np.ndarray, room: int) -> np.ndarray:
    """Where to cut the sentences, into about equal runs of at most `room` pieces."""
    before = offsets_of(sizes)
    totals = np.diff(before[words.offsets])
    # A run may overshoot its share by one word.
    n_runs = np.where(totals <= room, 1, -(-totals // max(room - _MAX_WORD_PIECES, 1)))
    sentences = words.sentence_ids
    run = (before[:-1] - before[words.starts]) * n_runs[sentences] // totals[sentences]
    starts = np.flatnonzero((words.positions == 0) | (np.diff(run, prepend=0) > 0))
    return np.append(starts, len(words))
