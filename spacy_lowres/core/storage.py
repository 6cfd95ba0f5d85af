"""The saved form of a fitted component: JSON and plain arrays in one .npz, never a pickle."""

import io
import json
import zipfile
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np

from .errors import LowresError

State = dict[str, Any]

FORMAT_VERSION = 2
_INDEX = "json"
_CHECKSUM = "checksum"
_ARRAY = "$array"
# A larger state holds a pretrained encoder's weights, which compress slowly and by little.
_MAX_DEFLATED_BYTES = 64_000_000
# The errors that a state with an unexpected structure causes.
_MISFIT = (AttributeError, LookupError, TypeError, ValueError)
# Those, and the errors that zipfile and NumPy raise on a damaged file.
_DAMAGE = (*_MISFIT, zipfile.BadZipFile, zlib.error, TokenError, EOFError, OSError, RuntimeError)


class BuiltFromState:
    """Base of the models whose constructor takes their state. Pickling keeps only that state."""

    _state: State

    def state(self) -> State:
        return self._state

    def __reduce__(self) -> tuple:
        return type(self), (self._state,)


def state_to_bytes(state: State) -> bytes:
    """Pack nested JSON values and NumPy arrays. Equal states give equal bytes."""
    arrays: dict[str, Any] = {}

    def set_aside(array: np.ndarray) -> dict[str, str]:
        name = str(len(arrays))
        arrays[name] = array
        return {_ARRAY: name}

    index = json.dumps({"format": FORMAT_VERSION, "state": state}, default=set_aside)
    arrays[_INDEX] = np.frombuffer(index.encode("ascii"), dtype=np.uint8)
    arrays[_CHECKSUM] = np.array(_checksum(arrays))
    is_large = sum(array.nbytes for array in arrays.values()) > _MAX_DEFLATED_BYTES
    buffer = io.BytesIO()
    (np.savez if is_large else np.savez_compressed)(buffer, **arrays)
    return buffer.getvalue()


def state_from_bytes(data: bytes, source: str) -> State:
    """Unpack `state_to_bytes`. `source` names the data in error messages."""
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as archive:
            arrays = dict(archive)
        checksum = arrays.pop(_CHECKSUM, np.array(None)).item()
        index = json.loads(
            arrays[_INDEX].tobytes(),
            object_hook=lambda value: arrays[value[_ARRAY]] if _is_reference(value) else value,
        )
        version, state = int(index["format"]), index.get("state")
        is_intact = checksum == _checksum(arrays)
    except _DAMAGE as error:
        raise LowresError(f"{source} is damaged or cut short. Copy the model again.") from error
    if version > FORMAT_VERSION:
        raise LowresError(
            f"{source} has model format {version}, but this version of spacy-lowres reads up to "
            f"format {FORMAT_VERSION}. Upgrade spacy-lowres."
        )
    if not is_intact:
        raise LowresError(f"{source} is damaged: its parts do not belong together.")
    return state


def _is_reference(value: State) -> bool:
    # A dict of word counts may have "$array" as a word, but its value is never a string.
    return len(value) == 1 and isinstance(value.get(_ARRAY), str)


def _checksum(arrays: Mapping[str, np.ndarray]) -> int:
    """Checksum all arrays together. The zip's own would miss one that was edited or swapped."""
    total = 0
    for name, array in sorted(arrays.items()):
        total = zlib.crc32(f"{name} {array.dtype.str} {array.shape}".encode(), total)
        total = zlib.crc32(array.tobytes(), total)
    return total


def read_saved(path: Path) -> bytes:
    if not path.is_file():
        raise LowresError(f"{path} is missing. Copy the model again, with all of its folder.")
    return path.read_bytes()


def restore(data: bytes, source: str, kind: str, load: Callable[[State], None]) -> None:
    """Unpack the state of a `kind` of object and pass it to `load`. Errors name `source`."""
    state = state_from_bytes(data, source)
    try:
        if state["kind"] != kind:
            raise LowresError(f"{source} holds a {state['kind']}, not a {kind}.")
        load(state)
    except LowresError:
        raise
    except _MISFIT as error:
        message = f"{source} does not fit the config. Are both from the same model?"
        raise LowresError(message) from error


def check_setting(name: str, saved: Any, configured: Any) -> None:
    """Refuse a config that differs from training, since the weights would give wrong answers."""
    if saved != configured:
        raise LowresError(f"The model was trained with other {name} than its config gives.")


def check_arrays(*are_sound: Any) -> None:
    """Refuse arrays that do not fit together, since compiled loops never check an index."""
    if not all(are_sound):
        raise LowresError("The model is damaged: its arrays do not fit one another.")


def are_indices(values: Any, size: int) -> bool:
    values = np.asarray(values)
    return values.dtype.kind in "iu" and bool(((values >= 0) & (values < size)).all())
