"""A ship detector's AP40 by class, difficulty, range and weather."""

import itertools
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from marine_perception.evaluation.precision import Match, Question, average_precision, curve, mean_precision
from marine_perception.evaluation.tables import markdown
from marine_perception.labelled import DIFFICULTIES, LabelledScan
from marine_perception.messages import Ships
from marine_perception.weather import Weather, weathered

WEATHERS = (Weather(), Weather(500), Weather(rain_mm_h=25), Weather(200), Weather(500, published=True))
BANDS_M = {"ship": (0, 250, 500, 1000, 1852), "usv": (0, 25, 50, 100, 200)}
NEAR_M = 500.0
"""Figures that are not by range are of the ships within this."""


@dataclass(frozen=True)
class Scores:
    plain: Sequence[Match]
    """Of every scan as it came, whatever its weather."""
    by_weather: Mapping[str, Sequence[Match]]
    bands_m: Sequence[float]

    @property
    def kinds(self) -> list[str]:
        return sorted({kind for match in self.plain for kind in match.truth.kinds})

    @property
    def bands(self) -> list[tuple[float, float]]:
        return list(itertools.pairwise(self.bands_m))


def play(
    detect: Callable[[LabelledScan], Ships],
    scans: Iterable[LabelledScan],
    bands_m: Sequence[float] = BANDS_M["ship"],
    weathers: Sequence[Weather] = WEATHERS,
) -> Scores:
    """Every detector meets the same fog and rain, since each scan's place in the set seeds its own."""
    plain: list[Match] = []
    by_weather: dict[str, list[Match]] = {}
    for index, scan in enumerate(scans):
        for weather in weathers if scan.weather == "clear" else [Weather()]:
            seen = weathered(scan, weather, np.random.default_rng(index))
            by_weather.setdefault(seen.weather, []).append(match := Match(seen, detect(seen)))
            if seen is scan:
                plain.append(match)
    return Scores(plain, by_weather, bands_m)


def near(iou: float = 0.5, metric: str = "3d", difficulty: str = "moderate") -> Question:
    return Question(None, iou, metric, difficulty, (0, NEAR_M))


def tables(scores: Scores) -> str:
    """As Markdown."""
    levels = [
        (f"{metric.upper()} at {iou}, {difficulty}", scores.plain, near(iou, metric, difficulty))
        for metric, iou, difficulty in itertools.product(("3d", "bev"), (0.5, 0.7), DIFFICULTIES)
    ]
    ranges = [
        (f"{low:g}-{high:g} m, at {iou}", scores.plain, Question(iou=iou, range_m=(low, high)))
        for iou in (0.5, 0.7)
        for low, high in scores.bands
    ]
    weathers = [
        (f"{name}, at {iou}", each, near(iou)) for iou in (0.5, 0.7) for name, each in scores.by_weather.items()
    ]
    titles = f"Within {NEAR_M:g} m", "3D, moderate", f"3D, moderate, within {NEAR_M:g} m"
    return "\n\n".join(
        markdown((title, *scores.kinds, "mean", "ships"), (_row(*row, scores.kinds) for row in rows))
        for title, rows in zip(titles, (levels, ranges, weathers), strict=True)
    )


def _row(name: str, matches: Sequence[Match], question: Question, kinds: Sequence[str]) -> list[object]:
    figures = [average_precision(matches, replace(question, kind=kind)) for kind in kinds]
    figures.append(mean_precision(matches, kinds, question))
    return [name, *("n/a" if math.isnan(ap) else f"{ap:.1f}" for ap in figures), curve(matches, question).ships]
