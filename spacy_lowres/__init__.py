"""Taggers and dependency parsers for spaCy, trained from small corpora."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .annotation import annotate
    from .combination import combine
    from .corpus import read, write
    from .errors import CorpusError, LowresError
    from .evaluation.scores import evaluate
    from .training import train

__all__ = [
    "CorpusError",
    "LowresError",
    "annotate",
    "combine",
    "evaluate",
    "read",
    "train",
    "write",
]

# spaCy imports this package whenever anyone makes a Language, so the names load on first use.
_MODULES = {
    "CorpusError": "errors",
    "LowresError": "errors",
    "annotate": "annotation",
    "combine": "combination",
    "evaluate": "evaluation.scores",
    "read": "corpus",
    "train": "training",
    "write": "corpus",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
