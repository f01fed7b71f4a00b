"""Writes ROS 2 bags."""

from collections.abc import Iterable
from pathlib import Path

from rosbags.interfaces import Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from marine_perception.io import cdr

Record = tuple[str, str, int, bytes]
"""Topic, type, time of arrival and message."""

_NO_LIMIT = QosTime(0, 0)
_LATCHED = Qos(
    history=QosHistory.KEEP_LAST,
    depth=1,
    reliability=QosReliability.RELIABLE,
    durability=QosDurability.TRANSIENT_LOCAL,
    deadline=_NO_LIMIT,
    lifespan=_NO_LIMIT,
    liveliness=QosLiveliness.AUTOMATIC,
    liveliness_lease_duration=_NO_LIMIT,
    avoid_ros_namespace_conventions=False,
)


def write_bag(path: Path, records: Iterable[Record]) -> None:
    writer = Writer(path, version=9, storage_plugin=StoragePlugin.MCAP)
    writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
    connections = {}
    with writer:
        for topic, msgtype, arrival_ns, data in records:
            if topic not in connections:
                profiles = [_LATCHED] if msgtype == cdr.TRANSFORMS else []
                connections[topic] = writer.add_connection(
                    topic, msgtype, typestore=cdr.typestore(), offered_qos_profiles=profiles
                )
            writer.write(connections[topic], arrival_ns, data)
