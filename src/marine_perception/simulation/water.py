"""What the water itself returns: scattered points or a carpet, whitecaps, wakes and spray."""

from collections.abc import Iterator, Sequence
from enum import IntEnum

import numpy as np
from numba import njit
from numpy.random import Generator

from marine_perception.arrays import Array
from marine_perception.simulation.motion import RATE_HZ, Body, unit
from marine_perception.simulation.scenario import Scenario


class Source(IntEnum):
    """What a point is of, when it is of no object in the truth."""

    WATER = -1
    FOAM = -2
    SPRAY = -3
    MIRROR = -4
    OWN_HULL = -5
    OVERHEAD = -6
    FOG = -7


_CELL_M, _CELLS = 0.25, 480
_FOAM_REACH_M = _CELL_M * _CELLS / 2


class Water:
    def __init__(self, scenario: Scenario, bodies: Sequence[Body], times: Array) -> None:
        rng, returns = scenario.rng("water"), scenario.water != "none"
        self._scatter = returns * _log_uniform(rng, 0.008, 0.15)
        self._carpet, self._carpet_m = (scenario.water == "carpet") * rng.uniform(0.4, 0.97), rng.uniform(6, 16)
        self._brightness, self._foam_brightness = _log_uniform(rng, 0.015, 0.07), _log_uniform(rng, 0.05, 0.3)
        self._froth_m = rng.uniform(0.0, 0.06)
        self._lone = returns * _log_uniform(rng, 0.3, 6) * (0.5 + scenario.sea_state)
        self._plumes = rng.uniform(0, 0.03) * scenario.sea_state
        self.mirroring = rng.uniform(0.02, 0.25) / (1 + scenario.sea_state) * (rng.random() < 0.6)
        """The share of rays that bounce off the water cleanly enough to show a mirror image."""
        churn = returns * rng.uniform(0.15, 0.8)
        afloat = np.concatenate([body.route.xy for body in bodies[: len(scenario.vessels)]])
        whitecaps = _whitecaps(rng, afloat, times, returns * (0.05, 0.3, 1.0, 2.0)[scenario.sea_state])
        self._patches = np.concatenate([whitecaps, *(_wake(rng, body, times, churn) for body in bodies)])
        rate_hz = returns * (rng.random() < 0.35) * rng.uniform(0.1, 0.5) * scenario.sea_state
        self._lone_m, self._sheen = rng.uniform((6, 1.2), (25, 2.5))
        self._bursts = np.concatenate([_bow_spray(rng, b, times, rate_hz) for b in bodies[: len(scenario.vessels)]])

    def echoes(
        self, rng: Generator, time_s: float, lidar_xy: Array, xy: Array, range_m: Array, grazing: Array
    ) -> tuple[Array, Array, Array, Array]:
        """Of rays that end on the water at `xy`: which return, and their ranges, brightness and sources."""
        cover = _foam_cover(self._patches, time_s, lidar_xy - _FOAM_REACH_M, xy)
        facing = np.minimum(grazing / 0.25, 1.3)
        carpet = self._carpet / (1 + (range_m / self._carpet_m) ** 6) * np.minimum(4 * facing, 1)
        draw = rng.random(len(xy))
        back = np.flatnonzero(draw < cover + self._scatter * facing**self._sheen + carpet)
        foam = draw[back] < cover[back]
        brightness = np.where(foam, self._foam_brightness, self._brightness) * rng.lognormal(0, 0.45, len(back))
        lift_m = np.where(foam, rng.exponential(self._froth_m, len(back)), rng.normal(0, 0.01, len(back)))
        shortened = range_m[back] - np.minimum(lift_m / np.maximum(grazing[back], 0.06), 0.3 * range_m[back])
        return back, shortened, brightness, np.where(foam, Source.FOAM, Source.WATER)

    def spray(self, rng: Generator, rays: int, foam_rays: Array, foam_range_m: Array) -> tuple[Array, Array, Array]:
        """Rays, ranges and brightness of lone droplets anywhere, and of plumes one ring above near foam."""
        lone = rng.integers(rays, size=rng.poisson(self._lone * rays / 28800))
        thrown = rng.random(len(foam_rays)) < self._plumes * (foam_range_m < 25)
        ray = np.concatenate([lone, np.minimum(foam_rays[thrown] + 1, rays - 1)])
        range_m = np.concatenate([1.5 + rng.exponential(self._lone_m, len(lone)), foam_range_m[thrown]])
        return ray, range_m * rng.uniform(0.95, 1.05, len(ray)), _droplets(rng, len(ray))

    def bursts(
        self, rng: Generator, time_s: float, origins: Array, directions: Array
    ) -> Iterator[tuple[Array, Array, Array]]:
        """Rays, ranges and brightness of the echoes from each cloud of bow spray that is in the air."""
        birth_s, life_s = self._bursts[:, 4:6].T
        for *centre, radius_m, _, _, density in self._bursts[(birth_s <= time_s) & (time_s < birth_s + life_s)]:
            offset = np.array(centre) - origins
            range_m = np.einsum("ij,ij->i", offset, directions)
            ray = np.flatnonzero((range_m > 0) & (np.einsum("ij,ij->i", offset, offset) - range_m**2 < radius_m**2))
            ray = ray[rng.random(len(ray)) < density]
            yield ray, range_m[ray] + radius_m * rng.uniform(-1, 1, len(ray)), _droplets(rng, len(ray))


def _droplets(rng: Generator, count: int) -> Array:
    return rng.lognormal(np.log(0.035), 0.6, count)


def _bow_spray(rng: Generator, body: Body, times: Array, rate_hz: float) -> Array:
    """Clouds of spray off the bow, as rows of x, y, z, radius, birth, life and the share of rays that they return."""
    when = np.flatnonzero(rng.random(len(times)) < rate_hz / RATE_HZ)
    bearing, reach_m, z, radius_m, life_s, density = rng.uniform(
        (-1.2, 2.0, 0.1, 0.3, 0.15, 0.1), (1.2, 5.0, 0.7, 0.65, 0.7, 0.6), (len(when), 6)
    ).T
    xy = body.route.xy[when] + (reach_m[:, None] + body.shape.length / 2) * unit(body.route.yaw[when] + bearing)
    return np.column_stack([xy, z, radius_m, times[when], life_s, density])


def _log_uniform(rng: Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def _whitecaps(rng: Generator, afloat: Array, times: Array, roughness: float) -> Array:
    """Patches of foam, as rows of x, y, radius, birth, life and the share of rays that they return."""
    low, high = afloat.min(axis=0) - _FOAM_REACH_M, afloat.max(axis=0) + _FOAM_REACH_M
    count = rng.poisson(roughness * _log_uniform(rng, 3e-4, 4e-3) * np.prod(high - low) * np.ptp(times))
    radius_m, life_s, density = rng.uniform((0.5, 0.6, 0.3), (1.5, 3.0, 0.95))
    least = (*low, 0.25, times[0], 0.25 * life_s, 0.4 * density)
    return rng.uniform(least, (*high, radius_m, times[-1], life_s, density), (count, 6))


def _wake(rng: Generator, body: Body, times: Array, churn: float) -> Array:
    """Patches shed at the stern, five a second."""
    speed, shape = body.route.speed, body.shape
    shed = np.flatnonzero((speed > 0.3) & (np.arange(len(times)) % (RATE_HZ // 5) == 0))
    stern = body.route.xy[shed] - shape.length / 2 * unit(body.route.yaw[shed])
    stern += rng.normal(0, 0.15 * shape.width, stern.shape)
    radius_m = (0.15 + 0.35 * shape.width) * rng.uniform(0.6, 1.3, len(shed))
    life_s = rng.uniform(1.5, 5) * np.sqrt(shape.width) * rng.uniform(0.5, 1.3, len(shed))
    return np.column_stack([stern, radius_m, times[shed], life_s, churn * np.minimum(speed[shed] / 1.8, 1.2)])


@njit(cache=True)
def _foam_cover(patches: Array, time_s: float, corner: Array, xy: Array) -> Array:
    """The chance that foam returns a ray at each place. A patch spreads and thins as it ages."""
    grid = np.zeros((_CELLS, _CELLS), np.float32)
    for x, y, radius_m, birth_s, life_s, density in patches:
        age = (time_s - birth_s) / life_s
        if not 0.0 <= age < 1.0:
            continue
        u, v, radius = (x - corner[0]) / _CELL_M, (y - corner[1]) / _CELL_M, radius_m * (1 + 0.5 * age) / _CELL_M
        for i in range(max(int(u - radius), 0), min(int(u + radius) + 1, _CELLS)):
            for j in range(max(int(v - radius), 0), min(int(v + radius) + 1, _CELLS)):
                out = ((i + 0.5 - u) ** 2 + (j + 0.5 - v) ** 2) / radius**2
                grid[i, j] = max(grid[i, j], density * (1 - age**2) * min(2 * (1 - out), 1.0))
    cover = np.zeros(len(xy))
    for k in range(len(xy)):
        i, j = int((xy[k, 0] - corner[0]) // _CELL_M), int((xy[k, 1] - corner[1]) // _CELL_M)
        if 0 <= i < _CELLS and 0 <= j < _CELLS:
            cover[k] = grid[i, j]
    return cover
