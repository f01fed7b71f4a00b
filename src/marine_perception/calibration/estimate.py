"""From one vessel's readings to its calibration. Nothing is given without the error that it may have."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from marine_perception.arrays import Array
from marine_perception.calibration.level import Plane, fine_plane, rough_plane
from marine_perception.calibration.outline import own_returns
from marine_perception.calibration.passage import Collector, Passage
from marine_perception.calibration.scene import MAX_DELAY_S, Returns, gather, sort_out
from marine_perception.calibration.steadiness import Steadiness, rough_yaw, turned
from marine_perception.calibration.trajectory import Trajectory, smooth
from marine_perception.geometry import from_rotation_vector, roll_pitch_yaw, rotation
from marine_perception.ingest.mountings import IDENTITY, Mount
from marine_perception.readings import Reading
from marine_perception.settings import Settings

UNITS = {"roll": "deg", "pitch": "deg", "yaw": "deg", "height": "m", "delay": "ms"}
TOLERANCES = {"roll": 0.5, "pitch": 0.5, "yaw": 0.5, "height": 0.15, "delay": 10.0}
ANGLES = ("roll", "pitch", "yaw")
_ROUGHEST = {"roll": 5.0, "pitch": 5.0, "yaw": 30.0, "height": 1.0, "delay": 50.0}
"""An estimate that may be further off than this is of no use."""
_BY_COMPASS_DEG = 10.0
"""A yaw this rough leans on the compass, which can be far worse than it is taken to be."""
_SIGMAS = 3.0
_FLOORS = {"roll": 0.04, "pitch": 0.04, "yaw": 0.08, "height": 0.015, "delay": 1.0}
"""Standard deviations of what no resampling shows, such as the axes of an IMU not being quite square."""
_ROUNDS = 3
_WATER_M = 8.0
"""At about this range the water is measured, which a delay that is not known smears up and down."""

_NO_WATER = "neither water nor objects are in view on half the horizon, or the LiDAR leans 25 degrees more than given"
_NO_YAW = "the LiDAR's yaw is unknown: get under way among objects, or give mounting.lidar_rpy_deg roughly"
_FEW_OBJECTS = "too few objects are in view: sail among buoys, piles or moored boats"
_NO_TURNS = "without turns both ways, an accelerometer's bias looks like a tilt: sail figures of eight"
_NO_HEADING = "only brisk turns both ways, with RTK, tell the IMU's heading from its compass's error"
_NO_PASSING = "it takes a GNSS and a vessel under way, past objects that stand still"
_NO_GNSS = "there is no GNSS"
_CALM = "the vessel rocks and turns too little, or too few objects are in view"


@dataclass(frozen=True)
class Estimate:
    name: str
    value: float
    bound: float
    """Three standard deviations; infinite if the recording says nothing."""
    obstacle: str
    """What most stands in the way of a smaller bound."""

    @property
    def shown(self) -> bool:
        return self.bound <= TOLERANCES[self.name]

    @property
    def usable(self) -> bool:
        return self.bound <= _ROUGHEST[self.name]

    def rules_out(self, value: float, margin: float = 0.0) -> bool:
        off = math.remainder(self.value - value, 360 if self.name in ANGLES else math.inf)
        doubt = 2 if self.name == "yaw" and self.bound > _BY_COMPASS_DEG else 1
        return self.usable and abs(off) > doubt * self.bound + margin


@dataclass(frozen=True, eq=False)
class Calibration:
    estimates: dict[str, Estimate]
    given: Mount | None
    """The mounting that the recording or the settings had."""
    own_xyz: Array | None
    """The returns of the vessel itself, in the sensor's frame; None if they cannot be told."""
    duration_s: float
    given_delay_s: float

    @property
    def given_values(self) -> dict[str, float]:
        """By the names of the estimates, and in their units."""
        angles = np.degrees(roll_pitch_yaw(self.given.rotation)).tolist() if self.given else []
        return dict(zip(ANGLES, angles, strict=False)) | {"delay": 1000 * self.given_delay_s}


def calibrate(readings: Iterable[Reading], settings: Settings) -> Calibration:
    collector = Collector(settings)
    for reading in readings:
        collector.add(reading)
        if collector.full:
            break
    return calibrate_passage(collector.passage(), settings)


def calibrate_passage(passage: Passage, settings: Settings) -> Calibration:
    trajectory = smooth(passage, settings.navigation)
    given = passage.mountings.lidar(passage.lidar_frame)
    fit = _Fit(gather(passage, trajectory), trajectory, given)
    estimates = fit.estimates()
    height = estimates["height"]
    own_xyz = own_returns(passage, trajectory, fit.mount, height.value) if height.usable else None
    return Calibration(estimates, given, own_xyz, passage.duration_s, settings.lidar.delay_s)


class _Fit:
    """Each unknown is found with the others held, a few times over: they hardly depend on each other."""

    def __init__(self, returns: Returns, trajectory: Trajectory, given: Mount | None) -> None:
        self._returns, self._trajectory = returns, trajectory
        self.mount, self._delay_s = given or IDENTITY, 0.0
        self._delay_sigma = self._yaw_sigma = self._unsettled_m = math.inf
        self._plane: Plane | None = None
        flipped = self._find_up()
        turn = rough_yaw(returns, trajectory, self.mount)
        self._oriented = turn is not None or (given is not None and not flipped)
        self.mount = turned(self.mount, turn or 0.0)
        self._take(self._rough_plane(self.mount))
        for _ in range(_ROUNDS):
            if self._plane:
                self._refine(self._plane)

    @property
    def _lidar_z_m(self) -> float:
        position, turn = self._trajectory.at(self._trajectory.time_s[::10])
        return float(np.mean(position[:, 2] + turn[:, 2] @ self.mount.translation_m))

    def _find_up(self) -> bool:
        """Levels the mounting roughly, and says whether that took turning it over."""
        over = Mount(rotation(math.pi, 0) @ self.mount.rotation, self.mount.translation_m)
        upright, upturned = self._rough_plane(self.mount), self._rough_plane(over)
        flipped = upturned is not None and (upright is None or upturned.support > upright.support)
        self.mount = over if flipped else self.mount
        self._take(upturned if flipped else upright)
        return flipped

    def _rough_plane(self, mount: Mount) -> Plane | None:
        some = self._returns[:: len(self._returns) // 50_000 + 1]
        return rough_plane(some.place(self._trajectory, mount, 0.0), self._lidar_z_m)

    def _take(self, plane: Plane | None) -> None:
        self._plane = plane
        if plane:
            self.mount = Mount(from_rotation_vector(plane.correction) @ self.mount.rotation, self.mount.translation_m)

    def _refine(self, plane: Plane) -> None:
        placed = self._returns.place(self._trajectory, self.mount, self._delay_s)
        water, pieces = sort_out(self._returns, placed, plane.z_m, self._lidar_z_m - plane.z_m)
        steadiness = Steadiness(pieces, self._trajectory)
        yaw, self._yaw_sigma = steadiness.yaw(self.mount, self._delay_s)
        self.mount = turned(self.mount, yaw)
        if self._trajectory.drift_m is not None:
            self._delay_s, self._delay_sigma = steadiness.delay(self.mount)
        wet, solid = (each.place(self._trajectory, self.mount, self._delay_s) for each in (water, pieces.returns))
        self._take(fine_plane(water, wet, pieces, solid, plane.z_m))
        self._unsettled_m = abs(self._plane.z_m - plane.z_m) if self._plane else math.inf

    def estimates(self) -> dict[str, Estimate]:
        plane, trajectory = self._plane, self._trajectory
        if not (plane and self._oriented):
            return {name: Estimate(name, 0.0, math.inf, _NO_YAW if plane else _NO_WATER) for name in UNITS}
        roll, pitch, yaw = np.degrees(roll_pitch_yaw(self.mount.rotation))
        height_m = self._lidar_z_m - plane.z_m
        # A steady heel lies along other axes of the LiDAR if its yaw is not what was given.
        lean = trajectory.at(trajectory.time_s[::10])[1][:, 2, :2]
        heel, rocking = float(np.hypot(*lean.mean(axis=0))), float(np.hypot(*np.diff(lean, axis=0).std(axis=0))) / 0.1
        smear_m = _WATER_M * rocking * min(self._delay_sigma, MAX_DELAY_S)
        slope_sigma = math.hypot(plane.slope_sigma, *plane.slopes / 2)  # With the last step, if it has not settled.
        tilt_sigma = math.degrees(math.hypot(slope_sigma, trajectory.tilt_sigma, heel * min(self._yaw_sigma, 0.2)))
        tilt_obstacle = _NO_TURNS if trajectory.tilt_sigma > slope_sigma else _FEW_OBJECTS
        yaw_sigma = math.degrees(math.hypot(self._yaw_sigma, trajectory.heading_sigma))
        found = {
            "roll": (roll, tilt_sigma, tilt_obstacle),
            "pitch": (pitch, tilt_sigma, tilt_obstacle),
            "yaw": (yaw, yaw_sigma, _NO_HEADING if trajectory.heading_sigma > self._yaw_sigma else _NO_PASSING),
            "height": (
                height_m,
                math.hypot(plane.z_sigma_m, self._unsettled_m, smear_m),
                "too little of the water returns",
            ),
            "delay": (1000 * self._delay_s, 1000 * self._delay_sigma, _CALM if trajectory.drift_m else _NO_GNSS),
        }
        return {
            name: Estimate(name, float(value), _SIGMAS * math.hypot(sigma, _FLOORS[name]), obstacle)
            for name, (value, sigma, obstacle) in found.items()
        }
