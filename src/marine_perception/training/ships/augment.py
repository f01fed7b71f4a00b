"""Makes each scan that is drawn a little different."""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from marine_perception import weather
from marine_perception.arrays import Array
from marine_perception.labelled import LabelledScan
from marine_perception.ships.design import Design
from marine_perception.ships.detector import with_intensity
from marine_perception.weather import Weather


class Example(NamedTuple):
    points: Array
    """x, y, z; and intensity, for a published network."""
    boxes: Array
    kinds: Array
    """Indices into the design's classes."""


def augmented(scan: LabelledScan, design: Design, rng: Generator, *, weathered: bool) -> Example:
    xyz, intensity = scan.xyz, scan.intensity
    if weathered and scan.weather == "clear" and rng.random() < 0.5:
        xyz, intensity, _ = weather.apply(_some_weather(rng), xyz, intensity, scan.lidar_m, rng)
    small_m = min(anchor[3] for anchor in design.anchors)
    if rng.random() < 0.25:  # As the link thins a partner's points, and as ingest takes the lowest for water.
        kept = (rng.random(len(xyz)) < rng.uniform(0.2, 1.2)) & (xyz[:, 2] > small_m * rng.uniform(-0.1, 0.1))
        xyz, intensity = xyz[kept], intensity[kept]
    water_error_m = np.hypot(*design.low_m[:2]) / 8000 + 0.1
    xyz, boxes = _moved(xyz, scan.boxes, rng.normal(0, water_error_m) * (rng.random() < 0.3), rng)
    points = xyz if design.switches.voting else with_intensity(xyz, intensity if rng.random() < 0.75 else None)
    return Example(points, boxes, np.array([design.classes.index(kind) for kind in scan.kinds], np.int64))


def _some_weather(rng: Generator) -> Weather:
    published, strength = rng.random() < 0.15, rng.random()
    if rng.random() < 0.55:
        return Weather(visibility_m=150 * 15**strength, published=published)
    return Weather(rain_mm_h=3 * 20**strength, published=published)


def _moved(xyz: Array, boxes: Array, lift_m: float, rng: Generator) -> tuple[Array, Array]:
    """Mirrored, turned about the LiDAR, scaled in plan and in height, and lifted."""
    mirror, turn, scale = 1 - 2 * int(rng.integers(2)), rng.uniform(0, 2 * np.pi), np.exp(rng.normal(0, 0.06))
    cos, sin, tall = scale * np.cos(turn), scale * np.sin(turn), scale * np.exp(rng.normal(0, 0.07))
    matrix = np.array([[cos, sin, 0], [-sin * mirror, cos * mirror, 0], [0, 0, tall]], np.float32)
    xyz, boxes = xyz @ matrix, boxes * (1, 1, 1, scale, scale, tall, mirror) + (0, 0, 0, 0, 0, 0, turn)
    boxes[:, :3] = boxes[:, :3] @ matrix
    for rows in (xyz, boxes):
        rows[:, 2] += lift_m
    return xyz, boxes


def returns(owners: Array, counts: Array, ships: int) -> Array:
    """Of each ship, from each voxel's ship (-1 for none) and its number of points."""
    return np.bincount(owners + 1, counts, ships + 1)[1:]
