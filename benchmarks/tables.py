"""Markdown tables."""

from collections.abc import Mapping, Sequence
from statistics import mean


def print_table(
    title: str, columns: Sequence[str], rows: Mapping[str, Sequence[float]], digits: int = 1
) -> None:
    print(f"\n| {title} | {' | '.join(columns)} |\n|---|{'---:|' * len(columns)}")
    for name, values in rows.items():
        print(f"| {name} | {' | '.join(f'{value:,.{digits}f}' for value in values)} |")


def size_columns(languages: Sequence[str]) -> list[str]:
    return [*(f"{language} 100" for language in languages), "mean", *languages, "mean"]


def with_means(values: list[float]) -> list[float]:
    """The small tasks, their mean, the full tasks, their mean."""
    half = len(values) // 2
    return [*values[:half], mean(values[:half]), *values[half:], mean(values[half:])]
