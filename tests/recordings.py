"""Small messages, bags and captures for the input tests."""

import socket
import struct
from pathlib import Path

import dpkt
import numpy as np
from rosbags import rosbag1, rosbag2
from rosbags.typesys import Stores, get_types_from_msg, get_typestore

from marine_perception.io import cdr
from marine_perception.io.cdr import header

EPOCH_NS = 1_790_000_000 * 10**9
TYPES = cdr.typestore().types
CODES = {"i1": 1, "u1": 2, "i2": 3, "u2": 4, "i4": 5, "u4": 6, "f4": 7, "f8": 8}
XYZ = np.array([[10, 1, 0.5], [10, 2, 0.25], [-20, 3, 1], [5, -4, -1]], np.float32)


def vector(*xyz):
    return TYPES["geometry_msgs/msg/Vector3"](*map(float, xyz))


def quaternion(*xyzw):
    return TYPES["geometry_msgs/msg/Quaternion"](*map(float, xyzw))


def cloud(stamp_ns=EPOCH_NS, xyz=XYZ, extra=(), step=12, height=1, order="<"):
    """`extra` holds (name, type, offset, values)."""
    columns = [*((axis, "f4", 4 * i, xyz[:, i]) for i, axis in enumerate("xyz")), *extra]
    data = np.full(len(xyz) * step, 0xAB, np.uint8)
    for _, kind, offset, values in columns:
        np.ndarray(len(xyz), order + kind, data, offset, (step,))[:] = values
    fields = [TYPES["sensor_msgs/msg/PointField"](name, offset, CODES[kind], 1) for name, kind, offset, _ in columns]
    width = len(xyz) // height
    return TYPES[cdr.CLOUD](
        header(stamp_ns, "lidar"), height, width, fields, order == ">", step, width * step, data, True
    )


def imu(stamp_ns=EPOCH_NS, frame="base_link", quat=(0, 0, 0.6, 0.8), variance=1e-4, gravity=9.81):
    spread = np.diag([float(variance)] * 3).ravel()
    motion = (vector(0, 0, 0), np.zeros(9), vector(0, 0, gravity), np.zeros(9))
    return TYPES[cdr.IMU](header(stamp_ns, frame), quaternion(*quat), spread, *motion)


def fix(stamp_ns=EPOCH_NS, latitude=35.9, variance=0.04, kind=2):
    status, spread = TYPES["sensor_msgs/msg/NavSatStatus"](0, 1), np.diag([float(variance)] * 3).ravel()
    return TYPES[cdr.FIX](header(stamp_ns, "base_link"), status, latitude, 120.2, np.nan, spread, kind)


def mounting(height=1.5, quat=(0, 0, 0, 1)):
    pose = TYPES["geometry_msgs/msg/Transform"](vector(0, 0, height), quaternion(*quat))
    return TYPES[cdr.TRANSFORMS]([TYPES["geometry_msgs/msg/TransformStamped"](header(0, "base_link"), "lidar", pose)])


def outing(lidar="/velodyne_points", imus=("/imu/data",), fixes=("/gnss/fix",), start_ns=EPOCH_NS, scans=3):
    """Topic, record time and message, at 10 Hz; each cloud is recorded 80 ms after its stamp."""
    records = []
    for stamp in range(start_ns, start_ns + scans * 10**8, 10**8):
        records += [(topic, stamp, imu(stamp)) for topic in imus] + [(topic, stamp, fix(stamp)) for topic in fixes]
        records.append((lidar, stamp + 80_000_000, cloud(stamp)))
    return records


def write_bag(path, records, storage="mcap", compression=None):
    """A ROS 1 bag if `path` ends in .bag. A message may be (type, bytes)."""
    ros1, store = Path(path).suffix == ".bag", cdr.typestore()
    if ros1:
        writer, store = rosbag1.Writer(path), get_typestore(Stores.ROS1_NOETIC)
        store.register(get_types_from_msg("geometry_msgs/TransformStamped[] transforms", cdr.TRANSFORMS))
    else:
        writer = rosbag2.Writer(path, version=9, storage_plugin=rosbag2.StoragePlugin[storage.upper()])
        if compression:
            writer.set_compression(rosbag2.CompressionMode[compression], rosbag2.CompressionFormat.ZSTD)
    with writer:
        connections = {}
        for topic, time_ns, message in sorted(records, key=lambda record: record[1]):
            kind, data = message if isinstance(message, tuple) else (message.__msgtype__, None)
            if data is None:
                data = cdr.typestore().serialize_cdr(message, kind)
                data = cdr.typestore().cdr_to_ros1(data, kind) if ros1 else data
            if topic not in connections:
                unknown = {"msgdef": "int8 a", "md5sum" if ros1 else "rihs01": "RIHS01_" + "0" * 64}
                definition = {"typestore": store} if kind in store.types else unknown
                connections[topic] = writer.add_connection(topic, kind, **definition)
            writer.write(connections[topic], time_ns, data)
    return path


def vlp16_packets(count, product=0x22, dual=False, first_us=0):
    """Host time and payload from a VLP-16 at 600 rpm, inside a sphere of 10 m; second returns lie at 12 m."""
    packets = []
    for index in range(count):
        elapsed_us = index * 1327.104 / (2 if dual else 1)
        payload = b""
        for block in range(12):
            azimuth = round((elapsed_us + (block // 2 if dual else block) * 110.592) * 0.36) % 36000
            distance = 6000 if dual and block % 2 == 0 else 5000
            payload += struct.pack("<HH", 0xEEFF, azimuth) + struct.pack("<HB", distance, 40) * 32
        tail = struct.pack("<IBB", round(first_us + elapsed_us) % 3_600_000_000, 0x39 if dual else 0x37, product)
        packets.append((EPOCH_NS + round(elapsed_us) * 1000, payload + tail))
    return packets


def velodyne_scan(packets, stamp_ns):
    kind = TYPES["velodyne_msgs/msg/VelodynePacket"]
    wrapped = [kind(header(time_ns, "").stamp, np.frombuffer(payload, np.uint8)) for time_ns, payload in packets]
    return TYPES[cdr.PACKETS](header(stamp_ns, "velodyne"), wrapped)


def write_capture(path, packets, senders=("192.0.2.1",)):
    with path.open("wb") as file:
        writer = (dpkt.pcapng if path.suffix == ".pcapng" else dpkt.pcap).Writer(file, snaplen=65535)
        for time_ns, payload in packets:
            for sender in senders:
                udp = dpkt.udp.UDP(sport=2368, dport=2368, ulen=8 + len(payload), data=payload)
                ip = dpkt.ip.IP(src=socket.inet_aton(sender), p=17, data=udp)
                writer.writepkt(bytes(dpkt.ethernet.Ethernet(data=ip)), time_ns / 1e9)
    return path
