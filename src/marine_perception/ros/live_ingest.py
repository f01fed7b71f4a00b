"""Ingest from drivers, or from `ros2 bag play`, which wait for no one."""

import time
from typing import Any

from rclpy.qos import QoSProfile, ReliabilityPolicy

from marine_perception.ingest.clouds import faulty_scan
from marine_perception.io import cdr
from marine_perception.io.sources import STATIC
from marine_perception.messages import Obstacles
from marine_perception.readings import Fix, ImuSample, Reading, Scan
from marine_perception.ros.convert import ros_type
from marine_perception.ros.ingest_node import IngestNode
from marine_perception.ros.network import receive_buffer_bytes
from marine_perception.ros.pacing import NewestWins
from marine_perception.ros.sensors import GNSS, IMU, LIDAR, USUAL_TOPICS, decode
from marine_perception.ros.session import LATCHED, POLL_S, RELIABLE, Session
from marine_perception.ros.stage_node import RESULTS, Berth

DEPTHS = {LIDAR: 50, IMU: 1000, GNSS: 100}
SILENT_POLLS = 10
"""Polls are counted, not seconds, so that a stall of this process is not taken for a silence of the sensors."""
MISSING_S = 5.0


class LiveIngest(IngestNode):
    def __init__(self, session: Session, berth: Berth) -> None:
        super().__init__(session, berth)
        self._gate = NewestWins()
        self._subscribed: dict[str, tuple[tuple[str, str, ReliabilityPolicy], Any]] = {}
        self._navigation: tuple[int, float] | None = None
        """The latest stamp of the IMU or GNSS, and when it came on the steady clock."""
        self._last_scan: tuple[Scan, float] | None = None
        self._opened_s = time.monotonic()
        self._quiet_polls = 0
        self.create_subscription(ros_type(Obstacles), RESULTS, self._answered, RELIABLE, raw=True)

    def open_sensors(self) -> None:
        for topic in {"/tf_static", self.resolve_topic_name(STATIC)}:
            for qos in (LATCHED, RELIABLE):  # A bag that holds no QoS is played back unlatched.
                self.listen_raw(cdr.TRANSFORMS, topic, self._take, qos)
        self._opened_s = time.monotonic()
        self._watch()
        self.every(POLL_S, self._watch)

    def _watch(self) -> None:
        for sensor in DEPTHS:
            self._match_publishers(sensor)
        self._report_silence()
        self._admit()

    def _match_publishers(self, sensor: str) -> None:
        """A reliable reader hears no best-effort driver, and a best-effort reader loses large clouds."""
        wanted = getattr(self.settings.topics, sensor)
        topics = {kind: wanted or usual for kind, (role, usual) in USUAL_TOPICS.items() if role == sensor}
        offer = next(filter(None, (self._offer(kind, topic) for kind, topic in topics.items())), None)
        current, subscription = self._subscribed.get(sensor, (None, None))
        if offer and offer != current:
            if subscription:
                self.destroy_subscription(subscription)
            msgtype, topic, reliability = offer
            qos = QoSProfile(depth=DEPTHS[sensor], reliability=reliability)
            self._subscribed[sensor] = offer, self.listen_raw(msgtype, topic, self._take, qos)
            self.get_logger().info(f"{sensor}: {topic}, {reliability.name.lower().replace('_', ' ')}")
            if sensor == LIDAR and reliability != ReliabilityPolicy.RELIABLE and receive_buffer_bytes() < 2**22:
                self.get_logger().warning("Large clouds will be lost; run `sysctl net.core.rmem_max=16777216`")
        elif not offer and sensor == LIDAR and time.monotonic() - self._opened_s > MISSING_S:
            names = " or ".join(sorted({self.resolve_topic_name(topic) for topic in topics.values()}))
            self.get_logger().warning(f"No LiDAR publishes on {names}; see topics.lidar", throttle_duration_sec=10)

    def _offer(self, msgtype: str, topic: str) -> tuple[str, str, ReliabilityPolicy] | None:
        name = self.resolve_topic_name(topic)
        publishers = [info for info in self.get_publishers_info_by_topic(name) if info.topic_type == msgtype]
        reliable = all(info.qos_profile.reliability == ReliabilityPolicy.RELIABLE for info in publishers)
        policy = ReliabilityPolicy.RELIABLE if reliable else ReliabilityPolicy.BEST_EFFORT
        return (msgtype, name, policy) if publishers else None

    def _vessel_time_ns(self) -> int | None:
        """Now, on the clock of the IMU and GNSS. Under `ros2 bag play` that is not this computer's."""
        if self._navigation is None:
            return None
        stamp_ns, came_s = self._navigation
        return stamp_ns + round((time.monotonic() - came_s) * 1e9)

    def _take(self, msgtype: str, data: bytes) -> None:
        for reading in decode(self.converter, data, msgtype, self._vessel_time_ns()):
            self._route(reading, time.monotonic())

    def _route(self, reading: Reading, now_s: float) -> None:
        if isinstance(reading, Scan):
            self._last_scan, self._quiet_polls = (reading, now_s), 0
            for dropped in self._gate.offer(reading):
                self.push(dropped)
            self._admit()
            return
        if isinstance(reading, ImuSample) or (isinstance(reading, Fix) and IMU not in self._subscribed):
            self._navigation, self._quiet_polls = (reading.stamp_ns, now_s), 0
        self.push(reading)

    def _admit(self) -> None:
        for scan in self._gate.release(time.monotonic()):
            self.push(scan)

    def emit(self, outputs: tuple[Any, ...], seconds: float) -> None:
        self._gate.entered(time.monotonic())
        super().emit(outputs, seconds)

    def _answered(self, _: bytes) -> None:
        self._gate.answered()
        self.session.guarded(self._admit)

    def _report_silence(self) -> None:
        """The stage has no clock of its own: it notices a silent LiDAR only while other readings come."""
        self._quiet_polls += 1
        if self._last_scan and self._quiet_polls >= SILENT_POLLS:
            scan, came_s = self._last_scan
            stamp_ns = scan.stamp_ns + round((time.monotonic() - came_s) * 1e9)
            self.push(faulty_scan(stamp_ns, "the sensors are silent", scan.frame_id, self._vessel_time_ns()))
            self.flush()
            self._quiet_polls = 0
