"""Saves an outing as ROS 2 bags, with its truth."""

import json
import tempfile
from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from marine_perception.errors import InputError
from marine_perception.evaluation.metrics import common_time_ns
from marine_perception.io import cdr
from marine_perception.io.bag_writer import Record, write_bag
from marine_perception.readings import Fix, ImuSample, Reading, Scan, StaticTransform
from marine_perception.simulation import drivers
from marine_perception.simulation.outing import Outing, Progress
from marine_perception.simulation.rig import Rig
from marine_perception.simulation.truth import Line

TRUTH = "truth.jsonl"

_LATE_START_NS = 700_000_000
_UPTIME_NS = 812_000_000_000


def check_free(folder: Path, vessels: Iterable[str], layout: str) -> None:
    """Raises unless `save` would replace nothing."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; an outing needs a folder")
    for name in (TRUTH, *(vessels if layout == "separate" else ["bag"])):
        if (folder / name).exists():
            raise InputError(f"{folder / name} exists; remove it, or choose another folder")


def save(outing: Outing, folder: Path, layout: str = "tidy", progress: Progress = iter) -> list[Path]:
    """Writes `truth.jsonl` and the bags, and returns the bags. Nothing appears in `folder` until all is written.

    The layouts `tidy` and `organised` give one `bag`; `separate` gives one for each vessel, under its name.
    """
    check_free(folder, outing.scenario.vessels, layout)
    if layout == "separate":
        logs = [_OwnLog(outing, index) for index in range(len(outing.rigs))]
        bags = {log.rig.name: log.records(progress) for log in logs}
        truth = sorted((line for log in logs for line in log.truth()), key=common_time_ns)
    else:
        bags, truth = {"bag": _fleet_records(outing, layout == "organised", progress)}, outing.truth
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder) as draft:
        for name, records in bags.items():
            write_bag(Path(draft, name), records)
        Path(draft, TRUTH).write_text("".join(json.dumps(line, separators=(",", ":")) + "\n" for line in truth))
        for name in (*bags, TRUTH):
            Path(draft, name).rename(folder / name)
    return [folder / name for name in bags]


def _fleet_records(outing: Outing, organised: bool, progress: Progress) -> Iterator[Record]:
    rigs, start_ns = {rig.name: rig for rig in outing.rigs}, outing.stream[0][1]
    mountings = [transform for rig in outing.rigs for transform in rig.transforms()]
    yield "/tf_static", cdr.TRANSFORMS, start_ns, drivers.transforms(mountings, start_ns)
    for vessel, arrival_ns, reading in progress(outing.stream):
        if isinstance(reading, Scan):
            data = _organised(reading, rigs[vessel]) if organised else cdr.serialize_scan(reading)
            yield f"/{vessel}/velodyne_points", cdr.CLOUD, arrival_ns, data
        elif isinstance(reading, ImuSample):
            yield f"/{vessel}/imu/data", cdr.IMU, arrival_ns, drivers.imu(reading)
        elif isinstance(reading, Fix):
            yield f"/{vessel}/gnss/fix", cdr.FIX, arrival_ns, drivers.fix(reading)


def _organised(scan: Scan, rig: Rig) -> bytes:
    return drivers.organised_cloud(scan, rig.lidar, rig.stamps_at_start)


class _OwnLog:
    """What one vessel's computer records: MAVROS and the LiDAR's driver, with no namespace or frame prefix.

    Each vessel starts recording later than the one before. An Ouster stamps with its uptime, and has an IMU.
    """

    def __init__(self, outing: Outing, index: int) -> None:
        self._outing, self.rig = outing, outing.rigs[index]
        self._start_ns = outing.stream[0][1] + index * _LATE_START_NS
        self._stream = [(at, it) for name, at, it in outing.stream if name == self.rig.name and at > self._start_ns]
        self._ouster = self.rig.lidar.name.startswith("OS")
        self._boot_ns = (self._start_ns - _UPTIME_NS) * self._ouster

    def truth(self) -> Iterator[Line]:
        recorded = {reading.stamp_ns for _, reading in self._stream if isinstance(reading, Scan)}
        for line in self._outing.truth:
            if line["vessel"] == self.rig.name and line["stamp_ns"] in recorded:
                yield line | {"stamp_ns": line["stamp_ns"] - self._boot_ns, "time_ns": common_time_ns(line)}

    def records(self, progress: Progress) -> Iterator[Record]:
        """Record times are on the vessel's own clock."""
        mountings = [replace(t, parent=_bare(t.parent), child=_bare(t.child)) for t in self.rig.transforms()]
        start_ns = self._start_ns + self.rig.clock_offset_ns
        yield "/tf_static", cdr.TRANSFORMS, start_ns, drivers.transforms(mountings, start_ns)
        for arrival_ns, reading in progress(self._stream):
            for topic, msgtype, data in self._publish(reading):
                yield topic, msgtype, arrival_ns + self.rig.clock_offset_ns, data

    def _publish(self, reading: Reading) -> Iterator[tuple[str, str, bytes]]:
        assert not isinstance(reading, StaticTransform)
        reading = replace(reading, frame_id=_bare(reading.frame_id))
        if isinstance(reading, Scan):
            cloud = _organised(replace(reading, stamp_ns=reading.stamp_ns - self._boot_ns), self.rig)
            yield "/ouster/points" if self._ouster else "/velodyne_points", cdr.CLOUD, cloud
        elif isinstance(reading, Fix):
            for topic in ("global", "raw/fix"):
                yield f"/mavros/global_position/{topic}", cdr.FIX, drivers.fix(replace(reading, status=0))
        else:
            raw = replace(reading, quat_xyzw=None, attitude_sigma=None)
            yield "/mavros/imu/data", cdr.IMU, drivers.imu(reading)
            yield "/mavros/imu/data_raw", cdr.IMU, drivers.imu(raw)
            if self._ouster:
                yield "/ouster/imu", cdr.IMU, drivers.imu(self._built_in(raw))

    def _built_in(self, sample: ImuSample) -> ImuSample:
        lidar_from_imu = self.rig.base_from_lidar.T @ self.rig.base_from_imu
        rate, force = lidar_from_imu @ sample.angular_velocity, lidar_from_imu @ sample.acceleration
        return ImuSample(sample.stamp_ns - self._boot_ns, None, rate, force, None, "os_imu")


def _bare(frame: str) -> str:
    return frame.rpartition("/")[2]
