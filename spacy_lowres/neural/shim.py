"""A network as a thinc Model, which backpropagates and takes the steps of thinc's optimizers.

thinc's own PyTorch wrapper would save pickles, cannot grow, and leaves dropout on after each call.
"""

import warnings
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Self

import numpy as np
import torch
from thinc.api import Model, Optimizer, Shim

from ..core.devices import require_cpu
from ..core.errors import LowresError
from ..core.storage import State, state_from_bytes, state_to_bytes
from .layers import Dropout
from .network import Head, Network, Weights
from .threads import torch_threads

# The average reaches back over this share of the steps so far, and over at most this many.
_AVERAGED_SHARE, _MOST_AVERAGED = 0.1, 500
_NO_LEARN_RATE = (
    "The optimizer's learning rate is 0, as it is in the presets, so updates teach nothing. "
    "Set training.optimizer.learn_rate to 0.001."
)


class NetworkShim(Shim):
    """Holds a frozen network, which predicts, and once it is updated a copy, which learns.

    The frozen one has the running average of the learner's weights. A fit ends by lowering its
    learning rate to zero. Updates may stop at any step, and the average does the same for them.
    """

    def __init__(self, network: Network) -> None:
        super().__init__(network)
        self.hold(network)

    def hold(self, network: Any) -> None:
        """Take another network, and forget any updates."""
        self._model, self._is_stale = network, False
        self._learner: Any = None
        self._average: Weights = {}
        self._gradients: Weights = {}
        self._n_steps, self._weight_decay = 0, 0.0

    @property
    def network(self) -> Any:
        """The frozen network, with all that was learned so far."""
        if self._is_stale:
            network = self._learner.rebuilt(self._learner.spec)
            network.load_state_dict(self._average)
            network.finish_training()
            self._model, self._is_stale = network, False
        return self._model

    @property
    def latest(self) -> Any:
        """The learner if there is one, whose `spec` and `settings` can be read at no cost."""
        return self._learner or self._model

    def renew(self) -> Any:
        """Replace the network by a blank one, to be fitted or loaded, and return that."""
        self.hold(self.latest.blank())
        return self._model

    def learner(self, spec: State | None = None) -> Any:
        """Return the network that learns, after growing it to `spec` if that is given."""
        old = self.latest
        if self._learner is None or spec is not None:
            new = old.rebuilt(spec or old.spec)
            new.load_state_dict(new.grown_from(old.state_dict(), old))
            self._average = new.grown_from(self._average or old.state_dict(), old)
            self._gradients = new.resized(self._gradients, old) if self._gradients else {}
            self._learner = new.train()
        return self._learner

    def mark_changed(self) -> None:
        """Have the next prediction use the learner's labels, though it has taken no step."""
        self._is_stale = True

    def take_gradients(self) -> Weights:
        """Remove and return what `backward` has left on the learner's weights."""
        named = self._learner.named_parameters()
        gradients = {name: weight.grad for name, weight in named if weight.grad is not None}
        self._learner.zero_grad()
        return gradients

    def add_gradients(self, gradients: Weights, weight_decay: float = 0.0) -> None:
        """Keep gradients for the next step, and a weight decay to add to the optimizer's."""
        self._weight_decay = weight_decay
        for name, gradient in gradients.items():
            kept = self._gradients.get(name)
            self._gradients[name] = gradient if kept is None else kept + gradient

    @torch_threads()
    def finish_update(self, optimizer: Optimizer) -> None:
        gradients, self._gradients = self._gradients, {}
        if not gradients:
            return
        self._n_steps += 1
        if optimizer.learn_rate == 0:
            # `spacy train` takes two such steps with a preset, and a warm-up takes one.
            if self._n_steps == 3:
                warnings.warn(_NO_LEARN_RATE, stacklevel=1)
            return
        reach = min(1 + _AVERAGED_SHARE * self._n_steps, _MOST_AVERAGED)
        for name, weight in self._learner.named_parameters():
            if name in gradients:
                key, values = (self.id, name), weight.data.numpy()
                _forget_if_resized(optimizer, key, values.size)
                gradient: Any = gradients[name].contiguous().numpy()
                values *= 1 - optimizer.learn_rate * self._weight_decay
                values[...], _ = optimizer(key, values, gradient)
            self._average[name].lerp_(weight.data, 1 / reach)
        self._is_stale = True

    @contextmanager
    def use_params(self, params: Mapping[Any, np.ndarray]) -> Iterator[None]:
        """Predict and save with an optimizer's `averages` in place of ours."""
        own = self._average
        theirs = {
            name: torch.from_numpy(params[self.id, name])
            for name, values in own.items()
            if (self.id, name) in params and params[self.id, name].shape == values.shape
        }
        self._average, self._is_stale = own | theirs, self._is_stale or bool(theirs)
        try:
            yield
        finally:
            self._average, self._is_stale = own, self._is_stale or bool(theirs)

    def __call__(self, inputs: tuple, is_train: bool) -> tuple[np.ndarray, Callable]:
        """Run the network. Backpropagating returns the gradient of a head's vectors."""
        if not is_train:
            return np.asarray(_run(self.network, inputs)), _refuse_backprop
        tensors: list[Any] = [
            torch.tensor(value, requires_grad=True) if isinstance(value, np.ndarray) else value
            for value in inputs
        ]
        with torch.enable_grad():
            output = _run(self.learner(), tensors)

        def backprop(gradient: np.ndarray) -> np.ndarray | None:
            with self.latest.threads():
                output.backward(torch.as_tensor(gradient))
            self.add_gradients(self.take_gradients())
            return tensors[0].grad.numpy() if isinstance(inputs[0], np.ndarray) else None

        return output.detach().numpy(), backprop

    def to_device(self, device_type: str, device_id: int) -> None:
        require_cpu(device_type)

    def to_bytes(self) -> bytes:
        return state_to_bytes(self.network.state() if self.latest.is_built else {})

    def from_bytes(self, data: bytes) -> Self:
        if state := state_from_bytes(data, "The data for a network"):
            self.renew().load_state(state)
        return self


def _run(network: Network, inputs: Any) -> Any:
    with network.threads():
        return network.scores(*inputs) if isinstance(network, Head) else network(*inputs)


def _refuse_backprop(gradient: np.ndarray) -> None:
    raise LowresError("A prediction has no gradient. Call the model with `begin_update`.")


def _forget_if_resized(optimizer: Optimizer, key: tuple[int, str], size: int) -> None:
    """Drop an optimizer's running values for a weight that has grown. It cannot resize them."""
    tables = [getattr(optimizer, name, None) or {} for name in ("mom1", "mom2", "averages")]
    if any(key in table and table[key].size != size for table in tables):
        for table in (*tables, optimizer.nr_update):
            table.pop(key, None)


def wrap(name: str, network: Network) -> Model:
    """Make the Model. Its `dropout_rate` applies to an encoder's output."""
    attrs = {} if isinstance(network, Head) else {"dropout_rate": 0.0}
    return Model(name, _forward, shims=[NetworkShim(network)], attrs=attrs)


def shim_of(model: Model) -> NetworkShim:
    (shim,) = model.shims
    assert isinstance(shim, NetworkShim)
    return shim


def _forward(model: Model, inputs: tuple, is_train: bool) -> tuple[np.ndarray, Callable]:
    output, backprop = shim_of(model)(inputs, is_train)
    if not is_train or not (rate := model.attrs.get("dropout_rate")):
        return output, backprop
    mask = Dropout(rate)(torch.ones(output.shape)).numpy()
    return output * mask, lambda gradient: backprop(gradient * mask)
