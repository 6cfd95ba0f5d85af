"""An experiment's results as text, as JSON, and as one self-contained HTML page."""

import dataclasses
import json
import re
from pathlib import Path
from typing import get_args

import jinja2

from ..core.protection import Output
from .charts import heat_map, plots
from .cross_validation import CrossValidation
from .diagrams import diagram
from .scores import PART_SEPARATOR, Scores
from .tables import (
    SCORE_TITLES,
    Result,
    TextTable,
    confusion_tables,
    describe,
    mistakes_of,
    score_keys,
    score_tables,
    score_title,
)

_PAGE = re.compile(rb"\s*<!doctype html>.*<title>[^<]* spacy-lowres</title>", re.DOTALL)
_BYTES_SNIFFED = 1024


def report_file(path: Path) -> Output:
    """An output that may replace an earlier report, since a report can be made again."""
    return Output(path, is_corpus=False, is_ours=_is_report)


def _is_report(path: Path) -> bool:
    with path.open("rb") as file:
        start = file.read(_BYTES_SNIFFED)
    if not start.startswith(b"{"):
        return _PAGE.match(start) is not None
    try:
        fields = json.loads(path.read_bytes())
    except ValueError:
        return False
    is_experiment = {"words", "mistakes"} <= fields.keys() and any(
        fields.keys() <= {field.name for field in dataclasses.fields(kind)}
        for kind in get_args(Result)
    )
    are_scores = bool(fields) and all(
        key.rpartition(PART_SEPARATOR)[2] in SCORE_TITLES
        and isinstance(score, float)
        and 0 <= score <= 1
        for key, score in fields.items()
    )
    return is_experiment or are_scores


def scores_to_json(scores: Scores) -> str:
    return json.dumps(scores, indent=2) + "\n"


def scores_to_text(scores: Scores) -> str:
    """A pipeline's scores in per cent, and a table of those of its parts."""
    lines = []
    parts: dict[tuple[str, str], Scores] = {}
    for key, score in scores.items():
        if PART_SEPARATOR in key:
            owner, _, name = key.rpartition(PART_SEPARATOR)
            parts.setdefault(owner.partition(PART_SEPARATOR)[::2], {})[name] = score
        else:
            lines.append(f"{score_title(key):<16}{100 * score:7.2f}")
    if parts:
        keys = score_keys(parts.values())
        rows = [
            [*names, *(f"{100 * own[key]:.2f}" if key in own else "" for key in keys)]
            for names, own in parts.items()
        ]
        header = ["Component", "Part", *map(score_title, keys)]
        lines += ["", _table_text(TextTable("Parts", header, rows, n_labels=2))]
    return "\n".join(lines)


def to_text(result: Result) -> str:
    """The result as tables for a terminal."""
    confusions = [
        table for named in mistakes_of(result).items() for table, _ in confusion_tables(*named)
    ]
    tables = [table for table in score_tables(result) + confusions if table.rows]
    return "\n\n".join([describe(result), *map(_table_text, tables)])


def to_json(result: Result) -> str:
    """The result as JSON, with its fields' names as keys. Scores are from 0 to 1."""
    return (
        json.dumps(dataclasses.asdict(result), indent=1, ensure_ascii=False, allow_nan=False) + "\n"
    )


def to_html(result: Result) -> str:
    """The result as a page with no script and no link. It quotes the corpus's worst sentences."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("report.html").render(
        title="Cross-validation" if isinstance(result, CrossValidation) else "Comparison",
        description=describe(result),
        tables=score_tables(result),
        plots=plots(result),
        mistakes=mistakes_of(result),
        confusion_tables=confusion_tables,
        heat_map=heat_map,
        diagram=diagram,
    )


def _table_text(table: TextTable) -> str:
    widths = [max(map(len, column)) for column in zip(table.header, *table.rows, strict=True)]
    lines = [
        "  ".join(
            cell.ljust(width) if i < table.n_labels else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in (table.header, ["-" * width for width in widths], *table.rows)
    ]
    return "\n".join(filter(None, [table.title, *lines, table.note]))
