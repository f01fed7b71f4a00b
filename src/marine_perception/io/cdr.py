"""The serialised form of the sensor messages. Their definitions are fixed, so a bag need not carry them."""

import functools
import struct
from typing import Any

import numpy as np
from rosbags.typesys import Stores, get_types_from_msg, get_typestore
from rosbags.typesys.store import Typestore

from marine_perception.arrays import Array
from marine_perception.ingest.clouds import DATATYPES
from marine_perception.readings import Scan

CLOUD = "sensor_msgs/msg/PointCloud2"
PACKETS = "velodyne_msgs/msg/VelodyneScan"
IMU = "sensor_msgs/msg/Imu"
FIX = "sensor_msgs/msg/NavSatFix"
TRANSFORMS = "tf2_msgs/msg/TFMessage"
LIVOX = tuple(f"{package}/msg/CustomMsg" for package in ("livox_ros_driver", "livox_ros_driver2", "livox_interfaces"))

_VELODYNE = {
    "velodyne_msgs/msg/VelodynePacket": "builtin_interfaces/Time stamp\nuint8[1206] data",
    PACKETS: "std_msgs/Header header\nVelodynePacket[] packets",
}
_LIVOX_POINT = np.dtype(
    [("offset_time", "<u4"), *((axis, "<f4") for axis in "xyz"), ("reflectivity", "u1"), ("tag", "u1"), ("line", "u1")]
)


@functools.cache
def typestore() -> Typestore:
    """ROS 2 Jazzy's types, and Velodyne's."""
    store = get_typestore(Stores.ROS2_JAZZY)
    for name, definition in _VELODYNE.items():
        store.register(get_types_from_msg(definition, name))
    return store


def to_cdr(data: bytes, msgtype: str, ros1: bool) -> tuple[str, bytes]:
    """The ROS 2 type and bytes of a recorded message. Livox's own message becomes a PointCloud2."""
    if msgtype in LIVOX:
        return CLOUD, _livox_cloud(data, ros1)
    return msgtype, bytes(typestore().ros1_to_cdr(data, msgtype) if ros1 else data)


def serialize_scan(scan: Scan) -> bytes:
    """The scan as a PointCloud2. One with a fault has no fields, so that it is a fault again when decoded."""
    columns = dict(zip("xyz", scan.xyz.T, strict=True))
    columns |= {"intensity": scan.intensity, "time": scan.time_s, "ring": scan.ring}
    fields = {name: values for name, values in columns.items() if values is not None}
    if scan.fault:
        fields = {"fault": np.ones(1, np.uint8)}
    table = np.rec.fromarrays(list(fields.values()), dtype=[(name, values.dtype) for name, values in fields.items()])
    return serialize_table(table, scan.stamp_ns, scan.frame_id)


def header(stamp_ns: int, frame_id: str) -> Any:
    types: dict[str, Any] = typestore().types
    return types["std_msgs/msg/Header"](types["builtin_interfaces/msg/Time"](*divmod(stamp_ns, 10**9)), frame_id)


def serialize_table(table: Array, stamp_ns: int, frame_id: str) -> bytes:
    """A PointCloud2 of a structured array: dense if it is flat, organised if it is height x width."""
    types: dict[str, Any] = typestore().types
    codes = {np.dtype(kind): code for code, kind in DATATYPES.items()}
    fields = [
        types["sensor_msgs/msg/PointField"](name, offset, codes[dtype], 1)
        for name, (dtype, offset, *_) in (table.dtype.fields or {}).items()
    ]
    (height, width), step = np.atleast_2d(table).shape, table.itemsize
    data = np.frombuffer(table.tobytes(), np.uint8)
    cloud = types[CLOUD](
        header(stamp_ns, frame_id), height, width, fields, False, step, width * step, data, table.ndim == 1
    )
    return bytes(typestore().serialize_cdr(cloud, CLOUD))


def _livox_cloud(data: bytes, ros1: bool) -> bytes:
    """Reads the points as one array; a general deserialiser would make an object of each."""
    seconds, nanoseconds, length = struct.unpack_from("<4xiII", data)
    frame_id = bytes(data[16 : 16 + length]).rstrip(b"\0").decode()
    # CDR aligns each value to its size, counted from the end of its 4-byte preamble. ROS 1 packs.
    start, stride = (16 + length, 19) if ros1 else (4 + (12 + length + 7) // 8 * 8, 20)
    (count,) = struct.unpack_from("<16xI", data, start)
    points: Array = np.ndarray(count, _LIVOX_POINT, data, start + 20, (stride,))
    return serialize_table(points, seconds * 10**9 + nanoseconds, frame_id)
