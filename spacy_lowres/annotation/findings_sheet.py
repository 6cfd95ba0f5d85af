"""Save an audit's findings as a sheet, in which no word or tag is taken for a formula."""

import csv
from collections.abc import Iterable
from pathlib import Path

from ..core.errors import LowresError
from ..core.protection import Output
from ..formats.sheets.spreadsheet_text import protect
from ..formats.sheets.workbook import write_rows
from .audit import Finding

_SEPARATORS = {".csv": ",", ".tsv": "\t"}


def findings_file(path: Path, corpus: Iterable[Path]) -> Output:
    """The sheet is protected like a corpus, since people note their decisions in it."""
    if path.suffix.lower() not in (*_SEPARATORS, ".xlsx"):
        raise LowresError(f"The findings go in a sheet. End {path.name} with .xlsx, .csv or .tsv.")
    if any(folder.resolve() in path.resolve().parents for folder in corpus):
        raise LowresError(f"{path} would become part of the corpus. Save it elsewhere.")
    return Output(path, is_corpus=False)


def write_findings(findings: Iterable[Finding], path: Path) -> None:
    rows = [Finding._fields, *findings]
    if separator := _SEPARATORS.get(path.suffix.lower()):
        with path.open("w", encoding="utf-8-sig", newline="") as file:
            csv.writer(file, delimiter=separator).writerows(
                [protect(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
            )
    else:
        write_rows(rows, path, "findings")
