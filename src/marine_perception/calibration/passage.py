"""The stretch of a recording that a calibration works on, thinned so that memory does not grow with the LiDAR."""

from dataclasses import dataclass, field

import numpy as np

from marine_perception.arrays import Array
from marine_perception.errors import InputError
from marine_perception.ingest.clock import ScanClock
from marine_perception.ingest.mountings import Mount, Mountings
from marine_perception.ingest.navigation import refusal
from marine_perception.readings import Fix, ImuSample, Reading, Scan, StaticTransform
from marine_perception.settings import Settings

SHORTEST_S, LONGEST_S = 8.0, 180.0
NEAR_M = 12.0
"""The vessel's own parts are looked for this far out."""
VOXEL_M = 0.1
_GAP_NS = 500_000_000
_SLOWEST_IMU_HZ = 15.0
_FURTHEST_M = 120.0
_NEAR_POINTS, _FAR_POINTS = 400, 1000
_SCAN_STEP_NS = 80_000_000


@dataclass(frozen=True, eq=False)
class Sample:
    """Part of one scan, in the sensor's frame."""

    time_ns: int
    xyz: Array
    time_s: Array
    near_voxels: Array
    """Every voxel within `NEAR_M` that has a return, as an index into a cube round the sensor."""


@dataclass(eq=False)
class Passage:
    mountings: Mountings
    imu: list[ImuSample] = field(default_factory=list)
    fixes: list[Fix] = field(default_factory=list)
    scans: list[Sample] = field(default_factory=list)
    lidar_frame: str = ""

    @property
    def duration_s(self) -> float:
        return (self.imu[-1].stamp_ns - self.imu[0].stamp_ns) / 1e9 if self.imu else 0.0

    @property
    def imu_mount(self) -> Mount:
        mount = self.mountings.imu(self.imu[0].frame_id)
        if mount is None:
            raise InputError(
                f"IMU frame {self.imu[0].frame_id!r} has no mounting, and the LiDAR is measured against the IMU: "
                "give /tf_static or mounting.imu_rpy_deg"
            )
        return mount


class Collector:
    """Keeps the longest stretch with no gap in the IMU's data, until one lasts `LONGEST_S`."""

    def __init__(self, settings: Settings) -> None:
        self.mountings = Mountings(settings.mounting)
        self._navigation, self._clock, self._rng = settings.navigation, ScanClock(), np.random.default_rng(0)
        self._best = self._present = Passage(self.mountings)

    @property
    def full(self) -> bool:
        return self._best.duration_s >= LONGEST_S

    def add(self, reading: Reading) -> None:
        if isinstance(reading, StaticTransform):
            self.mountings.add(reading)
        elif self.full:
            return
        elif isinstance(reading, Scan):
            self._add_scan(reading)
        elif isinstance(reading, ImuSample):
            self._add_imu(reading)
        elif self._present.imu and not refusal(reading, self._navigation):
            self._present.fixes.append(reading)

    def passage(self) -> Passage:
        """Raises if it is not fit for a calibration."""
        _check(self._best)
        return self._best

    def _add_scan(self, scan: Scan) -> None:
        imu, scans = self._present.imu, self._present.scans
        time_ns = self._clock.time_ns(scan, imu[-1].stamp_ns if imu else None)
        due = not scans or time_ns - scans[-1].time_ns > _SCAN_STEP_NS
        if imu and due and not scan.fault and abs(time_ns - imu[-1].stamp_ns) < 2 * _GAP_NS:
            scans.append(_sample(scan, time_ns, self._rng))
            self._present.lidar_frame = scan.frame_id

    def _add_imu(self, sample: ImuSample) -> None:
        if not _is_complete(sample):
            return
        if self._present.imu and abs(sample.stamp_ns - self._present.imu[-1].stamp_ns) > _GAP_NS:
            self._present = Passage(self.mountings)
        if not self._present.imu or sample.stamp_ns > self._present.imu[-1].stamp_ns:
            self._present.imu.append(sample)
        self._best = max(self._best, self._present, key=lambda each: each.duration_s)


def voxel_centres(voxels: Array) -> Array:
    side = round(2 * NEAR_M / VOXEL_M)
    return (np.column_stack(np.unravel_index(voxels, (side,) * 3)) + 0.5) * VOXEL_M - NEAR_M


def _is_complete(sample: ImuSample) -> bool:
    vectors = (sample.quat_xyzw, sample.angular_velocity, sample.acceleration)
    return all(vector is not None and np.abs(vector).max() < 1e3 for vector in vectors)


def _sample(scan: Scan, time_ns: int, rng: np.random.Generator) -> Sample:
    range_m = np.linalg.norm(scan.xyz, axis=1)
    near, far = np.flatnonzero(range_m < NEAR_M - VOXEL_M), np.flatnonzero((range_m > NEAR_M) & (range_m < _FURTHEST_M))
    cells = ((scan.xyz[near] + NEAR_M) / VOXEL_M).astype(np.int32)
    voxels, first = np.unique(np.ravel_multi_index(tuple(cells.T), (round(2 * NEAR_M / VOXEL_M),) * 3), True)
    kept = np.concatenate([rng.permutation(near[first])[:_NEAR_POINTS], rng.permutation(far)[:_FAR_POINTS]])
    time_s = np.zeros(len(kept), np.float32) if scan.time_s is None else scan.time_s[kept].clip(-0.3, 0.3)
    return Sample(time_ns, scan.xyz[kept], time_s, voxels.astype(np.int32))


def _check(passage: Passage) -> None:
    if not passage.imu:
        raise InputError("calibration needs an IMU with orientation, angular velocity and acceleration; none was read")
    if passage.duration_s < SHORTEST_S:
        raise InputError(
            f"the IMU runs for only {passage.duration_s:.1f} s without a gap; calibration needs {SHORTEST_S:g} s at "
            "the least, and a minute or two of figures of eight to show everything"
        )
    if (rate_hz := len(passage.imu) / passage.duration_s) < _SLOWEST_IMU_HZ:
        raise InputError(f"the IMU reports at {rate_hz:.0f} Hz, and calibration needs {_SLOWEST_IMU_HZ:g}; raise it")
    if len(passage.scans) < SHORTEST_S:
        raise InputError("there are almost no readable scans while the IMU runs; `doctor` says why")
