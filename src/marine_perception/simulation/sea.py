"""A sea of Gerstner waves, and where rays meet it."""

import math

import numpy as np
from numba import njit
from numpy.random import Generator

from marine_perception.arrays import Array

GRAVITY = 9.80665
WAVE_HEIGHTS_M = ((0.0, 0.02), (0.03, 0.1), (0.1, 0.5), (0.5, 1.0))
"""The range of the significant wave height, by sea state."""

_COMPONENTS = 10
_STEPS = 4096
_SINE = np.sin(np.arange(_STEPS + _STEPS // 4) * (2 * np.pi / _STEPS))
_FURTHEST_M = 150.0


class Sea:
    """Components drawn from a Pierson-Moskowitz spectrum, spread about one direction."""

    def __init__(self, rng: Generator, sea_state: int) -> None:
        self.height_m = rng.uniform(*WAVE_HEIGHTS_M[sea_state])
        peak = 2 * np.pi / ((1.0 + 3.6 * np.sqrt(self.height_m)) * rng.uniform(0.85, 1.25))
        omega = peak * 0.75 * 3.4 ** ((np.arange(_COMPONENTS) + rng.random(_COMPONENTS)) / _COMPONENTS)
        energy = omega**-4 * np.exp(-1.25 * (peak / omega) ** 4)
        amplitude = self.height_m / 4 * np.sqrt(2 * energy / energy.sum())
        number, direction = omega**2 / GRAVITY, rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.6, _COMPONENTS)
        east, north, phase = np.cos(direction), np.sin(direction), rng.uniform(0, 2 * np.pi, _COMPONENTS)
        in_steps = np.array([number * east, number * north, -omega, phase]) * _STEPS / (2 * np.pi)
        self._waves = np.ascontiguousarray(np.vstack([in_steps, amplitude, amplitude * east, amplitude * north]).T)
        self._slope = 2 * float(np.linalg.norm(amplitude * number))

    def surface(self, xy: Array, time_s: Array) -> Array:
        """At each of (N, 2) places: how far the water has moved east and north, and its height."""
        return _surfaces(self._waves, np.ascontiguousarray(xy), time_s)

    def cast(self, origins: Array, directions: Array, time_s: Array) -> tuple[Array, Array]:
        """The range of each ray to the water, inf for none; and the sine of its angle with the surface there."""
        return _march(self._waves, 0.9 * self.height_m + 1e-3, self._slope, origins, directions, time_s)


@njit(cache=True, fastmath=True, inline="always")
def _surface(waves: Array, x: float, y: float, time_s: float) -> tuple[float, float, float]:
    """Gerstner's water moves in circles, so the height at a place is that of the water that has moved there."""
    east = north = up = 0.0
    for k in range(_COMPONENTS):
        sine = _SINE[int(waves[k, 0] * x + waves[k, 1] * y + waves[k, 2] * time_s + waves[k, 3]) & (_STEPS - 1)]
        east -= waves[k, 5] * sine
        north -= waves[k, 6] * sine
    for k in range(_COMPONENTS):
        phase = waves[k, 0] * (x - east) + waves[k, 1] * (y - north) + waves[k, 2] * time_s + waves[k, 3]
        up += waves[k, 4] * _SINE[(int(phase) & (_STEPS - 1)) + _STEPS // 4]
    return east, north, up


@njit(cache=True)
def _surfaces(waves: Array, xy: Array, time_s: Array) -> Array:
    found = np.empty((len(xy), 3))
    for i in range(len(xy)):
        found[i] = _surface(waves, xy[i, 0], xy[i, 1], time_s[i])
    return found


@njit(cache=True)
def _march(
    waves: Array, crest_m: float, slope: float, origins: Array, directions: Array, time_s: Array
) -> tuple[Array, Array]:
    """Steps along each ray as far as its clearance allows, and takes the secant of the step that goes under."""
    ranges, grazing = np.full(len(origins), np.inf), np.zeros(len(origins))
    for i in range(len(origins)):
        x, y, z = origins[i, 0], origins[i, 1], origins[i, 2]
        east, north, down = directions[i, 0], directions[i, 1], -directions[i, 2]
        if down <= 0.0:
            continue
        reach, step, before = max((z - crest_m) / down, 0.0), 0.0, 0.0
        while reach < _FURTHEST_M:
            clearance = z - down * reach - _surface(waves, x + east * reach, y + north * reach, time_s[i])[2]
            if clearance <= 0.0:
                closing = (before - clearance) / step if step else down
                ranges[i], grazing[i] = reach + clearance / closing, closing / math.hypot(1.0, closing)
                break
            step, before = clearance / (down + slope) + 0.2 + 0.015 * reach, clearance
            reach += step
    return ranges, grazing
