"""The saved form of a fitted component: JSON and plain arrays in one .npz, never a pickle."""

import io
import json
import zipfile
import zlib
from typing import Any

import numpy as np

from .errors import LowresError

State = dict[str, Any]

FORMAT_VERSION = 1
_INDEX = "json"
_ARRAY = "$array"


def state_to_bytes(state: State) -> bytes:
    """Pack nested JSON values and NumPy arrays. Equal states give equal bytes."""
    arrays: dict[str, Any] = {}

    def set_aside(array: np.ndarray) -> dict[str, str]:
        name = str(len(arrays))
        arrays[name] = array
        return {_ARRAY: name}

    index = json.dumps({"format": FORMAT_VERSION, "state": state}, default=set_aside)
    arrays[_INDEX] = np.frombuffer(index.encode("ascii"), dtype=np.uint8)
    buffer = io.BytesIO()
    np.savez_compressed(buffer, **arrays)
    return buffer.getvalue()


def state_from_bytes(data: bytes, source: str) -> State:
    """Unpack `state_to_bytes`. `source` names the data in error messages."""
    try:
        with np.load(io.BytesIO(data), allow_pickle=False) as arrays:
            index = json.loads(
                arrays[_INDEX].tobytes(),
                object_hook=lambda value: arrays[value[_ARRAY]] if _ARRAY in value else value,
            )
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError) as error:
        raise LowresError(f"{source} is damaged or cut short. Copy the model again.") from error
    if index["format"] > FORMAT_VERSION:
        raise LowresError(
            f"{source} has model format {index['format']}, but this version of spacy-lowres "
            f"reads up to format {FORMAT_VERSION}. Upgrade spacy-lowres."
        )
    return index["state"]
