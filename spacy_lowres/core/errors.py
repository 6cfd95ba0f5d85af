"""Errors that a user can act on. The commands print them without a traceback."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

MAX_FAULTS_SHOWN = 50
_Item = TypeVar("_Item")


class LowresError(ValueError):
    """Something is wrong with the input, the settings or a saved model."""


class Fault(NamedTuple):
    path: str
    line: int
    cause: str

    def __str__(self) -> str:
        return f"{self.path}, line {self.line}: {self.cause}"


class CorpusError(LowresError):
    """A file is malformed. `faults` holds the place and the cause of each fault."""

    def __init__(self, faults: Sequence[Fault]) -> None:
        super().__init__(faults)
        self.faults = list(faults)

    def __str__(self) -> str:
        lines = [str(fault) for fault in self.faults[:MAX_FAULTS_SHOWN]]
        if len(self.faults) > MAX_FAULTS_SHOWN:
            lines.append(f"... and {len(self.faults) - MAX_FAULTS_SHOWN} more faults")
        return "\n".join(lines)


def chain_faults(files: Iterable[Iterable[_Item]]) -> Iterator[_Item]:
    """Yield each file's items. After a malformed file, read on only to collect more faults."""
    faults: list[Fault] = []
    for items in files:
        try:
            yield from (item for item in items if not faults)
        except CorpusError as error:
            faults += error.faults
    if faults:
        raise CorpusError(faults)


def check_choice(setting: str, value: object, choices: Collection[str]) -> None:
    if value not in choices:
        raise LowresError(f"Unknown {setting} {value!r}. Choose from: {', '.join(choices)}.")


def check_seed(seed: int) -> None:
    if not 0 <= seed < 2**31:
        raise LowresError(f"The seed must be from 0 to {2**31 - 1}, not {seed}.")
