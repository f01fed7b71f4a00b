"""Checks of what the IMU and the GNSS say: against physics, and against each other."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.spatial.transform import Rotation

from marine_perception.arrays import Array
from marine_perception.doctor.findings import FAULT, WARNING, Finding, fault, fine, warning
from marine_perception.doctor.observation import Observation
from marine_perception.geometry import LocalPlane
from marine_perception.ingest.imu import GRAVITY, world_from_imu_world

_FRAMES = (
    "for an IMU that reports north-east-down with z downward, set navigation.imu_world: ned and "
    "mounting.imu_rpy_deg: [180, 0, 0]; otherwise correct those two"
)
_STEP_S = 0.4
_LEG_S, _UNDER_WAY = 3.0, 0.8
_CRAB_DEG = (25.0, 45.0)
"""Heading and course part by up to the first in a cross current; by more than the second, they cannot both be right."""


@dataclass(frozen=True, eq=False)
class _Inertial:
    """The IMU's samples, in `base_link` and east-north-up as the settings have it."""

    time_s: Array
    attitude: Array
    rate: Array | None
    force: Array | None


def check_imu(seen: Observation) -> Iterator[Finding]:
    mount = seen.mountings.imu(seen.streams["imu"].frame)
    if not seen.imu or mount is None:
        return
    samples = [sample for sample in seen.imu if sample.quat_xyzw is not None]
    if len(samples) <= len(seen.imu) / 2:
        mend = "set topics.imu to a fused topic (imu/data, not imu/data_raw), or run an orientation filter"
        yield fault("IMU", "it gives no orientation", mend)
        return
    turns = Rotation.from_quat(np.array([sample.quat_xyzw for sample in samples])).as_matrix()
    rate, force = (
        None if any(vector is None for vector in vectors) else np.array(vectors) @ mount.rotation.T
        for vectors in ([each.angular_velocity for each in samples], [each.acceleration for each in samples])
    )
    attitude = world_from_imu_world(seen.settings.navigation) @ turns @ mount.rotation.T
    imu = _Inertial(np.array([sample.stamp_ns for sample in samples]) / 1e9, attitude, rate, force)
    findings = list(_check_gravity(imu)) or list(_check_gyros(imu))
    yield from findings or [fine("IMU", "upright, and its orientation, gyros and accelerometers agree")]
    if not any(finding.level == FAULT for finding in findings):
        yield from _check_north(imu, seen)


def _check_gravity(imu: _Inertial) -> Iterator[Finding]:
    lean_deg = _from_vertical_deg(imu.attitude[:, 2].mean(axis=0))
    force = np.zeros(3) if imu.force is None else np.einsum("nij,nj->i", imu.attitude, imu.force) / len(imu.force)
    size = 0.0 if imu.force is None else float(np.median(np.linalg.norm(imu.force, axis=1)))
    if lean_deg > 25:
        yield fault("IMU", f"it says that the vessel lies {lean_deg:.0f} degrees from upright", _FRAMES)
    elif not 0.85 < size / GRAVITY < 1.15:
        text = f"its acceleration is {size:.2f}, not 9.81 m/s^2, so it cannot help to level the scans"
        yield warning("IMU", text, "make the driver give acceleration in m/s^2, with gravity left in")
    elif (off_deg := _from_vertical_deg(force)) > 10:
        yield fault("IMU", f"gravity lies {off_deg:.0f} degrees from where its orientation puts it", _FRAMES)


def _check_gyros(imu: _Inertial) -> Iterator[Finding]:
    """Over short steps, the orientation must turn as the gyros say."""
    at = np.unique(np.searchsorted(imu.time_s, np.arange(0, min(np.ptp(imu.time_s), 3600), _STEP_S) + imu.time_s[0]))
    whole = np.diff(imu.time_s[at]) < 1.5 * _STEP_S
    if imu.rate is None or whole.sum() < 10:
        return
    turned = Rotation.from_matrix(imu.attitude[at[:-1]].transpose(0, 2, 1) @ imu.attitude[at[1:]]).as_rotvec()[whole]
    summed = np.diff(cumulative_trapezoid(imu.rate, imu.time_s, axis=0, initial=0)[at], axis=0)[whole]
    by_attitude, by_gyros, apart = (np.degrees(each.std(axis=0)) for each in (turned, summed, turned - summed))
    if not by_attitude.any() and by_gyros.max() > 0.2:
        yield fault("IMU", "its orientation never changes, though its gyros turn", "use an IMU that fuses one")
    elif by_gyros.max() > max(20 * by_attitude.max(), 2.0):
        yield fault("IMU", "its gyros turn far faster than its orientation", "make the driver give rad/s, not deg/s")
    elif np.any(apart > 1.0 + 0.7 * np.minimum(by_attitude, by_gyros)):
        text = f"its gyros and its orientation disagree about {'xyz'[apart.argmax()]}"
        yield fault("IMU", text, "make the driver give both in the same axes, as REP 103 has them")


def _check_north(imu: _Inertial, seen: Observation) -> Iterator[Finding]:
    time_s, xy = _track(seen)
    ahead = np.searchsorted(time_s, time_s + _LEG_S)
    start = np.flatnonzero(ahead < len(time_s))
    legs, middle_s = xy[ahead[start]] - xy[start], (time_s[ahead[start]] + time_s[start]) / 2
    speed = np.linalg.norm(legs, axis=1) / (time_s[ahead[start]] - time_s[start])
    used = (speed > _UNDER_WAY) & (middle_s > imu.time_s[0]) & (middle_s < imu.time_s[-1])
    if used.sum() < 3 or np.ptp(middle_s[used]) < _LEG_S:
        yield fine("north", "not checked: that takes a GNSS, and 6 s under way")
        return
    bow = imu.attitude[np.searchsorted(imu.time_s, middle_s[used]), :2, 0]
    heading, course = np.arctan2(*bow.T), np.arctan2(*legs[used].T)
    error = np.exp(1j * (heading - course))
    off_deg, apart_deg = np.degrees(np.angle(error.mean())), np.degrees(np.median(np.abs(np.angle(error))))
    if apart_deg < _CRAB_DEG[0]:
        yield fine("north", f"heading is {off_deg:+.0f} degrees from the course over ground")
        return
    mend = (
        f"unless the vessel went astern or across a current: add {-off_deg:.0f} to navigation.declination_deg if the "
        "error is the same on every course; else check navigation.imu_world and the compass's calibration"
    )
    text = f"heading and course over ground are {apart_deg:.0f} degrees apart"
    yield Finding(FAULT if apart_deg > _CRAB_DEG[1] else WARNING, "north", text, mend)


def check_gnss(seen: Observation) -> Iterator[Finding]:
    count = len(seen.streams["gnss"])
    if (refused := seen.refusals.total()) > 0.05 * count:
        reason, _, mend = seen.refusals.most_common(1)[0][0].partition(": ")
        level = FAULT if refused > 0.5 * count else WARNING
        mend = mend or "give the antenna a clear sky, and wait for a fix"
        yield Finding(level, "GNSS", f"in {refused} of {count} messages {reason}", mend)
    if not seen.fixes:
        return
    yield _grade([fix.sigma_m for fix in seen.fixes if fix.sigma_m])
    time_s, xy = _track(seen)
    steps_s, velocity = np.diff(time_s), np.diff(xy, axis=0) / np.diff(time_s)[:, None]
    leaps_m = np.linalg.norm(np.diff(velocity, axis=0), axis=1) * np.minimum(steps_s[1:], steps_s[:-1])
    if (leap_m := leaps_m[np.maximum(steps_s[1:], steps_s[:-1]) < 1.5].max(initial=0.0)) > 5.0:
        mend = "move the antenna clear of what reflects, and of the radio; check the corrections' link"
        yield warning("GNSS", f"the position jumps by {leap_m:.0f} m", mend)


def _grade(sigmas_m: list[float]) -> Finding:
    if not sigmas_m:
        return fine("GNSS", "it gives no covariance, so it is taken to be a plain receiver")
    sigma_m = float(np.median(sigmas_m))
    if sigma_m > 5.0:
        text = f"it claims only {sigma_m:.0f} m, too rough to find a partner by"
        return Finding(FAULT if sigma_m > 20 else WARNING, "GNSS", text, "give the antenna a clear sky")
    return fine(
        "GNSS", f"{'RTK' if sigma_m < 0.1 else 'corrected' if sigma_m < 0.7 else 'plain'} grade, {sigma_m:.2f} m"
    )


def _track(seen: Observation) -> tuple[Array, Array]:
    plane = LocalPlane(seen.fixes[0].latitude, seen.fixes[0].longitude) if seen.fixes else LocalPlane(0, 0)
    xy = np.reshape([plane.follow(fix.latitude, fix.longitude) for fix in seen.fixes], (-1, 2))
    return np.array([fix.stamp_ns for fix in seen.fixes]) / 1e9, xy


def _from_vertical_deg(vector: Array) -> float:
    return float(np.degrees(np.arctan2(np.hypot(*vector[:2]), vector[2])))
