"""Figures as Markdown."""

from collections.abc import Iterable, Sequence
from statistics import fmean

from marine_perception.evaluation.metrics import FIGURES, Figures


def markdown(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [list(header), *([str(cell) for cell in row] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)


def shown(name: str, value: float | None) -> str:
    if value is None:
        return "n/a"
    return f"{value:.3f}" if "_rms" in name else f"{value:.1%}"


def figure_table(figures: Figures) -> str:
    rows = [(name, shown(name, value), FIGURES[name]) for name, value in figures.items()]
    return markdown(("Figure", "Value", "Meaning"), rows)


def values(scores: Iterable[Figures], name: str) -> list[float]:
    """A figure in each scene that has it."""
    return [value for figures in scores if (value := figures.get(name)) is not None]


def mean(scores: Iterable[Figures], name: str) -> float | None:
    found = values(scores, name)
    return fmean(found) if found else None


def errors(figures: Figures) -> float:
    """Missed plus false alarms."""
    return (figures.get("missed") or 0.0) + (figures.get("false_alarms") or 0.0)
