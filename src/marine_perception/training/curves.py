"""The picture of a training run."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure

_COLUMNS = 3


def plot_curves(history: Sequence[Mapping[str, float]], path: Path) -> None:
    """One panel for each loss and validation figure, against the step."""
    names = [name for name in history[-1] if name not in ("step", "cpu_s", "wall_s")]
    rows = math.ceil(len(names) / _COLUMNS)
    figure = Figure(figsize=(3.6 * _COLUMNS, 2.6 * rows), layout="constrained")
    for place, name in enumerate(names, 1):
        axes = figure.add_subplot(rows, _COLUMNS, place, title=name.replace("_", " "), xlabel="step")
        axes.plot([record["step"] for record in history], [record[name] for record in history], marker=".")
        axes.grid(alpha=0.3)
    figure.savefig(path)
