"""The vessel's attitude, position and motion at the time of a scan."""

import math
from collections import deque
from dataclasses import dataclass

import numpy as np

from marine_perception.arrays import Array
from marine_perception.geometry import LocalPlane, planar_rotation, roll_pitch_yaw, rotation
from marine_perception.ingest.imu import ImuHistory, Motion
from marine_perception.ingest.inertial import InertialFilter
from marine_perception.ingest.mountings import IDENTITY, NO_MOUNTING, Mount, Mountings
from marine_perception.messages import Odometry, Pose
from marine_perception.readings import Fix, ImuSample
from marine_perception.settings import Navigation, Settings

_SWEEP_NS = 200_000_000
_MAX_STEP_NS = 2_000_000_000
_FIX_LIFETIME_NS = 3_000_000_000
_USUAL_FIX_SIGMA_M = 1.5


@dataclass(frozen=True, eq=False)
class Bearings:
    """What navigation knows at one scan."""

    motion: Motion
    level_from_base: Array
    velocity: Array
    """In the level frame."""
    odometry: Odometry
    pose: Pose | None
    imu_rpy: Array
    reasons: tuple[str, ...]


class Navigator:
    def __init__(self, settings: Settings, mountings: Mountings, epoch: int = 0) -> None:
        self.epoch = epoch
        self.newest_ns: int | None = None
        self.imu = ImuHistory(settings.navigation)
        self._settings, self._mountings = settings, mountings
        self._fixes: deque[Fix] = deque(maxlen=500)
        self._fix: Fix | None = None
        self._fix_fault = "no GNSS data"
        self._plane: LocalPlane | None = None
        self._filter: InertialFilter | None = None
        self._filter_ns = 0
        self._last_fix_ns: int | None = None

    def add(self, reading: ImuSample | Fix) -> None:
        if isinstance(reading, ImuSample):
            self.imu.add(reading)
        elif fault := refusal(reading, self._settings.navigation):
            self._fix_fault = fault
        else:
            self._fixes.append(reading)
            self._fix_fault = "no GNSS fix is near the scan's time"
        self._keep_time(reading)

    def at(self, time_ns: int) -> Bearings | str:
        """The vessel's state at a time no earlier than the last, or why it has no attitude."""
        if self.imu.newest is None:
            return "no IMU data"
        mount = self._mountings.imu(self.imu.newest.frame_id)
        if mount is None:
            return f"IMU frame {self.imu.newest.frame_id!r} {NO_MOUNTING}: give /tf_static or mounting.imu_rpy_deg"
        if self._filter and abs(time_ns - self._filter_ns) > _MAX_STEP_NS:
            self._filter, self.epoch = None, self.epoch + 1
        first_ns = min(self._filter_ns if self._filter else time_ns, time_ns - _SWEEP_NS)
        motion = self.imu.motion(time_ns, first_ns, time_ns + _SWEEP_NS, mount)
        if isinstance(motion, str):
            return motion
        if self._filter is None:
            self._filter, self._filter_ns = InertialFilter(motion), time_ns
            while len(self._fixes) > 1 and self._fixes[1].stamp_ns <= time_ns:
                self._fixes.popleft()
        elif time_ns > self._filter_ns:
            self._filter.advance(motion, (time_ns - self._filter_ns) / 1e9)
            self._filter_ns = time_ns
        motion = self._filter.unbiased(motion)
        self._take_fixes(self._filter, motion, mount)
        return self._bearings(self._filter, motion, mount)

    def see_waterline(self, slopes: Array, covariance: Array) -> None:
        """Takes what the scan that was last levelled shows. The paper's method levels by the IMU alone."""
        if self._filter and self._settings.perception.method != "paper":
            self._filter.see_waterline(slopes, covariance)

    def _keep_time(self, reading: ImuSample | Fix) -> None:
        """A receiver may stamp with GPS time, so the IMU's clock is the vessel's. If that stops, fixes carry it on."""
        last_fix_ns, self._last_fix_ns = self._last_fix_ns, reading.stamp_ns if isinstance(reading, Fix) else None
        if isinstance(reading, ImuSample) or self.imu.newest is None:
            self.newest_ns = (self.imu.newest or reading).stamp_ns
        elif last_fix_ns is not None and self.newest_ns is not None:
            self.newest_ns += min(max(reading.stamp_ns - last_fix_ns, 0), _MAX_STEP_NS)

    def _take_fixes(self, inertial: InertialFilter, motion: Motion, imu: Mount) -> None:
        while self._fixes and not 0 < self._fixes[0].stamp_ns - self._filter_ns - _SWEEP_NS // 4 < _MAX_STEP_NS:
            fix = self._fixes.popleft()
            if abs(fix.stamp_ns - self._filter_ns) < _MAX_STEP_NS:
                self._fix, self._plane = fix, self._plane or LocalPlane(fix.latitude, fix.longitude)
                lever_m = (self._mountings.antenna(fix.frame_id) or IDENTITY).translation_m - imu.translation_m
                xy = self._plane.follow(fix.latitude, fix.longitude)
                inertial.see_fix(xy, fix_sigma_m(fix), (fix.stamp_ns - self._filter_ns) / 1e9, lever_m, motion)
        if inertial.located and self._fix and self._filter_ns - self._fix.stamp_ns > _FIX_LIFETIME_NS:
            inertial.located, inertial.jump_m, self.epoch = False, np.zeros(2), self.epoch + 1

    def _bearings(self, inertial: InertialFilter, motion: Motion, imu: Mount) -> Bearings:
        measured = roll_pitch_yaw(motion.world_from_base @ motion.turn(motion.attitude_s).T)
        as_in_paper = self._settings.perception.method == "paper"
        roll, pitch, yaw = measured if as_in_paper else roll_pitch_yaw(inertial.world_from_base)
        pose, steady, sigma_m, fault = None, (0.0, 0.0), 0.0, self._fix_fault
        if inertial.located and self._fix and self._plane:
            xy = inertial.position_m - (inertial.world_from_base @ imu.translation_m)[:2]
            pose = Pose(*self._plane.to_geodetic(xy + inertial.jump_m), yaw, roll, pitch)
            steady = self._plane.to_geodetic(xy)
            sigma_m = math.sqrt(fix_sigma_m(self._fix) ** 2 + inertial.position_variance)
            frame = self._fix.frame_id
            unmounted = f"GNSS frame {frame!r} {NO_MOUNTING}: give /tf_static or mounting.antenna_xyz_m"
            fault = "" if self._mountings.antenna(frame) else unmounted
        velocity = inertial.velocity * inertial.located
        odometry = Odometry(
            self.epoch,
            pose is not None,
            *steady,
            velocity,
            gyro_yaw=inertial.gyro_yaw,
            compass_yaw=measured[2],
            compass_sigma=motion.compass_sigma,
            tilt_sigma=inertial.tilt_sigma,
            position_sigma_m=sigma_m,
            slip_m2=inertial.slip_m2,
        )
        faults = (fault,) if fault else ()
        return Bearings(
            motion, rotation(roll, pitch), velocity @ planar_rotation(yaw), odometry, pose, np.array(measured), faults
        )


def refusal(fix: Fix, settings: Navigation) -> str:
    """Why the fix cannot be used; empty if it can."""
    if fix.status == -2 and not settings.accept_unknown_fix:
        return "the GNSS status is UNKNOWN: if its fixes are good, set navigation.accept_unknown_fix"
    plausible = abs(fix.latitude) < 89.9 and abs(fix.longitude) <= 360 and (fix.latitude, fix.longitude) != (0, 0)
    return "" if plausible and fix.status != -1 else "the GNSS has no fix"


def fix_sigma_m(fix: Fix) -> float:
    return min(max(fix.sigma_m, 0.02), 100.0) if fix.sigma_m and fix.sigma_m > 0 else _USUAL_FIX_SIGMA_M
