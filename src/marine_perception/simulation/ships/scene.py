"""Models in their places, and what a LiDAR sees of them in an instant."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from marine_perception.arrays import Array
from marine_perception.geometry import rotation, wrap
from marine_perception.labelled import LabelledScan
from marine_perception.simulation.lidar import Lidar
from marine_perception.simulation.ships.model import SHORE, Model

_PROBES = 24


@dataclass(frozen=True, eq=False)
class Placed:
    model: Model
    x: float
    y: float
    yaw: float
    roll: float = 0.0
    pitch: float = 0.0
    heave: float = 0.0

    @cached_property
    def origin(self) -> Array:
        return np.array([self.x, self.y, self.heave])

    @cached_property
    def scene_from_model(self) -> Array:
        return rotation(self.roll, self.pitch, self.yaw)

    @property
    def box(self) -> tuple[float, ...]:
        shape, height = self.model.shape, self.model.height_m
        return self.x, self.y, self.heave + height / 2, shape.length, shape.width, height, wrap(self.yaw)

    def cast(self, origin: Array, directions: Array, scene_from_lidar: Array) -> tuple[Array, Array, Array]:
        """As `Target.cast`, for directions in the LiDAR's frame, less the rays that meet the water first."""
        local = directions @ (scene_from_lidar.T @ self.scene_from_model).astype(np.float32)
        start = ((origin - self.origin) @ self.scene_from_model).astype(np.float32)
        hit, range_m, brightness = self.model.target.cast(np.tile(start, (len(local), 1)), local)
        dry = (directions @ scene_from_lidar[2].astype(np.float32))[hit] * range_m > -origin[2]
        return hit[dry], range_m[dry], brightness[dry]


class _Window(NamedTuple):
    """The directions in which a model can lie, in radians in the LiDAR's frame, and how far off."""

    azimuths: tuple[float, float]
    elevations: tuple[float, float]
    nearest_m: float
    furthest_m: float


class Scene:
    def __init__(self, placed: Sequence[Placed]) -> None:
        self.placed = placed
        self._ships = [index for index, it in enumerate(placed) if it.model.kind != SHORE]

    def scan(
        self,
        lidar: Lidar,
        lidar_m: ArrayLike,
        rng: Generator,
        heading: float = 0.0,
        aboard: int | None = None,
        tilt: tuple[float, float] = (0.0, 0.0),
        clutter: float = 0.002,
    ) -> LabelledScan:
        """In the scene's frame, with a box for each ship in order.

        `heading` and `tilt` are the LiDAR's yaw, and its roll and pitch. Rays pass through the model `aboard`.
        `clutter` is the share of rays that the water returns, of those that meet it steeply.
        """
        origin, scene_from_lidar = np.asarray(lidar_m, float), rotation(*tilt, heading)
        beams = lidar.directions.reshape(-1, 3)
        range_m, brightness = np.full(len(beams), np.inf, np.float32), np.zeros(len(beams), np.float32)
        source = np.full(len(beams), len(self.placed), np.int16)
        exposed, truncation = np.zeros(len(self.placed)), np.zeros(len(self.placed))
        for index, it in enumerate(self.placed):
            if index == aboard:
                continue
            window = _window(it, origin, scene_from_lidar)
            if it.model.kind != SHORE:
                truncation[index] = _truncation(it, window, lidar, origin, scene_from_lidar)
            if len(ray := _rays(window, lidar)):
                hit, found_m, found = it.cast(origin, beams.take(ray, axis=0), scene_from_lidar)
                ray, within = ray[hit], found_m < lidar.max_range_m
                exposed[index], nearer = within.sum(), within & (found_m < range_m[ray])
                ray = ray[nearer]
                range_m[ray], brightness[ray], source[ray] = found_m[nearer], found[nearer], index
        ray, wet_m, sheen = _water(rng, beams, origin[2], scene_from_lidar, clutter)
        open_water = np.isinf(range_m[ray])
        range_m[ray[open_water]], brightness[ray[open_water]] = wet_m[open_water], sheen[open_water]
        ray = np.flatnonzero(brightness > 0)
        detected, noisy_m, intensity = lidar.measure(rng, range_m[ray], brightness[ray])
        visible, returns = (np.bincount(source[it], minlength=len(self.placed) + 1) for it in (ray, ray[detected]))
        xyz = beams.take(ray[detected], axis=0) * noisy_m[detected, None].astype(np.float32)
        ships = self._ships
        return LabelledScan(
            xyz=xyz @ scene_from_lidar.T.astype(np.float32) + origin.astype(np.float32),
            intensity=np.minimum(intensity[detected] / 100, 1).astype(np.float32),
            lidar_m=origin,
            boxes=np.array([self.placed[index].box for index in ships], np.float32).reshape(-1, 7),
            kinds=tuple(self.placed[index].model.kind for index in ships),
            returns=returns[ships],
            occlusion=1 - visible[ships] / np.maximum(exposed[ships], 1),
            truncation=truncation[ships],
        )


def _window(it: Placed, origin: Array, scene_from_lidar: Array) -> _Window:
    (x0, y0, _), (x1, y1, top) = it.model.shape.bounds.tolist()
    keel = -abs(it.heave) - abs(it.roll) * y1 - abs(it.pitch) * x1
    corners = np.array([(x, y, z) for x in (x0, x1) for y in (y0, y1) for z in (keel, top)])
    seen = ((corners @ it.scene_from_model.T + it.origin - origin) @ scene_from_lidar).tolist()
    x, y, z = ((origin - it.origin) @ it.scene_from_model).tolist()
    ahead, aside, up = zip(*seen, strict=True)
    low, high = min(up), max(up)
    gap_m = math.hypot(max(x0 - x, x - x1, 0), max(y0 - y, y - y1, 0), max(keel - z, z - top, 0))
    nearest_m, furthest_m = max(gap_m, 1e-3), max(math.hypot(*corner) for corner in seen)
    sines = low / (nearest_m if low < 0 else furthest_m), high / (nearest_m if high > 0 else furthest_m)
    lowest, highest = (math.asin(min(max(sine, -1), 1)) for sine in sines)
    middle = math.atan2(sum(aside), sum(ahead))
    turns = [wrap(math.atan2(b, a) - middle) for a, b in zip(ahead, aside, strict=True)]
    first, last = (min(turns), max(turns)) if max(turns) - min(turns) < math.pi else (-math.pi, math.pi)
    return _Window((middle + first, middle + last), (lowest, highest), nearest_m, furthest_m)


def _rays(window: _Window, lidar: Lidar) -> Array:
    """The indices of the LiDAR's beams that pass through a window."""
    if window.nearest_m > lidar.max_range_m:
        return np.empty(0, int)
    first, last = (math.ceil((math.pi - azimuth) * lidar.columns / math.tau) for azimuth in window.azimuths[::-1])
    columns = np.arange(first, min(last, first + lidar.columns)) % lidar.columns
    rings = np.arange(*np.searchsorted(lidar.elevations_deg, np.degrees(window.elevations)))
    return (columns[:, None] * len(lidar.elevations_deg) + rings).ravel()


def _truncation(it: Placed, window: _Window, lidar: Lidar, origin: Array, scene_from_lidar: Array) -> float:
    """Of an even grid of rays at the ship, the share of hits that are out of range, or above or below the beams."""
    lowest, highest = math.radians(lidar.elevations_deg[0]), math.radians(lidar.elevations_deg[-1])
    if lowest <= window.elevations[0] and window.elevations[1] <= highest and window.furthest_m <= lidar.max_range_m:
        return 0.0
    if window.nearest_m > lidar.max_range_m:
        return 1.0
    spans = (np.linspace(*span, _PROBES + 2)[1:-1] for span in (window.azimuths, window.elevations))
    azimuth, up = (grid.ravel() for grid in np.meshgrid(*spans))
    probes = np.column_stack([np.cos(up) * np.cos(azimuth), np.cos(up) * np.sin(azimuth), np.sin(up)])
    hit, range_m, _ = it.cast(origin, probes, scene_from_lidar)
    outside = (up[hit] < lowest) | (up[hit] > highest) | (range_m > lidar.max_range_m)
    return float(outside.mean()) if len(hit) else 0.0


def _water(rng: Generator, beams: Array, height_m: float, scene_from_lidar: Array, share: float) -> tuple[Array, ...]:
    """Rays that waves return, with their ranges and brightness. The flatter a ray, the likelier it glances off."""
    ray = rng.integers(len(beams), size=rng.poisson(share * len(beams)))
    down = -(beams[ray] @ scene_from_lidar[2])
    back = down > rng.uniform(0.02, 0.25, len(ray))
    crest_m = rng.normal(0, 0.05 + 0.008 * height_m, back.sum())
    return ray[back], (height_m - crest_m) / down[back], rng.lognormal(np.log(0.05), 0.6, back.sum())
