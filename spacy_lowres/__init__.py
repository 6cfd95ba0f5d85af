"""Taggers and dependency parsers for spaCy, trained from small corpora."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .annotation.annotate import annotate
    from .annotation.audit import audit
    from .annotation.check import check
    from .annotation.combine import combine
    from .annotation.convert import convert
    from .annotation.suggest import suggest
    from .core.errors import CorpusError, LowresError
    from .documents.corpus import read, write
    from .evaluation.comparison import compare
    from .evaluation.cross_validation import cross_validate
    from .evaluation.predictions import compare_predictions
    from .evaluation.report import to_html, to_json, to_text
    from .evaluation.resampling import Units
    from .evaluation.runner import Runner
    from .evaluation.scores import evaluate
    from .evaluation.systems import load_system
    from .training.train import train
    from .training.units import read_units, select_units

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
    "CorpusError": "core.errors",
    "LowresError": "core.errors",
    "Runner": "evaluation.runner",
    "Units": "evaluation.resampling",
    "annotate": "annotation.annotate",
    "audit": "annotation.audit",
    "check": "annotation.check",
    "combine": "annotation.combine",
    "compare": "evaluation.comparison",
    "compare_predictions": "evaluation.predictions",
    "convert": "annotation.convert",
    "cross_validate": "evaluation.cross_validation",
    "evaluate": "evaluation.scores",
    "load_system": "evaluation.systems",
    "read": "documents.corpus",
    "read_units": "training.units",
    "select_units": "training.units",
    "suggest": "annotation.suggest",
    "to_html": "evaluation.report",
    "to_json": "evaluation.report",
    "to_text": "evaluation.report",
    "train": "training.train",
    "write": "documents.corpus",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
