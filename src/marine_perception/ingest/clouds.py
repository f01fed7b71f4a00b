"""Turns a PointCloud2, or any table of named point fields, into a Scan."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from marine_perception.arrays import Array
from marine_perception.errors import InputError
from marine_perception.readings import Scan

MAX_POINTS = 2_000_000
"""The most points in one scan, counting those with no return."""
MIN_RANGE_M = 0.1
"""Drivers mark "no return" with points at or near the origin."""
DATATYPES = {1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 8: "f8"}
"""PointField's codes."""

_INTENSITY = ("reflectivity", "intensity", "signal", "i")
_RING = ("ring", "channel", "line", "laser_id")
_TIME = ("time", "t", "timestamp", "time_stamp", "offset_time", "time_offset", "timestamps")
_UNITS_S = (1.0, 1e-3, 1e-6, 1e-9)
_MAX_OFFSET_S = 1.0
_MIN_WINDOW_S = 0.2
_POINTS_PER_PACKET = 512


def stamp_ns(stamp: Any) -> int:
    """A builtin_interfaces/Time in nanoseconds."""
    return int(stamp.sec) * 1_000_000_000 + int(stamp.nanosec)


def faulty_scan(stamp_ns: int, fault: str, frame_id: str = "lidar", received_ns: int | None = None) -> Scan:
    return Scan(stamp_ns, np.empty((0, 3), np.float32), frame_id=frame_id, received_ns=received_ns, fault=fault)


def decode_cloud(message: Any, received_ns: int | None = None) -> Scan:
    """The valid returns of a PointCloud2 from rosbags or rclpy. One that cannot be read gives a Scan with `fault`."""
    stamp, frame_id = stamp_ns(message.header.stamp), message.header.frame_id
    if message.width * message.height == 0 and len(message.data) == 0:
        return Scan(stamp, np.empty((0, 3), np.float32), frame_id=frame_id, received_ns=received_ns)
    try:
        return scan_from_fields(_field_views(message), stamp, frame_id, received_ns)
    except InputError as error:
        return faulty_scan(stamp, str(error), frame_id, received_ns)


def scan_from_fields(
    fields: Mapping[str, Array], stamp_ns: int, frame_id: str = "lidar", received_ns: int | None = None
) -> Scan:
    """`fields` are arrays of one shape, named as drivers name them."""
    if not {"x", "y", "z"} <= fields.keys():
        raise InputError(f"the cloud has no readable x, y and z; its fields are: {', '.join(fields) or 'none'}")
    check_point_count(fields["x"].size)
    with np.errstate(over="ignore", invalid="ignore"):
        x, y, z = (fields[axis].astype(np.float32).ravel() for axis in "xyz")
        squared = x * x + y * y + z * z
        valid = np.flatnonzero((squared >= MIN_RANGE_M**2) & (squared < np.inf))
        intensity, ring = _column(fields, _INTENSITY, valid), _column(fields, _RING, valid)
        return Scan(
            stamp_ns,
            np.stack([x[valid], y[valid], z[valid]], axis=1),
            intensity=None if intensity is None else _finite(intensity.astype(np.float32)),
            time_s=_point_times(fields, valid, stamp_ns),
            ring=None if ring is None else ring.astype(np.uint16),
            frame_id=frame_id,
            received_ns=received_ns,
        )


def check_point_count(count: int) -> None:
    if count > MAX_POINTS:
        raise InputError(f"the scan has {count:,} points, over the limit of {MAX_POINTS:,}")


def _field_views(message: Any) -> dict[str, Array]:
    """Height x width views into the message's bytes. Only offsets count: fields may be padded or out of order."""
    shape, step = (int(message.height), int(message.width)), int(message.point_step)
    check_point_count(shape[0] * shape[1])
    data = np.frombuffer(message.data, np.uint8)
    strides = (_row_bytes(message, data.size), step)
    order = ">" if message.is_bigendian else "<"
    views = {}
    for field in message.fields:
        if field.datatype in DATATYPES:
            dtype = np.dtype(order + DATATYPES[field.datatype])
            if field.offset + dtype.itemsize > step:
                raise InputError(f"the cloud's field {field.name} ends beyond its point_step of {step}")
            views[field.name.lower()] = np.ndarray(shape, dtype, data, field.offset, strides)
    return views


def _row_bytes(message: Any, size: int) -> int:
    """Drivers have sent row_step as 0 and as the whole cloud's size, so it counts only where the length agrees."""
    packed = message.width * message.point_step
    for row in (packed, message.row_step):
        if 0 < packed <= row and row * message.height == size > 0:
            return int(row)
    shape = f"{message.height} x {message.width} points of {message.point_step} bytes"
    raise InputError(f"the cloud's {size} bytes of data do not hold {shape}")


def _column(fields: Mapping[str, Array], names: tuple[str, ...], valid: Array) -> Array | None:
    return next((fields[name].reshape(-1)[valid] for name in names if name in fields), None)


def _finite(values: Array) -> Array:
    values[~np.isfinite(values)] = 0
    return values


def _point_times(fields: Mapping[str, Array], valid: Array, stamp_ns: int) -> Array | None:
    if not valid.size:
        return None
    seconds, nanoseconds = _column(fields, ("time_sec",), valid), _column(fields, ("time_nsec",), valid)
    if seconds is not None and nanoseconds is not None:
        return _bounded(_offsets_s(seconds + nanoseconds * 1e-9, stamp_ns))
    values = _column(fields, _TIME, valid)
    return None if values is None else _bounded(_offsets_s(values, stamp_ns))


def _deciles(values: Array) -> tuple[float, float, float]:
    """The first decile, the median and the last decile of a sample of the finite values."""
    sample = values[:: values.size // 512 | 1]
    sample = np.sort(sample[np.isfinite(sample)])
    if not sample.size:
        return np.nan, np.nan, np.nan
    return float(sample[sample.size // 10]), float(sample[sample.size // 2]), float(sample[sample.size * 9 // 10])


def _offsets_s(values: Array, stamp_ns: int) -> Array:
    """Seconds after the stamp. One field name serves for several units and origins, so the values decide."""
    times, stamp_s = values.astype(np.float64), stamp_ns / 1e9
    low, middle, high = _deciles(times)
    if values.dtype.itemsize == 8:
        for unit in _UNITS_S:
            if abs(middle * unit - stamp_s) < min(_MAX_OFFSET_S, abs(middle * unit)):
                return (times - stamp_s / unit) * unit
        for unit in _UNITS_S:
            if low * unit > 10 and 0.01 < (high - low) * unit < _MAX_OFFSET_S:
                # Absolute, on another clock than the header's. Drivers with absolute times stamp the sweep's start.
                return (times - times[times > low - (high - low)].min()) * unit
    if values.dtype.kind != "f":
        return times * 1e-9
    largest = max(-low, high)
    return times if largest < 10 else times * next((unit for unit in _UNITS_S if largest * unit < _MAX_OFFSET_S), 1.0)


def _bounded(offsets_s: Array) -> Array | None:
    """A wild time becomes the sweep's middle, and its point is kept. Constant or mostly wild times are no times."""
    low, middle, high = _deciles(offsets_s)
    if not abs(middle) <= _MAX_OFFSET_S:
        return None
    window = max(_MIN_WINDOW_S, high - low) if high - low <= _MAX_OFFSET_S else _MIN_WINDOW_S
    sane = np.abs(offsets_s - middle) <= window
    if 2 * np.count_nonzero(sane) < sane.size:
        return None
    times = np.where(sane, offsets_s, middle).astype(np.float32)
    # The few returns of a lone buoy may well share one packet's time.
    unfilled = np.ptp(times) == 0 and (abs(middle) < 1e-6 or times.size > _POINTS_PER_PACKET)
    return None if unfilled else times
