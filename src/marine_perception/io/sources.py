"""What every kind of input offers, and how a bag offers it."""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from marine_perception.ingest.clouds import faulty_scan
from marine_perception.io import cdr
from marine_perception.io.bags import Bag, Offer
from marine_perception.io.ros_readings import Converter, fix
from marine_perception.io.salvage.remains import MAX_MESSAGE_BYTES
from marine_perception.readings import Fix, Reading, Scan
from marine_perception.settings import Settings

STATIC = "tf_static"
UNREADABLE = f"the message is damaged, or over {MAX_MESSAGE_BYTES // 10**6} MB"

Arrival = tuple[str, int, Reading]
"""The vessel, when the reading reached it in nanoseconds, and the reading."""


@dataclass(frozen=True)
class RosMessage:
    """One input message of a vessel, serialised as ROS 2 sends it."""

    vessel: str
    arrival_ns: int
    role: str
    """lidar, imu, gnss or tf_static."""
    msgtype: str
    cdr: bytes
    ahead_ns: int = 0
    """As in `Source`."""

    @property
    def merged_ns(self) -> int:
        return self.arrival_ns - self.ahead_ns


class Source(ABC):
    """One input, which holds one vessel or several."""

    def __init__(self, settings: dict[str, Settings], scan_count: int) -> None:
        self.settings, self.scan_count = settings, scan_count
        self.topics: dict[str, dict[str, str]] = {vessel: {} for vessel in settings}
        self.lidar_types = dict.fromkeys(settings, cdr.CLOUD)
        self.offers: dict[str, Offer] = {}
        self.notes: list[str] = []
        self.span_ns: tuple[int, int] | None = None
        """The first and last record time of a bag or a voyage record."""
        self.from_ns = 0
        """What arrived before this need not be read."""
        self.ahead_ns = 0
        """How far its record times are ahead of the clock by which the inputs are merged."""

    @abstractmethod
    def readings(self, static: bool) -> Iterator[Arrival]:
        """The static transforms, or all else, in order of arrival."""

    def fixes(self) -> Iterator[tuple[str, int, Fix]]:
        """The GNSS's readings alone."""
        return iter(())

    def between(self, start_ns: int, end_ns: int) -> Iterator[Arrival]:
        """The static transforms, and the readings of a span of record time."""
        before_ns, self.from_ns = self.from_ns, start_ns
        try:
            yield from self.readings(True)
            yield from itertools.takewhile(lambda arrival: arrival[1] < end_ns, self.readings(False))
        finally:
            self.from_ns = before_ns

    def merged_span_ns(self) -> tuple[int, int] | None:
        return self.span_ns and (self.span_ns[0] - self.ahead_ns, self.span_ns[1] - self.ahead_ns)

    def messages(self, static: bool) -> Iterator[RosMessage]:
        """The same as ROS messages."""
        for vessel, arrival_ns, scan in self.readings(static):
            assert isinstance(scan, Scan)
            yield RosMessage(vessel, arrival_ns, "lidar", cdr.CLOUD, cdr.serialize_scan(scan))


class BagSource(Source):
    def __init__(
        self,
        bag: Bag,
        settings: dict[str, Settings],
        topics: dict[str, dict[str, str]],
        static_topics: Mapping[str, list[str]],
    ) -> None:
        super().__init__(settings, sum(bag.counts[roles["lidar"]] for roles in topics.values()))
        self.topics, self.notes, self.span_ns, self._bag = topics, bag.notes, bag.span_ns, bag
        self._converters = {vessel: Converter(own.lidar.velodyne_model) for vessel, own in settings.items()}
        self._static_topics, self.offers = static_topics, bag.offers
        for vessel, roles in topics.items():
            bag.check_one_recording(roles["lidar"])
            if bag.types[roles["lidar"]] == cdr.PACKETS:
                self.lidar_types[vessel] = cdr.PACKETS

    def readings(self, static: bool) -> Iterator[Arrival]:
        for message in self.messages(static):
            decoded = deserialize(message.cdr, message.msgtype)
            readings: list[Reading] = []
            if decoded is not None:
                readings = self._converters[message.vessel].convert(decoded, message.arrival_ns)
            elif message.role == "lidar":
                readings = [faulty_scan(message.arrival_ns, UNREADABLE, received_ns=message.arrival_ns)]
            elif (note := f"damaged {message.role} messages of {message.vessel} were skipped") not in self.notes:
                self.notes.append(note)
            for reading in readings:
                yield message.vessel, message.arrival_ns, reading

    def fixes(self) -> Iterator[tuple[str, int, Fix]]:
        vessels = {roles["gnss"]: vessel for vessel, roles in self.topics.items() if "gnss" in roles}
        for time_ns, topic, data in self._bag.messages(vessels):
            if (message := deserialize(as_ros2(self._bag, topic, data)[1], cdr.FIX)) is not None:
                yield vessels[topic], time_ns, fix(message)

    def messages(self, static: bool) -> Iterator[RosMessage]:
        routes: dict[str, list[tuple[str, str]]] = {}
        for vessel, roles in self.topics.items():
            for role, topic in [(STATIC, each) for each in self._static_topics[vessel]] if static else roles.items():
                routes.setdefault(topic, []).append((vessel, role))
        for time_ns, topic, data in self._bag.messages(routes, 0 if static else self.from_ns):
            msgtype, serialised = as_ros2(self._bag, topic, data)
            for vessel, role in routes[topic]:
                yield RosMessage(vessel, time_ns, role, msgtype, serialised)


def as_ros2(bag: Bag, topic: str, data: bytes) -> tuple[str, bytes]:
    """The type and CDR of a recorded message; no bytes if it is too damaged to convert."""
    try:
        return cdr.to_cdr(data, bag.types[topic], bag.ros1)
    except Exception:  # Generated code and NumPy fail on bad bytes in many ways.
        return cdr.CLOUD if bag.types[topic] in cdr.LIVOX else bag.types[topic], b""


def deserialize(data: bytes, msgtype: str) -> Any:
    """The message, or None if it is damaged."""
    try:
        return cdr.typestore().deserialize_cdr(data, msgtype)
    except Exception:  # As in `as_ros2`.
        return None
