"""Writes a copy of a recording as it would have been in fog or rain."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from pypcd4 import PointCloud

from marine_perception.arrays import Array
from marine_perception.io import cdr
from marine_perception.io.bag_writer import Record, write_bag
from marine_perception.io.recording import Recording
from marine_perception.io.ros_readings import Converter
from marine_perception.io.scan_files import read_scan
from marine_perception.io.sources import STATIC, deserialize
from marine_perception.readings import Scan
from marine_perception.weather import Weather, disturb

_USUAL_REFLECTIVITY = 0.3


class Weatherer:
    """Takes one LiDAR's scans in turn. `reach_m` is as in `weather.disturb`."""

    def __init__(self, weather: Weather, seed: int = 0, reach_m: float | None = None) -> None:
        self._weather, self._rng, self._reach_m = weather, np.random.default_rng(seed), reach_m
        self._full_scale = 1.0

    def __call__(self, scan: Scan) -> Scan:
        """Intensity stays on the sensor's scale: to 1, to 255, or to the brightest return so far."""
        reflectivity: Array = np.full(len(scan.xyz), _USUAL_REFLECTIVITY, np.float32)
        if scan.intensity is not None and (peak := float(scan.intensity.max(initial=0))) > 0:
            self._full_scale = max(self._full_scale, peak, 255.0 * (peak > 1))
            reflectivity = scan.intensity / self._full_scale
        xyz, dimmed, kept, _ = disturb(self._weather, scan.xyz, reflectivity, np.zeros(3), self._rng, self._reach_m)
        intensity = None if scan.intensity is None else dimmed * self._full_scale * scan.intensity.any()
        intensity, time_s, ring = (None if each is None else each[kept] for each in (intensity, scan.time_s, scan.ring))
        return replace(scan, xyz=xyz[kept], intensity=intensity, time_s=time_s, ring=ring)


def write_scan_files(paths: Iterable[Path], bin_format: str | None, weatherer: Weatherer, out: Path) -> None:
    """Each keeps its name and kind, and holds x, y, z and intensity; so a `.bin` becomes a KITTI one."""
    for path in paths:
        scan, suffix = weatherer(read_scan(path, bin_format)), path.suffix.lower()
        intensity = np.zeros(len(scan.xyz)) if scan.intensity is None else scan.intensity
        rows = np.column_stack([scan.xyz, intensity]).astype("<f4")
        out.mkdir(parents=True, exist_ok=True)
        with (out / path.name).open("xb") as file:
            if suffix == ".pcd":
                PointCloud.from_xyzi_points(rows).save(file)
            elif suffix == ".npy":
                np.save(file, rows)
            else:
                rows.tofile(file)


def write_recording(
    recording: Recording, make: Callable[[], Weatherer], out: Path, progress: Callable[[Any], Any] = iter
) -> None:
    """A ROS 2 bag of each vessel's LiDAR, as PointCloud2, with its IMU, GNSS and static transforms untouched."""
    write_bag(out, progress(_records(recording, {vessel: make() for vessel in recording.vessels})))


def _records(recording: Recording, weatherers: dict[str, Weatherer]) -> Iterator[Record]:
    converters = {vessel: Converter(own.lidar.velodyne_model) for vessel, own in recording.settings.items()}
    for message in recording.messages():
        vessel, msgtype, data = message.vessel, message.msgtype, message.cdr
        static = f"/{vessel}/{STATIC}" if len(weatherers) > 1 else f"/{STATIC}"
        topic = static if message.role == STATIC else recording.topics[vessel].get(message.role, "/velodyne_points")
        if message.role == "lidar":
            decoded = deserialize(data, msgtype)
            scans: list[Any] = [] if decoded is None else converters[vessel].convert(decoded, message.arrival_ns)
            msgtype, data = cdr.CLOUD, cdr.serialize_scan(weatherers[vessel](scans[0])) if scans else b""
        yield topic, msgtype, message.arrival_ns, data
