"""The life of one process of the graph, and what all its nodes have in common."""

import functools
import os
from collections.abc import Callable, Collection, Mapping
from contextlib import ExitStack
from typing import Any

import rclpy
from rclpy.clock import Clock, ClockType
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.signals import SignalHandlerOptions
from rclpy.task import Future

from marine_perception.errors import MarinePerceptionError
from marine_perception.messages.health import Vital
from marine_perception.ros.convert import from_ros, named_type, ros_type
from marine_perception.ros.join import DEPTH, Join

try:
    from rclpy.experimental import EventsExecutor as Executor
except ImportError:  # Humble, and Jazzy before 2025.
    Executor = SingleThreadedExecutor

RELIABLE = QoSProfile(depth=DEPTH)
LATCHED = QoSProfile(depth=DEPTH, durability=DurabilityPolicy.TRANSIENT_LOCAL)
POLL_S = 0.1


class Session(ExitStack):
    """Owns rclpy and the nodes. It ends on `stop`, on a failure, or when the process `parent` is gone."""

    def __init__(self, ros_arguments: list[str] | None = None, parent: int | None = None) -> None:
        super().__init__()
        rclpy.init(args=ros_arguments or [], signal_handler_options=SignalHandlerOptions.NO)
        self.callback(rclpy.shutdown)
        self.executor = Executor()
        self.running = True
        self.nodes: list[SessionNode] = []
        self._parent = parent
        self._error: BaseException | None = None

    def stop(self, error: BaseException | None = None) -> None:
        """Safe in a signal handler, and on any thread."""
        self._error, self.running = self._error or error, False

    def spin(self, seconds: float = POLL_S) -> None:
        self.executor.spin_until_future_complete(Future(), seconds)
        if self._error:
            raise self._error

    def run(self) -> None:
        while self.running and self._parent in (None, os.getppid()):
            self.spin()

    def guarded(self, callback: Callable[..., None], *arguments: Any) -> None:
        """The executor would print a traceback for a failure that the user can mend."""
        try:
            if self.running:
                callback(*arguments)
        except (MarinePerceptionError, OSError) as error:
            self.stop(error)


class SessionNode(Node):
    """A node that speaks in dataclasses."""

    def __init__(self, session: Session, name: str, **options: Any) -> None:
        # No node reads ROS time, and a simulator's /clock would cost each of them a callback in Python per tick.
        super().__init__(name, parameter_overrides=[Parameter("use_sim_time", value=False)], **options)
        self.session = session
        session.nodes.append(self)
        session.executor.add_node(self)
        session.callback(self.destroy_node)
        session.callback(session.executor.remove_node, self)

    def listen(self, cls: type, topic: str, callback: Callable[[Any], None], qos: QoSProfile = RELIABLE) -> None:
        def deliver(message: Any) -> None:
            self.session.guarded(callback, from_ros(cls, message))

        self.create_subscription(ros_type(cls), topic, deliver, qos)

    def listen_raw(self, msgtype: str, topic: str, callback: Callable[[str, bytes], None], qos: QoSProfile) -> Any:
        def deliver(data: bytes) -> None:
            self.session.guarded(callback, msgtype, data)

        return self.create_subscription(named_type(msgtype), topic, deliver, qos, raw=True)

    def gather(
        self,
        topics: Mapping[str, type],
        callback: Callable[[dict[str, Any]], None],
        optional: Collection[str] = (),
        *,
        lossless: bool = False,
        qos: QoSProfile = RELIABLE,
    ) -> None:
        """Calls back with each scan's messages, by topic. Unless `lossless`, it gives up on the `optional` ones."""
        join = Join(topics) if lossless else Join(topics.keys() - optional, optional)

        def deliver(scans: list[dict[str, Any]]) -> None:
            for scan in scans:
                callback(scan)

        def take(topic: str, message: Any) -> None:
            deliver(join.add(topic, message))

        for topic, cls in topics.items():
            self.listen(cls, topic, functools.partial(take, topic), qos)
        if optional and not lossless:
            self.every(POLL_S, lambda: deliver(join.tick()))

    def vitals(self) -> list[Vital]:
        """What the node has to say on `/diagnostics`."""
        return []

    def every(self, seconds: float, callback: Callable[[], None]) -> Any:
        """On the steady clock: a timer on the system's would stand still when that is set back."""
        steady = Clock(clock_type=ClockType.STEADY_TIME)
        return self.create_timer(seconds, lambda: self.session.guarded(callback), clock=steady)
