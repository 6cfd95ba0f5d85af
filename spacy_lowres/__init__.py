"""Taggers and dependency parsers for spaCy, trained from small corpora."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .annotation import annotate
    from .combination import combine
    from .conversion import convert
    from .corpus import read, write
    from .errors import CorpusError, LowresError
    from .evaluation.comparison import compare
    from .evaluation.cross_validation import cross_validate
    from .evaluation.predictions import compare_predictions
    from .evaluation.report import to_html, to_json, to_text
    from .evaluation.resampling import Units
    from .evaluation.runner import Runner
    from .evaluation.scores import evaluate
    from .evaluation.systems import load_system
    from .loop.auditing import audit
    from .loop.checking import check
    from .loop.suggesting import suggest
    from .training import train
    from .units import read_units, select_units

__all__ = [
    "CorpusError",
    "LowresError",
    "Runner",
    "Units",
    "annotate",
    "audit",
    "check",
    "combine",
    "compare",
    "compare_predictions",
    "convert",
    "cross_validate",
    "evaluate",
    "load_system",
    "read",
    "read_units",
    "select_units",
    "suggest",
    "to_html",
    "to_json",
    "to_text",
    "train",
    "write",
]

# spaCy imports this package whenever anyone makes a Language, so the names load on first use.
_MODULES = {
    "CorpusError": "errors",
    "LowresError": "errors",
    "Runner": "evaluation.runner",
    "Units": "evaluation.resampling",
    "annotate": "annotation",
    "audit": "loop.auditing",
    "check": "loop.checking",
    "combine": "combination",
    "compare": "evaluation.comparison",
    "compare_predictions": "evaluation.predictions",
    "convert": "conversion",
    "cross_validate": "evaluation.cross_validation",
    "evaluate": "evaluation.scores",
    "load_system": "evaluation.systems",
    "read": "corpus",
    "read_units": "units",
    "select_units": "units",
    "suggest": "loop.suggesting",
    "to_html": "evaluation.report",
    "to_json": "evaluation.report",
    "to_text": "evaluation.report",
    "train": "training",
    "write": "corpus",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
