"""Spinning LiDARs: where their beams point, and what becomes of an echo."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.random import Generator

from marine_perception.arrays import Array

SWEEP_S = 0.1


@dataclass(frozen=True)
class Lidar:
    name: str
    elevations_deg: tuple[float, ...]
    """By ring, from the lowest."""
    columns: int
    range_m: float
    """Where half the echoes of an 80% reflector are lost."""
    max_range_m: float
    """The rated range, beyond which nothing is reported."""
    noise_m: float
    min_range_m: float = 0.5

    @cached_property
    def directions(self) -> Array:
        """Unit vectors, (columns, rings, 3). The sweep starts astern and turns clockwise."""
        azimuth = np.linspace(np.pi, -np.pi, self.columns, endpoint=False)[:, None]
        up = np.radians(self.elevations_deg)
        axes = np.broadcast_arrays(np.cos(up) * np.cos(azimuth), np.cos(up) * np.sin(azimuth), np.sin(up))
        return np.stack(axes, axis=-1).astype(np.float32)

    def measure(self, rng: Generator, range_m: Array, brightness: Array) -> tuple[Array, Array, Array]:
        """Which echoes are detected; and of all, the noisy range and the intensity, 100 for white and at most 255.

        An echo's power falls with the square of the range, and fades at random by a factor of about 1.5.
        """
        power = brightness / 0.8 * (self.range_m / np.maximum(range_m, 0.1)) ** 2
        detected = (power > rng.lognormal(0.0, 0.4, len(power))) & (rng.random(len(power)) > 0.02)
        noisy = range_m + rng.normal(0.0, self.noise_m, len(power)) * (1 + range_m / self.range_m)
        intensity = 100 * brightness * rng.lognormal(0.0, 0.15, len(power)) + rng.normal(0.0, 1.0, len(power))
        detected &= (range_m > self.min_range_m) & (range_m < self.max_range_m)
        return detected, noisy, np.clip(intensity.round(), 0, 255)


def _even(lowest: float, highest: float, rings: int) -> tuple[float, ...]:
    return tuple(np.linspace(lowest, highest, rings).tolist())


_VLP_32C_DEG = (
    *(-25.0, -15.639, -11.31, -8.843, -7.254, -6.148, -5.333, -4.667),
    *_even(-4.0, 1.667, 18),
    *(2.333, 3.333, 4.667, 7.0, 10.333, 15.0),
)

LIDARS = {
    lidar.name: lidar
    for lidar in (
        Lidar("VLP-16", _even(-15.0, 15.0, 16), 1800, 170.0, 100.0, 0.02),
        Lidar("VLP-32C", _VLP_32C_DEG, 1800, 230.0, 200.0, 0.02),
        Lidar("HDL-32E", _even(-30.67, 10.67, 32), 2170, 150.0, 100.0, 0.015, 1.0),
        *(Lidar(f"OS1-{rings}", _even(-22.5, 22.5, rings), 1024, 150.0, 120.0, 0.015) for rings in (32, 64, 128)),
    )
}
