"""An experiment's results as text, as JSON, and as one self-contained HTML page."""

import json
from dataclasses import asdict
from pathlib import Path

import jinja2

from .charts import heat_map, plots
from .cross_validation import CrossValidation
from .diagrams import diagram
from .tables import Result, Table, confusion_table, describe, mistakes_of, score_tables


def to_text(result: Result) -> str:
    confusions = [confusion_table(*named) for named in mistakes_of(result).items()]
    tables = [table for table in score_tables(result) + confusions if table.rows]
    return "\n\n".join([describe(result), *map(_table_text, tables)])


def to_json(result: Result) -> str:
    """The result's fields by their names. Scores are from 0 to 1."""
    return json.dumps(asdict(result), indent=1, ensure_ascii=False, allow_nan=False) + "\n"


def to_html(result: Result) -> str:
    """A page with no script and no link. It quotes the corpus's worst sentences."""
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
        confusion_table=confusion_table,
        heat_map=heat_map,
        diagram=diagram,
    )


def _table_text(table: Table) -> str:
    widths = [max(map(len, column)) for column in zip(table.header, *table.rows, strict=True)]
    lines = [
        "  ".join(
            cell.ljust(width) if i < table.n_labels else cell.rjust(width)
            for i, (cell, width) in enumerate(zip(row, widths, strict=True))
        ).rstrip()
        for row in (table.header, ["-" * width for width in widths], *table.rows)
    ]
    return "\n".join(filter(None, [table.title, *lines, table.note]))
