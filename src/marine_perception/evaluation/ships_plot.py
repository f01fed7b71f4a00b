"""The picture of a ship detector's scores."""

from dataclasses import replace
from pathlib import Path

from matplotlib.figure import Figure

from marine_perception.evaluation.precision import Question, average_precision, curve
from marine_perception.evaluation.ships import NEAR_M, Scores, near


def plot_scores(scores: Scores, title: str, path: Path) -> None:
    figure = Figure(figsize=(13, 4), layout="constrained")
    figure.suptitle(f"{title}: 3D IoU 0.5, moderate", parse_math=False)
    recall, by_range, by_weather = figure.subplots(1, 3)
    for place, kind in enumerate(scores.kinds):
        question = replace(near(), kind=kind)
        found = curve(scores.plain, question)
        recall.plot(found.recall, found.precision, label=kind.replace("_", " ").replace("$", r"\$"))
        banded = [average_precision(scores.plain, Question(kind, range_m=band)) for band in scores.bands]
        by_range.plot([f"{low:g}-{high:g}" for low, high in scores.bands], banded, marker="o")
        width = 0.8 / len(scores.kinds)
        weathered = [average_precision(matches, question) for matches in scores.by_weather.values()]
        by_weather.bar([index - 0.4 + (place + 0.5) * width for index in range(len(weathered))], weathered, width)
    recall.set(title=f"Within {NEAR_M:g} m", xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02))
    recall.legend(loc="lower left")
    by_range.set(title="By range", xlabel="metres", ylabel="AP40", ylim=(0, 102))
    by_weather.set(title=f"By weather, within {NEAR_M:g} m", ylabel="AP40", ylim=(0, 102))
    names = [name.replace(", ", "\n") for name in scores.by_weather]
    by_weather.set_xticks(range(len(names)), names, fontsize=8, parse_math=False)
    figure.savefig(path, dpi=90)
