"""`spacy lowres ...`. Every spaCy command imports this, so it imports nothing heavy."""

import typer
from spacy.cli import app as spacy_app

from .annotate import annotate
from .audit import audit
from .check import check
from .combine import combine
from .compare import compare
from .convert import convert
from .cross_validate import cross_validate
from .evaluate import evaluate
from .file_lists import Command
from .shell import reporting_errors
from .suggest import suggest
from .train import train

app = typer.Typer(
    name="lowres",
    help="Train and use taggers and parsers from small corpora.",
    no_args_is_help=True,
)
for command in (
    *(train, annotate, evaluate, check, suggest, audit),
    *(convert, combine, cross_validate, compare),
):
    app.command(cls=Command, no_args_is_help=True)(reporting_errors(command))
spacy_app.add_typer(app)
