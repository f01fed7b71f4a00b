"""Subscribes to a vessel's live sensors as their drivers offer them."""

import time
from collections.abc import Callable
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy

from marine_perception.io import cdr
from marine_perception.io.sources import STATIC
from marine_perception.ros.network import receive_buffer_bytes
from marine_perception.ros.sensors import GNSS, IMU, LIDAR, USUAL_TOPICS
from marine_perception.ros.session import LATCHED, POLL_S, RELIABLE, SessionNode
from marine_perception.settings import Topics

DEPTHS = {LIDAR: 50, IMU: 1000, GNSS: 100}
MISSING_S = 5.0

Offer = tuple[str, str, ReliabilityPolicy]
"""A message type, a topic and how it is published."""


class Feeds:
    """`callback` gets the type and the serialised bytes of each message of the sensors and of `/tf_static`."""

    def __init__(self, node: SessionNode, topics: Topics, callback: Callable[[str, bytes], None]) -> None:
        self.offers: dict[str, Offer] = {}
        """By sensor: what is subscribed to."""
        self._node, self._topics, self._callback = node, topics, callback
        self._subscriptions: dict[str, Any] = {}
        self._opened_s = time.monotonic()
        for topic in {"/tf_static", node.resolve_topic_name(STATIC)}:
            for qos in (LATCHED, RELIABLE):  # A bag that holds no QoS is played back unlatched.
                node.listen_raw(cdr.TRANSFORMS, topic, callback, qos)
        self._watch()
        node.every(POLL_S, self._watch)

    def _watch(self) -> None:
        for sensor in DEPTHS:
            wanted = getattr(self._topics, sensor)
            topics = {kind: wanted or usual for kind, (role, usual) in USUAL_TOPICS.items() if role == sensor}
            offer = next(filter(None, (self._offer(kind, topic) for kind, topic in topics.items())), None)
            if offer and offer != self.offers.get(sensor):
                self._subscribe(sensor, offer)
            elif not offer and sensor == LIDAR and time.monotonic() - self._opened_s > MISSING_S:
                names = " or ".join(sorted({self._node.resolve_topic_name(topic) for topic in topics.values()}))
                warning = f"No LiDAR publishes on {names}; see topics.lidar"
                self._node.get_logger().warning(warning, throttle_duration_sec=10)

    def _offer(self, msgtype: str, topic: str) -> Offer | None:
        """A reliable reader hears no best-effort driver, and a best-effort reader loses large clouds."""
        name = self._node.resolve_topic_name(topic)
        publishers = [info for info in self._node.get_publishers_info_by_topic(name) if info.topic_type == msgtype]
        reliable = all(info.qos_profile.reliability == ReliabilityPolicy.RELIABLE for info in publishers)
        policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        return (msgtype, name, policy) if publishers else None

    def _subscribe(self, sensor: str, offer: Offer) -> None:
        msgtype, topic, reliability = self.offers[sensor] = offer
        if sensor in self._subscriptions:
            self._node.destroy_subscription(self._subscriptions[sensor])
        qos = QoSProfile(depth=DEPTHS[sensor], reliability=reliability)
        self._subscriptions[sensor] = self._node.listen_raw(msgtype, topic, self._callback, qos)
        logger = self._node.get_logger()
        logger.info(f"{sensor}: {topic}, {reliability.name.lower().replace('_', ' ')}")
        if sensor == LIDAR and reliability != ReliabilityPolicy.RELIABLE and receive_buffer_bytes() < 2**22:
            logger.warning("Large clouds will be lost; run `sysctl net.core.rmem_max=16777216`")
