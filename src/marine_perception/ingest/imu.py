"""The last seconds of IMU samples, in `base_link` and east-north-up."""

import math
from bisect import bisect_left, bisect_right
from dataclasses import dataclass

import numpy as np
from numba import njit

from marine_perception.arrays import Array
from marine_perception.geometry import from_quaternion, rotation
from marine_perception.ingest.mountings import Mount
from marine_perception.readings import ImuSample
from marine_perception.settings import Navigation

GRAVITY = 9.80665
MAX_GAP_NS = 600_000_000
_KEPT_NS = 4_000_000_000
_ENU_FROM_NED = np.array([[0.0, 1, 0], [1, 0, 0], [0, 0, -1]])
_USUAL_SIGMA = np.radians([1.5, 1.5, 5.0])
_SIGMA_BOUNDS = np.radians([0.1, 0.1, 1.0]), np.radians([3.0, 3.0, 10.0])
"""Claims are often a driver's constant: MAVROS says one radian."""


@dataclass(frozen=True, eq=False)
class Motion:
    """IMU samples round one scan. Times are seconds from the scan's stamp."""

    time_s: Array
    rate: Array
    force: Array | None
    attitude_s: float
    """The time of the sample nearest to the scan, from which the attitude and its sigmas come."""
    world_from_base: Array
    tilt_sigma: float
    compass_sigma: float

    def turn(self, time_s: float) -> Array:
        """The rotation from `base_link` at `time_s` to `base_link` at the stamp."""
        return integrate(self.time_s, self.rate, self.rate, 0.0, time_s)[0]


def world_from_imu_world(settings: Navigation) -> Array:
    axes = _ENU_FROM_NED if settings.imu_world == "ned" else np.eye(3)
    return rotation(0, 0, -math.radians(settings.declination_deg)) @ axes


class ImuHistory:
    def __init__(self, settings: Navigation) -> None:
        self._world_from_imu_world = world_from_imu_world(settings)
        self._stamps: list[int] = []
        self._samples: list[ImuSample] = []

    @property
    def newest(self) -> ImuSample | None:
        return self._samples[-1] if self._samples else None

    def add(self, sample: ImuSample) -> None:
        if self._stamps and sample.stamp_ns <= self._stamps[-1]:
            return
        self._stamps.append(sample.stamp_ns)
        self._samples.append(sample)
        old = bisect_left(self._stamps, sample.stamp_ns - _KEPT_NS)
        del self._stamps[:old], self._samples[:old]

    def motion(self, time_ns: int, first_ns: int, last_ns: int, mount: Mount) -> Motion | str:
        """The samples that span `first_ns` to `last_ns`, or why there are none."""
        start = max(bisect_right(self._stamps, first_ns) - 1, 0)
        samples = self._samples[start : bisect_left(self._stamps, last_ns) + 1]
        nearest = min(samples, key=lambda sample: abs(sample.stamp_ns - time_ns))
        if abs(nearest.stamp_ns - time_ns) > MAX_GAP_NS:
            return "no IMU sample is near the scan's time"
        attitude = self._attitude(nearest, mount)
        if attitude is None:
            return "the IMU gives no orientation"
        if attitude[2, 2] < 0:
            return "the IMU says that the vessel is upside down: check navigation.imu_world and mounting.imu_rpy_deg"
        time_s = np.array([(sample.stamp_ns - time_ns) / 1e9 for sample in samples])
        rate = _vectors([sample.angular_velocity for sample in samples], mount)
        force = _vectors([sample.acceleration for sample in samples], mount)
        if force is not None and not 0.3 * GRAVITY < force[:, 2].mean() < 2 * GRAVITY:
            force = None
        claimed = _USUAL_SIGMA if nearest.attitude_sigma is None else np.asarray(nearest.attitude_sigma)
        sigma = np.where(claimed > 0, claimed, _USUAL_SIGMA).clip(*_SIGMA_BOUNDS)
        rate = self._rate_from_attitudes(samples, time_s, mount) if rate is None else rate
        return Motion(time_s, rate, force, (nearest.stamp_ns - time_ns) / 1e9, attitude, sigma[:2].max(), sigma[2])

    def _attitude(self, sample: ImuSample, mount: Mount) -> Array | None:
        turn = None if sample.quat_xyzw is None else from_quaternion(sample.quat_xyzw)
        return None if turn is None else self._world_from_imu_world @ turn @ mount.rotation.T

    def _rate_from_attitudes(self, samples: list[ImuSample], time_s: Array, mount: Mount) -> Array:
        """Stands in for the gyros of an IMU that publishes its orientation only."""
        attitudes = [attitude for sample in samples if (attitude := self._attitude(sample, mount)) is not None]
        if len(attitudes) < max(len(samples), 2):
            return np.zeros((len(samples), 3))
        spin = np.transpose(attitudes, (0, 2, 1)) @ np.gradient(attitudes, time_s, axis=0)
        return np.ascontiguousarray(spin[:, (2, 0, 1), (1, 2, 0)])


def _vectors(values: list[Array | None], mount: Mount) -> Array | None:
    if any(value is None for value in values):
        return None
    vectors = np.array(values, float)
    return vectors @ mount.rotation.T if np.abs(vectors).max() < 1e3 else None


@njit(cache=True)
def integrate(time_s: Array, rate: Array, force: Array, start_s: float, end_s: float) -> tuple[Array, Array, Array]:
    """The rotation, and the first and second integrals of the force, from start to end, in the start's frame."""
    steps = max(1, min(int(abs(end_s - start_s) / 0.005), 400))
    step_s = (end_s - start_s) / steps
    w, x, y, z = 1.0, 0.0, 0.0, 0.0
    turn, velocity, position = np.eye(3), np.zeros(3), np.zeros(3)
    for step in range(steps):
        middle_s = start_s + (step + 0.5) * step_s
        after = min(int(np.searchsorted(time_s, middle_s)), len(time_s) - 1)
        before = max(after - 1, 0)
        share = 0.0 if after == before else min((middle_s - time_s[before]) / (time_s[after] - time_s[before]), 1.0)
        for row in range(3):
            gain = 0.0
            for axis in range(3):
                gain += turn[row, axis] * (force[before, axis] + share * (force[after, axis] - force[before, axis]))
            position[row] += (velocity[row] + gain * step_s / 2) * step_s
            velocity[row] += gain * step_s
        a, b, c = (rate[before] + share * (rate[after] - rate[before])) * (step_s / 2)
        w, x, y, z = (
            w - x * a - y * b - z * c,
            x + w * a + y * c - z * b,
            y + w * b + z * a - x * c,
            z + w * c + x * b - y * a,
        )
        s = 2 / (w * w + x * x + y * y + z * z)
        turn[0] = 1 - s * (y * y + z * z), s * (x * y - z * w), s * (x * z + y * w)
        turn[1] = s * (x * y + z * w), 1 - s * (x * x + z * z), s * (y * z - x * w)
        turn[2] = s * (x * z - y * w), s * (y * z + x * w), 1 - s * (x * x + y * y)
    return turn, velocity, position
