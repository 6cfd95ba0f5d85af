"""A Hugging Face encoder as a source of word vectors, and of attention between words."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from itertools import chain, pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

from ..core.devices import has_fast_bfloat16
from ..core.errors import LowresError
from ..core.storage import State
from ..core.words import Words, offsets_of
from .adapters import Adapters, linear_layers, make_adaptable
from .hugging_face import read_config, read_model, read_tokenizer, rebuild_model
from .respelling import familiar_spelling, respell

_BANDS = 3
_MAX_WINDOW = 512
# A word with more pieces keeps those at its two ends.
_MAX_WORD_PIECES = 16
_PIECES_AT_ONCE = 1024
# States that differ by less than this share of the largest differ only by rounding.
_ROUNDING = 1e-4
# This keeps the gradient of a square root finite.
_LEAST_ATTENTION = 1e-5


class Encoding(NamedTuple):
    """A transformer's output for N words.

    vectors: (N, bands, width).
    attention: (arcs, maps), laid out by `Words.arc_offsets`. It is the square root of the attention
        that a word's pieces pay to those of each head. The special pieces stand for the root.
    """

    vectors: Tensor
    attention: Tensor

    @classmethod
    def joined(cls, parts: "list[Encoding]") -> "Encoding":
        return cls(*(torch.cat(own).float() for own in zip(*parts, strict=True)))


class Transformer:
    """Gives each word a few vectors from a pretrained encoder.

    They are the mean of its pieces' states in each band of layers, and the state of its last piece,
    which is where a suffix shows. The bands cover layers 5 to 10 of 12, which know the most syntax.
    Those above are never run.

    settings: its `name`, the `first_layer` of the bands, the `window` in pieces, the `unknown`
        piece's id, a `respelling` of letters, whether it `sees_padding` despite the mask, its
        `n_maps` of attention, and the names of its `adaptable` layers. Format 1 lacks the last two.
    """

    def __init__(self, model: Any, tokenizer: Any, settings: State) -> None:
        self.model, self.tokenizer, self.settings = model.eval(), tokenizer, settings
        model.requires_grad_(False)
        tokenizer.no_padding()
        tokenizer.no_truncation()
        probe = tokenizer.encode("a")
        inner = [i for i, sequence in enumerate(probe.sequence_ids) if sequence is not None]
        self._before, self._after = probe.ids[: inner[0]], probe.ids[inner[-1] + 1 :]
        self._cache: dict[tuple[str, ...], Encoding] | None = None
        self.adaptable_layers = list(map(model.get_submodule, settings.get("adaptable", ())))
        make_adaptable(self.adaptable_layers)

    @classmethod
    def from_name(cls, name: str, corpus: Words) -> Self:
        """Load a model from the Hugging Face hub or from a folder."""
        described = repr(name)
        try:
            config = read_config(name)
            described += f" ({config.model_type})"
            # Train with what a saved model will load: the same settings, and rounded weights.
            loaded = cls.from_state(cls._read(name, config).state())
            loaded.settings["n_maps"] = loaded._count_maps()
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
            "adaptable": linear_layers(model, lowest=depth // 4),
        }
        return cls(model, tokenizer.backend_tokenizer, settings)

    def _count_maps(self) -> int:
        """Count the attention maps. Those that are not square, such as Longformer's, are no use."""
        ids = torch.tensor([self._before + self._pieces(["a"])[0] * 2 + self._after])
        layers = self.model(ids, output_attentions=True).attentions or ()
        are_square = all(own.shape[2:] == (ids.shape[1],) * 2 for own in layers)
        return sum(own.shape[1] for own in layers) if are_square else 0

    def _sees_padding(self) -> bool:
        """Whether padding changes a run's states, as it does through ConvBERT's convolutions.

        This runs the model on a full window, so it also shows that the model works.
        """
        run = self._pieces(["a", "b", "c"])
        alone = self._encode([run])[0].vectors
        padded = self._encode([run, [run[0][:1]] * self._room])[0].vectors
        if alone.shape[2] != self.shape[1] or not padded.isfinite().all():
            raise ValueError("its layers do not give a vector of its hidden size for each piece")
        return bool((alone - padded).abs().max() > _ROUNDING * alone.abs().max())

    @property
    def n_maps(self) -> int:
        return self.settings.get("n_maps", 0)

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
    def fitting(self) -> Iterator[None]:
        """Run on the default device and as fast as it can, and keep the results of `cached`."""
        # In older versions, `get_default_device` overlooks `with torch.device(...)`.
        self.model.to(torch.empty(0).device)
        self._cache = {}
        try:
            yield
        finally:
            self._cache = None
            self.model.eval().cpu()

    def cached(self, words: Words, adapters: Adapters) -> Encoding:
        """Encode sentences, or in a fit return what they got last time, unless adapters learn.

        The adapters change slowly, so the other updates lose little by skipping the transformer.
        Only the corpus's sentences tune them, so a donor's keep the encoding that they got first.
        """
        cache, keys = self._cache, [tuple(words.forms[span]) for span in words.spans()]
        if cache is None:
            return self(words, adapters)
        if adapters.are_learning or not all(key in cache for key in keys):
            self.model.train(adapters.are_learning)
            sentences = self._encode_sentences(words, adapters)
            self.model.eval()
            for key, (vectors, attention) in zip(keys, sentences, strict=True):
                cache[key] = Encoding(vectors.detach().half(), attention.detach().half())
            return Encoding.joined(sentences)
        return Encoding.joined([cache[key] for key in keys])

    def __call__(self, words: Words, adapters: Adapters | None = None) -> Encoding:
        return Encoding.joined(self._encode_sentences(words, adapters))

    def _encode_sentences(self, words: Words, adapters: Adapters | None) -> list[Encoding]:
        by_type = self._pieces(respell(words.types, self.settings["respelling"]))
        pieces = [by_type[i] for i in words.type_ids.tolist()]
        sizes = np.array([len(own) for own in pieces])
        runs = Words(words.types, words.type_ids, _window_offsets(words, sizes, self._room))
        encoded: dict[int, Encoding] = {}
        device = self.model.device
        is_rough = self._cache is not None and has_fast_bfloat16(device.type)
        with adapters.active() if adapters else nullcontext():
            for chunk, rows in runs.chunks(max(_PIECES_AT_ONCE * len(words) // sizes.sum(), 1)):
                batch = [[pieces[row] for row in rows[span]] for span in chunk.spans()]
                firsts = rows[chunk.offsets[:-1]].tolist()
                encoded |= zip(firsts, self._encode(batch, is_rough=is_rough), strict=True)
        sentences: list[list[Encoding]] = [[] for _ in range(words.n_sentences)]
        for first in sorted(encoded):
            sentences[words.sentence_ids[first]].append(encoded[first])
        return list(map(_join_runs, sentences))

    def _pieces(self, forms: list[str]) -> list[list[int]]:
        half, pieces = _MAX_WORD_PIECES // 2, []
        for form in forms:
            ids = self.tokenizer.encode([form], is_pretokenized=True, add_special_tokens=False).ids
            pieces.append(ids[:half] + ids[half:][-half:] or [self.settings["unknown"]])
        return pieces

    def _encode(self, runs: list[list[list[int]]], *, is_rough: bool = False) -> list[Encoding]:
        """Encode runs of words, each word a list of pieces. `is_rough` allows 16-bit products."""
        if len(runs) > 1 and self.settings.get("sees_padding"):
            return [own for run in runs for own in self._encode([run], is_rough=is_rough)]
        rows = [torch.tensor([*self._before, *chain(*run), *self._after]) for run in runs]
        pad = self.model.config.pad_token_id or 0
        ids = torch.nn.utils.rnn.pad_sequence(rows, batch_first=True, padding_value=pad)
        steps, lengths = torch.arange(ids.shape[1]), torch.tensor([[len(row)] for row in rows])
        mask = (steps < lengths).long()  # Some architectures cannot take a boolean mask.
        outputs = {"output_hidden_states": True, "output_attentions": self.n_maps > 0}
        with torch.autocast(ids.device.type, torch.bfloat16, enabled=is_rough):
            output = self.model(ids, attention_mask=mask, **outputs)
        layers = torch.stack(output.hidden_states[self.settings["first_layer"] :]).float()
        states = torch.stack([band.mean(0) for band in layers.tensor_split(self.shape[0] - 1)], 2)
        no_maps = torch.empty(len(ids), 0, ids.shape[1], ids.shape[1])
        maps = torch.cat(output.attentions, 1).float() if self.n_maps else no_maps
        return [self._by_word(*own) for own in zip(runs, states, maps, strict=True)]

    def _by_word(self, run: list[list[int]], states: Tensor, maps: Tensor) -> Encoding:
        """Pool a run's padded states (P, bands, width) and attention maps (maps, P, P)."""
        sizes = torch.tensor([len(self._before), *map(len, run), len(self._after)])
        owners = torch.arange(len(sizes)).repeat_interleave(sizes) % (len(run) + 1)
        sums = (owners == torch.arange(len(run) + 1)[:, None]).float()
        means, size = sums[1:] / sizes[1:-1, None], len(owners)
        last_pieces = states[sizes.cumsum(0)[1:-1] - 1].mean(1, keepdim=True)
        vectors = torch.cat([torch.tensordot(means, states[:size], 1), last_pieces], 1)
        attention = (means @ maps[:, :size, :size] @ sums.T).flatten(1).T
        return Encoding(vectors, (attention + _LEAST_ATTENTION).sqrt())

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


def _join_runs(runs: list[Encoding]) -> Encoding:
    """Join the runs of one sentence. A word pays no attention to those of another run."""
    if len(runs) == 1:
        return runs[0]
    bounds = offsets_of([len(run.vectors) for run in runs]).tolist()
    attention = torch.zeros(bounds[-1], bounds[-1] + 1, runs[0].attention.shape[1])
    for run, (start, end) in zip(runs, pairwise(bounds), strict=True):
        own = run.attention.unflatten(0, (end - start, end - start + 1))
        attention[start:end, 0], attention[start:end, start + 1 : end + 1] = own[:, 0], own[:, 1:]
    return Encoding(torch.cat([run.vectors for run in runs]), attention.flatten(0, 1))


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
