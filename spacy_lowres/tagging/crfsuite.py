"""Train one linear-chain CRF with CRFsuite and take its weights out as arrays."""

import ctypes
import os
import struct
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import numpy as np

_HEADER = struct.Struct("<4sI4s9I")
_FEATURE = np.dtype([("is_transition", "<u4"), ("from", "<u4"), ("to", "<u4"), ("weight", "<f8")])
_CHUNK_HEADER_SIZE = 12


class Weights(NamedTuple):
    """State weights as (attribute, label, weight) triples, and transitions (L, L) as [from, to]."""

    attributes: np.ndarray
    labels: np.ndarray
    values: np.ndarray
    transitions: np.ndarray


def train_crfsuite(
    items: list[list[list[str]]],
    labels: list[list[int]],
    n_labels: int,
    *,
    seed: int,
    **settings: object,
) -> Weights:
    """Train a CRF. `items` holds each word's attributes, which are numbers written as strings."""
    import sklearn_crfsuite  # Slow to import, and only training needs it.

    # The perceptron shuffles with C's rand(), and CRFsuite has no setting for its seed.
    ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).srand(seed)
    with tempfile.TemporaryDirectory(dir=_ascii_temporary_folder()) as folder:
        file = Path(folder, "model")
        crf = sklearn_crfsuite.CRF(
            all_possible_transitions=True, model_filename=str(file), **settings
        )
        crf.fit(items, [[str(label) for label in sequence] for sequence in labels])
        model = file.read_bytes() if file.exists() else b""
    # CRFsuite reports no failure to write. Its header, which it writes last, has the file's size.
    if len(model) < _HEADER.size or _HEADER.unpack_from(model)[1] != len(model):
        raise OSError(f"CRFsuite could not write in {file.parent.parent}. Is the disk full?")
    return read_weights(model, n_labels)


def _ascii_temporary_folder() -> str:
    """Find a temporary folder whose path is ASCII, since CRFsuite on Windows can open no other.

    Any user may make a folder in ProgramData. The model holds only numbers, and no words.
    """
    folder = tempfile.gettempdir()
    return folder if folder.isascii() else os.environ.get("PROGRAMDATA", "/tmp")


def read_weights(model: bytes, n_labels: int) -> Weights:
    """Read CRFsuite's binary model. Its text dump rounds the weights and is far slower."""
    features_at, labels_at, attributes_at = _HEADER.unpack_from(model)[7:10]
    (count,) = struct.unpack_from("<I", model, features_at + 8)
    features = np.frombuffer(model, _FEATURE, count, features_at + _CHUNK_HEADER_SIZE)
    labels, attributes = _read_numbers(model, labels_at), _read_numbers(model, attributes_at)
    states, moves = (features[features["is_transition"] == kind] for kind in (0, 1))
    transitions = np.zeros((n_labels, n_labels), dtype=np.float32)
    transitions[labels[moves["from"]], labels[moves["to"]]] = moves["weight"]
    values = states["weight"].astype(np.float32)
    return Weights(attributes[states["from"]], labels[states["to"]], values, transitions)


def _read_numbers(model: bytes, start: int) -> np.ndarray:
    """Read a string table (CQDB) in the order of CRFsuite's ids, each string as a number."""
    count, links_at = struct.unpack_from("<II", model, start + 16)
    numbers = []
    for link in np.frombuffer(model, "<u4", count, start + links_at).tolist():
        key_at = start + link + 8
        numbers.append(int(model[key_at : model.index(b"\0", key_at)]))
    return np.array(numbers, dtype=np.int64)
