"""The diagnostics. They have a process to themselves, so that they outlive whatever they report on."""

import faulthandler
import os
import time
from collections.abc import Sequence

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from rclpy.qos import QoSProfile, ReliabilityPolicy
from rclpy.serialization import deserialize_message
from visualization_msgs.msg import MarkerArray

from marine_perception.messages import Obstacles
from marine_perception.messages.health import Vital
from marine_perception.outputs.display import markers
from marine_perception.outputs.frames import level_frame
from marine_perception.ros.convert import from_ros, ros_type, to_ros
from marine_perception.ros.meters import Meter
from marine_perception.ros.plan import HEALTH
from marine_perception.ros.session import POLL_S, RELIABLE, Session, SessionNode
from marine_perception.ros.signals import Pulse
from marine_perception.ros.stage_node import RESULTS, Berth
from marine_perception.ros.watch import PULSE_S, Roll, is_overdue, stand_in

FLEETING = QoSProfile(depth=5, reliability=ReliabilityPolicy.BEST_EFFORT)
PERIOD_S = 0.5
HUNG_S = 60.0
"""Long enough for a small computer to compile a kernel that the warm-up did not reach."""


def pulse_topic(process: str) -> str:
    return f"{process}/pulse"


def start_pulse(session: Session, process: str, *, end_if_hung: bool) -> None:
    """The pulse shares the nodes' thread, so it stops when any of them hangs."""

    def beat() -> None:
        if end_if_hung:
            faulthandler.dump_traceback_later(HUNG_S, exit=True)  # Its thread needs no GIL.
        vitals = tuple(each for node in session.nodes for each in node.vitals())
        outlet.publish(to_ros(Pulse(process, os.getpid(), vitals)))

    outlet = session.nodes[0].create_publisher(ros_type(Pulse), pulse_topic(process), FLEETING)
    session.nodes[0].every(PULSE_S, beat)
    session.callback(faulthandler.cancel_dump_traceback_later)


class Diagnostics:
    """Publishes on a timer, and at once when a level changes."""

    def __init__(self, node: SessionNode, vessel: str) -> None:
        self._node, self._vessel = node, vessel
        self._outlet = node.create_publisher(DiagnosticArray, "/diagnostics", RELIABLE)
        self._levels: list[tuple[str, int]] = []
        self._due_s = 0.0

    def show(self, vitals: list[Vital], now_s: float) -> None:
        levels = [(each.name, each.level) for each in vitals]
        if levels != self._levels or now_s >= self._due_s:
            self._levels, self._due_s = levels, now_s + PERIOD_S - POLL_S / 2
            message = DiagnosticArray(status=[self._status(each) for each in vitals])
            message.header.stamp = self._node.get_clock().now().to_msg()
            self._outlet.publish(message)

    def _status(self, it: Vital) -> DiagnosticStatus:
        values = [KeyValue(key=key, value=value) for key, value in zip(it.keys, it.values, strict=True)]
        name, level = f"{self._vessel}: {it.name}", bytes([it.level])
        return DiagnosticStatus(level=level, name=name, message=it.message, hardware_id=self._vessel, values=values)


class HealthNode(SessionNode):
    """Gathers every process's pulse. On a live vessel it also answers, as blind, for stages that have stopped."""

    def __init__(self, session: Session, berth: Berth, processes: Sequence[str]) -> None:
        super().__init__(session, HEALTH)
        self._roll, self._diagnostics = Roll([*processes, HEALTH]), Diagnostics(self, berth.vessel)
        self._results, self._lost = Meter(), list[str]()
        self._last: tuple[bytes, float] | None = None
        for process in (*processes, HEALTH):
            self.listen(Pulse, pulse_topic(process), self._hear, FLEETING)
        self.every(POLL_S, self._watch)
        if not berth.replayed:
            self.create_subscription(ros_type(Obstacles), RESULTS, self._keep, RELIABLE, raw=True)
            self._blind = self.create_publisher(ros_type(Obstacles), RESULTS, RELIABLE)
            self._markers = self.create_publisher(MarkerArray, "markers", RELIABLE)

    def _hear(self, pulse: Pulse) -> None:
        self._roll.hear(pulse, now_s := time.monotonic())
        self._diagnostics.show(self._roll.vitals(now_s), now_s)

    def _keep(self, data: bytes) -> None:
        """Our own results come back too, which spaces them out."""
        self._results.note(now_s := time.monotonic())
        self._last = data, now_s

    def _watch(self) -> None:
        now_s = time.monotonic()
        self._diagnostics.show(self._roll.vitals(now_s), now_s)
        lost = self._roll.lost(now_s)
        if self._last and is_overdue(self._results.silent_s(now_s), lost):
            data, came_s = self._last
            last = from_ros(Obstacles, deserialize_message(data, ros_type(Obstacles)))
            result = stand_in(last, now_s - came_s, lost)
            self._results.note(now_s)
            self._blind.publish(to_ros(result, level_frame(result.vessel)))
            self._markers.publish(markers(result))


class Deputy:
    """Says so, from another process, while the diagnostics' own is lost."""

    def __init__(self, node: SessionNode, vessel: str) -> None:
        self._roll, self._diagnostics = Roll([HEALTH]), Diagnostics(node, vessel)
        node.listen(Pulse, pulse_topic(HEALTH), lambda pulse: self._roll.hear(pulse, time.monotonic()), FLEETING)
        node.every(POLL_S, self._watch)

    def _watch(self) -> None:
        if self._roll.lost(now_s := time.monotonic()):
            self._diagnostics.show(self._roll.vitals(now_s), now_s)
