"""The node that gives a vessel's results to other systems."""

import time
from typing import Any

from rclpy.qos import QoSProfile
from rclpy.serialization import deserialize_message

from marine_perception.errors import SettingsError
from marine_perception.messages import Ego, FusedCloud, Obstacles
from marine_perception.messages.health import ERROR, OK, Vital, vital
from marine_perception.outputs.helm import Helm
from marine_perception.outputs.ranges import LASER_SCAN
from marine_perception.outputs.topics import STATIC, TYPES, Topics
from marine_perception.ros.convert import from_ros, named_type, ros_type
from marine_perception.ros.session import LATCHED, POLL_S, RELIABLE, Session, SessionNode
from marine_perception.ros.stage_node import RESULTS, Berth, declare_settings

OUTPUTS = "outputs"
_POINTS = "fused_points"
_NEWEST = QoSProfile(depth=1)
"""Reliable, as MAVROS's subscription is; and a scan that has been overtaken is of no use to an autopilot."""


def add_outputs(session: Session, berth: Berth) -> None:
    OutputsNode(session, berth)


class OutputsNode(SessionNode):
    def __init__(self, session: Session, berth: Berth) -> None:
        super().__init__(session, OUTPUTS, automatically_declare_parameters_from_overrides=True)
        self._settings = declare_settings(self, berth)
        self._outlets = {
            topic: self.create_publisher(named_type(msgtype), topic, LATCHED if topic == STATIC else RELIABLE)
            for topic, msgtype in TYPES.items()
        }
        self._topics = Topics(self._settings.lidar.max_range_m, self._has_reader)
        self._steers = bool(self._settings.outputs.autopilot_topic or self._settings.outputs.nmea_address)
        self._helm = self._take_helm() if self._steers and not berth.replayed else None
        self._said = ""
        self._ego = b""
        self.create_subscription(ros_type(Ego), "ego", self._hold_ego, RELIABLE, raw=True)
        self.gather({RESULTS: Obstacles, _POINTS: FusedCloud}, self._take, [_POINTS])

    def vitals(self) -> list[Vital]:
        if self._helm is None:
            return [vital(OUTPUTS, OK, "autopilot and NMEA are off" + " in a replay" * self._steers)]
        fault = self._fault(self._helm)
        return [vital(OUTPUTS, ERROR if fault else OK, fault or "sending")]

    def _take_helm(self) -> Helm:
        autopilot = None
        if topic := self._settings.outputs.autopilot_topic:
            if self.resolve_topic_name(topic) in map(self.resolve_topic_name, TYPES):
                raise SettingsError(f"outputs.autopilot_topic is {topic}, but the clockwise scan needs its own topic")
            autopilot = self.create_publisher(named_type(LASER_SCAN), topic, _NEWEST).publish
        helm = Helm(self._settings, autopilot)
        self.session.callback(lambda: helm.close(time.time_ns()))
        self.every(POLL_S, lambda: self._watch(helm))
        return helm

    def _has_reader(self, topic: str) -> bool:
        return bool(self._outlets[topic].get_subscription_count())

    def _hold_ego(self, data: bytes) -> None:
        """It stays serialised unless someone wants its rejected points."""
        self._ego = data

    def _take(self, scan: dict[str, Any]) -> None:
        if self._helm:
            self._helm.take(scan[RESULTS], scan.get(_POINTS), time.time_ns())
        if self._ego and self._has_reader("rejected_points"):
            ego = from_ros(Ego, deserialize_message(self._ego, ros_type(Ego)))
            scan |= {"ego": ego} if ego.stamp_ns == scan[RESULTS].stamp_ns else {}
        for topic, data in self._topics.messages(scan):
            self._outlets[topic].publish(data)

    def _watch(self, helm: Helm) -> None:
        helm.watch(time.time_ns())
        if (fault := self._fault(helm)) != self._said:
            self._said = fault
            self.get_logger().warning(fault or "autopilot and NMEA are being sent, where enabled")

    @staticmethod
    def _fault(helm: Helm) -> str:
        if helm.withheld:
            return f"autopilot and NMEA are withheld: {helm.withheld}"
        return helm.plotter.fault if helm.plotter else ""
