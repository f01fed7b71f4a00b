"""How things move: a route over the ground, and the six degrees of freedom of riding the waves along it."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy.interpolate import CubicSpline
from scipy.signal import bilinear, lfilter

from marine_perception.arrays import Array
from marine_perception.simulation.sea import Sea
from marine_perception.simulation.shapes import Shape

RATE_HZ = 50
_SETTLING_S = 4
_TRIMMED_M = 20.0
"""A longer hull trims by no more metres than one of this length."""


def timeline(duration_s: float) -> Array:
    """The instants at which routes are given. They start early, so that hulls have settled and wakes have formed."""
    return np.arange(-_SETTLING_S * RATE_HZ, (duration_s + 1) * RATE_HZ) / RATE_HZ


@dataclass(frozen=True, eq=False)
class Route:
    """Position (T, 2) and yaw (T,) at each instant of the timeline."""

    xy: Array
    yaw: Array

    @property
    def speed(self) -> Array:
        return np.linalg.norm(np.gradient(self.xy, axis=0), axis=1) * RATE_HZ

    def through(self, xy: Array, instant: int) -> "Route":
        """The same route, moved so as to be at `xy` at one instant."""
        return Route(self.xy - self.xy[instant] + xy, self.yaw)


@dataclass(frozen=True, eq=False)
class Body:
    """Anything solid in the scene."""

    name: str
    shape: Shape
    route: Route

    @property
    def floats(self) -> bool:
        return self.shape.kind not in ("pile", "shore", "bridge")


def unit(angle: Array | float) -> Array:
    return np.stack([np.cos(angle), np.sin(angle)], axis=-1)


def at_rest(times: Array, xy: Array, yaw: float) -> Route:
    return Route(np.tile(xy, (len(times), 1)), np.full(len(times), yaw))


def steered(speed: Array, course: Array, crab: Array | float) -> Route:
    return Route(np.cumsum(speed[:, None] * unit(course), axis=0) / RATE_HZ, course + crab)


def swing(rng: Generator, times: Array, periods_s: tuple[float, float]) -> Array:
    """A sine of random period and phase."""
    return np.sin(2 * np.pi * (times / rng.uniform(*periods_s) + rng.random()))


def ramp(times: Array, middle_s: float, lasting_s: float) -> Array:
    """A smooth step from 0 to 1."""
    share = np.clip((times - middle_s) / lasting_s + 0.5, 0, 1)
    return share**2 * (3 - 2 * share)


def cruise(rng: Generator, times: Array, speed: float) -> tuple[Array, Array]:
    """Speed, and course about zero, of a boat that may weave, turn, stop or get under way."""
    speeds = speed * (1 + rng.uniform(0, 0.15) * swing(rng, times, (12, 40)))
    if rng.random() < 0.25:
        change = ramp(times, rng.uniform(0.2, 0.8) * times[-1], rng.uniform(1.5, 3) * (1 + speed))
        speeds *= change if rng.random() < 0.5 else 1 - change
    course = rng.uniform(0, 0.3) * swing(rng, times, (20, 60))
    if rng.random() < 0.3:
        course += rng.uniform(-1.3, 1.3) * ramp(times, rng.uniform(0, times[-1]), rng.uniform(7, 15))
    return speeds, course


def ride(rng: Generator, body: Body, sea: Sea, times: Array, surge: float) -> CubicSpline:
    """x, y, z, roll, pitch and yaw of the shape's origin, as a function of time.

    The hull follows the water under its ends and sides as a damped oscillator, and a share `surge` of its orbit.
    """
    route, shape = body.route, body.shape
    pose = np.column_stack([route.xy, np.zeros((len(times), 3)), route.yaw])
    if body.floats:
        ahead, aside = 0.4 * shape.length * unit(route.yaw), 0.4 * shape.width * unit(route.yaw + np.pi / 2)
        bow, stern, port, starboard = (sea.surface(route.xy + arm, times) for arm in (ahead, -ahead, aside, -aside))
        mean, period_s = (bow + stern + port + starboard) / 4, max(0.6 * np.sqrt(shape.length), 0.6)
        roll = np.arctan2(port[:, 2] - starboard[:, 2], 0.8 * shape.width)
        pitch = np.arctan2(stern[:, 2] - bow[:, 2], 0.8 * shape.length)
        heel, trim = rng.normal(0, 0.012, 2) * (1.0, min(_TRIMMED_M / shape.length, 1.0))
        pose[:, :2] += surge * _respond(mean[:, :2], 2.0, 0.8)
        pose[:, 2] = _respond(mean[:, 2], 0.8 * period_s, 0.45)
        pose[:, 3] = heel + rng.uniform(0.6, 1.0) * _respond(roll, period_s * rng.uniform(1.0, 1.4), 0.3)
        pose[:, 4] = trim + rng.uniform(0.7, 1.0) * _respond(pitch, period_s, 0.45)
        pose[:, 5] += rng.uniform(0, 0.4) * _respond(roll - pitch, 3.0, 0.7)
    return CubicSpline(times, pose)


def _respond(forcing: Array, period_s: float, damping: float) -> Array:
    omega = 2 * np.pi / period_s
    return lfilter(*bilinear([omega**2], [1, 2 * damping * omega, omega**2], RATE_HZ), forcing, axis=0)
