"""A frozen Hugging Face encoder as a source of word vectors."""

import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor

from ..core.errors import LowresError
from ..core.progress import track
from ..core.storage import State
from ..core.words import Words, offsets_of
from .hugging_face import read_config, read_model, read_tokenizer, rebuild_model
from .respelling import familiar_spelling, respell

_BANDS = 3
_MAX_WINDOW = 512
# A word with more pieces keeps those at its two ends.
_MAX_WORD_PIECES = 16
_PIECES_AT_ONCE = 1024
# States that differ by less than this share of the largest differ only by rounding.
_ROUNDING = 1e-4


class Transformer:
    """Gives each word a few vectors from a pretrained encoder.

    They are the mean of its pieces' states in each band of layers, and the state of its last piece,
    which is where a suffix shows. The bands cover layers 5 to 10 of 12, which know the most syntax.
    Those above are never run.

    settings: its `name`, the `first_layer` of the bands, the `window` in pieces, the `unknown`
        piece's id, a `respelling` of letters, and whether it `sees_padding` despite the mask.
    """

    def __init__(self, model: Any, tokenizer: Any, settings: State) -> None:
        self.model, self.tokenizer, self.settings = model.eval(), tokenizer, settings
        tokenizer.no_padding()
        tokenizer.no_truncation()
        probe = tokenizer.encode("a")
        inner = [i for i, sequence in enumerate(probe.sequence_ids) if sequence is not None]
        self._before, self._after = probe.ids[: inner[0]], probe.ids[inner[-1] + 1 :]
        self._cache: dict[tuple[str, ...], Tensor] = {}

    @classmethod
    def from_name(cls, name: str, corpus: Words) -> Self:
        """Load a model from the Hugging Face hub or from a folder."""
        described = repr(name)
        try:
            config = read_config(name)
            described += f" ({config.model_type})"
            # Train with what a saved model will load: the same settings, and rounded weights.
            loaded = cls.from_state(cls._read(name, config).state())
            loaded.settings["sees_padding"] = loaded._sees_padding()
        except LowresError:
            raise
        except Exception as error:  # Each of hundreds of architectures fails in its own way.
            raise LowresError(f"Cannot use {described} as an encoder: {error}") from error
        loaded.settings["respelling"] = familiar_spelling(
            corpus, lambda forms: sum(map(len, loaded._pieces(forms)))
        )
        return loaded

    @classmethod
    def _read(cls, name: str, config: Any) -> Self:
        if config.is_encoder_decoder:
            raise ValueError("it has a decoder, and we take encoders such as XLM-R")
        depth, tokenizer = config.num_hidden_layers, read_tokenizer(name)
        model = read_model(name, config, n_layers=-(-5 * depth // 6))
        if tokenizer.vocab_size > config.vocab_size:
            raise ValueError(
                f"its tokenizer has {tokenizer.vocab_size} pieces, "
                f"but its weights are for {config.vocab_size}"
            )
        # RoBERTa's positions start at 2. XLNet has no limit, and says so with -1.
        positions = getattr(config, "max_position_embeddings", _MAX_WINDOW) - 2
        limits = tokenizer.model_max_length, positions, _MAX_WINDOW
        settings = {
            "name": Path(name).name,
            "first_layer": depth // 3 + 1,
            "window": min(limit for limit in limits if limit > 0),
            "unknown": tokenizer.unk_token_id or 0,
        }
        return cls(model, tokenizer.backend_tokenizer, settings)

    def _sees_padding(self) -> bool:
        """Whether padding changes a run's states, as it does through ConvBERT's convolutions.

        This runs the model on a full window, so it also shows that the model works.
        """
        run = [piece for own in self._pieces(["a", "b", "c"]) for piece in own]
        alone = self._states([run])
        padded = self._states([run, (run * self._room)[: self._room]])[: len(run)]
        if alone.shape[2] != self.shape[1] or not padded.isfinite().all():
            raise ValueError("its layers do not give a vector of its hidden size for each piece")
        return bool((alone - padded).abs().max() > _ROUNDING * alone.abs().max())

    @property
    def _room(self) -> int:
        """The number of pieces that fit in a window, beside the special ones."""
        return self.settings["window"] - len(self._before) - len(self._after)

    @property
    def shape(self) -> tuple[int, int]:
        """The number of vectors that a word gets, and their width."""
        config = self.model.config
        n_layers = config.num_hidden_layers + 1 - self.settings["first_layer"]
        return min(_BANDS, n_layers) + 1, config.hidden_size

    def __deepcopy__(self, memo: dict) -> Self:
        return self

    @contextmanager
    def caching(self, texts: Sequence[Words]) -> Iterator[None]:
        """Encode those sentences once, on the default device, for all the epochs of training."""
        # In older versions, `get_default_device` overlooks `with torch.device(...)`.
        self.model.to(torch.empty(0).device)
        try:
            cache: dict[tuple[str, ...], Tensor] = {}
            for words in texts:
                for chunk, _ in track(list(words.chunks(_PIECES_AT_ONCE)), "Encoding"):
                    vectors = self(chunk).half().split(chunk.lengths.tolist())
                    cache |= zip(_keys(chunk), vectors, strict=True)
            self._cache = cache
            yield
        finally:
            self._cache = {}
            self.model.cpu()

    def __call__(self, words: Words) -> Tensor:
        """Return the words' vectors (N, *shape)."""
        if self._cache:
            return torch.cat([self._cache[key] for key in _keys(words)]).float()
        by_type = self._pieces(respell(words.types, self.settings["respelling"]))
        pieces = [by_type[i] for i in words.type_ids.tolist()]
        sizes = np.array([len(own) for own in pieces])
        windows = Words(words.types, words.type_ids, _window_offsets(words, sizes, self._room))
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
        """Return the states (pieces, bands, width) of all the runs' pieces, in order."""
        if len(runs) > 1 and self.settings.get("sees_padding"):
            return torch.cat([self._states([run]) for run in runs])
        rows = [torch.tensor(self._before + run + self._after) for run in runs]
        pad = self.model.config.pad_token_id or 0
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=pad)
        steps, lengths = torch.arange(ids.shape[1]), torch.tensor([[len(row)] for row in rows])
        mask = (steps < lengths).long()  # Some architectures cannot take a boolean mask.
        with torch.no_grad():
            output = self.model(ids, attention_mask=mask, output_hidden_states=True)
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
        weights = {name: torch.from_numpy(value) for name, value in state["weights"].items()}
        model = rebuild_model(json.loads(state["config"]), weights)
        from tokenizers import Tokenizer  # It comes with transformers, which was just found.

        return cls(model, Tokenizer.from_str(state["tokenizer"]), state["settings"])


def _keys(words: Words) -> list[tuple[str, ...]]:
    return [tuple(words.forms[span]) for span in words.spans()]


def _window_offsets(words: Words, sizes: np.ndarray, room: int) -> np.ndarray:
    """Cut the sentences into about equal runs of at most `room` pieces, and return the offsets."""
    before = offsets_of(sizes)
    totals = np.diff(before[words.offsets])
    # A run may overshoot its share by one word.
    n_runs = np.where(totals <= room, 1, -(-totals // max(room - _MAX_WORD_PIECES, 1)))
    sentences = words.sentence_ids
    run = (before[:-1] - before[words.starts]) * n_runs[sentences] // totals[sentences]
    starts = np.flatnonzero((words.positions == 0) | (np.diff(run, prepend=0) > 0))
    return np.append(starts, len(words))
