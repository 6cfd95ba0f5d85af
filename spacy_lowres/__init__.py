"""Taggers and dependency parsers for spaCy, trained from small corpora."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:  # Editors and type checkers cannot follow `__getattr__`.
    from .annotation.annotate import annotate as annotate
    from .annotation.audit import audit as audit
    from .annotation.check import check as check
    from .annotation.combine import combine as combine
    from .annotation.convert import convert as convert
    from .annotation.merge import merge as merge
    from .annotation.suggest import suggest as suggest
    from .core.errors import CorpusError as CorpusError
    from .core.errors import LowresError as LowresError
    from .documents.corpus import read as read
    from .documents.corpus import to_conllu as to_conllu
    from .documents.corpus import write as write
    from .editor.review import review as review
    from .evaluation.comparison import compare as compare
    from .evaluation.cross_validation import cross_validate as cross_validate
    from .evaluation.evaluate import evaluate as evaluate
    from .evaluation.predictions import compare_predictions as compare_predictions
    from .evaluation.report import to_html as to_html
    from .evaluation.report import to_json as to_json
    from .evaluation.report import to_text as to_text
    from .evaluation.resampling import Units as Units
    from .evaluation.runner import Runner as Runner
    from .evaluation.systems import load_system as load_system
    from .training.train import train as train
    from .training.units import read_units as read_units
    from .training.units import select_units as select_units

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
    "evaluate": "evaluation.evaluate",
    "load_system": "evaluation.systems",
    "merge": "annotation.merge",
    "read": "documents.corpus",
    "read_units": "training.units",
    "review": "editor.review",
    "select_units": "training.units",
    "suggest": "annotation.suggest",
    "to_conllu": "documents.corpus",
    "to_html": "evaluation.report",
    "to_json": "evaluation.report",
    "to_text": "evaluation.report",
    "train": "training.train",
    "write": "documents.corpus",
}
__all__ = list(_MODULES)


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
