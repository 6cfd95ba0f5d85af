"""Options that take several files after one flag, as a shell's `*.txt` gives them."""

from collections.abc import Collection
from typing import Any

import typer
from typer.core import TyperCommand

_METAVAR = "FILE..."


def file_list(help: str) -> Any:
    return typer.Option(metavar=_METAVAR, help=help)


class FileListCommand(TyperCommand):
    """A command with such options. Typer alone would take the second file for an argument."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        flags = {flag for param in self.params if param.metavar == _METAVAR for flag in param.opts}
        return super().parse_args(ctx, _flag_each(args, flags))


def _flag_each(words: list[str], flags: Collection[str]) -> list[str]:
    """Rewrite `--raw a b` as `--raw a --raw b`."""
    result: list[str] = []
    option = ""
    for i, word in enumerate(words):
        if word == "--":
            return result + words[i:]
        if word.startswith("-"):
            option = word.partition("=")[0]
        elif option in flags and result[-1] != option:
            result.append(option)
        result.append(word)
    return result
