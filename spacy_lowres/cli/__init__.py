"""The `spacy lowres` commands, one to a module.

Every spaCy command imports this package, so a command imports what is heavy only when it runs.
"""

import typer
from spacy.cli import app as spacy_app

from .annotate import annotate_cli
from .audit import audit_cli
from .check import check_cli
from .combine import combine_cli
from .compare import compare_cli
from .convert import convert_cli
from .cross_validate import cross_validate_cli
from .decorators import reporting_errors
from .evaluate import evaluate_cli
from .file_lists import FileListCommand
from .merge import merge_cli
from .review import review_cli
from .suggest import suggest_cli
from .train import train_cli

app = typer.Typer(
    name="lowres",
    help="Train and use taggers and parsers from small corpora.",
    no_args_is_help=True,
)
for command in (
    *(train_cli, annotate_cli, evaluate_cli, check_cli, suggest_cli, review_cli, audit_cli),
    *(convert_cli, merge_cli, combine_cli, cross_validate_cli, compare_cli),
):
    name = command.__name__.removesuffix("_cli").replace("_", "-")
    app.command(name, cls=FileListCommand, no_args_is_help=True)(reporting_errors(command))
spacy_app.add_typer(app)
