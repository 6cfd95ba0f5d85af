"""Low-rank adapters (Hu et al. 2022), which tune a transformer and leave its own weights alone."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import partial

import torch
from torch import Tensor, nn

_RANK = 8
# This makes the networks' learning rate suit the adapters.
_SCALE = 0.5
# Several networks and threads may predict with one transformer, so it must not hold their adapters.
_ACTIVE: ContextVar["Adapters | None"] = ContextVar("adapters", default=None)


def linear_layers(model: nn.Module, *, lowest: int) -> list[str]:
    """Name the linear layers in a transformer's blocks, from the block numbered `lowest` up."""
    return [
        name
        for name, module in model.named_modules()
        if isinstance(module, nn.Linear)
        and (block := re.search(r"\.(\d+)\.", f".{name}"))
        and int(block[1]) >= lowest
    ]


def make_adaptable(layers: Sequence[nn.Module]) -> None:
    """Have those linear layers add the output of whichever adapters are `active`."""
    for place, layer in enumerate(layers):
        layer.register_forward_hook(partial(_adapt, place))


def _adapt(place: int, layer: nn.Module, inputs: tuple[Tensor], output: Tensor) -> Tensor:
    adapters = _ACTIVE.get()
    return output if adapters is None else output + adapters(place, inputs[0])


class Adapters(nn.Module):
    """For each of some linear layers, a change to its weights that starts as nothing."""

    def __init__(self, layers: Sequence[nn.Linear]) -> None:
        super().__init__()
        self.down = nn.ModuleList(nn.Linear(own.in_features, _RANK, bias=False) for own in layers)
        self.up = nn.ParameterList(torch.zeros(_RANK, own.out_features) for own in layers)
        self.requires_grad_(False)

    @property
    def are_learning(self) -> bool:
        return any(weight.requires_grad for weight in self.up)

    def forward(self, place: int, inputs: Tensor) -> Tensor:
        return (_SCALE * self.down[place](inputs)) @ self.up[place]

    @contextmanager
    def active(self) -> Iterator[None]:
        token = _ACTIVE.set(self)
        try:
            yield
        finally:
            _ACTIVE.reset(token)
