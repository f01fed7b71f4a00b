"""Readings as the serialised ROS messages that real drivers publish."""

from typing import Any

import numpy as np

from marine_perception.arrays import Array
from marine_perception.io import cdr
from marine_perception.readings import Fix, ImuSample, Scan, StaticTransform
from marine_perception.simulation.lidar import SWEEP_S, Lidar

_XYZ = {"x": ("<f4", 0), "y": ("<f4", 4), "z": ("<f4", 8)}
_VELODYNE = _XYZ | {"intensity": ("<f4", 12), "ring": ("<u2", 16), "time": ("<f4", 18)}
_OUSTER = _XYZ | {
    "intensity": ("<f4", 16),
    "t": ("<u4", 20),
    "reflectivity": ("<u2", 24),
    "ring": ("<u2", 26),
    "ambient": ("<u2", 28),
    "range": ("<u4", 32),
}


def organised_cloud(scan: Scan, lidar: Lidar, stamps_at_start: bool) -> bytes:
    """A point for every ray, NaN where there was no return, in the layout of the LiDAR's own driver."""
    assert scan.time_s is not None and scan.ring is not None
    start_s, rings = 0.0 if stamps_at_start else -SWEEP_S, len(lidar.elevations_deg)
    column = np.rint((scan.time_s - start_s) * lidar.columns / SWEEP_S).astype(int)
    offsets_s = np.arange(lidar.columns)[:, None] * SWEEP_S / lidar.columns
    values: dict[str, Any] = dict(zip("xyz", scan.xyz.T, strict=True)) | {"intensity": scan.intensity}
    if lidar.name.startswith("OS"):
        range_m = np.linalg.norm(scan.xyz, axis=1)
        signal = None if scan.intensity is None else scan.intensity * 2000 / (20 + range_m**2)
        values |= {"intensity": signal, "reflectivity": scan.intensity, "range": 1000 * range_m}
        table = _table(_OUSTER, 48, (rings, lidar.columns), (rings - 1 - scan.ring, column), values)
        table["t"], table["ring"] = np.rint(offsets_s.T * 1e9), np.arange(rings)[:, None]
    else:
        table = _table(_VELODYNE, 22, (lidar.columns, rings), (column, scan.ring), values)
        table["time"], table["ring"] = start_s + offsets_s, np.arange(rings)
    return cdr.serialize_table(table, scan.stamp_ns, scan.frame_id)


def imu(sample: ImuSample) -> bytes:
    """One with no attitude has the identity, and -1 as its first covariance."""
    known = sample.quat_xyzw is not None and sample.attitude_sigma is not None
    return _serialize(
        cdr.IMU,
        cdr.header(sample.stamp_ns, sample.frame_id),
        _geometry("Quaternion", sample.quat_xyzw if known else (0, 0, 0, 1)),
        np.diag((-1.0, 0, 0) if sample.attitude_sigma is None else sample.attitude_sigma**2).ravel(),
        _geometry("Vector3", sample.angular_velocity),
        np.zeros(9),
        _geometry("Vector3", sample.acceleration),
        np.zeros(9),
    )


def fix(reading: Fix) -> bytes:
    status = _message("sensor_msgs/msg/NavSatStatus", reading.status, 1)
    covariance = np.diag([1.0, 1.0, 4.0]).ravel() * (reading.sigma_m or 0.0) ** 2
    header = cdr.header(reading.stamp_ns, reading.frame_id)
    return _serialize(cdr.FIX, header, status, reading.latitude, reading.longitude, 0.0, covariance, 2)


def transforms(readings: list[StaticTransform], stamp_ns: int) -> bytes:
    def stamped(it: StaticTransform) -> Any:
        pose = _geometry("Vector3", it.translation_m), _geometry("Quaternion", it.quat_xyzw)
        return _geometry("TransformStamped", (cdr.header(stamp_ns, it.parent), it.child, _geometry("Transform", pose)))

    return _serialize(cdr.TRANSFORMS, [stamped(reading) for reading in readings])


def _table(
    layout: dict[str, tuple[str, int]], step: int, shape: tuple[int, int], where: Any, values: dict[str, Any]
) -> Array:
    """A field whose values are None is left out of the layout."""
    names = [name for name in layout if values.get(name, 0) is not None]
    formats, offsets = zip(*(layout[name] for name in names), strict=True)
    table = np.zeros(shape, np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": step}))
    table["x"] = table["y"] = table["z"] = np.nan
    for name in values.keys() & names:
        table[name][where] = values[name]
    return table


def _geometry(name: str, fields: Any) -> Any:
    return _message(f"geometry_msgs/msg/{name}", *fields)


def _message(msgtype: str, *fields: Any) -> Any:
    return cdr.typestore().types[msgtype](*fields)


def _serialize(msgtype: str, *fields: Any) -> bytes:
    return bytes(cdr.typestore().serialize_cdr(_message(msgtype, *fields), msgtype))
