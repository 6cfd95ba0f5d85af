"""Decorators that give every command the options for reading files, and plain error messages."""

import inspect
import io
import logging
import sys
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

import typer

from ..core.errors import LowresError


def _reading_option(
    name: str, kind: Any, default: Any, *flags: str, **settings: Any
) -> inspect.Parameter:
    option = typer.Option(*flags, rich_help_panel="Reading", **settings)
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, option]
    )


_READING_OPTIONS = (
    _reading_option(
        "format",
        str | None,
        None,
        help="The input's format, where its name and content leave doubt. Raw text is `text`, "
        "or `lines` if each line is one sentence.",
    ),
    _reading_option(
        "encoding", str | None, None, help="Of files with no byte order mark; by default UTF-8."
    ),
    _reading_option(
        "skip_invalid", bool, False, "--skip-invalid", help="Go on without faulty sentences."
    ),
    _reading_option(
        "columns",
        str | None,
        None,
        help="What a sheet's columns hold, as sentence,word,tag or word=Kata,tag=C. Toolbox "
        "markers and TEI attributes are named likewise.",
    ),
    _reading_option("sheet", str | None, None, help="The sheet to read in a workbook."),
    _reading_option(
        "separator", str | None, None, help="Between a CSV file's cells, or a word and its tag."
    ),
    _reading_option(
        "writing_systems",
        str | None,
        None,
        help="Those to use in a FieldWorks file, as word=tvk,gloss=bi,translation=en. By default "
        "the best filled.",
    ),
)


def reads_files(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command the options for reading. It gets them as one argument, `reading`."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        reading = {option.name: arguments.pop(option.name) for option in _READING_OPTIONS}
        command(**arguments, reading=reading)

    signature = inspect.signature(command)
    own = [parameter for name, parameter in signature.parameters.items() if name != "reading"]
    parameters = [*own, *_READING_OPTIONS]
    # Typer reads a command's options from its signature and its annotations.
    vars(run)["__signature__"] = signature.replace(parameters=parameters)
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def reporting_errors(command: Callable[..., None]) -> Callable[..., None]:
    """Show our log, and end with a plain message on any error that the user can mend."""

    @wraps(command)
    def run(**arguments: Any) -> None:
        # On Windows, a pipe or a file would get a code page that lacks most languages' letters.
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(encoding="utf-8", errors="backslashreplace")
        logger, handler = logging.getLogger("spacy_lowres"), logging.StreamHandler()
        level = logger.level
        logger.addHandler(handler)
        logger.setLevel(logging.INFO)
        try:
            command(**arguments)
        except (LowresError, OSError) as error:
            typer.secho(f"Error: {error}", fg=typer.colors.RED, err=True)
            raise typer.Exit(1) from error
        finally:
            logger.removeHandler(handler)
            logger.setLevel(level)

    return run
