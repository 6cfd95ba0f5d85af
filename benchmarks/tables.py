"""Markdown tables."""

from collections.abc import Mapping, Sequence


def print_table(
    title: str, columns: Sequence[str], rows: Mapping[str, Sequence[float]], digits: int = 1
) -> None:
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'---:|' * len(columns)}")
    for name, values in rows.items():
        print(f"| {name} | {' | '.join(f'{value:,.{digits}f}' for value in values)} |")
