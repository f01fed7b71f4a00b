"""Writes ROS 2 bags."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Literal

from rosbags.interfaces import Connection, Qos, QosDurability, QosHistory, QosLiveliness, QosReliability, QosTime
from rosbags.rosbag2 import CompressionFormat, CompressionMode, StoragePlugin, Writer

from marine_perception.io import wire

Record = tuple[str, str, int, bytes]
"""Topic, type, time of arrival and message."""

_NO_LIMIT = QosTime(0, 0)
_LATCHED = Qos(
    history=QosHistory.KEEP_LAST,
    depth=32,
    reliability=QosReliability.RELIABLE,
    durability=QosDurability.TRANSIENT_LOCAL,
    deadline=_NO_LIMIT,
    lifespan=_NO_LIMIT,
    liveliness=QosLiveliness.AUTOMATIC,
    liveliness_lease_duration=_NO_LIMIT,
    avoid_ros_namespace_conventions=False,
)


class BagWriter:
    """A new bag in MCAP. Humble reads metadata up to version 8."""

    def __init__(self, path: Path, version: Literal[8, 9] = 9) -> None:
        self._writer = Writer(path, version=version, storage_plugin=StoragePlugin.MCAP)
        self._writer.set_compression(CompressionMode.STORAGE, CompressionFormat.ZSTD)
        self._writer.open()
        self._connections: dict[str, Connection] = {}

    def write(self, topic: str, msgtype: str, arrival_ns: int, data: bytes) -> None:
        if topic not in self._connections:
            profiles = [_LATCHED] if topic.endswith("tf_static") else []
            self._connections[topic] = self._writer.add_connection(
                topic, msgtype, typestore=wire.typestore(), offered_qos_profiles=profiles
            )
        self._writer.write(self._connections[topic], arrival_ns, data)

    def close(self) -> None:
        self._writer.close()


def write_bag(path: Path, records: Iterable[Record]) -> None:
    with closing(BagWriter(path)) as bag:
        for record in records:
            bag.write(*record)
