"""What tells a return of something solid from one of water, foam or spray. The same code serves training.

No single cue is enough. A height cut fails at range, where a degree of tilt is a metre; intensity may be absent, and
black buoys exist. But a solid returns every shot along a ring, at smoothly changing ranges, and stands under the next
ring's returns, while water drops most shots and lies flat.
"""

import math

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.grid import grid_cells
from marine_perception.ingest.sweep import Sweep

NAMES = (
    "log_range", "depression", "height", "log_step", "clutter", "has_intensity", "intensity", "run_intensity",
    "fill_2", "fill_6", "fill_20", "fill_any", "log_run", "log_run_m", "slope", "bend", "run_bend",
    "above", "below", "column", "top", "bottom", "crowd", "crowd_intensity", "crowd_fill",
)  # fmt: skip
_COUNT = len(NAMES)
_NEAR_M = 15.0
_HIGHEST_WATER_M = 0.5
"""Above `base_link`. Seen from a tall mast, the lowest returns close by may be of a wall."""
_USUAL_BRIGHT = 70
"""The brightest returns of a scene are seldom of pure white. This sets the scale of an uncalibrated sensor."""
_RING_WIDTH = math.radians(0.25)


class WaterFeatures:
    """Keeps what changes slowly from scan to scan: the water's height, the angular step, the intensity scale."""

    def __init__(self, scale: float = 1.0) -> None:
        """The scene is shrunk by `scale`, to the size that the classifier knows."""
        self._scale = scale
        self._water_z_m: float | None = None
        self._step = math.radians(0.2)
        self._step_weight = 0.0
        self._peak = self._bright = 0.0

    @property
    def water_z_m(self) -> float:
        return (self._water_z_m or 0.0) * self._scale

    def compute(self, scan: Sweep) -> Array:
        """One row of `NAMES` for each point."""
        if not len(scan.kept):
            return np.zeros((0, _COUNT), np.float32)
        sensor_xyz, lidar_m = scan.sensor_xyz, scan.lidar_m / self._scale
        flat_m = np.sqrt(sensor_xyz[:, 0] ** 2 + sensor_xyz[:, 1] ** 2)
        rings = np.rint(np.arctan2(sensor_xyz[:, 2], flat_m) / _RING_WIDTH) if scan.ring is None else scan.ring
        # A gap of more than a turn between rings keeps each to itself.
        sweep = rings * 16.0 + np.arctan2(sensor_xyz[:, 1], sensor_xyz[:, 0]).astype(np.float64)
        order = np.argsort(sweep)
        sweep, xyz = sweep[order], scan.level_xyz.take(order, axis=0) / self._scale - lidar_m.astype(np.float32)
        # In dual-return mode a driver may give the same echo twice.
        fresh = np.append(True, (sweep[1:] != sweep[:-1]) | (xyz[1:, 0] != xyz[:-1, 0]))
        places = np.empty_like(order)
        places[order] = np.cumsum(fresh) - 1
        order, sweep, xyz = order[fresh], sweep[fresh], xyz.compress(fresh, axis=0)
        self._learn_step(np.diff(sweep))
        clutter = self._learn_water(xyz, float(lidar_m[2]))
        brightness = self._brightness(scan.intensity)
        sensor_height_m = float(lidar_m[2]) - (self._water_z_m or 0.0)
        rows = np.zeros((len(xyz), _COUNT), np.float32)
        rows[:, 3:6] = math.log(self._step / math.radians(0.2)), clutter, brightness is not None
        if brightness is not None:
            rows[:, 6] = brightness[order]
        _along_rings(rows, xyz, sweep, self._step, sensor_height_m)
        _in_columns(rows, xyz, self._step)
        return rows.take(places, axis=0)

    def _learn_step(self, gaps: Array) -> None:
        """Shots are evenly spaced, so the small gaps are all one step. Dual returns have none."""
        gaps = gaps[(gaps > math.radians(0.03)) & (gaps < math.radians(1.0))][:: len(gaps) // 2000 + 1]
        if len(gaps) >= 5:
            self._step_weight = 0.9 * self._step_weight + len(gaps)
            self._step += (_quantile(gaps, 0.2) - self._step) * len(gaps) / self._step_weight

    def _learn_water(self, xyz: Array, lidar_z_m: float) -> float:
        """Nothing lies under the water, so it is near the lowest returns close by. Returns how many those are."""
        below = xyz.compress(xyz[:, 2] < -0.25, axis=0)
        low = below[below[:, 0] ** 2 + below[:, 1] ** 2 < _NEAR_M**2, 2]
        if len(below) >= 5:
            # Far returns are mostly of things that stand well above the water, so they can only set a limit.
            near = len(low) >= 20
            seen_m = _quantile(low, 0.25) + lidar_z_m if near else min(_quantile(below[:, 2], 0.25) + lidar_z_m, 0.0)
            seen_m = min(seen_m, _HIGHEST_WATER_M / self._scale)
            share = 1.0 if self._water_z_m is None else 0.15 if near else 0.03
            self._water_z_m = (1 - share) * (self._water_z_m or 0.0) + share * seen_m
        return math.log(1 + len(low) * self._step / math.tau * 10)

    def _brightness(self, intensity: Array | None) -> Array | None:
        """Log intensity, on the scale where a white surface is 100; None if the sensor gives none."""
        if intensity is None:
            return None
        intensity = np.where((intensity > 0) & (intensity < np.inf), intensity, np.float32(0))
        peak = float(intensity.max())
        self._peak = max(self._peak, peak)
        if peak == 0 or (peak == intensity.min() and len(intensity) > 20):
            return None
        if self._peak > 255:
            self._bright = max(0.999 * self._bright, _quantile(intensity, 0.97), 255.0)
        gain = _USUAL_BRIGHT / self._bright if self._peak > 255 else 255.0 if self._peak <= 1 else 1.0
        return np.log1p(intensity * np.float32(gain)) - 2


def _quantile(values: Array, share: float) -> float:
    rank = int(share * (len(values) - 1))
    return float(np.partition(values, rank)[rank])


@njit(cache=True, fastmath=True)
def _along_rings(rows: Array, xyz: Array, sweep: Array, step: float, sensor_height_m: float) -> None:
    count = len(xyz)
    range_m = np.sqrt(xyz[:, 0] ** 2 + xyz[:, 1] ** 2) + np.float32(0.1)
    start, per_step = 0, 1 / step
    for i in range(count):
        rows[i, 0] = math.log(range_m[i] / 15)
        rows[i, 1] = min(max(-xyz[i, 2] / range_m[i], -0.3), 0.6) * 5
        rows[i, 2] = math.asinh(3 * (xyz[i, 2] + sensor_height_m))
        tolerance_m = 0.12 + 2 * step * range_m[i]
        fill_2 = fill_6 = fill_20 = fill_any = 0
        for side in (-1, 1):
            for j in range(i + side, min(max(i + 21 * side, -1), count), side):
                shots = abs(sweep[j] - sweep[i]) * per_step
                if shots > 20.5:
                    break
                same = abs(range_m[j] - range_m[i]) < tolerance_m * (1 + 0.25 * shots)
                fill_any += 1
                fill_20 += same
                fill_6 += same and shots < 6.5
                fill_2 += same and shots < 2.5
        rows[i, 8], rows[i, 9] = min(fill_2 / 4, 1), min(fill_6 / 12, 1)
        rows[i, 10], rows[i, 11] = fill_20 / 40, fill_any / 40
        before = i > start
        after = i + 1 < count and sweep[i + 1] - sweep[i] < 1.6 * step
        after = after and abs(range_m[i + 1] - range_m[i]) < 3 * tolerance_m
        back_m = range_m[i] - range_m[i - 1] if before else 0.0
        ahead_m = range_m[i + 1] - range_m[i] if after else 0.0
        if before or after:
            rows[i, 14] = math.log(1 + max(abs(back_m), abs(ahead_m)) / 0.02)
        if before and after:
            rows[i, 15] = math.log(1 + abs(ahead_m - back_m) / 0.02)
        if not after:
            _close_run(rows, start, i + 1, step * range_m[i])
            start = i + 1


@njit(cache=True, fastmath=True)
def _close_run(rows: Array, start: int, end: int, spacing_m: float) -> None:
    """A run is an unbroken row of returns along a ring."""
    length, brightness, bend = end - start, 0.0, 0.0
    for i in range(start, end):
        brightness += rows[i, 6] / length
        bend += rows[i, 15] / max(length - 2, 1)
    shots, metres = math.log(min(length, 100)), math.log(min(length * spacing_m, 8.0) + 0.02)
    for i in range(start, end):
        rows[i, 7], rows[i, 12], rows[i, 13], rows[i, 16] = brightness, shots, metres, bend


@njit(cache=True, fastmath=True)
def _in_columns(rows: Array, xyz: Array, step: float) -> None:
    """Heights and counts in the 3 x 3 cells round each point, on a fine grid and a coarse one."""
    for coarse in (False, True):
        cell, totals = _neighbourhoods(rows, xyz, 0.8 if coarse else 0.15)
        for i in range(len(xyz)):
            c = cell[i]
            count, low, high, brightness, fill = totals[c, 0], totals[c, 1], totals[c, 2], totals[c, 3], totals[c, 4]
            up, down = math.log(1 + min(high - xyz[i, 2], 3.0) / 0.05), math.log(1 + min(xyz[i, 2] - low, 3.0) / 0.05)
            covered = math.log(count * step * 15) + rows[i, 0]
            if coarse:
                rows[i, 20], rows[i, 21], rows[i, 22] = up, down, covered
                rows[i, 23], rows[i, 24] = brightness / count, fill / count
            else:
                rows[i, 17], rows[i, 18], rows[i, 19] = up, down, covered


@njit(cache=True, fastmath=True)
def _neighbourhoods(rows: Array, xyz: Array, side_m: float) -> tuple[Array, Array]:
    cell, neighbours = grid_cells(xyz, side_m)
    own = np.zeros((len(neighbours), 5), np.float32)
    own[:, 1], own[:, 2] = 1e9, -1e9
    totals = own.copy()
    for i in range(len(xyz)):
        _pool(own, cell[i], 1.0, xyz[i, 2], xyz[i, 2], rows[i, 6], rows[i, 9])
    for c in range(len(neighbours)):
        for k in range(9):
            n = neighbours[c, k]
            if n >= 0:
                _pool(totals, c, own[n, 0], own[n, 1], own[n, 2], own[n, 3], own[n, 4])
    return cell, totals


@njit(cache=True, inline="always")
def _pool(totals: Array, c: int, count: float, low: float, high: float, brightness: float, fill: float) -> None:
    totals[c, 0] += count
    totals[c, 1], totals[c, 2] = min(totals[c, 1], low), max(totals[c, 2], high)
    totals[c, 3] += brightness
    totals[c, 4] += fill
