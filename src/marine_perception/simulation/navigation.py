"""What a low-cost IMU and a GNSS receiver make of a vessel's true motion."""

import numpy as np
from numpy.random import Generator
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation

from marine_perception.arrays import Array
from marine_perception.readings import Fix, ImuSample
from marine_perception.simulation.motion import unit
from marine_perception.simulation.sea import GRAVITY
from marine_perception.simulation.world import World

_STEP_S = 0.005


def imu_samples(world: World, vessel: int) -> list[tuple[int, ImuSample]]:
    """With their times of arrival."""
    scenario, rig, rng = world.scenario, world.rigs[vessel], world.scenario.rng(f"imu {vessel}")
    times = np.arange(rig.start_s, scenario.duration_s, 1 / scenario.imu_hz)
    rate, force, world_from_base = _true_inertial(world, vessel, times)
    rate += rig.imu_error * _sensor_error(rng, times, bias=rng.uniform(5e-4, 5e-3), noise=rng.uniform(1e-3, 6e-3))
    force += rig.imu_error * _sensor_error(rng, times, bias=rng.uniform(0.01, 0.08), noise=rng.uniform(0.02, 0.12))
    error, sigma = _attitude_error(rng, times, scenario.fault == "bad_compass" and vessel == 1)
    error, sigma = rig.imu_error * error, rig.imu_error * sigma
    attitude = Rotation.from_euler("xyz", world_from_base.as_euler("xyz") + error)
    quats = (attitude * Rotation.from_matrix(rig.base_from_imu)).as_quat()
    delay_ns, frame = 1000 * int(rng.integers(200, 3000)), rig.frame("imu")
    rows = zip(map(world.time_ns, times), quats, rate @ rig.base_from_imu, force @ rig.base_from_imu, strict=True)
    return [
        (time_ns + delay_ns, ImuSample(time_ns + rig.clock_offset_ns, quat, gyro, accelerometer, sigma, frame))
        for time_ns, quat, gyro, accelerometer in rows
    ]


def fixes(world: World, vessel: int) -> list[tuple[int, Fix]]:
    """With their times of arrival."""
    scenario, rig, rng = world.scenario, world.rigs[vessel], world.scenario.rng(f"gnss {vessel}")
    rtk = scenario.gnss == "rtk"
    period_s = 1 / rng.choice([1, 2, 5, 10], p=[0.08, 0.07, 0.35, 0.5])
    times = np.arange(rig.start_s + rng.uniform(0, 0.1), scenario.duration_s, period_s)
    sigma_m = rng.uniform(0.01, 0.04) if rtk else rng.uniform(1.0, 2.0)
    white = rng.uniform(0.4, 0.9) if rtk else rng.uniform(0.01, 0.08)
    slow = _wander(rng, times, rng.uniform(5, 20) if rtk else rng.uniform(40, 300), 2)
    xy = world.follow(vessel, rig.antenna_xyz, times)[0][:, :2]
    xy += sigma_m * (np.sqrt(1 - white**2) * slow + rng.normal(0, white, xy.shape))
    claimed_m, delay_ns = sigma_m * rng.uniform(0.75, 1.4), 1000 * int(rng.integers(2_000, 60_000))
    if scenario.fault == "gnss_jump" and vessel == scenario.seed % 2:
        xy += _jump(rng, times)
    return [
        (time_ns + delay_ns, Fix(time_ns + rig.clock_offset_ns, north, east, claimed_m, 2 * rtk, rig.frame("gnss")))
        for time_ns, (north, east) in zip(map(world.time_ns, times), world.geodetic(xy), strict=True)
    ]


def _true_inertial(world: World, vessel: int, times: Array) -> tuple[Array, Array, Rotation]:
    """Angular velocity and specific force at the IMU, along the axes of `base_link`; and its attitude."""
    (before, was), (now, world_from_base), (after, will_be) = (
        world.follow(vessel, world.rigs[vessel].imu_xyz, times + step) for step in (-_STEP_S, 0, _STEP_S)
    )
    force = (before - 2 * now + after) / _STEP_S**2 + (0, 0, GRAVITY)
    return (was.inv() * will_be).as_rotvec() / (2 * _STEP_S), world_from_base.inv().apply(force), world_from_base


def _sensor_error(rng: Generator, times: Array, bias: float, noise: float) -> Array:
    return rng.normal(0, bias, 3) + 0.3 * bias * _wander(rng, times, 100.0, 3) + rng.normal(0, noise, (len(times), 3))


def _attitude_error(rng: Generator, times: Array, bad_compass: bool) -> tuple[Array, Array]:
    """Errors of roll, pitch and yaw, and the standard deviations that the IMU claims for them."""
    tilt, compass = np.radians(rng.uniform((0.5, 2.0), (2.0, 6.0)))
    steady = rng.uniform(0.1, 0.7)
    tilt_error = steady * rng.normal(size=2) + np.sqrt(1 - steady**2) * _wander(rng, times, rng.uniform(1.5, 15), 2)
    drift = rng.uniform(0.15, 0.5) * _wander(rng, times, rng.uniform(15, 90), 1)
    yaw_error = compass * (0.9 * rng.normal() + drift)
    error = np.hstack([tilt * tilt_error, yaw_error]) + rng.normal(0, rng.uniform(2e-4, 2e-3), (len(times), 3))
    sigma = np.array([tilt, tilt, compass]) * rng.uniform(0.75, 1.4)
    if bad_compass:
        error[:, 2] += rng.choice([-1, 1]) * np.radians(30) - yaw_error.mean()
    return error, sigma


def _jump(rng: Generator, times: Array) -> Array:
    """10 m in any direction, which lasts for some seconds or for good."""
    start_s = rng.uniform(0.3, 0.6) * times[-1]
    end_s = start_s + (rng.uniform(2, 6) if rng.random() < 0.5 else np.inf)
    return np.outer((times >= start_s) & (times < end_s), 10 * unit(rng.uniform(-np.pi, np.pi)))


def _wander(rng: Generator, times: Array, correlation_s: float, axes: int) -> Array:
    """A stationary first-order Gauss-Markov process of unit variance."""
    memory = np.exp(-(times[1] - times[0]) / correlation_s)
    kicks = rng.normal(size=(len(times), axes))
    kicks[1:] *= np.sqrt(1 - memory**2)
    return lfilter([1], [1, -memory], kicks, axis=0)
