"""Listens to a live vessel for `doctor`. It publishes nothing."""

import time

from rclpy.qos import DurabilityPolicy, ReliabilityPolicy

from marine_perception.doctor.observation import Observation
from marine_perception.io.ros_readings import Converter
from marine_perception.io.topics import ROLES
from marine_perception.messages import LinkStatus
from marine_perception.ros.feeds import Feeds
from marine_perception.ros.network import receive_buffer_bytes
from marine_perception.ros.sensors import decode
from marine_perception.ros.session import Session, SessionNode


class Probe(SessionNode):
    """It subscribes as ingest does, so what reaches it would reach the vessel."""

    def __init__(self, session: Session, namespace: str, seen: Observation) -> None:
        super().__init__(session, "doctor", namespace=namespace, enable_rosout=False, start_parameter_services=False)
        self.get_logger().set_level(self.get_logger().get_effective_level().ERROR)
        self._seen, self._converter = seen, Converter(seen.settings.lidar.velodyne_model)
        self._feeds = Feeds(self, seen.settings.topics, self._take)
        self.listen(LinkStatus, "link_status", seen.link.append)

    def watch(self, seconds: float) -> None:
        """Fills the observation."""
        end_s = time.monotonic() + seconds
        while time.monotonic() < end_s:
            self.session.spin()
        self._seen.end_ns, self._seen.buffer_bytes = time.time_ns(), receive_buffer_bytes()
        self._note_topics()

    def _take(self, msgtype: str, data: bytes) -> None:
        now_ns = time.time_ns()
        for reading in decode(self._converter, data, msgtype, now_ns):
            self._seen.add(reading, now_ns)

    def _note_topics(self) -> None:
        offered = [(name, kinds) for name, kinds in self.get_topic_names_and_types() if self.count_publishers(name)]
        for role, stream in self._seen.streams.items():
            stream.others = tuple(sorted(name for name, kinds in offered if set(kinds) & set(ROLES[role][:2])))
            if role in self._feeds.offers:
                _, stream.topic, reliability = self._feeds.offers[role]
                stream.best_effort = reliability != ReliabilityPolicy.RELIABLE
        if publishers := self.get_publishers_info_by_topic("/tf_static"):
            latched = (info.qos_profile.durability == DurabilityPolicy.TRANSIENT_LOCAL for info in publishers)
            self._seen.static_latched = all(latched)
