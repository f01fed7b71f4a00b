"""The link stage as a node. It alone has a second foot, on the fleet's domain, where nothing but packets goes."""

import re
import threading
from typing import Any

import rclpy
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy

from marine_perception.messages import Outbox, Packet, PartnerReport
from marine_perception.pipeline import LINK
from marine_perception.ros.convert import from_ros, ros_type, to_ros
from marine_perception.ros.join import DEPTH
from marine_perception.ros.session import POLL_S, Session
from marine_perception.ros.stage_node import Berth, StageNode

RADIO = QoSProfile(depth=DEPTH, reliability=ReliabilityPolicy.BEST_EFFORT)
REPORTS = "partner_reports"
_PACKETS = re.compile(r"/fleet/\w+/packets")
"""A topic for each sender, since a reader of one shared topic discards the samples of the slower clock."""


class LinkNode(StageNode):
    def __init__(self, session: Session, berth: Berth) -> None:
        super().__init__(session, LINK, berth)
        self.offer(PartnerReport, REPORTS)
        self._lock = threading.Lock()
        self._partners: set[str] = set()
        context = rclpy.Context()
        rclpy.init(args=[], context=context, domain_id=berth.fleet_domain)
        session.callback(context.shutdown)
        self._radio = Node(f"link_{berth.vessel}", context=context, enable_rosout=False, start_parameter_services=False)
        session.callback(self._radio.destroy_node)
        self._packets = self._radio.create_publisher(ros_type(Packet), f"/fleet/{berth.vessel}/packets", RADIO)
        self._radio.create_timer(5 * POLL_S, self._find_partners)
        thread = threading.Thread(target=self._spin_radio, args=[SingleThreadedExecutor(context=context)])
        thread.start()
        session.callback(thread.join)
        session.callback(session.stop)

    def _spin_radio(self, executor: SingleThreadedExecutor) -> None:
        try:
            executor.add_node(self._radio)
            while self.session.running:
                executor.spin_once(POLL_S)
        except Exception as error:
            self.session.stop(error)
        finally:
            executor.shutdown()

    def _find_partners(self) -> None:
        own = self._packets.topic_name
        for topic, _ in self._radio.get_topic_names_and_types():
            if _PACKETS.fullmatch(topic) and topic != own and topic not in self._partners:
                self._radio.create_subscription(ros_type(Packet), topic, self._receive, RADIO)
                self._partners.add(topic)
                self.get_logger().info(f"Found {topic.split('/')[2]}")
        if self._radio.count_publishers(own) > 1:
            self.get_logger().error(
                f"Another vessel is also called {self.berth.vessel}, so the two cannot cooperate; see namespace:=",
                throttle_duration_sec=10,
            )

    def _receive(self, message: Any) -> None:
        with self._lock:
            report = self.worker.receive(from_ros(Packet, message))
        if report is not None:
            self.send(REPORTS, report)

    def take(self, topic: str, message: Any) -> None:
        with self._lock:
            super().take(topic, message)

    def notice(self, message: Any) -> None:
        with self._lock:
            super().notice(message)

    def send(self, topic: str, message: Any) -> None:
        for packet in message.packets if isinstance(message, Outbox) else ():
            self._packets.publish(to_ros(packet))
        super().send(topic, message)

    def is_heard(self) -> bool:
        """A replay starts with the link up. A live vessel never waits for a partner."""
        others = len(self.berth.replayed) - 1
        return super().is_heard() and min(len(self._partners), self._packets.get_subscription_count()) >= others
