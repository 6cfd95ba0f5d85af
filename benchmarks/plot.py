"""Accuracy against speed."""

from collections.abc import Mapping
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from .tasks import PEERS

NAMES = {"udpipe": "UDPipe", "spacy": "spaCy"}


def plot_tradeoff(points: Mapping[str, tuple[float, float, float]], path: Path) -> None:
    """points: each system's words a second, and its LAS at 100 sentences and at full size."""
    figure = Figure(figsize=(6.4, 3.8), layout="constrained")
    axes = figure.subplots()
    for system, (speed, small, full) in points.items():
        colour = "#666666" if system in PEERS else "#0b62a4"
        axes.plot([speed] * 2, [small, full], color=colour, linewidth=0.7)
        axes.scatter(speed, full, color=colour, zorder=3)
        axes.scatter(speed, small, facecolor="white", edgecolor=colour, zorder=3)
        name = NAMES.get(system, system)
        axes.annotate(name, (speed, full), (0, 7), textcoords="offset points", ha="center")
    axes.scatter([], [], color="black", label="Full treebanks")
    axes.scatter([], [], facecolor="white", edgecolor="black", label="100 sentences")
    axes.margins(0.12)
    axes.set(xlabel="Words per CPU second (geometric mean)", ylabel="LAS (mean)", xlim=(0, None))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "0"}):
        figure.savefig(path, metadata={"Date": None})
